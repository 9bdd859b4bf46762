"""The extraction's state and output."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt

from . import limits
from .channels import delta, merge, settings
from .inputs import Parallel
from .records import Usage
from .run import RunOutput, RunState, Setup, Update
from .table import Column, Order, Per, Reading, Table, table_of


class ExtractSetup(Setup):
    question: str = ""
    columns: list[Column] = Field(default=[], max_length=limits.COLUMNS)
    per: Per = "document"
    limit: NonNegativeInt | None = None
    parallel: Parallel | None = None
    round: NonNegativeInt = 0  # inputs so far that asked for failures to be read again
    answers: bool = False  # whether the latest input calls for an answer, after the `base` that there are

    @property
    def order(self) -> Order:
        return Order(name="extracted", columns=self.columns, per=self.per, round=self.round)


@dataclass(kw_only=True)
class ExtractState(RunState):
    setup: Annotated[ExtractSetup, settings()] = field(default_factory=ExtractSetup)
    # By document. None once the document has changed.
    readings: Annotated[dict[str, Reading | None], delta(merge)] = field(default_factory=dict)
    estimate: Usage | None = None  # for reading what the last pass left
    report: str = ""

    def __post_init__(self) -> None:
        self.setup = ExtractSetup.of(self.setup)

    @property
    def subject(self) -> str:
        return self.setup.question or ", ".join(column["name"] for column in self.setup.columns)

    @property
    def full_text(self) -> str:
        return self.report

    @property
    def extracted(self) -> list[Table]:
        names = [*dict.fromkeys(document["name"] for document in self.library)]
        return [table_of(self.setup.order, names, self.readings)] if self.setup.columns else []

    @property
    def result(self) -> dict[str, Any]:
        return {"question": self.setup.question, "table": next(iter(self.extracted), None)}


class ExtractUpdate(Update, total=False):
    readings: dict[str, Reading | None]
    estimate: Usage | None


class ExtractOutput(RunOutput):
    question: str
    table: Table
    estimate: Usage | None
    report: str
