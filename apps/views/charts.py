"""A chart as a picture, as a table and in words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import wrap
from typing import Any
from xml.sax.saxutils import quoteattr

from pydantic import ValidationError
from rich.cells import cell_len

from ...services.charts import Spec, are_dates, is_number, label, read_chart
from .wording import count

# One for each series that a chart may have. Each stands out from white and from near-black.
COLOURS = ["#3b82c4", "#d9730d", "#2a9d6f", "#c8508c", "#8a6fd1", "#a68a00", "#7d8590", "#d6453d"]
INK = "#1f2328"  # an SVG takes the colour of the text around it instead
WIDTH, HEIGHT = 480, 260
SHORTENED = "truncate(datum.label, 44, 'center')"  # long names often differ only at their ends
PERIOD = re.compile(r"(1[89]|20)\d\d([- ]?[QHW]\d\d?|-\d\d(-\d\d( \d\d:\d\d:\d\d)?)?)?")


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
            x = label(point["x"]).removesuffix("T00:00:00")
            return f"{point['y']:,.12g} ({', '.join(filter(None, [x, point['series']]))})"

        by = " and ".join(filter(None, [spec.x, spec.series]))
        low, high = (named(pick(drawn, key=lambda point: point["y"])) for pick in (min, max))
        title = f"{spec.title.rstrip('.')}. " if spec.title else ""
        values = f"{count(len(drawn), 'value')}, from {low} to {high}"
        return label(
            f"{title}{spec.type.capitalize()} chart of {spec.y} by {by}: {values}. {self._caveat}", 1_000
        )

    @property
    def rows(self) -> list[list[str]]:
        """As a table under its header, with a column for each series."""
        if self.spec.type == "scatter":
            names = [name for name in ("series", "x", "y") if getattr(self.spec, name)]
            values = ([_figure(point[name]) for name in names] for point in self.points)
            return [[getattr(self.spec, name) for name in names], *values]
        values = {(label(point["x"]), point["series"]): point["y"] for point in self.points}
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
            "title": label(spec.y),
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
            encoding["color"] = {"field": "series", "title": label(spec.series)}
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
            "title": {"text": wrap(label(spec.title or "", 200), 60) or "", "subtitle": self._caveat},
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
    """Raises BadChart."""
    return Chart(*read_chart(block, queries))


def outline(block: str) -> str | None:
    """What a block asks for, where its rows are not at hand. None if it cannot be read."""
    try:
        spec = Spec.model_validate_json(block)
    except ValidationError:
        return None
    title = f"{spec.title.rstrip('.')}. " if spec.title else ""
    return label(f"{title}{spec.type.capitalize()} chart of {spec.y} by {spec.x}, from query {spec.query}.")


def _figure(value: Any, places: int = 0) -> str:
    if not is_number(value):
        return "" if value is None else label(value)
    return format(value, f",.{places}f" if places else ",.12g")


def _x_axis(spec: Spec, points: list[dict[str, Any]]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """With the points as that axis takes them. Time runs forward, and names keep the order of the query."""
    xs, x = [point["x"] for point in points], {"field": "x", "title": label(spec.x)}
    if spec.type != "bar" and all(map(is_number, xs)):
        return x | {
            "type": "quantitative",
            "scale": {"zero": False, "nice": spec.type == "scatter"},
            "axis": _number_axis(xs),
        }, points
    if are_dates(xs):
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
    named = [point | {"x": label(value)} for point, value in zip(points, xs, strict=True)]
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
