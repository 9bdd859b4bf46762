// What a waiting run asks of a person: a speech, a vote, or a look at the queue.
import { button, html, icon, iconButton, when } from "./dom.js";
import { Form, kept } from "./form.js";

/** Each kind gives its title, its first values, its fields, its buttons by name, and what a press sends. */
export function asking(run, resume, view) {
  const { waiting } = run;
  const { title, values, fields, buttons, answer } = { turn, vote, review }[waiting.kind](waiting, view);
  const [main, ...others] = Object.entries(buttons);
  const refused = `refused ${run.id}`; // an answer that cannot be used comes back, for mending
  return new Form("card.prompt", {
    key: `answer ${run.id} ${run.version}`,
    values: (waiting.problem && kept.get(refused)) || values,
    view: (form) => html`<h2>${title}</h2>
      ${when(waiting.problem, () => html`<p class="problem" role="alert">${waiting.problem}</p>`)} ${fields(form)}
      ${form.general()}
      <div class="actions">
        <button class="primary" name=${main[0]}>${main[1]}</button>
        ${others.map(([name, label]) => html`<button class="plain" name=${name}>${label}</button>`)}
      </div>`,
    async send(values, pressed, form) {
      kept.set(refused, values);
      await resume({ say: answer(form, pressed) });
    },
  }).draw();
}

const turn = ({ speaker }) => ({
  title: `Your turn, ${speaker}`,
  values: {},
  fields: (form) => form.area("say", "What you say", { rows: 4 }),
  buttons: { say: "Speak", pass: "Pass", stop: "Write the answer now" },
  answer: (form, pressed) =>
    pressed === "say" ? form.require("say", "Write what you want to say.") : { [pressed]: true },
});

const vote = ({ speaker, options }) => ({
  title: `Your vote, ${speaker}`,
  values: { reason: "" },
  fields: (form) => html`<div data-field="option">
      ${form.radios(
        "option",
        "Options",
        options.map((option) => [option, option]),
        "choices",
      )} ${form.error("option")}
    </div>
    ${form.text("reason", "Your reason, if you like")}`,
  buttons: { vote: "Vote", abstain: "Abstain" },
  answer: (form, pressed) =>
    pressed === "abstain"
      ? { abstain: true }
      : { option: form.require("option", "Choose an option."), reason: form.values.reason },
});

function review({ queue }, view) {
  function add({ values }) {
    if (values.title.trim()) values.tasks.push({ title: values.title.trim() });
    values.title = "";
  }

  function fields(form) {
    const { tasks } = form.values;
    const row = (task, at) => {
      /** The focus follows the task, on the same button. */
      const move = (to, which) =>
        form.act(
          () => to in tasks && tasks.splice(to, 0, ...tasks.splice(at, 1)),
          `.editor li:nth-of-type(${(to in tasks ? to : at) + 1}) button:nth-of-type(${which})`,
        );
      const next =
        tasks.length > 1
          ? `.editor li:nth-of-type(${Math.min(at + 1, tasks.length - 1)}) button:last-of-type`
          : "input";
      return html`<li>
        <span class="number">${task.id ?? "+"}</span><span class="title" dir="auto">${task.title}</span>
        ${iconButton("up", `Move up: ${task.title}`, move(at - 1, 1))}
        ${iconButton("down", `Move down: ${task.title}`, move(at + 1, 2))}
        ${iconButton(
          "close",
          `Drop: ${task.title}`,
          form.act(() => tasks.splice(at, 1), next),
        )}
      </li>`;
    };
    const adding = form.act(() => add(form));
    return html`<p class="soft">The next wave is taken from the top.</p>
      <ol class="editor">${tasks.map(row)}</ol>
      <div class="adding">${form.text("title", "Another task", { enter: adding })}${button("plain", adding, icon("add"), "Add")}</div>`;
  }

  function answer(form, pressed) {
    add(form); // a title that was typed is meant
    const { tasks } = form.values;
    const added = tasks.filter((task) => !task.id);
    return {
      add: added.map((task) => task.title),
      drop: queue.map((task) => task.id).filter((id) => !tasks.some((task) => task.id === id)),
      order: tasks.map((task) => task.id ?? view.taskCount() + 1 + added.indexOf(task)),
      stop: pressed === "stop",
    };
  }

  const values = { title: "", tasks: queue.map(({ id, title }) => ({ id, title })) };
  return { title: "Review the queue", values, fields, buttons: { go: "Go on", stop: "Write the report now" }, answer };
}
