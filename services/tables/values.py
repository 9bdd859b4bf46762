"""Text to numbers, dates and booleans. A column gets a type only if each value can be read in just one way.

Each way to read is a SQL macro, which gives NULL for a value that is not written that way. Queries can call them too.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..text import clip
from .sql import Database, connect, first, identifier, literal

CURRENCY = "(?:[A-Z]{0,2}[$]|[€£¥₩₹₽₺₪₫฿円元원]|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|KRW|SEK|NOK|DKK|PLN|BRL|kr|zł|Kč)"
UNIT = f"{CURRENCY}|%"
GAP = r"(?i)n/?a|n\.a\.|nan|null|none|nil|tb[cd]|unknown|missing|\\N|[$€£]? *[-–—?.]+ *€?|#[a-z/0]+[!?]|#n/a"
WHOLE = r"(?:0|[1-9]\d{0,17})"  # 007 is a code, and so is what a BIGINT cannot hold
PLAIN = rf"-?{WHOLE}(?:\.\d+)?"
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
MEASURE = re.compile(r"-?\d[\d.,]* ([^\d\s]{1,12})")
DATE_NAME = re.compile(r"(?i)(?<![a-z])(?:date|datum|fecha)(?![a-z])|(?-i:[a-z]Date)|日付|日期|날짜|дата")
# A glance, which tells a header from a row, and which macros are worth a try.
LOOKS = {
    "gap": re.compile(GAP),
    "date": re.compile(
        rf"(?i)(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|\d\d?[- ]{MONTH}\.?[-, ]+\d+|{MONTH}\.? \d\d?,? \d+"
        r"|\d{4}[年년.] ?\d\d?[月월.] ?\d\d?[日일.]?)(?:[T, ]+\d\d?:.*)?"
    ),
    "number": re.compile(rf"(?:[-−+(\s]|{CURRENCY})*[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?(?:[-)\s]|{UNIT})*"),
    "boolean": re.compile("(?i)true|false"),
}


def _number_macro(name: str, point: str, group: str, unless: str) -> str:
    """It gives the number as plain text, so that no digit is lost before its type is known."""
    mark = f"[{group}{SPACES}]"
    thousands = rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}}){{1,5}}"
    lakhs = rf"[1-9]\d?(?:{mark}\d\d){{1,5}}{mark}\d{{3}}"
    fraction = rf"[{point}]\d+"
    scientific = rf"\d{fraction}[eE][-+]?\d+|\d[eE][-+]\d+"
    digits = f"(?:(?:{WHOLE}|{thousands}|{lakhs})(?:{fraction})?|{fraction}|{scientific})"
    signed = f"[-+]?{digits}|{digits}-|[(]{digits}[)]"
    usual = f"-?(?:{WHOLE}|{thousands.replace(mark, f'[{group}]')})(?:{fraction})?"  # and quick to read
    return f"""
        CREATE MACRO {name}(v) AS CASE
            WHEN regexp_full_match(v, '{usual}') THEN replace(replace(v, '{group}', ''), ',', '.')
            WHEN regexp_matches(v, '{unless}') THEN NULL
            WHEN regexp_full_match(bare_number(v), {literal(signed)}) THEN plain_number(
                v, replace(regexp_replace(trim(bare_number(v), '()+-'), {literal(mark)}, '', 'g'), ',', '.'))
        END;"""


def _date_macro(name: str, *orders: tuple[str, str]) -> str:
    """Each order is a pattern with its format. Spellings that have one meaning are read by every such macro."""
    orders += (
        (r"\d{4}\D+\d\d?\D+\d\d?", "%Y %m %d"),
        (rf"\d\d?\W+{MONTH}\W+\d{{4}}", "%d %b %Y"),
        (rf"\d\d?\W+{MONTH}\W+\d\d", "%d %b %y"),
        (rf"{MONTH}\W+\d\d?\W+\d{{4}}", "%b %d %Y"),
    )
    times = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
    usual = [orders[0][1].replace(" ", mark) for mark in "/.-"]  # and quick to read
    cases = [
        f"WHEN regexp_full_match(v, '{orders[0][0]}') THEN try_strptime(v, {usual})",
        r"WHEN regexp_matches(v, '^\d{4}-\d\d-\d\d') THEN try_cast(v AS TIMESTAMPTZ)::TIMESTAMP",
    ]
    for pattern, day in orders:
        read = f"try_strptime(spaced_date(v), {[day + time for time in times]})"
        cases.append(f"WHEN regexp_matches(v, '(?i)^{pattern}[日일.]?(?:$|,? )') THEN {read}")
    return f"CREATE MACRO {name}(v) AS CASE {' '.join(cases)} END;"


LONG_YEAR, SHORT_YEAR = r"\d\d?[-/.]\d\d?[-/.]\d{4}", r"(?:\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d)"
DATE_PARTS = r"^(\w{1,4})[a-z]*\W+(\w{1,3})[a-z]*\W+(\d+)[일日.,]?"
SPACES = " '’\u00a0\u202f\u2009"  # between thousands
PHONE = r"^\+[\d ]{8,}$"
DOLLARS = r"[$£¥₩₹] ?\d+,\d{3}\)?$|[円원]"  # $1,200 is never a dollar and a fifth
MACROS = rf"""
    CREATE MACRO narrow(v) AS CASE WHEN strlen(v) = length(v) THEN v
        ELSE translate(v, '０１２３４５６７８９．，％−–－', '0123456789.,%---') END;
    CREATE MACRO bare_number(v) AS trim(regexp_replace(narrow(v), '\pZ*(?:{CURRENCY}|%)\pZ*', ''));
    CREATE MACRO plain_number(v, digits) AS if(regexp_matches(v, '(?:^|[^eE])[-(−–－]'), '-', '') || CASE
        WHEN regexp_matches(v, '[%％]') THEN try_cast(digits || 'e-2' AS DOUBLE)::VARCHAR
        WHEN regexp_matches(digits, '[eE]') THEN try_cast(digits AS DOUBLE)::VARCHAR
        ELSE digits END;
    CREATE MACRO spaced_date(v) AS trim(regexp_replace(
        regexp_replace(v, '{DATE_PARTS}', '\1 \2 \3'), '(?i)^([a-z]{{3}})[a-z]|(\d) ?([ap]m)$', '\1\2 \3', 'g'));
    {_number_macro("decimal_point", ".", ",", unless=PHONE)}
    {_number_macro("decimal_comma", ",", ".", unless=f"{PHONE}|{DOLLARS}")}
    {_date_macro("day_first", (LONG_YEAR, "%d %m %Y"), (SHORT_YEAR, "%d %m %y"))}
    {_date_macro("month_first", (LONG_YEAR, "%m %d %Y"), (SHORT_YEAR, "%m %d %y"))}
    {_date_macro("year_first", (r"[0-9][0-9][-/.][0-9][0-9][-/.][0-9][0-9]", "%y %m %d"))}
