"""Tables: files as people save them, profiles, queries and their limits, and `convener query`."""

import contextlib
import csv
import gc
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
import psutil
import pytest
import xlwt
from convener.apps.cli import query as command
from convener.services.readers import read_data
from convener.services.tables import QueryFailed, Tables, as_text, child, query
from convener.services.threads import Cancel, Cancelled
from convener.state import limits
from convener.state.errors import InputError
from convener.state.limits import is_table
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from openpyxl.styles import Font

from samples import documents_of, saved

HEADER, BODY = "Region,Units,Amount\n", "North,3,1234.5\nSouth,12,2.25\nEast,7,-300\n"
CLEAN = [["North", 3, 1234.5], ["South", 12, 2.25], ["East", 7, -300]]
ENDLESS = "SELECT count(*) FROM range(1000000) a, range(1000000) b WHERE hash(a.range + b.range) = 1"


def table(text, name="t.csv"):
    return Tables([{"name": name, "text": text}])


def sheet(text, **more):
    """As a reader gives it, with a rule under the header that pushes the rows a line down."""
    lines = (f"{n + (n > 1)},{line}" if line else "" for n, line in enumerate(text.splitlines(), 1))
    return Tables([{"name": "t.xlsx, sheet A", "text": "", "cells": "\r\n".join(lines), **more}])


def rows(tables, sql="FROM t"):
    """Without a process for each query, which keeps the loader's tests quick."""
    with child.open_locked(str(tables._load().file), 10**9) as db:
        return child.answer(db, sql, 100_000)["rows"]


def column(*values):
    text = io.StringIO()
    csv.writer(text).writerows([("Name", "v"), *(("a", value) for value in values)])
    return table(text.getvalue())


@pytest.fixture(scope="module")
def sales():
    with table(HEADER + BODY + "Total,22,936.75\n", "Sales 2024.csv") as tables:
        yield tables


