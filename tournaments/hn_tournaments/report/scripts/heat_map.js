// Head to head, a block at a time, so that every cell has room for its number.
const field = readData("field-data");
const BLOCK = 18;
const meetingText = (value, digits) => (field.even ? fixed(value, digits) : signed(value, digits)) + field.unit;

function setUpHeatMap() {
  const count = field.meetings[0].length;
  const size = Math.ceil(count / Math.ceil(count / BLOCK));
  const table = byId("heat");
  const menus = [byId("heat-rows"), byId("heat-columns")];
  const widest = field.meetings.slice(0, count).flat().reduce((most, cell) => Math.max(most, cell ? Math.abs(cell[0] - field.even) : 0), 1e-9);
  const brief = (value) => meetingText(value, Math.abs(value) < 10 ? 2 : Math.abs(value) < 100 ? 1 : 0).replace(field.unit, "");
  // The root keeps small leads apart, and only the widest reaches the full colour.
  const shaded = (node, value) => {
    const lead = value - field.even;
    node.style.background = `rgb(var(--heat-${lead > 0 ? "up" : "down"}) / ${0.75 * Math.sqrt(Math.abs(lead) / widest)})`;
    return node;
  };
  const block = (menu) => Array.from({ length: Math.min(size, count - menu.value) }, (_, offset) => Number(menu.value) + offset);
  const label = (place, scope) =>
    html("th", { scope, title: field.names[place] }, html("div", {}, html("span", { class: "dim" }, `${field.ranks[place]} `), field.short[place]));
  const cell = (row, column) => {
    const meeting = field.meetings[row][column];
    const node = html("td", { tabindex: -1, "data-row": row, "data-column": column }, meeting ? brief(meeting[0]) : "");
    return meeting ? shaded(node, meeting[0]) : node;
  };
  const draw = () => {
    const [rows, columns] = menus.map(block);
    table.replaceChildren(
      html("thead", {}, html("tr", {}, html("td", {}), ...columns.map((column) => label(column, "col")))),
      html("tbody", {}, ...rows.map((row) => html("tr", {}, label(row, "row"), ...columns.map((column) => cell(row, column))))),
    );
    table.querySelector("tbody td").tabIndex = 0;
  };
  const read = ({ target: { dataset: { row, column } } }) => {
    if (row === undefined) return;
    const [value, half, matches] = field.meetings[row][column] ?? [];
    const pair = `${field.names[row]} ${field.duels ? "among" : "against"} ${field.names[column]}`;
    byId("heat-reading").textContent = matches
      ? `${pair}: ${meetingText(value, 3)}${field.duels ? ` ± ${fixed(half, 3)}` : ""}, over ${fixed(matches, 0)} matches`
      : row === column ? field.names[row] : `${pair}: they never met`;
  };
  const move = (event) => {
    const by = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], Home: [0, -count], End: [0, count] }[event.key];
    if (!by || event.altKey) return;
    event.preventDefault();
    const { row, column } = event.target.dataset;
    const to = [row, column].map((place, axis) => Math.max(0, Math.min(count - 1, Number(place) + by[axis])));
    const find = () => table.querySelector(`[data-row="${to[0]}"][data-column="${to[1]}"]`);
    if (!find()) {
      menus.forEach((menu, axis) => (menu.value = to[axis] - (to[axis] % size)));
      draw();
    }
    table.querySelector('[tabindex="0"]').tabIndex = -1;
    find().tabIndex = 0;
    find().focus();
  };

  for (const menu of menus) {
    for (let first = 0; first < count; first += size) menu.append(html("option", { value: first }, `${first + 1}–${Math.min(count, first + size)}`));
    menu.addEventListener("change", draw);
  }
  byId("heat-blocks").hidden = size === count;
  byId("heat-key").append(...[-1, -0.25, 0, 0.25, 1].map((part) => field.even + part * widest).filter((value) => !field.even || value >= 0)
    .map((value) => shaded(html("span", {}, brief(value)), value)));
  table.addEventListener("pointerover", read);
  table.addEventListener("focusin", read);
  table.addEventListener("keydown", move);
  addEventListener("pageshow", draw);
  draw();
}

if (byId("heat")) setUpHeatMap();
