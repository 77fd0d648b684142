// The door, the wait for others, and the result.
let phase = null;
let resultShown = null;

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function showState(state) {
  const changed = phase !== state.phase;
  const over = state.phase === "over";
  phase = state.phase;
  part("table").show(state.scene, state.shapes);
  write("notice", state.notice);
  part("leave").hidden = state.alone;
  part("waiting").hidden = phase === "playing" || state.alone || (over && state.hosting);
  part("invitation").hidden = over;
  const waitingFor = state.hosting ? "Bots take the empty seats." : `Waiting for ${state.host} to start${over ? " another match" : ""}.`;
  write("company", over ? waitingFor : `${state.people} of ${state.seats} seats taken. ${waitingFor}`);
  part("start").hidden = phase === "playing" || !state.hosting;
  write("start", over ? "Play again" : "Deal the cards");
  part("verdict").hidden = part("result").hidden = !over;
  showTurn(state);
  // A phone may have slept through a whole match, and so go from one result to the next.
  if (over) showResult(state);
  if (!changed) return;
  part("rules").querySelector("div").replaceChildren(...state.rules.map((line) => element("p", line)));
  part("replay").hidden = true;
  scrollTo(0, 0);
  if (over) part("verdict").focus({ preventScroll: true });
  if (phase === "waiting") part("start").focus({ preventScroll: true });
}

function showResult({ verdict, result }) {
  if (resultShown === JSON.stringify([verdict, result])) return;
  resultShown = JSON.stringify([verdict, result]);
  part("replay").hidden = true;
  verdict.forEach((text, at) => (part("verdict").children[at].textContent = text));
  const rows = result.map(({ name, own, figures }) => {
    const row = Object.assign(element("tr", ""), { className: own ? "own" : "" });
    row.append(Object.assign(element("th", name), { scope: "row" }), ...figures.map((figure) => element("td", figure)));
    return row;
  });
  part("result").querySelector("tbody").replaceChildren(...rows);
}

async function sit({ code, key }) {
  place = { code, key };
  remember("place", `${code}.${key}`);
  // The address can be shared, since the key is not in it.
  history.replaceState(null, "", `#${code}`);
  part("link").href = part("link").textContent = location.href;
  part("door").hidden = part("to-league").hidden = true;
  part("room").hidden = part("show-rules").hidden = false;
  part("table").fit();
  const seat = place;
  await follow(showState);
  if (place === seat) stand();
}

async function stand(code = "") {
  place = phase = null;
  if (!code) remember("place", "");
  history.replaceState(null, "", code ? `#${code}` : location.pathname);
  showTurn({});
  part("room").hidden = part("show-rules").hidden = part("leave").hidden = true;
  const choices = await request("choices").catch((error) => {
    write("problem", error.status ? error.message : "The server is not answering. Reload to try again.");
    part("sign-in").hidden = error.status !== 401;
  });
  if (!choices) return;
  const { players, deals, most_deals, auction, auctions } = choices;
  part("door").hidden = part("to-league").hidden = false;
  part("name").value ||= remembered("name") ?? "";
  part("code").value = code;
  part("players").value = players;
  Object.assign(part("deals"), { value: deals, max: most_deals });
  const options = Object.keys(auctions).map((name) => new Option(name.replace("_", " "), name, false, name === auction));
  part("auction").replaceChildren(...options);
  part("auction").onchange = () => write("wording", `In this auction, ${auctions[part("auction").value]}.`);
  part("auction").onchange();
}

async function enter(event, action, fields) {
  event.preventDefault();
  if (!part("name").reportValidity() || event.target.inert) return;
  remember("name", part("name").value);
  // Pressing twice must not take two seats.
  event.target.inert = true;
  const given = await act(action, { name: part("name").value, ...fields });
  event.target.inert = false;
  if (given) return sit(given);
  part("name").focus();
}

async function leave() {
  const farewell = act("leave");
  place = null;
  await farewell;
  stand();
}

part("join").onsubmit = (event) => enter(event, "join", { code: part("code").value });
part("open").onsubmit = (event) => {
  const numbers = Object.fromEntries(["players", "deals", "seconds"].map((id) => [id, part(id).valueAsNumber]));
  enter(event, "open", { ...numbers, auction: part("auction").value, hints: part("hints").checked });
};
part("start").onclick = () => act("start");
part("show-rules").onclick = () => part("rules").showModal();
part("leave").onclick = () => (phase === "playing" ? part("leaving").showModal() : leave());
part("really-leave").onclick = leave;
part("watch").onclick = async () => {
  const given = await act("replay");
  if (!given) return;
  part("replay").hidden = false;
  part("replay").load(given.film);
  part("replay").scrollIntoView();
  part("replay").shadowRoot.getElementById("play").focus({ preventScroll: true });
};
part("save").onclick = async () => {
  const given = await act("replay");
  if (!given) return;
  const file = new Blob([JSON.stringify(given.replay)], { type: "application/json" });
  Object.assign(element("a", ""), { href: URL.createObjectURL(file), download: `match-${place.code}.json` }).click();
};
addEventListener("hashchange", () => location.reload());

// The address has a table's code, and under `hn play --web` the seat's key too.
{
  const [code, key] = location.hash.slice(1).split(".");
  const [ownCode, ownKey] = (remembered("place") ?? "").split(".");
  if (key) sit({ code, key });
  else if (ownKey && [ownCode, ""].includes(code.toUpperCase())) sit({ code: ownCode, key: ownKey });
  else stand(code);
}
