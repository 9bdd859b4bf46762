// The answer, what it rests on, and the ways to take it along.
import { HOME } from "./api.js";
import { count, fill, h, html, icon, when } from "./dom.js";
import { prose } from "./prose.js";
import { queryResult, verdict } from "./sources.js";

const ANSWER = { docx: "Word", md: "Markdown", html: "Web page", xlsx: "Excel" };
const RECORD = { docx: "Word", md: "Markdown", html: "Web page", json: "JSON" };
const isFlag = (note) => note.status && note.status !== "supported";

export function answer(run) {
  const { title, markdown } = run.answer;
  return html`<section class="card answer" id="answer" tabindex="-1" aria-label="Answer">
    <div class="heading"><h2 class="label">Answer</h2>${copyButton(markdown)}${downloads(run)}</div>
    ${when(run.follow_up, () => html`<p class="asked" dir="auto">${run.follow_up}</p>`)}
    ${when(title, () => html`<h2 class="title" dir="auto">${title}</h2>`)} ${memo(run.answer)}
  </section>`;
}

export const earlierAnswers = (run) =>
  run.earlier.toReversed().map(
    (each) => html`<details class="card earlier">
      <summary><span class="soft">Earlier answer:</span> ${each.question}</summary>
      ${memo(each)} ${each.warnings.map((warning) => html`<p class="soft">Warning: ${warning}</p>`)}
    </details>`,
  );

function memo({ html: text, caveats, coverage, notes, queries, unread, left_out: leftOut }) {
  const flag = (note) => html`<button class="doubt ${note.status}" data-note=${note.id}>
    ${verdict(note.status)}<span dir="auto">${note.claim}</span><span class="soft">${note.why}</span>
  </button>`;
  const missed = [...unread.map((name) => ({ name })), ...leftOut];
  return html`${caveats.map((words) => html`<p class="caveat">${icon("alert")}${words}</p>`)} ${prose(text)}
    <div class="checks">
      ${when(coverage, () => html`<p class="soft coverage">${coverage}</p>`)} ${notes.filter(isFlag).map(flag)}
      ${when(
        missed.length,
        () => html`<details class="reasons">
        <summary>${count(missed.length, "file")} not read</summary>
        <ul class="missed" tabindex="0">${missed.map(({ name, why }) => html`<li><b>${name}</b>${why && `: ${why}`}</li>`)}</ul>
      </details>`,
      )}
      ${queries.map(
        (query) => html`<details class="reasons query">
        <summary>Query ${query.id} of ${query.documents.join(", ") || "no table"}: ${count(query.row_count, "row")}</summary>
        ${queryResult(query)}
      </details>`,
      )}
    </div>`;
}

function copyButton(text) {
  const label = h("span", { role: "status" }, "Copy");
  const copy = async () => {
    fill(
      label,
      await navigator.clipboard.writeText(text).then(
        () => "Copied",
        () => "The browser refused",
      ),
    );
    setTimeout(() => fill(label, "Copy"), 2000);
  };
  return html`<button type="button" class="quiet" aria-label="Copy" @click=${copy}>${icon("copy")}${label}</button>`;
}

export const exported = (run, format) => `${HOME}api/runs/${run.id}/export?format=${format}`;

function downloads(run) {
  const group = (title, formats, more) => html`<div role="group" aria-label=${title}>
    <p class="label">${title}</p>
    ${Object.entries(formats).map(
      ([format, name]) =>
        html`<a href=${exported(run, format) + more} download>${name} <span class="soft">.${format}</span></a>`,
    )}
  </div>`;
  const escape = ({ key, currentTarget: menu }) => {
    if (key !== "Escape") return;
    menu.open = false;
    menu.firstElementChild.focus();
  };
  const { xlsx, ...texts } = ANSWER;
  return html`<details class="menu" @keydown=${escape}>
    <summary class="button quiet">${icon("download")}Download</summary>
    <div>${group("The answer", run.answer.has_table ? ANSWER : texts, "")}${group("The whole record", RECORD, "&record")}</div>
  </details>`;
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]"))
    if (!menu.firstElementChild.contains(target)) menu.open = false;
});
