// One run, drawn from its events. It looks the same whether it is watched live, reloaded or opened later.
import { answer, earlierAnswers } from "./answer.js";
import { api, HOME, watch } from "./api.js";
import { dock, meter } from "./dock.js";
import { button, count, date, fill, h, html, icon, KINDS, render, section, status, when } from "./dom.js";
import { confirmDelete, runAgain } from "./manage.js";
import { roles } from "./model.js";
import { followUp, moreTurns, setback } from "./onward.js";
import { panelView } from "./panel.js";
import { cite, prose, spaced } from "./prose.js";
import { showSources } from "./sources.js";
import { tableView } from "./table.js";
import { tasksView } from "./tasks.js";
import { asking } from "./waiting.js";

const VIEWS = { panel: panelView, tasks: tasksView, extract: () => ({ on: {}, side: [], entry() {}, rest() {} }) };
const LISTED = 12; // documents
const NEAR_THE_END = 160; // pixels within which the page follows what is written

export function runPage(main, id) {
  const [head, outcome, next, facts, warned] = [
    h("header.run-head"),
    h("div.outcome"),
    h("div.next"),
    h("div.facts"),
    h("div"),
  ];
  const writing = h("div");
  const offline = h("p.offline", { role: "alert" });
  const bar = dock(() => api("POST", `runs/${run.id}/stop`).catch((error) => fill(offline, error.message)));
  const warnings = new Set();
  let run, view, table, drawn, usage;

  const page = {
    activity: bar.activity,
    resume: (changes) => api("POST", `runs/${run.id}/resume`, { version: run.version, ...changes }).then(() => look()),
    refresh() {
      drawn = null;
      look(true);
    },
  };

  function layOut() {
    [view, table] = [VIEWS[run.kind](page), tableView(page)]; // any kind of run may read documents into a table
    const side = h("div.side", { role: "region", "aria-label": "Overview", tabIndex: 0 }, view.side, facts);
    const story = h(
      "div.story",
      {},
      warned,
      view.growsAtTheEnd ? [table.element, view.record, writing, next] : [next, writing, table.element, view.record],
    );
    fill(
      main,
      h(`div.run.${run.kind}-run`, { lang: run.lang || null }, head, outcome, side, story),
      bar.element,
      offline,
    );
    showSources(run.id, { entry: view.entry, answers: () => [run.answer, ...run.earlier].filter(Boolean) });
  }

  function drawRun() {
    const isFinished = run.status === "finished";
    if (run.status !== "running") fill(writing);
    document.title = `${run.status === "waiting" ? "Your turn · " : ""}${run.subject.slice(0, 80)} · convener`;
    fill(
      head,
      h(
        "div.heading",
        {},
        h("p.soft", {}, status(run.state), `${KINDS[run.kind]} · ${date(run.created)}`),
        button("quiet", () => runAgain(run), icon("again"), "Run again"),
        button("quiet", () => confirmDelete(run, () => location.assign(`${HOME}runs`)), icon("trash"), "Delete"),
      ),
      h(run.subject.length > 160 ? "h1.long" : "h1", { dir: "auto" }, run.subject),
      view.question,
    );
    fill(
      outcome,
      run.status !== "running" && setback(run, page),
      isFinished && run.error && h("p.problem", { role: "alert" }, run.error),
      run.answer && answer(run),
      isFinished && run.kind !== "extract" && [followUp(run, page), moreTurns(run, page)],
      earlierAnswers(run),
    );
    fill(next, run.status === "waiting" && run.waiting && asking(run, page.resume, view));
    fill(facts, run.sources?.length > 0 && sourceList(run.sources), aboutRun(run, usage));
    table.show(run);
  }

  const on = {
    run(event) {
      const { answer, earlier = [], follow_up } = run ?? {}; // they stay while the run goes on
      run = { answer, earlier, follow_up, ...event };
      if (!view) layOut();
      if (run.status !== "running") view.rest();
      bar.show(run);
      for (const text of run.warnings) warnings.add(text);
    },
    usage(event) {
      if (!(event.usage.calls < usage?.usage.calls)) usage = event; // events of parallel tasks may pass each other
    },
    writing({ html }) {
      fill(writing, h("section.card.answer.draft", {}, h("h2.label", {}, "Answer, so far"), prose(html)));
      bar.activity("Writing and checking the answer");
    },
    warning: ({ text }) => warnings.add(text),
    notice: ({ text }) => bar.activity(text),
    working: bar.working,
    progress({ done, total, seconds_left: left }) {
      const time = left > 90 ? `, about ${count(Math.round(left / 60), "minute")} left` : "";
      bar.working({ text: `Read ${done.toLocaleString("en")} of ${count(total, "document")}${time}`, done, total });
    },
  };

  function take(batch) {
    if (view && !head.isConnected) return location.reload(); // it could not be shown for a while
    const [root, isFirst, before] = [document.documentElement, !view, run?.answer?.html];
    const isFollowing = isFirst || (view.growsAtTheEnd && root.scrollHeight - scrollY - innerHeight < NEAR_THE_END);
    const summary = batch.find(({ event }) => event === "run");
    if (summary && isFirst) on.run(summary);
    if (summary && summary.status !== "running") warnings.clear(); // those that still hold come again
    for (const event of batch) (on[event.event] ?? view.on[event.event] ?? table.on[event.event])?.(event);
    if (!run) return;
    bar.heard(usage);
    render(warningList([...warnings]), warned);
    view.draw?.();
    table.draw();
    if (view.question) view.question.hidden = view.question.textContent === run.subject;
    // A form that is being filled in must outlive a reconnection.
    const state = run.status === "running" ? "running" : `${run.version} ${run.error}`;
    const [isNew, lostFocus] = [
      state !== drawn,
      outcome.contains(document.activeElement) || next.contains(document.activeElement),
    ];
    if (isNew) drawRun();
    drawn = state;
    if (run.status === "running") {
      if (view.growsAtTheEnd && (isFollowing || (isNew && lostFocus))) scrollTo(0, root.scrollHeight);
    } else if (isNew && run.status === "waiting") next.querySelector("textarea, input")?.focus();
    else if (isNew && !isFirst && (run.kind !== "extract" || run.answer?.html !== before || run.status !== "finished"))
      arrive(isFollowing);
  }

  /** Someone who has scrolled back to read is left there. */
  function arrive(isFollowing) {
    const ready = button("primary ready", () => arrive(true), run.answer ? "Read the answer" : "See why it stopped");
    if (!isFollowing && outcome.getBoundingClientRect().top < 0) return fill(next, ready);
    fill(next);
    scrollTo(0, 0);
    const first = outcome.querySelector(".prompt, #answer"); // not a button, where a stray key would spend money
    if (first) Object.assign(first, { tabIndex: -1 }).focus({ preventScroll: true });
  }

  function lost(error) {
    if (error && !error.isGone) {
      const remove = () => confirmDelete({ id, subject: `Run ${id}` }, () => location.assign(`${HOME}runs`));
      if (drawn !== error.message) fill(main, unreadable(error.message, remove));
      drawn = error.message;
    } else if (offline.textContent !== (error?.message ?? "")) fill(offline, error?.message);
  }

  fill(main, offline);
  const look = watch(id, take, lost);
}

