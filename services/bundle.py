"""All that one compiled graph reaches out to. Each is made when a run first needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from langchain_core.embeddings import Embeddings
from langchain_core.tools import BaseTool

from ..state.inputs import Caps
from .llm import Agent, Chat, ChatModel, Templates
from .retrieval import Embedder
from .settings import Settings, home

if TYPE_CHECKING:
    from qdrant_client import QdrantClient

    from .retrieval import Index, Memories


@dataclass
class Services:
    prompts: Templates
    given_settings: Settings | None = None
    model: ChatModel | None = None
    embeddings: Embeddings | None = None
    qdrant: "QdrantClient | None" = None
    tools: Sequence[BaseTool] = ()
    caps: Caps = field(default_factory=Caps)
    agents: Mapping[str, Agent] = field(default_factory=dict)  # by guest

    @cached_property
    def settings(self) -> Settings:
        if self.given_settings:
            return self.given_settings
        # With the caller's own model, a key that happens to be set must not send text to OpenAI.
        return Settings.read({"CONVENER_MODEL": None if self.model is None else "local"})

    @cached_property
    def chat(self) -> Chat:
        return Chat(self.settings if self.model is None else self.model)

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.settings if self.embeddings is None else self.embeddings)

    @cached_property
    def index(self) -> "Index":
        from .retrieval import Index  # a panel without documents never pays for importing Qdrant

        return Index(lambda: self._server)

    @cached_property
    def memories(self) -> "Memories":
        from .retrieval import Memories

        return Memories(self._server, home())

    @cached_property
    def _server(self) -> "QdrantClient | None":
        from .retrieval import connect

        return self.qdrant or (connect(self.settings) if self.settings.qdrant_url else None)

    def release(self, key: str | None) -> None:
        """Free what a run held."""
        if key and "index" in vars(self):
            self.index.release(key)
