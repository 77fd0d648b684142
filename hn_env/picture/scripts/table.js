// <table-picture> shows the shapes that Python has laid out, and <match-player> steps through a
// match of them. Neither knows the game. They keep their own styles, so any page can hold them.
const tableStyles = new CSSStyleSheet();
tableStyles.replaceSync(`
  :host { display: block; border-radius: .75rem; background: #101c1a; color: #fffdf7;
    font: 1rem/1.35 Inter, system-ui, sans-serif; font-variant-numeric: tabular-nums; }
  :host([hidden]) { display: none; }
  svg { display: block; width: 100%; max-height: var(--table-height, none); padding-top: .3rem;
    font-variant-emoji: text; user-select: none; -webkit-user-select: none; white-space: pre; }
  p { display: grid; place-items: center; min-height: 2.8em; max-width: 52em; margin: .3em auto;
    padding: 0 .7em; font-size: 1.06em; text-align: center; overflow-wrap: anywhere; }
  p.tall { min-height: 4.1em; margin: 0; font-size: .875em; }
  .controls { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; justify-content: center; padding: .2rem .7rem .7rem; }
  button, select { min-width: 2.75rem; height: 2.75rem; padding: 0 .7rem; border: 1px solid #6f8a81; border-radius: 1.4rem;
    background: #22352f; color: inherit; font: inherit; font-size: .9em; cursor: pointer; }
  #play { width: 5rem; border: 0; background: #f2c95c; color: #1b2327; font-weight: 700; }
  [aria-disabled="true"] { opacity: .5; cursor: default; }
  input { flex: 1 1 14rem; height: 1.6rem; margin: 0; accent-color: #f2c95c; }
  :focus-visible { outline: 3px solid #8fd0ff; outline-offset: 2px; }
  @media print { .controls { display: none; } }
`);

class TablePicture extends HTMLElement {
  #picture = TablePicture.#make("svg", { role: "img" });
  #caption = document.createElement("p");
  #shown = null;
  #entered = new Set();
  form = "wide";

  static #make(tag, attributes) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  }

  constructor() {
    super();
    this.#caption.id = "caption";
    this.#caption.setAttribute("aria-live", "polite");
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [tableStyles];
    root.append(this.#picture, this.#caption);
    new ResizeObserver(() => requestAnimationFrame(() => this.fit())).observe(this);
  }

  // Choose the form that suits the width. The event "reformed" says that it has changed.
  fit() {
    const form = this.clientWidth < 560 ? "tall" : "wide";
    if (!this.clientWidth || form === this.form) return;
    this.form = form;
    if (this.#shown) this.show(...this.#shown);
    this.dispatchEvent(new Event("reformed"));
  }

  show(scene, shapes) {
    this.#shown = [scene, shapes];
    const form = this.form in scene ? this.form : "wide" in scene ? "wide" : "tall";
    const [number, width, height] = scene[form];
    const before = this.#entered;
    this.#entered = new Set();
    this.#picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.#picture.setAttribute("aria-label", scene.description);
    this.#picture.replaceChildren(this.#draw(shapes, number, before));
    this.#caption.className = form;
    const caption = TablePicture.#plain(scene.caption);
    if (this.#caption.textContent !== caption) this.#caption.textContent = caption;
  }

  // A phone would show a suit as an emoji.
  static #plain = (text) => text.replace(/[♠♥♣♦]/g, "$&\ufe0e");

  #draw(shapes, number, before) {
    const [kind, x, y, ...rest] = shapes[number];
    const make = TablePicture.#make;
    if (kind === "Box") {
      const [width, height, rx, fill, outline, thickness] = rest;
      return make("rect", { x, y, width, height, rx, fill: fill || "none", stroke: outline || "none", "stroke-width": thickness });
    }
    if (kind === "Label") {
      const [text, size, fill, bold, anchor] = rest;
      const label = make("text", { x, y: y + 0.36 * size, fill, "font-size": size, "font-weight": bold ? 700 : 400, "text-anchor": anchor });
      label.textContent = TablePicture.#plain(text);
      return label;
    }
    const [members, scale, entrance] = rest;
    const group = make("g", { transform: `translate(${x} ${y}) scale(${scale})` });
    const inner = entrance ? group.appendChild(make("g", {})) : group;
    inner.append(...members.map((member) => this.#draw(shapes, member, before)));
    if (entrance) this.#enter(inner, before, ...entrance);
    return group;
  }

  #enter(node, before, key, motion, [x, y]) {
    this.#entered.add(key);
    if (!before.size || before.has(key) || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const transform = { pop: "scale(1.5)", turn: "scale(0, 1.1)", fly: `translate(${x}px, ${y}px) scale(2.2)` }[motion];
    node.animate([{ transform }, { transform: "none" }], { duration: motion === "fly" ? 600 : 280, easing: "ease-out" });
  }
}

class MatchPlayer extends HTMLElement {
  #film;
  #timer = null;
  #parts = {};

  connectedCallback() {
    const data = this.querySelector("script");
    if (data && !this.#film) this.load(JSON.parse(data.textContent));
  }

  disconnectedCallback() {
    clearTimeout(this.#timer);
  }

  load(film) {
    if (!this.shadowRoot) this.#build();
    this.#film = film;
    Object.assign(this.#parts.step, { max: film.scenes.length - 1, value: 0 });
    this.#parts.table.fit();
    this.#go(0, false);
  }

  #build() {
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [tableStyles];
    root.innerHTML = `<table-picture id="table"></table-picture>
      <div class="controls" role="group" aria-label="The match">
        <button id="back">Back</button><button id="play">Play</button><button id="next">Next</button>
        <select id="speed" aria-label="Speed"><option value="1">1×<option value="2">2×<option value="4">4×</select>
        <input id="step" type="range" min="0" aria-label="Step of the match">
      </div>`;
    for (const part of root.querySelectorAll("[id]")) this.#parts[part.id] = part;
    const { back, play, next, step } = this.#parts;
    back.onclick = () => this.#go(step.valueAsNumber - 1, false);
    next.onclick = () => this.#go(step.valueAsNumber + 1, false);
    step.oninput = () => this.#go(step.valueAsNumber, false);
    play.onclick = () => {
      const playing = this.#timer === null;
      this.#go(playing && step.value === step.max ? 0 : step.valueAsNumber, playing);
    };
    root.addEventListener("keydown", ({ key, target }) => {
      if (target.localName === "button") ({ ArrowLeft: back, ArrowRight: next })[key]?.click();
    });
  }

  #go(wanted, playing) {
    const { table, back, play, next, step, speed } = this.#parts;
    const { scenes, shapes } = this.#film;
    step.value = wanted;
    const at = step.valueAsNumber;
    const last = at === scenes.length - 1;
    clearTimeout(this.#timer);
    this.#timer = playing && !last ? setTimeout(() => this.#go(at + 1, true), (1000 * scenes[at].seconds) / speed.value) : null;
    play.textContent = this.#timer === null ? "Play" : "Pause";
    // A button that is really disabled would drop the focus.
    back.setAttribute("aria-disabled", at === 0);
    next.setAttribute("aria-disabled", last);
    step.setAttribute("aria-valuetext", `${at + 1} of ${scenes.length}, in deal ${scenes[at].deal + 1}`);
    table.show(scenes[at], shapes);
  }
}

customElements.define("table-picture", TablePicture);
customElements.define("match-player", MatchPlayer);
