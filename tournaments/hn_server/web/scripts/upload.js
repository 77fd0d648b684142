// A file that is dropped anywhere on a participant's page is sent.
function setUpUpload(form) {
  const input = form.elements.file;
  const check = () => input.setCustomValidity(input.files[0]?.size > form.dataset.maxBytes ? "This file is over the league’s limit." : "");
  byId("address").textContent = new URL(".", location).href.replace(/\/$/, "");
  input.addEventListener("change", check);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("lit");
  });
  addEventListener("dragleave", () => form.classList.remove("lit"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("lit");
    const { files, items } = event.dataTransfer;
    if (!files.length) return;
    input.files = files;
    check();
    if (files.length > 1 || items[0].webkitGetAsEntry()?.isDirectory) input.setCustomValidity("Zip these into one file first.");
    form.requestSubmit();
  });
}

if (byId("upload")) setUpUpload(byId("upload"));
