"""The calls that a task run has before it."""

import math
from dataclasses import replace

from ...services.estimate import Forecast, Planned
from ...state.tasks import TasksState
from ..answer import SEARCH_BYTES, ending, with_tools
from ..common.step import Step
from ..extract.extraction import possible_extraction
from .extracting import extraction
from .small import calls_for

TITLE = 120  # bytes, usually
RESULT_WORDS = 400  # usually
ANSWER_WORDS = 500  # where no length is asked for
TOOL_ROUNDS = 4  # usually


def forecast(state: TasksState, step: Step, *, is_open: bool = False) -> Forecast:
    """`is_open` says that the planner is yet to decide whether there are tasks."""
    setup, tasks = state.setup, math.ceil(max(1, state.tasks_left) * 2 / 3)
    planner, worker = calls_for("planner", state, step), calls_for("worker", state, step)
    words, fits = planner.language.bytes, worker.evidence.fits("worker")
    passages = 0 if fits else worker.passage_room
    task = Planned(worker.execute("-" * TITLE), words(min(worker.result_words, RESULT_WORDS)), passages)
    create, ranking = planner.create(), Planned(planner.prioritize(), 30, 5 * TITLE, 0.5 * setup.prioritize)
    result, width = task.writes + TITLE, min(setup.parallel, 3)
    work = [Planned(planner.plan([], with_tasks=True), words(120), passages)]
    # In groups of waves, so that a forecast of thousands of tasks is quick.
    group = width * math.ceil(tasks / width / 50)
    for before in range(0, tasks, group):
        count = min(group, tasks - before)
        own = min(before + len(state.done), setup.context_size + 1)
        recalled = setup.context_size if setup.memory else own
        rounds = with_tools(replace(task, grown=passages + recalled * result), worker, TOOL_ROUNDS)
        waves = math.ceil(count / width)
        work += [replace(each, times=each.times * count) for each in rounds]
        work += [Planned(create, words(90), (before + count) * result + 5 * TITLE, waves)]
        work += [replace(ranking, times=ranking.times * waves)]

    bare = replace(state, tasks=[])  # so that no search is made for the estimate
    writer, checker = calls_for("writer", bare, step), calls_for("checker", bare, step)
    is_simple = is_open and fits and planner.may_be_direct
    return Forecast(
        early=[work[0], *ending(writer, checker, ANSWER_WORDS, 0)] if is_simple else [],
        work=[extraction(state, step).planned(), *work] if state.order else work,
        spare=possible_extraction(planner.evidence) if planner.may_extract and not state.order else [],
        ending=ending(writer, checker, ANSWER_WORDS, (tasks + len(state.done)) * result),
        least=task,
        embedded=(4 * tasks + 2) * 300 + (0 if fits else (2 * tasks + 1) * SEARCH_BYTES),
    )
