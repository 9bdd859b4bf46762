// The task graph. The browser lays the tasks out in rows, and the lines are drawn between where they land.
import { fill, h, svg } from "./dom.js";

const LABELLED_UP_TO = 24; // tasks; a larger graph shows numbers alone

export function taskGraph() {
  const [lines, rows] = [svg("svg", { "aria-hidden": true }), h("div")];
  const element = h("div.graph", {}, lines, rows);
  const nodes = new Map();
  let edges = [];

  function drawLines() {
    const curves = edges.map(([from, to, kind]) => {
      const [a, b] = [nodes.get(from), nodes.get(to)];
      const [x1, y1, x2, y2] = [
        a.offsetLeft + a.offsetWidth / 2,
        a.offsetTop + a.offsetHeight,
        b.offsetLeft + b.offsetWidth / 2,
        b.offsetTop,
      ];
      return svg("path", { class: kind, d: `M${x1} ${y1}C${x1} ${(y1 + y2) / 2} ${x2} ${(y1 + y2) / 2} ${x2} ${y2}` });
    });
    fill(lines, curves);
  }

  function draw(tasks) {
    const shown = new Map(tasks.filter((task) => task.status !== "duplicate").map((task) => [task.id, task]));
    const leading = (task) => [...new Set([...task.depends_on, task.parent])].filter((id) => shown.has(id));
    const [depths, places, layers] = [new Map(), new Map(), []];
    const depth = (task) => {
      if (!depths.has(task.id))
        depths.set(task.id, 0).set(task.id, Math.max(-1, ...leading(task).map((id) => depth(shown.get(id)))) + 1);
      return depths.get(task.id);
    };
    for (const task of shown.values()) (layers[depth(task)] ??= []).push(task);
    const pull = (task) => leading(task).reduce((sum, id) => sum + places.get(id), 0) / leading(task).length || 0;
    const focused = rows.contains(document.activeElement) && document.activeElement;

    element.classList.toggle("compact", shown.size > LABELLED_UP_TO);
    fill(
      rows,
      layers.map((layer) => {
        layer.sort((one, other) => pull(one) - pull(other)); // each under those that lead to it
        layer.forEach((task, at) => places.set(task.id, at - layer.length / 2));
        return h("div.layer", {}, layer.map(node));
      }),
    );
    if (focused) focused.focus({ preventScroll: true });
    edges = [...shown.values()].flatMap((task) =>
      leading(task).map((id) => [id, task.id, task.depends_on.includes(id) ? "needs" : "parent"]),
    );
    drawLines();
  }

  function node({ id, title, status }) {
    if (!nodes.has(id)) nodes.set(id, h("button", { cited: { entry: `task-${id}` }, title }));
    const element = Object.assign(nodes.get(id), { className: `node ${status}` });
    return fill(
      element,
      h("b", {}, `${id}`, h("span.state", {}, ` · ${status}`)),
      " ",
      h("span.title", { dir: "auto" }, title),
    );
  }

  new ResizeObserver(drawLines).observe(element);
  return { element, draw };
}
