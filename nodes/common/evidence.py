"""What a run's models are shown of its documents: all that fits, a profile of each large table, and passages."""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import cached_property
from typing import Any
from urllib.parse import unquote
from weakref import WeakKeyDictionary

from ...services.llm import Part
from ...services.retrieval import Excerpt, Library
from ...services.tables import sql_entries
from ...state.records import Coverage, Query, Range, Source, cite
from ...state.run import RunState
from .step import Step

FITS = 400_000  # bytes: about 100,000 tokens. Past that, models miss things even where the window is larger.
BEST = 6_000  # characters of the best passages for a question
CHEAP = 12_000  # bytes that go whole under any cap
LISTING = 1_500  # characters
MOST_PROFILES = 20

# Set while a subgraph runs, so that it reads the outer graph's documents without storing them again.
borrowed: ContextVar[Library | None] = ContextVar("borrowed", default=None)
_prefixes: WeakKeyDictionary[Library, dict[float, list[Part]]] = WeakKeyDictionary()


class Evidence:
    def __init__(self, state: RunState, step: Step) -> None:
        self.state, self.step = state, step

    @cached_property
    def documents(self) -> Library:
        outer, tables = borrowed.get(), [e for table in self.state.extracted for e in sql_entries(table)]
        if outer and not tables:
            return outer
        given: list[Any] = [*(outer.documents if outer else self.state.library), *tables]
        return self.step.services.library(self.state.setup.key, given)

    @property
    def pages(self) -> Library:
        """Parallel steps may have read the same one."""
        unique = {(page["name"], page.get("page")): page for page in (*self.state.pages, *self.step.pages)}
        return self.step.services.library(self.state.setup.key, [*unique.values()])

    @property
    def queries(self) -> dict[int, Query]:
        return {query["id"]: query for query in (*self.state.queries, *self.step.queries)}

    @property
    def exists(self) -> bool:
        """Whether there is anything to cite."""
        return bool(self.documents or self.step.services.tools)

    def fits(self, role: str) -> bool:
        """Whether all the documents go whole, but for large tables."""
        return sum(self.documents.sizes.values()) <= self._room(role)

    def prefix(self, role: str) -> list[Part]:
        """What every call that works from the documents holds of them."""
        made, room = _prefixes.setdefault(self.documents, {}), self._room(role)
        if room not in made:
            made[room] = [*self._texts(room), *self._profiles(), *self.extracted()]
        return made[room]

    def extracted(self) -> list[Part]:
        """The tables that the run has extracted. Each is followed by that of its cells."""
        names, tables = self.documents.extracted, self.documents.tables
        described = zip(map(tables.profile, names[::2]), map(tables.schema, names[1::2]), strict=True)
        return [Part(f"\n{values}\n{cells}", "facts") for values, cells in described]

    def listing(self) -> list[Part]:
        """For a call that only needs to know what there is."""
        listed = self.documents.contents(LISTING, self.documents.names) if self.documents else ""
        return [
            Part(
                listed and f"\nThe documents, which others have read and you are not shown:\n{listed}",
                "facts",
            )
        ]

    def best(self, question: str, role: str, room: int = BEST) -> list[Excerpt]:
        """The passages for a question, where the prefix does not hold them all."""
        return [] if self.fits(role) else self.search([self.documents], question, room)

    def search(self, libraries: Sequence[Library], query: str, room: int = BEST) -> list[Excerpt]:
        """By keywords alone before the run's first call, which is to go at once."""
        account = self.step.account
        has_begun = bool(account.meter.usage["calls"])
        return self.step.services.search.best(libraries, query, account, self.state.setup, room, has_begun)

    def find(self, name: str) -> tuple[Library, str] | None:
        if "://" in name:  # a file is also found by the end of its path, and an address is not
            key, libraries = address_key(name), (self.documents, self.pages)
            same = ((each, known) for each in libraries for known in each.names if address_key(known) == key)
            return next(same, None)
        for library in (self.documents, self.pages):
            if library and (found := library.find(name)):
                return library, found
        return None

    def was_shown(self, name: str, first: int, last: int) -> bool:
        """Whether a range begins and ends in what some model has seen. Empty lines are in no passage."""
        seen = [part for part in self._shown if part["document"] == name]
        ends = (any(part["first"] - 1 <= at <= part["last"] + 1 for part in seen) for at in (first, last))
        return name in self._queried or all(ends)

    def shares_read(self) -> dict[str, float]:
        """Of each of the user's documents, from 0 to 1."""
        seen: dict[str, list[Range]] = {}
        for part in self._shown:
            seen.setdefault(part["document"], []).append(part)
        queried = self._queried
        return {
            name: 1.0 if name in queried else self.documents.share(name, seen[name]) if name in seen else 0.0
            for name in self.documents.names
        }

    def coverage(self) -> Coverage:
        shares = self.shares_read()
        return Coverage(
            documents=len(shares),
            read=sum(share == 1 for share in shares.values()),
            partly=sum(0 < share < 1 for share in shares.values()),
            unread=[name for name, share in shares.items() if not share],
            left_out=[
                *{each["name"]: each for each in self.state.omitted if each["name"] not in shares}.values()
            ],
        )

    @property
    def _shown(self) -> list[Range]:
        return [*self.state.shown, *self.step.account.shown]

    @property
    def _queried(self) -> set[str]:
        return {name for query in self.queries.values() for name in query["documents"]}

    def _room(self, role: str) -> float:
        """Bytes. Under a small cap there must be room for some twenty readings."""
        cap = self.state.setup.token_budget
        return min(FITS, self.step.model(role).window / 2, max(CHEAP, cap / 5) if cap else FITS)

    def _texts(self, room: float) -> list[Part]:
        """Where not all fit, the short ones still go whole, as a brief or a policy governs the rest."""
        documents, sizes = self.documents, self.documents.sizes
        whole = (
            sizes
            if sum(sizes.values()) <= room
            else {n: size for n, size in sizes.items() if size <= room / 10}
        )
        if whole is not sizes and sum(whole.values()) > room / 2:  # any few of them would pass for all
            whole = {}
        parts = [
            Part("\nThe documents, in full:" if whole is sizes else "\nSome documents, in full:")
        ] * bool(whole)
        for name in whole:
            _, first, last = documents.extent(name)
            lines = [*map(str, documents.whole([name]))]
            lines += [documents.tables.schema(name)] if name in documents.table_names else []
            parts.append(
                Part("\n" + "\n".join(lines), "facts", shows=Range(document=name, first=first, last=last))
            )
        if rest := [name for name in sizes if name not in whole]:
            parts += [
                Part(f"\n{len(rest):,} documents, too long to show:"),
                Part(documents.contents(names=rest), "facts"),
            ]
        return parts

    def _profiles(self) -> list[Part]:
        large = [name for name in self.documents.table_names if name in self.documents.large_tables]
        tables = self.documents.tables
        described = [*map(tables.profile, large[:MOST_PROFILES]), *map(tables.schema, large[MOST_PROFILES:])]
        heading = [Part("\nTables, too long to show:")] * bool(large)
        return [*heading, *(Part(f"\n{text}", "facts") for text in described)]


def parts_of(excerpts: Sequence[Excerpt]) -> list[Part]:
    return [
        Part("\nPassages from the documents:" * bool(excerpts)),
        *(Part(str(excerpt), "facts", shows=excerpt.range) for excerpt in excerpts),
    ]


def address_key(url: str) -> str:
    """The same for each way of writing one address."""
    host, _, path = url.split("://", 1)[-1].partition("#")[0].partition("/")
    return f"{host.lower().removeprefix('www.')}/{unquote(path).rstrip('/')}"


def distinct(sources: Sequence[Source]) -> list[Source]:
    return list({cite(source): source for source in sources}.values())
