"""The rows of a table that are no data: footers, headings, repeated headers and totals.

SQL finds the few rows that stand out, and Python judges only those.
"""

import re
from collections import Counter

from .block import HEAD, Block, Row, figure_columns, listed
from .sql import Database, literal
from .values import Column, look

TOTAL = (
    r"(?:(?:grand|sub)[- ]?)?total[es]?|sum|average|mean|summe|gesamt(?:summe)?|zwischensumme|somme|totaal"
    r"|suma|razem|итого|всего|合計|合计|小計|小计|総計|总计|합계|소계|총계"
)
LABEL = rf"(?i)^(?:{TOTAL})(?:$|[ :(])| (?:sub)?total:?$"
BARE_LABEL = re.compile(rf"(?i)(?:{TOTAL}):?")
STAMP = re.compile(r"(?i)(generated|exported|printed|prepared) (on|by|at)\b|(sources?|notes?):")
REMARK = re.compile(r"(?i):|^[*#`(©-]|^(source|notes?|exported|confidential|end|page)\b|\brows?\b")


def tidy(db: Database, block: Block) -> list[Column]:
    """Set those rows aside, and read the columns of what is left."""
    if block.tidy or len(block.names) == 1:
        return block.columns(db)
    head = block.fetch(db, "true", HEAD)
    tail = block.fetch(db, "true ORDER BY rowid DESC", HEAD)[::-1]
    footers = _footers(tail, head, len(block.names))
    block.aside += [("footer", row) for row in footers]
    last = tail[: len(tail) - len(footers)][-1:]

    lead, *rest = block.names
    second = f"coalesce({', '.join(f'c{n}' for n in rest)})"
    tests = [f"regexp_matches({cell}, '{LABEL}')" for cell in (f"c{lead}", second)]
    tests.append(f"c{lead} = {literal(block.names[lead])}")
    if leads_with_figures := lead in figure_columns(head):
        tests.append(rf"if({second} IS NULL, regexp_matches(c{lead}, '^\D'), false)")
    odd = {row.at: row for row in (*block.fetch(db, f"({' OR '.join(tests)})"), *last)}

    headers, suspects = [], []
    for row in odd.values():
        if all((row.cells[n] or "") == name for n, name in block.names.items()):
            headers.append(row)
        elif leads_with_figures and row.filled == [row.cells[lead]] and look(row.cells[lead]) == "word":
            block.aside.append(("heading", row))
        elif (_label(row) or not row.cells[lead]) and any(look(cell) == "number" for cell in row.filled):
            suspects.append(row)
    if headers:
        block.aside += [("repeated header", row) for row in headers]
        above = block.fetch(db, f"rowid IN ({listed([row.at - 1 for row in headers])})")
        block.aside += [("heading", row) for row in above if len(row.filled) == 1]

    columns = block.columns(db, *suspects)
    totals = _totals(db, block, columns, suspects, head, last[0]) if suspects else {}
    block.aside += [("total", row) for row in totals.values()]
    kept = [row for row in suspects if row.at not in totals]
    if named := [str(row.line) for row in kept if BARE_LABEL.fullmatch(_label(row))]:
        lines = ", ".join(named[:5]) + f" and {len(named) - 5:,} more" * (len(named) > 5)
        block.notes.append(
            f"Kept, as it is named like a total but is not the sum of the rows above: line {lines}."
        )
    return block.columns(db) if kept else columns


def _label(row: Row) -> str:
    return next((cell for cell in row.filled[:2] if re.search(LABEL, cell)), "")


