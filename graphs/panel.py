"""The panel.

START → cast → stop_check → respond → choose_speaker → prompt_speaker → a speaker ─┐
                   ▲           └─(closing)→ brief → END                            │
                   └───────────────────────────────────────────────────────────────┘

With options, `vote` comes after `cast` and again before `brief`.
"""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from langchain_core.embeddings import Embeddings
from langchain_core.runnables import Runnable
from langgraph.constants import END, START
from langgraph.types import Checkpointer

from ..nodes import panel as nodes
from ..services.bundle import Services
from ..services.llm import Agent, ChatModel, Templates
from ..state.errors import InputError, suggestion
from ..state.inputs import Caps, PanelInput
from ..state.panel import PanelOutput, PanelState
from ._wiring import Graph, Wiring

if TYPE_CHECKING:
    from qdrant_client import QdrantClient

TAKEN = {"cast", "vote", "stop_check", "respond", "choose_speaker", "prompt_speaker", "brief", START, END}


def build_panel(
    *,
    model: ChatModel | None = None,
    guests: Sequence[str | Mapping[str, Any]] | None = None,
    agents: Mapping[str, Runnable[Any, Any]] | None = None,
    selector: nodes.Selector | None = None,
    embeddings: Embeddings | None = None,
    qdrant: "QdrantClient | None" = None,
    prompts: Mapping[str, str] | None = None,
    defaults: Mapping[str, Any] | None = None,
    caps: Caps | None = None,
    checkpointer: Checkpointer = None,
) -> Graph:
    """A director leads guests through a topic, and writes a brief.

    `guests` fixes the cast, with a node for each guest. `agents` gives some of them a chat model or
    an agent of their own. `defaults` is input that a caller need not repeat. What is left out comes
    from the settings, when a run first needs it.
    """
    services = Services(
        Templates(nodes.__name__, prompts), None, model, embeddings, qdrant, caps=caps or Caps()
    )
    usual = PanelInput.parse(
        {**(defaults or {}), **({"guests": guests or [*(agents or {})]} if guests or agents else {})}
    )
    names = [guest.name for guest in usual.guests] if guests or agents else []
    for name in (agents or {}).keys() - names:
        raise InputError(f'The agent "{name}" is no guest. {suggestion(name, names)}')
    services.agents = {name: Agent(runnable) for name, runnable in (agents or {}).items()}
    given = {name: getattr(usual, name) for name in usual.model_fields_set}
    return wire(services, _seats(names), selector, given).compile("panel", checkpointer)


def wire(
    services: Services,
    seats: Mapping[str, str] = {},
    selector: nodes.Selector | None = None,
    defaults: Mapping[str, Any] = {},
) -> Wiring:
    def after_cast(state: PanelState) -> str:
        return "vote" if state.setup["options"] and "before" not in state.minutes else "stop_check"

    def after_vote(state: PanelState) -> str:
        return "brief" if state.stop_reason else "stop_check"

    def after_respond(state: PanelState) -> str:
        if not state.stop_reason:
            return "choose_speaker"
        return "vote" if state.setup["options"] else "brief"

    def to_speaker(state: PanelState) -> str:
        return seats.get(state.asked["name"]) or ("human" if state.asked["human"] else "guest")

    speakers = list(seats.values()) or ["guest", "human"]
    graph = Wiring(PanelState, PanelInput, PanelOutput, services)
    graph.first("cast", nodes.cast, defaults=defaults, fixed=bool(seats))
    graph.node("vote", nodes.vote)
    graph.node("stop_check", nodes.stop_check)
    graph.node("respond", nodes.respond)
    graph.node("choose_speaker", nodes.choose_speaker, selector=selector)
    graph.node("prompt_speaker", nodes.prompt_speaker)
    graph.node("brief", nodes.brief)

    graph.route("cast", after_cast, ["stop_check", "vote"])
    graph.route("vote", after_vote, ["stop_check", "brief"])
    graph.edges("stop_check", "respond")
    graph.route("respond", after_respond, ["choose_speaker", "vote", "brief"])
    graph.edges("choose_speaker", "prompt_speaker")
    graph.route("prompt_speaker", to_speaker, speakers)
    for speaker in speakers:
        graph.node(speaker, nodes.guest)
        graph.edges(speaker, "stop_check")
    graph.edges("brief", END)
    return graph


def _seats(names: Sequence[str]) -> dict[str, str]:
    """A node for each guest, named as nearly as LangGraph allows."""
    seats: dict[str, str] = {}
    for name in names:
        node = re.sub(r"^_+|[:|]", "", name) or "guest"
        while node in TAKEN or node in seats.values():
            node += " (guest)"
        seats[name] = node
    return seats
