"""The task loop.

START → plan → execute ×N → store → create → prioritize ─┬→ write → check → report → END
                  ▲                                      │
                  └──────────────────────────────────────┘

A plan with no task goes straight to `write`. If it orders an extraction, `extract` comes first.
With `review`, that node comes before each wave.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from langchain_core.embeddings import Embeddings
from langgraph.graph import START, StateGraph
from langgraph.types import Checkpointer, Send

from ..nodes import tasks as nodes
from ..services.bundle import Services
from ..services.llm import ChatModel
from ..state.inputs import TASK_ROLES, Caps, TasksInput
from ..state.internals import Graph
from ..state.tasks import TasksOutput, TasksState
from ._wiring import Tools, add_ending, check_roles, compiled, schemas, services_for, to_the_answer

if TYPE_CHECKING:
    from qdrant_client import QdrantClient


def build_tasks(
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
    """Work toward an objective in waves of tasks, and write a report.

    `models` gives the planner, the worker, the writer or the checker a model of its own. `tools` are
    offered to every task. `defaults` is input that a caller need not repeat. What is left out comes
    from the settings, when a run first needs it.
    """
    check_roles(models := models or {}, TASK_ROLES)
    services = services_for(
        nodes, prompts, tools, caps, model=model, models=models, embeddings=embeddings, qdrant=qdrant
    )
    return wire(services, checkpointer, TasksInput.parse(defaults or {}).given)


def wire(services: Services, checkpointer: Checkpointer = None, defaults: Mapping[str, Any] = {}) -> Graph:
    builder = StateGraph(**schemas(TasksState, TasksInput, TasksOutput))
    builder.add_node(nodes.plan(services, defaults=defaults))
    builder.add_node(nodes.extract(services))
    builder.add_node(nodes.review(services))
    builder.add_node(nodes.execute(services))
    builder.add_node(nodes.store(services))
    builder.add_node(nodes.create(services))
    builder.add_node(nodes.prioritize(services))
    add_ending(builder, services, nodes.calls_for, "report")

    onward = ["execute", "write", "report"]
    builder.add_edge(START, "plan")
    builder.add_conditional_edges("plan", _after_the_plan, ["extract", "review", *onward])
    builder.add_conditional_edges("extract", _after_the_plan, ["extract", "review", *onward])
    builder.add_conditional_edges("review", _to_the_wave, onward)
    builder.add_edge("execute", "store")
    builder.add_edge("store", "create")
    builder.add_edge("create", "prioritize")
    builder.add_conditional_edges("prioritize", _before_a_wave, ["review", *onward])
    return compiled(builder, checkpointer, "tasks")


def _after_the_plan(state: TasksState) -> str | list[Send]:
    return "extract" if state.is_extracting else _before_a_wave(state)


def _before_a_wave(state: TasksState) -> str | list[Send]:
    return "review" if state.setup.review and not state.stop_reason else _to_the_wave(state)


def _to_the_wave(state: TasksState) -> str | list[Send]:
    if state.stop_reason:
        return to_the_answer(state, "report")
    return [Send("execute", {"task_id": task_id}) for task_id in state.wave]
