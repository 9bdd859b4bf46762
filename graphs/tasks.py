"""The task loop.

START → plan → execute ×N → store → create → prioritize ─┬→ report → END
                  ▲                                      │
                  └──────────────────────────────────────┘

With `review`, that node comes before each wave.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from langchain_core.embeddings import Embeddings
from langchain_core.tools import BaseTool, tool
from langgraph.constants import END
from langgraph.types import Checkpointer, Send

from ..nodes import tasks as nodes
from ..services.bundle import Services
from ..services.llm import ChatModel, Templates
from ..state.inputs import Caps, TasksInput
from ..state.tasks import TasksOutput, TasksState
from ._wiring import Graph, Wiring

if TYPE_CHECKING:
    from qdrant_client import QdrantClient


def build_tasks(
    *,
    model: ChatModel | None = None,
    embeddings: Embeddings | None = None,
    qdrant: "QdrantClient | None" = None,
    tools: Sequence[BaseTool | Callable[..., Any]] = (),
    prompts: Mapping[str, str] | None = None,
    defaults: Mapping[str, Any] | None = None,
    caps: Caps | None = None,
    checkpointer: Checkpointer = None,
) -> Graph:
    """Work toward an objective in waves of tasks, and write a report.

    `tools` are offered to every task. `defaults` is input that a caller need not repeat. What is left
    out comes from the settings, when a run first needs it.
    """
    offered = [each if isinstance(each, BaseTool) else tool(each) for each in tools]
    services = Services(
        Templates(nodes.__name__, prompts), None, model, embeddings, qdrant, offered, caps or Caps()
    )
    usual = TasksInput.parse(defaults or {})
    return wire(services, {name: getattr(usual, name) for name in usual.model_fields_set}).compile(
        "tasks", checkpointer
    )


def wire(services: Services, defaults: Mapping[str, Any] = {}) -> Wiring:
    def to_wave(state: TasksState) -> str | list[Send]:
        return (
            "report"
            if state.stop_reason
            else [Send("execute", {"task_id": task_id}) for task_id in state.wave]
        )

    def to_review_or_wave(state: TasksState) -> str | list[Send]:
        return "review" if state.setup["review"] and not state.stop_reason else to_wave(state)

    graph = Wiring(TasksState, TasksInput, TasksOutput, services)
    graph.first("plan", nodes.plan, defaults=defaults)
    graph.node("review", nodes.review)
    graph.node("execute", nodes.execute)
    graph.node("store", nodes.store)
    graph.node("create", nodes.create)
    graph.node("prioritize", nodes.prioritize)
    graph.node("report", nodes.report)

    graph.route("plan", to_review_or_wave, ["execute", "review", "report"])
    graph.route("review", to_wave, ["execute", "report"])
    graph.edges("execute", "store", "create", "prioritize")
    graph.route("prioritize", to_review_or_wave, ["execute", "review", "report"])
    graph.edges("report", END)
    return graph
