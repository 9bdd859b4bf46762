"""A value in its column's type, and whether the quoted words bear it out."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any
from unicodedata import normalize

from ...services.llm import storable
from ...services.tables import markdown
from ...services.text import one_line
from ...state.fields import folded
from ...state.table import Cell, Column, Table, Value, summary
from ..answer.claims.figures import figures_in
from .lines import Line, quoted

SHOWN_ROWS = 50
BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
NUMBER = re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3}){1,9}|\d{1,30})(?:\.\d{1,30})?(?:e[-+]?\d\d?)?")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
ZERO = re.compile(  # but not "no later than"
    r"\b(none|nothing|nil|free|waived|(no|not|without)(?! (be )?(\w+ than|exceed|to exceed)))\b",
    re.IGNORECASE,
)
NOTHING = re.compile(r"|null|n/a|not (stated|specified|mentioned|found)")


def typed(value: Any, column: Column) -> Value:
    """Raises ValueError, which says what the value should be."""
    text = one_line(storable("; ".join(map(str, value)) if isinstance(value, list) else str(value)))
    choices = {folded(choice): choice for choice in column.get("choices", [])}
    if value is not None and folded(text) in choices:
        return choices[folded(text)]
    if value is None or NOTHING.fullmatch(text.lower()):
        return None
    if choices:
        raise ValueError(f"one of: {', '.join(choices.values())}")
    match column["type"]:
        case "boolean" if text.lower() in BOOLEANS:
            return BOOLEANS[text.lower()]
        case "boolean":
            raise ValueError("true or false")
        case "number" if NUMBER.fullmatch(text) and abs(number := Decimal(text.replace(",", ""))) < 10**18:
            return int(number) if number == int(number) else float(number)
        case "number":
            raise ValueError("a plain number, such as 1200.5")
        case "date":
            try:
                return date.fromisoformat(text).isoformat()
            except ValueError:
                raise ValueError("a date as YYYY-MM-DD") from None
    return text


def cell_of(given: Any, lines: Sequence[Line], column: Column) -> Cell:
    evidence = quoted(lines)
    try:
        value = typed(given, column)
    except ValueError as wanted:
        why = f'the model gave "{one_line(storable(str(given)))[:80]}", which is not {wanted}'
        return Cell(value=None, status="doubtful", evidence=evidence, why=why)
    if value is None:
        return Cell(value=None, status="absent", evidence=[])
    if not evidence:
        return Cell(value=value, status="doubtful", evidence=[], why="the model pointed at no words for it")
    if not stands_in("\n".join(quote["quote"] for quote in evidence), value, column):
        return Cell(value=value, status="doubtful", evidence=evidence, why="it is not in the quoted words")
    return Cell(value=value, status="found", evidence=evidence)


def failed(why: object) -> Cell:
    return Cell(value=None, status="failed", evidence=[], why=str(why).rstrip("."))


def as_markdown(table: Table, most: int = SHOWN_ROWS) -> str:
    """Its first rows, and how much was read."""

    def shown(cell: Cell) -> str:
        value = cell["value"]
        text = "" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)
        return f"{text} ({cell['status']})".strip() if cell["status"] in ("doubtful", "failed") else text

    names, rows = [column["name"] for column in table["columns"]], table["rows"]
    body = [[row["document"], *map(shown, row["cells"].values())] for row in rows[:most]]
    more = f" These are the first {most} of {len(rows):,} rows." * (len(rows) > most)
    return f"{markdown(['document', *names], body)}\n\n{summary(table)}{more}"


def stands_in(text: str, value: Value, column: Column) -> bool:
    """Code can tell this of a number or a date alone."""
    if column["type"] == "number":
        wanted = abs(Decimal(str(value)))
        if same := [figure for figure in figures_in(text).all if wanted in map(abs, figure.values)]:
            # A loss may be told in words, but a minus sign that was written must not be dropped.
            return str(value).startswith("-") or any(figure.sign >= 0 for figure in same)
        return bool(not wanted and ZERO.search(text)) or f"{wanted:f}" in re.findall(
            r"\d++(?:[.,]\d++)*+", text
        )
    return column["type"] != "date" or _has_date(text, date.fromisoformat(str(value)))


def _has_date(text: str, day: date) -> bool:
    """Its day, month and year, in any usual order. A month's name passes unless it begins as another's does."""
    d, m, y = f"0?{day.day}", f"0?{day.month}", f"(?:{day.year}|{day.year % 100:02})"
    others = "|".join(month for month in MONTHS if month != MONTHS[day.month - 1])
    name = rf"(?!{others})[^\W\d_]{{3,}}"
    sign, gap = r"\s?[-/.년월年月 ]\s?", r"(?:st|nd|rd|th|er)?[\W_]*(?:(?:day of|of|de)\s+)?"
    forms = [
        *(sign.join(order) for order in ((d, m, y), (m, d, y), (y, m, d))),
        *(gap.join(order) for order in ((d, name, y), (name, d, y), (y, name, d))),
        f"{day:%Y%m%d}|{day:%d%m%Y}",
    ]
    unaccented = normalize("NFC", re.sub("[\u0300-\u036f]", "", normalize("NFD", text.lower())))
    return bool(re.search(rf"(?<!\d)(?<![a-z](?=[a-z]))(?:{'|'.join(forms)})(?!\d)", unaccented))
