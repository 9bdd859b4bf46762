// The optional fields of a run. `values` is the run's input, and each control writes straight into it.
import { button, fill, h, icon, iconButton } from "./dom.js";
import { field } from "./form.js";

const SHARED = ["form", "length", "language", "check", "max_cost", "token_budget"];
export const FIELDS = {
  panel: ["guests", "options", "background", "purpose", "under_review", "setting", "max_turns", ...SHARED],
  tasks: ["done_when", "first_task", "review", "max_tasks", "parallel", ...SHARED],
};
export const CAPS = {
  max_cost: "Most cost, in dollars",
  token_budget: "Most tokens",
  max_turns: "Most guest turns",
  max_tasks: "Most tasks",
};
const PURPOSES = { "": "Choose for me", decide: "Decide", critique: "Find the flaws", show: "Put on a show" };

const splitLines = (text) => text.split("\n").filter((line) => line.trim());

export function settings(kind, values, documents, changed) {
  const bound = (name, tag, properties, read = (control) => control.value, ...children) => {
    const control = h(tag, {}, children);
    control.oninput = () => (values[name] = read(control));
    return Object.assign(control, properties);
  };
  const text = (name, label, placeholder, inputMode = "text") =>
    field(name, label, bound(name, "input", { value: values[name] ?? "", placeholder, inputMode }));
  const number = (name, label, placeholder) => text(name, label, placeholder, "decimal");
  const lines = (name, label, hint) =>
    field(
      name,
      label,
      bound(name, "textarea", { rows: 3, value: (values[name] ?? []).join("\n") }, (area) => splitLines(area.value)),
      hint,
    );
  const toggle = (name, label, usual) =>
    field(
      name,
      label,
      bound(name, "input", { type: "checkbox", checked: values[name] ?? usual }, (box) => box.checked),
    );
  const choice = (name, label, choices) =>
    field(
      name,
      label,
      bound(
        name,
        "select",
        { value: values[name] ?? "" },
        undefined,
        choices.map(([value, words]) => h("option", { value }, words)),
      ),
    );
  const group = (title, ...fields) => h("fieldset", {}, h("legend.label", {}, title), fields);
  const row = (...fields) => h("div.row", {}, fields);

  const own =
    kind === "panel"
      ? group(
          "The panel",
          field(
            "guests",
            "Guests",
            guestList((values.guests ??= []), changed),
            "With no guest but you, or none at all, the model proposes three.",
          ),
          row(
            lines("options", "Options to vote on", "One on each line. Guests vote before and after they talk."),
            lines("background", "What everyone knows", "One fact on each line."),
          ),
          row(
            choice("purpose", "Purpose", Object.entries(PURPOSES)),
            documents.length > 0 &&
              choice("under_review", "Document to criticise", [["", "None"], ...documents.map((name) => [name, name])]),
            text("setting", "Setting of a show", "A late-night talk show"),
          ),
        )
      : group(
          "The work",
          lines("done_when", "Done when", "One criterion on each line. With none, the model writes them."),
          row(text("first_task", "First task", "Written by the model"), number("parallel", "Tasks at once", "4")),
          toggle("review", "Let me edit the queue before each wave", false),
        );
  return [
    own,
    group(
      "The answer",
      row(
        text("form", "Form", "A one-page memo"),
        number("length", "Words", "As it needs"),
        text("language", "Language", "That of your words"),
      ),
      toggle("check", "Check its claims against their sources", true),
    ),
    group(
      "Budget",
      row(
        number("max_cost", CAPS.max_cost, "Automatic"),
        number("token_budget", CAPS.token_budget, "Automatic"),
        kind === "panel"
          ? number("max_turns", CAPS.max_turns, "Five for each guest")
          : number("max_tasks", CAPS.max_tasks, "12"),
      ),
    ),
  ];
}

function guestList(guests, changed) {
  const list = h("div.guests");

  function add(guest) {
    guests.push(guest);
    draw().querySelector(`.guest:nth-child(${guests.length}) input`).focus();
    changed();
  }

  function remove(at) {
    guests.splice(at, 1);
    draw().querySelector(".actions button").focus();
    changed();
  }

  function guestRow(guest, at) {
    const who = guest.human ? `Your seat ${at + 1}` : `Guest ${at + 1}`;
    const box = (tag, label, value, write) =>
      h(tag, {
        rows: 1,
        placeholder: label,
        "aria-label": `${who}: ${label}`,
        value,
        oninput: ({ target }) => write(target.value),
      });
    return h(
      "div.guest",
      {},
      box("input", "Name or job", guest.name, (name) => (guest.name = name)),
      guest.human
        ? h("p.hint", {}, "This is you. The run waits when it is your turn to speak or vote.")
        : [
            box("textarea", "Outlook", guest.description, (text) => (guest.description = text)),
            box("textarea", "Private facts", guest.notes?.join("\n"), (text) => (guest.notes = splitLines(text))),
          ],
      iconButton("close", `Remove ${who.toLowerCase()}`, () => remove(at)),
    );
  }

  const draw = () =>
    fill(
      list,
      guests.map(guestRow),
      h(
        "div.actions",
        {},
        button("plain", () => add({ name: "" }), icon("add"), "Add a guest"),
        button("plain", () => add({ name: "Me", human: true }), icon("add"), "Take a seat"),
      ),
    );
  return draw();
}
