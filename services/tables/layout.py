"""Where the tables of a grid begin and end, and what their headers are."""

from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from .block import HEAD, YEAR, Block, Row, fetch, figure_columns
from .grid import Grid
from .sql import Database, first
from .values import look
from .words import judge

MOST_TABLES = 100  # in one document
MOST_GAPS = 200  # in one table, at which another is looked for


def find_tables(db: Database, grid: Grid) -> Iterator[Block]:
    start, (end,) = 0, first(db, "SELECT count(*) FROM grid")
    if grid.tidy and end:
        names = {n: cell or "" for n, cell in enumerate(fetch(db, "rowid = 0")[0].cells)}
        yield Block(names, 1, end, grid.exact, tidy=True)
        return
    cells = ", ".join(f"c{n}" for n in range(grid.width))
    for _ in range(MOST_TABLES + 1):
        if not (head := fetch(db, f"rowid >= {start} AND coalesce({cells}) IS NOT NULL", HEAD)):
            return
        block = _below_header(head, end, grid.exact)
        start = block.end = _end(db, block, [row for row in head if row.at >= block.start], grid.bold)
        yield from _side_by_side(db, block)
    raise ValueError(f"it holds over {MOST_TABLES} tables. Give them as one, or in several files")


def _below_header(head: list[Row], end: int, exact: Container[int]) -> Block:
    width = min(sorted(len(row.filled) for row in head)[-2:]) if len(head) > 2 else len(head[-1].filled)
    titles = next((n for n in range(len(head)) if not _is_title(head[n:], width)), 0)
    top, *body = head[titles:]
    names = {n: cell or "" for n, cell in enumerate(top.cells)}
    block = Block(names, top.at + 1, end, exact, aside=[("title", row) for row in head[:titles]])
    if _is_data(top, figure_columns(body[:10])):
        block.names, block.start = dict.fromkeys(names, ""), top.at
        block.notes.append(f"Line {top.line} is like the rows below it, so the table has no header.")
    elif len(body) > 1 and _is_subheader(top, body[0], figure_columns(body[1:11])):
        group = ""
        for n, lower in enumerate(body[0].cells):
            group = names[n] or (group if lower else "")
            names[n] = group if lower in (None, "-", group) else f"{group} {lower}".strip()
        block.start += 1
        block.notes.append(f"Lines {top.line} and {body[0].line} are read as one header.")
    return block


def _is_title(rows: list[Row], width: int) -> bool:
    """Whether the first row is a title, or a detail such as "Exported, 2024-03-01"."""
    row, *below = rows[:10]
    if width == 1:
        return len(below) > 1 and row.is_words and _heads(below[0], below[1:])
    if below and _spans(row, below[0]):
        return False
    if len(row.filled) != 2 or not any(all(pair) for pair in pairwise(row.cells)):
        return len(row.filled) == 1 or (row.filled[0].startswith("# ") and len(row.filled) < width)
    looks = {look(each.filled[-1]) for each in below[:2]}
    if row.is_words and len(below) > 1 and looks in ({"number"}, {"date"}):
        return False  # the header of two columns
    if len(below) > 3 and all(each.is_words and len(each.filled) == 2 for each in (row, *below[:4])):
        return False
    return width > 2 or any(
        b.at > a.at + 1 and _heads(b, [c]) for a, b, c in zip(rows, below, below[1:], strict=False)
    )


def _spans(row: Row, below: Row) -> bool:
    """Whether it names each value of the row below but the first, as a header above row numbers does."""
    names_them = all(name or not cell for name, cell in zip(row.cells[1:], below.cells[1:], strict=True))
    return not row.cells[0] and names_them and row.is_words and not below.is_words and len(below.filled) > 1


def _heads(row: Row, others: list[Row]) -> bool:
    """Whether it has words where the others have figures."""
    return row.is_words and any(look(row.cells[n]) == "word" for n in figure_columns(others))


def _is_data(row: Row, figures: dict[int, str]) -> bool:
    is_alike = all(look(cell) in (figures.get(n, "word"), "gap") for n, cell in enumerate(row.cells))
    counts_up = len(row.cells) > 3 and all(cell == str(n) for n, cell in enumerate(row.cells) if n)
    return is_alike and not row.is_words and not counts_up


def _is_subheader(top: Row, row: Row, figures: dict[int, str]) -> bool:
    """Names below their groups, or units below their names."""
    if row.at > top.at + 1 or not row.is_words or row.filled == [row.cells[0]]:
        return False
    spans = zip(pairwise(top.cells), row.cells[1:], strict=True)
    is_grouped = any(lower and upper in (None, left) for (left, upper), lower in spans)
    if _are_years(row.filled[-2:]):
        return is_grouped
    words = [cell for n in figures if (cell := row.cells[n]) and look(cell) == "word"]
    if len(words) == 1:  # which may be a row's "absent"
        return is_grouped or look(row.cells[0]) == "gap" or words[0][0] in "(["
    return bool(words)


