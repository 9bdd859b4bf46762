// The first page: one question, and all else when it is wanted.
import { api, HOME, refusal } from "./api.js";
import { columnEditor, TRIAL } from "./columns.js";
import { button, fill, h, html, icon, KINDS, render, when } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { Files } from "./files.js";
import { Form, kept } from "./form.js";
import { changeModel, modelNote } from "./model.js";
import { asInput, asValues, FIELDS, settings } from "./settings.js";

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
  extract: {
    subject: "question",
    title: "What do you need from each file?",
    lead: "Every document is read into a table, and each cell keeps the words that it came from.",
    label: "Your question",
    placeholder: "Who may leave on 60 days' notice, and what do they pay?",
    missing: "Write a question, or add a column.",
    more: "Rows, answer and budget",
  },
};

/** The form's values for a run's input. What has no field is carried along, and named. */
function valuesOf({ kind, input, files = [] }) {
  const { [WORDS[kind].subject]: subject = "", limit, ...given } = input;
  const parts = Object.groupBy(Object.entries(given), ([name]) => (FIELDS[kind].includes(name) ? "shown" : "carried"));
  const [shown, carried] = [parts.shown, parts.carried].map((part) => Object.fromEntries(part ?? []));
  return {
    ...asValues(shown),
    kind,
    subject,
    files,
    carried: { [kind]: carried },
    open: Object.keys(given).length > 0,
  };
}

/** Goes to the form, filled from a run's input. What was in it can be brought back. */
export function startFrom(run) {
  const before = kept.get("draft");
  const isOwn = before?.isEdited || before?.files?.length;
  if (isOwn && !(kept.get("undo") && !before.isEdited)) kept.set("undo", before);
  kept.set("draft", valuesOf(run));
  location.assign(HOME);
}

