// A task run's events, as its graph and its results, with the criteria and the queue beside them.
import { count, fill, h, icon, section } from "./dom.js";
import { workings } from "./entry.js";
import { taskGraph } from "./graph.js";
import { cite, prose, spaced } from "./prose.js";

const QUEUE_SHOWN = 8;

export function tasksView({ activity }) {
  const [list, criteria, queue, graph] = [h("div.results"), h("div"), h("div"), taskGraph()];
  const [tasks, rows, stale] = [new Map(), new Map(), new Set()];
  const legend = h(
    "p.hint",
    {},
    "Solid lines show which results a task needs. Dashed lines show where a task came from.",
  );
  const record = h(
    "div",
    { hidden: true },
    section("record", "Task graph", graph.element, legend),
    section("record.worked", "Results", list),
  );
  let board, reshaped;

  function change(id, changes) {
    if (!tasks.has(id) && !changes.title) return;
    reshaped ||= changes.status;
    tasks.set(id, { ...tasks.get(id), ...changes });
    stale.add(id);
  }

  const about = (task) =>
    ({ duplicate: `The same as task ${task.duplicate_of}.`, dropped: "It was dropped.", failed: task.error })[
      task.status
    ];
  const body = (task) => [
    task.html ? prose(task.html) : h("p.soft", {}, about(task) ?? "There is no result yet."),
    workings(task),
  ];
  const heading = (task) => [
    h("span.number", {}, `${task.id}`),
    h("span.title", { dir: "auto" }, task.title),
    h(`span.tag.${task.status}`, {}, task.status),
  ];

  function drawRow(task) {
    if (!rows.has(task.id))
      rows.set(task.id, list.appendChild(h("details.task", { id: `task-${task.id}` }, h("summary"), h("div"))));
    const row = rows.get(task.id);
    const isRunning = task.status === "running";
    if (isRunning !== row.classList.contains("draft")) row.open ||= isRunning;
    row.classList.toggle("draft", isRunning);
    row.hidden = task.status === "pending";
    fill(row.firstChild, heading(task));
    fill(row.lastChild, body(task));
  }

  function drawSide() {
    const criterion = ({ text, met, evidence }) =>
      h(
        met ? "li.met" : "li",
        {},
        h("span.tick", { role: "img", "aria-label": met ? "Met" : "Not met" }, met && icon("check")),
        h("p", { dir: "auto" }, text, " ", spaced(evidence.map((id) => cite(`task ${id}`, { entry: `task-${id}` })))),
      );
    const waiting = board.queue.map((id) => tasks.get(id)).filter((task) => task?.status === "pending");
    const queued = waiting
      .slice(0, QUEUE_SHOWN)
      .map((task) => h("li", {}, h("span.number", {}, `${task.id}`), h("p", { dir: "auto" }, task.title)));
    fill(criteria, section("criteria", "Done when", h("ul", {}, board.criteria.map(criterion))));
    fill(
      queue,
      waiting.length > 0 &&
        section(
          "queue",
          "In the queue",
          h("ul", {}, queued),
          waiting.length > QUEUE_SHOWN && h("p.soft", {}, `and ${waiting.length - QUEUE_SHOWN} more`),
        ),
    );
  }

  const running = () => [...tasks.values()].filter((task) => task.status === "running");

  const on = {
    board(event) {
      board = event;
      reshaped = true;
      for (const task of event.tasks) change(task.id, task);
    },
    started: ({ task, sources }) => change(task, { status: "running", sources }),
    draft: ({ task, html }) => tasks.get(task)?.status === "running" && change(task, { html }),
    result: ({ task, html }) => change(task.id, { ...task, html }),
  };

  function draw() {
    for (const id of stale) drawRow(tasks.get(id));
    stale.clear();
    if (!reshaped || !board) return;
    record.hidden = reshaped = false;
    graph.draw([...tasks.values()]);
    drawSide();
    activity(running().length ? `Working on ${count(running().length, "task")}` : "Deciding what comes next");
  }

  return {
    on,
    draw,
    record,
    side: [criteria, queue],
    taskCount: () => tasks.size,
    entry(id) {
      const task = id.startsWith("task-") && tasks.get(Number(id.slice(5)));
      return task && h("article", {}, h("h3", { dir: "auto" }, task.title), body(task));
    },
    rest: () => running().forEach((task) => change(task.id, { status: "pending", html: "" })),
  };
}
