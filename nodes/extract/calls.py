"""Every call that an extraction makes on a capable model."""

from collections.abc import Sequence
from typing import Any

from ...services.llm import Call, ModelRetry, Part, Prompt, Templates, record
from ...services.retrieval import Excerpt
from ...services.text import clip
from ...state.extract import ExtractState
from ...state.fields import folded
from ...state.table import Column, Per, shortfall
from ..common.calls import CONTINUATIONS, Calls
from ..common.citations import Record
from ..common.step import Step
from .cells import as_markdown
from .forms import OneRow, Proposed, Rows
from .lines import Line, range_of

PROMPTS = Templates(__package__ or "")
COLUMN_RULES = PROMPTS.render("_column_rules", {})
SAMPLES = 3
ITEM_TOKENS = 8_000  # for the rows of one part. Where they are cut off, the part is halved.
OPENING = 600  # bytes of a document's start that each later part gets, as they say what it is
CELL = record(
    column={"type": "integer"},
    lines={"type": "array", "items": {"type": "integer"}},
    value={"type": ["string", "number", "boolean", "null"]},
)
ROW = record(cells={"type": "array", "items": CELL})


class ReadCalls:
    """They know no state, as the task loop makes them too."""

    columns_a_call = 20  # replies with more fields get worse
    part_bytes = 48_000
    parallel = 16

    def __init__(self, step: Step, per: Per, prompts: Templates = PROMPTS) -> None:
        self.per, self.prompts = per, prompts
        self.part_bytes = min(
            self.part_bytes // (4 if per == "item" else 1), step.model("worker").window // 3
        )
        self._instructions: dict[tuple[str, ...], Part] = {}

    def groups(self, columns: Sequence[Column]) -> list[Sequence[Column]]:
        size = self.columns_a_call
        return [columns[at : at + size] for at in range(0, len(columns), size)]

    def read(
        self, columns: Sequence[Column], part: Sequence[Line], whole: Sequence[Line], note: str = ""
    ) -> Call[Rows]:
        """The reply's cells come in the order of the columns."""

        def check(reply: Rows) -> Rows:
            for row in reply.rows:
                given = {folded(cell.column): cell for cell in row.cells}
                cells = [given.get(str(n)) or given.get(folded(c["name"])) for n, c in enumerate(columns, 1)]
                if None in cells:
                    raise ModelRetry(f"it lacked column {cells.index(None) + 1}")
                row.cells = [*filter(None, cells)]
            return reply

        if (names := tuple(column["name"] for column in columns)) not in self._instructions:
            self._instructions[names] = Part(
                self.prompts.render("read", {"columns": columns, "per": self.per})
            )
        prompt = Prompt([self._instructions[names]], tail=[self._document(part, whole)]).then(note)
        if self.per == "item":
            return Call(
                "read",
                "worker",
                prompt,
                ITEM_TOKENS,
                Rows,
                check,
                record(rows={"type": "array", "items": ROW}),
            )
        tokens = 200 + sum(200 if _is_free_text(column) else 60 for column in columns)
        return Call("read", "worker", prompt, tokens, OneRow, check, ROW)

    def _document(self, part: Sequence[Line], whole: Sequence[Line]) -> Part:
        """It is essential, so it is never shortened to fit."""
        name, text = part[0].excerpt.document, "\n".join(map(str, part))
        if len(part) == len(whole):
            return Part(f'<document name="{name}">\n{text}\n</document>', shows=range_of(part))
        before = whole[: min(10, part[0].number - 1)]
        opening = clip("\n".join(line.text for line in before), OPENING)
        start = opening and f"The document begins like this, which is only context:\n{opening}\n\n"
        return Part(f'{start}<part of="{name}">\n{text}\n</part>', shows=range_of(part))


class ExtractCalls(Calls[ExtractState]):
    reader: type[ReadCalls] = ReadCalls
    sample_bytes = 3_000

    def propose(self, per: Per | None) -> Call[Proposed]:
        values = {"question": self.state.goal, "count": len(self.evidence.documents.names), "per": per}
        prompt = Prompt(self.circumstances).then(
            *samples(self, self.sample_bytes), self.say("columns", **values, rules=COLUMN_RULES)
        )
        return Call("columns", self.role, prompt, 2_000, Proposed, Proposed.valid, reused=False)

    def write(self, passages: Sequence[Excerpt] = ()) -> Call:
        setup = self.state.setup
        rules = Part(self.say("rules", question=setup.question, follow_up=setup.follow_up))
        sent = self.state.answer if setup.follow_up and setup.question else ""
        prompt = Prompt(
            [rules, *self.circumstances, *self.evidence.extracted()],
            [Part(sent and f"The user was sent this answer:\n{sent}\n", "facts")],
        )
        return Call(
            "report", self.role, prompt.then(self._report()), self.answer_room,
            temperature=setup.temperature, continues=CONTINUATIONS,
        )  # fmt: skip

    def stand_in(self) -> str:
        return next(map(as_markdown, self.state.extracted), "")

    def outcome(self) -> dict[str, list[str]]:
        return {"Still open": [*filter(None, map(shortfall, self.state.extracted))]}

    @property
    def record(self) -> Record:  # pyright: ignore[reportIncompatibleVariableOverride]
        return {}

    @property
    def given(self) -> list[str]:
        return [self.state.setup.question, self.state.setup.follow_up, *self.state.setup.conversation]

    def _report(self) -> str:
        length = self.answer_words and self.language.length(self.answer_words)
        return self.say("report", question=self.state.goal, length=length)


def samples(calls: Calls[Any], most: int) -> list[Part]:
    """The start of a few documents, far apart. That is no reading of them, so coverage does not count it."""
    documents = calls.evidence.documents
    names = documents.names
    chosen = dict.fromkeys(names[at * (len(names) - 1) // (SAMPLES - 1)] for at in range(SAMPLES) if names)
    starts = {name: "\n".join(each.text for each in documents.excerpts(name, most=most)) for name in chosen}
    return [Part(f"\nThe start of {name}:\n{text}", "facts") for name, text in starts.items()]


def _is_free_text(column: Column) -> bool:
    return column["type"] == "text" and "choices" not in column
