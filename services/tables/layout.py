"""Where the tables in a grid are, and which of their rows are no data: titles, headers, totals and footers.

SQL finds the few rows that stand out. Python looks only at those, and at the head of each table.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import NamedTuple

from ..text import one_line
from .grid import Grid
from .sql import Database, first, literal
from .values import Column, look, read_column

TOTAL = (
    r"(?:(?:grand|sub)[- ]?)?total[es]?|sum|summe|gesamt(?:summe)?|zwischensumme|somme|totaal|suma|razem|итого|всего"
    r"|合計|合计|小計|小计|総計|总计|합계|소계|총계|average|mean"
)
TOTAL_LABEL = rf"(?i)^(?:{TOTAL})(?:$|[ :(])| (?:sub)?total:?$"
REMARK = re.compile(
    r"(?i):|^[*#`(©-]|^(source|notes?|generated|exported|printed|prepared|confidential|end|page)\b|\brows?\b"
)
YEAR = re.compile(r"(19|20)\d\d")
HEAD = 40  # rows
MOST_TABLES = 100  # in one document


class Row(NamedTuple):
    at: int  # in the grid
    line: int
    cells: Sequence[str | None]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def is_words(self) -> bool:
        """As a header is. Years may stand among its words."""
        figures = [cell for cell in self.filled if look(cell) in ("number", "date", "boolean")]
        return bool(self.filled) and all(map(YEAR.fullmatch, figures))


@dataclass
class Block:
    """One table: the rows of the grid from `start` to before `end`, less those that are set aside."""

    names: dict[int, str]  # by the column of the grid
    start: int
    end: int
    tidy: bool = False
    aside: list[tuple[str, Row]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def rows(self, *without: Row) -> str:
        """As a relation in SQL."""
        tests = [f"rowid >= {self.start} AND rowid < {self.end}"]
        if not self.tidy:
            tests.append(f"coalesce({self.cells}) IS NOT NULL")
        if out := [row.at for row in (*without, *(row for _, row in self.aside)) if row.at >= self.start]:
            tests.append(f"rowid NOT IN (SELECT unnest(string_split('{' '.join(map(str, out))}', ' '))::BIGINT)")
        return f"(SELECT rowid AS at_, * FROM grid WHERE {' AND '.join(tests)})"

    @property
    def cells(self) -> str:
        return ", ".join(f"c{n}" for n in self.names)


def find_tables(db: Database, grid: Grid) -> Iterator[tuple[Block, list[Column]]]:
    start, (end,) = 0, first(db, "SELECT count(*) FROM grid")
    if grid.tidy and (header := _fetch(db, "rowid = 0")):
        block = Block({n: cell or "" for n, cell in enumerate(header[0].cells)}, 1, end, tidy=True)
        yield block, _columns(db, block, grid)
        return
    cells = ", ".join(f"c{n}" for n in range(grid.width))
    for _ in range(MOST_TABLES):
        if not (head := _fetch(db, f"rowid >= {start} AND coalesce({cells}) IS NOT NULL", HEAD)):
            return
        whole = _below_header(head, end)
        start = whole.end = _end(db, whole, [row for row in head if row.at >= whole.start])
        for block in _side_by_side(db, whole):
            yield block, _tidied(db, block, grid)
    raise ValueError(f"it holds over {MOST_TABLES} tables. Give them as one, or in several files")


def _fetch(db: Database, test: str, most: int | None = None) -> list[Row]:
    rows = db.execute(f"SELECT rowid, * FROM grid WHERE {test} LIMIT {most or 'ALL'}").fetchall()
    return [Row(at, line, cells) for at, line, *cells in rows]


def _figures(rows: Sequence[Row]) -> dict[int, str]:
    """The columns in which most values are no words, with their look."""
    found = {}
    for n, cells in enumerate(zip(*(row.cells for row in rows), strict=True)):
        looks = [kind for kind in map(look, cells) if kind != "gap"]
        if looks and (usual := max(looks, key=looks.count)) != "word":
            found[n] = usual
    return found


def _heads(row: Row, figures: dict[int, str]) -> bool:
    """Whether it has words where figures are due."""
    return row.is_words and any(look(row.cells[n]) == "word" for n in figures)


def _titles(head: list[Row]) -> int:
    """How many rows stand above the header: titles, and details such as "Exported, 2024-03-01"."""
    width = sorted(len(row.filled) for row in head)[-2:][0] if len(head) > 2 else len(head[-1].filled)
    for n, row in enumerate(head):
        below = head[n + 1 : n + 4]
        if width == 1:
            is_title = len(below) > 1 and look(row.filled[0]) == "word" and _heads(below[0], _figures(below[1:]))
        elif len(row.filled) == 2 and any(all(pair) for pair in pairwise(row.cells)):
            is_table = row.is_words and len(below) > 1 and not any(each.is_words for each in below[:2])
            restarts = any(b.at > a.at + 1 and _heads(b, _figures([c])) for a, b, c in zip(head[n:8], head[n + 1 :], head[n + 2 :], strict=False))
            is_title = not is_table and (width > 2 or restarts)
        else:
            is_title = len(row.filled) == 1 or (row.filled[0].startswith("# ") and len(row.filled) < width)
        if not is_title:
            return n
    return 0


def _below_header(head: list[Row], end: int) -> Block:
    titles = _titles(head)
    top, *body = head[titles:]
    names = [cell or "" for cell in top.cells]
    block = Block({}, top.at + 1, end, aside=[("title", row) for row in head[:titles]])
    figures = _figures(body[:10])
    is_data = all(look(cell) in (figures.get(n, "word"), "gap") for n, cell in enumerate(top.cells))
    counts_up = len(names) > 3 and names[1:] in ([str(n + s) for n in range(len(names) - 1)] for s in (0, 1))
    if is_data and not top.is_words and not counts_up:
        names, block.start = [""] * len(names), top.at
        block.notes.append(f"Line {top.line} looks like the rows below it, so the table is read as having no header.")
    elif len(body) > 1 and body[0].at == top.at + 1 and _is_subheader(top, body[0], _figures(body[1:11])):
        group = ""
        for n, lower in enumerate(body[0].cells):
            group = names[n] or (group if lower else "")
            names[n] = " ".join(dict.fromkeys(filter(None, [group, lower])))
        block.start += 1
        block.notes.append(f"Lines {top.line} and {body[0].line} are read as one header.")
    block.names = dict(enumerate(names))
    return block


def _is_subheader(top: Row, row: Row, figures: dict[int, str]) -> bool:
    """Names below their groups, or units below their names."""
    grouped = any(b and (not a or a == before) for (before, a), b in zip(pairwise(top.cells), row.cells[1:], strict=True))
    words = [cell for n in figures if look(cell := row.cells[n]) == "word"]
    if not row.is_words or len(row.filled) == 1 and row.cells[0]:
        return False
    if len(row.filled) > 2 and all(map(YEAR.fullmatch, row.filled[1:])) and row.filled[1] != row.filled[2]:
        return grouped
    return len(words) > 1 or (bool(words) and (grouped or not row.cells[0] or str(words[0])[0] in "(["))


def _end(db: Database, block: Block, body: list[Row]) -> int:
    """Another table begins after an empty row, with a header of its own."""
    empty = f"coalesce({block.cells}) IS NULL"
    if not first(db, f"SELECT 1 FROM grid WHERE rowid > {block.start} AND {empty} LIMIT 1"):
        return block.end
    header = [name or None for name in block.names.values()]
    after = f"SELECT rowid + 1 FROM grid WHERE rowid > {block.start} AND {empty}"
    worded = " AND ".join(rf"NOT coalesce(regexp_full_match(c{n}, '\d{{1,3}}|\d+[-/.,][-/.,\d]+'), false)" for n in block.names)
    for start in _fetch(db, f"rowid IN ({after}) AND NOT {empty} AND {worded}", 1_000):
        rows = _fetch(db, f"rowid BETWEEN {start.at} AND {start.at + 8} AND NOT {empty}")
        top, *below = [row for row in rows if len(row.filled) > 1 or len(block.names) == 1] or [start]
        above = [row for row in body if row.at < start.at]
        if not below or not above or not top.is_words or list(top.cells) == header:
            continue
        named = [n for n, cell in enumerate(top.cells) if cell]
        years = [int(cell) for cell in top.filled if YEAR.fullmatch(cell)]
        by_year = len(years) > 1 and all(b == a + 1 for a, b in pairwise(years))
        over_figures = _heads(top, _figures(below[:3])) and (top.at > start.at or not header[named[-1]])
        if _heads(top, _figures(above)) or over_figures or (by_year and not any(row.is_words for row in above)):
            return start.at
    return block.end


def _side_by_side(db: Database, block: Block) -> list[Block]:
    """Columns with no name and no value are dropped. They part tables that differ in length."""
    if all(block.names.values()):
        return [block]
    measures = ", ".join(f"[count(c{n}), max(if(c{n} IS NULL, NULL, at_))]" for n in block.names)
    sizes = first(db, f"SELECT {measures} FROM {block.rows()}")
    used = {n: name for n, name in block.names.items() if name or sizes[n][0]}
    groups = [list(run) for is_used, run in groupby(block.names, used.__contains__) if is_used]
    leading = [sizes[group[0]] for group in groups]
    apart = len({last for _, last in leading}) > 1 and min(map(len, groups)) > 1
    if apart and all(count and count >= last - block.start - 1 for count, last in leading):
        return [
            replace(block, names={n: used[n] for n in group}, aside=[*block.aside], notes=[*block.notes])
            for group in groups
        ]
    return [replace(block, names=used)]


def _tidied(db: Database, block: Block, grid: Grid) -> list[Column]:
    """Set aside repeated headers, footers and totals, and read the columns of what is left."""

    def fetch(test: str, most: int | None = None) -> list[Row]:
        rows = _fetch(db, f"rowid >= {block.start} AND rowid < {block.end} AND ({test})", most)
        own = (row._replace(cells=[c if n in block.names else None for n, c in enumerate(row.cells)]) for row in rows)
        return [row for row in own if row.filled]

    head = fetch(f"coalesce({block.cells}) IS NOT NULL", HEAD)
    figures = _figures(head)
    (lead, *rest), odd = block.names, []
    if rest:
        others = f"coalesce({', '.join(f'c{n}' for n in rest)})"
        labelled = f"regexp_matches(c{lead}, '{TOTAL_LABEL}') OR regexp_matches({others}, '{TOTAL_LABEL}')"
        heading = f"{others} IS NULL AND NOT regexp_matches(c{lead}, '^\\d')" if lead in figures else "false"
        odd = fetch(f"{labelled} OR c{lead} = {literal(block.names[lead])} OR {heading}", 200_000)
    tail = fetch(f"rowid >= (SELECT max(at_) FROM {block.rows()}) - {HEAD}")
    footers = _footers(tail, head, figures, len(block.names))
    block.aside += [("footer", row) for row in footers]
    tail = tail[: len(tail) - len(footers)]

    totals = []
    for row in {row.at: row for row in (*odd, *tail[-1:]) if row not in footers}.values():
        if rest and all((row.cells[n] or "") == name for n, name in block.names.items()):
            block.aside.append(("repeated header", row))
        elif rest and row.filled == [row.cells[lead]] and lead in figures and look(row.cells[lead]) == "word":
            block.aside.append(("heading", row))
        elif any(look(cell) == "number" for cell in row.filled) and (_label(row) or not row.cells[lead]):
            totals.append(row)
    columns = _columns(db, block, grid, *totals)
    if totals and _sort_totals(db, block, columns, totals, head, tail[-1]):
        columns = _columns(db, block, grid)
    return columns


def _footers(tail: list[Row], head: list[Row], figures: dict[int, str], width: int) -> list[Row]:
    """The remarks below a table. A last row that has only a name like those above it is data."""
    for n in range(1, len(tail)):
        above, row = tail[n - 1], tail[n]
        column = next(at for at, cell in enumerate(row.cells) if cell)
        usual = max((len((each.cells[column] or "").split()) for each in head if len(each.filled) > 1), default=99)
        is_remark = width > 1 and (REMARK.search(row.filled[0]) or len(row.filled[0].split()) > usual + 1)
        is_apart = width > 1 and (row.at > above.at + 1 or _label(above))
        most = 2 if width > 3 and is_apart and is_remark else 1
        is_short = all(len(each.filled) <= most and look(each.filled[0]) in ("word", "gap") for each in tail[n:])
        if is_short and (is_remark or is_apart or (column in figures and look(row.filled[0]) == "word" and width > 1)):
            return tail[n:]
    return []


def _label(row: Row) -> str | None:
    return next((cell for cell in row.filled[:2] if re.search(TOTAL_LABEL, cell)), None)


def _sort_totals(db: Database, block: Block, columns: list[Column], rows: list[Row], head: list[Row], last: Row) -> bool:
    """Set aside those of the rows that are totals, and say whether any is kept, as a firm called Total is."""
    numbers = [column.sql for column in columns if column.type.startswith(("BIGINT", "DECIMAL", "DOUBLE"))]
    summed = _sums(db, block, numbers[-4:], rows)
    suspects = {row.at for row in rows}
    data = [row for row in head if row.at not in suspects]
    always = [n for n in block.names if data and all(row.cells[n] for row in data)]
    figures, kept, previous = _figures(data), [], -2
    for row in rows:
        label, words = _label(row) or "", [n for n, cell in enumerate(row.cells) if look(cell) == "word"]
        is_sparse = any(not row.cells[n] and figures.get(n) != "number" for n in always)
        is_unlike = len(words) == 1 and (is_sparse or words[0] in figures)
        is_bare = bool(re.fullmatch(rf"(?i)(?:{TOTAL}):?", label)) and len(words) == 1
        adds_up, is_largest = summed.get(row.at, (False, True))
        if label:
            is_total = adds_up or is_unlike or (is_bare and (row.at == previous + 1 or (row == last and is_largest)))
        else:
            is_total = adds_up and not words and len(data) > 1 and next(iter(block.names)) in always
        if is_total:
            block.aside.append(("total", row))
            previous = row.at
        else:
            kept.append(row)
    if named := [str(row.line) for row in kept if re.fullmatch(rf"(?i)(?:{TOTAL}):?", _label(row) or "")]:
        lines = ", ".join(named[:5]) + f" and {len(named) - 5:,} more" * (len(named) > 5)
        block.notes.append(f"Kept, as it is named like a total but is not the sum of the rows above: line {lines}.")
    return bool(kept)


def _sums(db: Database, block: Block, numbers: list[str], rows: list[Row]) -> dict[int, tuple[bool, bool]]:
    """Whether a figure of each row is the sum of its section or of all above, and whether one tops them all."""
    if not numbers:
        return {}
    db.execute("CREATE OR REPLACE TEMP TABLE suspects AS SELECT unnest(string_split(?, ' '))::BIGINT AS at_", [" ".join(str(row.at) for row in rows)])
    found = db.execute(f"""
        WITH figures AS (
            SELECT rows.at_, suspects.at_ AS below, {", ".join(f"{sql}::DOUBLE AS n{n}" for n, sql in enumerate(numbers))}
            FROM {block.rows()} AS rows ASOF JOIN suspects ON rows.at_ <= suspects.at_
        ), sections AS (
            SELECT below, name, any_value(value) FILTER (at_ = below) AS own, sum(value) FILTER (at_ < below) AS part,
                max(value) FILTER (at_ < below) AS top,
                sum(part) OVER (PARTITION BY name ORDER BY below) AS whole
            FROM figures UNPIVOT (value FOR name IN (COLUMNS('^n'))) GROUP BY below, name
        )
        SELECT below, bool_or(own != 0 AND least(abs(own - part), abs(own - whole)) < 0.011), bool_or(own >= top)
        FROM sections GROUP BY below""").fetchall()
    return {at: (bool(adds_up), bool(tops)) for at, adds_up, tops in found}


def _columns(db: Database, block: Block, grid: Grid, *without: Row) -> list[Column]:
    taken, rows = {"_line"}, block.rows(*without)
    names = {n: unique(one_line(name) or f"column{n + 1}", taken) for n, name in block.names.items()}
    return [read_column(db, rows, f"c{n}", name, grid.exact) for n, name in names.items()]


def unique(name: str, taken: set[str]) -> str:
    """DuckDB ignores the case of a name."""
    free, number = name, 1
    while free.lower() in taken:
        free = f"{name}_{(number := number + 1)}"
    taken.add(free.lower())
    return free
