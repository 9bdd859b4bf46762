"""The tasks and their queue, while one step changes them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...services.budget import OutOfBudget
from ...state.channels import upsert
from ...state.records import Task
from ...state.tasks import Progress, TasksState, TasksUpdate
from ..common.step import Step
from .duplicates import Titles, bare
from .forms import Proposal

LONGEST_QUEUE = 100  # it is part of prompts, and of every checkpoint


class Board:
    def __init__(self, state: TasksState, step: Step) -> None:
        self.state = replace(state, queue=list(state.queue), log=dict(state.log))
        self._step = step
        self._changed: dict[int, Task] = {}
        self._log: dict[str, Any] = {}

    def update(self) -> TasksUpdate:
        update = TasksUpdate(queue=self.state.queue)
        if self._changed:
            update["tasks"] = list(self._changed.values())
        if self._log:
            update["log"] = self._log
        return update

    def admit(
        self, proposals: Sequence[Proposal], *, parent: int | None = None, trusted: bool = False
    ) -> None:
        """Give each proposal an id, and queue those that are new. A person's are taken as they are."""
        if not proposals:
            return
        first = len(self.state.tasks) + 1
        # A run's first call is to go at once. Only a memory needs a vector before it.
        waits = not (self._step.account.meter.usage["calls"] or self.state.tasks or self.state.setup.memory)
        titles, new = self._known_titles(), [bare(proposal.title) for proposal in proposals]
        vectors = [""] * len(new) if waits else self._embed(*new)
        for task_id, (proposal, vector) in enumerate(zip(proposals, vectors, strict=True), first):
            task = Task(
                id=task_id, title=proposal.title, status="pending", parent=parent,
                depends_on=[], result=None, tool_calls=[], sources=[],
            )  # fmt: skip
            if not trusted and (original := titles.original(proposal.title, vector)):
                task["status"], task["duplicate_of"] = "duplicate", original
            elif not trusted and len(self.state.queue) >= LONGEST_QUEUE:
                self._step.warn(
                    f"The queue holds {LONGEST_QUEUE} tasks. While it does, new ones are dropped."
                )
                task["status"] = "dropped"
            else:
                titles.add(task_id, proposal.title, vector)
                self.state.queue.append(task_id)
                self.note(f"title:{task_id}", vector)
            self.put(task)
        # A number that is an older task's id is the model starting again from 1, and names no new task.
        labels = {p.id: at for at, p in enumerate(proposals, first) if p.id and p.id >= first}
        for task_id, proposal in enumerate(proposals, first):
            if self.state.task(task_id)["status"] == "pending":
                self._link(task_id, [labels.get(label, label) for label in proposal.depends_on], first)

    def drop(self, task_id: int) -> None:
        self.state.queue.remove(task_id)
        self.put({**self.state.task(task_id), "status": "dropped"})

    def reorder(self, order: Sequence[int]) -> None:
        """A person's order goes before any other. Ids that are left out keep theirs, at the back."""
        queue = self.state.queue
        self.state.queue = [at for at in dict.fromkeys([*self.state.ordered, *order, *queue]) if at in queue]

    def put(self, task: Task) -> None:
        self._changed[task["id"]] = task
        self.state.tasks = upsert(self.state.tasks, [[task]])

    def note(self, key: str, value: Any) -> None:
        self._log[key] = self.state.log[key] = value

    def announce(self) -> None:
        """Tell those who watch where the run stands."""
        state = self.state
        met = [number for number, criterion in enumerate(state.criteria, 1) if criterion["met"]]
        wave, queue, at_most = state.waves, state.queue, 0 if state.stop_reason else state.tasks_left
        known, criteria = len(state.tasks), len(state.criteria)
        progress = Progress(
            wave=wave, known=known, criteria=criteria, met=met, queue=[*queue], at_most=at_most
        )
        self.note(f"progress:{wave}", progress)
        self._step.emit({
            "event": "board", "wave": wave, "criteria": state.criteria,
            "tasks": [*self._changed.values()], "queue": [*queue], "at_most": at_most,
        })  # fmt: skip

    def _known_titles(self) -> Titles:
        titles = Titles(self._embed, self.state.setup.objective)
        for task in self.state.tasks:
            vector = self.state.log.get(f"title:{task['id']}")
            if vector == "" and task["id"] == 1:
                self.note("title:1", vector := self._embed(bare(task["title"]))[0])
            if vector is not None and task["status"] != "failed":  # which may be tried again
                titles.add(task["id"], task["title"], vector)
        return titles

    def _embed(self, *texts: str) -> list[str]:
        try:
            return self._step.embed(*texts)
        except OutOfBudget:
            self._step.warn("Some new tasks were compared by their words alone, as the budget is spent.")
            return [""] * len(texts)

    def _link(self, task_id: int, wanted: Sequence[int], first_new: int) -> None:
        task, kept = self.state.task(task_id), []
        for other in wanted:
            if not 1 <= other <= len(self.state.tasks):
                self._step.warn(f"Task {task_id} depended on an unknown task {other}. It runs without.")
                continue
            other = self.state.task(other).get("duplicate_of", other)
            if other == task_id:
                self._step.warn(f"Task {task_id} depended on itself. It runs without waiting.")
            elif self._leads_to(other, task_id):
                self._step.warn(
                    f"Tasks {other} and {task_id} depended on each other. Task {task_id} goes first."
                )
            elif other not in kept:
                kept.append(other)
        parent = max((other for other in kept if other < first_new), default=task["parent"])
        self.put({**task, "depends_on": kept, "parent": parent})

    def _leads_to(self, start: int, goal: int) -> bool:
        seen, ahead = set(), [start]
        while ahead and goal not in seen:
            if (task_id := ahead.pop()) not in seen:
                seen.add(task_id)
                ahead += self.state.task(task_id)["depends_on"]
        return goal in seen
