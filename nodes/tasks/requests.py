"""Every request that the task loop makes. Nodes send them, and the estimate measures them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...services.language import Language
from ...services.llm import INTEGER, TEXT, Part, Prompt, Request, Schema, list_of, one_of, record
from ...services.text import clip, count_words
from ...state.records import Passage, Task
from ...state.tasks import TasksState
from ..common.passages import quoted
from ..common.requests import BaseRequests
from ..common.step import Step

MOST_CRITERIA = 5
TITLE_WORDS = 45  # with the JSON around it
TITLE_BYTES = 300  # in a list of tasks
CONTEXT_BYTES = 6_000  # of one recalled result


def finding(task: Task) -> str:
    return f"{task['title']}\n{task['result']}"


class Requests(BaseRequests):
    def __init__(self, state: TasksState, step: Step) -> None:
        super().__init__(step, Language.of(state.setup["objective"], state.setup["language"]))
        self.state, self.setup = state, state.setup
        self.tools = bool(step.services.tools)
        # On a CPU every word is a wait, and a small model has no more to say in more of them.
        self.words = 80 if self.small else 300
        self.most = min(max(self.setup["parallel"], 6), 24)  # new tasks from one call

    def plan(self, criteria: Sequence[str], with_tasks: bool, passages: Sequence[Passage] = ()) -> Request:
        fields = {} if criteria else {"criteria": list_of(TEXT, 3 if self.small else MOST_CRITERIA, 1)}
        most = max(1, min(self.most, self.state.tasks_left))  # a longer plan would never reach its last step
        fields |= {"tasks": self._tasks(1, most)} if with_tasks else {}
        prompt = self._results if self.state.tasks else self._opening
        return self._request(
            "plan",
            prompt.then(*quoted(passages)),
            150 + TITLE_WORDS * most * with_tasks,
            record(**fields),
            most=most,
            given=criteria,
            goal=self._goal,
            first_id=len(self.state.tasks) + 1 if with_tasks else None,
        )

    def execute(
        self, title: str, results: Sequence[Passage] = (), passages: Sequence[Passage] = ()
    ) -> Request:
        clipped = [Passage(**{**result, "text": clip(result["text"], CONTEXT_BYTES)}) for result in results]
        notes = quoted([*clipped, *passages])
        prompt = self._opening.then(self.prompts("context") if notes else "", *notes)
        return self._request(
            "execute",
            prompt,
            self.words * 3,
            None,
            self.setup["temperature"],
            task=title,
            cites=bool(passages),
            length=self.language.length(self.words),
        )

    def create(self, leads: Sequence[str] = ()) -> Request:
        criteria = self.state.criteria
        unmet = [(number, c["text"]) for number, c in enumerate(criteria, 1) if not c["met"]] or [(1, "")]
        verdict = record(criterion=INTEGER, evidence=list_of(INTEGER, 8), met={"type": "boolean"})
        schema = record(criteria=list_of(verdict, max(len(criteria), 1)), tasks=self._tasks(0, self.most))
        return self._request(
            "create",
            self._results,
            35 * len(unmet) + TITLE_WORDS * self.most + 20,
            schema,
            criteria=unmet,
            pending=self._pending,
            leads=leads,
            first_id=len(self.state.tasks) + 1,
        )

    def check(self, criterion: str, evidence: Sequence[Task]) -> Request:
        prompt = self._opening.then(*(Part(finding(task), "facts") for task in evidence))
        return self._request("_check", prompt, 0, one_of(["yes", "no"]), criterion=criterion)

    def next_tasks(self, criteria: Sequence[str]) -> Request:
        schema = record(tasks=list_of(TEXT, self.most, 1))  # offered the choice, it never proposes one
        return self._request("_next_tasks", self._results, 25 * self.most, schema, 0.5, criteria=criteria)

    def prioritize(self) -> Request:
        unmet = [criterion["text"] for criterion in self.state.criteria if not criterion["met"]]
        schema = record(
            order=list_of(INTEGER, len(self._pending), 1)
            if self.small
            else {"type": "array", "items": INTEGER}
        )
        return self._request(
            "prioritize",
            self._opening,
            20 + 4 * len(self._pending),
            schema,
            criteria=unmet,
            pending=self._pending,
        )

    def follow(self, lead: str) -> str:
        """The title of a task that follows a lead."""
        return self.prompts("_follow", lead=lead)

    def report(self, passages: Sequence[Passage] = ()) -> Request:
        """`passages` take the place of the results, except of those that a tool gave."""
        notes = [finding(task) for task in self.state.done if task["tool_calls"]]
        notes += [passage["text"] for passage in passages]
        return self._request(
            "report",
            self._opening.then(*(Part(f"{note}\n", "facts") for note in notes))
            if passages
            else self._results,
            self.words * 3.5,
            None,
            self.setup["temperature"],
            question=self._goal,
            cites=bool(self.state.passages),
            example=next((task["id"] for task in self.state.done), 1),
            length=self.language.length(self.words * 3 // 2),
        )

    @property
    def _goal(self) -> str:
        return self.state.goal if len(self.state.goal) < 400 else "the objective above"

    @cached_property
    def _opening(self) -> Prompt:
        setup = self.setup
        rules = self.prompts(
            "rules", objective=setup["objective"], follow_up=setup["follow_up"], language=self.language
        )
        return Prompt([Part(rules)])

    @cached_property
    def _results(self) -> Prompt:
        """Where they do not all fit at a useful length, the earliest go first."""
        done = self.state.done
        parts = [
            Part(f"{self._entry(task)}\n", "facts" if len(done) - at <= 100 else "history")
            for at, task in enumerate(done)
        ]
        return self._opening.then("Finished tasks and their results:", *parts)

    def _entry(self, task: Task) -> str:
        if not self.small:
            return f"[task {task['id']}] {finding(task)}"
        # A small model would copy the labels and titles into its report.
        return finding(task) if count_words(task["result"] or "") < 15 else task["result"] or ""

    @cached_property
    def _pending(self) -> list[dict[str, Any]]:
        return [
            {"id": at, "title": clip(self.state.task(at)["title"], TITLE_BYTES)} for at in self.state.queue
        ]

    def _tasks(self, least: int, most: int) -> Schema:
        return list_of(
            record(id=INTEGER, title=TEXT, depends_on=list_of(INTEGER, 24 if not self.small else 4)),
            most,
            least,
        )

    @property
    def _usual(self) -> dict[str, Any]:
        return super()._usual | {"tools": self.tools, "most": self.most}
