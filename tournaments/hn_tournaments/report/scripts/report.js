// The report's menus, and the view of one entrant. The address says which is shown, so Back works.
const addressOf = (name) => `#entrant=${encodeURIComponent(name)}`;

function setUpMenus() {
  const menus = [byId("chosen"), byId("beside")];
  const draw = () => drawBidding(document.querySelector("#bidding .bidding"), ...menus.map((menu) => Number(menu.value)));
  for (const menu of menus) {
    menu.append(...field.names.map((name, value) => html("option", { value }, `${field.ranks[value]}. ${name}`)));
    menu.addEventListener("change", draw);
  }
  byId("beside").value = field.names.length > 1 ? 1 : -1;
  addEventListener("pageshow", draw);
}

function setUpSearch() {
  // It takes "zoe" for "Zoë", and "lukasz" for "Łukasz".
  const { compare } = new Intl.Collator("en", { sensitivity: "base" });
  const holds = (text, part) => [...Array(text.length).keys()].some((at) => !compare(text.slice(at, at + part.length), part));
  const narrow = () => {
    const wanted = byId("find").value.trim().normalize();
    const links = [...document.querySelectorAll("#leaderboard [data-entrant]")];
    for (const link of links) link.closest("tr, li").hidden = !holds(link.dataset.entrant.normalize(), wanted);
    for (const list of document.querySelectorAll("#leaderboard > .board, #disqualified")) {
      list.hidden = !list.querySelector(":is(.entrant, li):not([hidden])");
    }
    const found = links.some((link) => !link.closest("[hidden]:is(tr, li)"));
    byId("not-found").textContent = found ? "" : `No entrant matches “${wanted}”.`;
  };
  byId("find").addEventListener("input", narrow);
  addEventListener("pageshow", narrow);
}

function showRivals(place) {
  const met = field.meetings[place].flatMap((meeting, rival) => (meeting ? [[rival, ...meeting]] : []));
  const rows = met.sort((a, b) => a[1] - b[1]).map(([rival, value, half, matches]) => [
    html("a", { href: addressOf(field.names[rival]) }, field.names[rival]),
    html("span", { class: value < field.even ? "down" : "up" }, meetingText(value, 3), field.duels ? html("span", { class: "dim" }, ` ± ${fixed(half, 3)}`) : ""),
    field.ranks[rival],
    fixed(matches, 0),
  ]);
  byId("rivals").replaceChildren(...tableParts(["Rival", field.duels ? "Result" : "Lead", "Its rank", "Matches"], rows));
  const most = field.meetings[place].length;
  byId("rivals-limit").textContent = most < field.names.length ? `Only the best ${most} are listed.` : "";
}

function showEntrant(name, card) {
  const place = field.names.indexOf(name);
  byId("entrant-card").replaceChildren(card.content.cloneNode(true));
  byId("entrant-play").hidden = place < 0;
  if (place >= 0) {
    showRivals(place);
    byId("compared").textContent = place ? "leader’s" : "runner-up’s";
    drawBidding(document.querySelector("#entrant .bidding"), place, place ? 0 : 1);
  }
}

function setUpViews() {
  const cards = new Map([...document.querySelectorAll("template[data-name]")].map((card) => [card.dataset.name, card]));
  const title = document.title;
  let left = null;
  const follow = (event) => {
    const name = new URLSearchParams(location.hash.slice(1)).get("entrant");
    const wasOpen = !byId("entrant").hidden;
    byId("entrant").hidden = !cards.has(name);
    byId("overview").hidden = cards.has(name);
    document.title = cards.has(name) ? `${name} · High Hopes` : title;
    if (cards.has(name)) {
      showEntrant(name, cards.get(name));
      byId("entrant").scrollIntoView();
      byId("entrant").querySelector("h2").focus({ preventScroll: true });
    } else if (wasOpen && left?.hash === location.hash) {
      scrollTo(0, left.y);
      left.link.focus({ preventScroll: true });
    } else {
      const target = byId(location.hash.slice(1));
      if (target?.tagName === "DETAILS") {
        target.open = true;
        target.querySelector("summary").focus();
      }
      if (wasOpen || !event) target?.scrollIntoView();
    }
  };
  // Coming back from an entrant, readers are where they were.
  addEventListener("click", ({ target }) => {
    const link = target.closest('#overview a[href^="#entrant="]');
    if (!link) return;
    left = { hash: location.hash, y: scrollY, link };
    byId("leave").href = left.hash || "#";
  });
  addEventListener("hashchange", follow);
  addEventListener("beforeprint", () => document.querySelectorAll("#faults details").forEach((each) => (each.open = true)));
  follow();
}

if (byId("chosen")) setUpMenus();
if (byId("find")) setUpSearch();
setUpViews();
