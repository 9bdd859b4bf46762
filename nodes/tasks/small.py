"""All that the task loop does differently for a small model: short results, judging in pieces, and repairs."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from ...services.llm import Call, Part, Prompt, Reply, between, named, one_of, record
from ...services.retrieval import Excerpt
from ...services.text import count_words, overlap, terms, whole_sentences, without_loops
from ...state.records import Passage, Task, cite
from ..common.small import SmallModel, by_model
from .calls import TaskCalls, finding
from .forms import Judgement, Plan, Proposal, Ranking, Verdict
from .schedule import is_evidence

BEARS_ON = 0.5  # the share of a criterion's words that a task must hold
FRAME = "answer names named gives given states lists listed provides includes contains identifies specifies each with that"
NAME = r"[A-ZÀ-Þ][\w'’.-]*\w(?: (?:[A-ZÀ-Þ\d][\w'’.-]*\w|[A-Z\d]\b\.?))*"
JOINED_NAME = rf"{NAME}(?: (?:of|the|de|da|van|von)(?: the)? {NAME})+"  # "Attack of the Clones"
OPENER = re.compile(r"^(?:The|An?|In|On|As|It|This|These|They|What|Which|Who|However)\b ?")
NEAR_THE_GOAL = 9_000  # characters of passages that may bear on the objective
# Tokens of white space that llama.cpp's grammar lets a model write before a bare JSON string. A reply
# that is cut off among them is empty, and would be taken for hidden reasoning.
PADDING = 66


class SmallCalls(TaskCalls, SmallModel):
    result_words = 80  # on a CPU every word is a wait, and it has no more to say in more of them
    most_criteria = 3
    tool_rounds = 4
    leaves_work_to_the_writer = False  # which has no tools, so it could not query a table either
    passage_room = 2_400
    variants: ClassVar = {
        "rules": """You work toward an objective, one task at a time.
Objective: {{ objective }}
{% if follow_up %}The user now asks: {{ follow_up }}{% endif %}""",
        # It copies a placeholder, but follows an example.
        "plan": """{% macro example(criteria, tasks) %}
{ {%- if not given %}"criteria": {{ criteria | tojson }}{{ ", " if first_id else "" }}{% endif %}
{% if first_id %}"tasks": [{% for title in tasks %}{"id": {{ first_id + loop.index0 }}, "title": "{{ title }}", \
"depends_on": [{{ "" if loop.first else first_id }}]}{{ "" if loop.last else ", " }}{% endfor %}]{% endif %}}
{%- endmacro %}
{% if given %}It is done when: {{ given | join("; ") }}
{% endif %}
Plan the work.{% if not given %} The criteria say what the final answer must state.{% endif %}
{% if first_id %} The tasks, at most {{ most }}, are questions to answer in writing{{ " or with tools" if tools else "" }}, \
each about one thing.{% endif %}

For "Choose a laptop for a student":
{{ example(["The answer names one laptop", "The answer gives its price"], \
["What does a student need from a laptop?", "Which laptop meets those needs, at what price?"]) }}
For "What is the capital of Peru?":
{{ example(["The answer names the city"], ["What is the capital of Peru?"]) }}
Now write the JSON for "{{ goal }}".{{ in_language }}""",
        "execute": """Your task: {{ task }}
Write the finished result of this task alone. Be specific: give the answer itself, not steps to find it. \
{% if documents %}Rely on the documents. If they do not hold the answer, say so. {% endif %}\
{% if tools %}Use the tools where they help. {% endif %}No introduction. At most {{ length }}.{{ in_language }}""",
        "_check": """Requirement: {{ criterion }}
Does the text above meet this requirement? Answer yes or no.""",
        "_next_tasks": """Still missing: {{ criteria | join("; ") }}
Write the next questions to answer for "{{ goal }}", as JSON. Each is about one thing, and names it.{{ in_language }}""",
        "report": """The work is over. From the notes above alone, write the final answer to: {{ question }}
