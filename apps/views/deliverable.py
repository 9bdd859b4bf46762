"""The table, the data or the program in an answer, as a file of its own."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from pathlib import PurePath

from markdown_it.tree import SyntaxTreeNode

from ...state.errors import RunError
from . import markup
from .defuse import defused
from .wording import safe

TABLES = {".csv": "a CSV file", ".tsv": "a tab-separated file"}
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
NUMBER = re.compile(r"\s*(?:-|[-+][$€£¥₩]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)? ?[%$€£¥₩]?)\s*")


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
    header = " with a header row" * (path.suffix.lower() in TABLES)
    return f"{kind_of(path)}{header}, whole, in one fenced code block"


def deliverable(answer: str, path: PurePath, warn: Callable[[str], None]) -> bytes:
    """Raises RunError, whose text says why the answer is no such file."""
    answer = safe(answer)
    suffix, blocks = path.suffix.lower(), markup.blocks(answer)
    fences = [node for node in blocks if node.type == "fence"]
    named = [node for node in fences if _is_for(node.info, path)]
    tables = _tables(blocks) if suffix in TABLES and not named else []
    # A fence inside the file ends its block early, and the rest then has no language.
    if len([node for node in fences if node in (named or fences) or not node.info]) > 1 and not tables:
        warn(f"The answer has {len(fences)} blocks of code, and {path.name} holds only one.")
    text = max((node.content for node in named or fences), key=len, default=answer.strip() + "\n")
    if suffix in TABLES:
        text = _table(text, tables, "\t" if suffix == ".tsv" else None, bool(fences), warn)
    elif suffix == ".json":
        try:
            json.loads(text, parse_constant=_refuse)
        except (ValueError, RecursionError) as error:
            raise RunError(f"the answer holds no valid JSON ({error})") from None
    elif suffix == ".txt":
        text = defused(text)
    elif not fences:
        warn(f"The answer has no block of code, so {path.name} holds all of it.")
    return text.encode(errors="replace")


def _is_for(info: str, path: PurePath) -> bool:
    language = info.lower().split()[:1]
    return language in ([path.suffix.lower()[1:]], (kind_of(path) or "").lower().split()[1:2])


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


def _tables(blocks: Sequence[SyntaxTreeNode]) -> list[list[list[str]]]:
    """The cells of each Markdown table, in a fence too."""
    fenced = (inner for node in blocks if node.type == "fence" for inner in markup.blocks(node.content))
    return [
        [
            [_cell(cell.children[0]) for cell in row.children]
            for part in node.children
            for row in part.children
        ]
        for node in (*blocks, *fenced)
        if node.type == "table"
    ]


def _cell(inline: SyntaxTreeNode) -> str:
    """Bold type and code lose their marks. Those of 2*3*4 and __init__ only look like emphasis."""
    tokens = inline.token.children if inline.token else None
    kept = (token.markup if token.markup in ("*", "_", "__") else token.content for token in tokens or [])
    return "".join(kept).strip()


def _table(
    text: str,
    tables: list[list[list[str]]],
    delimiter: str | None,
    is_fenced: bool,
    warn: Callable[[str], None],
) -> str:
    header = re.sub(r'"[^"]*"', "", text).lstrip().partition("\n")[0]
    found = "," if tables else max(",;\t", key=header.count)
    try:
        read = csv.reader(io.StringIO(text), delimiter=found, skipinitialspace=True)
        rows = max(tables, key=len) if tables else [row for row in read if row]
    except csv.Error as error:
        raise RunError(f"the answer's table cannot be read ({error})") from None
    ragged = [str(number) for number, row in enumerate(rows, 1) if len(row) != len(rows[0])]
    is_prose = ragged or len(rows) < 2 or len(rows[0]) < 2 or header.rstrip().endswith(tuple(".!:"))
    if not rows or (is_prose and not (is_fenced or tables)):
        raise RunError("the answer holds no table")
    if len(tables) > 1:
        warn(f"The answer has {len(tables)} tables, and only the longest is saved.")
    if ragged:
        warn(f"Not every row has as many cells as the header. Check row {', '.join(ragged[:10])}.")
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter or found.replace("\t", ","))
    writer.writerows([_as_text(cell) for cell in row] for row in rows)
    return file.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell
