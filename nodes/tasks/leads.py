"""Names that the results bring up, and of which the documents say more than any task has read.

One retrieval finds a list, or a few of its items. A model seldom notices that the rest is missing.
"""

import re

from ...services.llm import named
from ...services.text import terms
from ...state.records import Passage, cite
from ...state.tasks import TasksState
from ..common.passages import relevant
from ..common.step import Step
from .recall import passages_for

NEAR = 12  # passages that may bear on the objective
NAME = r"[A-ZÀ-Þ][\w'’.-]*\w(?: (?:[A-ZÀ-Þ\d][\w'’.-]*\w|[A-Z\d]\b\.?))*"
JOINED_NAME = rf"{NAME}(?: (?:of|the|de|da|van|von)(?: the)? {NAME})+"  # "Attack of the Clones"
OPENER = re.compile(r"^(?:The|An?|In|On|As|It|This|These|They|What|Which|Who|However)\b ?")


def near_the_goal(state: TasksState, step: Step) -> tuple[list[Passage], list[Passage]]:
    """The passages that bear most on the objective: those that a task has read, and the others."""
    read = {cite(source) for task in state.done for source in task["sources"]}
    near = relevant(state.setup, state.passages, state.goal, NEAR, step)
    return [p for p in near if cite(p["source"]) in read], [p for p in near if cite(p["source"]) not in read]


def best_read(state: TasksState, step: Step) -> list[Passage]:
    """Of what the tasks read, the passages that bear most on the objective, and on each task."""
    passages, _ = near_the_goal(state, step)
    for task in state.done:
        passages += [passage for passage in passages_for(task, state, step)[:1] if passage not in passages]
    return passages


def leads(state: TasksState, step: Step) -> list[str]:
    """A name for each unread passage that has one. No task has it in its title yet."""
    if not state.passages:
        return []
    asked = set(terms(" ".join([state.goal, *(task["title"] for task in state.tasks)])))
    results = "\n".join(task["result"] or "" for task in state.done)
    found = (OPENER.sub("", name) for form in (JOINED_NAME, NAME) for name in re.findall(form, results))
    names = [name for name in dict.fromkeys(found) if not set(terms(name)) <= asked]
    _, unread = near_the_goal(state, step)
    return list(dict.fromkeys(name for passage in unread for name in named(passage["text"], names)[:1]))