export function startPage(main) {
  const key = crypto.randomUUID();
  const head = h("div");
  let preview = {}; // the server's word on the request in `preview.of`
  let timer, isAsking, files;

  const first = history.state?.sent ?? valuesOf({ kind: "panel", input: {} }); // Back brings the form that was sent
  const form = new Form("start", { key: "draft", values: first, view, send, changed });
  files = new Files(form);

  function request() {
    const { kind, subject, carried, ...values } = form.values;
    const input = {
      ...carried[kind],
      ...asInput(Object.fromEntries(FIELDS[kind].map((name) => [name, values[name]]))),
    };
    if (!files.documents.includes(input.under_review)) delete input.under_review;
    return { kind, input: { ...input, [WORDS[kind].subject]: subject }, ...files.fields };
  }

  /** While files are being read, one is enough to learn where they would go. */
  const previewed = () => ({ ...request(), ...(files.isReading && { files: files.fields.files.slice(0, 1), left_out: [] }) });
  const isCurrent = () => !files.isReading && preview.of === JSON.stringify(request());

  /** The server calls the subject by its kind's name. */
  function placed(mistakes) {
    const { [WORDS[form.values.kind].subject]: subject, ...others } = mistakes;
    return subject ? { subject, ...others } : others;
  }

  async function estimate() {
    if (isAsking || form.element.ariaBusy) return;
    isAsking = true;
    const asked = previewed();
    const reply = await api("POST", "estimate", asked).catch(({ mistakes }) => ({ mistakes }));
    isAsking = false;
    preview = { ...reply, of: JSON.stringify(asked) };
    if (preview.of !== JSON.stringify(previewed())) return estimate();
    // A field is at fault only once it is left: one option is no mistake while the second is to come.
    const typing = document.activeElement.closest("[data-field]")?.dataset.field;
    const isShown = ([path]) => path in form.mistakes || !`${path}.`.startsWith(`${typing}.`);
    const standing = Object.entries(form.mistakes).filter(([path]) => path === "subject");
    if ((!files.all.length || files.isReading) && !("documents" in form.mistakes)) delete reply.mistakes.documents; // they are yet to come
    form.complain(Object.fromEntries([...standing, ...Object.entries(placed(reply.mistakes)).filter(isShown)]));
  }

  function changed() {
    clearTimeout(timer);
    timer = setTimeout(estimate, 300);
  }

  async function send(values, pressed) {
    await files.read();
    const asked = request();
    const isBlank = !values.subject.trim() && !asked.input.under_review && !asked.input.columns?.length;
    const missing = isBlank && { subject: WORDS[values.kind].missing };
    try {
      if (missing) throw refusal((await api("POST", "estimate", asked)).mistakes);
      if (values.kind === "extract") asked.input.limit = { propose: 0, trial: TRIAL }[pressed];
      const { id } = await api("POST", "runs", { ...asked, key });
      kept.drop("undo");
      history.replaceState({ sent: values }, "");
      location.assign(`${HOME}runs/${id}`);
    } catch (error) {
      throw refusal({ ...placed(error.mistakes), ...missing });
    }
  }

  function undo() {
    kept.set("draft", kept.get("undo"));
    kept.drop("undo");
    location.assign(HOME);
  }

  function note() {
    const chosen = () => {
      preview = {};
      form.draw();
      estimate();
    };
    const pending = files.isReading ? "The cost is worked out once the files are read." : "Working out the cost…";
    return html`<div class="note">
      ${preview.where ? modelNote(preview.where, chosen) : when(preview.of, () => changeModel("link", chosen))}
      ${
        isCurrent()
          ? when(preview.forecast, () => html`<p class="forecast">${preview.forecast}</p>`)
          : html`<p class="pending">${pending}</p>`
      }
    </div>`;
  }

  /** A first step that costs little comes before all the documents are read. */
  function extracting() {
    const [hasColumns, documents] = [form.values.columns?.length > 0, files.documents.length];
    const steps = [
      !hasColumns ? ["propose", "Propose columns"] : documents > TRIAL && ["trial", `Try on ${TRIAL} documents`],
      ["all", documents > 1 ? `Read all ${documents.toLocaleString("en")}` : "Read all"],
    ].filter(Boolean);
    return html`<div class="extracting">
      <p class="hint">Name the table's columns, or have them proposed from your question. The cost below is that of reading all.</p>
      ${columnEditor(form)}
      <div class="actions">
        ${steps.map(([name, words], at) => html`<button name=${name} class=${at ? "plain" : "primary"}>${words}</button>`)}
      </div>
    </div>`;
  }

  function view(form, values) {
    const { kind } = values;
    const words = WORDS[kind];
    const carried = Object.keys(values.carried[kind] ?? {});
    const leaveOut = form.act(() => (values.carried = {}), ".more > summary");
    render(html`<h1>${words.title}</h1><p class="lead">${words.lead}</p>`, head);
    return html`
      ${when(sessionStorage.undo, () => html`<p class="undo">Your earlier draft was replaced. ${button("link", undo, "Undo")}</p>`)}
      <div class="composer">
        ${form.area("subject", words.label, { placeholder: words.placeholder, kind: "bare" })} ${files.view()}
        <div class="actions">
          ${form.radios("kind", "Kind of run", Object.entries(KINDS), "kinds")} ${files.buttons()}
          ${when(kind !== "extract", () => html`<button class="primary">Start${icon("go")}</button>`)}
        </div>
      </div>
      ${when(kind === "extract", extracting)} ${form.general()} ${note()}
      <details class="more" .open=${values.open} @toggle=${({ target }) => values.open === target.open || form.set("open", target.open)}>
        <summary>${words.more}</summary>
        <div>
          ${settings(form, kind, files.documents)}
          ${when(
            carried.length,
            () => html`<p class="hint">
            Also kept from the earlier run: ${carried.join(", ")}. ${button("link", leaveOut, "Leave out")}
          </p>`,
          )}
          <p class="hint">${button("link", () => startFrom({ kind, input: {} }), "Clear the form")}</p>
        </div>
      </details>`;
  }

  const example = (run) =>
    button(
      "example",
      () => startFrom({ ...run, files: files.all }),
      html`<b>${run.input[WORDS[run.kind].subject]}</b><span class="soft">${run.about}</span>`,
    );
  form.element.addEventListener("input", () => (form.values.isEdited = true), { capture: true });
  form.element.addEventListener("focusout", () => Object.keys(preview.mistakes ?? {}).length && changed());
  const examples = html`<section class="examples">
    <h2 class="label">Or start from an example</h2>
    <div>${EXAMPLES.map(example)}</div>
  </section>`;
  fill(main, h("div.narrow.hero", {}, head, form.draw(), examples));
  form.focus("textarea");
  estimate();
}
