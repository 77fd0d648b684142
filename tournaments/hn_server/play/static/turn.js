// The controls under the table while a match is played.
const QUESTIONS = {
  limit: { title: "Your secret limit", send: "Bid up to", pass: "Pass" },
  enter: { title: "Are you in?", send: "I'm in, up to", pass: "Stay out" },
  till: { title: "Add to the stakes", send: "Add", pass: "Keep it all" },
};
let question = null;
let unit = 1;
let dueAt = null;
let hintWanted = false;
// The next sealed limit starts from this one.
let lastLimit = null;

// Thirds of a token can't be typed exactly, so the button shows what was understood.
const isExact = () => 10000 % unit === 0;
const inTokens = (chips) => (isExact() ? chips / unit : Number((chips / unit).toFixed(String(unit).length)));

function setAmount(chips, typed = false) {
  const slider = part("slider");
  slider.value = chips;
  const amount = inTokens(slider.valueAsNumber);
  if (!typed) part("amount").value = amount;
  slider.setAttribute("aria-valuetext", amount);
  const { send, pass } = QUESTIONS[question.kind];
  write("send", amount ? `${send} ${amount}` : pass);
}

function pose() {
  const { kind, most } = question;
  write("question", QUESTIONS[kind].title);
  write("pass", QUESTIONS[kind].pass);
  part("slider").max = most;
  Object.assign(part("amount"), { max: inTokens(most), step: isExact() ? 1 / unit : "any" });
  setAmount(kind === "limit" ? (lastLimit ?? unit) : most);
  // A phone's keyboard would cover the table.
  if (matchMedia("(pointer: coarse)").matches) return part("slider").focus({ preventScroll: true });
  part("amount").focus({ preventScroll: true });
  part("amount").select();
}

// It appears where "I'm in" was, so a double tap must not reach it.
async function offerToDrop() {
  part("drop").setAttribute("aria-disabled", true);
  part("drop").focus({ preventScroll: true });
  await sleep(300);
  part("drop").removeAttribute("aria-disabled");
}

function statusOf(state) {
  if (state.absent) return "";
  if (question?.kind === "stay") return question.answer === null ? `Otherwise you stay in, up to ${inTokens(question.most)}.` : "You drop out.";
  if (question) return `${question.answer ? `You said ${inTokens(question.answer)}` : "You pass"}. Waiting for the others.`;
  return state.pause === "answers" ? "Waiting for the others." : "";
}

function showTurn(state) {
  const playing = state.phase === "playing";
  const isNew = state.question?.number !== question?.number;
  question = state.question ?? null;
  unit = state.unit ?? 1;
  const open = question?.answer === null;
  const staying = open && question.kind === "stay";
  const skippable = playing && state.pause === "watching" && !state.absent;
  part("ask").hidden = !open || staying;
  part("drop").hidden = !staying;
  part("return").hidden = !state.absent;
  part("watching").hidden = !playing || (open && !staying);
  part("hurry").hidden = !skippable;
  part("hurry").setAttribute("aria-disabled", Boolean(state.hurried));
  write("status", state.hurried ? "It skips when everybody has asked to." : statusOf(state));
  if (isNew && !staying) hintWanted = false;
  showHint();
  if (staying) write("drop", `Drop out at ${inTokens(question.price)}`);
  if (isNew && open) staying ? offerToDrop() : pose();
  if (isNew && open && !staying) write("problem", "");
  if (document.activeElement === document.body || !document.activeElement.offsetParent) {
    if (!open) part(state.absent ? "return" : "hurry").focus({ preventScroll: true });
  }
  document.title = open ? "Your turn · High Hopes" : "Play · High Hopes";
  showClock(playing && state.pause !== "watching" && state.seconds ? state : null);
}

function showHint() {
  part("show-hint").hidden = !question?.hint;
  write("hint", (hintWanted && question?.hint) || "");
}

function showClock(state) {
  const bar = part("clock").firstChild;
  for (const animation of bar.getAnimations()) animation.cancel();
  dueAt = state?.pause === "answers" ? performance.now() + 1000 * state.seconds_left : null;
  if (state) bar.animate({ transform: [`scaleX(${state.seconds_left / state.seconds})`, "scaleX(0)"] }, 1000 * state.seconds_left);
  countDown();
}

function countDown() {
  const left = Math.max(0, Math.ceil((dueAt - performance.now()) / 1000));
  write("timer", dueAt === null ? "" : `${left} s`);
  part("timer").classList.toggle("urgent", left <= 5);
}

function answer(chips) {
  if (chips && question.kind === "limit") lastLimit = chips;
  return act("answer", { question: question.number, chips });
}

const nudge = (by) => setAmount(part("slider").valueAsNumber + by * Math.ceil(unit / 20));
part("slider").oninput = () => setAmount(part("slider").valueAsNumber);
part("amount").oninput = () => setAmount(Math.round(part("amount").valueAsNumber * unit) || 0, true);
part("less").onclick = () => nudge(-1);
part("more").onclick = () => nudge(1);
part("pass").onclick = () => answer(0);
part("drop").onclick = () => part("drop").hasAttribute("aria-disabled") || answer(0);
part("hurry").onclick = () => act("hurry");
part("return").onclick = () => act("return");
part("ask").onsubmit = (event) => {
  event.preventDefault();
  answer(part("slider").valueAsNumber);
};
// A key that is held down to skip must not go on to bid.
part("dock").addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
part("show-hint").onclick = () => {
  hintWanted = true;
  showHint();
  part("slider").focus({ preventScroll: true });
};
setInterval(countDown, 200);
