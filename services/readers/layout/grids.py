"""Tables whose cells a page's ruled lines enclose."""

from bisect import bisect, bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ..source import spanned
from .tables import Table
from .words import NUMBER, Box, Word, drawn_lines, phrases_of, text_of, turned

SNAP = 3  # points, within which two lines are one
MOST_CROSSINGS = 40_000  # more are a drawing


def ruled_tables(words: list[Word], rules: Sequence[Box]) -> Iterator[tuple[Word, Table]]:
    """Each word that lies in a grid, with its table."""
    for cells in _grids(rules):
        lefts, bottoms, rights, tops = zip(*cells, strict=True)
        left, bottom, right, top = min(lefts), min(bottoms), max(rights), max(tops)
        inside = [w for w in words if left <= (point := w.centre())[0] < right and bottom <= point[1] < top]
        if not inside:
            continue
        turn = Counter(word.turn for word in inside).most_common(1)[0][0]
        # From here on y runs down the table, whichever way that lies on the page.
        cells = [(x0, -y1, x1, -y0) for x0, y0, x1, y1 in (turned(cell, turn) for cell in cells)]
        placed = [(word, (point := word.centre(turn))[0], -point[1]) for word in inside]
        taken: list[Word] = []
        rows = [row for row in _ruled_rows(cells, placed, turn, taken) if any(row)]
        # One row of two cells is a frame around a text, and no table.
        fewest = 1 if len(rows) == 1 and len(rows[0]) > 2 else 2
        if sum(len(set(row) - {""}) > 1 for row in rows) >= fewest:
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
            if not covered or (cell[1] < top and not spanned(text_of(inside))):
                continue
            repeat = 1 < len(covered) < len(lefts)
            for line in drawn_lines(inside):
                phrases = phrases_of(line) if len(covered) > 1 else [line]
                if len(phrases) > 1 and line[0].turn == turn:  # columns whose rules stop short of this row
                    for at, part in groupby(
                        line, lambda word: bisect(lefts, (word.start + word.end) / 2) - 1
                    ):
                        part = list(part)
                        columns[at].append((part[0], text_of(part)))
                else:
                    for at in covered if repeat and spanned(text_of(line)) else covered[:1]:
                        columns[at].append((line[0], text_of(line)))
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


def _grids(rules: Sequence[Box]) -> Iterator[list[Box]]:
    """Cells that share a corner are of one grid."""
    level = [(left, right, bottom) for left, bottom, right, top in rules if right - left > top - bottom]
    upright = [(bottom, top, left) for left, bottom, right, top in rules if right - left <= top - bottom]
    xs, ys = _snapped(at for *_, at in upright), _snapped(at for *_, at in level)
    if len(xs) < 3 or len(xs) * len(ys) > MOST_CROSSINGS:
        return
    floors, walls = _pieces(level, xs, ys), _pieces(upright, ys, xs)
    corners = defaultdict[tuple[int, int], list[tuple[int, int, int, int]]](list)
    for x, y in floors:
        if (y, x) in walls:
            right = next((n for n in range(x + 1, len(xs)) if (y, n) in walls or (n, y) not in floors), x)
            top = next((n for n in range(y + 1, len(ys)) if (x, n) in floors or (n, x) not in walls), y)
            if (y, right) in walls and (x, top) in floors and right > x and top > y:
                for corner in ((x, y), (right, y), (x, top), (right, top)):
                    corners[corner].append((x, y, right, top))
    while corners:
        grid, queue = set(), corners.popitem()[1]
        while queue:
            grid.add(cell := queue.pop())
            queue += [other for x in cell[::2] for y in cell[1::2] for other in corners.pop((x, y), [])]
        if len(grid) > 1:
            yield [(xs[left], ys[bottom], xs[right], ys[top]) for left, bottom, right, top in sorted(grid)]


def _snapped(places: Iterable[float]) -> list[float]:
    kept: list[float] = []
    for place in sorted(places):
        if not kept or place > kept[-1] + SNAP:
            kept.append(place)
    return kept


def _pieces(
    lines: list[tuple[float, float, float]], along: list[float], across: list[float]
) -> set[tuple[int, int]]:
    """The steps from one crossing to the next that are ruled, by a whole line or by dashes."""
    joined: list[list[float]] = []
    for at, start, end in sorted((bisect_left(across, at - SNAP), start, end) for start, end, at in lines):
        if joined and joined[-1][0] == at and start <= joined[-1][2] + SNAP:
            joined[-1][2] = max(joined[-1][2], end)
        else:
            joined.append([at, start, end])
    return {
        (step, int(at))
        for at, start, end in joined
        for step in range(bisect_left(along, start - SNAP), bisect_left(along, end + SNAP) - 1)
    }