SAVED = {
    "title": ("Sales,,\n" + HEADER + BODY, "line 1, title (Sales)"),
    "title and gap": ("\nSales, by region\n\n" + HEADER + BODY, "line 2, title"),
    "details": ("Report,Sales\nExported,2024-03-01\nRows,3\n\n" + HEADER + BODY, "line 3, title"),
    "comments": ("# made by a tool\n" + HEADER + BODY, "line 1, title"),
    "empty rows": (HEADER + "\n" + BODY.replace("\n", "\n,,\n  \n\n"), ""),
    "footer": (HEADER + BODY + "Source: the ledger\n", "line 5, footer"),
    "footer of one word": (HEADER + BODY + "\nInternal,,\n", "line 6, footer"),
    "footer with a comma": (HEADER + BODY + "Generated on March 3, 2024\n", "line 5, footer"),
    "total": (HEADER + BODY + "Total,22,936.75\n", "line 5, total"),
    "stale total": (HEADER + BODY + "TOTAL:,,5000\n", "line 5, total"),
    "total with no name": (HEADER + BODY + ",22,936.75\n", "line 5, total"),
    "total on top": (HEADER + "Total,22,936.75\n" + BODY, "line 2, total"),
    "total and more": (
        HEADER + BODY + "\nGrand Total,22,936.75\nAverage,7.3,312.25\nDraft\n",
        "line 7, total",
    ),
    "subtotals": (
        HEADER + BODY.replace("East", "Inland total,15,1236.75\nEast") + "Subtotal,7,-300\nTotal,22,936.75\n",
        "line 4, total",
    ),
    "header again": (HEADER + BODY.replace("East", HEADER + "East"), "line 4, repeated header"),
    "pages": (HEADER + BODY.replace("East", "\nPage 2\n" + HEADER + "East"), "line 5, heading"),
    "units": (HEADER + ",pcs,EUR\n" + BODY, "Lines 1 and 2 are read as one header"),
    "units with dashes": (HEADER + "-,-,$\n" + BODY, '"Amount $"'),
    "groups": (",Sold,\n" + HEADER + BODY, ""),
    "no header": (BODY, "no header"),
    "German": ("Region;Units;Amount\nNorth;3;1.234,50\nSouth;12;2,25\nEast;7;-300,00\n", ""),
    "French": ("Region;Units;Amount\nNorth;3;1\u202f234,50 €\nSouth;12;2,25 €\nEast;7;−300 €\n", "in €"),
    "accounts": (HEADER + 'North,3,"$1,234.50"\nSouth,12,$2.25\nEast,7,($300)\n', "in $"),
    "tabs": ((HEADER + BODY).replace(",", "\t"), ""),
    "stated separator": ("sep=|\n" + (HEADER + BODY).replace(",", "|"), ""),
    "DOS": (HEADER + BODY + "\x1a", ""),
    "Windows": ("\ufeff" + (HEADER + BODY).replace("\n", ",\r\n"), ""),
    "spaces": (" Region , Units,Amount\n" + BODY.replace(",", ' ,  "', 1).replace("3,", '3",', 1), ""),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_rows(way):
    text, said = SAVED[way]
    tables = table(text)
    assert rows(tables) == CLEAN
    assert said in tables.profile("t.csv") and said in tables.schema("t.csv")


@pytest.mark.parametrize(
    "text",
    [
        "Firm,Sales\nShell,300\nBP,200\nTotal,180\n",
        "Firm,Sales\nShell,300\nTotal,900\nBP,200\n",
        "Film,Year,Gross\nAlien,1979,104\nTotal Recall,1990,261\nMean Girls,2004,130\n",
        "Name,Team,Score\nAl,Red,3\nBo,Blue,4\nCy,,\n",
        "Name,Score\nAl,3\nBo,4\n,9\n",
        "Name,Score\nAl,absent\nBo,4\nCy,5\nDi,6\n",
        "Name,Score\nAl,3\nBo,4\n\nCy,absent\nDi,6\n",
        "Name,Team\nAl,Red\nBo,Blue\n\nCy,Red\nDi,Green\n",
        "Item,2023,2024\nRent,2000,2010\nFuel,5,6\n",
        "Name,Born,Died\nAl,1901,1980\n\nBo,1950,1951\nCy,1920,1999\n",
        "Item,2024-01-31,2024-02-29\nRent,20,21\nFuel,5,6\n",
        "Year,Sex,People\n2020,Total,30\n2020,F,10\n2020,M,20\n2021,Total,33\n2021,F,12\n2021,M,21\n",
        "Id,Note,Due\n1,,\n2,,\n3,call,5\n4,,\n",
        "Id,Item,Units\n1,Soap,2\n2,Comb,3\n3,Total Care,5\n4,Soap,1\n5,Total Care,9\n",
        "Firm,Country,Sales\nShell,UK,3\nTotal Energies,,4\nEni,Italy,5\n",
        "Tool,Units,Price\nSaw,1,2.5\nEnd mill,5,\n",
        ",name,city\n0,Al,Rome\n1,Bo,Oslo\n",
        ",score\n0,5\n1,6\n",
        "Amount\n1,5\n2,25\n",
        "Name\nAl\nAmes, Bo\nCy\nDi\nEd\n",
        "Name,Score\n",
    ],
)
def test_rows_that_only_look_odd_are_kept(text):
    tables = table(text)
    assert list(tables.names()) == ["t"]
    assert len(rows(tables)) == len([line for line in text.splitlines() if line]) - 1


def test_a_row_named_total_that_is_kept_is_said():
    assert "named like a total" in table("Firm,Sales\nShell,300\nBP,200\nTotal,180\n").schema("t.csv")


@pytest.mark.parametrize(
    ("values", "read"),
    [
        (["$2.25", "$1,200", "-$3", "$ -"], [2.25, 1200, -3, None]),
        (["$1,200", "$950"], [1200, 950]),
        (["(300)", "20-", "+5", ".5"], [-300, -20, 5, 0.5]),
        (["12%", "0.7 %", "(5%)"], [0.12, 0.007, -0.05]),
        (["1", "n/a", "#DIV/0!", "", "NaN"], [1, None, None, None, None]),
        (["0.30000000000000004", "NaN"], [0.30000000000000004, None]),
        (["1.234", "0.512"], [1.234, 0.512]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["12,34,567", "1'000.5", "1.5E+03", "１２"], [1234567, 1000.5, 1500, 12]),
        (["007", "12"], ["007", "12"]),
        (["+14155550123"], ["+14155550123"]),
        (["2.5E-03", "-1E+2"], [0.0025, -100]),
        (["1E5", "2E10"], ["1E5", "2E10"]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["5 kg", "7 lb"], ["5 kg", "7 lb"]),
        (["NA", "FR"], ["NA", "FR"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["TRUE", "false", "n/a"], [True, False, None]),
        (["Cafe\u0301", " Café\u00a0"], ["Café", "Café"]),
        (["03/04/2024", "25/04/2024"], ["2024-04-03", "2024-04-25"]),
        (["3/4/24", "4/25/24"], ["2024-03-04", "2024-04-25"]),
        (
            ["5 Sept 2024", "March 3, 2024", "2024/1/2", "2024년 1월 9일"],
            ["2024-09-05", "2024-03-03", "2024-01-02", "2024-01-09"],
        ),
        (["4/25/2024 1:05 PM", "4/26/2024 0:30"], ["2024-04-25T13:05:00", "2024-04-26T00:30:00"]),
        (["2024-03-01T10:00:00+02:00"], ["2024-03-01T08:00:00"]),
    ],
)
def test_a_column_with_one_reading_is_read(values, read):
    assert [v for (v,) in rows(column(*values), "SELECT v FROM t")] == read


@pytest.mark.parametrize(
    ("values", "said"),
    [
        (
            ["03/04/2024", "05/06/2024"],
            ["ambiguous", 'day_first("v") gives 2024-04-03', 'month_first("v") gives 2024-03-04'],
        ),
        (["25/06/24"], ["ambiguous", "2024-06-25", "2025-06-24"]),
        (["1.234", "2.500", "7"], ["1.234 on line 2 is ambiguous", "gives 1.234", "gives 1234"]),
        (["1,234"], ["ambiguous"]),
        (["1.5", "2,5"], ["cannot be read as a number"]),
        (["1", "2", "about 3"], ["'about 3' on line 4"]),
        (["2024-02-28", "2024-02-30"], ["'2024-02-30' on line 3"]),
        (["$5", "€5"], ["mixes $ and €"]),
        (["5 kg", "7 kg"], ["""decimal_point(replace("v", 'kg', ''))"""]),
        (["5%", "0.2"], ["mixes % and bare numbers"]),
    ],
)
def test_a_doubtful_column_stays_text_and_says_why(values, said):
    tables = column(*values)
    assert [v for (v,) in rows(tables, "SELECT v FROM t")] == values
    assert all(words in tables.profile("t.csv") for words in ["left as text", *said])


def test_the_conversions_that_a_profile_gives_work_and_a_query_is_warned():
    tables = column("999", "48.000")
    sql = (
        'SELECT max(v), max(decimal_point("v")::DECIMAL(38,6)), max(decimal_comma("v")::DECIMAL(38,6)) FROM t'
    )
    result = tables.query(sql)
    assert result["rows"] == [["999", 999, 48000]]
    assert "48.000 on line 3 is ambiguous" in as_text(result)


def test_a_header_cannot_stand_in_for_a_cell():
    assert rows(table("c1,c0,rowid,line,v\nx,$1,7,8,9\n")) == [["x", 1, 7, 8, 9]]


def test_a_late_fraction_counts():
    assert rows(column(*["1"] * 30_000, "2.6"), "SELECT sum(v) FROM t") == [[30_002.6]]


def test_money_is_exact():
    assert rows(column("0.1", "0.2"), "SELECT sum(v), sum(v) = 0.3, median(v) FROM t") == [[0.3, True, 0.15]]


@pytest.mark.parametrize(
    ("top", "names"),
    [
        (",2023,,2024,\nRegion,Q1,Q2,Q1,Q2", ["Region", "2023 Q1", "2023 Q2", "2024 Q1", "2024 Q2"]),
        (
            "Region,Plan,Plan,Real,Real\nRegion,Q1,Q2,Q1,Q2",
            ["Region", "Plan Q1", "Plan Q2", "Real Q1", "Real Q2"],
        ),
        (
            "Region,Plan,,Real,\n,2023,2024,2023,2024",
            ["Region", "Plan 2023", "Plan 2024", "Real 2023", "Real 2024"],
        ),
        (',a,A,_line,"x ""y"""', ["column1", "a", "A_2", "_line_2", 'x "y"']),
    ],
)
def test_headers(top, names):
    tables = table(f"{top}\nNorth,1,2,3,4\nSouth,5,6,7,8\n")
    assert [row[0] for row in rows(tables, "DESCRIBE t")] == names
    assert rows(tables) == [["North", 1, 2, 3, 4], ["South", 5, 6, 7, 8]]


@pytest.mark.parametrize("read", [table, sheet])
@pytest.mark.parametrize("between", ["\n", "Total,22,936.75\n\n\nStaff\n"])
def test_two_tables_one_below_the_other(read, between):
    tables = read(HEADER + BODY + between + "Name,Pay\nAl,10\nBo,20\n")
    assert (rows(tables), rows(tables, "FROM t_2")) == (CLEAN, [["Al", 10], ["Bo", 20]])


def test_two_tables_of_words():
    tables = table("Name,Team\n" + "Al,Red\n" * 5 + "\nRooms\nRoom,Floor,Use\nA,Top,Talks\nB,Low,Food\n")
    assert (len(rows(tables)), rows(tables, "FROM t_2")[0]) == (5, ["A", "Top", "Talks"])


PEOPLE = "Name,Team\nAl,Red\nBo,Blue\n"


@pytest.mark.parametrize("read", [table, sheet])
@pytest.mark.parametrize(
    ("upper", "lower"),
    [
        (PEOPLE, "Birds\nSpecies,Home\nOwl,Barn\nTit,Hedge\n"),
        (PEOPLE, "Birds\n\nSpecies,Home\nOwl,Barn\nTit,Hedge\n"),
        (PEOPLE, "Name,Home\nAl,Barn\nBo,Hedge\n"),
        (PEOPLE, "City,Country\nRome,Italy\nOslo,Norway\n"),
        (PEOPLE + "Cy,Pink\nDi,Grey\n", "Species,Eggs\nOwl,4\nTit,9\n"),
        (PEOPLE + "Cy,Red\nDi,Blue\n", "Species,Home\nOwl,Barn\nTit,Hedge\n"),
        ("name,score\nal,3\nbo,4\n", "item,price\nsaw,5\naxe,6\n"),
    ],
)
def test_two_tables_of_one_width_are_parted_by_any_sign(read, upper, lower):
    tables = read(f"{upper}\n{lower}")
    assert (rows(tables), len(rows(tables, "FROM t_2"))) == (rows(read(upper)), 2)


def test_a_bold_row_heads_another_table():
    book, old = Workbook(), xlwt.Workbook()
    page = old.add_sheet("A")
    for n, line in enumerate((PEOPLE + "\nSpecies,Home\nOwl,Barn").splitlines()):
        for at, word in enumerate(line.split(",")):
            book.active.cell(n + 1, at + 1, word).font = Font(bold=n == 4)
            page.write(n, at, word, xlwt.easyxf(f"font: bold {int(n == 4)}"))
    for name, data in {"t.xlsx": saved(book.save), "t.xls": saved(old.save)}.items():
        assert rows(Tables(documents_of(name, data)), "FROM lined.t_2") == [[6, "Owl", "Barn"]]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (PEOPLE + "\nSpecies,Home\nOwl,Barn\n", 5),
        ("Amount\n1\n2\n\nPending\n3\n", 5),
        ("Name,Team\n" + "Al,Red\nBo,Red\n\n" * 202 + "Species,Home\nOwl,Barn\n", 608),
    ],
    ids=["two columns", "one column", "after many gaps"],
)
def test_what_may_be_two_tables_is_said_to_the_user_and_the_model(text, line):
    warnings = []
    read_data("t.csv", text.encode(), warnings.append)
    tables = table(text)
    assert len(rows(tables)) == len(text.split()) - 1
    for said in (*warnings[:1], tables.profile("t.csv"), tables.schema("t.csv")):
        assert "may be several tables" in said and str(line) in said
    assert len(warnings) == 1


