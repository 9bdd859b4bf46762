// Building elements. A string is always text: only `prose` in prose.js takes HTML.
// What a person edits is a template, drawn anew from its state. `h` builds a run's record, which only grows.
import { html, nothing, render } from "./vendor/lit-html.js";

export { html, nothing, render };
export { live } from "./vendor/lit-html.js";

export function h(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (key.startsWith("--")) element.style.setProperty(key, value);
    else if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.includes("-")) element.setAttribute(key, value);
    else element[key] = value;
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter(Boolean).map(asNode));
  return element;
}

function asNode(child) {
  if (typeof child === "string" || child instanceof Node) return child;
  const fragment = new DocumentFragment();
  render(child, fragment);
  return fragment;
}

export const when = (condition, make) => (condition ? make() : nothing);

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return fill(element, ...children);
}

const ICONS = {
  add: "M12 5v14M5 12h14",
  again: "M4 12a8 8 0 1 0 2.6-5.9L4 8.5M4 4v4.5h4.5",
  alert: "M12 9.5v4M12 16.8v.1M12 3.5l9.5 16.5h-19z",
  away: "M7 17L17 7M9 7h8v8",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  down: "M12 5v14M6 13l6 6 6-6",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  folder: "M3 5h7l2 3h9v11H3z",
  go: "M5 12h14M13 6l6 6-6 6",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  stop: "M7 7h10v10H7z",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  up: "M12 19V5M6 11l6-6 6 6",
};

export const icon = (name) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

export const button = (kind, click, ...children) =>
  html`<button type="button" class=${kind} @click=${click}>${children}</button>`;

export const iconButton = (name, label, click) =>
  html`<button type="button" class="quiet square" title=${label} aria-label=${label} @click=${click}>${icon(name)}</button>`;

export const section = (kind, title, ...children) => h(`section.${kind}`, {}, h("h2.label", {}, title), children);

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const date = (iso) => new Date(iso).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

export const KINDS = { panel: "Panel", tasks: "Tasks", extract: "Extract" };
export const status = ({ name, words }) => html`<span class="status ${name}">${words}</span>`;

/** A modal dialog, which leaves the page when it closes and hands the focus back. */
export function dialog(kind, title, ...children) {
  const close = iconButton("close", "Close", () => element.close());
  const element = h(
    `dialog.${kind}`,
    {
      "aria-label": title,
      onclose: () => element.remove(),
      onclick: (event) => event.target === element && element.close(),
    },
    h("div", {}, h("div.heading", {}, h("h2", {}, title), close), children),
  );
  document.body.append(element);
  element.showModal();
  return element;
}
