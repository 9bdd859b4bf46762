"""A page's words to lines, headings and tables, in the order of reading.

A PDF's order of drawing mostly follows its columns, so it is kept unless the words' places speak against it.
"""

import math
import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from .grids import Box, grids, turned
from .source import joined, spanned, table

UNKNOWN = "\ufffd"
SLANTED = -1  # in place of a number of turns: a watermark or a stamp
# As multiples of the letters' height.
WORD_GAP, CELL_GAP, WIDE_GAP, PROSE_WIDTH = 0.15, 0.7, 3, 10
LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]")
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\ufb1d-\ufdff\ufe70-\ufefc]")
LEFT_TO_RIGHT = re.compile(r"[A-Za-z\d]+(?:[.,:/-][A-Za-z\d]+|(?<=[A-Za-z]) [A-Za-z]+)*")
NUMBER = re.compile(r"[-+−(]?[$€£¥]?\d[\d.,\s]*[%)]?")
YEAR = re.compile(r"(19|20)\d\d")
CLAUSE = re.compile(r"(?:(?:article|section|clause|schedule|annex|§) ?)?[\dIVX]+[.\d]*[.:)]? ", re.IGNORECASE)


@dataclass(slots=True, eq=False)
class Word:
    """Its edges are measured with the page turned so that the word is upright."""

    text: str
    start: float
    end: float
    low: float
    high: float
    turn: int = 0
    is_bold: bool = False
    size: float = field(init=False)

    def __post_init__(self) -> None:
        self.size = self.high - self.low

    def beside(self, other: "Word") -> bool:
        overlap = min(self.high, other.high) - max(self.low, other.low)
        return self.turn == other.turn and overlap > min(self.size, other.size) / 2

    def centre(self, turn: int = 0) -> tuple[float, float]:
        x, y = (self.start + self.end) / 2, (self.low + self.high) / 2
        return turned((x, y, x, y), turn - self.turn)[:2]


Line = list[Word]


@dataclass
class Table:
    rows: list[list[str]]
    is_headed: bool  # its first row is bold
    header: Line = field(default_factory=list)  # where no lines mark the columns


class Layout:
    """Of one document, whose pages come in order."""

    def __init__(self) -> None:
        self._looks = Counter[tuple[int, bool]]()
        self._open: Table | None = None  # the one that ended the page before

    def text(self, words: list[Word], rules: Sequence[Box], has_headings: bool = True) -> str:
        stamps = _joined(word for word in words if word.turn == SLANTED)
        words = _once([word for word in words if word.turn != SLANTED])
        for word in words:
            self._looks[round(word.size), word.is_bold] += len(word.text)
        owners = dict(_ruled(words, rules))
        blocks: list[Line | Table] = []
        for owner, run in groupby(words, lambda word: id(owners.get(word))):
            run = list(run)
            if (found := owners.get(run[0])) is None:
                blocks += _tables(_columns(_gathered(_lines(run))), self._open)
            elif all(id(block) != owner for block in blocks):
                blocks.append(found)
        self._go_on(blocks)
        text = _written(blocks, self._looks.most_common(1)[0][0] if has_headings and words else None)
        text += f"\n\nAcross the page: {stamps}" * bool(stamps)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text).strip()

    def _go_on(self, blocks: list[Line | Table]) -> None:
        """A table that goes on from the page before gets its header again. A running head may lie between."""
        places = [at for at, block in enumerate(blocks) if isinstance(block, Table)]
        tables = [block for block in blocks if isinstance(block, Table)]
        if (above := self._open) and tables and places[0] < 3:
            lead = [block for block in blocks[: places[0]] if isinstance(block, list)]
            is_new = any(line[0].is_bold or re.search(r"^Table|:$", _joined(line)) for line in lead[-1:])
            if not is_new and not tables[0].is_headed and _follows(above.rows, tables[0].rows[0]):
                tables[0].rows.insert(0, above.rows[0])
                tables[0].header = above.header
        self._open = tables[-1] if tables and len(blocks) - places[-1] <= 3 else None


