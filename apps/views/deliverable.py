"""The table, the data or the program in an answer, as a file of its own."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from textwrap import shorten
from typing import Any

from markdown_it.tree import SyntaxTreeNode

from ...state.errors import RunError
from . import markup
from .defuse import defused
from .memo import Memo
from .notes import Note, csv_rows

TABLES = {".csv": "a CSV file", ".tsv": "a tab-separated file", ".xlsx": "an Excel workbook"}
FILLS = {"unsupported": "#FDD5D0", "unconfirmed": "#FFF0B8"}
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
NUMBER = re.compile(r"\s*(?:-|[-+][$€£¥₩]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)? ?[%$€£¥₩]?)\s*")


@dataclass(frozen=True)
class Table:
    name: str
    rows: list[list[str]]  # with the placeholders of marks
    separator: str = ","


def kind_of(path: PurePath) -> str | None:
    """Such as "a Python file". None where the name is of no text format."""
    from pygments.lexers import find_lexer_class_for_filename

    if (suffix := path.suffix.lower()) in TABLES:
        return TABLES[suffix]
    if suffix == ".txt":
        return "a plain text file"
    lexer = find_lexer_class_for_filename(path.name) or find_lexer_class_for_filename(f"a{suffix}")
    return lexer and f"a {lexer.name} file"


def form_for(path: PurePath) -> str:
    """What the writer is told."""
    if path.suffix.lower() == ".xlsx":
        return "a short answer with its data in Markdown tables, with one value in each cell"
    header = " with a header row" * (path.suffix.lower() in TABLES)
    return f"{kind_of(path)}{header}, whole, in one fenced code block"


def deliverable(memo: Memo, path: PurePath, warn: Callable[[str], None]) -> bytes:
    """Raises RunError, whose text says why the answer is no such file."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return _workbook(memo, warn)
    for caveat in memo.caveats:
        warn(caveat)
    if suffix in TABLES:
        return _csv(memo, "\t" if suffix == ".tsv" else None, warn).encode("utf-8-sig", "replace")
    # A mark would break a program or its data.
    answer = memo.as_written if suffix == ".txt" else markup.clean(memo.record["answer"])
    fences = [node for node in markup.blocks(answer) if node.type == "fence"]
    named = [node for node in fences if _is_for(node.info, path)]
    # A fence inside the file ends its block early, and the rest then has no language.
    if len([node for node in fences if node in (named or fences) or not node.info]) > 1:
        warn(f"The answer has {len(fences)} blocks of code, and {path.name} holds only one.")
    text = max((node.content for node in named or fences), key=len, default=answer.strip() + "\n")
    if suffix == ".txt":
        text = _plain_text(memo, text if any(node.info != "chart" for node in fences) else None)
    elif suffix == ".json":
        try:
            json.loads(text, parse_constant=_refuse)
        except (ValueError, RecursionError) as error:
            raise RunError(f"the answer holds no valid JSON ({error})") from None
    elif not fences:
        warn(f"The answer has no block of code, so {path.name} holds all of it.")
    if suffix != ".txt" and any(claim["status"] != "supported" for claim in memo.claims):
        warn(f"The answer has flagged claims, and {path.name} has no place for flags.")
    return text.encode(errors="replace")


def _plain_text(memo: Memo, block: str | None) -> str:
    text = block or "\n\n".join([*memo.caveats, markup.unbroken(memo.prose).strip()]) + "\n"
    if notes := dict.fromkeys(reference.note for reference in memo.references(text)):
        text += f"\n{memo.coverage}\n\n"
    listed = "".join(f"[{note.number}] {memo.sentence(note)}\n" for note in notes)
    return defused(memo.spelled(text, flag=" [{}]") + listed)


def _is_for(info: str, path: PurePath) -> bool:
    language = info.lower().split()[:1]
    return language in ([path.suffix.lower()[1:]], (kind_of(path) or "").lower().split()[1:2])


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


def _tables(memo: Memo, warn: Callable[[str], None]) -> list[Table]:
    """Its blocks of CSV and its Markdown tables, or else its longest block or all of it as CSV."""
    tables = [*_tables_in(memo.as_written, "")]
    if not tables:
        code = [n.content for n in markup.blocks(memo.as_written) if n.type == "fence" and n.info != "chart"]
        table = _read("", text := max(code, key=len, default=memo.as_written))
        is_even = len(table.rows) > 1 and len({*map(len, table.rows)}) == 1 and len(table.rows[0]) > 1
        is_prose = not is_even or text.strip().partition("\n")[0].rstrip().endswith(tuple(".!:"))
        tables = [table] if code or not is_prose else []
    for rows in (table.rows for table in tables):
        if ragged := [str(number) for number, row in enumerate(rows, 1) if len(row) != len(rows[0])]:
            warn(f"Not every row has as many cells as the header. Check row {', '.join(ragged[:10])}.")
    return [table for table in tables if table.rows]


def _tables_in(text: str, name: str) -> Iterator[Table]:
    """Each is named after the heading above it."""
    for node in markup.blocks(text):
        if node.type == "heading":
            name = markup.plain(markup.MARK.sub("", node.children[0].content))
        elif node.type == "table":
            rows = (row for part in node.children for row in part.children)
            yield Table(name, [[_cell(cell.children[0]) for cell in row.children] for row in rows])
        elif node.type == "fence":
            inner = [*_tables_in(node.content, name)]
            is_csv = node.info.lower().split()[:1] in (["csv"], ["tsv"])
            yield from inner or ([_read(name, node.content)] if is_csv else [])


