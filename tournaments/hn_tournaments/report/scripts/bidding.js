// How an entrant bids, beside another. Every entrant is drawn on one scale.
let bidding;

function ticksUpTo(highest) {
  const decade = 10 ** Math.floor(Math.log10(highest / 4));
  const tick = decade * [1, 2, 5, 10].find((step) => 4 * step * decade >= highest * 0.999);
  return Array.from({ length: Math.ceil(highest / tick) + 1 }, (_, index) => index * tick);
}

// Each line has, by stage of the match, a price, the cards bought and the purse.
function habitLines(entrant, kind) {
  return [false, true].map((dealing) => {
    const values = bidding.stages.map(() => [null, null, null]);
    for (const [stage, deals, ...rest] of bidding.habits[entrant]) if (Boolean(deals) === dealing) values[stage] = rest;
    return { label: `${bidding.names[entrant]}, ${dealing ? "" : "not "}dealing`, kind: `${dealing ? "down" : "up"} ${kind}`, values };
  });
}

function habitChart(title, column, lines) {
  const { stages } = bidding;
  const drawn = [...bidding.habits.flat().map((row) => row[column + 2]), ...bidding.field.map((row) => row[column])];
  const ticks = ticksUpTo(drawn.reduce((most, value) => Math.max(most, value ?? 0), 1e-2));
  const x = (stage) => (stages.length > 1 ? 54 + (222 * stage) / (stages.length - 1) : 169);
  const y = (value) => 150 - (138 * value) / ticks.at(-1);
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
  const stretches = stages.some((label) => label.includes("–"));
  const every = Math.ceil((stages.length * (stages.at(-1).length + 0.5)) / 32);
  const line = ({ kind, values }) => {
    const points = values.flatMap((row, stage) => (row[column] === null ? [] : [[x(stage), y(row[column])]]));
    const dots = points.map(([cx, cy]) => svg("circle", { cx, cy, r: kind === "field" ? 1 : 2.6 }));
    return svg("g", { class: kind }, svg("polyline", { points: points.join(" ") }), ...dots);
  };
  return svg(
    "svg",
    { viewBox: "0 0 300 186", role: "img", "aria-label": `${title}. The numbers follow the charts.` },
    svg("text", { x: 169, y: 182, "text-anchor": "middle" }, stretches ? "mean over deals" : "deal"),
    ...ticks.map((value) => svg("line", { x1: 40, x2: 298, y1: y(value), y2: y(value) })),
    ...ticks.map((value) => svg("text", { x: 34, y: y(value) + 4, "text-anchor": "end" }, compact.format(value))),
    ...stages.flatMap((label, stage) => (stage % every ? [] : [svg("text", { x: x(stage), y: 167, "text-anchor": "middle" }, label)])),
    ...[...lines].reverse().map(line),
  );
}

function drawBidding(box, entrant, beside) {
  const other = beside !== entrant && bidding.names[beside] !== undefined ? habitLines(beside, "beside") : [];
  const lines = [...habitLines(entrant, "own"), ...other, { label: "all entrants", kind: "field", values: bidding.field }];
  const key = ({ label, kind }) =>
    html("li", {}, svg("svg", { class: kind, viewBox: "0 0 24 8", "aria-hidden": true }, svg("polyline", { points: "0,4 24,4" })), label);
  box.querySelector(".keys").replaceChildren(...lines.map(key));
  box.querySelectorAll("figcaption").forEach((caption, column) => {
    caption.parentNode.replaceChildren(caption, habitChart(caption.textContent, column, lines));
  });
  const rows = lines.flatMap(({ label, values }) =>
    values.map((row, stage) => [label, bidding.stages[stage], ...row.map((value) => (value === null ? "none" : fixed(value, 2)))]),
  );
  box.querySelector(".numbers").replaceChildren(html("table", { class: "plain" }, ...tableParts(["Entrant", "Deal", "Price", "Cards", "Purse"], rows)));
}

function showBidding() {
  bidding = readData("bidding-data");
  if (bidding) drawBidding(document.querySelector(".bidding"), 0, 1);
}

showBidding();
// A page of the server replaces its parts as they change.
addEventListener("swapped", ({ target }) => target.querySelector(".bidding") && showBidding());