@pytest.mark.parametrize(
    "text",
    [
        PEOPLE + "\nCy,Red\nDi,Green\n",
        PEOPLE + "Cy,Red\nDi,Blue\n\nEd,Green\nFay,Green\n",
        "Name,Team\n\nAl,Red\n\nBo,Blue\n\nCy,Green\n\nDi,Pink\n",
        "Name,Mail\nAl,al@a.example\n\nBo,bo@a.example\nCy,cy@a.example\n",
        "Name,Role,Manager\nAl,Cook,Di\n\nBo,Manager,Di\nCy,Porter,Bo\n",
        "Team\nRed\nBlue\n\nRed\nGreen\n",
        PEOPLE + "\nSeniors,\nCy,Red\nDi,Green\n",
    ],
)
def test_one_table_of_words_with_empty_rows_is_the_clean_one(text):
    tables = table(text)
    assert rows(tables) == rows(table(text.replace("\n\n", "\n")))
    assert "several tables" not in tables.schema("t.csv")


def test_two_tables_side_by_side():
    tables = sheet(
        "Region,Units,Amount,,Name,Pay\nNorth,3,1234.5,,Al,10\nSouth,12,2.25,,Total,10\nEast,7,-300\n"
    )
    assert (rows(tables), rows(tables, "FROM t_2")) == (CLEAN, [["Al", 10]])


