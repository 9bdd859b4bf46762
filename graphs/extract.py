"""Extraction.

START → columns → read → collect ─┬→ write → check → report → END
                   ▲              ├→ tabulate → END, with no question
                   └──────────────┘
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from langchain_core.embeddings import Embeddings
from langgraph.graph import END, START, StateGraph
from langgraph.types import Checkpointer

from ..nodes import extract as nodes
from ..services.bundle import Services
from ..services.llm import ChatModel
from ..state.extract import ExtractOutput, ExtractState
from ..state.inputs import TASK_ROLES, Caps, ExtractInput
from ..state.internals import Graph
from ._wiring import Tools, add_ending, check_roles, compiled, schemas, services_for, to_the_answer

if TYPE_CHECKING:
    from qdrant_client import QdrantClient


def build_extract(
    *,
    model: ChatModel | str | None = None,
    models: Mapping[str, ChatModel | str] | None = None,
    embeddings: Embeddings | None = None,
    qdrant: "QdrantClient | None" = None,
    tools: Tools = (),
    prompts: Mapping[str, str] | None = None,
    defaults: Mapping[str, Any] | None = None,
    caps: Caps | None = None,
    checkpointer: Checkpointer = None,
) -> Graph:
    """Read every document into a table of quoted values, and answer a question from it.

    `models` gives the planner, the worker, the writer or the checker a model of its own. `tools` are
    offered to the writer. `defaults` is input that a caller need not repeat. What is left out comes
    from the settings, when a run first needs it.
    """
    check_roles(models := models or {}, TASK_ROLES)
    services = services_for(
        nodes, prompts, tools, caps, model=model, models=models, embeddings=embeddings, qdrant=qdrant
    )
    return wire(services, checkpointer, ExtractInput.parse(defaults or {}).given)


def wire(services: Services, checkpointer: Checkpointer = None, defaults: Mapping[str, Any] = {}) -> Graph:
    builder = StateGraph(**schemas(ExtractState, ExtractInput, ExtractOutput))
    builder.add_node(nodes.columns(services, defaults=defaults))
    builder.add_node(nodes.read(services))
    builder.add_node(nodes.collect(services))
    builder.add_node(nodes.tabulate(services))
    add_ending(builder, services, nodes.calls_for, "report")

    builder.add_edge(START, "columns")
    builder.add_conditional_edges("columns", _after_the_input, ["read", "collect"])
    builder.add_edge("read", "collect")
    builder.add_conditional_edges("collect", _after_a_batch, ["read", "tabulate", "write", "report"])
    builder.add_edge("tabulate", END)
    return compiled(builder, checkpointer, "extract")


def _after_the_input(state: ExtractState) -> str:
    """A correction or a question leaves a pass that was cut as it is."""
    return "collect" if state.stop_reason else "read"


def _after_a_batch(state: ExtractState) -> str:
    if not state.stop_reason:
        return "read"
    return to_the_answer(state, "report") if state.setup.answers else "tabulate"
