"""A chart of a query. The writer names the query and its columns, and code draws the rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import wrap
from typing import Any, Literal
from xml.sax.saxutils import quoteattr

from pydantic import BaseModel, ConfigDict, ValidationError
from rich.cells import cell_len

from ...services.tables import cell_text
from ...services.text import clip, one_line
from ...state.errors import suggestion
from .wording import count, safe

MOST_BARS = 120
# Each stands out from white and from near-black.
COLOURS = ["#3b82c4", "#d9730d", "#2a9d6f", "#c8508c", "#8a6fd1", "#a68a00", "#7d8590", "#d6453d"]
INK = "#1f2328"  # an SVG takes the colour of the text around it instead
WIDTH, HEIGHT = 480, 260
SHORTENED = "truncate(datum.label, 44, 'center')"  # long names often differ only at their ends
PERIOD = re.compile(r"(1[89]|20)\d\d([- ]?[QHW]\d\d?|-\d\d(-\d\d( \d\d:\d\d:\d\d)?)?)?")
DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])-[0-3]\d(T[\d:.]+(\+00:00)?)?")


class BadChart(ValueError):
    """The message tells the writer what to change."""


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    query: int
    type: Literal["bar", "line", "scatter"]
    x: str
    y: str
    series: str | None = None
    title: str | None = None


@dataclass(frozen=True)
class Chart:
    spec: Spec
    points: list[dict[str, Any]]  # each with its x, y and series
    left_out: int  # rows with no x or no y

    @property
    def description(self) -> str:
        """For a reader who cannot see it."""
        spec, drawn = self.spec, [point for point in self.points if point["y"] is not None]

        def named(point: dict[str, Any]) -> str:
            x = _label(point["x"]).removesuffix("T00:00:00")
            return f"{point['y']:,.12g} ({', '.join(filter(None, [x, point['series']]))})"

        by = " and ".join(filter(None, [spec.x, spec.series]))
        low, high = (named(pick(drawn, key=lambda point: point["y"])) for pick in (min, max))
        title = f"{spec.title.rstrip('.')}. " if spec.title else ""
        values = f"{count(len(drawn), 'value')}, from {low} to {high}"
        return _label(
            f"{title}{spec.type.capitalize()} chart of {spec.y} by {by}: {values}. {self._caveat}", 1_000
        )

    @property
    def rows(self) -> list[list[str]]:
        """As a table under its header, with a column for each series."""
        if self.spec.type == "scatter":
            names = [name for name in ("series", "x", "y") if getattr(self.spec, name)]
            values = ([_figure(point[name]) for name in names] for point in self.points)
            return [[getattr(self.spec, name) for name in names], *values]
        values = {(_label(point["x"]), point["series"]): point["y"] for point in self.points}
        xs, series = (dict.fromkeys(each) for each in zip(*values, strict=True))
        places = (
            2 * any(y % 1 for y in values.values() if y) * all(round(y, 2) == y for y in values.values() if y)
        )
        return [
            [self.spec.x, *(name or self.spec.y for name in series)],
            *(
                [x.removesuffix("T00:00:00"), *(_figure(values.get((x, s)), places) for s in series)]
                for x in xs
            ),
        ]

    def svg(self) -> str:
        """To be put inline in a page. It has no script, style or link."""
        import vl_convert

        drawn = vl_convert.vegalite_to_svg(self._vega_lite("currentColor", None), allowed_base_urls=[])
        drawn = re.sub(
            r"<[^>]*>", lambda tag: re.sub(r' (class|style|role|aria-\w+)="[^"]*"', "", tag[0]), drawn
        )
        return drawn.replace(
            "<svg", f'<svg class="chart" role="img" aria-label={quoteattr(self.description)}', 1
        )

    def png(self) -> bytes:
        import vl_convert

        return vl_convert.vegalite_to_png(self._vega_lite(INK, "white"), ppi=192, allowed_base_urls=[])

    @property
    def _caveat(self) -> str:
        return f"Not drawn: {count(self.left_out, 'row')} with no value." if self.left_out else ""

    def _vega_lite(self, ink: str, background: str | None) -> dict[str, Any]:
        spec = self.spec
        x, points = _x_axis(spec, self.points)
        # A bar's length is its value, so its axis starts at zero.
        y = {
            "field": "y",
            "type": "quantitative",
            "title": _label(spec.y),
            "stack": None,
            "scale": {"zero": spec.type == "bar"},
        }
        y["axis"] = _number_axis([point["y"] for point in points])
        encoding: dict[str, Any] = {"x": x, "y": y}
        height, names = HEIGHT, {point["x"] for point in points}
        if is_sideways := spec.type == "bar" and bool(x["axis"]["labelAngle"]):
            encoding = {"x": y, "y": x | {"axis": {"labelLimit": 0, "labelExpr": SHORTENED}, "title": None}}
            height = max(len(names) * 22, len(names) * len({point["series"] for point in points}) * 9)
        if spec.series:
            encoding["color"] = {"field": "series", "title": _label(spec.series)}
            if spec.type == "bar":
                encoding["yOffset" if is_sideways else "xOffset"] = {"field": "series"}
        marks = {
            "bar": {"type": "bar"},
            "line": {"type": "line", "point": len(points) <= 60},
            "scatter": {"type": "circle", "size": 50 if len(points) < 200 else 16},
        }
        words = {
            "labelColor": ink,
            "titleColor": ink,
            "labelFontSize": 12,
            "titleFontSize": 12,
            "titleLimit": WIDTH,
        }
        rules = {"domainColor": ink, "tickColor": ink, "gridColor": ink, "gridOpacity": 0.15}
        return {
            "data": {"values": points},
            "mark": marks[spec.type],
            "encoding": encoding,
            "title": {"text": wrap(_label(spec.title or "", 200), 60) or "", "subtitle": self._caveat},
            "width": WIDTH - 120 * is_sideways,
            "height": min(height, 1_400),
            "background": background,
            "config": {
                "aria": False,
                "font": "Arial, Helvetica, Liberation Sans, sans-serif",
                "view": {"stroke": None},
                "mark": {"color": COLOURS[0]},
                "range": {"category": COLOURS},
                "axis": words | rules,
                "legend": words | {"labelLimit": 200, "orient": "bottom", "columns": 4},
                "title": {
                    "color": ink,
                    "subtitleColor": ink,
                    "anchor": "start",
                    "fontSize": 15,
                    "offset": 12,
                },
            },
        }


def chart(block: str, queries: Mapping[int, Mapping[str, Any]]) -> Chart:
    """`block` is the text inside a `chart` fence, and `queries` has the run's results by their numbers."""
    try:
        spec = Spec.model_validate_json(block)
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f'"{key}": ' for key in problem["loc"])
        raise BadChart(
            f"{place}{problem['msg']}. A chart is JSON with query, type, x and y, and may have series and title."
        ) from None
    if spec.query not in queries:
        raise BadChart(f"There is no query {spec.query}. Run the query first, and give its number.")
    result = queries[spec.query]
    if len(result["rows"]) < result["row_count"]:
        raise BadChart(
            f"Query {spec.query} has {result['row_count']:,} rows, which is too many to draw. Group them."
        )
    xs, ys = _column(result, spec.x), _column(result, spec.y)
    series = [_label(value) for value in _column(result, spec.series)] if spec.series else [""] * len(xs)
    for name, values in [(spec.y, ys), *[(spec.x, xs)] * (spec.type == "scatter" and not _are_dates(xs))]:
        if odd := [value for value in values if value is not None and not _is_number(value)]:
            raise BadChart(
                f'"{name}" must hold numbers, and holds {_label(odd[0], 40)!r}. Convert it in the query.'
            )
    points = [
        {"x": x, "y": y, "series": s}
        for x, y, s in zip(xs, ys, series, strict=True)
        if x is not None or spec.type == "bar"
    ]
    if not (drawn := sum(point["y"] is not None for point in points)):
        raise BadChart(f"Query {spec.query} has no values to draw.")
    if len(set(series)) > len(COLOURS):
        raise BadChart(
            f'"{spec.series}" has {len(set(series))} values, and a chart can show {len(COLOURS)} series. Keep the largest.'
        )
    if spec.type == "bar" and len(points) > MOST_BARS:
        raise BadChart(f"{len(points):,} bars cannot be read. Keep to {MOST_BARS}, or draw a line.")
    (x, _), times = Counter((_label(point["x"]), point["series"]) for point in points).most_common(1)[0]
    if spec.type != "scatter" and times > 1:
        raise BadChart(
            f'{times} rows have {x!r} as "{spec.x}". Group the query by it, or name a series that tells them apart.'
        )
    return Chart(spec, points, len(xs) - drawn)


