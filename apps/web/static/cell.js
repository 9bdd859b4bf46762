// The drawer of a table's cell: its value, the words that it came from, and the way to correct it.
import { refusal } from "./api.js";
import { dialog, h, html, when } from "./dom.js";
import { Form } from "./form.js";
import { passage } from "./sources.js";

const STATES = {
  found: "Found in the document.",
  absent: "The document was read, and this is not in it.",
  doubtful: "Doubtful:",
  failed: "Failed:",
};
const HINTS = {
  date: "As YYYY-MM-DD. Leave it empty if it is not there.",
  other: "Leave it empty if it is not there.",
};

export function showCell(run, page, row, column) {
  const whole = () => passage(run.id, { document: row.document });
  const cell = row.cells[column?.name];
  if (!cell) return dialog("drawer", "Source", whole());
  const choices =
    column.type === "boolean"
      ? [
          ["true", "Yes"],
          ["false", "No"],
        ]
      : column.choices?.map((each) => [each, each]);
  const form = new Form("correction", {
    values: { value: `${cell.value ?? ""}` },
    view: (form) => html`<div class="adding">
        ${
          choices
            ? form.select("value", "Value", [["", "Not there"], ...choices])
            : form.text("value", "Value", {
                hint: HINTS[column.type] ?? HINTS.other,
                enter: () => form.element.requestSubmit(),
              })
        }
        <button class="primary">Correct it</button>
      </div>
      ${form.general()}`,
    async send({ value }) {
      const corrections = [{ document: row.document, item: row.item, column: column.name, value }];
      await page.resume({ changes: { corrections } }).catch(({ mistakes }) => {
        throw refusal({ value: Object.values(mistakes).join(" ") });
      });
      drawer.close();
    },
  });
  const state = cell.corrected
    ? "You gave this value. It is never read again, and later questions count it."
    : STATES[cell.status];
  const drawer = dialog(
    "drawer",
    column.name,
    html`<p class="why">${state} ${when(cell.why, () => `${cell.why}.`)}</p>`,
    run.kind === "extract" && run.status === "finished" ? form.draw() : h("p.claimed", {}, `${cell.value ?? ""}`),
    cell.evidence.length
      ? cell.evidence.map((quote) => passage(run.id, { document: row.document, ...quote }))
      : whole(),
  );
}
