// One run, drawn from its events. It looks the same whether it is watched live, reloaded or opened later.
import { answer, claimsOf, earlierAnswers } from "./answer.js";
import { api, watch } from "./api.js";
import { dock, meter } from "./dock.js";
import { button, count, date, fill, h, icon, KINDS, section, status } from "./dom.js";
import { confirmDelete, runAgain } from "./manage.js";
import { roles } from "./model.js";
import { followUp, higherCap, stopped } from "./onward.js";
import { panelView } from "./panel.js";
import { cite, prose, spaced } from "./prose.js";
import { showSources } from "./sources.js";
import { tasksView } from "./tasks.js";
import { asking } from "./waiting.js";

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
  const [spent, warnings] = [meter(), new Set()];
  let run,
    view,
    drawn,
    calls = 0;

  const resume = (changes) => api("POST", `runs/${run.id}/resume`, { version: run.version, ...changes });

  function layOut() {
    view = (run.kind === "panel" ? panelView : tasksView)(bar.activity);
    const side = h("div.side", { role: "region", "aria-label": "Overview", tabIndex: 0 }, view.side, facts);
    const story = h(
      "div.story",
      {},
      warned,
      view.growsAtTheEnd ? [view.record, writing, next] : [next, writing, view.record],
    );
    fill(main, h("div.run", { lang: run.lang || null }, head, outcome, side, story), bar.element, offline);
    showSources(run.id, { entry: view.entry, claims: () => claimsOf(run) });
  }

  function warn(text) {
    if (warnings.has(text)) return;
    warnings.add(text);
    const isOpen = warned.firstChild?.open ?? true;
    fill(
      warned,
      h(
        "details.warnings",
        { open: isOpen },
        h("summary", {}, icon("alert"), count(warnings.size, "warning")),
        h(
          "ul",
          {},
          [...warnings].map((each) => h("li", {}, each)),
        ),
      ),
    );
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
        h("p.soft", {}, status(run.status), `${KINDS[run.kind]} · ${date(run.created)}`),
        button("quiet", () => runAgain(run), icon("again"), "Run again"),
        button("quiet", () => confirmDelete(run, () => location.assign("/runs")), icon("trash"), "Delete"),
      ),
      h(run.subject.length > 160 ? "h1.long" : "h1", { dir: "auto" }, run.subject),
      view.question,
    );
    CSS.highlights?.clear();
    fill(
      outcome,
      ["failed", "interrupted"].includes(run.status) && stopped(run, resume),
      isFinished && run.error && h("p.problem", { role: "alert" }, run.error),
      run.answer && answer(run),
      isFinished && [followUp(run, resume), higherCap(run, resume)],
      run.earlier && earlierAnswers(run),
    );
    fill(next, run.status === "waiting" && run.waiting && asking(run, resume, view));
    fill(facts, run.sources?.length > 0 && sourceList(run.sources), aboutRun(run, spent.element));
    run.warnings.forEach(warn);
  }

  const on = {
    gone: ({ text }) =>
      fill(
        main,
        h(
          "div.narrow",
          {},
          h("h1", {}, "This run cannot be shown"),
          h("p.lead", {}, text),
          h("a", { href: "/runs" }, "See all runs"),
        ),
      ),
    run(event) {
      run = event;
      if (!view) layOut();
      if (run.status !== "running") view.rest();
      bar.show(run);
    },
    usage(event) {
      if (event.usage.calls < calls) return; // events of parallel tasks may pass each other
      calls = event.usage.calls;
      for (const show of [bar.spent, spent.show]) show(event);
    },
    writing({ html }) {
      fill(writing, h("section.card.answer.draft", {}, h("h2.label", {}, "Answer, so far"), prose(html)));
      bar.activity("Writing and checking the answer");
    },
    warning: ({ text }) => warn(text),
    notice: ({ text }) => bar.activity(text),
    working: bar.working,
  };

  function take(batch) {
    const [page, isFirst] = [document.documentElement, !view];
    const isFollowing = isFirst || (view.growsAtTheEnd && page.scrollHeight - scrollY - innerHeight < NEAR_THE_END);
    const summary = batch.find(({ event }) => event === "run");
    if (summary && isFirst) on.run(summary);
    for (const event of batch) (on[event.event] ?? view.on[event.event])?.(event);
    if (!run || !head.isConnected) return;
    view.draw?.();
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
      if (view.growsAtTheEnd && (isFollowing || (isNew && lostFocus))) scrollTo(0, page.scrollHeight);
    } else if (isNew && run.status === "waiting") next.querySelector("textarea, input")?.focus();
    else if (isNew && !isFirst) arrive(isFollowing);
  }

  /** Someone who has scrolled back to read is left there. */
  function arrive(isFollowing) {
    const ready = button("primary.ready", () => arrive(true), run.answer ? "Read the answer" : "See why it stopped");
    if (!isFollowing && outcome.getBoundingClientRect().top < 0) return fill(next, ready);
    fill(next);
    scrollTo(0, 0);
    outcome.querySelector(".prompt .primary, #answer")?.focus({ preventScroll: true });
  }

  fill(main, offline);
  watch(id, take, (message) => fill(offline, message));
}

const sourceList = (names) =>
  section(
    "sources",
    "Documents",
    h("p", {}, spaced(names.slice(0, 12).map((name) => cite(name, { place: { document: name } })))),
    names.length > 12 && h("p.soft", {}, `and ${names.length - 12} more`),
  );

function aboutRun(run, spent) {
  const time = `${Math.floor(run.seconds / 60)} min ${Math.round(run.seconds % 60)} s`.replace(/^0 min /, "");
  const isOver = run.status !== "running";
  return section(
    "about",
    "This run",
    isOver && spent,
    [
      run.model,
      ...roles(run.models),
      run.status === "finished" && `${run.verdict} It took ${time}.`,
    ].map((text) => text && h("p.soft", {}, text)),
    h("p.soft", {}, h("code", {}, `convener show ${run.id}`)),
  );
}