def scanned_text(words: list[Word]) -> str:
    """A scan has no order of drawing. Each word is a whole phrase."""
    flows = [flow for flow in _flows(words) if len(flow) > 2 and _is_prose([[word] for word in flow])]
    flows = [
        a for a in flows if any(a is not b and a[-1].high < b[0].low and b[-1].high < a[0].low for b in flows)
    ]
    flow_of = {word: flow for flow in flows for word in flow}

    def is_in_columns(row: Line) -> bool:
        return any(
            flow[-1].low - 2 * flow[0].size < row[0].high and row[0].low < flow[0].high for flow in flows
        )

    lines: list[Line] = []
    for has_columns, run in groupby(_rows(words), is_in_columns):
        if not has_columns:
            lines += _columns(list(run))
            continue
        band = [word for row in run for word in row]
        heads = [word for word in band if word in flow_of and flow_of[word][0] is word]
        lefts = sorted(head.start - 3 * head.size for head in heads)
        lefts = [b for a, b in pairwise(lefts) if b - a > PROSE_WIDTH * heads[0].size]
        for column in range(len(lefts) + 1):
            own = [word for word in band if bisect(lefts, word.start) == column]
            pieces = [[[word] for word in flow_of[head]] for head in own if head in heads]
            pieces += [[row] for row in _rows(word for word in own if word not in flow_of)]
            lines += [line for piece in sorted(pieces, key=lambda piece: -piece[0][0].high) for line in piece]
    return _written(list(_tables(lines, None)), None)


def _flows(words: list[Word]) -> list[list[Word]]:
    """Phrases that stand one under the other and share an edge, also where they run around a picture."""
    flows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: -word.high):
        for flow in flows:
            is_under = 0.5 * word.size < flow[-1].high - word.high < 2.2 * word.size
            edges = (min(abs(each.start - word.start), abs(each.end - word.end)) for each in flow[-3:])
            if (
                is_under
                and min(edges) < 2 * word.size
                and word.end - word.start < 1.9 * max(w.end - w.start for w in flow)
            ):
                flow.append(word)
                break
        else:
            flows.append([word])
    return flows


def _follows(rows: list[list[str]], row: list[str]) -> bool:
    """It has figures where the last row has them, and is not the header itself."""
    if len(row) != len(rows[0]) or row == rows[0]:
        return False
    pairs = [(a, b) for a, b in zip(rows[-1], row, strict=True) if a and b]
    has_header = all(YEAR.fullmatch(cell) or not NUMBER.fullmatch(cell) for cell in rows[0])
    is_alike = all(bool(NUMBER.fullmatch(a)) == bool(NUMBER.fullmatch(b)) for a, b in pairs)
    return has_header and is_alike and not all(map(YEAR.fullmatch, row[1:]))


def _once(words: list[Word]) -> list[Word]:
    """Bold is often faked by drawing a word twice, a hair apart."""
    seen: dict[tuple[str, int], list[Word]] = {}
    kept = []
    for word in words:
        others = seen.setdefault((word.text, round(word.low / 8)), [])
        near = 0.3 * min(word.size, word.end - word.start) if others else 0
        if not others or all(
            abs(word.start - each.start) + abs(word.low - each.low) > near for each in others
        ):
            others.append(word)
            kept.append(word)
    return kept


def _lines(words: Iterable[Word]) -> list[Line]:
    lines: list[Line] = []
    for word in words:
        if lines and word.beside(lines[-1][-1]):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [sorted(line, key=lambda word: word.start) for line in lines]


def _rows(words: Iterable[Word]) -> list[Line]:
    """By their places alone."""
    rows: list[Line] = []
    for word in sorted(words, key=lambda word: -word.low - word.high):
        if rows and word.beside(rows[-1][0]):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=lambda word: word.start) for row in rows]


def _joined(words: Iterable[Word]) -> str:
    text = joined([" ".join([word.text for word in words])])
    if RIGHT_TO_LEFT.search(text):  # it was put together from the left
        if len(RIGHT_TO_LEFT.findall(text)) > len(re.findall("[A-Za-z]", text)):
            text = LEFT_TO_RIGHT.sub(lambda run: run[0][::-1], text[::-1])
            return re.sub(r"(?<!\S)\) ?([^()]*?) ?\(", r"(\1)", text)  # PDFium mirrors brackets
        letter = RIGHT_TO_LEFT.pattern
        return re.sub(f"{letter}(?: ?{letter})*", lambda run: run[0][::-1], text)
    return text


