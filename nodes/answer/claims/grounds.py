"""What a statement's citations lead to: through turns and tasks, down to documents, pages and tool outputs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from typing import Any, Literal

from ....services.retrieval import Excerpt, Library, match
from ....services.tables import as_text
from ....services.text import sentences, size
from ....services.tools import LOCAL_TOOLS
from ....state.records import Quote, ToolCall
from ...common.calls import Calls
from ...common.citations import Addresses, Citation, Entry, doubt, heading
from .figures import Figures, figures_in, in_digits
from .quotes import Wording
from .statements import Statement, blanked, statements_in

MARGIN = 2  # lines; a model sees a passage's range, and has to count to cite one line of it
LARGE = 300_000  # bytes; of more than this, even code reads only the best passages
BEST_PASSAGES = 40
MOST_CHARACTERS = 10**9  # all that there are
MOST_FOLLOWED = 20  # turns and tasks behind one citation
LONGEST_QUOTE = 400  # characters on each side of what a quote is for
CONDITION = re.compile(
    r"(?:[<>=]|\b(?:between|and|limit|in|like|interval|date)\b)[ ('%]*+([\d.,' :-]++)", re.IGNORECASE
)

Kind = Literal["document", "url", "tool", "query", "entry", "user"]


@dataclass(eq=False)
class SourceText:
    """Text that a claim may rest on. What is worked out from it is kept, as many claims cite the same."""

    kind: Kind
    excerpt: Excerpt
    home: Library | None = None  # of a document or a page that was read
    is_sample: bool = False  # one of the best passages, which stand for sources too large to read

    @property
    def is_placed(self) -> bool:
        """In a document or a page that was read."""
        return bool(self.excerpt.line or self.excerpt.page)

    @cached_property
    def size(self) -> int:
        return size(self.excerpt.text)

    @cached_property
    def figures(self) -> Figures:
        return figures_in(self.excerpt.text, delimited=self.excerpt.document.lower().endswith(".csv"))

    @cached_property
    def framing(self) -> Figures:
        """Those of its name, its heading and its table's header, or of its query's conditions."""
        name, context = self.excerpt.document, self.excerpt.context
        return Figures(
            in_digits(" ; ".join(CONDITION.findall(context)) if self.kind == "query" else f"{name} {context}")
        )

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.excerpt.text)

    @cached_property
    def library(self) -> Library:
        name, text, line = self.excerpt.document, self.excerpt.text, self.excerpt.line
        return Library([{"name": name, "text": text, "page": self.excerpt.page, "line": line}])

    def quotes(self, words: str) -> list[Quote]:
        """In the source's own spelling, and only if it holds them."""
        return [self.quote(*span) for span in self.wording.find(words)]

    def around(self, at: int) -> Quote:
        """The sentence or the row that holds this place."""
        text = self.excerpt.text
        start = max(text.rfind("\n", 0, at) + 1, at - LONGEST_QUOTE)
        line = text[start : at + LONGEST_QUOTE].partition("\n")[0]
        for sentence in [line] if "|" in line else sentences(line):
            if start + len(sentence) > at:
                return self.quote(start, start + len(sentence))
            start += len(sentence)
        return self.quote(at, at)

    def quote(self, start: int, end: int) -> Quote:
        excerpt = self.excerpt
        if excerpt.text[end : end + 1] in tuple(".!?。"):
            end += 1
        quote = Quote(quote=excerpt.text[start:end].strip())
        if self.kind == "query":
            quote["query"] = int(excerpt.document.split()[-1])
        else:
            quote["entry" if self.kind == "user" else self.kind] = excerpt.document
        if excerpt.page:
            quote["page"] = excerpt.page
        elif excerpt.line and self.kind == "document":
            quote["line"] = excerpt.line + excerpt.text.count("\n", 0, start)
        if self.home and (place := quote.get("page") or quote.get("line")):
            if under := heading(self.home, excerpt.document, place, place, quote["quote"]):
                quote["heading"] = under
            if (excerpt.document, excerpt.page) in self.home.scanned:
                quote["ocr"] = True
        return quote


@dataclass
class Grounds:
    cited: list[SourceText] = field(default_factory=list)  # the very places
    near: list[SourceText] = field(default_factory=list)  # with their margins, for the checker to read
    around: list[SourceText] = field(default_factory=list)  # the whole documents that they are in
    said: list[SourceText] = field(default_factory=list)  # turns and results: a model's words, and no proof
    unsourced: list[Figures] = field(default_factory=list)  # what those state with no citation

    def __iadd__(self, other: "Grounds") -> "Grounds":
        for name in ("cited", "near", "around", "said", "unsourced"):
            setattr(self, name, [*dict.fromkeys([*getattr(self, name), *getattr(other, name)])])
        return self