"""
CLEAN = {
    "number": f"regexp_full_match(v, '{PLAIN}')",
    "date": "strlen(v) = 10 AND v LIKE '____-__-__' AND try_cast(v AS DATE) IS NOT NULL",
    "boolean": "lower(v) IN ('true', 'false')",
}
DECIMALS = "if(contains(v, '.'), strlen(v) - strpos(v, '.'), 0)"
WAYS = {"number": ("decimal_point", "decimal_comma"), "date": ("day_first", "month_first", "year_first")}


class Column(NamedTuple):
    name: str
    type: str
    sql: str  # its value, from the grid
    note: str = ""
    is_slow: bool = False  # to read
    doubtful: bool = False  # it looks like numbers or dates, and has another type


def look(cell: str | None) -> str:
    if not cell:
        return "gap"
    return next((kind for kind, form in LOOKS.items() if len(cell) < 80 and form.fullmatch(cell)), "word")


def read_column(db: Database, where: str, cell: str, name: str, exact: bool) -> Column:
    """`cell` is a column of the grid, and `where` the condition for its rows."""
    values = f"(SELECT line, {cell} AS v FROM grid WHERE {where} AND {cell} IS NOT NULL)"
    sample = f"SELECT v FROM {values} WHERE NOT regexp_full_match(v, '{GAP}') LIMIT 100"
    head = [v for (v,) in db.execute(sample).fetchall()]
    looks = Counter(map(look, head))
    kind = max(["number", "date", "boolean", "word"], key=lambda kind: looks[kind]) if head else "word"
    text = Column(
        name, "VARCHAR", f"nfc_normalize(replace({cell}, chr(160), ' '))"
    )  # as a query would type it
    if kind == "word":
        units = {found[1] if (found := MEASURE.fullmatch(v)) else None for v in head}
        if len(units) == 1 and (unit := units.pop()):
            bare = f"decimal_point(replace({identifier(name)}, {literal(unit)}, ''))::DECIMAL(38,6)"
            return text._replace(
                note=f"left as text, as it has the unit {unit}. {bare} gives the number", doubtful=True
            )
        return text

    fits = CLEAN[kind]
    fault = f"CASE WHEN {fits} THEN NULL WHEN regexp_full_match(v, '{GAP}') THEN v ELSE '' END"
    found = db.execute(f"SELECT {fault}, max({DECIMALS}) FROM {values} GROUP BY 1").fetchall()
    scale, gaps = dict(found).get(None), [gap for gap, _ in found if gap is not None]
    if all(gaps) and (exact or scale != 3):  # 1.234 may be a thousand and more
        type_ = _number_type(scale or 0) if kind == "number" else kind.upper()
        value = f"nullif(lower({cell}), 'nan')" if type_ == "DOUBLE" else cell
        column = Column(name, type_, f"try_cast({value} AS {type_})", _gaps(gaps))
        return _as_serial_dates(column) if kind == "number" and _are_serial_dates(name, head) else column
    return _read_written(db, values, cell, text, kind, exact) if kind in WAYS else text


def _are_serial_dates(name: str, values: list[str]) -> bool:
    """A spreadsheet counts days from 1900, and shows the count once a date has lost its format."""
    return bool(DATE_NAME.search(name)) and all(10_000 < float(value) < 80_000 for value in values)


def _as_serial_dates(column: Column) -> Column:
    day = f"DATE '1899-12-30' + floor({identifier(column.name)})::INTEGER"
    note = f"left as numbers, which may be a spreadsheet's dates without their format. {day} gives the date"
    return column._replace(note="; ".join(filter(None, [note, column.note])), doubtful=True)


def _read_written(db: Database, values: str, cell: str, text: Column, kind: str, exact: bool) -> Column:
    """Read each distinct value in every way, and see which ways fit them all."""

    def read(way: str, v: str) -> str:
        plain = exact and way == "decimal_comma"
        return f"if(regexp_full_match({v}, '{PLAIN}'), {v}, {way}({v}))" if plain else f"{way}({v})"

    def advice(way: str) -> str:
        return f"{read(way, identifier(text.name))}{'::DECIMAL(38,6)' * (kind == 'number')}"

    def doubtful(why: str) -> Column:
        return text._replace(note=f"left as text, as {why}", doubtful=True)

    ways = WAYS[kind]
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE readings AS
        SELECT *, regexp_full_match(v, '{GAP}') AS gap, {", ".join(f"{read(way, 'v')} AS {way}" for way in ways)}
        FROM (SELECT v, min(line) AS line, count(*) AS times FROM {values} GROUP BY v)""")
    missed = "SELECT sum(times), arg_min(v, line), min(line) FROM readings WHERE {} IS NULL AND NOT gap"
    misses = {way: first(db, missed.format(way)) for way in ways}
    fitting = [way for way in ways if not misses[way][0]]
    if not fitting:
        way = min(ways, key=lambda way: misses[way][0])
        count, value, line = misses[way]
        if kind == "number" and re.fullmatch(rf"0\d+|\d{{19,}}|{PHONE}", value):
            return text._replace(note=f"left as text, as {clip(value, 40)} on line {line} is a code")
        others = f", nor can {count - 1:,} more" * (count > 1)
        return doubtful(
            f"{clip(value, 40)!r} on line {line} cannot be read as a {kind} like the rest{others}. "
            f"{advice(way)} reads the rest, and gives NULL there"
        )
    way = fitting[0]
    differ = " OR ".join(f"{way} != {other}" for other in fitting)
    if found := first(
        db, f"SELECT v, line, {', '.join(fitting)} FROM readings WHERE {differ} ORDER BY line LIMIT 1"
    ):
        value, line, *meanings = found
        choices = (
            f"{advice(w)} gives {str(m).removesuffix(' 00:00:00')}"
            for w, m in zip(fitting, meanings, strict=True)
        )
        return doubtful(f"{value} on line {line} is ambiguous: {', and '.join(choices)}")

    notes = [_gaps([v for (v,) in db.execute("SELECT v FROM readings WHERE gap").fetchall()])]
    if kind == "number":
        unit = f"regexp_extract(narrow(v), '{UNIT}')"
        found = db.execute(f"SELECT DISTINCT {unit} FROM readings WHERE NOT gap AND v != '0'").fetchall()
        units = {u for (u,) in found}
        if len(units) > 1 and ("%" in units or len(units - {""}) > 1):
            mixed = " and ".join(sorted(u or "bare numbers" for u in units))
            return doubtful(f"it mixes {mixed}. {advice(way)} gives the number without its unit")
        notes += ["per cent, so 12% is 0.12" if u == "%" else f"in {u}" for u in units - {""}]
        scale = f"SELECT max(if(contains(v, 'e'), 99, {DECIMALS})) FROM (SELECT {way} AS v FROM readings)"
        type_ = _number_type(first(db, scale)[0])
    else:
        timed, zoned, short = first(db, rf"""
            SELECT bool_or({way} != {way}::DATE), bool_or(regexp_matches(v, ':\d\d.*([-+]\d\d|Z)')),
                bool_or(NOT regexp_matches(v, '\d{{4}}'))
            FROM readings WHERE NOT gap""")  # fmt: skip
        type_ = "TIMESTAMP" if timed else "DATE"
        notes += ["in UTC" * zoned, "a year of two digits is read as 1969 to 2068" * short]
    note = "; ".join(filter(None, notes))
    return Column(text.name, type_, f"try_cast({read(way, cell)} AS {type_})", note, is_slow=True)