def test_a_number_in_a_sheet_is_never_ambiguous():
    assert rows(sheet("a,b\nx,1.234\ny,2.345"), "SELECT sum(b) FROM t") == [[3.579]]


def test_a_text_in_a_sheet_is_as_ambiguous_as_in_a_csv():
    book = Workbook()
    for row in (["Name", "Kilos", "Units", "Price"], ["a", 1.234, "1.500", "1.500"], ["b", 2, 3, "2,5"]):
        book.active.append(row)
    tables = Tables(documents_of("t.xlsx", saved(book.save)))
    assert rows(tables) == [["a", 1.234, "1.500", 1500], ["b", 2, "3", 2.5]]
    assert "1.500 on line 2 is ambiguous" in tables.schema("t.xlsx, sheet Sheet")


def test_dates_that_lost_their_format_are_named_with_their_conversion():
    tables = table("Due date,Updates\n45352,45352\n45376.75,45376\n")
    day = "DATE '1899-12-30' + floor(\"Due date\")::INTEGER"
    assert tables.schema("t.csv").count("spreadsheet's dates") == 1 and day in tables.schema("t.csv")
    assert rows(tables, f"SELECT {day} FROM t") == [["2024-03-01"], ["2024-03-25"]]


def test_a_no_break_space_is_found_as_a_space():
    assert rows(column("Blue\u00a0Hill", "Blue Hill"), "SELECT count(*) FROM t WHERE v = 'Blue Hill'") == [
        [2]
    ]


