"""A chart in a Word or PowerPoint file, as a table."""

from collections import defaultdict

from ..text import one_line
from .number_formats import Cell, shown, typed
from .office import Element, attribute, is_on
from .source import Source, table


def chart_text(chart: Element, source: Source) -> str:
    """The figures behind a chart, as its labels would show them."""

    def words(path: str) -> list[str]:
        return [
            one_line("".join(t.text or "" for t in each.iter("{*}t", "{*}v")))
            for each in chart.iterfind(path)
        ]

    def points(parent: Element, style: str = "") -> dict[int, str]:
        if parent is None:
            return {}
        found = parent.findall(".//{*}pt")
        cells = [Cell(point.findtext("{*}v") or "") for point in found]
        if own := parent.findtext(".//{*}formatCode"):
            cells = [
                typed(float(cell.value), style or own, is_1904) if cell.value else cell for cell in cells
            ]
        return {int(point.get("idx")): text for point, text in zip(found, shown(cells), strict=True)}

    def labels(series: Element) -> dict[int, str]:
        axis = next(series.iter("{*}cat", "{*}xVal"), None)
        if axis is None or not (levels := [points(level) for level in axis.iter("{*}lvl")]):
            return points(axis)
        # A group is named once, at its first member.
        return {
            at: " ".join(
                level[max(n for n in level if n <= at)] for level in reversed(levels) if min(level) <= at
            )
            for at in levels[0]
        }

    is_1904 = is_on(chart.find("{*}date1904"))
    header, rows = [", ".join(words(".//{*}catAx/{*}title"))], defaultdict(dict)
    for column, series in enumerate(chart.iter("{*}ser"), 1):
        header.append(series.findtext("{*}tx//{*}v") or "")
        own = series.find("{*}dLbls/{*}numFmt[@sourceLinked='0']")
        values = points(next(series.iter("{*}val", "{*}yVal"), None), attribute(own, "formatCode"))
        names = labels(series)
        for at, value in values.items():
            rows[at, names.get(at, str(at + 1))][column] = value
    if not rows:
        source.left_out.add("charts")
    body = [[key[1], *(rows[key].get(n, "") for n in range(1, len(header)))] for key in sorted(rows)]
    titles = [f"Chart: {title}" for title in words("{*}chart/{*}title") if title]
    titles += [f"Axis: {title}" for title in words(".//{*}valAx/{*}title") if title]
    return "\n\n".join([*titles, table([header, *body])])
