"""What a node is given besides the state."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage
from langgraph.graph.message import push_message

from ...services.budget import Account
from ...services.bundle import Services
from ...services.llm import Model
from ...state.events import Event


@dataclass
class Step:
    services: Services
    account: Account = field(default_factory=Account)
    given: dict[str, Any] = field(default_factory=dict)  # the input, in a graph's first step
    thread: str | None = None
    user: str | None = None  # who the server has authenticated

    @cached_property
    def model(self) -> Model:
        return Model(self.services.chat, self.account)

    def model_of(self, guest: str | None) -> Model:
        agent = self.services.agents.get(guest or "")
        return agent.door(self.account, self.model) if agent else self.model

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
