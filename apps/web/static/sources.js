// The drawer in which a claim or a citation shows its source.
import { api } from "./api.js";
import { button, dialog, fill, h, icon } from "./dom.js";
import { placeName } from "./prose.js";

const VERDICTS = {
  supported: "Supported by its source",
  unsupported: "Not supported by its source",
  unconfirmed: "Could not be checked",
};

/** Without the bars of a table's row, and the stars of emphasis. */
export const wordsOf = (claim) =>
  (claim.text.startsWith("|") ? claim.text.split("|").filter(Boolean).join("·") : claim.text)
    .replaceAll("**", "")
    .trim();

export const verdict = (claim) =>
  h(`p.verdict.${claim.status}`, {}, icon(claim.status === "supported" ? "check" : "alert"), VERDICTS[claim.status]);

/** `page.entry(id)` gives a copy of a turn or a task, and `page.claims()` the answers' claims by name. */
export function showSources(runId, page) {
  function passage(place) {
    const text = h("blockquote.passage", { dir: "auto", tabIndex: 0 }, place.quote && h("mark", {}, place.quote));
    const link = /^https?:/.test(place.url) && h("a", { href: place.url, target: "_blank" }, place.url);
    const figure = h("figure.source", {}, h("figcaption", {}, icon("file"), link || placeName(place)), text);
    if (!place.document && !place.url) return figure;
    api("POST", `runs/${runId}/passage`, {
      document: place.document ?? place.url,
      page: place.page,
      line: place.line,
      last: place.last,
      quote: place.quote,
    })
      .then(({ before, marked, after }) => {
        if (place.quote && !marked) return;
        const mark = marked && h("mark", {}, marked);
        fill(text, before, mark, after);
        if (mark) text.scrollTop = mark.offsetTop - text.clientHeight / 3;
      })
      .catch((error) => place.quote || fill(text, h("span.problem", {}, error.message)));
    return figure;
  }

  function showClaim(name) {
    const claim = page.claims().get(name);
    dialog(
      "drawer",
      `Claim ${claim.number}`,
      verdict(claim),
      h("p.claimed", { dir: "auto" }, wordsOf(claim)),
      claim.why && h("p.why", {}, claim.why),
      claim.evidence.map(passage),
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
    const clicked = event.target.closest("[data-claim], .cite, .node");
    if (!clicked) return;
    event.preventDefault();
    if (clicked.dataset.claim) showClaim(clicked.dataset.claim);
    else if (clicked.cited.entry) showEntry(clicked.cited.entry, clicked.cited.entry.replace("-", " "));
    else dialog("drawer", "Source", passage(clicked.cited.place));
  });
}