def _read(name: str, text: str) -> Table:
    try:
        return Table(name, *csv_rows(text))
    except csv.Error as error:
        raise RunError(f"the answer's table cannot be read ({error})") from None


def _cell(inline: SyntaxTreeNode) -> str:
    """Bold type and code lose their marks. Those of 2*3*4 and __init__ only look like emphasis."""
    tokens = inline.token.children if inline.token else None
    kept = (
        {"*": "*", "_": "_", "__": "__"}.get(t.markup, "\n" if t.type == "hardbreak" else t.content)
        for t in tokens or []
    )
    return "".join(kept).strip()


def _with_notes(memo: Memo, rows: Sequence[Sequence[str]], with_sources: bool) -> list[list[str]]:
    """The marks leave their cells for a column of flags and one of sources, where there are any."""
    header, width = [markup.MARK.sub("", cell).strip() for cell in rows[0]], max(map(len, rows))
    flags, sources = [], []
    for row in rows:
        marks = [(x, mark) for x, cell in enumerate(row) for mark in memo.references(cell)]
        flags.append(
            " ".join(
                f"{''.join(header[x : x + 1])}: {m.flag}. {m.note.why}".strip() for x, m in marks if m.flag
            )
        )
        sources.append(_places([m.note for _, m in marks if m.note.source]))
    more = [
        [" ".join(filter(None, (memo.say(name), column[0]))), *column[1:]]
        for name, column in (("Checks", flags), ("Sources", sources if with_sources else []))
        if any(column)
    ]
    return [
        [markup.MARK.sub("", cell) for cell in row]
        + [""] * (width - len(row)) * bool(more)
        + [column[y] for column in more]
        for y, row in enumerate(rows)
    ]


def _places(notes: Sequence[Note]) -> str:
    """A document is named once for the places in it that follow each other."""
    named, last = [], None
    for note in dict.fromkeys(notes):
        named.append(note.source.removeprefix(f"{last}, ") if last else note.source)
        last = note.place.get("document")
    return "; ".join(named)


def _csv(memo: Memo, separator: str | None, warn: Callable[[str], None]) -> str:
    if not (tables := _tables(memo, warn)):
        raise RunError("the answer holds no table")
    if len(tables) > 1:
        warn(f"The answer has {len(tables)} tables, and only the longest is saved. An .xlsx file holds all.")
    table, file = max(tables, key=lambda table: len(table.rows)), io.StringIO()
    writer = csv.writer(file, delimiter=separator or table.separator.replace("\t", ","))
    writer.writerows([*map(_as_text, row)] for row in _with_notes(memo, table.rows, with_sources=True))
    return file.getvalue()


def _workbook(memo: Memo, warn: Callable[[str], None]) -> bytes:
    """The tables, then the answer's words, the source of each cell, the queries and their rows."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    from .workbook import result_rows, sheet_name, typed_rows, workbook

    if not (tables := _tables(memo, warn)) and not memo.queries:
        raise RunError("the answer holds no table")
    answer, sources, queries = (memo.say(name) for name in ("Answer", "Sources", "Queries"))
    results = {memo.say("query {}", query["id"]).capitalize(): query for query in memo.queries}
    taken = {name.lower() for name in ("history", answer, sources, queries, *results)}
    sheets: dict[str, Sequence[Sequence[Any]]] = {}
    fills, cells = {}, defaultdict(list)
    for table in tables:
        name = sheet_name(shorten(table.name, 31, placeholder="") or "Table", taken)
        sheets[name] = typed_rows(_with_notes(memo, table.rows, with_sources=False))
        for y, row in enumerate(table.rows):
            for x, mark in ((x, mark) for x, cell in enumerate(row) for mark in memo.references(cell)):
                cells[mark.note].append(f"{name}!{xl_rowcol_to_cell(y, x)}")
                fills |= {(name, y, x): FILLS[mark.note.status or ""]} if mark.flag else {}
    lines = [memo.title, *memo.caveats, *_paragraphs(memo), memo.coverage]
    sheets[answer] = [[line] for line in lines if line]
    if memo.notes:
        notes = ([note.number, ", ".join(cells[note]) or answer, memo.sentence(note)] for note in memo.notes)
        sheets[sources] = [[*map(memo.say, ("Note", "Cells", "Source"))], *notes]
    if results:
        listed = (
            [name, q["sql"], ", ".join(q["documents"]), q["row_count"], len(q["rows"])]
            for name, q in results.items()
        )
        sheets[queries] = [[*map(memo.say, ("Sheet", "SQL", "Source", "Rows", "Rows on the sheet"))], *listed]
    return workbook(sheets | {name: result_rows(query) for name, query in results.items()}, fills)


def _paragraphs(memo: Memo) -> Iterator[str]:
    """All but its tables, and the headings that these leave with nothing under them."""
    heading = []
    for node in markup.blocks(memo.text):
        if node.type in ("heading", "paragraph"):
            content = node.children[0].content
            words = [memo.spelled(markup.plain(content), flag=" [{}]", with_rows=False)]
            yield from [] if node.type == "heading" else heading + words
            heading = words if node.type == "heading" else []


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell
