// The first page: one question, and all else when it is wanted.
import { api } from "./api.js";
import { button, fill, h, icon, KINDS, section } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { filePicker } from "./files.js";
import { complain, field, form, generalError, kept } from "./form.js";
import { modelNote } from "./model.js";
import { FIELDS, settings } from "./settings.js";

const WORDS = {
  panel: {
    subject: "topic",
    title: "What do you need to decide?",
    lead: "Guests answer on their own, a director presses them where they differ, and you get a brief.",
    label: "Your question",
    placeholder: "Should we rewrite the billing system, or keep mending it?",
    missing: "Write your question first.",
    more: "Guests, options and budget",
  },
  tasks: {
    subject: "objective",
    title: "What do you need worked out?",
    lead: "The work is planned as tasks, carried out in waves until it is done, and you get a report.",
    label: "Your objective",
    placeholder: "Compare these three offers, and say which to take.",
    missing: "Write your objective first.",
    more: "Criteria, review and budget",
  },
};

/** Fills the form of this tab from a run's input. What has no field is carried along, and named. */
export function prepare({ kind, input, files = [] }) {
  const { [WORDS[kind].subject]: question = "", ...values } = structuredClone(input);
  const carried = Object.keys(values).filter((name) => !FIELDS[kind].includes(name));
  kept.set("draft", {
    kind,
    question,
    values,
    files,
    carried: { [kind]: carried },
    open: Object.keys(values).length > 0,
  });
}

export function startPage(main) {
  const draft = kept.get("draft") ?? { kind: "panel", question: "", values: {}, files: [], carried: {}, open: false };
  const key = crypto.randomUUID();
  const [title, lead, note, more, summary] = [h("h1"), h("p.lead"), h("div.note"), h("div"), h("summary")];
  const question = h("textarea", {
    rows: 3,
    dir: "auto",
    value: draft.question,
    oninput: () => (draft.question = question.value),
  });
  const questionField = field("", "", question);
  const files = filePicker(draft.files, redraw);
  let timer,
    isCouncil,
    asked = 0;

  const documents = () => draft.files.flatMap((file) => file.documents);

  function request() {
    const names = [...FIELDS[draft.kind], ...(draft.carried[draft.kind] ?? [])];
    const input = Object.fromEntries(names.map((name) => [name, draft.values[name]]));
    input[WORDS[draft.kind].subject] = draft.question;
    if (!documents().includes(input.under_review)) delete input.under_review;
    input.guests &&= input.guests.filter(
      (guest) => guest.name || guest.description || guest.notes?.length || guest.human,
    );
    if (input.guests?.length && input.guests.every((guest) => guest.human)) input.propose_guests = !isCouncil;
    return { kind: draft.kind, input, files: draft.files.map((file) => file.id), key };
  }

  async function estimate() {
    const number = ++asked;
    const reply = await api("POST", "estimate", request()).catch((error) => error);
    if (number !== asked || page.ariaBusy) return;
    note.classList.toggle("stale", reply instanceof Error);
    if (reply instanceof Error) {
      const isTyping = reply.field && document.activeElement.closest(".field")?.dataset.field === reply.field;
      return complain(page, isTyping ? null : reply); // one option is no fault yet while the second is to come
    }
    complain(page);
    isCouncil = reply.council;
    fill(note, modelNote(reply), h("p.forecast", {}, reply.forecast));
  }

  function changed() {
    if (page.ariaBusy) return;
    kept.set("draft", draft);
    clearTimeout(timer);
    timer = setTimeout(estimate, 400);
  }

  async function start() {
    clearTimeout(timer);
    asked++;
    await files.ready();
    const { subject, missing } = WORDS[draft.kind];
    if (!draft.question.trim() && !request().input.under_review)
      throw Object.assign(new Error(missing), { field: subject });
    const { id } = await api("POST", "runs", request());
    kept.set("draft", null);
    location.assign(`/runs/${id}`);
  }

  function startFrom(run) {
    prepare(run);
    location.assign("/");
  }

  function redraw(changes) {
    Object.assign(draft, changes);
    draw();
    changed();
  }

  function draw() {
    const words = WORDS[draft.kind];
    const carried = draft.carried[draft.kind] ?? [];
    const drop = () => {
      redraw({ carried: {} });
      summary.focus();
    };
    fill(title, words.title);
    fill(lead, words.lead);
    fill(summary, words.more);
    fill(questionField.querySelector("label"), words.label);
    question.placeholder = words.placeholder;
    questionField.dataset.field = words.subject;
    fill(
      more,
      settings(draft.kind, draft.values, documents(), changed),
      carried.length > 0 &&
        h("p.hint", {}, `Also kept from the earlier run: ${carried.join(", ")}. `, button("link", drop, "Leave out")),
      h(
        "p.hint",
        {},
        button("link", () => startFrom({ kind: draft.kind, input: {} }), "Clear the form"),
      ),
    );
  }

  const kinds = Object.entries(KINDS).map(([kind, name]) => {
    const onchange = () => redraw({ kind });
    return h("label", {}, h("input", { type: "radio", name: "kind", checked: kind === draft.kind, onchange }), name);
  });
  const details = h("details.more", { open: draft.open, ontoggle: () => (draft.open = details.open) }, summary, more);
  const page = form(
    "start",
    start,
    h(
      "div.composer",
      {},
      questionField,
      files.list,
      h(
        "div.actions",
        {},
        h("div.kinds", { role: "radiogroup", "aria-label": "Kind of run" }, kinds),
        files.pick,
        h("button.primary", {}, "Start", icon("go")),
      ),
    ),
    generalError(),
    note,
    details,
  );
  page.addEventListener("input", changed);
  page.addEventListener("change", changed);
  const examples = EXAMPLES.map((example) => {
    const use = () => startFrom({ ...example, files: draft.files });
    return button(
      "example",
      use,
      h("b", {}, example.input.topic ?? example.input.objective),
      h("span.soft", {}, example.about),
    );
  });

  draw();
  fill(
    main,
    h(
      "div.narrow.hero",
      {},
      title,
      lead,
      page,
      section("examples", "Or start from an example", h("div", {}, examples)),
    ),
  );
  question.focus();
  estimate();
}
