// The bar under a run that is going: what is happening, what it has spent, and the way to stop it.
import { button, fill, h, icon } from "./dom.js";

export function meter() {
  const [bar, text] = [
    h("progress", { max: 1, value: 0, "aria-label": "Share of the cap that is spent" }),
    h("span.soft"),
  ];
  const element = h("div.meter", { hidden: true }, text, bar);

  function show(usage) {
    element.hidden = false;
    bar.value = usage.share;
    text.textContent = usage.text.replace(/(?<!·) /g, "\xa0"); // a line breaks between figures only
  }

  return { element, show };
}

export function dock(stop) {
  const [doing, percent] = [h("span", { role: "status" }), h("span.soft")];
  const progress = h("progress", { hidden: true, "aria-label": "Progress" });
  const [spent, stopButton] = [meter(), button("plain", stop, icon("stop"), "Stop")];
  const element = h(
    "div.dock",
    { hidden: true },
    h("div.doing", {}, h("p", {}, doing, " ", percent), progress),
    spent.element,
    stopButton,
  );
  let before = "";

  function activity(text) {
    if (doing.textContent !== text) doing.textContent = text;
    progress.hidden = true;
    fill(percent);
    before = text;
  }

  function working({ text, done, total }) {
    if (done >= total) return activity(before);
    if (doing.textContent !== text) doing.textContent = text;
    Object.assign(progress, { hidden: false, max: total, value: done });
    fill(percent, `${Math.floor((100 * done) / total)}%`);
  }

  function show(run) {
    element.hidden = run.status !== "running";
    stopButton.hidden = !run.stoppable;
    activity(run.stoppable ? "Getting ready" : "Another program is running this");
  }

  return { element, activity, working, show, spent: spent.show };
}
