"""The state that both graphs have."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from langchain_core.messages import AnyMessage
from langgraph.managed import RemainingSteps
from typing_extensions import TypedDict

from .channels import add_up, append, append_new, chat, delta, merge
from .records import Passage, Usage
from .usage import total

Update = dict[str, Any]


class Setup(TypedDict):
    """The input with its defaults filled in. Only a follow-up or a new cap changes it."""

    run: str  # what a shared memory calls this run
    key: str  # unique, where a thread's id need not be
    heard: str | None  # the id of the last chat message that was taken in
    base: int  # turns or tasks done before the latest follow-up, which its allowance does not count
    language: str | None
    temperature: float
    token_budget: int | None
    max_cost: float | None
    ceiling: Usage
    closing: list[float]  # tokens and dollars that are kept back for all that closes the run
    last_call: list[float]  # the part of that which the brief or the report needs


@dataclass(kw_only=True)
class RunState:
    messages: Annotated[list[AnyMessage], delta(chat)] = field(default_factory=list)
    passages: Annotated[list[Passage], delta(append)] = field(default_factory=list)
    warnings: Annotated[list[str], delta(append_new)] = field(default_factory=list)
    spent: Annotated[dict[str, Usage], delta(add_up, 50)] = field(default_factory=dict)  # by step
    # What the run has found out about its models, such as a parameter that the server refuses.
    learned: Annotated[dict[str, int], lambda old, new: merge(old, [new])] = field(default_factory=dict)
    stop_reason: str | None = None
    remaining_steps: RemainingSteps = 0

    @property
    def used(self) -> Usage:
        return total(self.spent.values())
