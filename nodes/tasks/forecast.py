"""The calls that a task run has before it, and how wide a wave its budget can pay for."""

import math
from dataclasses import replace

from ...state.tasks import TasksState, TasksUpdate
from ..common import funding
from ..common.funding import TASK_ROUNDS, Forecast, Planned, affords, with_tools
from ..common.step import Step
from .schedule import ending, ready
from .small import calls_for

TITLE = 120  # bytes, usually
RESULT_WORDS = 400  # usually
ANSWER_WORDS = 500  # where no length is asked for
STEPS_TO_GO_ON = 7  # review, execute, store, create, prioritize, report


def forecast(state: TasksState, step: Step) -> Forecast:
    setup, most = state.setup, max(1, state.tasks_left)
    planner, worker = calls_for("planner", state, step), calls_for("worker", state, step)
    task, create, words = _execution(state, step), planner.create(), planner.language.bytes
    result, width = task.writes + TITLE, min(setup.parallel, 3)
    tasks = math.ceil(most * 2 / 3)
    usual = [Planned(planner.plan([], with_tasks=True), words(120), task.grown)]
    # In groups of waves, so that a forecast of thousands of tasks is quick.
    group = width * math.ceil(tasks / width / 50)
    ranking = Planned(planner.prioritize(), 30, 5 * TITLE, 0.5 * setup.prioritize)
    for before in range(0, tasks, group):
        count = min(group, tasks - before)
        recalled = (
            setup.context_size if setup.memory else min(before + len(state.done), setup.context_size + 1)
        )
        rounds = with_tools(replace(task, grown=task.grown + recalled * result), worker, TASK_ROUNDS)
        waves = math.ceil(count / width)
        usual += [replace(each, times=each.times * count) for each in rounds]
        usual += [Planned(create, words(90), (before + count) * result + 5 * TITLE, waves)]
        usual += [replace(ranking, times=ranking.times * waves)]

    # Before any result, so that no search is made for the estimate.
    bare = replace(state, tasks=[])
    writer, checker = calls_for("writer", bare, step), calls_for("checker", bare, step)

    def end(after: int) -> list[Planned]:
        return funding.ending(writer, checker, ANSWER_WORDS, (after + len(state.done)) * result)

    return Forecast(
        usual=[*usual, *end(tasks)],
        least=task,
        closing=[],
        ending=end(most),
        answer_share=0.2,
        searches=0 if worker.evidence.fits("worker") else 2 * tasks + 1,
        texts=4 * tasks + 2,
    )


def next_wave(state: TasksState, step: Step, steps_needed: int = STEPS_TO_GO_ON) -> TasksUpdate:
    if reason := state.stop_reason or ending(state):
        return {"stop_reason": reason, "wave": []}
    if state.remaining_steps < steps_needed:
        return {"stop_reason": "step_limit", "wave": []}
    if not (left := int(min(state.tasks_left, step.left("max_tasks")))):
        return {"stop_reason": "max_tasks", "wave": []}
    revised = funding.revise(state, lambda: forecast(state, step), step)
    wave = ready(state)[: min(state.setup.parallel, left)]
    task, create = _execution(state, step), calls_for("planner", state, step).create()
    recent = state.done[len(state.done) - min(state.setup.context_size, len(state.done)) :]
    task = replace(task, grown=task.grown + min(sum(len(each["result"] or "") for each in recent), 3_000))

    def is_affordable(width: int) -> bool:
        """Branches cannot lend to each other, so each needs a whole reservation of its own."""
        whole = [replace(task, times=width), Planned(create, 500, width * task.writes)]
        return affords([task], step, 1 / width) and (width == 1 or affords(whole, step))

    while wave and not is_affordable(len(wave)):
        wave.pop()
    if not wave and not state.waves:  # the run was funded for one task
        wave = ready(state)[:1]
    update: TasksUpdate = {"stop_reason": None if wave else "budget", "wave": wave}
    return update | {"setup": state.setup} if revised else update


def _execution(state: TasksState, step: Step) -> Planned:
    worker = calls_for("worker", state, step)
    passages = 0 if worker.evidence.fits("worker") else worker.passage_room
    return Planned(
        worker.execute("-" * TITLE), worker.language.bytes(min(worker.result_words, RESULT_WORDS)), passages
    )
