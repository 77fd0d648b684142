// A form with data-shows is sent without leaving the page. The part that it names then comes into
// view, or else a message beside the form says what went wrong.
function complain(form, problem) {
  document.querySelector(".problem")?.remove();
  if (!problem) return;
  const message = html("p", { class: "note bad problem", role: "alert" }, problem);
  // Outside the parts that are replaced, where it would be lost.
  form.closest("[data-live]").after(message);
  message.scrollIntoView({ block: "nearest" });
}

async function post(form, button) {
  const address = button?.getAttribute("formaction") ?? form.action;
  try {
    const reply = await fetch(address, { method: "POST", body: new FormData(form), redirect: "manual" });
    if (reply.type === "opaqueredirect") return "";
    const said = parsed(await reply.text()).querySelector("[role=alert]");
    return said?.textContent ?? `The server answered ${reply.status}, so this may not have arrived. Try again.`;
  } catch {
    return "The server is not answering, so this may not have arrived. Try again. If you have changed the file since you chose it, choose it again.";
  }
}

addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (!form.dataset.shows) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  complain(form, "");
  const part = form.closest("[data-live]").id;
  form.ariaBusy = "true";
  const problem = await post(form, button);
  form.ariaBusy = null;
  if (problem) return complain(byId(part), problem);
  form.reset();
  byId("following").checked = true;
  await refresh().catch(() => {});
  byId(form.dataset.shows).focus({ preventScroll: true });
  byId(form.dataset.shows).scrollIntoView();
});

// A file that is dropped anywhere on a participant's page is chosen, ready to be sent or tried.
function setUpChoosing() {
  const input = () => byId("upload")?.elements.file;
  const light = (on) => byId("upload")?.classList.toggle("lit", on);
  const check = (problem = "") => {
    const large = input().files[0]?.size > byId("upload").dataset.maxBytes;
    input().setCustomValidity(large ? "This file is over the league’s limit." : problem);
    input().reportValidity();
  };
  const showAddress = () => byId("address")?.replaceChildren(new URL(".", location).href.replace(/\/$/, ""));
  showAddress();
  addEventListener("swapped", showAddress);
  addEventListener("change", ({ target }) => target === input() && check());
  addEventListener("dragover", (event) => {
    event.preventDefault();
    light(true);
  });
  addEventListener("dragleave", () => light(false));
  addEventListener("drop", (event) => {
    event.preventDefault();
    light(false);
    const { files, items } = event.dataTransfer;
    if (!files.length || !input()) return;
    input().files = files;
    byId("upload").querySelector("button").focus();
    check(files.length > 1 || items[0].webkitGetAsEntry()?.isDirectory ? "Zip these into one file first." : "");
  });
}

if (byId("sending")) setUpChoosing();
