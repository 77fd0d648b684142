// The projector shows ten rows at a time, and turns through the rest.
const ROWS_SHOWN = 10;
const TURN_MS = 10000;
let sheet = 0;

function showSheet(by = 0) {
  const rows = document.querySelectorAll("#projector .entrant");
  const sheets = Math.ceil(rows.length / ROWS_SHOWN) || 1;
  sheet = (sheet + by + sheets) % sheets;
  rows.forEach((row, place) => (row.hidden = Math.floor(place / ROWS_SHOWN) !== sheet));
  byId("sheet").textContent = sheets > 1 ? `Page ${sheet + 1} of ${sheets}` : "";
}

if (byId("projector")) {
  showSheet();
  setInterval(() => byId("following").checked && showSheet(1), TURN_MS);
  // A new verdict is shown beside those whom it names.
  addEventListener("swapped", ({ target }) => showSheet(target.id === "outcome" ? -sheet : 0));
  addEventListener("keydown", ({ key }) => showSheet({ ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 }[key]));
}
