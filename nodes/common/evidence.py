"""What a run's models may read: the documents whole where they fit, and else passages and tools."""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import cached_property
from itertools import groupby
from typing import Any
from urllib.parse import unquote
from weakref import WeakKeyDictionary

from ...services.llm import Part
from ...services.retrieval import Excerpt, Library
from ...services.tools import Tool, ToolFailed, calculate, outside
from ...state.errors import suggestion
from ...state.records import DocumentText, Range, Source, cite
from ...state.run import RunState
from .step import Step

FITS = 60_000  # characters, and half of the model's window
BEST = 6_000  # characters of the best passages for a question
READING = 12_000  # characters that one tool call shows
BUILT_IN = {"calculate", "search_documents", "read_document"}  # they give nothing that is not in a document

# Set while a panel's research runs, so that the task graph reads the panel's documents without storing them again.
borrowed: ContextVar[Library | None] = ContextVar("borrowed", default=None)
_prefixes: WeakKeyDictionary[Library, dict[bool, list[Part]]] = WeakKeyDictionary()


class Evidence:
    def __init__(self, state: RunState, step: Step) -> None:
        self._state, self._step = state, step

    @cached_property
    def documents(self) -> Library:
        return borrowed.get() or self._step.services.library(self._state.setup.key, self._state.library)

    @property
    def pages(self) -> Library:
        """Parallel steps may have read the same one."""
        unique = {(page["name"], page.get("page")): page for page in (*self._state.pages, *self._step.pages)}
        return self._step.services.library(self._state.setup.key, [*unique.values()])

    @property
    def exists(self) -> bool:
        """Whether there is anything to cite."""
        return bool(self.documents or self._step.services.tools)

    def fits(self, role: str) -> bool:
        documents, cap = self.documents, self._state.setup.token_budget
        if not documents:
            return True
        is_dear = cap and documents.size > max(READING, cap / 5)  # it would not pay for twenty readings
        return (
            documents.characters <= FITS
            and documents.size <= self._step.model(role).window / 2
            and not is_dear
        )

    def prefix(self, role: str) -> list[Part]:
        """What every prompt holds of the documents: all of them, or their list."""
        if not self.documents:
            return []
        whole, made = self.fits(role), _prefixes.setdefault(self.documents, {})
        if whole not in made and whole:
            by_name = groupby(self.documents.whole(), lambda excerpt: excerpt.document)
            texts = ("\n".join(map(str, excerpts)) for _, excerpts in by_name)
            made[whole] = [Part("\nThe documents, in full:"), *(Part(f"\n{text}", "facts") for text in texts)]
        elif whole not in made:
            made[whole] = [
                Part("\nThe documents, too long to show:"),
                Part(self.documents.contents(), "facts"),
            ]
        return made[whole]

    def best(self, question: str, role: str, room: int = BEST) -> list[Excerpt]:
        """The passages for a question, where the prefix does not hold them all."""
        if self.fits(role):
            extents = ((name, *self.documents.extent(name)) for name in self.documents.names)
            self._step.shown += [
                Range(document=name, first=first, last=last) for name, _, first, last in extents
            ]
            return []
        return self._search([self.documents], question, room)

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
        seen = [part for part in (*self._state.shown, *self._step.shown) if part["document"] == name]
        if name in self.documents.names and self.fits("writer"):
            return True
        return all(any(part["first"] - 1 <= at <= part["last"] + 1 for part in seen) for at in (first, last))

    def show(self, excerpts: Sequence[Excerpt]) -> list[Excerpt]:
        for excerpt in excerpts:
            first = excerpt.page or excerpt.line or 1
            self._step.shown.append(
                Range(document=excerpt.document, first=first, last=excerpt.last_line or first)
            )
        return [*excerpts]

    def tools(self, role: str, *, built_in: bool = True) -> list[Tool]:
        services = self._step.services
        given = [
            outside(tool, spec, self._step.account, self._keep)
            for tool, spec in zip(services.tools, services.tool_specs, strict=True)
        ]
        names, own = {tool.name for tool in given}, []
        if built_in and (not self.fits(role) or "read_page" in names):
            own += [Tool(SEARCH, self._search_documents, True), Tool(READ, self._read_document, True)]
        if built_in and (self.documents or "read_page" in names):
            own.append(Tool(CALCULATE, lambda expression: calculate(str(expression)), True))
        return [*given, *(tool for tool in own if tool.name not in names)]

    def _search(self, libraries: Sequence[Library], query: str, room: int) -> list[Excerpt]:
        step = self._step
        return self.show(step.services.search.best(libraries, query, step.account, self._state.setup, room))

    def _search_documents(self, query: str) -> str:
        found = self._search(
            [library for library in (self.documents, self.pages) if library], str(query), BEST
        )
        return "\n".join(map(str, found)) or "No passage was found."

    def _read_document(self, name: str, start: int | None = None, end: int | None = None) -> str:
        if not (found := self.find(str(name))):
            names = [*self.documents.names, *self.pages.names][:50]
            raise ToolFailed(f'There is no document "{name}". {suggestion(str(name), names)}')
        library, name = found
        unit, first, last = library.extent(name)
        excerpts = self.show(
            library.excerpts(name, start and int(start), end and int(end), READING, in_blocks=True)
        )
        if not excerpts:
            raise ToolFailed(f"{name} has no text there. It has {unit}s {first} to {last}.")
        reached = excerpts[-1].page or excerpts[-1].last_line or last
        more = f"\n(It goes on to {unit} {last}. Read on with read_document, or use search_documents.)"
        return "\n".join(map(str, excerpts)) + more * (reached < last)

    def _keep(self, pages: list[DocumentText]) -> str:
        if pages[0]["name"] not in self.pages.names:
            self._step.pages += pages
        return self._read_document(pages[0]["name"])


def parts_of(excerpts: Sequence[Excerpt]) -> list[Part]:
    return [
        Part("\nPassages from the documents:" * bool(excerpts)),
        *(Part(str(e), "facts") for e in excerpts),
    ]


def address_key(url: str) -> str:
    """The same for each way of writing one address."""
    host, _, path = url.split("://", 1)[-1].partition("#")[0].partition("/")
    return f"{host.lower().removeprefix('www.')}/{unquote(path).rstrip('/')}"


def distinct(sources: Sequence[Source]) -> list[Source]:
    return list({cite(source): source for source in sources}.values())


def _spec(name: str, description: str, /, **parameters: str) -> dict[str, Any]:
    """The first parameter is required."""
    properties = {key: {"type": kind} for key, kind in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": [*parameters][:1]}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


SEARCH = _spec(
    "search_documents", "Find the best passages in the documents and in pages already read.", query="string"
)
READ = _spec(
    "read_document", "Read a document, or a page already read, from line or page `start` to `end`.",
    name="string", start="integer", end="integer",
)  # fmt: skip
CALCULATE = _spec(
    "calculate",
    "Work out an arithmetic expression exactly, such as 12 * (200 * 15 + 90).",
    expression="string",
)
