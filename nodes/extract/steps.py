"""Reading in batches, and the ending of a run whose table is its answer."""

from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage

from ...state.extract import ExtractState, ExtractUpdate
from ...state.records import Answer
from ...state.table import shortfall
from ..common.evidence import Evidence
from ..common.node import node
from ..common.step import Step
from .cells import as_markdown
from .planning import extraction

STEPS_TO_GO_ON = 4  # read, collect, report


@node
def read(state: ExtractState, step: Step) -> ExtractUpdate:
    """Read the next batch of documents, several at once."""
    work = extraction(state, step)
    readings = work.read_batch()
    return {"readings": {**readings}, "stop_reason": "stalled" if work.is_given_up else None}


@node
def collect(state: ExtractState, step: Step) -> ExtractUpdate:
    """Go on to the next batch, or say how much was read and what the rest would take."""
    work, reason = extraction(state, step), state.stop_reason
    if work.todo and not reason:
        if state.remaining_steps >= STEPS_TO_GO_ON:
            return {}
        reason = "step_limit"
    if (partial := shortfall(state.extracted[0])) and state.setup.limit != 0:
        step.warn(partial)
    order = state.setup.but(round=state.setup.round + 1).order  # so with the failures
    rest = replace(work, names=work.library.names, order=order)
    is_limited = any(name in rest.todo for name in rest.names[len(work.names) :])
    return {
        "stop_reason": reason or ("limit" if is_limited else "done"),
        "estimate": rest.estimate() if rest.todo else None,
    }


@node
def tabulate(state: ExtractState, step: Step) -> dict[str, Any]:
    """With no question to answer, the table is the answer. One that a model has written stays."""
    setup, latest, coverage = state.setup, state.latest, Evidence(state, step).coverage()
    text = report = as_markdown(state.extracted[0])
    if latest and (setup.question or setup.follow_up):
        text, report = state.answer, state.report
    elif not state.readings and setup.limit == 0:
        text, report = "", "No document has been read yet."
    else:
        latest = Answer(
            question=state.goal, answer=text, vote=None, claims=[], citations=[], sources=[], coverage=coverage,
            appendix="", warnings=[*step.account.warnings], stop_reason=state.stop_reason,
        )  # fmt: skip
    step.emit({"event": "closed", "stop_reason": state.stop_reason, "text": report})
    return state.result | {
        "latest": latest,
        "answer": text,
        "claims": state.claims,
        "coverage": coverage,
        "report": report,
        "messages": [AIMessage(report, name="report")],
        "usage": step.account.meter.usage,
        "usage_by_model": step.account.meter.by_model,
    }
