"""The extraction that the planner has ordered. The tasks and the writer then query its table."""

from dataclasses import replace

from ...state.errors import RunError
from ...state.table import PARTIAL, Order, shortfall, table_of
from ...state.tasks import TasksState, TasksUpdate
from ..common.evidence import Evidence
from ..common.node import node
from ..common.step import Step
from ..extract.extraction import Extraction
from ..extract.forms import Proposed
from .schedule import STEPS_TO_GO_ON, next_wave


@node
def extract(state: TasksState, step: Step) -> TasksUpdate:
    """Read the next batch of documents into the table."""
    work = extraction(state, step)
    if refusal := not step.is_nested and work.refusal(state.setup):
        raise RunError(refusal, "token_budget")
    if step.is_nested and work.is_large and not step.account.covers(work.estimate()):
        step.warn(f"Not every document was read. {work.refusal(state.setup)}")
        return TasksUpdate(is_extracting=False) | next_wave(replace(state, stop_reason=None), step)
    step.emit({"event": "columns", "columns": work.order["columns"], "per": work.order["per"]})
    readings = work.read_batch()
    is_cut = step.is_out_of_budget or work.is_given_up or state.remaining_steps <= STEPS_TO_GO_ON
    if len(readings) < len(work.todo) and not is_cut:
        return {"readings": readings}
    table = table_of(work.order, work.names, {**state.readings, **readings})
    step.account.warnings[:] = [each for each in step.account.warnings if not each.startswith(PARTIAL)]
    if partial := shortfall(table):
        step.warn(partial)
    state = replace(state, stop_reason="budget" if step.is_out_of_budget else None)
    return TasksUpdate(readings=readings, tables=[table], is_extracting=False) | next_wave(state, step)


def extraction(state: TasksState, step: Step) -> Extraction:
    """A large table is not read, as it can be queried as it is."""
    assert state.order
    library = Evidence(replace(state, tables=[]), step).documents
    return Extraction(step, library, [*library.sizes], state.order, state.readings)


def ordered(state: TasksState, proposed: Proposed, step: Step) -> Order:
    """A follow-up's columns join those that the table has."""
    (columns, per), old = proposed.wanted(), state.order
    if old and old["per"] == per:
        by_name = {column["name"].casefold(): column for column in (*old["columns"], *columns)}
        return {**old, "columns": [*by_name.values()]}
    number = len(Evidence(state, step).documents.extracted) // 2 + 1
    return Order(name=f"extracted_{number}" if number > 1 else "extracted", columns=columns, per=per, round=0)
