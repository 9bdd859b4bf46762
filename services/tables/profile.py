"""What a model is told of a table. Its size does not grow with the rows, nor past a point with the columns."""

import re
from typing import Any, NamedTuple

from ..text import clip, one_line
from .query import markdown
from .sql import Database, first, identifier
from .values import Column

DESCRIBED, NAMED = 40, 4_000  # columns in full, and bytes for the names of the rest
FEW = 12  # distinct values, which are all listed
TWINS = r"""
    SELECT min(v), max(v) FROM (SELECT DISTINCT v FROM {})
    GROUP BY rtrim(lower(regexp_replace(v, '[\pZ\s]+', ' ', 'g')), '.') HAVING count(*) > 1 ORDER BY 1 LIMIT 1"""


class Table(NamedTuple):
    name: str
    sql_name: str  # in quotes, if it needs them
    document: str
    rows: int
    columns: list[Column]
    notes: list[str]  # on what was set aside or assumed


def schema(table: Table) -> str:
    columns = clip(", ".join(map(_declared, table.columns)), NAMED)
    notes = [f"{_name(column)}: {column.note}." for column in table.columns[:DESCRIBED] if column.note]
    return " ".join([f"Table {table.sql_name} ({columns}), {_rows(table)}.", *table.notes, *notes])


def profile(db: Database, table: Table) -> str:
    described, rest = table.columns[:DESCRIBED], table.columns[DESCRIBED:]
    lines = [
        f"Table {table.sql_name}, from {table.document}: {_rows(table)}, {len(table.columns):,} columns."
    ]
    lines += [f"- {_declared(column)}: {'; '.join(_facts(db, table, column))}" for column in described]
    if rest:
        more = clip(", ".join(map(_declared, rest)), NAMED)
        lines.append(f"- {len(rest):,} more, which DESCRIBE {table.sql_name} lists: {more}")
    shown = ["_line", *(column.name for column in described[:20])]
    rows = db.execute(f"""
        SELECT {", ".join(map(identifier, shown))} FROM lined.{table.sql_name}
        QUALIFY row_number() OVER () IN (1, 2, 3, {table.rows // 2}, {table.rows}) ORDER BY _line""").fetchall()
    lines += table.notes
    lines.append(f"Some rows. The table lined.{table.sql_name} adds _line, a row's line in the document.")
    return "\n".join([*lines, markdown(shown, [[_shown(value) for value in row] for row in rows])])


def _facts(db: Database, table: Table, column: Column) -> list[str]:
    values = f"(FROM (SELECT {identifier(column.name)} AS v FROM {table.sql_name}) WHERE v IS NOT NULL)"
    count, distinct, least, most = first(
        db, f"SELECT count(*), count(DISTINCT v), min(v), max(v) FROM {values}"
    )
    if not count:
        return ["no values"]
    facts = [f"{table.rows - count:,} NULL" * (count < table.rows), f"{distinct:,} distinct"]
    if column.type not in ("VARCHAR", "BOOLEAN"):
        facts.append(f"{_shown(least)} to {_shown(most)}")
    is_text = column.type == "VARCHAR"
    if (is_text or distinct < count) if distinct <= FEW else (is_text and distinct < count):
        common = db.execute(f"""
            SELECT v, count(*) FROM {values} GROUP BY v ORDER BY 2 DESC, 1
            LIMIT {FEW if distinct <= FEW else 5}""").fetchall()
        quote = "'" * is_text
        listed = ", ".join(f"{quote}{_shown(value)}{quote} ({times:,})" for value, times in common)
        facts.append("most often " * (distinct > FEW) + listed)
    if is_text and (twins := first(db, TWINS.format(values))):
        one, other = (clip(twin, 40) for twin in twins)
        facts.append(f"some differ only in case, spaces or a stop, as {one!r} and {other!r}")
    return [fact for fact in (*facts, column.note) if fact]


def _shown(value: Any) -> str:
    text = "" if value is None else str(value)
    if not isinstance(value, str) and re.fullmatch(r"-?\d+\.\d+|0E-\d+", text):
        return f"{value:f}".rstrip("0").rstrip(".") if "E" in text else text.rstrip("0").rstrip(".")
    return clip(one_line(text), 40)


def _name(column: Column) -> str:
    return identifier(clip(column.name, 300))


def _declared(column: Column) -> str:
    return f"{_name(column)} {column.type.partition('(')[0]}"


def _rows(table: Table) -> str:
    return f"{table.rows:,} row{'s' * (table.rows != 1)}"
