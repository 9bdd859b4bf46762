// Which model is about to be used, and where the text goes.
import { h, icon } from "./dom.js";

const EMBEDDED = "This is the embedded model, so expect simple answers and check its facts.";

export const roles = (models) => Object.entries(models).map(([role, model]) => `${role}: ${model}`);

export function modelNote({ model, models, embedded, hint, privacy, receivers }) {
  const others = roles(models).join(", ");
  return h(
    "p.model",
    {},
    icon(receivers.length ? "away" : "lock"),
    h(
      "span",
      {},
      h("b", {}, model),
      others && ` (${others})`,
      `. ${privacy}`,
      [...receivers, embedded && EMBEDDED, hint].filter(Boolean).map((text) => ` ${text}`),
    ),
  );
}
