"""What the command needs of a graph besides running it: an estimate, and the setup under which a run goes on."""

from collections.abc import Mapping, Sequence
from typing import Any

from langgraph.types import Checkpointer

from ..nodes import extract as extract_nodes
from ..nodes import panel as panel_nodes
from ..nodes import tasks as tasks_nodes
from ..nodes.common.intake import Received, new_documents
from ..nodes.common.step import Step
from ..services.budget import Account, Meter
from ..services.bundle import Services
from ..services.estimate import Estimator
from ..services.llm import Templates
from ..state.extract import ExtractState
from ..state.inputs import Document, ExtractInput, PanelInput, TasksInput
from ..state.internals import Graph
from ..state.panel import PanelState
from ..state.records import DocumentText, Estimate
from ..state.run import RunState
from ..state.tasks import TasksState
from . import extract, panel, tasks

KINDS: dict[str, tuple[Any, Any, Any, Any]] = {
    "panel": (panel.wire, panel_nodes, PanelInput, PanelState),
    "tasks": (tasks.wire, tasks_nodes, TasksInput, TasksState),
    "extract": (extract.wire, extract_nodes, ExtractInput, ExtractState),
}


class GraphKind:
    def __init__(self, kind: str, models: Mapping[str, str] | None = None, **services: Any) -> None:
        self._wire, self._nodes, self._input, self._state = KINDS[kind]
        self.services = Services(
            Templates(self._nodes.__name__), models=panel.by_role(models or {}), **services
        )

    def graph(self, checkpointer: Checkpointer) -> Graph:
        return self._wire(self.services, checkpointer)

    def state(self, values: Mapping[str, Any]) -> Any:
        return self._state.of(values)

    def estimate(self, given: Mapping[str, Any]) -> Estimate:
        step, parsed = Step(self.services), self._input.parse(given)
        received = Received(parsed, documents=new_documents(parsed.documents, [], step))
        state, forecast = self._nodes.new_run(received, step)
        return Estimator(self.services, step.account, forecast).estimate(state.setup)

    def continued(
        self, state: RunState, meter: Meter, caps: Mapping[str, Any], follow_up: str = ""
    ) -> dict[str, Any]:
        """The setup under which a run goes on, as it is stored."""
        step = Step(self.services, Account(meter=meter))
        return self._nodes.continued(state, caps, follow_up, step).model_dump(mode="json")

    def revised(
        self, state: ExtractState, meter: Meter, changes: Mapping[str, Any], caps: Mapping[str, Any], say: str
    ) -> dict[str, Any]:
        """The writes that make changes to an extraction."""
        step = Step(self.services, Account(meter=meter))
        state, update = extract_nodes.revised(state, ExtractInput.parse(changes), caps, say, step)
        return update | {"setup": state.setup.model_dump(mode="json")}

    def new_documents(self, state: RunState, documents: Sequence[Mapping[str, Any]]) -> list[DocumentText]:
        return new_documents([Document.parse(each) for each in documents], state.library, Step(self.services))
