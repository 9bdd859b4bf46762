"""The task loop's state and output."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import NonNegativeInt
from typing_extensions import TypedDict

from .channels import delta, merge, settings, upsert
from .inputs import Parallel, TaskCount
from .records import Criterion, Task
from .run import RunOutput, RunState, Setup, Update
from .table import Order, Reading, Table


class TasksSetup(Setup):
    objective: str = ""
    max_tasks: TaskCount = 12
    parallel: Parallel = 4
    prioritize: bool = True
    context_size: NonNegativeInt = 5
    memory: str | None = None
    review: bool = False


class Deliverable(TypedDict):
    """What the plan says that the answer is to be. The user's `form` and `length` go before it."""

    form: str
    words: int | None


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
    setup: Annotated[TasksSetup, settings()] = field(default_factory=TasksSetup)
    tasks: Annotated[list[Task], delta(upsert)] = field(default_factory=list)
    # Keyed "title:3" and "result:3" (vectors), "attempt:3" and "progress:2" (by wave).
    log: Annotated[dict[str, Any], delta(merge)] = field(default_factory=dict)
    deliverable: Deliverable = field(default_factory=lambda: Deliverable(form="", words=None))
    criteria: list[Criterion] = field(default_factory=list)
    queue: list[int] = field(default_factory=list)  # pending tasks, most urgent first
    wave: list[int] = field(default_factory=list)  # the tasks that run together
    waves: int = 0  # finished so far
    stale_waves: int = 0  # in a row, that only repeated earlier results
    ordered: list[int] = field(default_factory=list)  # the tasks that a person has put first, in that order
    added: list[int] = field(default_factory=list)  # by a person, and so they run whatever the planner says
    is_direct: bool = False  # the plan has left the latest question to the writer, with no task
    order: Order | None = None  # the extraction that the planner has ordered
    readings: Annotated[dict[str, Reading], delta(merge)] = field(default_factory=dict)  # for it, by document
    is_extracting: bool = False
    report: str = ""

    def __post_init__(self) -> None:
        self.setup = TasksSetup.of(self.setup)

    @property
    def subject(self) -> str:
        return self.setup.objective

    @property
    def full_text(self) -> str:
        return self.report

    @property
    def result(self) -> dict[str, Any]:
        return {"objective": self.setup.objective}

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
        return max(0, self.setup.base + self.setup.max_tasks - self.executed)


class TasksUpdate(Update, total=False):
    tasks: list[Task]
    log: dict[str, Any]
    deliverable: Deliverable
    criteria: list[Criterion]
    queue: list[int]
    wave: list[int]
    waves: int
    stale_waves: int
    ordered: list[int]
    added: list[int]
    is_direct: bool
    order: Order | None
    readings: dict[str, Reading]
    is_extracting: bool


class TasksOutput(RunOutput):
    objective: str
    criteria: list[Criterion]
    tasks: list[Task]
    tables: list[Table]
    report: str