class Tracer:
    def __init__(self, calls: Calls[Any], used: Sequence[ToolCall]) -> None:
        """`used` are the writer's own calls of tools."""
        self.evidence, self.record = calls.evidence, {**calls.record, "answer": Entry("", tool_calls=used)}
        self.addresses = Addresses(calls.evidence, self.record, calls.given)
        self.user = SourceText(
            "user", Excerpt("the user", "\n".join(dict.fromkeys(filter(None, calls.given))))
        )
        self._place, self._entry, self._ground = cache(self._place), cache(self._entry), cache(SourceText)
        self._query = cache(self._query)

    def doubt(self, citation: Citation) -> str | None:
        if citation.kind == "address":
            return None if citation.name in self.addresses else "no tool gave that address"
        return doubt(citation, self.evidence, self.record)

    def follow(self, statement: Statement) -> Grounds:
        grounds, waiting, seen = Grounds(), [*statement.citations], set()
        for citation in waiting:
            if str(citation) in seen or self.doubt(citation):
                continue
            seen.add(str(citation))
            if citation.kind != "entry":
                grounds += self._source(citation)
            elif len(grounds.said) < MOST_FOLLOWED:
                own, further = self._entry(citation.name)
                grounds += own
                waiting += further
        if grounds.said:
            # A model that has the documents before it does not always cite them.
            uncited = [] if grounds.near else self.everything
            grounds += Grounds(uncited, uncited, self.everything)
        for places in (grounds.cited, grounds.near, grounds.around):
            places[:] = self._narrowed(places, statement.words)
        return grounds

    def anywhere(self, statement: Statement) -> list[SourceText]:
        """For what cites nothing: the queries, what tools gave, and the documents."""
        outputs = (ground for entry in self.record.values() for ground in self._outputs(entry))
        queries = (
            self._query(number) for number, query in self.evidence.queries.items() if query["documents"]
        )
        return [
            *queries,
            *outputs,
            *self._narrowed(self.everything, f"{statement.labels} {statement.words}", BEST_PASSAGES // 5),
        ]

    @cached_property
    def everything(self) -> list[SourceText]:
        names = (*self.evidence.documents.sizes, *self.evidence.pages.names)
        return [ground for name in names for ground in self._place(name, None, None)]

    def _narrowed(
        self, grounds: Sequence[SourceText], words: str, most: int = BEST_PASSAGES
    ) -> list[SourceText]:
        """By the run's own index, which is there already."""
        if sum(ground.size for ground in grounds if ground.is_placed) <= LARGE:
            return [*grounds]
        known = {g.excerpt.document: g for g in grounds if g.is_placed}
        libraries = [library for library in (self.evidence.documents, self.evidence.pages) if library]
        found = (passage for _, passage in _ranked(libraries, words) if passage.document in known)
        passages = (
            self._ground(known[p.document].kind, p, known[p.document].home, True) for p in islice(found, most)
        )
        return [*(ground for ground in grounds if not ground.is_placed), *passages]

    def _source(self, citation: Citation) -> Grounds:
        if citation.kind == "query":
            return Grounds([self._query(citation.number)], [self._query(citation.number)])
        if not (found := self.evidence.find(citation.name)):
            outputs = self.addresses.outputs(citation.name)
            grounds = [self._ground("url", Excerpt(citation.name, output)) for output in outputs]
            return Grounds(grounds, [*grounds])
        name, first, last = found[1], citation.first, citation.last
        margin = MARGIN * (citation.unit == "line" and (last or 0) - (first or 0) < MARGIN)
        near = self._place(name, first and max(1, first - margin), last and last + margin)
        return Grounds([*self._place(name, first, last)], [*near], [*self._place(name, None, None)])

    def _place(self, name: str, first: int | None, last: int | None) -> list[SourceText]:
        library = self.evidence.documents if name in self.evidence.documents.names else self.evidence.pages
        kind = "document" if library is self.evidence.documents else "url"
        return [
            self._ground(kind, excerpt, library)
            for excerpt in library.excerpts(name, first, last, MOST_CHARACTERS)
        ]

    def _query(self, number: int) -> SourceText:
        """All the rows that are kept, without the digits that the SQL itself may have put there."""
        query = self.evidence.queries[number]
        own = [column in query["literal_columns"] for column in query["columns"]]
        rows = [
            [
                re.sub(r"\d", "#", str(value)) if is_own else value
                for value, is_own in zip(row, own, strict=True)
            ]
            for row in query["rows"]
        ]
        masked = query.copy()
        masked["rows"] = rows
        text = as_text(masked, len(rows), MOST_CHARACTERS)
        text += f"\n{query['row_count']:,} rows in all." * (query["row_count"] > 1)
        context = f"SQL: {query['sql']}"
        if any(own):
            context += f"\nThe SQL's own values, which prove nothing: {', '.join(query['literal_columns'])}"
        return SourceText("query", Excerpt(f"query {number}", text, context=context))

    def _outputs(self, entry: Entry) -> list[SourceText]:
        calls = (call for call in entry.tool_calls if not call["failed"] and call["name"] not in LOCAL_TOOLS)
        return [self._ground("tool", Excerpt(call["name"], call["output"])) for call in calls]

    def _entry(self, name: str) -> tuple[Grounds, list[Citation]]:
        entry = self.record[name]
        statements, outputs = statements_in(entry.text, self.evidence), self._outputs(entry)
        sourced = (s for s in statements if any(citation.kind != "entry" for citation in s.citations))
        rest = blanked(entry.text, ((s.start, s.end) for s in sourced))
        said = SourceText("entry", Excerpt(name, entry.text))
        grounds = Grounds(outputs, [*outputs], [], [said], [figures_in(re.sub(r"\[[^\[\]]*+\]", "", rest))])
        return grounds, [citation for statement in statements for citation in statement.citations]


def best(grounds: Sequence[SourceText], words: str, room: int) -> Iterator[tuple[SourceText, Excerpt]]:
    """The passages that share most with these words, the best first."""
    filled = [ground for ground in grounds if ground.library]
    for at, passage in _ranked([ground.library for ground in filled], words):
        if (room := room - size(passage.text) - 50) < 0:
            break
        yield filled[at], passage


def _ranked(libraries: Sequence[Library], words: str) -> list[tuple[int, Excerpt]]:
    """Each passage, with the number of its library."""
    indexes = [library.keywords for library in libraries]
    passages = [(at, passage) for at, index in enumerate(indexes) for passage in index.passages]
    return [passages[at] for at in (-match(indexes, words)[0]).argsort(kind="stable")] if passages else []
