// Running a run again, and deleting it.
import { api } from "./api.js";
import { button, dialog, h, html } from "./dom.js";
import { Form } from "./form.js";
import { startFrom } from "./start.js";

export const runAgain = (run) =>
  api("POST", `runs/${run.id}/again`).then(startFrom, (error) =>
    dialog("question", "It cannot be run again", h("p", {}, error.message)),
  );

export function confirmDelete(run, then) {
  const form = new Form("stack.confirm", {
    view: (form) => html`<p class="subject" dir="auto">${run.subject}</p>
      <p class="soft">Its answer, its record and its copy of your documents go for good.</p>
      ${form.general()}
      <div class="actions">${button("plain", () => asking.close(), "Keep it")}<button class="danger">Delete</button></div>`,
    async send() {
      const { warnings } = await api("DELETE", `runs/${run.id}`);
      asking.close();
      if (!warnings.length) return void then();
      dialog(
        "question",
        "Deleted",
        warnings.map((text) => h("p", {}, text)),
      ).addEventListener("close", then);
    },
  });
  const asking = dialog("question", "Delete this run?", form.draw());
}