def test_a_json_array_is_refused_as_one():
    assert "it is one JSON array" in table('[\n  {"a": 1}\n]', "t.jsonl").schema("t.jsonl")


def test_a_tidy_table_loses_no_row():
    tables = sheet("document,cost\na.pdf,1\nb.pdf,2\nTotal,3\nnotes: c.pdf,", tidy=True)
    assert rows(tables, "SELECT count(*), sum(cost) FROM t") == [[4, 6]]


@pytest.mark.parametrize(
    ("tables", "lines"),
    [
        (table("Title\n\na,b\nx,1\n\n\ny,2\n"), [4, 7]),
        (table('a,b\n"x\n\nx",1\n\ny,2'), [2, 6]),
        (table('a,b\n"x,1\ny,2\n'), [2, 3]),
        (sheet("a,b\nx,1\n\ny,2"), [3, 5]),
        (table('{"b": 1}\n\n{"b": 2}\n', "t.jsonl"), [1, 3]),
        (
            Tables(
                [
                    {"name": "t.csv", "text": "a,b\nx,1", "line": 5},
                    {"name": "t.csv", "text": "y,2", "line": 7},
                ]
            ),
            [6, 7],
        ),
    ],
)
def test_rows_remember_their_line(tables, lines):
    assert rows(tables, "SELECT _line, b FROM lined.t") == [[lines[0], 1], [lines[1], 2]]
    assert "_line" not in str(rows(tables, "DESCRIBE t"))


def test_a_row_with_too_many_cells_is_kept_and_said():
    tables = table("a,b\n" + "x,1\n" * 200 + "y,1,200\n")
    assert rows(tables)[-1] == ["y", 1, 200]
    assert "first on line 202" in tables.schema("t.csv")


@settings(max_examples=30)
@given(
    cents=st.lists(st.integers(-(10**9), 10**9), min_size=2, max_size=8),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([("", "."), (",", "."), (".", ","), (" ", ","), ("", ","), ("'", ".")]),
    money=st.sampled_from(["{}", "${}", "{} €", " {} "]),
    minus=st.sampled_from(["-{}", "({})", "−{}"]),
    days=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
    extras=st.sets(st.sampled_from(["title", "gaps", "total", "footer", "quotes", "crlf", "margin"])),
)
def test_one_table_saved_in_many_ways_has_the_same_sums(cents, separator, marks, money, minus, days, extras):
    def amount(cents):
        text = money.format(f"{abs(Decimal(cents)) / 100:,.2f}".translate({44: marks[0], 46: marks[1]}))
        return minus.format(text.strip()) if cents < 0 else text

    saved = [["Sales of 2024"], []] * ("title" in extras) + [["Shop", "Day", "Amount"]]
    for n, each in enumerate(cents):
        saved += [[f"Shop, no. {n}", date(2024, 3, 20 - n).strftime(days), amount(each)]] + [[]] * (
            "gaps" in extras
        )
    saved += [["Total", "", amount(sum(cents))]] * ("total" in extras) + [["Source: till"]] * (
        "footer" in extras
    )
    text = io.StringIO()
    quoting, ending = csv.QUOTE_ALL * ("quotes" in extras), "\r\n" if "crlf" in extras else "\n"
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerows([""] * ("margin" in extras) + row for row in saved)
    found = rows(table(text.getvalue()), "SELECT count(*), sum(Amount), max(Day) FROM t")
    assert found == [[len(cents), sum(cents) / 100, "2024-03-20"]]


