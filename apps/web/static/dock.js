// The bar under a run that is going: what is happening, for how long, what it has spent, and the way to stop it.
import { h, html, icon, render, when } from "./dom.js";

const QUIET = 20; // seconds without news, after which the bar says so

export const meter = (usage) =>
  when(
    usage,
    () => html`<div class="meter">
    <span class="soft">${usage.text.replace(/(?<!·) /g, "\xa0")}</span>
    <progress max="1" value=${usage.share} aria-label="Share of the cap that is spent"></progress>
  </div>`,
  );

const clock = (seconds) => `${Math.floor(seconds / 60)}:${`${Math.floor(seconds % 60)}`.padStart(2, "0")}`;

export function dock(stop) {
  const element = h("div.dock", { hidden: true });
  const state = {};

  function draw(changes) {
    const { run, doing, work, usage, heard, isStopping } = Object.assign(state, changes);
    element.hidden = run?.status !== "running";
    if (element.hidden) return;
    const now = Date.now() / 1000;
    const stopping = () => {
      draw({ isStopping: true });
      stop();
    };
    render(
      html`<div class="doing">
          <p>
            <span role="status">${isStopping ? "Stopping" : (work?.text ?? doing)}</span>
            <span class="soft">
              ${when(work, () => `${Math.floor((100 * work.done) / work.total)}% · `)}
              ${when(run.began, () => html`<span role="timer">${clock(Math.max(0, now - run.began))}</span>`)}
              ${when(now - heard > QUIET, () => ` · no word from the model for ${clock(now - heard)}`)}
            </span>
          </p>
          ${when(work, () => html`<progress max=${work.total} value=${work.done} aria-label="Progress"></progress>`)}
        </div>
        ${meter(usage)}
        ${when(run.began, () => html`<button class="plain" @click=${stopping}>${icon("stop")}Stop</button>`)}`,
      element,
    );
  }

  setInterval(draw, 1000);
  return {
    element,
    activity: (doing) => draw({ doing, work: null }),
    working: (work) => draw({ work: work.done < work.total ? work : null }),
    heard: (usage) => draw({ usage, heard: Date.now() / 1000 }),
    show: (run) =>
      draw({
        run,
        isStopping: false,
        work: null,
        doing: run.began ? "Getting ready" : "Another program is running this",
      }),
  };
}
