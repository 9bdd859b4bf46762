"""What the operator chooses, and the settings and tools that follow from it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..services.settings import SECRET, Settings, public_url
from ..state.inputs import Caps
from .store import Run

if TYPE_CHECKING:
    from ..graphs._kinds import GraphKind


@dataclass(frozen=True)
class Options:
    model: str | None = None
    base_url: str | None = field(default=None, repr=False)
    web: bool = False
    mcp: Path | None = None
    models: Mapping[str, str] = field(default_factory=dict)  # by role, or by a guest's name
    council: Sequence[str] = ()  # for a new panel
    caps: Caps = field(default_factory=Caps)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)  # overrides the environment
    # Addresses and keys from the web page, where "" is none. They replace all others, and a saved run's too.
    typed: Mapping[str, str] = field(default_factory=dict, repr=False)

    def settings(self, run: Run | None = None) -> Settings:
        """A saved run keeps its own model and servers, whatever the environment now says."""
        flags, stored = {}, {}
        if run:
            flags["CONVENER_MODEL"] = "" if self.base_url and run.model.startswith("local:") else run.model
            flags["CONVENER_EMBEDDINGS"] = run.embeddings
            stored["QDRANT_URL"] = run.qdrant_url or ""
            if run.base_url or not (self.model or self.models):
                stored["OPENAI_BASE_URL"] = run.base_url or ""
        given = {"CONVENER_MODEL": self.model, "OPENAI_BASE_URL": self.base_url}
        flags |= {name: value for name, value in given.items() if value}
        # A typed address counts as a file's, which no later resume trusts with the shell's key.
        addresses = {name: url for name, url in self.typed.items() if url and not SECRET.search(name)}
        flags = {name: value for name, value in self.typed.items() if name not in addresses} | flags
        return Settings.read(
            flags,
            file={**self.env, **addresses},
            stored={name: url for name, url in stored.items() if name not in self.typed},
            trusted=run.trusted if run else (),
        )

    def equip(self, run: Run, settings: Settings) -> AbstractContextManager["GraphKind"]:
        """Record the model and the tools in `run`. The engine loads only when the result is entered."""
        if not settings.model:
            from ..services.llm import Chat

            settings = replace(settings, model=Chat(settings).name)
        used = (settings.model or "", settings.embeddings, *run.models.values())
        url = None if all(name.split(":")[0] == "local" for name in used) else settings.base_url
        run.model, run.embeddings, run.web = settings.model or "", settings.embeddings, run.web or self.web
        run.base_url, run.qdrant_url = (each and public_url(each) for each in (url, settings.qdrant_url))
        run.trusted = settings.trusted
        run.mcp, servers = str(self.mcp.absolute()) if self.mcp else run.mcp, nullcontext([])
        if file := self.mcp or run.mcp:
            from ..services import tools
            from . import formats

            if named := tools.connections(formats.read(Path(file), lambda warning: None), str(file)):
                servers = tools.tools_of(named)

        @contextmanager
        def kind() -> Iterator["GraphKind"]:
            from ..graphs._kinds import GraphKind
            from ..services.tools import web_tools

            tools = web_tools() if run.web else []
            with servers as more:
                yield GraphKind(
                    run.kind, run.models, given_settings=settings, tools=tools + more, caps=self.caps
                )

        return kind()
