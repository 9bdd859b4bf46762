// The ways on from a run that stands still: a resume, a higher cap, a follow-up.
import { h, icon } from "./dom.js";
import { filePicker } from "./files.js";
import { field, form, kept, keptText, required } from "./form.js";
import { modelNote } from "./model.js";
import { CAPS } from "./settings.js";

const HELD_BACK = ["max_turns", "max_tasks", "budget"];

/** A run may go on with another model than it had, if the app was started with one. */
const nextModel = (run) =>
  run.next && (run.next.model !== run.model || run.next.receivers.length > 0) && modelNote(run.next);

export function stopped(run, resume) {
  const way = run.error
    ? "All that was done is saved. Once the cause is mended, the run goes on from where it stopped."
    : "All that was done is saved, and the run can go on from where it stopped.";
  const caps = capFields(run, run.needs ? budgetCaps(run) : [], true);
  return form(
    run.error ? "card.prompt.failed" : "card.prompt",
    () => resume({ caps: caps.read() }),
    h("h2", {}, run.error ? "The run failed" : "The run was stopped"),
    run.error && h("p.cause", {}, run.error),
    h("p.soft", {}, way),
    caps.fields,
    nextModel(run),
    h("div.actions", {}, h("button.primary", {}, "Resume")),
  );
}

export function higherCap(run, resume) {
  if (!HELD_BACK.includes(run.stop_reason)) return null;
  const caps = capFields(run, run.stop_reason === "budget" ? budgetCaps(run) : [run.stop_reason], true);
  return form(
    "raise",
    () => resume({ caps: caps.read() }),
    h(
      "details",
      { open: run.stop_reason === "budget" },
      h("summary", {}, `It stopped because ${run.ending}. Give it more room?`),
      h("div.adding", {}, caps.fields, h("button.plain", {}, "Go on")),
      nextModel(run),
    ),
  );
}

export function followUp(run, resume) {
  const key = `follow-up ${run.id}`;
  const text = keptText(key, { rows: 2, placeholder: "And what would it cost?" });
  const files = filePicker([]);
  const budget = capFields(
    run,
    budgetCaps(run).filter((name) => run.caps[name]),
    false,
  );
  const send = async () => {
    await resume({
      say: required("say", text, "Write your follow-up first."),
      files: await files.ready(),
      caps: budget.read(),
    });
    kept.set(key, "");
  };
  return form(
    "composer.follow-up",
    send,
    field("say", "Ask a follow-up", text),
    files.list,
    budget.fields.length > 0 &&
      h("details.reasons", {}, h("summary", {}, "Budget for the whole run"), h("div.row", {}, budget.fields)),
    nextModel(run),
    h("div.actions", {}, files.pick, h("button.primary", {}, "Ask", icon("go"))),
  );
}

/** The caps that the run was given, or else the one that suits its model. */
function budgetCaps({ caps, ceiling }) {
  const given = ["max_cost", "token_budget"].filter((name) => caps[name]);
  return given.length ? given : [ceiling.max_cost ? "max_cost" : "token_budget"];
}

function capFields(run, names, doubled) {
  const inputs = names.map((name) => {
    const now = run.caps[name] ?? run.ceiling[name];
    return h("input", {
      name,
      inputMode: "decimal",
      value: doubled ? Number((2 * now).toPrecision(name === "max_cost" ? 2 : 15)) : now,
    });
  });
  return {
    fields: inputs.map((input) => field(input.name, CAPS[input.name], input)),
    read: () => Object.fromEntries(inputs.map((input) => [input.name, required(input.name, input, "Give a number.")])),
  };
}
