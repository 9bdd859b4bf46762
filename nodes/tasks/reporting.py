"""The end: the deliverable is written and checked, and the report says how far the work really got."""

from typing import Any

from langchain_core.messages import AIMessage

from ...services.text import one_line
from ...state.run import Update
from ...state.tasks import TasksState, TasksUpdate
from ..common.answers import (
    answer_section,
    check_answer,
    checks_section,
    section,
    sources_section,
    write_answer,
)
from ..common.node import node
from ..common.step import Step
from .small import calls_for

MOST_LISTED = 20


@node
def write(state: TasksState, step: Step) -> TasksUpdate:
    """Make the deliverable from the results."""
    return {"answer": _answer(state, step)}


@node
def check(state: TasksState, step: Step) -> Update:
    """Check the answer's claims against their sources."""
    if not state.setup.check:
        return {}
    return check_answer(calls_for("writer", state, step), calls_for("checker", state, step))


@node
def report(state: TasksState, step: Step) -> TasksUpdate:
    """Always runs, whatever ended the loop."""
    calls, answer = calls_for("writer", state, step), state.answer or _answer(state, step)
    if state.setup.check and not state.answer and calls.evidence.exists:
        step.warn("The answer's claims were not checked, as the run had no step left for that.")
    met = [
        " ".join([one_line(c["text"]), *(f"[task {n}]" for n in c["evidence"])])
        for c in state.criteria
        if c["met"]
    ]
    unmet = [one_line(criterion["text"]) for criterion in state.criteria if not criterion["met"]]
    if unmet and state.done and calls_for("planner", state, step).misses_met_criteria:
        step.warn("With a small model a criterion may stay open though the answer meets it. Compare the two.")
    not_run = [
        f"{one_line(state.task(at)['title'])} (task {at}, not run)" for at in state.queue[:MOST_LISTED]
    ]
    failed = [
        f"{one_line(t['title'])} (task {t['id']} failed: {t.get('error')})"
        for t in state.tasks
        if t["status"] == "failed"
    ]
    sections = [
        answer_section(answer, calls, "The report"),
        section(calls.language, "Criteria met", met),
        section(calls.language, "Still open", [*unmet, *not_run] if unmet else []),
        section(calls.language, "Failed", failed),
        checks_section(state.claims, calls),
        sources_section(answer, calls),
    ]
    text = "\n\n".join(filter(None, sections))
    step.emit({"event": "closed", "stop_reason": state.stop_reason, "text": text})
    return {
        "answer": answer,
        "claims": state.claims,  # a run of format 1 has never written it
        "log": {"report": text},
        "messages": [AIMessage(text, name="report")],
        "output": result(state) | {"report": text},
    }


def result(state: TasksState) -> dict[str, Any]:
    """The output's fields that are not kept in the state under their own names."""
    return {
        "objective": state.setup.objective,
        "report": state.log.get("report") if state.stop_reason else None,
    }


def _answer(state: TasksState, step: Step) -> str:
    if not state.done:
        return "No task was finished, so there is no answer."
    answer = write_answer(
        calls_for("writer", state, step), "The report only lists the results. The model wrote none"
    )
    return answer or "\n\n".join(
        f"**{one_line(t['title'])}** [task {t['id']}]\n\n{t['result']}" for t in state.done
    )
