"""Doing the tasks of a wave, and storing what they found."""

import time
from collections.abc import Callable

from ...services.llm import Fatal, Model
from ...services.text import count_words, repeats
from ...state.errors import NoReply, RunError
from ...state.records import cite
from ...state.tasks import Attempt, TasksState, TasksUpdate
from ..common.citations import cited_sources
from ..common.evidence import distinct
from ..common.node import node
from ..common.step import Step
from .recall import recall, remember
from .small import calls_for

LOOK_BACK = 100  # results in which a repeat is looked for


@node
def execute(state: TasksState, step: Step, *, task_id: int) -> TasksUpdate:
    """Do one task of the wave."""
    step.count("max_tasks")
    task, calls, started = state.task(task_id).copy(), calls_for("worker", state, step), time.time()
    for other in map(state.task, task["depends_on"]):
        if other["status"] != "done":
            step.warn(f"Task {task_id} runs without the result of task {other['id']} ({other['status']}).")
    results, passages = recall(state, task, step), calls.passages(task["title"])
    task["sources"] = distinct([result["source"] for result in results] + [each.source for each in passages])
    task["tool_calls"] = []
    step.emit({"event": "started", "task": task_id, "sources": task["sources"]})

    def draft(text: str) -> None:
        step.emit({"event": "draft", "speaker": None, "task": task_id, "text": text})

    def work() -> str:
        call = calls.execute(task["title"], results, passages)
        return step.call_with_tools(call, calls.tools, calls.tool_rounds, task["tool_calls"], draft)

    try:
        task["result"], task["status"] = _unless_the_server_is_down(work, step.model("worker")), "done"
    except NoReply as why:
        if step.is_out_of_budget:
            return {}  # it stays in the queue, for a higher budget
        step.warn(f"Task {task_id} failed, as {why}.")
        task["status"], task["error"] = "failed", str(why)
    if task["result"] and calls.evidence.exists:
        cited = cited_sources(task["result"], calls.evidence, calls.record, step, f"Task {task_id}")
        task["sources"] = distinct([*task["sources"], *cited])

    step.emit({"event": "result", "task": task})
    step.publish(task["result"] or "", f"task {task_id}", task=task_id, title=task["title"])
    borrowed = {cite(item["source"]): item["text"] for item in results if "run" in item["source"]}
    attempt = Attempt(wave=state.waves + 1, started=started, ended=time.time(), borrowed=borrowed)
    return {"tasks": [task], "log": {f"attempt:{task_id}": attempt}}


@node
def store(state: TasksState, step: Step) -> TasksUpdate:
    """Put the wave's results in memory, and notice when they hold nothing new."""
    finished = [task for task in map(state.task, sorted(state.wave)) if task["status"] != "pending"]
    done = [task for task in finished if task["status"] == "done"]
    earlier = [task["result"] or "" for task in state.done if task["id"] not in state.wave][-LOOK_BACK:]
    # Two tasks may both be rightly answered with "Yes" or "In 1998".
    stale = done and all(
        count_words(task["result"] or "") > 2 and repeats(task["result"] or "", earlier) for task in done
    )
    return {
        "log": remember(state, done, step),
        "queue": [task_id for task_id in state.queue if state.task(task_id)["status"] == "pending"],
        "waves": state.waves + 1,
        "stale_waves": state.stale_waves + 1 if stale else 0,
        "stop_reason": None if len(finished) == len(state.wave) else "budget",
    }


def _unless_the_server_is_down(work: Callable[[], str], model: Model) -> str:
    """An outage stops the run for a later resume. A task fails only where the server is well, and twice."""
    problem = None
    for _ in range(2):
        try:
            return work()
        except RunError as error:
            if isinstance(error, Fatal) or not model.is_up():
                raise
            problem = error
    raise NoReply(f"the model answers other calls but not this one: {str(problem).rstrip('.')}") from problem
