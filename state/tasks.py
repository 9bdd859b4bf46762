"""The task loop's state and output."""

from dataclasses import dataclass, field
from typing import Annotated, Any, cast

from langchain_core.messages import AnyMessage
from typing_extensions import TypedDict

from .channels import delta, merge, upsert
from .records import Criterion, Task, Usage
from .run import RunState, Setup


class TasksSetup(Setup):
    objective: str
    follow_up: str
    max_tasks: int
    parallel: int
    prioritize: bool
    context_size: int
    memory: str | None
    review: bool


class Attempt(TypedDict):
    """When a task ran, in seconds since 1970, and what it recalled from other runs."""

    wave: int
    started: float
    ended: float
    borrowed: dict[str, str]


class Progress(TypedDict):
    """Where the run stands after a wave. Wave 0 is the plan."""

    wave: int
    known: int  # tasks so far
    criteria: int  # criteria so far
    met: list[int]  # the numbers of those that are met
    queue: list[int]
    at_most: int  # tasks that may still run


@dataclass(kw_only=True)
class TasksState(RunState):
    setup: Annotated[TasksSetup, delta(merge)] = field(default_factory=lambda: cast(TasksSetup, {}))
    tasks: Annotated[list[Task], delta(upsert)] = field(default_factory=list)
    # Keyed "title:3" and "result:3" (vectors), "attempt:3", "progress:2" (by wave) and "report".
    log: Annotated[dict[str, Any], delta(merge)] = field(default_factory=dict)
    criteria: list[Criterion] = field(default_factory=list)
    queue: list[int] = field(default_factory=list)  # pending tasks, most urgent first
    wave: list[int] = field(default_factory=list)  # the tasks that run together
    waves: int = 0  # finished so far
    stale_waves: int = 0  # in a row, that only repeated earlier results

    @property
    def goal(self) -> str:
        return self.setup["follow_up"] or self.setup["objective"]

    def task(self, task_id: int) -> Task:
        return self.tasks[task_id - 1]

    @property
    def done(self) -> list[Task]:
        """In the order in which they finished, so that a list of results only grows at its end."""
        done = [task for task in self.tasks if task["status"] == "done"]
        return sorted(done, key=lambda task: self.log[f"attempt:{task['id']}"]["wave"])

    @property
    def executed(self) -> int:
        return sum(task["status"] in ("done", "failed") for task in self.tasks)

    @property
    def tasks_left(self) -> int:
        return max(0, self.setup["base"] + self.setup["max_tasks"] - self.executed)


class TasksOutput(TypedDict):
    stop_reason: str | None
    objective: str
    criteria: list[Criterion]
    tasks: list[Task]
    report: str
    warnings: list[str]
    usage: Usage
    messages: list[AnyMessage]
