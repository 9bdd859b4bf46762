"""All that an extraction does differently for a small model: a few columns at a time, and code finds the lines."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

from ...services.llm import Call, ModelRetry, Part, Prompt, Reply, between, one_of, record
from ...services.retrieval import Excerpt
from ...services.text import overlap, terms
from ...state.table import Column, Per
from ..common.small import SmallModel, by_model
from .calls import ExtractCalls, ReadCalls
from .cells import as_markdown, stands_in, typed
from .forms import Cells, CutOff, Pointed, Proposed, Rows
from .lines import Line, range_of

ASK = """From the document above, give {{ "for each item that it lists " if per == "item" else "" }}as JSON:
{% for column in columns %}
- {{ column.name }}{{ ": " ~ column.description if column.description else "" }}\
{{ " (YYYY-MM-DD)" if column.type == "date" else "" }}
{% endfor %}
Copy what the document says. Give null for what it does not say."""
KINDS = {"text": "string", "date": "string", "number": "number", "boolean": "boolean"}
NEARBY = 3  # lines above a value, where its label may stand


class Plain(Rows):
    """Values by the names of their columns."""

    values: list[dict[str, Any]] = []

    @classmethod
    def read(cls, reply: Reply) -> Self:
        if reply.cut:
            raise CutOff
        data = reply.json()
        values = data.get("rows", [data]) if isinstance(data, dict) else None
        if not (isinstance(values, list) and all(isinstance(row, dict) for row in values)):
            raise ModelRetry("it held no JSON object")
        return cls.model_construct(rows=[], values=values)


class SmallReadCalls(ReadCalls):
    columns_a_call = 4
    part_bytes = 6_000
    parallel = 1

    def read(
        self, columns: Sequence[Column], part: Sequence[Line], whole: Sequence[Line], note: str = ""
    ) -> Call[Rows]:
        """It cannot point at a line. The document comes first, as it heeds what it read last."""

        def located(reply: Any) -> Rows:
            if lacking := [c["name"] for row in reply.values for c in columns if c["name"] not in row]:
                raise ModelRetry(f'it lacked "{lacking[0]}"')
            rows = [
                [_pointed(row[column["name"]], column, part) for column in columns] for row in reply.values
            ]
            return Rows.model_construct(rows=[Cells.model_construct(cells=cells) for cells in rows])

        text = "\n".join(line.text for line in part)
        asked = self.prompts.render("read", {"columns": columns, "per": self.per}, ASK)
        prompt = Prompt([Part("You fill in a table from a document.")], [Part(text, shows=range_of(part))])
        row, tokens = (
            record(**{column["name"]: _schema(column) for column in columns}),
            80 + 80 * len(columns),
        )
        if self.per == "item":
            row, tokens = record(rows={"type": "array", "items": row}), 1_200
        return Call("read", "worker", prompt.then(asked, note), tokens, Plain, located, row)


class SmallCalls(ExtractCalls, SmallModel):
    reader = SmallReadCalls
    sample_bytes = 500
    variants: ClassVar = {
        "columns": """Each document gets one row in a table that is to answer: {{ question }}
Name the facts to take from each document, as JSON. For "Which laptops cost under 900?":
{"columns": [{"name": "Model", "type": "text"}, {"name": "Price", "type": "number"}]}{{ in_language }}""",
        "report": """From the table above alone, answer: {{ question }}
Begin with the answer itself. At most {{ length or "120 words" }}.{{ in_language }}""",
    }

    def propose(self, per: Per | None) -> Call[Proposed]:
        column = record(name={"type": "string"}, type=one_of([*KINDS]))
        schema = record(columns={"type": "array", "items": column} | between(1, 4))
        return replace(super().propose(per), schema=schema, max_tokens=250)

    def write(self, passages: Sequence[Excerpt] = ()) -> Call:
        """It cannot query."""
        self.step.warn("A small model cannot query the table, so check any count or total against it.")
        tables = [Part(as_markdown(table), "facts") for table in self.state.extracted]
        prompt = Prompt([Part("You answer from a table.")], tables).then(self._report())
        return Call("report", self.role, prompt, self.room_for(2 * (self.answer_words or 140)))


calls_for = by_model(ExtractCalls, SmallCalls)


def _schema(column: Column) -> dict[str, Any]:
    """A judgement is in no line, so it comes with the words that it rests on."""
    own = one_of(choices) if (choices := column.get("choices")) else {"type": KINDS[column["type"]]}
    value = {"anyOf": [own, {"type": "null"}]}
    return record(quote={"type": "string"}, answer=value) if choices or column["type"] == "boolean" else value


def _pointed(given: Any, column: Column, part: Sequence[Line]) -> Pointed:
    """Of the lines that hold the value, the one nearest to words like the column's."""
    quote, value = (given.get("quote"), given.get("answer")) if isinstance(given, dict) else (None, given)
    try:
        wanted = typed(value, column)
    except ValueError:
        wanted = None

    def holds(lines: Sequence[Line]) -> bool:
        text = " ".join(line.text for line in lines)
        if column["type"] in ("number", "date"):
            return stands_in(text, wanted, column)
        words = terms(str(quote or wanted))
        return bool(words) and f" {' '.join(words)} " in f" {' '.join(terms(text))} "

    def nearness(at: int) -> float:
        return overlap(column["name"], " ".join(line.text for line in part[max(0, at - NEARBY) : at + 1]))

    for width in range(1, 5) if wanted is not None else ():
        if found := [at for at in range(len(part)) if holds(part[at : at + width])]:
            at = max(found, key=nearness)
            return Pointed(
                column=column["name"], lines=[line.number for line in part[at : at + width]], value=value
            )
    return Pointed(column=column["name"], value=value)
