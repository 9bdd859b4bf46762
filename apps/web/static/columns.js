// An extraction's columns, as a person edits them before a run and during one.
import { button, html, icon, iconButton, when } from "./dom.js";
import { lines } from "./form.js";

export const TRIAL = 5; // documents
const TYPES = { text: "Text", number: "Number", date: "Date", boolean: "Yes or no", choice: "One of a list" };

export const columnValues = (columns = []) =>
  columns.map(({ name, type = "text", description = "", choices = [] }) => ({
    name,
    type: choices.length ? "choice" : type,
    description,
    choices: choices.join("\n"),
  }));

export const columnInput = (columns = []) =>
  columns.map(({ choices, ...column }) =>
    column.type === "choice" ? { ...column, type: "text", choices: lines(choices) } : column,
  );

export function columnEditor(form) {
  const columns = (form.values.columns ??= []);
  const add = form.act(() => columns.push(...columnValues([{ name: "" }])), ".column:last-of-type input");

  function row(column, at) {
    const [path, label] = [(name) => `columns.${at}.${name}`, (words) => `Column ${at + 1}: ${words}`];
    return html`<li class="column">
      ${form.text(path("name"), label("Name"), { placeholder: "Name", kind: "bare" })}
      ${form.select(path("type"), label("Type"), Object.entries(TYPES), { kind: "bare" })}
      ${form.area(path("description"), label("What to look for"), { placeholder: "What to look for", rows: 1, kind: "bare wide" })}
      ${iconButton(
        "close",
        `Remove column ${at + 1}`,
        form.act(() => columns.splice(at, 1), ".columns > .plain"),
      )}
      ${when(column.type === "choice", () =>
        form.area(path("choices"), label("Choices"), {
          placeholder: "One choice on each line",
          rows: 2,
          kind: "bare choices-of",
        }),
      )}
    </li>`;
  }

  return html`<div class="columns" data-field="columns" role="group" aria-label="Columns">
    <ul>${columns.map(row)}</ul>
    ${button("plain", add, icon("add"), "Add a column")} ${form.error("columns", { group: true })}
  </div>`;
}