def _phrases(line: Line, gap: float = CELL_GAP) -> list[Line]:
    """A line, cut at each gap that is too wide for a space."""
    phrases = [[line[0]]]
    for before, word in pairwise(line):
        if word.start - before.end > gap * word.size:
            phrases.append([])
        phrases[-1].append(word)
    return phrases


def _is_long(phrase: Line) -> bool:
    return phrase[-1].end - phrase[0].start > PROSE_WIDTH * phrase[0].size


def _gathered(lines: list[Line]) -> list[Line]:
    """A form's values, or a table's column, may be drawn after the lines that they belong in."""
    passes: list[list[Line]] = []  # each runs down the page
    for line in lines:
        if passes and line[0].high < passes[-1][-1][-1].high - line[0].size / 4:
            passes[-1].append(line)
        else:
            passes.append([line])
    kept: list[Line] = []
    row: Line = []  # the last line that was given a cell
    for each in passes:
        recent = kept[-200:]  # a map has thousands of labels
        floor = min((line[0].low for line in recent), default=math.inf)
        hosts = [next((host for host in recent if _belongs(line, host)), None) for line in each]
        is_stray = 2 * sum(map(bool, hosts)) >= sum(line[0].high > floor for line in each)
        for host in [row, *([] if hosts[0] else kept[-1:])]:
            if host and _is_next_cell(each[0], host):
                hosts[0], is_stray = host, True
                break
        for line, host in zip(each, hosts, strict=True):
            if host and is_stray and not _overlaps(line, host):
                host[:] = sorted(
                    [*(w for w in host if w.text.strip("_")), *line], key=lambda word: word.start
                )
                row = host if line is each[0] else row
            else:
                kept.append(line)
    return kept


def _is_next_cell(line: Line, row: Line) -> bool:
    """A cell that is centred in its row may begin some lines higher or lower than the row's first."""
    is_near = abs(line[0].low - row[0].low) < 2.5 * row[0].size and line[0].turn == row[0].turn != 3
    return is_near and row[-1].end < line[0].start and not _is_long(_phrases(row)[0])


def _overlaps(line: Line, host: Line) -> bool:
    printed = (word for word in host if "_" not in word.text and word.text.strip(".…"))
    return any(word.start < new.end - 1 and new.start < word.end - 1 for word in printed for new in line)


def _belongs(line: Line, host: Line) -> bool:
    is_level = abs(line[0].low - host[0].low) < 0.45 * host[0].size and line[0].turn == host[0].turn != 3
    if not is_level or _overlaps(line, host):
        return False
    words = [word for word in host if word.text.strip("_.…")]
    before = [word for word in words if word.start < line[0].start]
    if before and (len(before) < len(words) or before[-1].text.endswith((":", "：", "_"))):
        return True
    if min(abs(line[0].start - host[-1].end), abs(host[0].start - line[-1].end)) < host[0].size / 2:
        return True
    own, cells = _phrases(line), _phrases(host)
    if before and NUMBER.fullmatch(_joined(own[0])):
        return True
    return len(own) + len(cells) > 2 or not (_is_long(own[0]) or _is_long(cells[0]))


def _columns(lines: list[Line]) -> list[Line]:
    """Columns of prose that were taken row by row are put one after the other."""
    gutters = [
        right[0].start - right[0].size / 2
        for line in lines
        for left, right in pairwise(_phrases(line))
        if _is_long(left) and _is_long(right)
    ]
    if len(gutters) < 2:
        return lines
    near = lines[0][0].size / 2
    gutter = max(sorted(gutters), key=lambda x: sum(0 <= other - x < near for other in gutters))
    ordered: list[Line] = []
    for is_crossed, run in groupby(
        lines, lambda line: any(p[0].start < gutter < p[-1].end for p in _phrases(line))
    ):
        run = list(run)
        words = [word for line in run for word in line]
        sides = [
            _rows(word for word in words if (word.start > gutter) == is_right) for is_right in (False, True)
        ]
        if not is_crossed and all(map(_is_prose, sides)):
            ordered += [line for side in sides for line in _columns(side)]
        else:
            ordered += _columns(run) if len(run) < len(lines) else run
    return ordered


def _is_prose(lines: list[Line]) -> bool:
    """Unlike a table's cells, its lines are long, and many begin inside a sentence."""
    firsts = [_phrases(line)[0] for line in lines]
    going_on = sum(first[0].text[0].isalpha() and not first[0].text[0].isupper() for first in firsts)
    return len(lines) > 1 and sum(map(_is_long, firsts)) >= 0.6 * len(lines) and going_on >= 0.3 * len(lines)


