// Talking to the server, and keeping the key to a seat so that a reload returns to it.
const part = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
const write = (id, text) => part(id).textContent !== text && (part(id).textContent = text);
const NO_ANSWER = "The server is not answering. Still trying.";

let storage = null;
try {
  storage = localStorage;
} catch {
  // The browser blocks sites' data. It can still play, but a reload loses the seat.
}
// Leagues under different paths of one host share their storage.
const remembered = (what) => storage?.getItem(`${location.pathname} ${what}`);
const remember = (what, value) => storage?.setItem(`${location.pathname} ${what}`, value);

// The code of the table and the key to the seat, while there is one.
let place = null;

// A refusal has a `status`. Any other error is the network's, or a proxy's.
async function request(action, fields = {}) {
  const reply = await fetch(`api/play/${action}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...place, ...fields }),
    signal: AbortSignal.timeout(action === "look" ? 12000 : 30000),
  });
  const answer = await reply.json();
  if (!reply.ok) throw Object.assign(new Error(answer.detail), { status: reply.status });
  return answer;
}

// A request that a person has made. If it fails, the page says why, and this gives nothing.
async function act(action, fields) {
  write("problem", "");
  try {
    const asked = { ...place, ...fields };
    // A move that arrives twice counts once, so one that may have been lost is sent again.
    const again = (error) => (error.status || !["answer", "leave"].includes(action) ? Promise.reject(error) : request(action, asked));
    return await request(action, asked).catch(again);
  } catch (error) {
    write("problem", error.status ? error.message : "That did not reach the server. Try again.");
    part("sign-in").hidden = error.status !== 401;
  }
}

// Give `show` each new state of the table, until the seat is gone. The server holds each request
// until it has news, which works through any proxy.
async function follow(show) {
  const seat = place;
  let version, shownForm, picture;
  let shapes = [];
  while (place === seat) {
    const { form } = part("table");
    let state;
    try {
      state = await request("look", { form, picture, version: form === shownForm ? version : null });
    } catch (error) {
      if (place !== seat) return;
      if (error.status === 404) return write("problem", `The table ${seat.code} has closed, or you no longer have a seat there.`);
      // A phone that wakes fails once. With no version, the next request is answered at once.
      if (version === null) write("problem", NO_ANSWER);
      await sleep(version === null ? 1000 : 0);
      version = null;
      continue;
    }
    if (part("problem").textContent === NO_ANSWER) write("problem", "");
    [version, shownForm] = [state.version, form];
    if (!state.scene || place !== seat) continue;
    picture = state.picture;
    shapes = shapes.slice(0, state.kept).concat(state.shapes);
    show({ ...state, shapes });
  }
}
