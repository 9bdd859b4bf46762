"""What a node is given besides the state."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeVar
from uuid import uuid4

from langchain_core.messages import AIMessage
from langgraph.graph.message import push_message

from ...services.budget import Account, Amount, Quota
from ...services.bundle import Services
from ...services.llm import Call, Model, OnText, complete
from ...services.retrieval import Memories
from ...state.errors import NoReply
from ...state.events import Event
from ...state.records import DocumentText, Range

T = TypeVar("T")
GUEST = "guest:"  # and a name, as a role. So a guest may be called "writer".


@dataclass
class Step:
    services: Services
    account: Account = field(default_factory=Account)
    thread: str | None = None
    user: str | None = None  # who the server has authenticated
    shown: list[Range] = field(default_factory=list)  # to a model, in this step
    pages: list[DocumentText] = field(default_factory=list)  # read from the web, in this step

    def model(self, role: str) -> Model:
        name = role.removeprefix(GUEST)
        if name == role:
            return Model(self.services.chat(role), self.account)
        chat, agent = self.services.chat(role, "guests"), self.services.agents.get(name)
        return agent.model(self.account, chat) if agent else Model(chat, self.account)

    @property
    def memories(self) -> Memories:
        """The user's own, whatever the state says."""
        return replace(self.services.memories, owner=self.user)

    def call(self, call: Call[T], on_text: OnText | None = None) -> T:
        """Raises NoReply."""
        return complete(self.model(call.role), call, on_text)

    def try_call(self, call: Call[T] | None, otherwise: str, on_text: OnText | None = None) -> T | None:
        """None where there is no call to make. With no usable reply too, and then `otherwise` is a warning."""
        try:
            return call and self.call(call, on_text)
        except NoReply as why:
            self.warn(f"{otherwise}, as {why}.")
            return None

    @property
    def allowance(self) -> Amount:
        """What this step may spend in all. It is the same when a step is run again, so decisions go by it."""
        return self.account.budget.limit

    @property
    def spent(self) -> Amount:
        return Amount.of(self.account.spent)

    def limit_to(self, amount: Amount) -> None:
        self.account.budget = self.account.budget.child(amount)

    def take(self, quota: Quota) -> None:
        """Count this step as a turn or a task, against the operator's cap."""
        self.account.tab.take(quota)

    def left(self, quota: Quota) -> float:
        return self.account.tab.left(quota)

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