Column = tuple[float, float, set[int]]  # its edges, and the rows that have a cell in it


def _with_row(columns: list[Column], line: Line, number: int) -> list[Column] | None:
    """None if a row would then have two cells in one column."""
    merged: list[Column] = []
    for start, end, rows in sorted([*columns, *((p[0].start, p[-1].end, {number}) for p in _phrases(line))]):
        if not merged or start > merged[-1][1]:
            merged.append((start, end, rows))
        elif rows & merged[-1][2]:
            return None
        else:
            merged[-1] = merged[-1][0], max(end, merged[-1][1]), rows | merged[-1][2]
    return merged


def _tables(lines: list[Line], above: Table | None) -> Iterator[Line | Table]:
    """The lines, but a table where three or more of them stand in three or more columns."""
    at = 0
    while at < len(lines):
        if above and above.header and at < 3:  # a page's rows may leave some of the columns empty
            found, count = _table([above.header, *lines[at:]], 2)
            if (
                found
                and len(found.rows) > 1
                and _follows(above.rows, found.rows[1])
                and not lines[at][0].is_bold
            ):
                yield found
                at, above = at + count - 1, None
                continue
        found, count = _table(lines[at:], 3)
        yield found or lines[at]
        at += count if found else 1


def _table(lines: list[Line], fewest: int) -> tuple[Table | None, int]:
    """The table that these lines begin with, and how many of them it takes."""
    columns: list[Column] = []
    count = full = 0
    for number, line in enumerate(lines):
        is_alone = len(_phrases(line)) == 1
        is_close = number > 0 and -1.5 < (lines[number - 1][0].low - line[0].high) / line[0].size < 0.9
        if (is_alone and not is_close) or not (wider := _with_row(columns, line, number)):
            break
        if is_alone and len(wider) != len(columns):
            break
        columns, full = wider, full + (not is_alone)
        if not is_alone or (count == number and (number not in columns[0][2] or line[0].text[0].islower())):
            count = number + 1
    starts = _starts([column for column in columns if min(column[2]) < count])
    if full < fewest or len(starts) < 2:
        return None, 0
    rows: list[list[str]] = []
    for number, line in enumerate(lines[:count]):
        row = [""] * (len(starts) + 1)
        for phrase in _phrases(line):
            at = bisect(starts, phrase[0].start)
            row[at] = f"{row[at]} {_joined(phrase)}".strip()
        is_close = number > 0 and abs(lines[number - 1][0].high - line[0].high) < 1.75 * line[0].size
        is_rest = not row[0] or (row[0][0].islower() and not any(row[1:]))
        if (
            is_close
            and is_rest
            and all(a and not NUMBER.fullmatch(b) for a, b in zip(rows[-1], row, strict=True) if b)
        ):
            rows[-1] = [f"{a} {b}".strip() for a, b in zip(rows[-1], row, strict=True)]  # a cell that wraps
        else:
            rows.append(row)
    return Table(rows, all(word.is_bold for word in lines[0]), lines[0]), count


def _starts(columns: list[Column]) -> list[float]:
    """Of each column but the first. A header that is aligned otherwise than its cells may stand clear of them."""
    halves = [
        at
        for at, (a, b) in enumerate(pairwise(rows for *_, rows in columns), 1)
        if (a == {0} and 0 not in b) or (b == {0} and 0 not in a)
    ]
    joins: set[int] = set()
    for at in reversed(halves):
        if at + 1 not in joins:
            joins.add(at)
    return [start for at, (start, *_) in enumerate(columns) if at and at not in joins]


def _ruled(words: list[Word], rules: Sequence[Box]) -> Iterator[tuple[Word, Table]]:
    """Each word that lies in a grid, with its table."""
    for cells in grids(rules):
        left, bottom, right, top = (
            pick(cell[n] for cell in cells) for n, pick in enumerate((min, min, max, max))
        )
        inside = [w for w in words if left <= (point := w.centre())[0] < right and bottom <= point[1] < top]
        if not inside:
            continue
        turn = Counter(word.turn for word in inside).most_common(1)[0][0]
        # From here on y runs down the table, whichever way that lies on the page.
        cells = [(x0, -y1, x1, -y0) for x0, y0, x1, y1 in (turned(cell, turn) for cell in cells)]
        placed = [(word, (point := word.centre(turn))[0], -point[1]) for word in inside]
        taken: list[Word] = []
        rows = [row for row in _ruled_rows(cells, placed, turn, taken) if any(row)]
        if sum(len(set(row) - {""}) > 1 for row in rows) > (
            len(rows[0]) < 3 or len(rows) > 1 if rows else 0
        ):  # else a frame
            found = Table(rows, taken[0].is_bold and not taken[-1].is_bold)
            yield from ((word, found) for word in taken)


