"use strict";
// Names reach the page only as text nodes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const signed = (x, digits) => (x < 0 ? "−" : "+") + Math.abs(x).toFixed(digits);
const sum = (values) => values.reduce((a, b) => a + b, 0);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(byId("price").namespaceURI, tag), attributes, children);

function drawHeatMap() {
  const names = data.names.slice(0, data.heat.length);
  const many = names.length > 24;
  const even = data.duels && data.byWins ? 100 / data.rules.players : 0;
  const shown = (value, digits) => (even ? value.toFixed(digits) : signed(value, digits));
  // A few lopsided pairs would wash the rest out, so the scale stops short of them.
  const sizes = data.heat.flat().filter(Boolean).map(([value]) => Math.abs(value - even)).sort((a, b) => a - b);
  const full = sizes[Math.floor(0.9 * sizes.length)] || 1;
  const label = (name) => html("th", { title: name }, html("div", {}, name));
  const cell = (entry) => {
    if (!entry) return html("td", {});
    const lead = entry[0] - even;
    const colour = lead > 0 ? "52 140 220" : "235 125 50";
    const style = `background:rgb(${colour}/${(0.05 + 0.7 * Math.min(1, Math.abs(lead) / full)).toFixed(2)})`;
    return html("td", { style }, many ? "" : shown(entry[0], Math.abs(entry[0]) < 10 ? 2 : 1));
  };
  const table = byId("heat");
  table.classList.toggle("many", many);
  table.append(
    html("thead", {}, html("tr", {}, html("th", {}), ...names.map(label))),
    html("tbody", {}, ...data.heat.map((row, i) => html("tr", {}, label(names[i]), ...row.map(cell)))),
  );
  table.addEventListener("pointerover", ({ target }) => {
    if (target.tagName !== "TD") return;
    const [row, column] = [target.parentNode.rowIndex - 1, target.cellIndex - 1];
    if (!data.heat[row][column]) return;
    const [value, half, matches] = data.heat[row][column];
    byId("heat-reading").textContent =
      `${names[row]} ${data.duels ? "among" : "against"} ${names[column]}: ${shown(value, 3)}` +
      `${data.duels ? ` ± ${half.toFixed(3)}` : ""}, over ${matches.toLocaleString("en")} matches`;
  });
}

function drawChart(id, column, rows) {
  const known = (list) => list.filter((row) => row[column] !== null);
  const points = (dealing) => known(rows).filter((row) => Boolean(row[1]) === dealing).map((row) => [row[0], row[column]]);
  const everyone = known(data.habits.flat());
  const deals = [...new Set(data.habits.flat().map((row) => row[0]))].sort((a, b) => a - b);
  // One seat deals for every few that don't. A price is a mean over cards, not over deals.
  const weight = (row) => (row[1] ? 1 : data.rules.players - 1) * (id === "price" ? row[3] : 1);
  const field = deals.flatMap((deal) => {
    const here = everyone.filter((row) => row[0] === deal);
    const total = sum(here.map(weight));
    return total ? [[deal, sum(here.map((row) => weight(row) * row[column])) / total]] : [];
  });
  const lines = { field, other: points(false), dealer: points(true) };
  const highest = Math.max(1e-2, ...Object.values(lines).flat().map((point) => point[1]));
  const decade = 10 ** Math.floor(Math.log10(highest / 4));
  const tick = decade * [1, 2, 5, 10].find((step) => 4 * step * decade >= highest * 0.999);
  const top = Math.ceil(highest / tick) * tick;
  const x = (deal) => (deals.length > 1 ? 50 + (238 * deal) / deals.at(-1) : 169);
  const y = (value) => 150 - (138 * value) / top;
  const parts = [svg("text", { x: 169, y: 182, "text-anchor": "middle" }, "deal")];
  for (let value = 0; value <= top * 1.001; value += tick) {
    const text = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format(value);
    parts.push(svg("line", { x1: 40, x2: 298, y1: y(value), y2: y(value) }));
    parts.push(svg("text", { x: 34, y: y(value) + 4, "text-anchor": "end" }, text));
  }
  for (const deal of deals) parts.push(svg("text", { x: x(deal), y: 167, "text-anchor": "middle" }, deal + 1));
  for (const [kind, line] of Object.entries(lines)) {
    parts.push(svg("polyline", { class: kind, points: line.map(([deal, value]) => `${x(deal)},${y(value)}`).join(" ") }));
    for (const [deal, value] of line) {
      const dot = { class: kind, cx: x(deal), cy: y(value), r: kind === "field" ? 1.5 : 3 };
      parts.push(svg("circle", dot, svg("title", {}, value.toFixed(2))));
    }
  }
  fill(byId(id), { viewBox: "0 0 300 186", role: "img" }, []).replaceChildren(...parts);
}

