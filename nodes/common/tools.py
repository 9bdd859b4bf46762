"""The tools that a run's models are offered: the caller's, and ours for reading, querying and calculating."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from ...services.retrieval import Excerpt
from ...services.tables import QueryFailed, as_text
from ...services.tools import Fetched, Tool, ToolFailed, calculate, outside
from ...state.errors import suggestion
from ...state.records import Query
from .evidence import Evidence

READING = 12_000  # characters that one call shows
# They give nothing that is not in a document, or in a query that is cited by itself.
ADDRESS_END = r"[,;:.!?*_']*(?![^\s<>\"`)\]}|。、，）」”’])"


class Toolbox:
    def __init__(self, evidence: Evidence, known: Callable[[], Iterable[str]]) -> None:
        """`known` gives the texts whose addresses may be opened: the user's words, and earlier outputs of tools."""
        self._evidence, self._step, self._known = evidence, evidence.step, known
        self._outputs: list[str] = []

    def offered(self, role: str, *, built_in: bool = True) -> list[Tool]:
        services, documents = self._step.services, self._evidence.documents
        given = [
            self._guarded(outside(tool, spec, self._step.account, self._keep))
            for tool, spec in zip(services.tools, services.tool_specs, strict=True)
        ]
        names, own = {tool.name for tool in given}, []
        if not self._evidence.fits(role) or "read_page" in names:
            own += [Tool(SEARCH, self._search_documents, True), Tool(READ, self._read_document, True)]
        if documents.table_names:
            own.append(Tool(QUERY, self._query_tables, True))
        if documents or "read_page" in names:
            own.append(Tool(CALCULATE, lambda expression: calculate(str(expression)), True))
        return [*given, *(tool for tool in own if built_in and tool.name not in names)]

    def _guarded(self, tool: Tool) -> Tool:
        """An address that a model makes up, or adds to, could carry the documents' text to a stranger."""

        def run(**args: Any) -> str:
            if tool.name == "read_page" and not self._was_given(str(args.get("url", "")).strip()):
                raise ToolFailed(
                    "Only an address that the user, a search or a page gave is opened, letter for letter."
                )
            output = tool.run(**args)
            # A tool may repeat its arguments, which the model wrote.
            self._outputs.append(without_echo(output, args))
            return output

        return replace(tool, run=run)

    def _was_given(self, url: str) -> bool:
        bare = url.split("://", 1)[-1].removesuffix("/")  # people leave out the scheme
        whole = re.compile(rf"(?<![\w.@=-]){re.escape(bare)}/?{ADDRESS_END}")
        pages = (page["text"] for page in self._evidence.state.pages)
        return bool(bare) and any(map(whole.search, chain(self._outputs, self._known(), pages)))

    def _search_documents(self, query: str) -> str:
        libraries = [library for library in (self._evidence.documents, self._evidence.pages) if library]
        return self._show(self._evidence.search(libraries, str(query))) or "No passage was found."

    def _read_document(self, name: str, start: int | None = None, end: int | None = None) -> str:
        if not (found := self._evidence.find(str(name))):
            names = [*self._evidence.documents.names, *self._evidence.pages.names][:50]
            raise ToolFailed(f'There is no document "{name}". {suggestion(str(name), names)}')
        library, name = found
        unit, first, last = library.extent(name)
        if not (
            excerpts := library.excerpts(
                name, start and int(start), end and int(end), READING, in_blocks=True
            )
        ):
            raise ToolFailed(f"{name} has no text there. It has {unit}s {first} to {last}.")
        way = "query_tables" if name in library.large_tables else "search_documents"
        more = f"\n(It goes on to {unit} {last}. Read on with read_document, or use {way}.)"
        return self._show(excerpts) + more * (excerpts[-1].range["last"] < last)

    def _query_tables(self, sql: str) -> str:
        step, known = self._step, self._evidence.queries

        def run() -> Query:
            result = self._evidence.documents.tables.query(str(sql), step.account.cancel)
            return Query(id=step.account.meter.next_number("queries", max(known, default=0)), **result)

        # An extracted table may have changed since an earlier step.
        changing = {*self._evidence.documents.extracted}
        lasting = [
            each for each in known.values() if each in step.queries or not changing & {*each["documents"]}
        ]
        if not (query := next((each for each in lasting if each["sql"] == sql), None)):
            try:
                query = step.account.journal.once(f"query {sql}", run)
            except QueryFailed as error:
                raise ToolFailed(str(error)) from None
            step.queries.append(query)
        return f"[query {query['id']}]\n{as_text(query)}"

    def _keep(self, page: Fetched) -> str:
        self._outputs += page["links"]
        if (name := page["documents"][0]["name"]) not in self._evidence.pages.names:
            self._step.pages += page["documents"]
        return self._read_document(name)

    def _show(self, excerpts: Sequence[Excerpt]) -> str:
        self._step.account.shown += [excerpt.range for excerpt in excerpts]
        return "\n".join(map(str, excerpts))


def without_echo(output: str, args: dict[str, Any]) -> str:
    for value in filter(None, map(str, args.values())):
        output = output.replace(value, " ") if "://" in value and value != args.get("url") else output
    return output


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
QUERY = _spec(
    "query_tables",
    "Run one SELECT, in DuckDB's SQL, over all rows of the tables. Use it for every count, sum, extreme or "
    "look-up, and let it do the arithmetic. Cite its result by the label that it gets, such as [query 3].",
    sql="string",
)
CALCULATE = _spec(
    "calculate",
    "Work out an arithmetic expression exactly, such as 1250 * 1.03 ** 4, or 2027-09-04 - 2027-07-01 in days. "
    "Only for a sum that you could get wrong.",
    expression="string",
)
