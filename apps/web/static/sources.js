// The drawer in which a mark, a citation or a cell shows its source.
import { api } from "./api.js";
import { button, count, dialog, fill, h, html, icon, when } from "./dom.js";
import { placeName } from "./prose.js";

const VERDICTS = {
  supported: "Supported by its source",
  unsupported: "Not supported by its source",
  unconfirmed: "Could not be confirmed",
};

export const verdict = (status) =>
  html`<span class="verdict ${status}">${icon(status === "supported" ? "check" : "alert")}${VERDICTS[status]}</span>`;

export function queryResult({ sql, columns, rows, row_count: all }) {
  const side = (at) => (rows.some((row) => typeof row[at] === "number") ? "right" : "");
  return html`<pre class="sql">${sql}</pre>
    <div class="scroll" tabindex="0"><table>
      <thead><tr>${columns.map((name, at) => html`<th class=${side(at)}>${name}</th>`)}</tr></thead>
      <tbody>${rows.map((row) => html`<tr>${row.map((value, at) => html`<td class=${side(at)}>${`${value ?? ""}`}</td>`)}</tr>`)}</tbody>
    </table></div>
    ${when(all > rows.length, () => html`<p class="soft">The first ${rows.length} of ${count(all, "row")}.</p>`)}`;
}

/** A document, opened at a place. It comes in stretches, and can be read to either end. */
export function passage(runId, place) {
  const text = h("blockquote.passage", { dir: "auto", tabIndex: 0 }, place.quote && h("mark", {}, place.quote));
  const link = /^https?:/.test(place.url) && h("a", { href: place.url, target: "_blank" }, place.url);
  const figure = h("figure.source", {}, h("figcaption", {}, icon("file"), link || placeName(place)), text);
  if (!place.document && !place.url) return figure;
  const { page, line, last, quote } = place;
  const read = (start) =>
    api("POST", `runs/${runId}/passage`, { document: place.document ?? place.url, page, line, last, quote, start });
  const failed = (error) => figure.append(h("p.problem", { role: "alert" }, error.message));

  function more(side, start) {
    if (start === null) return null;
    const show = (stretch) => {
      const height = text.scrollHeight;
      const parts = [stretch.after, more(side, stretch[side])].filter(Boolean);
      element.replaceWith(...(side === "later" ? parts : parts.reverse()));
      if (side === "earlier") text.scrollTop += text.scrollHeight - height;
      text.focus({ preventScroll: true });
    };
    const element = h(
      "button.plain",
      { onclick: () => read(start).then(show, failed) },
      side === "later" ? "Read on" : "Read what comes before",
    );
    return element;
  }

  read().then(({ before, marked, after, earlier, later }) => {
    if (quote && !marked) text.before(h("p.quoted", { dir: "auto" }, h("mark", {}, quote)));
    const mark = h(marked ? "mark" : "span", {}, marked);
    fill(text, more("earlier", earlier), before, mark, after, more("later", later));
    text.scrollTop = mark.offsetTop - text.clientHeight / 3;
  }, failed);
  return figure;
}

/** `page.entry(id)` gives a copy of a turn or a task, and `page.answers()` the run's answers. */
export function showSources(runId, page) {
  function showNote(id) {
    const answer = page.answers().find(({ notes }) => notes.some((note) => note.id === id));
    const note = answer.notes.find((each) => each.id === id);
    const source = (place) => {
      const query = answer.queries.find((each) => each.id === place.query);
      return query ? html`<div class="query">${queryResult(query)}</div>` : passage(runId, place);
    };
    const places = note.query
      ? [{ query: note.query.id }]
      : note.quotes.length || note.status
        ? note.quotes
        : [note.place];
    dialog(
      "drawer",
      note.status ? "Claim" : note.heading,
      note.status && [verdict(note.status), h("p.claimed", { dir: "auto" }, note.claim), h("p.why", {}, note.why)],
      [...new Map(places.map((place) => [place.query ?? `${placeName(place)} ${place.quote}`, place])).values()].map(
        source,
      ),
    );
  }

  function showEntry(id, label) {
    const go = () => {
      for (const open of document.querySelectorAll("dialog")) open.close();
      const entry = document.getElementById(id);
      if (entry.matches("details")) entry.open = true;
      Object.assign(entry, { tabIndex: -1 }).focus({ preventScroll: true });
      entry.scrollIntoView({ block: "center" });
    };
    const copy = page.entry(id);
    dialog(
      "drawer",
      label[0].toUpperCase() + label.slice(1),
      copy
        ? [copy, !document.getElementById(id).hidden && button("plain", go, "Show it in place")]
        : h("p.problem", {}, `This run has no ${label}.`),
    );
  }

  document.addEventListener("click", (event) => {
    const clicked = event.target.closest("[data-note], .cite, .node");
    if (!clicked) return;
    event.preventDefault();
    if (clicked.dataset.note) showNote(clicked.dataset.note);
    else if (clicked.cited.entry) showEntry(clicked.cited.entry, clicked.cited.entry.replace("-", " "));
    else dialog("drawer", "Source", passage(runId, clicked.cited.place));
  });
}
