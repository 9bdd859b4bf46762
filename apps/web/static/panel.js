// A panel's events, as its discussion and as the cast, the points and the vote beside it.
import { fill, h, section } from "./dom.js";
import { workings } from "./entry.js";
import { cite, prose, spaced } from "./prose.js";

const HUES = [205, 335, 150, 28, 268, 5, 182, 75];
const LATEST = 4; // turns that a point links to

export function panelView({ activity }) {
  const [list, drafts, cast, points, vote] = [h("div.turns"), h("div.turns"), h("div"), h("div"), h("div")];
  const openings = h("div.openings");
  const question = h("p.lead", { dir: "auto" });
  const entries = new Map(); // how to draw each turn, opening and finding, by the id that cites it
  const [speaking, said, opened, findings, ballots] = [new Map(), new Map(), new Map(), [], {}];
  let guests = [],
    latest = 0;

  const hue = (name) => HUES[guests.findIndex((guest) => guest.name === name) % HUES.length];
  const avatar = (name) =>
    h(hue(name) ? "span.avatar.seated" : "span.avatar", { "--hue": hue(name), "aria-hidden": true }, initials(name));
  const speech = (kind, name, label, ...body) =>
    h(
      `article.turn.${kind}`,
      { "--hue": hue(name) },
      avatar(name),
      h("div", {}, h("h3", {}, h("bdi", {}, name), " ", h("span.soft", {}, label)), body),
    );

  function put(id, draw) {
    entries.set(id, draw);
    const [old, element] = [document.getElementById(id), Object.assign(draw(), { id })];
    if (old) old.replaceWith(element);
    else list.append(element);
  }

  function hush(name) {
    for (const [speaker, draft] of speaking) {
      if (name && name !== speaker) continue;
      draft.remove();
      speaking.delete(speaker);
    }
  }

  const on = {
    cast(event) {
      guests = event.guests;
      question.textContent = event.question;
      const person = (who) =>
        h(
          "details.person",
          {},
          h(
            "summary",
            {},
            avatar(who.name),
            h(
              "span",
              {},
              h("b", {}, who.name),
              h("span.soft", {}, [who.role, who.affiliation].filter(Boolean).join(", ")),
            ),
          ),
          h("p.soft", { dir: "auto" }, who.description || "No more is known."),
        );
      fill(cast, section("cast", "Cast", [event.director, ...guests].map(person)));
      activity("The guests are thinking");
    },
    draft({ speaker, html }) {
      if (!speaking.has(speaker)) {
        speaking.set(
          speaker,
          drafts.appendChild(speech(hue(speaker) ? "guest.draft" : "director.draft", speaker, "", prose(""))),
        );
        activity(speaking.size > 1 ? "The guests are giving their openings" : `${speaker} is speaking`);
      }
      speaking.get(speaker).querySelector(".prose").replaceWith(prose(html));
    },
    turn({ turn, html }) {
      hush();
      latest = Math.max(latest, turn.turn);
      const label = turn.next_speaker ? `to ${turn.next_speaker} · turn ${turn.turn}` : `turn ${turn.turn}`;
      if (said.get(turn.turn) === html) return; // each resume replays all turns
      said.set(turn.turn, html);
      put(`turn-${turn.turn}`, () =>
        speech(turn.kind, turn.speaker, label, html ? prose(html) : h("p.soft", {}, "Passes."), workings(turn)),
      );
      activity(
        turn.next_speaker
          ? `${turn.next_speaker} is thinking`
          : latest > 1
            ? "The panel is thinking"
            : "The guests are thinking",
      );
    },
    opening({ opening, html }) {
      hush(opening.guest);
      opened.set(opening.guest, () => speech("guest", opening.guest, "opening", prose(html), workings(opening)));
      const drawn = guests
        .filter(({ name }) => opened.has(name))
        .map(({ name }, at) => {
          entries.set(`opening-${at + 1}`, opened.get(name));
          return Object.assign(opened.get(name)(), { id: `opening-${at + 1}` });
        });
      fill(
        openings,
        h("p.divider", {}, "Each guest answers alone, before hearing the others"),
        drawn,
        h("p.divider", {}, "They have now heard each other"),
      );
      if (!openings.parentNode) list.append(openings);
    },
    research: (event) => activity(`Looking up: ${event.question}`),
    finding({ finding, html }) {
      const number = findings.indexOf(finding.text) + 1 || findings.push(finding.text);
      put(`finding-${number}`, () =>
        h(
          "article.finding",
          {},
          h("h3", {}, finding.question, " ", h("span.soft", {}, `finding ${number}`)),
          prose(html),
          workings(finding),
        ),
      );
    },
    points(event) {
      const point = ({ text, status, turns }) =>
        h(
          "li",
          {},
          h("p", { dir: "auto" }, text),
          h(`span.tag.${status}`, {}, status),
          spaced(turns.slice(-LATEST).map((turn) => cite(`turn ${turn}`, { entry: `turn-${turn}` }))),
        );
      fill(
        points,
        event.points.length > 0 && section("points", "What it turns on", h("ul", {}, event.points.map(point))),
      );
    },
    vote({ when, ballots: given }) {
      ballots[when] = given;
      fill(vote, tally(ballots, avatar));
    },
  };

  return {
    on,
    question,
    growsAtTheEnd: true,
    record: section("record", "Discussion", list, drafts),
    side: [vote, points, cast],
    entry: (id) => entries.get(id)?.(),
    rest: () => hush(),
  };
}

function initials(name) {
  const words = name.split(/\s+/).filter(Boolean);
  const first = (word) => String.fromCodePoint(word.codePointAt(0)).toUpperCase();
  return (/^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]/u.test(name) ? words.slice(0, 2) : words.slice(0, 1))
    .map(first)
    .join("");
}

function tally({ before = {}, after }, avatar) {
  const now = after ?? before;
  const voters = (ballots, option) => Object.keys(ballots).filter((name) => ballots[name].option === option);
  const options = [...new Set([...Object.values(now), ...Object.values(before)].map((ballot) => ballot.option))];
  options.sort((one, other) => voters(now, other).length - voters(now, one).length);
  const bar = (option) => {
    const [votes, earlier] = [voters(now, option).length, voters(before, option).length];
    return h(
      "li",
      { "--share": votes / Object.keys(now).length },
      h("bdi", {}, option ?? "No vote"),
      h("span", {}, after && earlier !== votes && h("span.soft", {}, `${earlier} → `), h("b", {}, `${votes}`)),
    );
  };
  const reason = ([name, { option, reason: why }]) =>
    h(
      "li",
      {},
      avatar(name),
      h(
        "p",
        {},
        h("b", {}, `${name}: ${option ?? "no vote"}`),
        h(
          "span.soft",
          {},
          before[name]?.option !== option && before[name]?.option && `At first: ${before[name].option}. `,
          why,
        ),
      ),
    );
  return section(
    "vote",
    after ? "The vote, before → after" : "The vote, before the discussion",
    h("ul.bars", {}, options.map(bar)),
    h("details.reasons", {}, h("summary", {}, "Who voted how"), h("ul", {}, Object.entries(now).map(reason))),
  );
}
