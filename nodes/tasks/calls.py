"""Every call that the task loop makes on a capable model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...services.llm import Call, ModelRetry, Part, Prompt, between
from ...services.retrieval import Excerpt
from ...services.text import clip, one_line, terms
from ...state.records import Passage, Task, cite
from ...state.table import shortfall
from ...state.tasks import TasksState
from ..common.calls import CONTINUATIONS, Calls
from ..common.citations import Entry, Record
from ..common.evidence import parts_of
from ..common.step import Step
from ..common.tools import Toolbox
from ..extract.calls import COLUMN_RULES, samples
from ..extract.cells import as_markdown
from ..extract.forms import Proposed
from .forms import Judgement, Plan, Ranking

TITLE_WORDS = 50  # with the JSON around it
MOST_LISTED = 20  # tasks that did not run, in the report
SAMPLE_BYTES = 1_500  # of each of a few documents, for the planner to choose columns by
TITLE_BYTES = 300  # in a list of tasks


def finding(task: Task) -> str:
    return f"{task['title']}\n{task['result']}"


class TaskCalls(Calls[TasksState]):
    result_words = 600  # usually at most
    most_criteria = 5
    tool_rounds = 10
    leaves_work_to_the_writer = True

    def __init__(self, state: TasksState, step: Step, role: str) -> None:
        super().__init__(state, step, role)
        self.setup = state.setup
        self.most = max(1, min(max(self.setup.parallel, 6), 24, state.tasks_left))  # new tasks from one call

    @property
    def may_extract(self) -> bool:
        return self.leaves_work_to_the_writer and not self.evidence.fits(self.role)

    @property
    def may_be_direct(self) -> bool:
        """A user's review, memory and tools are for tasks."""
        wants_tasks = self.setup.review or self.setup.memory or self.step.services.tools
        return self.leaves_work_to_the_writer and not wants_tasks

    def plan(self, criteria: Sequence[str], with_tasks: bool, passages: Sequence[Excerpt] = ()) -> Call[Plan]:
        may_be_direct = with_tasks and self.may_be_direct and not criteria  # a user's are judged on tasks

        def check(plan: Plan) -> Plan:
            if not (self.may_extract and plan.extract.columns and plan.extract.valid()):
                plan = plan.model_copy(update={"extract": Proposed()})
            evidence = self.evidence
            is_at_hand = plan.extract.columns or evidence.fits("writer") or evidence.documents.extracted
            is_direct = may_be_direct and is_at_hand and "tasks" in plan.model_fields_set
            if with_tasks and not (plan.tasks or is_direct):
                raise ModelRetry("it held no task")
            listed = plan.criteria or ([] if with_tasks else [proposal.title for proposal in plan.tasks])
            return plan.model_copy(update={"criteria": [*filter(terms, dict.fromkeys(listed))]})

        first_id = len(self.state.tasks) + 1 if with_tasks else None
        instruction = self.say(
            "plan", given=criteria, goal=self._goal, first_id=first_id, most_criteria=self.most_criteria,
            direct=may_be_direct, column_rules=COLUMN_RULES if self.may_extract else "",
        )  # fmt: skip
        shown = samples(self, SAMPLE_BYTES) if self.may_extract else []
        start = self._results if self.state.tasks or self.state.answer else self._outset
        prompt = start.then(*parts_of(passages), *shown, instruction)
        schema = Plan.asked_as(
            criteria=None if criteria else between(int(not may_be_direct), self.most_criteria),
            tasks=between(int(not may_be_direct), self.most) if with_tasks else None,
            extract={} if self.may_extract else None,
        )
        tokens = self.room_for(150 + TITLE_WORDS * self.most * with_tasks + 400 * self.may_extract)
        return self.sharing(Call("plan", self.role, prompt, tokens, Plan, check, schema, reused=False))

    def execute(self, title: str, results: Sequence[Passage] = (), passages: Sequence[Excerpt] = ()) -> Call:
        recalled = [Part(f"[{cite(result['source'])}] {result['text']}\n", "facts") for result in results]
        instruction = self.say("execute", task=title, length=self.language.length(self.result_words))
        context = [self.say("context"), *recalled] if recalled else []
        prompt = self._briefed.then(*context, *parts_of(passages), instruction)
        tokens, temperature = self.room_for(self.result_words), self.setup.temperature
        return Call("execute", self.role, prompt, tokens, temperature=temperature, continues=CONTINUATIONS)

    def judge(self) -> Judgement:
        """Which criteria are met, and what is still to do. Raises NoReply."""
        return self.step.call(self.sharing(self.create()))

    def create(self) -> Call[Judgement]:
        unmet = [(number, c["text"]) for number, c in enumerate(self.state.criteria, 1) if not c["met"]]
        instruction = self.say(
            "create", criteria=unmet, pending=self._pending, left=self.state.tasks_left,
            first_id=len(self.state.tasks) + 1,
        )  # fmt: skip
        tokens = self.room_for(20 * len(unmet) + TITLE_WORDS * self.most)
        prompt = self._results.then(instruction)
        return Call("create", self.role, prompt, tokens, Judgement, reused=bool(self.state.tasks_left))

    def prioritize(self) -> Call[Ranking]:
        def check(ranking: Ranking) -> Ranking:
            if not set(ranking.order) & set(self.state.queue):
                raise ModelRetry("it held no number of a waiting task")
            return ranking

        unmet = [criterion["text"] for criterion in self.state.criteria if not criterion["met"]]
        prompt = Prompt(self._rules).then(self.say("prioritize", criteria=unmet, pending=self._pending))
        tokens = self.room_for(10 + 2 * len(self._pending))
        return Call("prioritize", self.role, prompt, tokens, Ranking, check, reused=False)

    def write(self, passages: Sequence[Excerpt] = ()) -> Call:
        prompt = self._results.then(*parts_of(passages), self._to_cover, self._report())
        call = Call("report", self.role, prompt, self.answer_room, continues=CONTINUATIONS, reused=False)
        return replace(call, temperature=self.setup.temperature)

    def stand_in(self) -> str:
        results = [f"**{one_line(t['title'])}** [task {t['id']}]\n\n{t['result']}" for t in self.state.done]
        return "\n\n".join([*results, *map(as_markdown, self.state.tables)])

    def outcome(self) -> dict[str, list[str]]:
        state, met = self.state, [c for c in self.state.criteria if c["met"]]
        unmet = [one_line(criterion["text"]) for criterion in state.criteria if not criterion["met"]]
        not_run = [
            f"{one_line(state.task(at)['title'])} (task {at}, not run)" for at in state.queue[:MOST_LISTED]
        ]
        failed = (task for task in state.tasks if task["status"] == "failed")
        return {
            "Criteria met": [
                " ".join([one_line(c["text"]), *(f"[task {n}]" for n in c["evidence"])]) for c in met
            ],
            "Still open": [*filter(None, map(shortfall, state.tables)), *unmet, *(not_run if unmet else [])],
            "Failed": [f"{one_line(t['title'])} (task {t['id']} failed: {t.get('error')})" for t in failed],
        }

    @property
    def answer_words(self) -> int | None:
        return super().answer_words or self.state.deliverable["words"]

    @cached_property
    def record(self) -> Record:
        return {
            f"task {t['id']}": Entry(t["result"] or "", t["sources"], t["tool_calls"])
            for t in self.state.done
        }

    @property
    def given(self) -> list[str]:
        return [self.setup.objective, self.setup.follow_up, *self.setup.conversation]

    @property
    def variables(self) -> dict[str, Any]:
        tools = Toolbox(self.evidence, list).offered("worker", built_in=self.has_built_in_tools)
        return super().variables | {
            "tools": [tool.name for tool in tools],
            "documents": bool(self.evidence.documents),
            "most": self.most,
            "form": self.setup.form or self.state.deliverable["form"],
        }

    @property
    def _to_cover(self) -> str:
        """The criteria may hold wishes of the user's that the objective lacks. A follow-up sets them aside."""
        if self.setup.follow_up or not self.state.criteria:
            return ""
        listed = "".join(f"- {criterion['text']}\n" for criterion in self.state.criteria)
        return f"The answer must cover these, as far as the results allow:\n{listed}"

    def _report(self) -> str:
        length = self.answer_words and self.language.length(self.answer_words)
        example = next((task["id"] for task in self.state.done), 1)
        return self.say(
            "report", question=self._goal, example=example, length=length, results=bool(self.state.done)
        )

    @property
    def _goal(self) -> str:
        whole = "what the user now asks, above" if self.setup.follow_up else "the objective above"
        return self.state.goal if len(self.state.goal) < 600 else whole

    @property
    def _rules(self) -> list[Part]:
        rules = self.say("rules", objective=self.setup.objective, follow_up=self.setup.follow_up)
        return [Part(rules), *self.circumstances]

    @cached_property
    def _outset(self) -> Prompt:
        return Prompt([*self._rules, *self.evidence.prefix(self.role)])

    @cached_property
    def _briefed(self) -> Prompt:
        """With what the results are for."""
        length = f"about {self.language.length(self.answer_words)}" if self.answer_words else ""
        wanted = ", ".join(filter(None, (self.variables["form"], length)))
        return Prompt([*self._outset.system, Part(wanted and f"\nThe deliverable: {wanted}.")])

    @cached_property
    def _results(self) -> Prompt:
        """Where they do not all fit at a useful length, the earliest go first."""
        done = self.state.done
        results = [
            Part(f"{self._entry(t)}\n", "facts" if len(done) - at <= 100 else "history")
            for at, t in enumerate(done)
        ]
        answer = self.state.answer if self.setup.follow_up else ""
        sent = Part(answer and f"The user was sent this answer:\n{answer}\n", "facts")
        heading = Part("Finished tasks and their results:" if done else "")
        return Prompt(self._briefed.system, [sent, heading, *results])

    def _entry(self, task: Task) -> str:
        return f"[task {task['id']}] {finding(task)}"

    @cached_property
    def _pending(self) -> list[dict[str, Any]]:
        tasks = map(self.state.task, self.state.queue)
        return [{"id": task["id"], "title": clip(task["title"], TITLE_BYTES)} for task in tasks]
