// Files, picked or dropped. The server reads each at once, and the page keeps only its id.
import { api } from "./api.js";
import { button, count, fill, h, icon, iconButton } from "./dom.js";
import { field } from "./form.js";

/** `files` is changed in place. `ready()` waits for those that are still being read. */
export function filePicker(files, changed = () => {}) {
  const list = h("ul.files");
  const unread = new Map(); // by name: nothing while it is read, and then what is wrong with it
  const input = h("input", { type: "file", multiple: true, hidden: true, onchange: () => add([...input.files]) });
  const pick = button("quiet", () => input.click(), icon("add"), "Add files");
  let reading = Promise.resolve();

  function add(picked) {
    for (const file of picked) {
      const name = freeName(file.name);
      unread.set(name, "");
      reading = reading.then(async () => {
        try {
          const read = await api("POST", `uploads?name=${encodeURIComponent(name)}`, file);
          if (unread.delete(name)) files.push(read);
        } catch (error) {
          const isFolder = !(await file
            .slice(0, 1)
            .arrayBuffer()
            .catch(() => null));
          if (unread.has(name)) unread.set(name, isFolder ? "This is no file. Add the files in it." : error.message);
        }
        draw();
        changed();
      });
    }
    input.value = "";
    draw();
  }

  function freeName(name, copy = 1) {
    const numbered = copy > 1 ? name.replace(/(\.[^.]*)?$/, ` (${copy})$1`) : name;
    const isTaken = unread.get(numbered) === "" || files.some((file) => file.name === numbered);
    return isTaken ? freeName(name, copy + 1) : numbered;
  }

  function row(name, about, notes, remove) {
    const removed = () => {
      remove();
      draw();
      changed();
      pick.focus();
    };
    return h(
      "li",
      {},
      icon("file"),
      h("div", {}, h("b", {}, name), " ", h("span.soft", {}, about), notes),
      iconButton("close", `Remove ${name}`, removed),
    );
  }

  function draw() {
    const read = files.map((file) =>
      row(
        file.name,
        count(file.characters, "character"),
        file.warnings.map((text) => h("p.caution", {}, text)),
        () => files.splice(files.indexOf(file), 1),
      ),
    );
    const others = [...unread].map(([name, problem]) =>
      row(name, problem ? "not added" : "reading…", problem && h("p.problem", { role: "alert" }, problem), () =>
        unread.delete(name),
      ),
    );
    fill(list, read, others);
  }

  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const dragging = (is) => document.body.classList.toggle("dragging", is);
  document.ondragleave = () => void dragging(false);
  document.ondragover = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    dragging(list.isConnected);
  };
  document.ondrop = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    dragging(false);
    if (list.isConnected) add([...event.dataTransfer.files]);
  };

  async function ready() {
    await reading;
    if (unread.size)
      throw Object.assign(new Error("A file could not be read. Remove it to go on without it."), {
        field: "documents",
      });
    return files.map((file) => file.id);
  }

  draw();
  return { pick, ready, list: field("documents", "Files", h("div", {}, list, input)) };
}
