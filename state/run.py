"""The state that both graphs have."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Annotated, Any, Self

from langchain_core.messages import AnyMessage
from langgraph.managed import RemainingSteps
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, ValidationError
from typing_extensions import TypedDict

from .channels import add_up, append, append_new, chat, checked, delta, merge
from .errors import nonsense
from .inputs import Count, Dollars, Temperature
from .records import Claim, DocumentText, Earlier, Passage, Range, Usage
from .usage import total, usage


class Setup(BaseModel):
    """The input with its defaults filled in. Only a follow-up or a new cap changes it.

    A field's default is what a run gets that was stored before the field existed.
    """

    model_config = ConfigDict(
        frozen=True, validate_by_name=True, serialize_by_alias=True, allow_inf_nan=False
    )

    run: str = ""  # what a shared memory calls this run
    key: str = ""  # unique, where a thread's id need not be
    last_message: str | None = Field(default=None, alias="heard")  # the id of the last one taken in
    conversation: list[str] = Field(default=[])  # the chat that came before the run
    base: NonNegativeInt = 0  # turns or tasks done before the latest follow-up, which has its own allowance
    language: str | None = None
    temperature: Temperature = 0.2
    form: str = ""
    length: Count | None = None
    check: bool = True
    token_budget: Count | None = None
    max_cost: Dollars | None = None
    ceiling: Usage = usage()
    # Tokens and dollars that are kept back: for all that ends the run, and of that for the answer.
    closing: tuple[NonNegativeFloat, NonNegativeFloat] = (0, 0)
    last_call: tuple[NonNegativeFloat, NonNegativeFloat] = (0, 0)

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


@dataclass(kw_only=True)
class RunState:
    setup: Setup = field(default_factory=Setup)
    messages: Annotated[list[AnyMessage], delta(chat)] = field(default_factory=list)
    library: Annotated[list[DocumentText], delta(append)] = field(default_factory=list)  # the user's
    passages: Annotated[list[Passage], delta(append)] = field(default_factory=list)  # format 1's library
    pages: Annotated[list[DocumentText], delta(append)] = field(default_factory=list)  # read from the web
    shown: Annotated[list[Range], delta(append)] = field(default_factory=list)  # to any model
    answer: str = ""
    claims: list[Claim] = field(default_factory=list)
    earlier: Annotated[list[Earlier], delta(append)] = field(default_factory=list)
    warnings: Annotated[list[str], delta(append_new)] = field(default_factory=list)
    spent: Annotated[dict[str, Usage], delta(add_up, 50)] = field(default_factory=dict)  # by step
    spent_on: Annotated[dict[str, Usage], delta(add_up, 50)] = field(default_factory=dict)  # by model
    # What the run has found out about its models, such as a parameter that the server refuses.
    learned: Annotated[dict[str, Any], checked(lambda old, new: merge(old, [new]))] = field(
        default_factory=dict
    )
    stop_reason: str | None = None
    remaining_steps: RemainingSteps = 0

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """From a graph's channels."""
        return cls(**{each.name: values[each.name] for each in fields(cls) if each.name in values})

    @property
    def used(self) -> Usage:
        return total(self.spent.values())

    @cached_property
    def texts(self) -> list[DocumentText]:
        """The user's documents. `documents` is the input's channel, which lasts for one step."""
        old: list[Any] = [
            {"name": p["source"].get("document"), "text": p["text"], **p["source"]} for p in self.passages
        ]
        return [*old, *self.library]


class Update(TypedDict, total=False):
    """What a node returns. A list or a dict is folded into its channel, as the state declares."""

    restart: bool  # this is all the state there is: the thread's earlier run is set aside
    setup: Setup
    messages: list[AnyMessage]
    library: list[DocumentText]
    answer: str
    claims: list[Claim]
    earlier: list[Earlier]
    stop_reason: str | None
    output: dict[str, Any]  # the last node's: the fields of the result that the state does not keep


class RunOutput(TypedDict):
    stop_reason: str | None
    answer: str
    claims: list[Claim]
    earlier: list[Earlier]
    warnings: list[str]
    usage: Usage
    usage_by_model: dict[str, Usage]
    messages: list[AnyMessage]