def _footers(tail: list[Row], head: list[Row], width: int) -> list[Row]:
    """The remarks below a table. A last row that has only a name like those above it is data."""
    figures, full = figure_columns(head), [row for row in head if len(row.filled) > 1]
    for n, row in enumerate(tail[1:], 1):
        above, text = tail[n - 1], row.filled[0]
        column = row.cells.index(text)
        most_words = max((len((each.cells[column] or "").split()) for each in full), default=99)
        is_remark = STAMP.match(text) or REMARK.search(text) or len(text.split()) > most_words + 1
        is_apart = row.at > above.at + 1 or BARE_LABEL.fullmatch(_label(above))
        most_cells = 2 if STAMP.match(text) or (width > 2 and is_remark and is_apart) else 1
        are_short = all(
            len(r.filled) <= most_cells and look(r.filled[0]) in ("word", "gap") for r in tail[n:]
        )
        if are_short and (is_remark or is_apart or column in figures):
            return tail[n:]
    return []


def _totals(
    db: Database, block: Block, columns: list[Column], suspects: list[Row], head: list[Row], last: Row
) -> dict[int, Row]:
    """Those that look like no other row, or that add up. A firm called Total does neither."""
    places = {row.at for row in suspects}
    data = [row for row in head if row.at not in places]
    figures = figure_columns(data)
    always = [n for n in block.names if data and all(row.cells[n] for row in data)]

    def is_unlike(row: Row) -> bool:
        if (label := _label(row)) != row.filled[0] or any(look(cell) == "word" for cell in row.filled[1:]):
            return False
        has_holes = any(not row.cells[n] and figures.get(n) != "number" for n in always)
        return row.cells.index(label) in figures or (
            has_holes and bool(row == last or BARE_LABEL.fullmatch(label))
        )

    if all(map(is_unlike, suspects)):
        return {row.at: row for row in suspects}
    summed, largest = _sums(db, block, columns, suspects)
    # Of the many orders for "Total Care", a few add up by chance.
    chance = {_label(row) for row in suspects if row.at not in summed}
    labels, totals = Counter(map(_label, suspects)), {}
    for row in suspects:
        if label := _label(row):
            # A total that was typed, or not brought up to date, need not add up.
            closes = row.at - 1 in totals or (row == last and row.at in largest)
            is_closing = (
                closes and label == row.filled[0] and labels[label] == 1 and BARE_LABEL.fullmatch(label)
            )
            is_total = label not in chance or is_unlike(row) or is_closing
        else:
            is_nameless = all(look(cell) == "number" for cell in row.filled) and min(block.names) in always
            is_total = is_nameless and row.at in summed and len(data) > 1
        if is_total:
            totals[row.at] = row
    return totals


def _sums(db: Database, block: Block, columns: list[Column], rows: list[Row]) -> tuple[set[int], set[int]]:
    """The rows that hold the sums of their section, of all above or of all, and those that top every row above."""
    numbers = [column.sql for column in columns if column.type.startswith(("BIGINT", "DECIMAL", "DOUBLE"))]
    if not numbers:
        return set(), set()
    values = ", ".join(f"{sql}::DOUBLE AS n{n}" for n, sql in enumerate(numbers[-4:]))
    ends = ",".join(map(str, [*(row.at for row in rows), block.end]))
    found = db.execute(f"""
        WITH figures AS (
            SELECT * FROM (SELECT rowid AS place, {values} FROM grid WHERE {block.where()})
            ASOF JOIN (SELECT unnest(string_split('{ends}', ','))::BIGINT AS suspect) ON place <= suspect
        ), sections AS (
            SELECT suspect, count(*) - 1 AS size,
                any_value(value) FILTER (place = suspect) AS own,
                max(value) FILTER (place < suspect) AS top,
                sum(value) FILTER (place < suspect) AS part,
                sum(part) OVER (PARTITION BY name ORDER BY suspect) AS above,
                sum(part) OVER (PARTITION BY name) AS whole,
                least(abs(own - part), abs(own - above), abs(own - whole)) < 0.011 AS adds_up
            FROM figures UNPIVOT (value FOR name IN (COLUMNS('^n'))) GROUP BY suspect, name
        )
        SELECT suspect, bool_and(adds_up) OR bool_or(adds_up AND own != 0 AND size != 1), bool_or(own >= top)
        FROM sections GROUP BY suspect""").fetchall()
    return {at for at, adds_up, _ in found if adds_up}, {at for at, _, tops in found if tops}
