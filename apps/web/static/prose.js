// A model's text. The server has made the HTML safe; here each citation in it becomes a link.
import { h } from "./dom.js";

const UNBROKEN = 30; // characters of a citation that stay on one line
const BRACKETS = /\[([^[\]\n]{1,400})\]/g;
const ENTRIES = /^(?:(?:turn|task|opening|finding)s? #?\d+(?:, | and |$))+$/i;
const PLACE = /^(.+?),? (page|line)s? (\d+)(?:[-–](\d+))?$/i;

export function prose(html) {
  const element = h("div.prose", { dir: "auto" });
  element.innerHTML = html;
  for (const link of element.querySelectorAll("a[href^=http]")) link.target = "_blank";
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    if (!text.data.includes("[") || text.parentElement.closest("a, code, svg")) continue;
    text.replaceWith(...text.data.split(BRACKETS).flatMap((piece, at) => (at % 2 ? citations(piece) : piece)));
  }
  return element;
}

/** A click on it is handled by sources.js. */
export const cite = (label, cited) =>
  h(label.length > UNBROKEN ? "a.cite" : "a.cite.short", { href: `#${cited.entry ?? "source"}`, cited }, label);

export const spaced = (links) => links.flatMap((link, at) => (at ? [" ", link] : link));

export const placeName = (place) =>
  place.url ??
  place.tool ??
  place.entry ??
  [place.document, place.page ? `page ${place.page}` : place.line && `line ${place.line}`].filter(Boolean).join(", ");

export function citeSource(source) {
  if (source.document) return cite(placeName(source), { place: source });
  return source.run
    ? `run ${source.run}, task ${source.task}`
    : cite(`task ${source.task}`, { entry: `task-${source.task}` });
}

function citations(inside) {
  const found = inside.split(/; */).map((part) => {
    if (ENTRIES.test(part)) {
      return [...part.matchAll(/([a-z]+?)s? #?(\d+)/gi)].map(([label, kind, number]) =>
        cite(label, { entry: `${kind.toLowerCase()}-${number}` }),
      );
    }
    const [, name, unit, first, last] = part.match(PLACE) ?? [];
    return name && cite(part, { place: { document: name, [unit.toLowerCase()]: first, last } });
  });
  return found.every(Boolean) ? spaced(found.flat()) : `[${inside}]`;
}
