"""The points of a chart. The writer names a query and its columns, and code takes the rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from ..state.errors import suggestion
from .tables import cell_text
from .text import clip, one_line, safe

MOST_BARS = 120
MOST_SERIES = 8
FENCE = re.compile(
    r"^ *+(`{3,}+|~{3,}+) *chart *\n(.*?)(?:^ *+\1|\Z)", re.MULTILINE | re.DOTALL | re.IGNORECASE
)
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


def chart_faults(answer: str, queries: Mapping[int, Mapping[str, Any]]) -> list[str]:
    """Why each chart that cannot be drawn cannot."""
    faults = []
    for _, block in FENCE.findall(answer):
        try:
            read_chart(block, queries)
        except BadChart as fault:
            faults.append(str(fault))
    return faults


def read_chart(
    block: str, queries: Mapping[int, Mapping[str, Any]]
) -> tuple[Spec, list[dict[str, Any]], int]:
    """What the text inside a `chart` fence asks for, its points, and how many rows give none."""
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
    series = [label(value) for value in _column(result, spec.series)] if spec.series else [""] * len(xs)
    for name, values in [(spec.y, ys), *[(spec.x, xs)] * (spec.type == "scatter" and not are_dates(xs))]:
        if odd := [value for value in values if value is not None and not is_number(value)]:
            raise BadChart(
                f'"{name}" must hold numbers, and holds {label(odd[0], 40)!r}. Convert it in the query.'
            )
    points = [
        {"x": x, "y": y, "series": s}
        for x, y, s in zip(xs, ys, series, strict=True)
        if x is not None or spec.type == "bar"
    ]
    if not (drawn := sum(point["y"] is not None for point in points)):
        raise BadChart(f"Query {spec.query} has no values to draw.")
    if len(set(series)) > MOST_SERIES:
        raise BadChart(
            f'"{spec.series}" has {len(set(series))} values, and a chart can show {MOST_SERIES} series. Keep the largest.'
        )
    if spec.type == "bar" and len(points) > MOST_BARS:
        raise BadChart(f"{len(points):,} bars cannot be read. Keep to {MOST_BARS}, or draw a line.")
    (x, _), times = Counter((label(point["x"]), point["series"]) for point in points).most_common(1)[0]
    if spec.type != "scatter" and times > 1:
        raise BadChart(
            f'{times} rows have {x!r} as "{spec.x}". Group the query by it, or name a series that tells them apart.'
        )
    return spec, points, len(xs) - drawn


def _column(result: Mapping[str, Any], name: str) -> list[Any]:
    columns = result["columns"]
    found = [n for n, column in enumerate(columns) if column.lower() == name.lower()]
    if not found:
        raise BadChart(f'The query has no column "{name}". {suggestion(name, columns)}')
    if len(found) > 1:
        raise BadChart(f'The query has {len(found)} columns called "{name}". Give each its own name with AS.')
    return [row[found[0]] for row in result["rows"]]


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def are_dates(values: Sequence[Any]) -> bool:
    return all(DATE.fullmatch(str(value)) for value in values if value is not None)


def label(value: Any, most: int = 300) -> str:
    text = "(none)" if value is None else cell_text(value)
    return clip(one_line(re.sub("[\ufffe\uffff]", "", safe(text))), most)
