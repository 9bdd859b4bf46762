// The answer, what its check found, and the ways to take it along.
import { button, count, fill, h, icon } from "./dom.js";
import { prose } from "./prose.js";
import { verdict, wordsOf } from "./sources.js";

const FORMATS = { docx: "Word", html: "Web page", md: "Markdown", json: "JSON" };
const LETTER = /[\p{L}\p{N}]/u;

export const answer = (run) =>
  h(
    "section.card.answer",
    { id: "answer", tabIndex: -1, "aria-label": "Answer" },
    h("div.heading", {}, h("h2.label", {}, "Answer"), copyButton(run.answer.answer), downloads(run)),
    run.follow_up && h("p.asked", { dir: "auto" }, run.follow_up),
    withChecks(run.answer, run),
  );

export const earlierAnswers = (run) =>
  run.earlier.toReversed().map((each) =>
    h(
      "details.card.earlier",
      {},
      h("summary", {}, h("span.soft", {}, "Earlier answer: "), each.question),
      withChecks(each, run),
      each.warnings.map((warning) => h("p.soft", {}, `Warning: ${warning}`)),
    ),
  );

/** The claims of all of a run's answers, by the name in their marks. */
export const claimsOf = (run) =>
  new Map([run.answer, ...run.earlier].flatMap(numbered).map((claim) => [claim.name, claim]));

const numbered = ({ claims, prefix }) =>
  claims.map((claim, at) => ({ ...claim, number: at + 1, name: `${prefix}${at + 1}` }));

function withChecks(record, run) {
  const body = prose(record.html);
  const doubtful = numbered(record).filter((claim) => claim.status !== "supported");
  markClaims(body, claimsOf(run));
  return [
    body,
    h(
      "div.checks",
      {},
      h("p.soft", {}, checked(record.claims, doubtful, run.had_sources)),
      doubtful.map((claim) =>
        h(
          `button.doubt.${claim.status}`,
          { "data-claim": claim.name },
          verdict(claim),
          h("span", { dir: "auto" }, `${claim.number}. ${wordsOf(claim)}`),
          h("span.soft", {}, claim.why),
        ),
      ),
    ),
  ];
}

function checked(claims, doubtful, hadSources) {
  if (claims.length)
    return `Supported by their sources: ${claims.length - doubtful.length} of ${count(claims.length, "cited claim")}. Select a number to see its source.`;
  if (hadSources) return "No claim in this answer was checked against a source.";
  return "This run had no documents and no tools. Any fact that you did not give it is the model's own, and unchecked.";
}

function markClaims(body, claims) {
  const doubts = { unsupported: [], unconfirmed: [] };
  for (const mark of body.querySelectorAll("[data-claim]")) {
    const claim = claims.get(mark.dataset.claim);
    mark.ariaLabel = `Claim ${claim.number}, ${claim.status}`;
    const sentence = sentenceBefore(mark, claim.text);
    doubts[claim.status]?.push(sentence);
    for (const link of body.querySelectorAll(".cite")) {
      if (link.cited.place && claim.evidence.length && sentence.intersectsNode(link))
        link.dataset.claim = mark.dataset.claim;
    }
  }
  for (const [status, ranges] of Object.entries(doubts))
    CSS.highlights?.set(status, new Highlight(...(CSS.highlights.get(status) ?? []), ...ranges));
}

/** The claim is Markdown and the page is not, but the two have the same letters. */
function sentenceBefore(mark, text) {
  const range = new Range();
  const walker = document.createTreeWalker(mark.closest("tr, li, p, h3, h4, h5, h6") ?? mark, NodeFilter.SHOW_TEXT);
  let letters = text.split("").filter((character) => LETTER.test(character)).length;
  range.setStartBefore(mark);
  range.setEndBefore(mark);
  walker.currentNode = mark;
  while (letters && walker.previousNode()) {
    let at = walker.currentNode.length;
    while (letters && at) letters -= LETTER.test(walker.currentNode.data[--at]);
    range.setStart(walker.currentNode, at);
  }
  return range;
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
  return Object.assign(button("quiet", copy, icon("copy"), label), { ariaLabel: "Copy" });
}

function downloads(run) {
  const links = Object.entries(FORMATS).map(([format, name]) =>
    h(
      "a",
      { href: `/api/runs/${run.id}/export?format=${format}`, download: "" },
      name,
      h("span.soft", {}, ` .${format}`),
    ),
  );
  const summary = h("summary.button.quiet", {}, icon("download"), "Download");
  const menu = h("details.menu", {}, summary, h("div", {}, links));
  menu.onkeydown = (event) => {
    if (event.key !== "Escape") return;
    menu.open = false;
    summary.focus();
  };
  document.addEventListener("click", (event) => summary.contains(event.target) || (menu.open = false));
  return menu;
}
