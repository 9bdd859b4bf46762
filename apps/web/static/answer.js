// The answer, what its check found, and the ways to take it along.
import { button, count, fill, h, icon } from "./dom.js";
import { prose } from "./prose.js";
import { verdict, wordsOf } from "./sources.js";

const FORMATS = { docx: "Word", html: "Web page", md: "Markdown", json: "JSON" };
const LETTER = /[\p{L}\p{N}]/u;

export function answer(run) {
  const body = prose(run.answer.html);
  const doubtful = run.claims
    .map((claim, at) => ({ ...claim, number: at + 1 }))
    .filter((claim) => claim.status !== "supported");
  markClaims(body, run.claims);
  return h(
    "section.card.answer",
    { id: "answer", tabIndex: -1, "aria-label": "Answer" },
    h("div.heading", {}, h("h2.label", {}, "Answer"), copyButton(run.answer.text), downloads(run)),
    run.follow_up && h("p.asked", { dir: "auto" }, run.follow_up),
    body,
    h(
      "div.checks",
      {},
      h("p.soft", {}, checked(run, doubtful)),
      doubtful.map((claim) =>
        h(
          `button.doubt.${claim.status}`,
          { "data-claim": claim.number },
          verdict(claim),
          h("span", { dir: "auto" }, `${claim.number}. ${wordsOf(claim)}`),
          h("span.soft", {}, claim.why),
        ),
      ),
    ),
  );
}

export const earlierAnswers = (run) =>
  run.earlier
    .toReversed()
    .map((each) =>
      h(
        "details.card.earlier",
        {},
        h("summary", {}, h("span.soft", {}, "Earlier answer: "), each.question),
        prose(each.html),
      ),
    );

function checked({ claims, had_sources }, doubtful) {
  if (claims.length)
    return `Supported by their sources: ${claims.length - doubtful.length} of ${count(claims.length, "cited claim")}. Select a number to see its source.`;
  if (had_sources) return "No claim in this answer was checked against a source.";
  return "This run had no documents and no tools. Any fact that you did not give it is the model's own, and unchecked.";
}

function markClaims(body, claims) {
  const doubts = { unsupported: [], unconfirmed: [] };
  for (const mark of body.querySelectorAll("[data-claim]")) {
    const claim = claims[mark.dataset.claim - 1];
    mark.ariaLabel = `Claim ${mark.dataset.claim}, ${claim.status}`;
    const sentence = sentenceBefore(mark, claim.text);
    doubts[claim.status]?.push(sentence);
    for (const link of body.querySelectorAll(".cite")) {
      if (link.cited.place && claim.evidence.length && sentence.intersectsNode(link))
        link.dataset.claim = mark.dataset.claim;
    }
  }
  for (const [status, ranges] of Object.entries(doubts)) CSS.highlights?.set(status, new Highlight(...ranges));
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
