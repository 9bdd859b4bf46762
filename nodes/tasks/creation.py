"""After a wave: what is met, what is still to do, and in which order."""

import re
from typing import Any

from ...services.account import NoReply, OutOfBudget
from ...services.replies import Reply, Unreadable, as_list, fields_of, numbers
from ...state.records import Criterion, Task
from ...state.run import Update
from ...state.tasks import TasksState
from ..step import Step
from .board import Board
from .proposals import Proposal, read_proposals
from .requests import Requests
from .schedule import ending, next_wave, ready

PLANNING = re.compile(
    r"(?:task|to-?do|action) ?list|list (?:of|the) (?:\w+ )?(?:tasks|things to do)|タスク(?:リスト|一覧)|やることリスト|(?:작업|할 ?일) ?목록",
    re.IGNORECASE,
)
ONLY_PLANS = re.compile(r"\W*(?:to[- ]?do|things to do|tasks?(?: list)?|next steps)\W*:", re.IGNORECASE)
MET_IN_PROSE = re.compile(r"criteri\w* #?(\d+)\W+(?:is )?met\b(.*)", re.IGNORECASE)

Verdicts = dict[int, list[int]]  # the number of a criterion that is called met, and its evidence


def create(state: TasksState, step: Step) -> Update:
    """Say which criteria are met and by which tasks, and propose tasks for the others."""
    if state.stop_reason:
        return {}
    board, stop_reason = Board(state, step), None
    try:
        verdicts, proposals = step.model.ask(Requests(state, step).create(), _read)
    except NoReply as why:
        step.warn(f"Wave {state.waves} was not judged and led to no new task, as {why}.")
        verdicts, proposals, stop_reason = {}, [], "budget" if isinstance(why, OutOfBudget) else None
    board.state.criteria = [
        _judged(number, c, verdicts, state, step) for number, c in enumerate(state.criteria, 1)
    ]
    if ending(board.state) != "done":
        parent = next((at for at in reversed(state.wave) if state.task(at)["status"] == "done"), None)
        board.admit(proposals, parent=parent)
    board.state.stop_reason = stop_reason or ending(board.state)
    board.announce()
    return board.update() | {"criteria": board.state.criteria, "stop_reason": board.state.stop_reason}


def prioritize(state: TasksState, step: Step) -> Update:
    """Order the queue by ids alone, so that no task is rewritten or lost, and choose the next wave."""
    board = Board(state, step)
    order_matters = len(ready(state)) > min(state.setup["parallel"], state.tasks_left)
    if state.setup["prioritize"] and order_matters and not state.stop_reason:
        try:
            board.reorder(
                step.model.ask(Requests(state, step).prioritize(), lambda reply: _order(reply, state))
            )
        except NoReply as why:
            step.warn(f"The queue keeps its order after wave {state.waves}, as {why}.")
    if board.state.queue != state.queue:
        board.announce()
    return board.update() | next_wave(board.state, step)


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


def _judged(
    number: int, criterion: Criterion, verdicts: Verdicts, state: TasksState, step: Step
) -> Criterion:
    if criterion["met"] or number not in verdicts:
        return criterion
    evidence = [
        at for at in verdicts[number] if 1 <= at <= len(state.tasks) and _is_evidence(state.task(at), state)
    ]
    if not evidence:
        step.warn(
            f"Criterion {number} was called met after wave {state.waves}, but no finished work shows it. It stays open."
        )
    return Criterion(text=criterion["text"], met=bool(evidence), evidence=evidence)


def _is_evidence(task: Task, state: TasksState) -> bool:
    """A list of things to do is no evidence, unless such a list is what the user wants."""
    only_plans = PLANNING.search(task["title"]) or ONLY_PLANS.match(task["result"] or "")
    return task["status"] == "done" and (not only_plans or bool(PLANNING.search(state.setup["objective"])))


def _order(reply: Reply, state: TasksState) -> list[int]:
    # In a ranked list of titles, only the number that opens a line is an id.
    lines = re.findall(
        r"^\W*(?:\d+[.)]\s+(?=task\b))?(?:task )?#?(\d+)", reply.text, re.IGNORECASE | re.MULTILINE
    )
    order = numbers(reply.fields().get("order", lines if len(lines) > 1 else reply.text))
    if not set(order) & set(state.queue):
        raise Unreadable("it held no number of a waiting task")
    return order
