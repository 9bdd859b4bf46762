"""The state that every graph has."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, NotRequired, Self

from langchain_core.messages import AnyMessage
from langgraph.managed import RemainingSteps
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, ValidationError
from typing_extensions import TypedDict

from .channels import append, append_new, by_name, chat, delta
from .errors import nonsense
from .inputs import Count, Dollars, Temperature
from .records import Answer, Claim, Coverage, DocumentText, Gap, LeftOut, Query, Range, ToolCall, Usage, Vote
from .table import Table
from .usage import add_up, usage


class Setup(BaseModel):
    """The input with its defaults filled in. Only a follow-up or a new cap changes it."""

    model_config = ConfigDict(
        frozen=True, validate_by_name=True, serialize_by_alias=True, allow_inf_nan=False
    )

    run: str = ""  # what a shared memory calls this run
    key: str = ""  # unique, where a thread's id need not be
    last_message: str | None = Field(default=None, alias="heard")  # the id of the last one taken in
    conversation: list[str] = Field(default=[])  # the chat that came before the run
    follow_up: str = ""  # the latest
    base: NonNegativeInt = 0  # turns or tasks done before it, as it has its own allowance
    language: str | None = None
    temperature: Temperature = 0.2
    form: str = ""
    length: Count | None = None
    check: bool = True
    token_budget: Count | None = None
    max_cost: Dollars | None = None
    ceiling: Usage = usage()
    # The tokens and the dollars that only the answer's calls may spend.
    kept_back: tuple[NonNegativeFloat, NonNegativeFloat] = Field(default=(0, 0), alias="last_call")

    def __bool__(self) -> bool:
        """False until the first step has taken an input in."""
        return bool(self.key)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @classmethod
    def of(cls, stored: Any) -> Self:
        try:
            return cls.model_validate(stored)
        except ValidationError as error:
            first = error.errors()[0]
            raise nonsense(".".join(map(str, ("setup", *first["loc"]))), first["msg"]) from None


class Draft(TypedDict):
    """An answer that is not finished yet."""

    text: str
    claims: list[Claim]
    tool_calls: list[ToolCall]  # the writer's
    gaps: NotRequired[list[Gap]]


@dataclass(kw_only=True)
class RunState:
    setup: Setup = field(default_factory=Setup)
    messages: Annotated[list[AnyMessage], delta(chat)] = field(default_factory=list)
    library: Annotated[list[DocumentText], delta(append)] = field(default_factory=list)  # the user's
    omitted: Annotated[list[LeftOut], delta(append)] = field(default_factory=list)  # files that gave no text
    pages: Annotated[list[DocumentText], delta(append)] = field(default_factory=list)  # read from the web
    shown: Annotated[list[Range], delta(append)] = field(default_factory=list)  # to any model
    queries: Annotated[list[Query], delta(append)] = field(default_factory=list)
    tables: Annotated[list[Table], delta(by_name)] = field(default_factory=list)  # that a planner ordered
    warnings: Annotated[list[str], delta(append_new)] = field(default_factory=list)  # since the last question
    spent_on: Annotated[dict[str, Usage], delta(add_up)] = field(default_factory=dict)  # the meter's report
    stop_reason: str | None = None
    draft: Draft | None = None
    # Only the last step writes these, so nothing that happens before it can take an answer away.
    latest: Answer | None = None
    earlier: Annotated[list[Answer], delta(append)] = field(default_factory=list)
    answer: str = ""
    claims: list[Claim] = field(default_factory=list)
    remaining_steps: RemainingSteps = 0

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """From a graph's channels."""
        return cls(**{each.name: values[each.name] for each in fields(cls) if each.name in values})

    @property
    def subject(self) -> str:
        """What the user first asked, in their own words."""
        raise NotImplementedError

    @property
    def goal(self) -> str:
        """What the next answer is to."""
        return self.setup.follow_up or self.subject

    @property
    def extracted(self) -> list[Table]:
        """The tables that can be queried besides the user's own."""
        return self.tables

    @property
    def outcome(self) -> Vote | None:
        return None

    @property
    def full_text(self) -> str:
        """The latest answer with its appendix: the brief or the report."""
        raise NotImplementedError

    @property
    def result(self) -> dict[str, Any]:
        """The output's fields that the state does not keep under their own names."""
        raise NotImplementedError


class Update(TypedDict, total=False):
    """What a node returns. A list or a dict is folded into its channel, as the state declares."""

    restart: bool  # this is all the state there is: the thread's earlier run is set aside
    setup: Setup
    library: list[DocumentText]
    omitted: list[LeftOut]
    tables: list[Table]
    stop_reason: str | None
    draft: Draft | None


class RunOutput(TypedDict):
    stop_reason: str | None
    answer: str
    claims: list[Claim]
    coverage: Coverage
    queries: list[Query]
    earlier: list[Answer]
    warnings: list[str]
    usage: Usage
    usage_by_model: dict[str, Usage]
    messages: list[AnyMessage]