def _are_years(cells: list[str]) -> bool:
    years = [int(cell) for cell in cells if YEAR.fullmatch(cell)]
    return len(years) > 1 and all(abs(b - a) == 1 for a, b in pairwise(years))


def _end(db: Database, block: Block, body: list[Row], bold: Container[int]) -> int:
    """Another table begins after an empty row, with a header of its own."""
    gaps = f"SELECT rowid + 1 FROM grid WHERE rowid > {block.start} AND NOT {block.is_filled}"
    if not first(db, f"{gaps} LIMIT 1"):
        return block.end
    cells = ", ".join(f"c{n}" for n in block.names)
    has_figure = rf"regexp_matches(concat_ws('|', '', {cells}, ''), '\|(\d{{1,3}}|\d+[-/.,][-/.,\d]+)\|')"
    starts = f"rowid IN ({gaps}) AND NOT {has_figure}"
    header = [name for name in block.names.values() if name]
    judged, end, unsure = block.fetch(db, starts, MOST_GAPS), block.end, []
    for start in judged:
        rows = block.fetch(db, f"rowid BETWEEN {start.at} AND {start.at + HEAD}")
        top, *below = [row for row in rows if len(row.filled) > 1] or (rows if len(header) == 1 else [start])
        above = [row for row in body if row.at < start.at]
        if not (above and below and top.is_words) or top.filled == header or top.at > start.at + 7:
            continue
        if top.filled[1:] and _is_new_header(top, header, above, below[:8], is_titled=top != start):
            end = start.at
            break
        above += block.fetch(db, f"rowid BETWEEN {max(above[-1].at + 1, start.at - HEAD)} AND {start.at - 1}")
        verdict = judge(top, block, above, below, is_titled=top != start, bold=bold)
        if verdict == "header":
            block.notes.append(f"It ends before line {top.line}, which is read as another table's header.")
            end = start.at
            break
        unsure += [top.line] * (verdict == "unsure")
    else:
        if len(judged) == MOST_GAPS:
            rest = f"{starts} AND rowid > {judged[-1].at} AND rowid + 2 NOT IN ({gaps}) AND rowid + 1 < {end}"
            unsure += [row.line for row in block.fetch(db, rest, MOST_GAPS) if row.is_words]
    if lines := [*map(str, dict.fromkeys(unsure))]:
        block.doubt = (
            f"It may be several tables: an empty row comes before line {', '.join(lines[:5])}"
            f"{' and others' * (len(lines) > 5)}, and nothing shows whether the words there are data or a new "
            "header. They are counted as data. Give each table a file or sheet of its own, or delete the empty row."
        )
        block.notes.append(block.doubt)
    return end


def _is_new_header(row: Row, header: list[str], above: list[Row], below: list[Row], is_titled: bool) -> bool:
    """By its width, or by the figures around it."""
    if _are_years(row.filled) and not any(each.is_words for each in above):
        return True
    if min(len(row.filled), len(below[0].filled)) > len(header):
        return True
    if is_titled:
        return _heads(row, above) or _heads(row, below)
    # One word in the place of a figure, such as "absent", does not make a header.
    words = [n for n in figure_columns(above) if look(row.cells[n]) == "word"]
    is_named = any(cell in header for cell in row.filled) or all(cell[0].isupper() for cell in row.filled)
    is_unlike = len(words) > 1 or len(row.filled) < len(header) or is_named
    return bool(words) and (is_unlike or figure_columns(above) != figure_columns(below))


def _side_by_side(db: Database, block: Block) -> list[Block]:
    """Columns with no name and no value are dropped. They part tables that differ in length."""
    if all(block.names.values()):
        return [block]
    measures = ", ".join(f"[count(c{n}), max(rowid) FILTER (c{n} IS NOT NULL)]" for n in block.names)
    sizes = first(db, f"SELECT {measures} FROM grid WHERE {block.where()}")
    used = {n: name for n, name in block.names.items() if name or sizes[n][0]}
    groups = [list(run) for is_used, run in groupby(block.names, used.__contains__) if is_used]
    leading = [sizes[group[0]] for group in groups]
    have_no_holes = all(count and count >= last - block.start - 1 for count, last in leading)
    if have_no_holes and len({last for _, last in leading}) > 1 and min(map(len, groups)) > 1:
        return [
            replace(block, names={n: used[n] for n in group}, aside=[*block.aside], notes=[*block.notes])
            for group in groups
        ]
    if any(used.values()) and not used[extra := max(used)]:
        (line,) = first(db, f"SELECT min(line) FROM grid WHERE {block.where()} AND c{extra} IS NOT NULL")
        block.notes.append(
            f"Rows with more cells than the header: {sizes[extra][0]:,}, first on line {line}. "
            "Their values may be in the wrong columns."
        )
    return [replace(block, names=used)]
