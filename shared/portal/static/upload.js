// @ts-check
// Uploads with a progress bar: through the portal when the file fits a request, and otherwise straight to S3.

/** @typedef {{url: string, offset: number, size: number}} Part */
/** @typedef {{address: string, bodyLimit: number, csrf: string, signal: AbortSignal, progress: (sent: number) => void}} Transfer */

const PARTS_AT_ONCE = 3;
const TRIES = 4;

/**
 * Unlike fetch, XMLHttpRequest says how much has been sent.
 * @param {string} method
 * @param {string} url
 * @param {{body?: Blob, csrf?: string, signal: AbortSignal, progress?: (sent: number) => void}} options
 * @returns {Promise<XMLHttpRequest>} with status 0 when there was no answer
 */
function send(method, url, { body, csrf, signal, progress }) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.responseType = "json";
    if (csrf) {
      request.setRequestHeader("X-CSRF-Token", csrf);
      request.setRequestHeader("Content-Type", "application/octet-stream");
    }
    request.upload.onprogress = (event) => progress?.(event.loaded);
    request.onload = request.onerror = () => resolve(request);
    request.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

/**
 * @param {Transfer} transfer
 * @param {string} path
 * @param {Blob} [body]
 * @returns {Promise<{location: string, id: string, parts: Part[]}>} a page to go to, or an upload's plan
 */
async function ask({ address, csrf, signal, progress }, path, body) {
  const { status, response } = await send("POST", address + path, { body, csrf, signal, progress: body && progress });
  if (status === 200 && response) return response;
  throw new Error(response?.detail ?? "The service did not answer. Check your connection, and try again.");
}

/**
 * @param {Part} part
 * @param {File} file
 * @param {AbortSignal} signal
 * @param {(sent: number) => void} progress
 * @returns {Promise<void>}
 */
async function putPart(part, file, signal, progress) {
  for (let attempt = 1; ; attempt++) {
    const { status } = await send("PUT", part.url, { body: file.slice(part.offset, part.offset + part.size), signal, progress });
    if (status === 200) return;
    if (status >= 400 && status < 500) throw new Error(`S3 refused the upload (${status}). Try again.`);
    if (attempt === TRIES) {
      throw new Error("The file could not be sent to S3. Check your connection, or ask an administrator whether the bucket's CORS rule allows this site.");
    }
    await new Promise((resume) => setTimeout(resume, 500 * attempt ** 2));
  }
}

/**
 * @param {Transfer} transfer
 * @param {File} file
 * @param {URLSearchParams} target a new file's name, or the reference of the file that gets a version
 * @returns {Promise<string>} the page to go to
 */
async function upload(transfer, file, target) {
  if (transfer.bodyLimit === 0 || file.size <= transfer.bodyLimit) {
    return (await ask(transfer, `/direct?${target}`, file)).location;
  }
  const plan = await ask(transfer, `?${target}&size=${file.size}`);
  const sent = plan.parts.map(() => 0);
  const waiting = plan.parts.entries();
  const work = async () => {
    for (const [i, part] of waiting) {
      await putPart(part, file, transfer.signal, (bytes) => {
        sent[i] = bytes;
        transfer.progress(sent.reduce((a, b) => a + b));
      });
    }
  };
  await Promise.all(Array.from({ length: PARTS_AT_ONCE }, work));
  return (await ask(transfer, `/${plan.id}/complete`)).location;
}

/** @param {HTMLFormElement} form */
function attach(form) {
  const find = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (form.querySelector(selector));
  const picker = /** @type {HTMLInputElement} */ (find("[type=file]"));
  const bar = /** @type {HTMLProgressElement} */ (find("progress"));
  const [zone, panel, status, cancel, alert] = [".dropzone", ".transfer", "[role=status]", ".transfer button", "[role=alert]"].map(find);
  const showPanel = (/** @type {boolean} */ busy) => ([zone.hidden, panel.hidden] = [busy, !busy]);
  const complain = (/** @type {string} */ message) => ([alert.textContent, alert.hidden] = [message, !message]);
  // The same file, chosen again after an upload that seemed to fail, goes under the same key and is stored once.
  let last = { upload: "", key: "" };
  const keyFor = (/** @type {string} */ upload) => {
    if (upload !== last.upload) last = { upload, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    return last.key;
  };

  /** @param {FileList | null | undefined} files */
  async function start(files) {
    if (!files?.length || zone.hidden) return;
    if (files.length > 1) return complain("Drop one file at a time.");
    const [file, fields, stop] = [files[0], new FormData(form), new AbortController()];
    const { upload: address = "", bodyLimit, reference } = form.dataset;
    const target = new URLSearchParams(reference ? { reference, change_summary: String(fields.get("change_summary")) } : { name: file.name });
    target.set("idempotency_key", keyFor(`${target} ${file.name} ${file.size} ${file.lastModified}`));
    const progress = (/** @type {number} */ sent) => {
      const sending = sent < file.size;
      status.textContent = sending ? `Uploading ${file.name}: ${Math.floor((100 * sent) / file.size)}%` : `Saving ${file.name}…`;
      cancel.hidden = !sending;
      if (sending) bar.value = sent / file.size;
      else bar.removeAttribute("value");
    };
    complain("");
    showPanel(true);
    progress(0);
    cancel.onclick = () => stop.abort();
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: stop.signal });
    try {
      const next = await upload({ address, bodyLimit: Number(bodyLimit), csrf: String(fields.get("csrf")), signal: stop.signal, progress }, file, target);
      stop.abort();
      last = { upload: "", key: "" };
      addEventListener("pagehide", () => showPanel(false), { once: true });
      location.assign(next);
    } catch (error) {
      if (!stop.signal.aborted && error instanceof Error) complain(error.message);
      stop.abort();
      showPanel(false);
    }
    picker.value = "";
  }

  picker.addEventListener("change", () => start(picker.files));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    picker.click();
  });
  // A file that misses the zone must not make the browser leave the page to show it.
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    form.classList.add("dragging");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || form.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    if (event.dataTransfer?.files.length) event.preventDefault();
    form.classList.remove("dragging");
  });
  form.addEventListener("drop", (event) => start(event.dataTransfer?.files));
}

for (const form of document.forms) {
  if (form.dataset.upload) attach(form);
}
