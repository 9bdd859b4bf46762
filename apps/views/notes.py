"""An answer's citations, flags and charts become marks in its text, and the marks lead to notes."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from markdown_it.token import Token

from ...services.language import Language
from ...services.text import clip, one_line
from ...state.records import Claim, Mark, Query, Quote
from . import markup

if TYPE_CHECKING:
    from .charts import Chart

SIGNS = {"unsupported": "✗", "unconfirmed": "?"}
LONGEST_QUOTE = 400  # bytes
MOST_QUOTES = 4  # in one note
CHART_ROWS = 24  # more make no small table
ENTRY = re.compile(r"\b(?:turn|task|opening|finding)s? ?#?\d", re.IGNORECASE)
PLACE_ALONE = re.compile(r"[^\d\s]{0,7} ?#?\d[\d\W]*(?:(?:and|to)[\d\W]+)*[^\W\d]{0,3}")
# After these, a citation is a word of its sentence or all of its cell, and a bare mark would leave a gap.
LEAD_IN = re.compile(
    r"(?:(?:\n[->*\s—]*|\||:[*_]*)|\b(?:see|see also|per|according to)) *\Z|,\"?\Z", re.IGNORECASE
)
POINTER = re.compile(r"[ ,]*[*_]*\b(?:see|see also|sources?:)[*_]* *\Z| *\Z", re.IGNORECASE)
BEFORE_A_STOP = re.compile(rf"(?P<marks>(?:{markup.MARK.pattern})++)(?P<stop>[.,;:](?![^\s*⟦])|[。、])")


@dataclass(eq=False)
class Note:
    """Of a cited place, or with a `status` of a claim."""

    number: int = 0
    source: str = ""  # such as "lease.md, Fees, § 4.2, line 12"
    place: Mapping[str, Any] = field(default_factory=dict)
    query: Query | None = None
    status: str | None = None
    why: str = ""
    quotes: list[Quote] = field(default_factory=list)


@dataclass(frozen=True)
class Reference:
    note: Note
    claim: int | None  # counted from 1
    flag: str = ""  # such as "✗ unsupported"


@dataclass(frozen=True)
class Figure:
    chart: "Chart | None"
    words: str  # in the place of the picture


class Annotated:
    """`text` has a placeholder for each of `marks`.

    Without `citations`, as in a speech or an older run, they stay as written and each claim has a note.
    """

    def __init__(
        self,
        answer: str,
        claims: Sequence[Claim] = (),
        citations: Sequence[Mark] | None = None,
        queries: Sequence[Query] = (),
        language: Language | None = None,
        with_entries: bool = False,
    ) -> None:
        self.say = (language or Language(None, None)).say
        self.marks: list[Reference | Figure] = []
        self._answer, self._claims, self._with_entries = answer, claims, with_entries
        self._queries = {query["id"]: query for query in queries}
        self._notes: dict[str, Note] = {}
        spans = [*_spans(answer, claims, are_placed=citations is not None)]
        edits = [*self._cited(citations or (), spans), *self._flagged(spans, citations is None)]
        pieces, cursor = [], 0
        for start, end, words in sorted(edits, key=lambda edit: edit[1]):
            pieces += [markup.clean(answer[cursor:start]), words]
            cursor = end
        self.as_written = "".join(pieces) + markup.clean(answer[cursor:])  # with its blocks of code untouched
        self.text = BEFORE_A_STOP.sub(r"\g<stop>\g<marks>", self._with_blocks(self.as_written))
        self.prose = self.text = re.sub(r"[^\n|]+", self._without_repeats, self.text)
        self.notes = [*dict.fromkeys(reference.note for reference in self.references(self.text))]
        for number, note in enumerate(self.notes, 1):
            note.number = number

    @cached_property
    def queries(self) -> list[Query]:
        """Those that are cited or drawn."""
        cited = {note.query["id"] for note in self.notes if note.query}
        cited |= {quote.get("query") for claim in self._claims for quote in claim["evidence"]}
        return [query for number, query in self._queries.items() if number in cited]

    def references(self, text: str) -> list[Reference]:
        marks = (self.marks[int(number)] for number in markup.MARK.findall(text))
        return [mark for mark in marks if isinstance(mark, Reference)]

    def tokens(self, top_heading: int = 2, text: str | None = None) -> list[Token]:
        return markup.tokens(self.text if text is None else text, self.marks, top_heading)

    def markdown(self, top_heading: int = 2, mark: str = "[^{}]", text: str | None = None) -> str:
        return self.spelled(markup.inert(self.text if text is None else text, top_heading), mark)

    def spelled(self, text: str, mark: str = "[{}]", flag: str = " **[{}]**", with_rows: bool = True) -> str:
        """With characters in the place of each placeholder."""

        def spell(found: re.Match[str]) -> str:
            each = self.marks[int(found[1])]
            if isinstance(each, Figure) and not with_rows:
                return each.words
            if isinstance(each, Figure):
                indent = re.sub("[^>]", " ", text[text.rfind("\n", 0, found.start()) + 1 : found.start()])
                return self._without_picture(each).replace("\n", f"\n{indent}")
            words = flag.format(each.flag) * bool(each.flag) + mark.format(each.note.number)
            # Next to these it would become a link or a picture.
            before, after = text.endswith("!", 0, found.start()), text.startswith("(", found.end())
            return " " * (before and not each.flag) + words + " " * after

        return markup.MARK.sub(spell, text)

    def heading_of(self, note: Note) -> str:
        return f"{self.say(note.status).capitalize()}." if note.status else note.source

    def quotes_of(self, note: Note) -> list[tuple[str, str]]:
        """The first few, in the source's order: the words, and their place where nothing else gives it."""
        found: dict[str, Quote] = {}
        for quote in note.quotes:
            words = _quoted(quote["quote"])
            is_in_the_text = not note.status and words.rstrip(".") in self._answer
            is_new = (
                words and not is_in_the_text and not any(words in other for other in (note.source, *found))
            )
            if is_new and len(found) < MOST_QUOTES:
                found = {other: each for other, each in found.items() if other not in words} | {words: quote}

        def where(words: str, quote: Quote) -> str:
            if note.status:
                return self.place([quote])
            title, _, clause = quote.get("heading", "").partition("§ ")
            if clause:
                return "" if words.startswith(clause) or f"§ {clause}," in note.source else f"§ {clause}"
            return "" if title in note.source else title

        ordered = sorted(found.items(), key=lambda each: each[1].get("line", 0) * (not note.status))
        return [(clip(words, LONGEST_QUOTE), where(words, quote)) for words, quote in ordered]

    def sentence(self, note: Note) -> str:
        """All of a note, as plain text."""
        quotes = [f"“{words}”" + f" ({place})" * bool(place) for words, place in self.quotes_of(note)]
        if note.status:
            return " ".join(filter(None, (self.heading_of(note), note.why, *quotes)))
        if note.query:
            return self.say("Worked out from {}", note.source)
        return f"{note.source}: {' '.join(quotes)}" if quotes else note.source

    def place(self, places: Sequence[Mapping[str, Any]], heading: str | None = None) -> str:
        """Places in one source, such as "lease.md, Fees, § 4.2, lines 12-14"."""
        first = places[0]
        if "query" in first:
            return ", ".join(dict.fromkeys((self._name(first), self.say("query {}", first["query"]))))
        parts = [self._name(first), heading or (first.get("heading") if len(places) == 1 else None)]
        if unit := next((unit for unit in ("page", "line") if first.get(unit)), None):
            spans = ", ".join(
                "–".join(map(str, dict.fromkeys((each[unit], each.get("last", each[unit])))))
                for each in places
                if unit in each
            )
            parts.append(self.say(f"{unit} {{}}" if spans.isdigit() else f"{unit}s {{}}", spans))
        parts.append(self.say("read by OCR") if any(each.get("ocr") for each in places) else None)
        return ", ".join(filter(None, parts))

    def _name(self, place: Mapping[str, Any]) -> str:
        if "query" in place:
            documents = self._queries.get(place["query"], {}).get("documents", [])
            extracted = self.say("the values that were extracted from the documents")
            documents = {extracted if re.fullmatch(r"extracted\w*", name) else name: 0 for name in documents}
            return "; ".join(documents) if 0 < len(documents) <= 3 else self.say("query {}", place["query"])
        name = place.get("document") or place.get("url") or place.get("entry")
        return name or self.say("the tool {}", place.get("tool"))

    def _add(self, mark: Reference | Figure) -> str:
        self.marks.append(mark)
        return markup.placeholder(len(self.marks) - 1)

    def _reference(self, places: Sequence[Mapping[str, Any]], number: int | None) -> str:
        claim = self._claims[number - 1] if number else None
        evidence = claim["evidence"] if claim and claim["status"] == "supported" else []
        quotes = [q for q in evidence if any(_holds(place, q) for place in places) and q["quote"][:1] != "#"]
        place = {key: value for key, value in places[0].items() if key not in ("start", "end", "quote")}
        key = self.place([{**each, "heading": None, "ocr": False} for each in places])
        note = self._notes.setdefault(key, Note(place=place, query=self._queries.get(place.get("query", 0))))
        note.quotes += quotes[:1]  # the most telling; the record has the rest
        # A page or a long range has many clauses, and the quotes tell which is meant.
        headings = {quote.get("heading") for quote in note.quotes}
        note.source = self.place(places, headings.pop() if len(headings) == 1 else None)
        if place.keys() == {"document"} and not note.quotes:  # as over a column, whose cells have no marks
            found = (q for c in self._claims if c["status"] == "supported" for q in c["evidence"])
            clauses = {
                q.get("heading", "").partition("§ ")[2]: q.get("line", 0) for q in found if _holds(place, q)
            }
            listed = ", ".join(filter(None, sorted(clauses, key=clauses.__getitem__)))
            note.source += f", § {listed}" * bool(listed)
        return self._add(Reference(note, number))

    def _cited(self, citations: Sequence[Mark], spans: Sequence[tuple[int, int, int]]) -> Iterator[Any]:
        answer, previous, is_named = self._answer, 0, False
        for (start, end), together in groupby(citations, lambda each: (each["start"], each["end"])):
            cited = [*together]
            around = [span for span in spans if span[0] < end and start <= span[1]]
            _, claim_end, number = min(around, key=lambda s: s[1] - s[0], default=(0, 0, None))
            entries = [each["entry"] for each in cited if "entry" in each]
            if start < previous or not all(map(ENTRY.search, entries)):
                continue
            places: list[Mapping[str, Any]] = [each for each in cited if "entry" not in each]
            if answer[start] not in "[(【" or (answer[start - 1 : start + 1] == "](" and "url" in cited[0]):
                if number and self._claims[number - 1]["evidence"]:  # an address stays, as it is a link
                    yield claim_end, claim_end, self._reference(places, number)
                continue
            if not places and number and self._claims[number - 1]["status"] == "supported":
                # A task is no evidence, but what it was traced to is.
                places = [q for q in self._claims[number - 1]["evidence"] if not {"entry", "tool"} & {*q}]
            sources = defaultdict(list)
            for place in places:
                sources[place.get("query") or self._name(place)].append(place)
            before = answer[max(previous, start - 40) : start]
            follows = previous > 0 and not before.strip(" ,;") and start - previous < 3
            is_named = is_named if follows else bool(LEAD_IN.search("\n" * (start == 0) + before))
            words = ("," if is_named else "").join(
                f" {markup.literal(self._name(own[0]))}" * is_named + self._reference(own, number)
                for own in sources.values()
            )
            words = ";" * (follows and is_named and bool(words)) + words
            words += "".join(f" [{entry}]" for entry in entries if self._with_entries)
            words += f" ({aside})" if (aside := _aside(answer[start + 1 : end - 1], cited)) else ""
            kept = "" if follows else before.rstrip(" ") if words else POINTER.sub("", before, 1)
            if not follows and (start == 0 or kept.endswith(("\n", "("))):
                kept, words = before if words else kept, words.lstrip()
            yield start - len(before) + len(kept), end, words
            previous = end

    def _flagged(self, spans: Sequence[tuple[int, int, int]], is_old: bool) -> Iterator[Any]:
        ends = {number: end for _, end, number in spans}
        for number, claim in enumerate(self._claims, 1):
            if (status := claim["status"]) in SIGNS or is_old:
                quotes = [q for q in claim["evidence"] if self._with_entries or is_old or "entry" not in q]
                # What is unconfirmed has no words for it, and near misses would read as if it had.
                quotes = quotes if self._with_entries or is_old else quotes[: 2 * (status == "unsupported")]
                note = Note(status=status, why=one_line(claim.get("why") or ""), quotes=quotes)
                note = self._notes.setdefault(self.sentence(note), note)
                flag = f"{SIGNS[status]} {self.say(status)}" if status in SIGNS else ""
                end = ends.get(number, len(self._answer))
                again = "" if number in ends else f"\n\n“{markup.literal(claim['text'])}”"
                yield end, end, again + self._add(Reference(note, number, flag))

    def _without_repeats(self, paragraph: re.Match[str]) -> str:
        """Of marks in a row that lead to the same note, the last stands for all."""
        text, marks = paragraph[0], [*markup.MARK.finditer(paragraph[0])]
        for first, second in pairwise(marks):
            this, following = self.marks[int(first[1])], self.marks[int(second[1])]
            if isinstance(this, Figure) or isinstance(following, Figure):
                continue
            if this.note is following.note and not this.note.status:
                text = text.replace(first[0], "")
        return text

    def _with_blocks(self, text: str) -> str:
        """A chart takes the place of its block, and no mark is left inside code."""
        if "chart" not in text.lower() and not self.marks:
            return text
        lines = text.split("\n")
        for node in reversed(markup.blocks(text)):
            if node.type not in ("fence", "code_block") or not node.map:
                continue
            first, last = node.map
            lead = lines[first].partition(node.markup)[0] if node.markup else ""
            kind, code = node.info.strip().lower(), markup.MARK.sub("", node.content)
            if kind == "chart":
                new = " ".join(
                    [self._figure(code), *map(self._after_code, markup.MARK.finditer(node.content))]
                )
            elif not markup.MARK.search(block := "\n".join(lines[first:last])):
                continue
            elif kind in ("csv", "tsv") and (rows := _rows(node.content)):
                new = markup.table([[_literal(cell) for cell in row] for row in rows])
            else:
                listed = (self._after_code(found) for found in markup.MARK.finditer(block))
                new = f"{markup.fence(code, kind if kind.isalnum() else '')}\n\n{' '.join(listed)}"
            indent = re.sub("[^>]", " ", lead)
            gap = [indent] * (lead == indent and first > 0 and bool(lines[first - 1].strip()))
            end = [indent] * any(line.strip() for line in lines[last : last + 1])
            lines[first:last] = [*gap, lead + new.replace("\n", f"\n{indent}"), *end]
        return "\n".join(lines)

    def _after_code(self, found: re.Match[str]) -> str:
        mark = self.marks[int(found[1])]
        assert isinstance(mark, Reference)
        words = f"“{self._claims[mark.claim - 1]['text']}”" if mark.claim else mark.note.source
        return markup.literal(words) + found[0]

    def _figure(self, block: str) -> str:
        from ...services.charts import BadChart
        from .charts import chart, outline

        if not self._queries and (words := outline(block)):
            return self._add(Figure(None, words))
        try:
            drawn = chart(block, self._queries)
        except BadChart as error:
            return self._add(Figure(None, f"{self.say('A chart could not be drawn.')} {error}"))
        place = {"query": drawn.spec.query}
        source = (
            f"*{self.say('Source')}: {markup.literal(self._name(place))}*{self._reference([place], None)}"
        )
        return f"{self._add(Figure(drawn, drawn.description))}\n\n{source}"

    def _without_picture(self, figure: Figure) -> str:
        if not figure.chart or len(rows := figure.chart.rows) > CHART_ROWS + 1:
            return markup.literal(figure.words)
        title = f"**{markup.literal(title)}**\n\n" if (title := figure.chart.spec.title) else ""
        right = [at > 0 for at in range(len(rows[0]))]
        return title + markup.table([[*map(markup.literal, row)] for row in rows], right)


