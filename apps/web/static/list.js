// All the runs, which are the same ones that `convener runs` lists.
import { api, HOME } from "./api.js";
import { button, date, html, iconButton, KINDS, render, status, when } from "./dom.js";
import { confirmDelete, runAgain } from "./manage.js";

const PAGE = 100;

export function listPage(main) {
  let [query, shown, asked, found] = ["", PAGE, 0, null];

  const deleting = (run) =>
    iconButton("trash", `Delete: ${run.subject}`, () =>
      confirmDelete(run, () => load().then(() => main.querySelector("input").focus())),
    );
  const row = (run) => html`<li>
    <div>
      <a href="${HOME}runs/${run.id}" dir="auto">${run.subject}</a>
      <p class="soft">${[KINDS[run.kind], date(run.created), run.model.replace("local:", ""), run.cost].filter(Boolean).join(" · ")}</p>
    </div>
    ${status(run.state)} ${iconButton("again", `Run again with changes: ${run.subject}`, () => runAgain(run))} ${deleting(run)}
  </li>`;
  const damagedRow = (run) => html`<li>
    <div>${run.subject}<p class="problem">${run.problem}</p></div>
    ${status({ name: "failed", words: "Cannot be read" })} ${deleting(run)}
  </li>`;

  function draw() {
    const { runs = [], damaged = [], message } = found ?? {};
    const search = ({ target }) => load((query = target.value));
    const none = query ? "No run fits that search." : html`There are no runs yet. <a href=${HOME}>Start the first one.</a>`;
    render(
      html`<div class="narrow">
        <h1>Runs</h1>
        <input type="search" autocomplete="off" aria-label="Search the runs" @input=${search}
          placeholder="Search questions, answers, files and states">
        <ul class="runs">${runs.slice(0, shown).map(row)}${damaged.map(damagedRow)}</ul>
        <div role="status">
          ${when(runs.length > shown, () => button("plain", () => draw((shown += PAGE)), "Show more"))}
          ${message ? html`<p class="problem">${message}</p>` : when(found && !runs.length, () => html`<p class="empty">${none}</p>`)}
        </div>
      </div>`,
      main,
    );
  }

  async function load() {
    const number = ++asked;
    const reply = await api("GET", `runs?q=${encodeURIComponent(query)}`).catch((error) => error);
    if (number === asked) draw((found = reply));
  }

  document.title = "Runs · convener";
  document.addEventListener("visibilitychange", load);
  draw();
  load();
}
