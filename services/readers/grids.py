"""The cells that a page's ruled lines enclose."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

Box = tuple[float, float, float, float]  # left, bottom, right, top

SNAP = 3  # points, within which two lines are one
MOST_CROSSINGS = 40_000  # more are a drawing


def turned(box: Sequence[float], quarters: int) -> Box:
    """To the right."""
    left, bottom, right, top = box
    for _ in range(quarters % 4):
        left, bottom, right, top = bottom, -right, top, -left
    return left, bottom, right, top


def grids(rules: Sequence[Box]) -> Iterator[list[Box]]:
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
