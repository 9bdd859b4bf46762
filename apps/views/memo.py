"""An answer as it is sent: its title, its text with small marks, one line of coverage and checks, and notes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...services.language import PHRASES, Language
from ...state.records import Answer, Gap, Query
from . import markup
from .answer import html
from .notes import SIGNS, Annotated, Note

if TYPE_CHECKING:
    from ...runs.saved import Saved

TITLE = re.compile(r"\s*# +(\S.*)\n*")
CAPS = {"budget", "max_tasks", "step_limit"}
MOST_NAMES = 5
CAVEATS: dict[Gap, str] = {
    "limit": "The work was cut short by a limit, so this answer may be incomplete.",
    "unwritten": "No answer was written. This is a list of the results so far, put together by code.",
    "part": "A part of this answer is missing.",
    "open": "Some of the work is still open.",
}


class Memo(Annotated):
    def __init__(
        self,
        answer: Answer,
        queries: Sequence[Query] = (),
        language: Language | None = None,
        with_entries: bool = False,
        states_facts: bool = True,
    ) -> None:
        """`with_entries` keeps the citations of turns and tasks."""
        self.record, self._states_facts = answer, states_facts and "claims" in answer
        self.claims = answer.get("claims", [])
        self.language = language or Language.of(answer["question"])
        text, citations = answer["answer"], answer.get("citations")
        super().__init__(text, self.claims, citations, queries, self.language, with_entries)
        own = TITLE.match(self.text)
        self.heading = f"# {own[1] if own else markup.literal(answer['question'])}"
        self.text = self.text[own.end() if own else 0 :]
        self.title = (
            self.spelled(markup.plain(own[1]), "", " [{}]") if own else " ".join(answer["question"].split())
        )

    @classmethod
    def of(cls, saved: "Saved", answer: Answer | None = None, with_entries: bool = False) -> "Memo":
        """Of a run's latest answer, unless an earlier one is given."""
        setup = saved.state.setup
        answer = answer or saved.answer or Answer(question=saved.run.subject, answer="", vote=None)
        language = Language.of(answer["question"], setup.language)
        states_facts = (
            bool(answer["answer"]) and getattr(setup, "purpose", None) != "show" and not is_table(saved)
        )
        return cls(answer, saved.state.queries, language, with_entries, states_facts)

    @cached_property
    def coverage(self) -> str:
        """One line: what was read, and what was checked."""
        return " ".join([*self._read(), *self._checked()])

    @cached_property
    def caveats(self) -> list[str]:
        """Why the answer is less than was asked for."""
        gaps = [*self.record.get("gaps", []), *["limit"] * (self.record.get("stop_reason") in CAPS)]
        return [self.say(words) for gap, words in CAVEATS.items() if gap in gaps]

    @property
    def appendix(self) -> str:
        """For the full record. The flags and the line of coverage take the place of its checks."""
        if "citations" not in self.record:
            return self.record.get("appendix", "")
        parts = re.split(r"^## (.*)\n", self.record.get("appendix", ""), flags=re.MULTILINE)
        sections, checks = zip(parts[1::2], parts[2::2], strict=True), ["Checks", *PHRASES["Checks"]]
        return "".join(f"## {name}\n{body}" for name, body in sections if name not in checks)

    def footnotes(self, prefix: str = "") -> str:
        return "\n".join(f"[^{prefix}{note.number}]: {self._footnote(note)}" for note in self.notes)

    def _footnote(self, note: Note) -> str:
        # Markdown has no list of the queries, so a query's number would lead nowhere.
        words = self.sentence(note).removesuffix(f", {self.say('query {}', note.place.get('query'))}")
        # To a renderer without footnotes, one word or a word and an aside would define a link.
        is_link = re.fullmatch(r"\S+( [\"'(].*[\"')])?", " ".join(words.split()))
        return markup.literal(f"{self.say('Source')}: {words}." if is_link else words)

    def _read(self) -> list[str]:
        if not (coverage := self.record.get("coverage")):
            return []
        say, total, said = self.say, coverage["documents"], []
        if coverage["read"] < total or coverage["left_out"]:
            said.append(
                say("Documents read in full: {} of {}.", coverage["read"], total + len(coverage["left_out"]))
            )
        elif total:
            few = {1: "The document was read in full.", 2: "Both documents were read in full."}
            said.append(say(few.get(total, "All {} documents were read in full."), total))
        if coverage["partly"]:
            said.append(say("Read in part: {}.", coverage["partly"]))
        left_out = [each["name"] for each in coverage["left_out"]]
        for words, names in (("Not read: {}.", coverage["unread"]), ("Left out: {}.", left_out)):
            listed, more = ", ".join(names[:MOST_NAMES]), len(names) - MOST_NAMES
            said += [say(words, say("{} and {} more", listed, more) if more > 0 else listed)] * bool(names)
        return said

    def _checked(self) -> list[str]:
        say, total, counts = self.say, len(self.claims), Counter(claim["status"] for claim in self.claims)
        if not total:
            return [say("Nothing here was checked against a source.")] * self._states_facts
        if flags := ", ".join(say(f"{{}} {status}", counts[status]) for status in SIGNS if counts[status]):
            words = "Claims supported by their sources: {} of {}. Marked in the text: {}."
            return [say(words, counts["supported"], total, flags)]
        return [say("The figures and cited facts were checked against the sources.")]


def is_table(saved: "Saved") -> bool:
    """An extraction with no question has its table for an answer."""
    return saved.run.kind == "extract" and not (saved.state.setup.question or saved.follow_up)


def memo_markdown(saved: "Saved", answer: Answer | None = None) -> str:
    """The clean memo, as `--output x.md` saves it: for the clipboard, and for another program."""
    memo = Memo.of(saved, answer)
    parts = [
        memo.markdown(1, text=memo.heading),
        *(f"> **{markup.literal(caveat)}**" for caveat in memo.caveats),
        memo.markdown().strip("\n"),
        memo.coverage and f"---\n\n*{markup.literal(memo.coverage)}*",
        memo.footnotes(),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def memo_data(
    saved: "Saved",
    answer: Answer | None = None,
    prefix: str = "",
    top_heading: int = 3,
    anchors: Collection[str] = (),
) -> dict[str, Any]:
    """The memo for the web app, as JSON. All but `html` is plain text.

    In `html`, a mark is `sup > a.note`, a flag is `mark > a.flag.unsupported` or `.unconfirmed`, and a chart is
    `span.figure > svg.chart`. Marks and flags link to `#note-{id}`. They have `data-note`, which is that id,
    and where these are known `data-claim` (`prefix` and the claim's number, from 1) and the place:
    `data-document` with `data-page` or `data-line` and `data-last`, or `data-query`, or `data-url`.
    Turns and tasks are cited only if there are `anchors`, such as "turn-3", to link to.
    """
    memo = Memo.of(saved, answer, with_entries=bool(anchors))
    notes = [
        {
            "id": f"{prefix}{note.number}",
            "number": note.number,
            "text": memo.sentence(note),
            "heading": memo.heading_of(note),
            "status": note.status,
            "why": note.why,
            "place": note.place,
            "quotes": note.quotes,
            "query": note.query,
        }
        for note in memo.notes
    ]
    return {
        "title": memo.title,
        "html": html(memo, memo.tokens(top_heading), anchors, prefix),
        "coverage": memo.coverage,
        "caveats": memo.caveats,
        "notes": notes,
    }
