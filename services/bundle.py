"""All that one compiled graph reaches out to. Each is made when a run first needs it."""

import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from langchain_core.embeddings import Embeddings
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from ..state.errors import InputError
from ..state.inputs import Caps
from ..state.records import DocumentText
from .budget import Account, Meter
from .llm import AgentModel, Chat, ChatModel, Model, Templates
from .retrieval import Embedder, Index, Library, Memories, RunKey, Search, connect
from .settings import Settings, home

if TYPE_CHECKING:
    from qdrant_client import QdrantClient

GUEST = "guest:"  # and a name, as a role. So a guest may be called "writer".
MOST_LIBRARIES = 256  # bounds what runs that were abandoned midway can hold


@dataclass
class Services:
    prompts: Templates
    given_settings: Settings | None = None
    model: ChatModel | str | None = None
    models: Mapping[str, ChatModel | str] = field(default_factory=dict)  # by role, or by a guest's name
    embeddings: Embeddings | None = None
    qdrant: "QdrantClient | None" = None
    tools: Sequence[BaseTool] = ()
    caps: Caps = field(default_factory=Caps)
    agents: Mapping[str, Runnable[Any, Any]] = field(default_factory=dict)  # by guest

    def __post_init__(self) -> None:
        self._chats: dict[int | str, Chat] = {}
        self._libraries: OrderedDict[tuple[str, int], Library] = OrderedDict()
        self._lock = threading.RLock()
        # By thread and namespace, for as long as a request is being served there.
        self.meters: WeakValueDictionary[tuple[str | None, str], Meter] = WeakValueDictionary()

    @cached_property
    def settings(self) -> Settings:
        if self.given_settings:
            return self.given_settings
        if isinstance(self.model, str | None):
            return Settings.read({"CONVENER_MODEL": self.model})
        # With the caller's own model, a key that happens to be set must not send text to OpenAI.
        return Settings.read({"CONVENER_MODEL": "local"})

    def with_prompts(self, prompts: Templates) -> "Services":
        """For a subgraph. It shares the models that are open, and the meters."""
        other = replace(self, prompts=prompts)
        other._chats, other._lock, other.meters = self._chats, self._lock, self.meters
        return other

    def chat(self, *roles: str) -> Chat:
        """The model of the first of these roles that has one, or else the default."""
        source = next((self.models[role] for role in roles if role in self.models), None)
        with self._lock:
            key = source if isinstance(source, str) else id(source)
            if key not in self._chats:
                self._chats[key] = self._open(source)
            return self._chats[key]

    def model_for(self, role: str, account: Account) -> Model:
        if not role.startswith(GUEST):
            return Model(self.chat(role), account)
        chat, agent = self.chat(role, "guests"), self.agents.get(role.removeprefix(GUEST))
        return AgentModel(chat, account, agent) if agent else Model(chat, account)

    @property
    def chats(self) -> list[Chat]:
        return [self.chat(), *map(self.chat, self.models)]

    def check_prices(self, *, embeds: bool = False) -> None:
        for payee in (*self.chats, *[self.embedder] * (embeds and self.embedder.hosted)):
            if payee.price is None:
                raise InputError(
                    f"The price of {payee.name} is not known, so max_cost cannot be kept. "
                    "Use token_budget (--token-budget) instead.",
                    "max_cost",
                )

    def _open(self, source: ChatModel | str | None) -> Chat:
        if isinstance(source, str):
            return Chat(source, self.settings)
        if source is None:
            return Chat(self.settings if isinstance(self.model, str | None) else self.model)
        return Chat(source)

    @cached_property
    def tool_specs(self) -> list[dict[str, Any]]:
        return [convert_to_openai_tool(tool) for tool in self.tools]

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.settings if self.embeddings is None else self.embeddings)

    @cached_property
    def index(self) -> Index:
        return Index(lambda: self._server)

    @cached_property
    def search(self) -> Search:
        return Search(self.embedder, self.index)

    @cached_property
    def memories(self) -> Memories:
        return Memories(self._server, home())

    @cached_property
    def _server(self) -> "QdrantClient | None":
        return self.qdrant or (connect(self.settings) if self.settings.qdrant_url else None)

    def library(self, run: str, documents: Sequence[DocumentText]) -> Library:
        """The same object from step to step, so that a run's documents are split and indexed once.

        It is found by its content, so another run's key gives a caller nothing that they did not bring.
        """
        key = (run, hash(tuple(tuple(document.values()) for document in documents)))
        with self._lock:
            library = self._libraries.pop(key, None) or Library(documents)
            self._libraries[key] = library
            if len(self._libraries) > MOST_LIBRARIES:
                self._libraries.popitem(last=False)
            return library

    def release(self, run: RunKey) -> None:
        """Free what a run held."""
        with self._lock:
            for key in [key for key in self._libraries if key[0] == run.key]:
                del self._libraries[key]
        if "index" in vars(self):
            self.index.release(run)
