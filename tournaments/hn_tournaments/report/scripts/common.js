// Names reach a page only as text nodes, never as markup.
const byId = (id) => document.getElementById(id);
const readData = (id) => JSON.parse(byId(id)?.textContent ?? "null");
const fixed = (x, digits) => x.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const signed = (x, digits) => (Number(x.toFixed(digits)) < 0 ? "−" : "+") + fixed(Math.abs(x), digits);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The head and the body of a table, in which each row's first cell names it.
function tableParts(titles, rows) {
  const line = ([first, ...rest]) => html("tr", {}, html("th", { scope: "row" }, first), ...rest.map((cell) => html("td", {}, cell)));
  return [
    html("thead", {}, html("tr", {}, ...titles.map((title) => html("th", { scope: "col" }, title)))),
    html("tbody", {}, ...rows.map(line)),
  ];
}