def outline(block: str) -> str | None:
    """What a block asks for, where its rows are not at hand. None if it cannot be read."""
    try:
        spec = Spec.model_validate_json(block)
    except ValidationError:
        return None
    title = f"{spec.title.rstrip('.')}. " if spec.title else ""
    return _label(f"{title}{spec.type.capitalize()} chart of {spec.y} by {spec.x}, from query {spec.query}.")


def _figure(value: Any, places: int = 0) -> str:
    if not _is_number(value):
        return "" if value is None else _label(value)
    return format(value, f",.{places}f" if places else ",.12g")


def _column(result: Mapping[str, Any], name: str) -> list[Any]:
    columns = result["columns"]
    found = [n for n, column in enumerate(columns) if column.lower() == name.lower()]
    if not found:
        raise BadChart(f'The query has no column "{name}". {suggestion(name, columns)}')
    if len(found) > 1:
        raise BadChart(f'The query has {len(found)} columns called "{name}". Give each its own name with AS.')
    return [row[found[0]] for row in result["rows"]]


def _x_axis(spec: Spec, points: list[dict[str, Any]]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """With the points as that axis takes them. Time runs forward, and names keep the order of the query."""
    xs, x = [point["x"] for point in points], {"field": "x", "title": _label(spec.x)}
    if spec.type != "bar" and all(map(_is_number, xs)):
        return x | {
            "type": "quantitative",
            "scale": {"zero": False, "nice": spec.type == "scatter"},
            "axis": _number_axis(xs),
        }, points
    if _are_dates(xs):
        stamps = [f"{value}T00:00:00"[:19] if value else "" for value in xs]
        ends = {
            "-01-01T00:00:00": "%Y",
            "-01T00:00:00": "%Y-%m",
            "T00:00:00": "%Y-%m-%d",
            "": "%Y-%m-%d %H:%M",
        }
        end = next(end for end in ends if all(stamp.endswith(end) for stamp in stamps if stamp))
        if spec.type != "bar":
            ticks = (
                {"values": sorted({f"{stamp}Z" for stamp in stamps})}
                if len(set(xs)) <= 24
                else {"tickCount": 6}
            )
            axis = {"format": ends[end], "labelSeparation": 10, "labelFlush": False, "grid": False, **ticks}
            dated = [point | {"x": f"{stamp}Z"} for point, stamp in zip(points, stamps, strict=True)]
            return x | {"type": "temporal", "scale": {"type": "utc"}, "axis": axis}, dated
        xs = [stamp.removesuffix(end).replace("T", " ") or None for stamp in stamps]
    named = [point | {"x": _label(value)} for point, value in zip(points, xs, strict=True)]
    names = {point["x"] for point in named}
    # Some labels of a run of periods can be skipped. A name that is skipped cannot be guessed.
    are_periods = all(PERIOD.fullmatch(name) for name in names)
    is_crowded = len(names) * max(cell_len(name) + 2 for name in names) > 80
    axis = {
        "labelAngle": -40 * (is_crowded and not are_periods),
        "labelOverlap": are_periods or len(names) > 40,
        "labelSeparation": 8,
    }
    return x | {"type": "nominal", "sort": "ascending" if are_periods else None, "axis": axis}, named


def _number_axis(values: Sequence[Any]) -> dict[str, Any]:
    """Whole numbers have no ticks between them, and years no comma."""
    numbers = [value for value in values if value is not None]
    axis = {"format": ",.12~g", "tickCount": 6, "labelSeparation": 8}
    if all(isinstance(number, int) for number in numbers):
        axis["tickMinStep"] = 1
        if all(1800 <= number <= 2200 for number in numbers):
            axis["format"] = "d"
    return axis


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _are_dates(values: Sequence[Any]) -> bool:
    return all(DATE.fullmatch(str(value)) for value in values if value is not None)


def _label(value: Any, most: int = 300) -> str:
    text = "(none)" if value is None else cell_text(value)
    return clip(one_line(re.sub("[\ufffe\uffff]", "", safe(text))), most)
