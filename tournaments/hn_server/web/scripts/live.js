// Keeps a page up to date: it asks for the page again, and swaps in the parts that have changed.
const POLL_MS = 3000;
const liveParts = (page) => [...page.querySelectorAll("[data-live]")];
const asServed = new Map(liveParts(document).map((part) => [part.id, part.outerHTML]));
const parsed = (text) => new DOMParser().parseFromString(text, "text/html");
let pageTag = "";
let clockError = 0;

function showTimes() {
  const style = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString("en-GB", { ...style, timeZoneName: time.closest("header") ? "short" : undefined });
  }
}

function countDown() {
  for (const clock of document.querySelectorAll("[data-due]")) {
    const left = Math.max(0, Math.floor((new Date(clock.dataset.due) - Date.now() + clockError) / 1000));
    const amounts = [[left / 86400, "d"], [(left / 3600) % 24, "h"], [(left / 60) % 60, "min"], [left % 60, "s"]];
    const first = amounts.findIndex(([amount], index) => amount >= 1 || index === 3);
    clock.textContent = `, in ${amounts.slice(first, first + 2).map(([amount, unit]) => `${Math.floor(amount)} ${unit}`).join(" ")}`;
  }
}

function swap(part) {
  const old = byId(part.id);
  const focused = old.contains(document.activeElement) && document.activeElement.id;
  asServed.set(part.id, part.outerHTML);
  for (const details of part.querySelectorAll("details")) details.open = byId(details.id)?.open ?? details.open;
  old.replaceWith(part);
  if (focused) byId(focused)?.focus({ preventScroll: true });
  part.dispatchEvent(new Event("swapped", { bubbles: true }));
}

// It gives what the reader must be told, if anything.
async function refresh() {
  const reply = await fetch(location.pathname + location.search, { headers: { "If-None-Match": pageTag }, signal: AbortSignal.timeout(20000) });
  // The deadline goes by the server's clock. Its header is good to a second or two.
  const error = Date.now() - new Date(reply.headers.get("Date"));
  clockError = Math.abs(error) > 3000 ? error : 0;
  if (reply.status === 304) return "";
  if (reply.status === 404) return "What this page shows has left the leaderboard, at least for now.";
  if (!reply.ok && reply.status !== 401) throw new Error(reply.statusText);
  const page = parsed(await reply.text());
  const parts = liveParts(page);
  pageTag = reply.headers.get("ETag");
  // Another page at this address: the token was revoked, or someone else has signed in.
  const whose = (each) => each.querySelector("[data-whose]")?.dataset.whose;
  if (parts.length !== asServed.size || whose(page) !== whose(document)) location.reload();
  else parts.filter((part) => part.outerHTML !== asServed.get(part.id)).forEach(swap);
  showTimes();
  countDown();
  return "";
}

async function follow() {
  if (byId("following").checked && !document.hidden) {
    const lost = await refresh().catch(() => "The server is not answering. Still trying.");
    if (byId("connection").textContent !== lost) byId("connection").textContent = lost;
  }
  setTimeout(follow, POLL_MS);
}

if (asServed.size) {
  showTimes();
  countDown();
  setInterval(() => byId("following").checked && countDown(), 1000);
  setTimeout(follow, POLL_MS);
}
