// What a waiting run asks of a person: a speech, a vote, or a look at the queue.
import { button, fill, h, icon, iconButton } from "./dom.js";
import { field, form, kept, keptText, required } from "./form.js";

export function asking(run, resume, view) {
  const { waiting } = run;
  const [title, send, ...body] = { turn, vote, review }[waiting.kind](waiting, run, view);
  const problem = waiting.problem && h("p.problem", { role: "alert" }, waiting.problem);
  return form("card.prompt", async (pressed) => resume({ say: send(pressed) }), h("h2", {}, title), problem, body);
}

const submit = (label, ...others) => h("div.actions", {}, others, h("button.primary", {}, label));

function turn({ speaker, problem }, run) {
  const key = `speech ${run.id}`;
  if (!problem && kept.get(`${key} to`) !== run.version) kept.set(key, ""); // a refused speech is kept, for mending
  kept.set(`${key} to`, run.version);
  const text = keptText(key, { rows: 4 });
  return [
    `Your turn, ${speaker}`,
    () => required("say", text, "Write what you want to say."),
    field("say", "What you say", text),
    submit("Speak"),
  ];
}

function vote({ speaker, options }) {
  const boxes = options.map((value) => h("input", { type: "radio", name: "option", value }));
  const reason = h("input", { dir: "auto" });
  const ballot = () => ({
    option: required("option", boxes.find((box) => box.checked) ?? { value: "" }, "Choose an option."),
    reason: reason.value,
  });
  const choices = h(
    "div.choices",
    {},
    boxes.map((box) => h("label", {}, box, box.value)),
  );
  return [
    `Your vote, ${speaker}`,
    ballot,
    field("option", "Options", choices),
    field("reason", "Your reason, if you like", reason),
    submit("Vote"),
  ];
}

function review({ queue }, run, view) {
  const tasks = [...queue];
  const list = h("ol.editor");
  const title = h("input", { dir: "auto" });

  /** Keeps the focus on the same button of a task that has moved. */
  function draw(task, action) {
    const row = (each, at) => {
      const move = (to, which) => () => {
        if (to in tasks) tasks.splice(to, 0, ...tasks.splice(at, 1));
        draw(each, which);
      };
      const drop = () => {
        tasks.splice(at, 1);
        draw(tasks[at] ?? tasks.at(-1), 2);
        if (!tasks.length) title.focus();
      };
      return h(
        "li",
        {},
        h("span.number", {}, each.id ? `${each.id}` : "+"),
        h("span.title", { dir: "auto" }, each.title),
        iconButton("up", `Move up: ${each.title}`, move(at - 1, 0)),
        iconButton("down", `Move down: ${each.title}`, move(at + 1, 1)),
        iconButton("close", `Drop: ${each.title}`, drop),
      );
    };
    fill(list, tasks.map(row)).children[tasks.indexOf(task)]?.querySelectorAll("button")[action].focus();
  }

  function add() {
    if (title.value.trim()) tasks.push({ title: title.value.trim() });
    title.value = "";
    draw();
  }

  function edits(pressed) {
    add(); // a title that was typed is meant
    const added = tasks.filter((task) => !task.id);
    return {
      add: added.map((task) => task.title),
      drop: queue.filter((task) => !tasks.includes(task)).map((task) => task.id),
      order: tasks.map((task) => task.id ?? view.taskCount() + 1 + added.indexOf(task)),
      stop: pressed?.name === "stop",
    };
  }

  title.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    add();
  };
  draw();
  return [
    "Review the queue",
    edits,
    h("p.soft", {}, "The next wave is taken from the top."),
    list,
    h("div.adding", {}, field("add", "Another task", title), button("plain", add, icon("add"), "Add")),
    submit("Go on", h("button.plain", { name: "stop" }, "Write the report now")),
  ];
}
