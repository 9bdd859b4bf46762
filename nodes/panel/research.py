"""Research: the task graph looks a fact up, on a share of the panel's budget, and its finding joins the record."""

from typing import Any

from langchain_core.runnables import Runnable

from ...state.errors import InputError
from ...state.panel import Aside, PanelState, PanelUpdate
from ...state.records import Finding
from ...state.tasks import TasksState
from ..common.citations import Entry, cited_sources
from ..common.evidence import Evidence, borrowed
from ..common.node import node
from ..common.step import Step
from .forecast import FINDING_WORDS, RESEARCH_TASKS

SHARE = 0.4  # of what the discussion has left to spend


@node
def research(state: PanelState, step: Step, *, loop: Runnable[Any, Any]) -> PanelUpdate:
    """Look up what the director has asked for."""
    question, evidence = state.handover.get("research", ""), Evidence(state, step)
    update: PanelUpdate = {"minutes": {"researched": state.minutes.get("researched", 0) + 1}}
    step.limit_to(step.allowance * SHARE)
    step.emit({"event": "research", "question": question, "step": None})
    try:
        work = _run(loop, question, state, evidence, step)
    except InputError as error:
        step.warn(f"The research that the director ordered was not done: {error}")
        return update
    if not work.done:
        step.warn(f'Research found nothing on "{question}".')
        return update
    sources = cited_sources(
        work.answer,
        evidence,
        {f"task {task['id']}": Entry("") for task in work.done},
        step,
        f"Finding {len(state.findings) + 1}",
    )
    finding = Finding(question=question, text=work.answer, sources=sources)
    if used := [call for task in work.done for call in task["tool_calls"]]:
        finding["tool_calls"] = used
    step.emit({"event": "finding", "finding": finding})
    text = f"[finding {len(state.findings) + 1}] Research on: {question}\n{work.answer}"
    return update | {"findings": [finding], "asides": [Aside(after=len(state.transcript), text=text)]}


def _run(
    loop: Runnable[Any, Any], question: str, state: PanelState, evidence: Evidence, step: Step
) -> TasksState:
    """The subgraph has checkpoints of its own under this step's, so after a kill it goes on where it was."""
    setup, share = state.setup, step.allowance
    given = {
        "objective": question,
        "first_task": question,
        "done_when": [
            "The question is answered from a source, or it is plain that no source at hand answers it"
        ],
        "messages": [("user", "\n".join([f"A panel is discussing: {setup.topic}", *setup.background]))],
        "form": "a short finding that cites documents and addresses, and never tasks",
        "length": FINDING_WORDS,
        "max_tasks": RESEARCH_TASKS,
        "check": False,
        "language": setup.language,
        "token_budget": max(1, int(share.tokens)),
        "max_cost": max(share.dollars, 1e-9) if setup.ceiling["cost"] else None,
    }
    borrowed.set(evidence.documents)
    values: dict[str, Any] = {}
    for mode, event in loop.stream(given, stream_mode=["custom", "values"]):
        if mode == "values":
            values = event
        elif event["event"] in ("board", "started", "result"):
            step.emit({"event": "research", "question": question, "step": event})
        elif event["event"] in ("notice", "working"):
            step.emit(event)
    work = TasksState.of(values)
    for model, used in work.spent_on.items():
        step.account.carry_over(used, model)
    for warning in work.warnings:
        step.warn(f"Research: {warning}")
    step.shown += work.shown
    step.pages += work.pages
    return work