def csv_rows(text: str) -> tuple[list[list[str]], str]:
    """With the separator, which is the one that the header has most of."""
    header = re.sub(r'"[^"]*"', "", text).lstrip().partition("\n")[0]
    separator = max(",;\t", key=header.count)
    read = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return [row for row in read if row], separator


def _rows(text: str) -> list[list[str]]:
    """Empty unless they make a table."""
    try:
        rows, _ = csv_rows(text)
    except csv.Error:
        return []
    return rows if len({*map(len, rows)}) == 1 else []


def _literal(cell: str) -> str:
    marks = "".join(found[0] for found in markup.MARK.finditer(cell))
    return markup.literal(markup.MARK.sub("", cell)) + marks


def _spans(answer: str, claims: Sequence[Claim], are_placed: bool) -> Iterator[tuple[int, int, int]]:
    """Where each claim starts and ends, and its number."""
    cursor = 0
    for number, claim in enumerate(claims, 1):
        if are_placed and "start" in claim and "end" in claim:
            start, words = claim["start"], answer[claim["start"] : claim["end"]]
        else:
            words = claim["text"].strip()
            start = after if (after := answer.find(words, cursor)) >= 0 else answer.find(words)
        if words and start >= 0:
            cursor = start + len(words)
            # What follows a row's last bar is no part of the table.
            yield start, start + len(re.sub(r"(?<!\\)\|$", "", words.rstrip()).rstrip()), number


