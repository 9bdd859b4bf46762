"""The panel.

START → cast → vote → open ×N → frame → stop_check → respond → choose_speaker → prompt_speaker → a speaker ─┐
                                            ▲           │             └→ research ─┘                        │
                                            │           └─(closing)→ vote → write → check → brief → END     │
                                            └───────────────────────────────────────────────────────────────┘

Only a panel with options votes, and an opening carries its guest's first vote. A show has no `open`, `frame` or `research`.
"""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from langchain_core.embeddings import Embeddings
from langchain_core.runnables import Runnable
from langgraph.graph import END, START, StateGraph
from langgraph.types import Checkpointer, Send

from ..nodes import panel as nodes
from ..nodes import tasks as task_nodes
from ..services.bundle import GUEST, Services
from ..services.llm import ChatModel, Templates, is_chat_model
from ..state.errors import InputError, suggestion
from ..state.inputs import PANEL_ROLES, Caps, PanelInput
from ..state.internals import Graph, declare_subgraph
from ..state.panel import PanelOutput, PanelState
from . import tasks
from ._wiring import Tools, add_ending, check_roles, compiled, schemas, services_for, to_the_answer

if TYPE_CHECKING:
    from qdrant_client import QdrantClient


def build_panel(
    *,
    model: ChatModel | str | None = None,
    models: Mapping[str, ChatModel | str] | None = None,
    guests: Sequence[str | Mapping[str, Any]] | None = None,
    agents: Mapping[str, Runnable[Any, Any]] | None = None,
    selector: nodes.Selector | None = None,
    embeddings: Embeddings | None = None,
    qdrant: "QdrantClient | None" = None,
    tools: Tools = (),
    prompts: Mapping[str, str] | None = None,
    defaults: Mapping[str, Any] | None = None,
    caps: Caps | None = None,
    checkpointer: Checkpointer = None,
) -> Graph:
    """A director leads guests through a topic, and writes a brief.

    `models` gives a role or a guest a model of its own. `guests` fixes the cast, with a node for each
    guest, and `agents` seats agents of yours. `tools` are offered to the guests and to research.
    `defaults` is input that a caller need not repeat. What is left out comes from the settings, when a
    run first needs it.
    """
    models, agents = models or {}, agents or {}
    fixed = {"guests": guests or [*agents]} if guests or agents else {}
    usual = PanelInput.parse({**(defaults or {}), **fixed})
    names = [guest.name for guest in usual.guests] if fixed else []
    for name in agents.keys() - names:
        raise InputError(f'The agent "{name}" is no guest. {suggestion(name, names)}')
    if names:  # else the guests come with the input, and `cast` checks their names
        check_roles(models, [*PANEL_ROLES, *names])
    seated = {GUEST + name: agent for name, agent in agents.items() if is_chat_model(agent)}
    others = {name: agent for name, agent in agents.items() if not is_chat_model(agent)}
    models = by_role(models) | seated
    services = services_for(
        nodes, prompts, tools, caps, model=model, models=models, agents=others, embeddings=embeddings, qdrant=qdrant
    )  # fmt: skip
    return wire(services, checkpointer, usual.given, names, selector)


def wire(
    services: Services,
    checkpointer: Checkpointer = None,
    defaults: Mapping[str, Any] = {},
    cast: Sequence[str] = (),
    selector: nodes.Selector | None = None,
) -> Graph:
    loop = tasks.wire(services.with_prompts(Templates(task_nodes.__name__)))
    builder = StateGraph(**schemas(PanelState, PanelInput, PanelOutput))
    builder.add_node(nodes.cast(services, defaults=defaults, fixed=bool(cast)))
    builder.add_node(nodes.vote(services))
    builder.add_node(nodes.open_(services))
    builder.add_node(nodes.frame(services))
    builder.add_node(nodes.stop_check(services))
    builder.add_node(nodes.respond(services))
    builder.add_node(nodes.research(services, loop=loop))
    builder.add_node(nodes.choose_speaker(services, selector=selector))
    builder.add_node(nodes.prompt_speaker(services))
    add_ending(builder, services, nodes.calls_for, "brief")
    seats = _seats(cast, taken={START, END, *builder.nodes})
    speakers = [*seats.values()] or ["guest", "human"]
    for speaker in speakers:
        builder.add_node(speaker, nodes.guest(services))

    def to_speaker(state: PanelState) -> str:
        return seats.get(state.asked["name"]) or ("human" if state.asked["human"] else "guest")

    builder.add_edge(START, "cast")
    builder.add_conditional_edges("cast", _after_cast, ["vote", "open", "stop_check"])
    builder.add_conditional_edges("vote", _after_vote, ["open", "stop_check", "write", "brief"])
    builder.add_edge("open", "frame")
    builder.add_edge("frame", "stop_check")
    builder.add_edge("stop_check", "respond")
    builder.add_conditional_edges(
        "respond", _after_respond, ["choose_speaker", "research", "vote", "write", "brief"]
    )
    builder.add_edge("research", "choose_speaker")
    builder.add_edge("choose_speaker", "prompt_speaker")
    builder.add_conditional_edges("prompt_speaker", to_speaker, speakers)
    for speaker in speakers:
        builder.add_edge(speaker, "stop_check")

    graph = compiled(builder, checkpointer, "panel")
    declare_subgraph(graph, "research", loop)
    return graph


def _after_cast(state: PanelState) -> str | list[Send]:
    is_due = state.setup.options and state.without_opening and "before" not in state.minutes
    return "vote" if is_due and not state.stop_reason else _to_the_openings(state)


def _after_vote(state: PanelState) -> str | list[Send]:
    return to_the_answer(state, "brief") if state.stop_reason else _to_the_openings(state)


def _after_respond(state: PanelState) -> str:
    if not state.stop_reason:
        return "research" if state.handover.get("research") else "choose_speaker"
    return "vote" if state.setup.options else to_the_answer(state, "brief")


def _to_the_openings(state: PanelState) -> str | list[Send]:
    names = [] if state.speeches or state.openings or state.stop_reason else state.minutes.get("to_open", [])
    return [Send("open", {"name": name}) for name in names] or "stop_check"


def by_role(models: Mapping[str, ChatModel | str]) -> dict[str, ChatModel | str]:
    return {role if role in PANEL_ROLES else GUEST + role: model for role, model in models.items()}


def _seats(names: Sequence[str], taken: set[str]) -> dict[str, str]:
    """A node for each guest, named as nearly as LangGraph allows."""
    seats: dict[str, str] = {}
    for name in names:
        node = re.sub(r"^_+|[:|]", "", name) or "guest"
        while node in taken or node in seats.values():
            node += " (guest)"
        seats[name] = node
    return seats