def _ruled_rows(
    grid: list[Box], placed: list[tuple[Word, float, float]], turn: int, taken: list[Word]
) -> Iterator[list[str]]:
    lefts = sorted({cell[0] for cell in grid})
    for top in sorted({cell[1] for cell in grid}):
        cells = [cell for cell in grid if cell[1] <= top < cell[3]]
        first, last = min(cell[1] for cell in cells), max(cell[3] for cell in cells)
        band = [each for each in placed if first <= each[2] < last]
        columns: list[list[tuple[Word, str]]] = [[] for _ in lefts]
        for cell in cells:
            covered = [at for at, left in enumerate(lefts) if cell[0] <= left < cell[2] - 1]
            inside = [word for word, x, y in band if cell[0] <= x < cell[2] and cell[1] <= y < cell[3]]
            taken += inside
            if not covered or (cell[1] < top and not spanned(_joined(inside))):
                continue
            repeat = 1 < len(covered) < len(lefts)
            for line in _lines(inside):
                phrases = _phrases(line) if len(covered) > 1 else [line]
                if len(phrases) > 1 and line[0].turn == turn:  # columns whose rules stop short of this row
                    for at, part in groupby(
                        line, lambda word: bisect(lefts, (word.start + word.end) / 2) - 1
                    ):
                        part = list(part)
                        columns[at].append((part[0], _joined(part)))
                else:
                    for at in covered if repeat and spanned(_joined(line)) else covered[:1]:
                        columns[at].append((line[0], _joined(line)))
        # Several rows of figures may share one ruled band, and then each has its own first cell.
        stacked = [
            [" ".join(text for word, text in column if word.beside(first)) for column in columns]
            for first, _ in columns[0]
        ]
        if (
            len(stacked) > 1
            and all(any(map(NUMBER.fullmatch, row[1:])) for row in stacked)
            and all(sum(word.beside(first) for first, _ in columns[0]) == 1 for c in columns for word, _ in c)
        ):
            yield from stacked
        else:
            yield [" ".join(text for _, text in column) for column in columns]


def _written(blocks: list[Line | Table], body: tuple[int, bool] | None) -> str:
    """`body` is the size and weight of most of the text, from which a heading stands out."""
    texts: list[str] = []
    for level, run in groupby(
        blocks, lambda block: _level(block, body) if body and isinstance(block, list) else 0
    ):
        run = list(run)
        for block in run:
            if isinstance(block, Table):
                texts.append(f"\n{table(block.rows)}\n")
                continue
            # A wide gap parts two things, unless it follows a label or a clause's number.
            text = " | ".join(map(_joined, _phrases(block, WIDE_GAP)))
            text = re.sub(r"(^\W|^\d+\.|^\(?\w{1,4}\)|[:：]) \| (?![^|]*:$)", r"\1 ", text)
            text = _joined(block) if RIGHT_TO_LEFT.search(text) else text
            texts.append(f"{'#' * level} {text}" if level and len(run) < 4 and " | " not in text else text)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(texts)).strip()


def _level(line: Line, body: tuple[int, bool]) -> int:
    text, size = " ".join(word.text for word in line), min(word.size for word in line) / max(body[0], 1)
    is_clause = bool(CLAUSE.match(text))
    if len(text) > 90 or not re.search(r"[^\W\d]{2}", text) or text[0].islower():
        return 0
    if text.endswith((".", ",", ";", "。")) and not (is_clause and len(line) < 7):
        return 0
    if size > 1.15:
        return 1 if size > 1.5 else 2
    is_bold = all(word.is_bold for word in line) and not body[1]
    return 3 if size > 0.9 and (is_bold or (is_clause and text.isupper() and len(_phrases(line)) < 3)) else 0
