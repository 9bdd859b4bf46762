// Files and folders, picked or dropped. The server reads each, and the form keeps its id.
// Until then the file waits in the browser's own store, so that a reload goes on where it was.
import { api } from "./api.js";
import { button, count, html, icon, iconButton, nothing, when } from "./dom.js";

const AT_ONCE = 3; // of a browser's six connections
const LISTED = 6; // files; more are folded
const DAY = 86_400_000;
const ORDER = new Intl.Collator(undefined, { numeric: true });

const settled = (request) =>
  new Promise((resolve, reject) =>
    Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }),
  );
const database = settled(
  Object.assign(indexedDB.open("files"), {
    onupgradeneeded: ({ target }) => target.result.createObjectStore("waiting"),
  }),
);
const waiting = async (use) => use((await database).transaction("waiting", "readwrite").objectStore("waiting"));
// Keys begin with the time. What a closed tab left behind goes after a day.
waiting((store) => store.delete(IDBKeyRange.upperBound(`${Date.now() - DAY}`))).catch(() => {});

const isWaiting = (file) => !file.id && !file.why;

/** Works on `form.values.files`. Each has a `name`, and in the end an `id`, or `why` it was not read, or both. */
export class Files {
  #form;
  #blobs = new Map();
  #busy = new Set();
  #idle = [];
  #searches = 0;
  #timer;