def test_json_lines():
    text = '{"a": 1.234, "b/c": {"d": [1]}, "e": "007"}\n{"f": true, "a": null}\n{"a": 2}'
    tables = table(text, "t.NDJSON")
    assert rows(tables, """SELECT a, "b/c" ->> '$.d[0]', e, f FROM t""") == [
        [1.234, "1", "007", None],
        [None, None, None, True],
        [2, None, None, None],
    ]


def test_parquet(monkeypatch):
    monkeypatch.setattr(limits, "TABLE_TEXT", 10_000)
    duckdb.sql("COPY (SELECT 1.234 a, DATE '2024-03-04' b, 'x,\ny' c, [1, 2] d, NULL e) TO 'a.parquet'")
    duckdb.sql("COPY (SELECT 'the same' FROM range(10000)) TO 'b.parquet'")
    tables = Tables(documents_of("t.parquet", Path("a.parquet").read_bytes()))
    assert rows(tables) == [[1.234, "2024-03-04", "x,\ny", "[1,2]", None]]
    with pytest.raises(InputError, match="over 10,000 characters"):
        documents_of("b.parquet", Path("b.parquet").read_bytes())
    with pytest.raises(InputError, match="Parquet"):
        documents_of("c.parquet", b"not one")


def test_names():
    files = [
        "a/Q1 Sales.CSV",
        "b/q1-sales.tsv",
        "2024.csv",
        "order.csv",
        "매출 (원).csv",
        "x.csv (2)",
        "$.csv",
    ]
    sheets = ["one.xlsx, sheet A", "two.xlsx, sheet A", "two.xlsx, sheet v1.2"]
    entries = [{"name": name, "text": "a,b\nx,1"} for name in [*files, "notes.md"]]
    tables = Tables(entries + [{"name": name, "text": "", "cells": "1,a,b\n2,x,1"} for name in sheets])
    names = ["q1_sales", "q1_sales_2", "2024", "order", "매출_원", "x_2", "data", "one", "two_a", "two_v1_2"]
    assert tables.names() == dict(zip(names, files + sheets, strict=True))
    assert not is_table(entries[-1])
    for document in files + sheets:
        assert rows(tables, f"FROM {tables.schema(document).split()[1]}") == [["x", 1]]


def test_a_table_that_cannot_be_loaded_costs_only_itself():
    texts = {
        "bad.jsonl": '{"a": 1}\n{"a": ',
        "empty.csv": " ,,\n,,\n",
        "wide.csv": "a," * 3_000,
        "t.csv": HEADER + BODY,
    }
    tables = Tables({"name": name, "text": text} for name, text in texts.items())
    assert rows(tables) == CLEAN
    assert list(tables.failures()) == ["bad.jsonl", "empty.csv", "wide.csv"]
    assert "line 2 is not a JSON object" in tables.profile("bad.jsonl")
    with pytest.raises(QueryFailed, match=r"wide\.csv cannot be queried: it has 3,001 columns"):
        tables.query("FROM wide")


def test_a_profile_is_bounded_and_has_the_true_range():
    def profile(height, width):
        lines = [
            ",".join(f"{y}" if x % 2 else f"{'long ' * 30}{y % 50}" for x in range(width))
            for y in range(height)
        ]
        return table("\n".join([",".join(f"name {x}" for x in range(width)), *lines])).profile("t.csv")

    tall = profile(20_000, 2)
    assert "0 to 19999" in tall and len(tall) < len(profile(200, 2)) + 50
    assert len(profile(20, 300)) < 16_000


