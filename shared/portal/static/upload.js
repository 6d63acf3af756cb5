// @ts-check
// Uploads with a progress bar: through the portal when the file fits a request, and otherwise straight to S3.

/** @typedef {{url: string, offset: number, size: number}} Part */
/** @typedef {{reference?: string, heading?: string, effects?: string[]}} Namesake */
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
 * @returns {Promise<{location: string, id: string, parts: Part[]} & Namesake>} a page to go to, an upload's plan, or a namesake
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
 * @param {URLSearchParams} target the file's name, and the reference of any file that gets it as a version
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

/**
 * A folder arrives as a file that cannot be read, and sending it would look like a broken connection.
 * @param {File} file
 * @returns {Promise<void>}
 */
async function requireReadable(file) {
  await file.stream().getReader().read().catch(() => {
    throw new Error(`${file.name} is a folder, or cannot be read. Choose a file: for a folder, one of the files in it.`);
  });
}

/**
 * @param {HTMLElement} panel
 * @param {Namesake} namesake
 * @returns {Promise<string>} the value of the button that was pressed
 */
function offerVersion(panel, { heading = "", effects = [] }) {
  panel.querySelector("strong")?.replaceChildren(heading);
  panel.querySelector("ul")?.replaceChildren(...effects.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  return new Promise((resolve) => {
    panel.onclick = ({ target }) => target instanceof HTMLButtonElement && resolve(target.value);
  });
}

/** @param {HTMLFormElement} form */
function attach(form) {
  const find = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (form.querySelector(selector));
  const picker = /** @type {HTMLInputElement} */ (find("[type=file]"));
  const bar = /** @type {HTMLProgressElement} */ (find("progress"));
  const [status, cancel, alert] = ["[role=status]", ".transfer button", "[role=alert]"].map(find);
  const panels = [".dropzone", ".namesake", ".transfer"].map(find);
  const [zone, choosing, sending] = panels;
  const show = (/** @type {HTMLElement} */ shown) => panels.forEach((panel) => (panel.hidden = panel !== shown));
  const complain = (/** @type {string} */ message) => ([alert.textContent, alert.hidden] = [message, !message]);
  // The same file, chosen again after an upload that seemed to fail, goes under the same key and is stored once.
  let last = { upload: "", key: "" };
  const keyFor = (/** @type {string} */ upload) => {
    if (upload !== last.upload) last = { upload, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    return last.key;
  };

  /**
   * @param {Transfer} transfer
   * @param {File} file
   * @returns {Promise<string | undefined>} the file that gets it as a version, "" for a new file, or nothing if that was cancelled
   */
  async function destination(transfer, file) {
    if (form.dataset.reference) return form.dataset.reference;
    const namesake = await ask(transfer, `/namesake?${new URLSearchParams({ name: file.name })}`);
    if (!namesake.reference) return "";
    show(choosing);
    const answer = await offerVersion(choosing, namesake);
    return { version: namesake.reference, separate: "" }[answer];
  }

  /** @param {FileList | null | undefined} files */
  async function start(files) {
    if (!files?.length || zone.hidden) return;
    if (files.length > 1) return complain("Drop one file at a time.");
    const [file, fields, stop] = [files[0], new FormData(form), new AbortController()];
    let saving = false;
    const progress = (/** @type {number} */ sent) => {
      saving = sent > 0 && sent >= file.size;
      status.textContent = saving ? `Saving ${file.name}…` : `Uploading ${file.name}: ${Math.floor((100 * sent) / (file.size || 1))}%`;
      if (saving) bar.removeAttribute("value");
      else bar.value = sent / (file.size || 1);
    };
    const transfer = { address: form.dataset.upload ?? "", bodyLimit: Number(form.dataset.bodyLimit), csrf: String(fields.get("csrf")), signal: stop.signal, progress };
    complain("");
    show(sending);
    progress(0);
    cancel.onclick = () => {
      stop.abort();
      if (saving) complain(`Stopped waiting, but all of ${file.name} had been sent, so it may still be saved. Choosing it again here stores it only once.`);
    };
    try {
      await requireReadable(file);
      const reference = await destination(transfer, file);
      if (reference !== undefined) {
        const target = new URLSearchParams({ name: file.name, ...(reference && { reference, change_summary: String(fields.get("change_summary") ?? "") }) });
        target.set("idempotency_key", keyFor(`${target} ${file.size} ${file.lastModified}`));
        show(sending);
        addEventListener("beforeunload", (event) => event.preventDefault(), { signal: stop.signal });
        const next = await upload(transfer, file, target);
        stop.abort();
        last = { upload: "", key: "" };
        addEventListener("pagehide", () => show(zone), { once: true });
        return location.assign(next);
      }
    } catch (error) {
      if (!stop.signal.aborted && error instanceof Error) complain(error.message);
    } finally {
      picker.value = "";
    }
    stop.abort();
    show(zone);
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
