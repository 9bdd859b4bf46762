"""Which criteria a model calls met, and which tasks it proposes for the others."""

import re
from typing import Any

from ...services.llm import Reply, as_list, fields_of, numbers
from ...services.text import overlap, terms
from ...state.records import Task
from ...state.tasks import TasksState
from ..common.step import Step
from .leads import leads
from .proposals import Proposal, read_proposals
from .requests import Requests, finding

PLANNING = re.compile(
    r"(?:task|to-?do|action) ?list|list (?:of|the) (?:\w+ )?(?:tasks|things to do)"
    r"|タスク(?:リスト|一覧)|やることリスト|(?:작업|할 ?일) ?목록",
    re.IGNORECASE,
)
ONLY_PLANS = re.compile(r"\W*(?:to[- ]?do|things to do|tasks?(?: list)?|next steps)\W*:", re.IGNORECASE)
MET_IN_PROSE = re.compile(r"criteri\w* #?(\d+)\W+(?:is )?met\b(.*)", re.IGNORECASE)
BEARS_ON = 0.5  # the share of a criterion's words that a task must hold
FRAME = "answer names named gives given states lists listed provides includes contains identifies specifies each with that"

Verdicts = dict[int, list[int]]  # the number of a criterion that is called met, and its evidence


def judge(state: TasksState, step: Step) -> tuple[Verdicts, list[Proposal]]:
    ask = Requests(state, step)
    names = leads(state, step) if state.tasks_left else []
    if not ask.small:
        return step.model.ask(ask.create(names), _read)
    if names:  # a task that is waiting may yet read of them
        return {}, [] if state.queue else [Proposal(ask.follow(name)) for name in names]
    return _piece_by_piece(ask, step)


def is_evidence(task: Task, state: TasksState) -> bool:
    """A list of things to do is no evidence, unless such a list is what the user wants."""
    only_plans = PLANNING.search(task["title"]) or ONLY_PLANS.match(task["result"] or "")
    return task["status"] == "done" and (not only_plans or bool(PLANNING.search(state.setup["objective"])))


def _piece_by_piece(ask: Requests, step: Step) -> tuple[Verdicts, list[Proposal]]:
    """A small model calls anything met. So code first looks for the evidence, and the model may only refuse it."""
    state, verdicts, missing = ask.state, {}, []
    unmet = [
        (number, criterion) for number, criterion in enumerate(state.criteria, 1) if not criterion["met"]
    ]
    for number, criterion in unmet:

        def bears(text: str, criterion: str = criterion["text"]) -> bool:
            return overlap(criterion, text, FRAME) >= BEARS_ON

        evidence = [task for task in state.done if is_evidence(task, state) and bears(finding(task))][-8:]
        awaited = any(bears(state.task(at)["title"]) for at in state.queue)
        # Its yes is too weak to end a run whose planned tasks can still be done.
        awaited |= bool(state.queue and state.tasks_left) and len(verdicts) == len(unmet) - 1
        if evidence and not awaited and step.model.ask(ask.check(criterion["text"], evidence), _says_yes):
            verdicts[number] = [task["id"] for task in evidence]
        else:
            missing.append(criterion["text"])
    if state.queue or not missing or not state.tasks_left:
        return verdicts, []
    return verdicts, step.model.ask(ask.next_tasks(missing), read_proposals)


def _says_yes(reply: Reply) -> bool:
    return "yes" in terms(reply.text)


def _read(reply: Reply) -> tuple[Verdicts, list[Proposal]]:
    verdicts: Verdicts = {}
    for place, entry in enumerate(map(fields_of, as_list(reply.fields().get("criteria"))), 1):
        if str(entry.get("met")).lower() in ("true", "yes"):
            verdicts[_number(entry.get("criterion"), place)] = numbers(entry.get("evidence"))
    if not reply.fields() and (in_prose := MET_IN_PROSE.findall(reply.text)):
        rest = "\n".join(line for line in reply.text.splitlines() if "criteri" not in line.lower())
        verdicts = {int(number[:9]): numbers(evidence) for number, evidence in in_prose}
        reply = Reply(f"No new tasks.\n{rest}", reply.cut)
    return verdicts, read_proposals(reply)


def _number(value: Any, place: int) -> int:
    return int(value) if re.fullmatch(r"[0-9]{1,9}", str(value)) else place
