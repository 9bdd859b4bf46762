"""A chart is checked against its query, and drawn from the rows."""

import io
import json
from xml.etree import ElementTree

import pytest
from convener.apps.views.charts import chart
from convener.services.charts import BadChart
from PIL import Image

ROWS = [["South", 2023, -50], ["South", 2024, 100], ["North", 2023, 200], ["North", 2024, None]]
SVG = "{http://www.w3.org/2000/svg}"


def made(rows=ROWS, row_count=None, **spec):
    result = {"columns": ["region", "year", "total"], "rows": rows, "row_count": row_count or len(rows)}
    return chart(json.dumps({"query": 3, "type": "bar", "x": "region", "y": "total"} | spec), {3: result})


def words(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_bars_are_as_long_as_their_values_and_in_the_order_of_the_query():
    drawn = made(series="year", title="Sales")
    svg = drawn.svg()
    bars = [
        path.get("d")
        for path in ElementTree.fromstring(svg).iter(f"{SVG}path")
        if path.get("fill", "")[:1] == "#"
    ]
    heights = [float(bar.partition("v")[2].partition("h")[0]) for bar in bars[:3]]
    assert [round(height / heights[0], 3) for height in heights] == [1, 2, 4]
    assert words(svg).index("South") < words(svg).index("North")
    assert "Not drawn: 1 row with no value." in words(svg)
    assert drawn.description.startswith(
        "Sales. Bar chart of total by region and year: 3 values, from -50 (South, 2023) to 200 (North, 2023)."
    )


def test_labels_stay_text_and_the_picture_needs_nothing_else():
    label = '<a href="x" style="y">&東京'
    svg = made([[label + "\x1b", 1, 2]], title="</svg><script>", series="region").svg()
    root = ElementTree.fromstring(svg)
    assert {label, "</svg><script>"} <= set(words(svg)) and label in root.get("aria-label")
    assert {node.tag.removeprefix(SVG) for node in root.iter()} <= {
        "svg",
        "g",
        "path",
        "line",
        "text",
        "tspan",
        "rect",
    }
    assert not [key for node in root.iter() for key in node.attrib if key == "style" or "href" in key]
    assert {text.get("fill") for text in root.iter(f"{SVG}text")} == {"currentColor"}


@pytest.mark.parametrize(
    ("kind", "xs", "labels"),
    [
        ("line", ["2024-03-01", "2024-01-01", "2024-02-01"], ["2024-01", "2024-02", "2024-03"]),
        ("bar", ["2024-03-01T00:00:00", "2024-01-01T00:00:00"], ["2024-01", "2024-03"]),
        ("line", ["2024-Q2", "2024-Q1"], ["2024-Q1", "2024-Q2"]),
        ("scatter", [2022, 2021], ["2021", "2022"]),
    ],
)
def test_time_runs_forward(kind, xs, labels):
    assert words(made([[x, 0, 1.5] for x in xs], type=kind).svg())[: len(labels)] == labels


def test_long_names_keep_their_ends():
    shown = words(made([["A long name " * 9 + end, 0, 1] for end in ("one", "two")]).svg())
    assert [text[-3:] for text in shown if "…" in text] == ["one", "two"]


def test_a_png_for_word():
    picture = Image.open(io.BytesIO(made(series="year").png())).convert("RGB")
    assert picture.width > 1_200 and picture.getpixel((0, 0)) == (255, 255, 255)
    assert (0x3B, 0x82, 0xC4) in {colour for _, colour in picture.getcolors(10**6)}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"query": 4}, "There is no query 4"),
        ({"type": "pie"}, "'bar', 'line' or 'scatter'"),
        ({"values": [1, 2]}, '"values": Extra'),
        ({"y": "totl"}, 'Did you mean "total"'),
        ({"y": "region"}, "must hold numbers, and holds 'South'"),
        ({"type": "scatter"}, '"region" must hold numbers'),
        ({}, "2 rows have 'South'"),
        ({"rows": []}, "no values"),
        ({"rows": [["a", 1, "inf"]]}, "must hold numbers"),
        ({"row_count": 5_000}, "5,000 rows"),
        ({"rows": [[n, 0, 1] for n in range(121)]}, "121 bars"),
        ({"rows": [["a", n, 1] for n in range(9)], "series": "year"}, "8 series"),
    ],
)
def test_a_chart_that_cannot_be_drawn_says_why(change, said):
    with pytest.raises(BadChart, match=said):
        made(**change)


def test_a_block_that_is_not_json():
    with pytest.raises(BadChart, match="Invalid JSON"):
        chart("bar of query 3", {})
