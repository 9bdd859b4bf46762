// All the runs, which are the same ones that `convener runs` lists.
import { api } from "./api.js";
import { date, fill, h, iconButton, KINDS, status } from "./dom.js";
import { confirmDelete, runAgain } from "./manage.js";

const PAGE = 100;

export function listPage(main) {
  const search = h("input", {
    type: "search",
    placeholder: "Search by question, status, model or id",
    "aria-label": "Search the runs",
    oninput: () => load(),
  });
  const [list, notes] = [h("ul.runs"), h("div", { role: "status" })];
  let asked = 0;

  const row = (run) =>
    h(
      "li",
      {},
      h(
        "div",
        {},
        h("a", { href: `/runs/${run.id}`, dir: "auto" }, run.subject),
        h(
          "p.soft",
          {},
          [KINDS[run.kind], date(run.created), run.model.replace("local:", ""), run.cost].filter(Boolean).join(" · "),
        ),
      ),
      status(run.status),
      iconButton("again", `Run again with changes: ${run.subject}`, () => runAgain(run)),
      iconButton("trash", `Delete: ${run.subject}`, () => confirmDelete(run, () => load().then(() => search.focus()))),
    );

  async function load(shown = PAGE) {
    const number = ++asked;
    const failed = (error) => ({ runs: [], problems: [error.message] });
    const { runs, problems } = await api("GET", `runs?q=${encodeURIComponent(search.value)}`).catch(failed);
    if (number !== asked) return;
    const none = search.value
      ? "No run fits that search."
      : ["There are no runs yet. ", h("a", { href: "/" }, "Start the first one.")];
    const more = h("button.plain", { onclick: () => load(shown + PAGE) }, "Show more");
    fill(list, runs.slice(0, shown).map(row));
    fill(
      notes,
      runs.length > shown && more,
      problems.map((text) => h("p.problem", {}, text)),
      !runs.length && !problems.length && h("p.empty", {}, none),
    );
  }

  document.title = "Runs · convener";
  fill(main, h("div.narrow", {}, h("h1", {}, "Runs"), search, list, notes));
  document.addEventListener("visibilitychange", () => load(Math.max(PAGE, list.children.length)));
  load();
}