def test_a_profile_warns_of_two_spellings():
    assert "'North' and 'north'" in column("North", "north", "South").profile("t.csv")


def test_tables_load_once_when_asked_and_leave_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    tables = table(HEADER + BODY)
    assert not list(tmp_path.iterdir())
    with ThreadPoolExecutor(4) as pool:
        queries = [pool.submit(tables.query, "FROM t") for _ in range(3)]
        assert "3 rows" in tables.profile("t.csv")
        assert [each.result()["rows"] for each in queries] == [CLEAN] * 3
    (folder,) = tmp_path.iterdir()
    assert folder.stat().st_mode & 0o077 == 0
    tables.close()
    assert not list(tmp_path.iterdir())
    assert tables.names()
    del tables, queries
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_a_result(sales):
    sql = "SELECT max(amount) AS most, DATE '2024-03-01' + min(units)::INT AS day FROM sales_2024; -- the largest"
    assert sales.query(sql) == {
        "sql": sql,
        "columns": ["most", "day"],
        "rows": [[1234.5, "2024-03-04"]],
        "row_count": 1,
        "documents": ["Sales 2024.csv"],
        "literal_columns": [],
        "notes": ["sales_2024: Set aside: line 5, total (Total | 22 | 936.75)."],
    }


@pytest.mark.parametrize(
    ("sql", "reads", "literal"),
    [
        ("SELECT 48000 AS n", False, ["n"]),
        ("WITH sales_2024 AS (SELECT 48000 AS n) FROM sales_2024", False, ["n"]),
        ("WITH unused AS (FROM sales_2024) SELECT 48000 AS n", False, ["n"]),
        ("SELECT count(*) AS n FROM sales_2024 WHERE units > 99", True, []),
        ("SELECT units FROM lined.sales_2024 WHERE units = 12", True, []),
        ("SELECT round(avg(units) / 3, 2) AS a, round(min(units) - 1, 2) AS b FROM sales_2024", True, []),
        ("SELECT region, 48 * 1000 AS n FROM sales_2024", True, ["n"]),
        ("SELECT max(n) AS n FROM (SELECT amount AS n FROM sales_2024 UNION SELECT 48000.50)", True, ["n"]),
    ],
)
def test_a_result_says_what_it_rests_on(sales, sql, reads, literal):
    result = sales.query(sql)
    assert (bool(result["documents"]), result["literal_columns"]) == (reads, literal)
    assert ("reads no table" in as_text(result)) != reads


def test_every_value_is_json(sales):
    sql = """SELECT 1/0, 'nan'::DOUBLE, 2::HUGEINT << 70, 'ab'::BLOB, [1.5, NULL], {'a': MAP {1: DATE '2024-01-02'}},
        INTERVAL 2 DAY, TIMESTAMPTZ '2024-01-02 03:00+01'"""
    (row,) = json.loads(json.dumps(sales.query(sql)["rows"], allow_nan=False))
    assert row[:6] == ["inf", "nan", str(2**71), "6162", [1.5, None], {"a": {"1": "2024-01-02"}}]
    assert row[6:] == ["2 days, 0:00:00", "2024-01-02T02:00:00+00:00"]


def test_a_long_result_is_cut_and_says_by_how_much(sales):
    result = sales.query("FROM range(1000000); -- all")
    assert (len(result["rows"]), result["row_count"]) == (2_000, 1_000_000)
    assert "999,800 more rows" in as_text(result)
    result = sales.query("SELECT repeat('x', 100000) FROM range(500)")
    assert result["row_count"] == 500 and len(json.dumps(result)) < 1_100_000 and len(as_text(result)) < 9_000


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("SELECT amuont FROM sales_2024", '"Units" BIGINT'),
        ("FROM sales", "The tables are: sales_2024"),
        ("SELEKT 1", "syntax error"),
        ("PIVOT sales_2024 ON region USING sum(units)", "PIVOT needs its values listed"),
        ("", "one SELECT"),
    ],
)
def test_a_failed_query_says_what_to_change(sales, sql, said):
    with pytest.raises(QueryFailed, match=said):
        sales.query(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "FROM '{folder}/other.csv'",
        "FROM read_text('{folder}/other.csv')",
        "FROM glob('{folder}/*')",
        "COPY sales_2024 TO '{folder}/new.csv'",
        "ATTACH '{folder}/new.db'",
        "EXPORT DATABASE '{folder}/new'",
        "LOAD '{folder}/other.duckdb_extension'",
        "INSTALL '{folder}/other.duckdb_extension'",
        "SET enable_external_access = true",
        "DROP VIEW sales_2024",
        "SELECT 1; DELETE FROM document_0.grid",
    ],
)
def test_a_query_touches_nothing_but_the_tables(sales, tmp_path, sql):
    (tmp_path / "other.csv").write_text("a\nprivate")
    (tmp_path / "other.duckdb_extension").write_text("")
    sql = sql.format(folder=tmp_path)
    with pytest.raises(QueryFailed, match=r"one SELECT|nothing else|disabled"):
        sales.query(sql)
    # The database refuses too, should a statement get past the check of its text.
    refused = pytest.raises(duckdb.Error, match=r"disabled|locked|read-only")
    with child.open_locked(str(sales._load().file), 10**9) as db, refused:
        db.execute(sql)
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["other", "other"]


