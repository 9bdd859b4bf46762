// The optional fields of a run, and the way between them and a run's input.
import { columnInput, columnValues } from "./columns.js";
import { button, html, icon, iconButton, when } from "./dom.js";
import { lines } from "./form.js";

const SHARED = ["form", "length", "language", "check", "max_cost", "token_budget"];
export const FIELDS = {
  panel: ["guests", "options", "background", "purpose", "under_review", "setting", "max_turns", ...SHARED],
  tasks: ["done_when", "first_task", "review", "max_tasks", "parallel", ...SHARED],
  extract: ["columns", "per", ...SHARED],
};
export const CAPS = {
  max_cost: "Most cost, in dollars",
  token_budget: "Most tokens",
  max_turns: "Most guest turns",
  max_tasks: "Most tasks",
};
const PURPOSES = { "": "Choose for me", decide: "Decide", critique: "Find the flaws", show: "Put on a show" };
const LISTS = new Set(["options", "background", "done_when", "notes"]); // an item on each line

/** Applies `change` to each of the LISTS, at any depth. */
function withLists(value, change) {
  if (Array.isArray(value)) return value.map((item) => withLists(item, change));
  if (value?.constructor !== Object) return value;
  const entries = Object.entries(value).filter(([, each]) => each != null);
  return Object.fromEntries(
    entries.map(([name, each]) => [name, LISTS.has(name) ? change(each) : withLists(each, change)]),
  );
}

export const asValues = ({ columns, ...input }) => ({
  ...withLists(input, (items) => items.join("\n")),
  columns: columnValues(columns),
});
export const asInput = ({ columns, ...values }) => ({
  ...withLists(values, lines),
  columns: columns && columnInput(columns),
});

const group = (title, ...fields) => html`<fieldset><legend class="label">${title}</legend>${fields}</fieldset>`;
const row = (...fields) => html`<div class="row">${fields}</div>`;

const OWN = {
  panel: (form, documents) =>
    group(
      "The panel",
      guestList(form),
      row(
        form.area("options", "Options to vote on", {
          hint: "One on each line. Guests vote before and after they talk.",
        }),
        form.area("background", "What everyone knows", { hint: "One fact on each line." }),
      ),
      row(
        form.select("purpose", "Purpose", Object.entries(PURPOSES)),
        when(documents.length, () =>
          form.select("under_review", "Document to criticise", [
            ["", "None"],
            ...documents.map((name) => [name, name]),
          ]),
        ),
        form.text("setting", "Setting of a show", { placeholder: "A late-night talk show" }),
      ),
    ),
  tasks: (form) =>
    group(
      "The work",
      form.area("done_when", "Done when", { hint: "One criterion on each line. With none, the model writes them." }),
      row(
        form.text("first_task", "First task", { placeholder: "Written by the model" }),
        form.number("parallel", "Tasks at once", "4"),
      ),
      form.toggle("review", "Let me edit the queue before each wave", false),
    ),
  extract: (form) =>
    group(
      "The table",
      form.select("per", "A row for each", [
        ["", "Choose for me"],
        ["document", "Document"],
        ["item", "Item that a document lists"],
      ]),
    ),
};

export const settings = (form, kind, documents) => [
  OWN[kind](form, documents),
  group(
    "The answer",
    row(
      form.text("form", "Form", { placeholder: "A one-page memo" }),
      form.number("length", "Words", "As it needs"),
      form.text("language", "Language", { placeholder: "That of your words" }),
    ),
    form.toggle("check", "Check its claims against their sources", true),
  ),
  group(
    "Budget",
    row(
      form.number("max_cost", CAPS.max_cost, "Automatic"),
      form.number("token_budget", CAPS.token_budget, "Automatic"),
      when(kind === "panel", () => form.number("max_turns", CAPS.max_turns, "Five for each guest")),
      when(kind === "tasks", () => form.number("max_tasks", CAPS.max_tasks, "12")),
    ),
  ),
];

function guestList(form) {
  const guests = (form.values.guests ??= []);
  const adding = (guest) => form.act(() => guests.push(guest), ".guest:last-of-type input");

  function guestRow(guest, at) {
    const who = guest.human ? `Your seat ${at + 1}` : `Guest ${at + 1}`;
    const box = (control, name, label) =>
      form[control](`guests.${at}.${name}`, `${who}: ${label}`, { placeholder: label, rows: 1, kind: "bare" });
    return html`<li class="guest">
      ${box("text", "name", "Name or job")}
      ${
        guest.human
          ? html`<p class="hint">This is you. The run waits when it is your turn to speak or vote.</p>`
          : [box("area", "description", "Outlook"), box("area", "notes", "Private facts")]
      }
      ${iconButton(
        "close",
        `Remove ${who.toLowerCase()}`,
        form.act(() => guests.splice(at, 1), ".guests .actions button"),
      )}
    </li>`;
  }

  return html`<div class="guests" data-field="guests" role="group" aria-label="Guests">
    <span class="caption">Guests</span>
    <ul>${guests.map(guestRow)}</ul>
    <div class="actions">
      ${button("plain", adding({}), icon("add"), "Add a guest")}
      ${button("plain", adding({ name: "Me", human: true }), icon("add"), "Take a seat")}
    </div>
    <p class="hint">With no guest but you, or none at all, the model proposes three.</p>
    ${form.error("guests", { group: true })}
  </div>`;
}