def _holds(place: Mapping[str, Any], quote: Quote) -> bool:
    if any(place.get(key) != quote.get(key) for key in ("document", "url", "query")):
        return False
    units = (unit for unit in ("page", "line") if unit in place and unit in quote)
    below = quote["quote"].count("\n")  # a quote is placed by its first line
    return all(
        place[unit] - below * (unit == "line") <= quote.get(unit, 0) <= place.get("last", place[unit])
        for unit in units
    )


def _quoted(words: str) -> str:
    """On one line, without the stars of bold type, and a table's row without its bars."""
    words = re.sub(r"(?<![\w*])\*\*(?=\S)(.+?)\*\*", r"\1", one_line(markup.clean(words)))
    return " · ".join(map(str.strip, words.strip("|").split("|"))) if words.count("|") > 1 else words


def _aside(inside: str, cited: Sequence[Mark]) -> str:
    """The words that share a citation's brackets, as in (lease.md, line 3; in winter only)."""
    names = [each.get("url") or PurePath(each.get("document", "")).stem for each in cited]
    known = re.compile(
        "|".join([ENTRY.pattern, r"quer(?:y|ies) ?#?\d", *map(re.escape, filter(None, names))]), re.I
    )
    parts = [part.strip() for part in known.sub("\0", markup.clean(inside)).split(";")]
    if len(parts) == 1:
        return ""
    return "; ".join(part for part in parts if "\0" not in part and not PLACE_ALONE.fullmatch(part))