  constructor(form) {
    this.#form = form;
    const hasFiles = (event) => event.dataTransfer.types.includes("Files");
    const dragging = (is) => document.body.classList.toggle("dragging", is);
    document.ondragleave = () => void dragging(false);
    document.ondragover = (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      dragging(form.element.isConnected);
    };
    document.ondrop = (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      dragging(false);
      if (form.element.isConnected) this.#add(dropped(event.dataTransfer));
    };
    window.onbeforeunload = (event) => void (this.#searches && event.preventDefault());
    window.onpagehide = () => {
      this.isLeaving = true;
      if (this.#timer) form.update();
    };
    this.#next();
  }

  get all() {
    return (this.#form.values.files ??= []);
  }

  get isReading() {
    return this.#searches > 0 || this.all.some(isWaiting);
  }

  get documents() {
    return this.all.flatMap((file) => file.documents ?? []);
  }

  /** What a request says of them. */
  get fields() {
    return {
      files: this.all.filter((file) => file.id).map((file) => file.id),
      left_out: this.all.filter((file) => file.why && !file.id).map(({ name, why }) => ({ name, why })),
    };
  }

  async read() {
    while (this.isReading) await new Promise((resolve) => this.#idle.push(resolve));
    return this.fields;
  }

  /** `finding` gives pairs of a path and its file. */
  async #add(finding) {
    this.#searches++;
    this.#form.update();
    try {
      const [found, leftOut] = await sifted(await finding);
      const known = new Map(this.all.map((file) => [file.name, file]));
      const added = [];
      for (const [path, blob] of [...found, ...leftOut]) {
        const stamp = `${path} ${blob.size} ${blob.lastModified}`;
        const name = freeName(
          path,
          (name) => known.has(name) && !known.get(name).why && known.get(name).stamp !== stamp,
        );
        const old = known.get(name);
        if (old && !old.why) continue; // the same file again
        if (old) this.all.splice(this.all.indexOf(old), 1);
        const file = blob.why ? { name, why: blob.why } : { name, stamp, key: `${Date.now()} ${crypto.randomUUID()}` };
        if (file.key) this.#blobs.set(file.key, blob);
        known.set(name, file);
        added.push(file);
      }
      await waiting((store) => {
        for (const { key } of added) if (key) store.put(this.#blobs.get(key), key);
        return new Promise((resolve) => (store.transaction.oncomplete = store.transaction.onabort = resolve));
      }).catch(() => {}); // after a reload, each is then named as lost
      for (const file of added) this.all.push(file);
    } catch (error) {
      this.#form.mistakes.documents = error.message;
    }
    this.#searches--;
    this.#form.update();
    this.#next();
  }

  #next() {
    for (const file of this.all) {
      if (this.#busy.size >= AT_ONCE) break;
      if (isWaiting(file) && !this.#busy.has(file)) this.#send(file);
    }
    if (!this.isReading) for (const resolve of this.#idle.splice(0)) resolve();
  }

  async #send(file) {
    const { key } = file;
    this.#busy.add(file);
    const blob = this.#blobs.get(key) ?? (await waiting((store) => settled(store.get(key))).catch(() => null));
    const read = blob
      ? await api("POST", `uploads?name=${encodeURIComponent(file.name)}`, blob).catch((error) => error)
      : { why: "it was lost when the page was left. Add it again." };
    // Leaving the page breaks a request too, and that file must still be waiting afterwards.
    if (read.isGone) await new Promise((resolve) => setTimeout(resolve, 1000));
    if (this.isLeaving || !this.#form.element.isConnected) return;
    const failure = read.isGone ? "it could not be sent. Add it again." : read.message;
    Object.assign(file, read instanceof Error ? { why: failure } : read, { key: undefined });
    this.#busy.delete(file);
    this.#forget(key);
    if (this.isReading) this.#timer ??= setTimeout(() => this.#show(), 150);
    else this.#show();
    this.#next();
  }

  #show() {
    this.#timer = clearTimeout(this.#timer);
    this.#form.update();
  }

  #forget(key) {
    this.#blobs.delete(key);
    if (key) waiting((store) => store.delete(key)).catch(() => {});
  }

  #remove(files) {
    const gone = new Set(files);
    for (const { key } of files) this.#forget(key);
    this.#form.values.files = this.all.filter((file) => !gone.has(file));
    delete this.#form.mistakes.documents;
    this.#next();
  }

  buttons() {
    const pick = ({ currentTarget }) => currentTarget.nextElementSibling.click();
    const picked = ({ target }) => {
      this.#add([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
      target.value = "";
    };
    return html`${button("quiet pick", pick, icon("add"), "Add files")}<input type="file" multiple hidden @change=${picked}>
      ${button("quiet", pick, icon("folder"), "Add a folder")}<input type="file" webkitdirectory hidden @change=${picked}>`;
  }

  view() {
    const { all } = this;
    const [unread, read] = [all.filter((file) => file.why), all.filter((file) => file.id && !file.why)];
    const noted = read.filter((file) => file.warnings.length);
    const removing = (files) => this.#form.act(() => this.#remove(files), ".pick");
    const row = (file) => html`<li>
      ${icon(file.why ? "alert" : "file")}
      <div>
        <b>${file.name}</b> <span class="soft">${file.why ? "not read" : file.id ? count(file.characters, "character") : "reading…"}</span>
        ${when(file.why, () => html`<p class="problem">${file.why[0].toUpperCase() + file.why.slice(1)}</p>`)}
        ${file.warnings?.map((text) => html`<p class="caution">${text}</p>`)}
      </div>
      ${iconButton("close", `Remove ${file.name}`, removing([file]))}
    </li>`;
    const done = read.length + unread.length;
    const tally = `${read.length.toLocaleString("en")} read${unread.length ? `, ${unread.length.toLocaleString("en")} not` : ""}`;
    const progress = this.#searches
      ? "Looking through the files…"
      : `Reading: ${done.toLocaleString("en")} of ${count(all.length, "file")}`;
    const isMany = all.length > LISTED;
    const rest = read.filter((file) => !file.warnings.length);
    const unfold = ({ target }) => {
      this.isUnfolded = target.open;
      this.#form.draw();
    };
    return html`<div class="files" data-field="documents">
      <div class="heading" ?hidden=${!all.length && !this.#searches}>
        <p class="tally" role="status" aria-busy=${this.isReading}>${this.isReading ? progress : tally}</p>
        ${when(all.length > 1, () => button("link", removing(all), "Remove all"))}
      </div>
      ${when(this.isReading, () => html`<progress aria-label="Files read" max=${all.length || 1} value=${done}></progress>`)}
      <ul>${(isMany ? [...unread, ...noted] : all).map(row)}</ul>
      ${when(
        isMany && rest.length,
        () => html`<details @toggle=${unfold}>
        <summary>${count(rest.length, noted.length || unread.length ? "other file" : "file")}</summary>
        <ul>${this.isUnfolded ? rest.map(row) : nothing}</ul>
      </details>`,
      )}
      ${this.#form.error("documents")}
    </div>`;
  }
}

/** A path without the folder that was dropped, unless that name is taken. */
function freeName(path, isTaken) {
  let name = [path.replace(/^[^/]*\//, ""), path].find((each) => !isTaken(each));
  for (let copy = 2; !name || isTaken(name); copy++) name = path.replace(/(\.[^./]*)?$/, ` (${copy})$1`);
  return name;
}

/** Folders' files by the rules of `--docs`, before any is sent. */
async function sifted(found) {
  const inFolders = found.filter(([path]) => path.includes("/"));
  if (!inFolders.length) return [found, []];
  found.sort(([one], [other]) => ORDER.compare(one, other));
  const rules = inFolders.filter(([path]) => path.endsWith("/.gitignore"));
  const ignores = Object.fromEntries(await Promise.all(rules.map(async ([path, file]) => [path, await file.text()])));
  const { wanted, left_out } = await api("POST", "uploads/sift", { paths: inFolders.map(([path]) => path), ignores });
  const isWanted = new Set(wanted);
  const sent = found.filter(([path]) => isWanted.has(path) || !path.includes("/"));
  if (!sent.length && !Object.keys(left_out).length) throw new Error("That folder has only hidden files.");
  return [sent, Object.entries(left_out).map(([path, why]) => [path, { why }])];
}

/** The items must be asked for their entries before the event ends. */
async function dropped({ items }) {
  const files = [...items].filter((item) => item.kind === "file");
  const tops = files.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = await Promise.all(
    tops.map(([entry, file]) => (entry?.isDirectory ? inside(entry) : [[file.name, file]])),
  );
  if (!found.flat().length) throw new Error("That folder is empty.");
  return found.flat();
}

async function inside(entry) {
  const path = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [[path, await new Promise((...settle) => entry.file(...settle))]];
    const [reader, entries] = [entry.createReader(), []];
    for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length;)
      entries.push(...some);
    const shown = entries.filter((each) => each.isFile || !each.name.startsWith("."));
    return (await Promise.all(shown.map(inside))).flat();
  } catch {
    return [[path, { why: "the browser may not open it." }]];
  }
}