function setUpBidding() {
  const chosen = byId("chosen");
  const draw = () => ["price", "cards", "purse"].forEach((id, i) => drawChart(id, i + 2, data.habits[chosen.value]));
  chosen.append(...data.names.map((name, value) => html("option", { value }, name)));
  chosen.addEventListener("change", draw);
  for (const link of document.querySelectorAll("[data-entrant]")) {
    link.addEventListener("click", () => {
      chosen.value = link.dataset.entrant;
      draw();
    });
  }
  draw();
}

const SUITS = { S: "♠", H: "♥", D: "♦", C: "♣" };
const tokens = (chips, unit = data.rules.chips_per_token) => String(Number((chips / unit).toFixed(4)));

function card(tag, code, kind) {
  const suit = code.slice(-1);
  const text = code.slice(0, -1) + SUITS[suit];
  return html(tag, { class: `${kind} ${"HD".includes(suit) ? "red" : ""}` }, text);
}

// The match as a list of moments: each deal is dealt, its lots are sold, and its five are turned up.
function moments({ names, deals, wins }) {
  let purses = names.map(() => data.rules.purse * data.rules.chips_per_token);
  let scores = names.map(() => 0);
  return deals.flatMap((deal, number) => {
    const title = `Deal ${number + 1} of ${deals.length}`;
    let hands = deal.hands;
    const moment = (story, shown, extra) => ({ story, shown, dealer: deal.dealer, purses, scores, hands, ...extra });
    const backs = () => deal.stakes.map(() => html("div", { class: "face back" }));
    const list = [moment(`${title}. ${names[deal.dealer]} deals.`, backs)];
    deal.lots.forEach((lot, index) => {
      purses = purses.map((purse, seat) => purse - (seat === lot.buyer ? lot.price : 0));
      hands = hands.map((hand, seat) => (seat === lot.buyer ? [...hand, lot.card] : hand));
      const sale = lot.buyer === null ? "Everyone passes." : `${names[lot.buyer]} buys it for ${tokens(lot.price)}.`;
      const extra = { limits: lot.limits, lit: [lot.buyer], hits: [lot.card] };
      list.push(moment(`${title}, lot ${index + 1}. ${sale}`, () => [card("div", lot.card, "face")], extra));
    });
    ({ purses, scores } = deal);
    const takes = deal.stakes.map((stake) => `${stake.taker === null ? "nobody" : names[stake.taker]} takes ${tokens(stake.chips)}`);
    const added = deal.added ? `The dealer adds ${tokens(deal.added)} from the till.` : "The dealer adds nothing.";
    const winners = names.filter((_, seat) => wins[seat] > 0).join(" and ");
    const end = number + 1 === deals.length ? ` The match goes to ${winners}.` : "";
    const five = () => deal.stakes.map((stake) => html("div", {}, card("div", stake.card, "face"), tokens(stake.chips)));
    const extra = { lit: deal.stakes.map((stake) => stake.taker), hits: deal.stakes.map((stake) => stake.card) };
    return [...list, moment(`${added} Then ${takes.join(", ")}.${end}`, five, extra)];
  });
}

function setUpSample() {
  const list = moments(data.sample);
  const step = byId("step");
  const row = (now, name, seat) =>
    html(
      "tr",
      { class: now.lit?.includes(seat) ? "lit" : "" },
      html("th", {}, name, seat === now.dealer ? html("span", { class: "dim" }, " deals") : ""),
      html("td", {}, now.limits ? (now.limits[seat] ? tokens(now.limits[seat]) : "pass") : ""),
      html("td", {}, tokens(now.purses[seat])),
      html("td", {}, tokens(now.scores[seat], data.rules.score_unit)),
      html("td", {}, ...now.hands[seat].map((code) => card("span", code, now.hits?.includes(code) ? "hit" : ""))),
    );
  const show = (index) => {
    const now = list[index];
    step.value = index;
    byId("back").disabled = index === 0;
    byId("next").disabled = index === list.length - 1;
    byId("story").textContent = now.story;
    byId("shown").replaceChildren(...now.shown());
    const titles = ["Seat", "Limit", "Purse", "Score after the last reveal", "Hand"];
    byId("seats").replaceChildren(
      html("thead", {}, html("tr", {}, ...titles.map((title) => html("th", { title }, title.split(" ")[0])))),
      html("tbody", {}, ...data.sample.names.map((name, seat) => row(now, name, seat))),
    );
  };
  step.max = list.length - 1;
  step.addEventListener("input", () => show(step.valueAsNumber));
  byId("back").addEventListener("click", () => show(step.valueAsNumber - 1));
  byId("next").addEventListener("click", () => show(step.valueAsNumber + 1));
  show(0);
}

if (data.names.length) {
  drawHeatMap();
  setUpBidding();
}
if (data.sample) setUpSample();