def _number_type(scale: int) -> str:
    # DuckDB cuts a median or a quartile of decimals to their scale, so two more are kept.
    return "DOUBLE" if scale > 9 else f"DECIMAL(38,{scale + 2})" if scale else "BIGINT"


def _gaps(words: Sequence[str]) -> str:
    return f"{', '.join(sorted(set(words))[:5])} read as NULL" if words else ""


def read_values(cells: Sequence[str]) -> dict[str, tuple[Any, str]]:
    """For each cell that has one reading, its number (as plain text) or its time, and its unit.

    One writer wrote them all, so where 2.5 or 25/03/2024 stands among them, it settles 1,200 or 03/04/2024.
    """
    found = {}
    with connect() as db:
        db.execute(MACROS)
        for kind, ways in WAYS.items():
            calls = ", ".join(f"{way}(v)" for way in ways)
            rows = db.execute(
                f"SELECT v, regexp_extract(narrow(v), '{UNIT}'), [{calls}] FROM unnest(?::VARCHAR[]) AS cells(v)",
                [[cell for cell in set(cells) if look(cell) == kind]],
            ).fetchall()
            shared = [n for n in range(len(ways)) if all(read[n] for *_, read in rows if any(read))]
            for cell, unit, read in rows:
                if len(meanings := {read[n] for n in shared or range(len(ways))} - {None}) == 1:
                    found[cell] = (meanings.pop(), unit)
    return found
