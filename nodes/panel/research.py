"""Research: the task graph looks a fact up, on a share of the panel's budget, and its finding joins the record."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from langchain_core.runnables import Runnable

from ...state.internals import without_checkpointer
from ...state.panel import Aside, PanelState, PanelUpdate
from ...state.records import Finding
from ...state.tasks import TasksState
from ..common.citations import Entry, cited_sources
from ..common.evidence import Evidence, borrowed
from ..common.node import lent_account, node
from ..common.step import Step

SHARE = 0.4  # of what the discussion has left to spend
RESEARCH_TASKS = 3
FINDING_WORDS = 200


@node
def research(state: PanelState, step: Step, *, loop: Runnable[Any, Any]) -> PanelUpdate:
    """Look up what the director has asked for."""
    question, evidence = state.handover.get("research", ""), Evidence(state, step)
    update: PanelUpdate = {"minutes": {"researched": state.minutes.get("researched", 0) + 1}}
    step.emit({"event": "research", "question": question, "step": None})
    work = _run(loop, question, state, evidence, step)
    if work.tables:
        update["tables"] = work.tables
    if not work.done:
        step.warn(f'Research found nothing on "{question}".')
        return update
    number, results = len(state.findings) + 1, {f"task {task['id']}": Entry("") for task in work.done}
    sources = cited_sources(work.answer, evidence, results, step, f"Finding {number}")
    finding = Finding(question=question, text=work.answer, sources=sources)
    if used := [call for task in work.done for call in task["tool_calls"]]:
        finding["tool_calls"] = used
    step.emit({"event": "finding", "finding": finding})
    text = f"[finding {number}] Research on: {question}\n{work.answer}"
    aside = Aside(after=len(state.transcript), text=text, finding=number)
    return update | {"findings": [finding], "asides": [aside]}


def _run(
    loop: Runnable[Any, Any], question: str, state: PanelState, evidence: Evidence, step: Step
) -> TasksState:
    """The subgraph has checkpoints of its own under this step's, so after a kill it goes on where it was."""
    setup = state.setup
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
    }
    borrowed.set(evidence.documents)
    lent_account.set((step.services, step.account.portion(SHARE)))
    values: dict[str, Any] = {}
    for mode, event in _stream(loop, given):
        if mode == "values":
            values = event
        elif event["event"] in ("board", "started", "result"):
            step.emit({"event": "research", "question": question, "step": event})
        elif event["event"] in ("notice", "working", "progress"):
            step.emit(event)
    work = TasksState.of(values)
    for warning in work.warnings:
        step.warn(f"Research: {warning}")
    step.account.shown += work.shown
    step.queries += work.queries
    step.pages += work.pages
    return work


def _stream(loop: Runnable[Any, Any], given: dict[str, Any]) -> Iterator[Any]:
    events = loop.stream(given, stream_mode=["custom", "values"])
    try:
        return chain([next(events)], events)
    except NotImplementedError:  # an async-only checkpointer, which then keeps the whole step alone
        return loop.stream(given, without_checkpointer(), stream_mode=["custom", "values"])
