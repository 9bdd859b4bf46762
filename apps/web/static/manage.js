// Running a run again, and deleting it.
import { api } from "./api.js";
import { button, dialog, h } from "./dom.js";
import { form } from "./form.js";
import { prepare } from "./start.js";

export async function runAgain(run) {
  try {
    prepare(await api("POST", `runs/${run.id}/again`));
    location.assign("/");
  } catch (error) {
    dialog("question", "It cannot be run again", h("p", {}, error.message));
  }
}

export function confirmDelete(run, then) {
  const remove = async () => {
    const { warnings } = await api("DELETE", `runs/${run.id}`);
    asking.close();
    if (warnings.length)
      dialog(
        "question",
        "Deleted",
        warnings.map((text) => h("p", {}, text)),
      ).addEventListener("close", then);
    else then();
  };
  const asking = dialog(
    "question",
    "Delete this run?",
    h("p.subject", { dir: "auto" }, run.subject),
    h("p.soft", {}, "Its answer, its record and its copy of your documents go for good."),
    form(
      "confirm",
      remove,
      h(
        "div.actions",
        {},
        button("plain", () => asking.close(), "Keep it"),
        h("button.danger", {}, "Delete"),
      ),
    ),
  );
}
