"""What a node is given besides the state."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar
from uuid import uuid4

from langchain_core.messages import AIMessage
from langgraph.graph.message import push_message

from ...services.budget import Account, OutOfBudget, Quota
from ...services.bundle import Services
from ...services.estimate import Estimator, Forecast
from ...services.llm import Call, Model, OnText, complete
from ...services.retrieval import Memories
from ...services.tools import Tool, complete_with_tools
from ...state.errors import InputError, NoReply
from ...state.events import Event
from ...state.records import DocumentText, Query, ToolCall
from ...state.run import Setup
from ...state.usage import usage

T = TypeVar("T")
S = TypeVar("S", bound=Setup)


@dataclass
class Step:
    services: Services
    account: Account = field(default_factory=Account)
    id: str = ""  # the same when the step is run again
    thread: str | None = None
    user: str | None = None  # whom the server has authenticated
    is_nested: bool = False  # in a subgraph, which spends a portion of the outer step's account
    is_out_of_budget: bool = False  # a call has found no room, so the run is to go to its answer
    queries: list[Query] = field(default_factory=list)  # run in this step
    pages: list[DocumentText] = field(default_factory=list)  # read from the web, in this step

    def model(self, role: str) -> Model:
        return self.services.model_for(role, self.account)

    @property
    def memories(self) -> Memories:
        """The user's own, whatever the state says."""
        return replace(self.services.memories, owner=self.user)

    def call(self, call: Call[T], on_text: OnText | None = None) -> T:
        """Raises NoReply."""
        with self._minding_the_budget():
            return complete(self.model(call.role), call, on_text)

    def call_with_tools(
        self, call: Call, tools: Sequence[Tool], rounds: int, used: list[ToolCall], on_text: OnText | None
    ) -> str:
        """Each tool call is added to `used`, also when this raises NoReply."""
        with self._minding_the_budget():
            return complete_with_tools(self.model(call.role), call, tools, rounds, used, on_text)

    def try_call(self, call: Call[T] | None, otherwise: str, on_text: OnText | None = None) -> T | None:
        """None where there is no call to make. With no usable reply too, and then `otherwise` is a warning."""
        try:
            return call and self.call(call, on_text)
        except NoReply as why:
            self.warn(f"{otherwise}, as {why}.")
            return None

    def fund(self, setup: S, forecast: Forecast, *, afresh: bool = False) -> S:
        """The setup with its ceiling, which holds from now on. Raises InputError if a cap is too small."""
        if self.is_nested:
            return setup
        meter = self.account.meter
        setup = Estimator(self.services, self.account, forecast).funded(
            setup, usage() if afresh else meter.usage
        )
        if afresh:
            meter.renew("new run", self.id)
        self.account.hold_to(setup)
        return setup

    def left(self, quota: Quota) -> float:
        """Of the operator's cap on turns or on tasks."""
        return max(
            0, (getattr(self.services.caps, quota) or math.inf) - len(self.account.meter.counted[quota])
        )

    def count(self, quota: Quota) -> None:
        """This step is a turn or a task."""
        if (cap := getattr(self.services.caps, quota)) and not self.account.meter.count(quota, self.id, cap):
            raise InputError(
                f"The run has reached {quota} {cap}, the most that this service allows. Send a follow-up."
            )

    def emit(self, event: Event) -> None:
        self.account.emit(event)

    def warn(self, text: str) -> None:
        self.account.warn(text)

    def embed(self, *texts: str) -> list[str]:
        return self.services.embedder.embed(texts, self.account)

    def publish(self, text: str, name: str, **marks: Any) -> None:
        """Put a finished speech or result on the `messages` stream."""
        if text:
            push_message(AIMessage(text, id=str(uuid4()), name=name, response_metadata=marks), state_key=None)

    @contextmanager
    def _minding_the_budget(self) -> Iterator[None]:
        try:
            yield
        except OutOfBudget:
            self.account.check_losses()
            self.is_out_of_budget = True
            raise
