"""The calls that a task run has before it."""

import math
from dataclasses import replace

from ...services.retrieval import LONGEST
from ...services.tools import LONGEST_OUTPUT, ROUNDS, specifications
from ...state.tasks import TasksState
from ..common.budget import Call, Forecast
from ..common.step import Step
from .requests import Requests

PASSAGES = 4  # for each task
TITLE = 90  # bytes, usually


def forecast(state: TasksState, step: Step, *, documents: float = 0) -> Forecast:
    setup, ask = state.setup, Requests(state, step)
    words, most = ask.language.bytes, max(1, state.tasks_left)
    passages = PASSAGES * (LONGEST + 30) * bool(documents or state.passages)
    tools = specifications(step.services.tools)

    def run(tasks: int, width: int, result: float, rounds: float, queue: int) -> list[Call]:
        calls = [Call(ask.plan([], with_tasks=True), words(70), passages)]
        plain = ask.execute("-" * TITLE)
        execute, create, prioritize = replace(plain, tools=tools), ask.create(), ask.prioritize()
        criteria = TITLE * 3 * (not state.criteria)
        for before in range(0, tasks, width):
            count = min(width, tasks - before)
            recalled = (
                min(before + len(state.done), setup["context_size"] + 1)
                if not setup["memory"]
                else setup["context_size"]
            )
            context = recalled * (result + TITLE) + passages
            calls += [
                Call(execute, result, context + rounds * LONGEST_OUTPUT / 2, count * (1 + rounds)),
                Call(create, words(90), (before + count) * (result + TITLE) + criteria + queue * TITLE),
                Call(prioritize, 30, criteria + queue * TITLE, times=setup["prioritize"] * min(1, queue / 4)),
            ]
        return [*calls, Call(ask.report(), words(ask.words * 1.2), tasks * (result + TITLE))]

    usual = words(ask.words * 0.8)
    *shortest, report = run(1, 1, usual, 0, 0)
    whole = report.request.prompt
    return Forecast(
        usual=run(math.ceil(most * 2 / 3), min(setup["parallel"], 3), usual, bool(tools), 2),
        longest=run(most, 1, words(ask.words * 2), ROUNDS * 2 * bool(tools), min(most, 20)),
        shortest=shortest,
        # What is kept back pays for a report on shortened results, however many there are.
        closing=[replace(report, grown=report.grown - (whole.size - whole.essential_size))],
        embedded=documents + (most + 1) * (LONGEST * 3 + ask.most * TITLE * 4),
        documents=documents,
    )


def execution(ask: Requests, title: str = "-" * TITLE) -> Call:
    """A task, with as much context as it is likely to get."""
    recent = ask.state.done[-ask.setup["context_size"] :] if ask.setup["context_size"] else []
    context = min(sum(len(task["result"] or "") + TITLE for task in recent), 3_000)
    passages = PASSAGES * LONGEST * bool(ask.state.passages)
    return Call(ask.execute(title), ask.language.bytes(ask.words), context + passages)


def judgement(ask: Requests, new_results: int) -> Call:
    return Call(ask.create(), ask.language.bytes(90), new_results * ask.language.bytes(ask.words))