const warningList = (warnings) =>
  when(
    warnings.length,
    () => html`<details class="warnings" open>
      <summary>${icon("alert")}${count(warnings.length, "warning")}</summary>
      <ul tabindex="0">${warnings.map((text) => html`<li>${text}</li>`)}</ul>
    </details>`,
  );

const unreadable = (cause, remove) => html`<div class="narrow">
  <h1>This run cannot be shown</h1>
  <p class="lead">${cause}</p>
  <div class="actions"><a class="button plain" href="${HOME}runs">See all runs</a>${button("plain", remove, "Delete")}</div>
</div>`;

function sourceList(names) {
  const links = (some) => h("p", {}, spaced(some.map((name) => cite(name, { place: { document: name } }))));
  const rest = h("details.reasons", {}, h("summary", {}, `and ${(names.length - LISTED).toLocaleString("en")} more`));
  rest.addEventListener("toggle", () => rest.append(links(names.slice(LISTED))), { once: true });
  return section("sources", "Documents", links(names.slice(0, LISTED)), names.length > LISTED && rest);
}

function aboutRun(run, usage) {
  const time = `${Math.floor(run.seconds / 60)} min ${Math.round(run.seconds % 60)} s`.replace(/^0 min /, "");
  const isOver = run.status !== "running";
  return section(
    "about",
    "This run",
    isOver && meter(usage),
    [
      run.model,
      ...roles(run.models),
      run.status === "finished" && `${run.state.name === "finished" ? run.verdict : ""} It took ${time}.`,
    ].map((text) => text && h("p.soft", {}, text)),
    h("p.soft", {}, h("code", {}, `convener show ${run.id}`)),
  );
}