@pytest.mark.kill
@pytest.mark.parametrize(
    ("limit", "value", "sql", "said"),
    [
        ("SECONDS", 1, ENDLESS, "stopped after 1 seconds"),
        ("MEMORY", 200_000_000, "SELECT length(repeat('x', 1000000000))", "stopped at 200 MB"),
    ],
)
def test_a_query_does_not_outlive_its_limits(sales, monkeypatch, limit, value, sql, said):
    sales.names()  # loading starts the process that guards the folder
    before = psutil.Process().children()
    with monkeypatch.context() as patch, pytest.raises(QueryFailed, match=said):
        patch.setattr(query, limit, value)
        sales.query(sql)
    assert set(psutil.Process().children()) <= set(before)
    assert sales.query("FROM sales_2024")["rows"] == CLEAN


def query_process(parent):
    for _ in range(2_000):
        for each in parent.children():
            with contextlib.suppress(psutil.NoSuchProcess):  # another test's child may have just ended
                if "child.py" in " ".join(each.cmdline()):
                    return each
        time.sleep(0.01)
    raise AssertionError("no query began")


@pytest.mark.kill
def test_a_query_gets_no_secret_and_can_be_cancelled(sales):
    os.environ["OPENAI_API_KEY"], cancel = "private", Cancel()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(sales.query, ENDLESS, cancel)
        process = query_process(psutil.Process())
        environment = process.environ()
        cancel.set()
        with pytest.raises(Cancelled):
            running.result()
    assert "private" not in environment.values() and not process.is_running()


@pytest.mark.kill
def test_a_query_ends_and_leaves_no_folder_though_the_script_that_began_it_is_killed(tmp_path):
    Path("script.py").write_text(
        f"from convener.services.tables import Tables, query\nquery.SECONDS = 3\nTables([]).query({ENDLESS!r})"
    )
    with subprocess.Popen(
        [sys.executable, "script.py"], env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as script:
        process = query_process(psutil.Process(script.pid))
        while process.num_threads() < 4:
            time.sleep(0.01)
        assert list(tmp_path.glob("convener-*"))
        script.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 20
        while process.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline or process.kill()
            time.sleep(0.05)
    assert not list(tmp_path.glob("convener-*"))


def test_the_command(capfd):
    Path("t.csv").write_text(HEADER + BODY.replace("East", "東\u202e京") + "Total,22,936.75\n")
    command.run("SELECT region || chr(27) AS r, amount FROM t", [Path("t.csv")], False)
    out, err = capfd.readouterr()
    assert out.splitlines() == [
        "r      Amount",
        "-----  ------",
        "North  1234.5",
        "South    2.25",
        "東京     -300",
    ]
    assert "Set aside: line 5" in err
    command.run("SELECT sum(units) AS n FROM t, range(1)", [Path()], True)
    assert json.loads(capfd.readouterr().out) == {"columns": ["n"], "rows": [[22]]}
    command.run("FROM range(5000)", [Path()], False)
    assert len(capfd.readouterr().out.splitlines()) == 5_002
    command.run(None, [Path()], False)
    assert "Table t, from t.csv: 3 rows" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("sql", "name", "said"),
    [("FROM x", "t.csv", "The tables are: t"), (" ", "t.csv", "empty"), ("FROM t", "t.md", "holds no table")],
)
def test_the_command_refuses_in_one_line(sql, name, said):
    Path(name).write_text(HEADER + BODY)
    with pytest.raises(InputError, match=said) as error:
        command.run(sql, [Path(name)], False)
    assert "\n" not in str(error.value)
