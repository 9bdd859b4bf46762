"""What a thread has used of the operator's caps, kept where a caller cannot write.

A caller can edit the state, fork it and start any node, so the state cannot be believed on this. The
ledger is one budget in memory, which all of a thread's steps reserve against. Its entries are appended to
a checkpoint in a namespace of its own, which no graph reads and which goes when the thread is deleted.
"""

import json
import math
import threading
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal, TypedDict
from uuid import UUID, uuid4

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, empty_checkpoint

from ...state.errors import InputError
from ...state.inputs import Caps
from .budget import NOTHING, Amount, Budget
from .journal import written

NAME = "convener:ledger"  # of the namespace and of the channel
CHECKPOINT = str(UUID(int=0))

Quota = Literal["max_turns", "max_tasks"]
RENEWED_BY_A_FOLLOW_UP = ["max_turns", "max_tasks"]


class Entry(TypedDict):
    kind: str  # "spent", a quota, "learned" or "renewed"
    value: Any
    request: int  # the number of the thread's latest one


@dataclass
class Book:
    """The stored entries. Adding one never replaces another, so two workers lose nothing of each other's."""

    saver: BaseCheckpointSaver[Any] | None
    thread: str | None
    namespace: str  # the graph's own, where it is a part of another

    def read(self) -> dict[str, Entry]:
        if not self.saver:
            return {}
        try:
            saved = self.saver.get_tuple(self._config(checkpoint_id=CHECKPOINT))
        except NotImplementedError:  # an async-only saver
            self.saver = None
            return {}
        if not saved:
            self.saver.put(self._config(), {**empty_checkpoint(), "id": CHECKPOINT}, {"step": -1}, {})
        return written(saved.pending_writes if saved else None, NAME)

    def write(self, key: str, entry: Entry) -> None:
        if self.saver:
            self.saver.put_writes(self._config(checkpoint_id=CHECKPOINT), [(NAME, entry)], key)

    def _config(self, **more: str) -> RunnableConfig:
        return {"configurable": {"thread_id": self.thread, "checkpoint_ns": self.namespace + NAME, **more}}


class Ledger:
    """One thread's, shared by all the requests that this process is serving on it."""

    def __init__(self, caps: Caps) -> None:
        self.caps = caps
        self.budget = Budget(Amount(caps.token_budget or math.inf, caps.max_cost or math.inf))
        self.limits_spending = bool(caps.token_budget or caps.max_cost)
        self.lock = threading.RLock()
        self.workers = threading.Semaphore(caps.parallel) if caps.parallel else None
        self.spent_in: defaultdict[str, Amount] = defaultdict(lambda: NOTHING)  # by superstep
        self.done: defaultdict[str, set[str]] = defaultdict(set)  # the steps that count against a quota
        self.doing: defaultdict[str, set[str]] = defaultdict(set)
        self.learned: set[str] = set()
        self._entries: dict[str, Entry] = {}
        self._request = 0

    def open(self, book: Book) -> int:
        """Catch up with other workers, and number a new request."""
        with self.lock:
            self._entries |= book.read()
            self._recount()
            self._request = max([self._request, *(each["request"] for each in self._entries.values())]) + 1
            return self._request

    def add(self, book: Book, kind: str, value: Any) -> None:
        with self.lock:
            key, entry = str(uuid4()), Entry(kind=kind, value=value, request=self._request)
            self._entries[key] = entry
            if kind == "renewed":
                self._recount()
            else:
                self.budget.charge(self._count(entry))
        book.write(key, entry)

    def _recount(self) -> None:
        since: defaultdict[str, int] = defaultdict(int)
        for entry in self._entries.values():
            for kind, request in entry["value"].items() if entry["kind"] == "renewed" else ():
                since[kind] = max(since[kind], request)
        self.spent_in.clear()
        self.done.clear()
        current = (entry for entry in self._entries.values() if entry["request"] >= since[entry["kind"]])
        self.budget.charge(sum(map(self._count, current), NOTHING) - self.budget.used)

    def _count(self, entry: Entry) -> Amount:
        kind, value = entry["kind"], entry["value"]
        if kind == "spent":
            superstep, *amount = value
            self.spent_in[superstep] += Amount(*amount)
            return Amount(*amount)
        if kind == "learned":
            self.learned.update(value)
        elif kind != "renewed":
            self.done[kind].add(value)
        return NOTHING


@dataclass
class Tab:
    """One step's dealings with the ledger. The default has no caps, and keeps nothing."""

    ledger: Ledger = field(default_factory=lambda: Ledger(Caps()))
    book: Book = field(default_factory=lambda: Book(None, None, ""))
    request: int | None = None  # None in a subgraph, whose input is not a caller's
    superstep: str = ""
    step: str = ""

    def __post_init__(self) -> None:
        self._taken: list[Quota] = []
        self._held = ExitStack()

    @property
    def room(self) -> Amount:
        """What was left when this superstep began. So it is the same for each branch, and each attempt."""
        with self.ledger.lock:
            return self.ledger.budget.left + self.ledger.spent_in.get(self.superstep, NOTHING)

    def charge(self, amount: Amount) -> None:
        if self.ledger.limits_spending:
            self._add("spent", [self.superstep, amount.tokens, amount.dollars])

    def renew(self, *, spending: bool) -> None:
        """Forget earlier requests. Never this one, which could else renew its own allowance."""
        if (self.request or 0) > 1:
            self._add("renewed", dict.fromkeys(RENEWED_BY_A_FOLLOW_UP + ["spent"] * spending, self.request))

    def left(self, quota: Quota) -> float:
        with self.ledger.lock:
            others = (self.ledger.done[quota] | self.ledger.doing[quota]) - {self.step}
        return max(0, (getattr(self.ledger.caps, quota) or math.inf) - len(others))

    def take(self, quota: Quota) -> None:
        """This step is a turn or a task. A task waits here while too many others run."""
        if cap := getattr(self.ledger.caps, quota):
            with self.ledger.lock:
                if not self.left(quota):
                    raise InputError(
                        f"The run has reached {quota} {cap}, the most that this service allows. Send a follow-up."
                    )
                self.ledger.doing[quota].add(self.step)
                self._taken.append(quota)
        if quota == "max_tasks" and self.ledger.workers:
            self._held.enter_context(self.ledger.workers)

    def close(self, *, finished: bool) -> None:
        """A step that did not finish gives back what it took."""
        with self._held:
            for quota in self._taken:
                with self.ledger.lock:
                    self.ledger.doing[quota].discard(self.step)
                    if finished:
                        self._add(quota, self.step)

    def believed(self, learned: Mapping[str, Any]) -> dict[str, Any]:
        """What a step of this thread has found out. A made-up fact could shrink a reservation, or lift a limit."""
        if not self.ledger.limits_spending:
            return dict(learned)
        return {key: value for key, value in learned.items() if _digest(key, value) in self.ledger.learned}

    def vouch_for(self, learned: Mapping[str, Any]) -> None:
        if learned and self.ledger.limits_spending:
            self._add("learned", [_digest(key, value) for key, value in learned.items()])

    def _add(self, kind: str, value: Any) -> None:
        self.ledger.add(self.book, kind, value)


def _digest(key: str, value: Any) -> str:
    return sha256(json.dumps([key, value], sort_keys=True, default=repr).encode()).hexdigest()[:24]
