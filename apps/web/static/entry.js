// What stands under a speech or a result: what was read for it, and the tools that it called.
import { h } from "./dom.js";
import { citeSource, spaced } from "./prose.js";

export const workings = ({ sources = [], tool_calls: calls = [] }) => [
  sources.length > 0 && h("p.read", {}, "Drew on ", spaced(sources.map(citeSource))),
  calls.map((call) =>
    h(
      "details.tool",
      {},
      h(
        "summary",
        {},
        `${call.name}(${Object.values(call.args)
          .map((value) => JSON.stringify(value))
          .join(", ")})`,
        call.failed && " failed",
      ),
      h("pre", {}, call.output),
    ),
  ),
];
