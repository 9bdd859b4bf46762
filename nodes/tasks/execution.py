"""Doing the tasks of a wave, and storing what they found."""

import time

from ...services.budget import OutOfBudget
from ...services.llm import Fatal, Reply
from ...services.text import count_words, repeats, whole_sentences, without_loops
from ...services.tools import answer_with_tools
from ...state.errors import NoReply, RunError
from ...state.records import Passage, Task, ToolCall, cite
from ...state.run import Update
from ...state.tasks import Attempt, TasksState
from ..common.citations import Citations
from ..common.passages import sources_of
from ..common.step import Step
from .recall import passages_for, recall, remember
from .requests import Requests

LOOK_BACK = 100  # results in which a repeat is looked for


def execute(state: TasksState, step: Step, *, task_id: int) -> Update:
    """Do one task of the wave, on an equal share of the budget."""
    step.account.budget.limit *= 1 / len(state.wave)
    task, started = state.task(task_id).copy(), time.time()
    for other in map(state.task, task["depends_on"]):
        if other["status"] != "done":
            step.warn(f"Task {task_id} runs without the result of task {other['id']} ({other['status']}).")
    results, passages = recall(state, task, step), passages_for(task, state, step)
    task["sources"], task["tool_calls"] = sources_of([*results, *passages]), []
    step.emit({"event": "started", "task": task_id, "sources": task["sources"]})
    try:
        task["result"], task["status"] = _result(state, task, results, passages, step), "done"
    except OutOfBudget:
        return {}  # it stays in the queue, for a higher budget
    except NoReply as why:
        step.warn(f"Task {task_id} failed, as {why}.")
        task["status"], task["error"] = "failed", str(why)

    step.emit({"event": "result", "task": task})
    step.publish(task["result"] or "", f"task {task_id}", task=task_id, title=task["title"])
    borrowed = {cite(item["source"]): item["text"] for item in results if "run" in item["source"]}
    attempt = Attempt(wave=state.waves + 1, started=started, ended=time.time(), borrowed=borrowed)
    return {"tasks": [task], "log": {f"attempt:{task_id}": attempt}}


def store(state: TasksState, step: Step) -> Update:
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
        "stop_reason": None if finished else "budget",
    }


def _result(
    state: TasksState, task: Task, results: list[Passage], passages: list[Passage], step: Step
) -> str:
    request = Requests(state, step).execute(task["title"], results, passages)
    calls: list[ToolCall] = task["tool_calls"]

    def draft(text: str) -> None:
        step.emit({"event": "draft", "speaker": None, "task": task["id"], "text": text})

    def attempt() -> Reply:
        return answer_with_tools(step.model, request, step.services.tools, calls, draft)

    try:
        reply = attempt()
    except RunError as error:
        # An outage stops the run for a later resume. A task fails only where the server is well.
        if isinstance(error, Fatal) or not step.model.is_up():
            raise
        try:
            reply = attempt()
        except RunError as again:
            if isinstance(again, Fatal) or not step.model.is_up():
                raise
            raise NoReply(
                f"the model answers other calls but not this one: {str(again).rstrip('.')}"
            ) from again
    text = reply.text
    if reply.cut:
        step.warn(
            f"The result of task {task['id']} reached the token limit, and ends on its last whole sentence."
        )
        text = without_loops(whole_sentences(text))
    if state.passages:
        inherited = [
            source
            for item in results
            if "run" not in item["source"]
            for source in state.task(item["source"].get("task", 0))["sources"]
        ]
        known = range(1, len(state.tasks) + 1)
        text = (
            Citations("task", known, [*task["sources"], *inherited], step, f"Task {task['id']}").checked(text)
            or text
        )
    return text
