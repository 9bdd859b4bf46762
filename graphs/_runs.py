"""What the command needs of a graph besides running it: an estimate, a result, a change of caps."""

from collections.abc import Mapping, Sequence
from typing import Any

from langgraph.types import Checkpointer

from ..nodes import panel as panel_nodes
from ..nodes import tasks as tasks_nodes
from ..nodes.common.intake import new_documents
from ..nodes.common.step import Step
from ..services.budget import Account
from ..services.bundle import Services
from ..services.llm import Templates
from ..state.inputs import Document, PanelInput, TasksInput
from ..state.panel import PanelState
from ..state.records import Usage
from ..state.tasks import TasksState
from . import panel, tasks
from ._schema import Graph

KINDS: dict[str, tuple[Any, Any, Any, Any]] = {
    "panel": (panel.wire, panel_nodes, PanelInput, PanelState),
    "tasks": (tasks.wire, tasks_nodes, TasksInput, TasksState),
}


class Machine:
    def __init__(self, kind: str, models: Mapping[str, str] | None = None, **services: Any) -> None:
        self._graph, self._nodes, self._input, self._state = KINDS[kind]
        self.services = Services(
            Templates(self._nodes.__name__), models=panel.by_role(models or {}), **services
        )

    def graph(self, checkpointer: Checkpointer) -> Graph:
        return self._graph(self.services, checkpointer)

    def state(self, values: Mapping[str, Any]) -> Any:
        return self._state.of(values)

    def estimate(self, given: Mapping[str, Any]) -> dict[str, Usage]:
        return self._nodes.estimate(self._input.parse(given), Step(self.services))

    def continued(self, state: Any, caps: Mapping[str, Any], follow_up: str = "") -> dict[str, Any]:
        """The setup under which a run goes on, as it is stored."""
        step = Step(self.services, Account(learned=dict(state.learned)))
        return self._nodes.continued(state, caps, follow_up, step).model_dump(mode="json")

    def with_documents(self, state: Any, documents: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """The update that gives an unfinished run more documents."""
        added = new_documents([Document.parse(each) for each in documents], state.texts, Step(self.services))
        return {"library": added}

    def result(self, state: Any) -> dict[str, Any]:
        return self._nodes.result(state)
