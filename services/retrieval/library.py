"""A set of documents: whole, as a list, by page or line, and ready for search."""

import threading
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

from ...state.limits import is_table
from ...state.records import Range
from ..tables import Tables
from ..text import size
from .document import Document, Entry
from .excerpt import Excerpt
from .keywords import Keywords

SMALL_TABLE = 12_000  # characters


class Library:
    """All the work is done on first use and then kept, so keep the library too."""

    def __init__(self, documents: Sequence[Mapping[str, Any]]) -> None:
        """An entry with "types" is an extracted table. It can be queried, and is no document."""
        self.documents = [given for given in documents if "types" not in given]
        self.extracted = [given["name"] for given in documents if "types" in given]
        self._entries: dict[str, list[Entry]] = {}
        for given in self.documents:
            entry = Entry(given.get("text") or "", given.get("page"), given.get("line"))
            self._entries.setdefault(given["name"], []).append(entry)
        self._given, self._opened = documents, dict[str, Document]()
        self.lengths = {
            name: sum(len(each.text) for each in entries) for name, entries in self._entries.items()
        }
        self.characters = sum(self.lengths.values())
        self.table_names = [*dict.fromkeys(given["name"] for given in documents if is_table(given))]
        # These are described and queried. A few of their rows would pass for all.
        self.large_tables = {name for name in self.table_names if self.lengths.get(name, 0) > SMALL_TABLE}
        self.scanned = {(given["name"], given.get("page")) for given in documents if given.get("ocr")}
        self._keywords: Keywords | None = None
        self._indexing = threading.Lock()

    def __bool__(self) -> bool:
        return any(e.text and not e.text.isspace() for entries in self._entries.values() for e in entries)

    @property
    def names(self) -> list[str]:
        return list(self._entries)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Bytes, of each document but the large tables."""
        texts = ((name, entries) for name, entries in self._entries.items() if name not in self.large_tables)
        return {name: sum(size(entry.text) for entry in entries) for name, entries in texts}

    @cached_property
    def tables(self) -> Tables:
        return Tables(self._given)

    @property
    def keywords(self) -> Keywords:
        with self._indexing:  # branches that start together would each build their own
            if self._keywords is None:
                self._keywords = Keywords([p for name in self.sizes for p in self._document(name).passages()])
            return self._keywords

    def whole(self, names: Iterable[str] | None = None) -> list[Excerpt]:
        """All the text once, in blocks that are small enough to cite."""
        return [
            block
            for name in (self.names if names is None else names)
            for block in self._document(name).whole()
        ]

    def contents(self, most: int = 4000, names: Iterable[str] | None = None) -> str:
        """Each document's name, size and headings. Where room is short, headings give way to names."""
        names = [*(self.sizes if names is None else names)]
        lines = [
            f"- {name} (a table)" if name in self.large_tables else _listed(self._document(name))
            for name in names
        ]
        room = most - len("\n".join(lines))
        if room < 0:
            room = most - len(f"- and {len(lines):,} more")
            kept = [line for line in lines if (room := room - len(line) - 1) >= 0]
            return "\n".join([*kept, f"- and {len(lines) - len(kept):,} more"])[:most]
        # Those that need least go first, and leave the rest of their share to the others.
        documents = {
            at: self._document(name) for at, name in enumerate(names) if name not in self.large_tables
        }
        order = sorted(documents, key=lambda at: len(documents[at].outline.headings))
        for done, at in enumerate(order):
            headings = _headings(documents[at], room // (len(order) - done))
            lines[at] += headings
            room -= len(headings)
        return "\n".join(lines)

    def find(self, name: str) -> str | None:
        """The document that a model means, unless the name fits several."""
        if name in self._entries:
            return name
        for form in (_folded, lambda name: _folded(name).rpartition("/")[2]):
            wanted = form(name)
            if found := [known for known in self._entries if form(known) == wanted]:
                return found[0] if len(found) == 1 else None
        sheets = [known for known in self._entries if _folded(known).startswith(f"{_folded(name)}, sheet ")]
        return sheets[0] if len(sheets) == 1 else None

    def extent(self, name: str) -> tuple[Literal["page", "line"], int, int]:
        document = self._document(name)
        return document.unit, document.first, document.last

    def share(self, name: str, seen: Sequence[Range]) -> float:
        """How much of a document's text lies in these ranges, from 0 to 1."""
        _, first, last = self.extent(name)
        if any(part["first"] <= first and last <= part["last"] and "cut" not in part for part in seen):
            return 1.0
        lengths, read = self._document(name).lengths, {}
        for part in seen:
            for at in range(max(first, part["first"]), min(last, part["last"]) + 1):
                read[at] = max(read.get(at, 0), 0.5 if at == part["last"] and "cut" in part else 1)
        return sum(lengths.get(at, 0) * share for at, share in read.items()) / (sum(lengths.values()) or 1)

    def excerpts(
        self,
        name: str,
        first: int | None = None,
        last: int | None = None,
        most: int = 12_000,
        *,
        in_blocks: bool = False,
    ) -> list[Excerpt]:
        """Those pages or lines, as many as fit. Only a first one that is too long by itself is cut.

        A model cites the label that it sees, so it gets lines `in_blocks`.
        """
        document = self._document(name)
        found: list[Excerpt] = []
        for excerpt in document.between(first or 1, document.last if last is None else last, in_blocks):
            if len(excerpt.text) > most:
                fits = 0 < excerpt.text.find("\n") <= most and excerpt.line
                return [*found, excerpt.within(most)] if most > 0 and (fits or not found) else found
            found.append(excerpt)
            most -= len(excerpt.text)
        return found

    def _document(self, name: str) -> Document:
        if name not in self._opened:
            self._opened[name] = Document(name, self._entries[name])
        return self._opened[name]


def _listed(document: Document) -> str:
    count = document.last - document.first + 1
    if document.first > 1:
        return f"- {document.name} ({document.unit}s {document.first}-{document.last})"
    return f"- {document.name} ({count} {document.unit}{'s' * (count > 1)})"


def _headings(document: Document, room: int) -> str:
    """The deepest levels are left out first."""
    headings = document.outline.headings
    for depth in sorted({level for level, _ in headings}, reverse=True):
        titles = dict.fromkeys(title for level, title in headings if level <= depth)
        if len(text := ": " + "; ".join(titles)) <= room:
            return text
        # A lone title says less than the beginning of the level below it.
        if sum(level < depth for level, _ in headings) < 2:
            return text[:end] + "; …" if (end := text.rfind("; ", 0, max(0, room - 1))) > 0 else ""
    return ""


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().replace("\\", "/").strip().rstrip("/")
