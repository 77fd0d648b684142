// A match to step through.
let sample;
const SUITS = { S: "♠", H: "♥", D: "♦", C: "♣" };
const tokens = (chips, unit = sample.chipsPerToken) => (chips / unit).toLocaleString("en", { maximumFractionDigits: 4 });

function card(tag, code, kind) {
  const suit = code.slice(-1);
  return html(tag, { class: `${kind} ${"HD".includes(suit) ? "red" : ""}` }, code.slice(0, -1) + SUITS[suit]);
}

function tillStory(dealer, till, added) {
  if (!till) return "The till is empty.";
  if (added === till) return `${dealer} adds the whole till, ${tokens(till)}, to the stakes.`;
  return `${dealer} adds ${added ? tokens(added) : "nothing"} to the stakes, and puts ${tokens(till - added)} from the till in his purse.`;
}

// Each deal is dealt, its lots are sold, its till is emptied, and its five are turned up.
function moments({ names, deals, wins }) {
  let purses = names.map(() => sample.purse);
  let scores = names.map(() => 0);
  const pay = (payer, chips) => purses.map((purse, seat) => purse - (seat === payer ? chips : 0));
  return deals.flatMap((deal, number) => {
    const title = `Deal ${number + 1} of ${deals.length}`;
    let hands = deal.hands;
    let till = 0;
    const moment = (story, shown, extra) => ({ story, shown, dealer: deal.dealer, purses, scores, hands, till, ...extra });
    const backs = () => deal.stakes.map(() => html("div", { class: "face back" }));
    const list = [moment(`${title}. ${names[deal.dealer]} deals.`, backs)];
    deal.lots.forEach((lot, index) => {
      purses = pay(lot.buyer, lot.price);
      till += lot.price;
      hands = hands.map((hand, seat) => (seat === lot.buyer ? [...hand, lot.card] : hand));
      const sale = lot.buyer === null ? "Everyone passes." : `${names[lot.buyer]} buys it for ${tokens(lot.price)}.`;
      const extra = { limits: lot.limits, lit: [lot.buyer], hits: [lot.card] };
      list.push(moment(`${title}, lot ${index + 1}. ${sale}`, () => [card("div", lot.card, "face")], extra));
    });
    const emptied = tillStory(names[deal.dealer], till, deal.added);
    purses = pay(deal.dealer, deal.added - till);
    till = 0;
    list.push(moment(`${title}. ${emptied}`, backs, { lit: [deal.dealer] }));
    ({ purses, scores } = deal);
    const takes = deal.stakes.map((stake) => `${stake.taker === null ? "nobody" : names[stake.taker]} takes ${tokens(stake.chips)}`);
    const winners = names.filter((_, seat) => wins[seat] > 0).join(" and ");
    const end = number + 1 === deals.length ? ` The match goes to ${winners}.` : "";
    const five = () => deal.stakes.map((stake) => html("div", {}, card("div", stake.card, "face"), tokens(stake.chips)));
    const extra = { lit: deal.stakes.map((stake) => stake.taker), hits: deal.stakes.map((stake) => stake.card) };
    return [...list, moment(`The five are turned up: ${takes.join(", ")}.${end}`, five, extra)];
  });
}

function setUpSample() {
  sample = readData("sample-data");
  if (!sample) return;
  const list = moments(sample);
  const step = byId("step");
  const cells = (now, name, seat) => [
    html("span", {}, name, seat === now.dealer ? html("span", { class: "dim" }, " deals") : ""),
    now.limits ? (now.limits[seat] ? tokens(now.limits[seat]) : "pass") : "",
    tokens(now.purses[seat]),
    tokens(now.scores[seat], sample.scoreUnit),
    fill(new DocumentFragment(), {}, now.hands[seat].map((code) => card("span", code, now.hits?.includes(code) ? "hit" : ""))),
  ];
  const show = () => {
    const index = step.valueAsNumber;
    const now = list[index];
    // A button that is really disabled would drop the focus.
    byId("back").setAttribute("aria-disabled", index === 0);
    byId("next").setAttribute("aria-disabled", index === list.length - 1);
    byId("story").textContent = now.story;
    byId("till").textContent = `In the till: ${tokens(now.till)}`;
    byId("shown").replaceChildren(...now.shown());
    const [head, body] = tableParts(["Seat", "Limit", "Purse", "Score", "Hand"], sample.names.map((name, seat) => cells(now, name, seat)));
    for (const seat of now.lit ?? []) body.rows[seat]?.classList.add("lit");
    byId("seats").replaceChildren(head, body);
  };
  step.max = list.length - 1;
  step.addEventListener("input", show);
  for (const [id, by] of [["back", -1], ["next", 1]]) {
    byId(id).addEventListener("click", () => {
      step.valueAsNumber += by;
      show();
    });
  }
  show();
}

setUpSample();
addEventListener("pageshow", () => byId("step")?.dispatchEvent(new Event("input")));