Begin with the answer itself. Keep the names and figures. {% if form %}Its form: {{ form }}. {% else %}\
If it asks about several things, give a line to each, with its name and the answer for it. {% endif %}\
At most {{ length or "120 words" }}.{{ in_language }}""",
    }

    def plan(self, criteria: Sequence[str], with_tasks: bool, passages: Sequence[Excerpt] = ()) -> Call[Plan]:
        call = super().plan(criteria, with_tasks, passages)
        fields = (call.schema or {})["properties"]
        wanted = {key: value for key, value in fields.items() if key not in ("form", "words")}
        return replace(call, schema=record(**wanted))

    def execute(self, title: str, results: Sequence[Passage] = (), passages: Sequence[Excerpt] = ()) -> Call:
        call = super().execute(title, results, passages)
        return replace(call, max_tokens=self.room_for(3 * self.result_words), continues=0, repair=_tidy)

    def judge(self) -> Judgement:
        """It calls anything met. So code first looks for the evidence, and the model may only refuse it."""
        state, verdicts, missing = self.state, [], []
        if state.tasks_left and (names := self._leads()):  # a task that is waiting may yet read of them
            titles = [f"What do the documents say about {name}?" for name in names]
            return Judgement(tasks=[] if state.queue else [Proposal(title=title) for title in titles])
        unmet = [(number, c["text"]) for number, c in enumerate(state.criteria, 1) if not c["met"]]
        for number, criterion in unmet:
            evidence = [t for t in state.done if is_evidence(t, state) and _bears(criterion, finding(t))][-8:]
            awaited = any(_bears(criterion, state.task(at)["title"]) for at in state.queue)
            # Its yes is too weak to end a run whose planned tasks can still be done.
            awaited |= bool(state.queue and state.tasks_left) and len(verdicts) == len(unmet) - 1
            if evidence and not awaited and "yes" in terms(self.step.call(self._check(criterion, evidence))):
                verdicts.append(Verdict(criterion=number, evidence=[t["id"] for t in evidence], met=True))
            else:
                missing.append(criterion)
        wants_more = missing and state.tasks_left and not state.queue
        tasks = self.step.call(self._next_tasks(missing)).tasks if wants_more else []
        return Judgement(criteria=verdicts, tasks=tasks)

    def prioritize(self) -> Call[Ranking]:
        return replace(super().prioritize(), schema=Ranking.asked_as(order=between(1, len(self._pending))))

    def write(self, passages: Sequence[Excerpt] = ()) -> Call:
        """Its results mix what it read with what it made up, so it reports from their sources where it has some."""
        prompt = self._results.then(self._to_cover)
        if read := self._best_read():
            notes = [*(finding(task) for task in self.state.done if task["tool_calls"]), *read]
            prompt = Prompt(self._rules, [Part(f"{note}\n", "facts") for note in notes])
        prompt, tokens = prompt.then(self._report()), self.room_for(2 * (self.answer_words or 140))
        call = Call("report", self.role, prompt, tokens, temperature=self.setup.temperature)
        return replace(call, repair=lambda reply: Reply(self._cited(_tidy(reply).text)))

    def outcome(self) -> dict[str, list[str]]:
        outcome = super().outcome()
        if outcome["Still open"] and self.state.done:  # `judge` passes over a result in other words
            self.step.warn(
                "With a small model a criterion may stay open though the answer meets it. Compare the two."
            )
        return outcome

    def _entry(self, task: Task) -> str:
        """It would copy the labels and titles into its report."""
        return finding(task) if count_words(task["result"] or "") < 15 else task["result"] or ""

    def _check(self, criterion: str, evidence: Sequence[Task]) -> Call:
        prompt = Prompt(self._rules, [Part(finding(task), "facts") for task in evidence])
        instruction = self.say("_check", criterion=criterion)
        return Call("check", self.role, prompt.then(instruction), 12 + PADDING, schema=one_of(["yes", "no"]))

    def _next_tasks(self, criteria: Sequence[str]) -> Call[Judgement]:
        # Offered the choice, it never proposes one.
        schema = record(tasks={"type": "array", "items": {"type": "string"}} | between(1, self.most))
        prompt = self._results.then(self.say("_next_tasks", criteria=criteria, goal=self._goal))
        tokens = self.room_for(25 * self.most)
        return Call("next_tasks", self.role, prompt, tokens, Judgement, schema=schema, temperature=0.5)

    def _near_the_goal(self) -> tuple[list[Excerpt], list[Excerpt]]:
        """The passages that bear most on the objective: those that a task has read, and the others."""
        read = {cite(source) for task in self.state.done for source in task["sources"]}
        near = self.evidence.best(self.state.goal, self.role, NEAR_THE_GOAL) if self.state.done else []
        return [p for p in near if cite(p.source) in read], [p for p in near if cite(p.source) not in read]

    def _best_read(self) -> list[str]:
        passages, _ = self._near_the_goal()
        for task in self.state.done:
            passages += [passage for passage in self.passages(task["title"])[:1] if passage not in passages]
        return [f"{passage.context}\n{passage.text}".strip() for passage in passages]

    def _leads(self) -> list[str]:
        """Names that the results bring up, and of which unread passages say more.

        One retrieval finds a list, or a few of its items. The model seldom notices that the rest is missing.
        """
        state, (_, unread) = self.state, self._near_the_goal()
        asked = set(terms(" ".join([state.goal, *(task["title"] for task in state.tasks)])))
        results = "\n".join(task["result"] or "" for task in state.done) if unread else ""
        found = (OPENER.sub("", name) for form in (JOINED_NAME, NAME) for name in re.findall(form, results))
        names = [name for name in dict.fromkeys(found) if not set(terms(name)) <= asked]
        return list(dict.fromkeys(name for passage in unread for name in named(passage.text, names)[:1]))

    def _cited(self, answer: str) -> str:
        """It cites at random. So code marks where the task that bears the text out changes."""
        lines, last, found = [], 0, {task["id"]: finding(task) for task in self.state.done}
        for line in answer.splitlines():
            if count_words(line) >= 4 and "[task" not in line:
                support = {number: overlap(line, text) for number, text in found.items()}
                if found and support[best := max(support, key=support.__getitem__)] >= 0.6 and best != last:
                    line, last = f"{line.rstrip()} [task {best}]", best
            lines.append(line)
        return answer if "```" in answer else "\n".join(lines)


calls_for = by_model(TaskCalls, SmallCalls)


def _bears(criterion: str, text: str) -> bool:
    return overlap(criterion, text, FRAME) >= BEARS_ON


def _tidy(reply: Reply) -> Reply:
    """A reply that is cut off has most often fallen into a loop."""
    if not reply.cut or "```" in reply.text:
        return reply
    whole = whole_sentences(reply.text)
    if whole.endswith(":") and ", " in reply.text[len(whole) :]:  # a list on one line is all that it says
        whole = ", ".join(dict.fromkeys(reply.text.split(", ")[:-1]))
    return Reply(without_loops(whole))
