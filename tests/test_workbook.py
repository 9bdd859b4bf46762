"""Excel files: typed cells, and text that stays text."""

import io
from datetime import date, datetime
from zipfile import ZipFile

import pytest
from convener.apps.views.workbook import result_rows, typed_rows, workbook
from openpyxl import load_workbook


def opened(sheets):
    return load_workbook(io.BytesIO(workbook(sheets)))


def test_cells_have_types_and_the_header_stays_in_sight():
    row = [3, 0.5, True, date(2024, 3, 1), datetime(2024, 3, 1, 9, 30), None, "a\nlong " * 40]
    sheet = opened({"Answer": [list("abcdefg"), row]})["Answer"]
    assert [cell.value for cell in sheet[2]] == [*row[:3], datetime(2024, 3, 1), *row[4:]]
    assert sheet.freeze_panes == "A2" and sheet["A1"].font.b and not sheet["A2"].font.b
    assert 10 < sheet.column_dimensions["D"].width < sheet.column_dimensions["E"].width < 61


def test_text_is_never_a_formula_or_a_link():
    texts = ["=1+1", "{=A1}", "+1", "@x", "#N/A", "http://127.0.0.1/", "007", "<r><t>x</t></r>"]
    data = workbook({"A": [texts, texts]})
    sheet = load_workbook(io.BytesIO(data)).active
    assert [(cell.value, cell.data_type) for row in sheet for cell in row] == [
        (text, "s") for text in texts * 2
    ]
    assert (
        b"<f" not in (xml := ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml"))
        and b"link" not in xml
    )


def test_what_excel_would_change_is_text():
    row = [1234567890123456789, float("inf"), date(1864, 1, 2), [1, "é"], "a\x00b", "x" * 40_000]
    values = [cell.value for cell in opened({"A": [[], row]}).active[2]]
    assert values == ["1234567890123456789", "inf", "1864-01-02", '[1, "é"]', "ab", "x" * 32_766 + "…"]


def test_sheets_get_legal_names():
    names = ["a/b: [c]?", "'", "x" * 40, "X" * 41, "History"]
    assert opened(dict.fromkeys(names, ())).sheetnames == [
        "a b c",
        "Sheet",
        "x" * 31,
        "X" * 26 + " 2",
        "History 2",
    ]


CELLS = [
    ("$1,200.50", 1200.5, '"$"#,##0.00'),
    ("12%", 0.12, "0%"),
    ("0.75%", 0.0075, "0.00%"),
    ("(300)", -300, "0;(0)"),
    ("40 €", 40, '0" €"'),
    ("1,200", 1200, "#,##0"),
    ("0", 0, "0"),
    ("2024", 2024, "0"),
    ("2024-03-01", datetime(2024, 3, 1), "yyyy-mm-dd"),
    ("true", True, "General"),
    *(
        (text, text, "@")
        for text in ["03/04/2024", "5 kg", "1-2", "n/a", "+44 207 946 000", "1234567890123456"]
    ),
]


def test_an_answers_cells_get_their_values_and_look_as_written():
    sheet = opened({"A": typed_rows([["2024"], *([text] for text, _, _ in CELLS)])}).active
    assert [(cell.value, cell.number_format) for cell in sheet["A"]] == [
        ("2024", "@"),
        *(cell[1:] for cell in CELLS),
    ]


@pytest.mark.parametrize("cells", [["007", "120"], ["1.234", "2.500"], ["1,200"]])
def test_codes_and_ambiguous_numbers_stay_text(cells):
    rows = [["a"], *([cell] for cell in cells)]
    assert typed_rows(rows) == rows


def test_a_querys_dates_are_dates():
    result = {"columns": ["a", "b", "c"], "rows": [["2024-03-01", "2024-03-01T09:30:00", "2024-13-45"]]}
    assert result_rows(result)[1] == [date(2024, 3, 1), datetime(2024, 3, 1, 9, 30), "2024-13-45"]
