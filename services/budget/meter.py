"""One meter for each thread, over an append-only log outside the state.

A server's caller can edit the state, fork it and start any node, so the state cannot be believed on what has
been used. A call is logged with the most that it can cost before it is sent, and settled after. One that is
never settled, as after a kill, counts in full.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, Self
from uuid import uuid4

from ...state.errors import Fatal, NoReply
from ...state.internals import Log
from ...state.records import Usage
from ...state.usage import add_up, tokens, total, usage
from ..threads import Cancel
from .lease import TAKEN, Lease

METER = "convener:meter"  # the log's name

Quota = Literal["max_turns", "max_tasks"]
Kind = Literal["reserved", "settled", "counted", "quirk", "new run", "new question"]
Entry = dict[str, Any]  # its kind, its place in the log as `request` and `number`, and what the kind needs


class OutOfBudget(NoReply):
    def __init__(self) -> None:
        super().__init__("the budget is spent")


@dataclass(frozen=True)
class Amount:
    tokens: float = math.inf
    dollars: float = math.inf

    @classmethod
    def of(cls, used: Usage) -> Self:
        return cls(tokens(used), used["cost"] or 0.0)

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.tokens + other.tokens, self.dollars + other.dollars)

    def __sub__(self, other: "Amount") -> "Amount":
        return self + other * -1

    def __mul__(self, factor: float) -> "Amount":
        return Amount(self.tokens * factor, self.dollars * factor)

    def share(self, share: float) -> "Amount":
        """Of what has no limit, nothing."""
        return Amount(*(share * each if each < math.inf else 0 for each in (self.tokens, self.dollars)))

    def at_most(self, other: "Amount") -> "Amount":
        return Amount(min(self.tokens, other.tokens), min(self.dollars, other.dollars))

    def covers(self, other: "Amount") -> bool:
        return self.tokens >= other.tokens and self.dollars >= other.dollars


NOTHING = Amount(0, 0)


class Meter:
    """Shared by all the steps and requests that this process is serving on the thread."""

    def __init__(self, parallel: int | None = None) -> None:
        self.workers = threading.Semaphore(parallel) if parallel else None
        self._lock = threading.Condition()
        self._log, self._entries, self._request = Log(), list[Entry](), 0
        self._lease = Lease()
        self._in_flight: dict[str, Amount] = {}
        self._recount()

    def open(self, log: Log, reported: Mapping[str, Usage] = {}, leases: Log | None = None) -> Self:
        """For a new request: catch up with other workers. A thread with no log starts from its state's report."""
        with self._lock:
            self._log, self._lease = log, Lease(leases)
            self._entries = sorted(log.read(), key=lambda entry: (entry["request"], entry["number"]))
            self._recount()
            for model, used in reported.items() if not self._entries else ():
                self.charge("earlier", model, used)
            self._request = max([self._request, *(entry["request"] for entry in self._entries)]) + 1
        return self

    @property
    def usage(self) -> Usage:
        return total(self.by_step.values())

    @contextmanager
    def reserve(
        self, step: str, model: str, most: Usage, limit: Amount, cancel: Cancel
    ) -> Iterator[Callable[[Usage], None]]:
        """Gives the function that settles the call. While other calls hold the room, it waits for their real cost."""
        call, needed = uuid4().hex, Amount.of(most)
        with self._lock:
            cancel.check()
            while not (limit - self.used).covers(sum(self._in_flight.values(), needed)):
                if not (limit - self.used).covers(needed):
                    raise OutOfBudget
                self._lock.wait()
                cancel.check()
            reserved = self._append("reserved", call=call, step=step, model=model, usage=most)
            if not self._lease.holds:
                self.charge(step, model, usage(), call)
                raise Fatal(TAKEN)
            self._in_flight[call] = needed

        def settle(used: Usage) -> None:
            with self._lock:
                self.charge(step, model, used, call)
                del self._in_flight[call]

        try:
            yield settle
        finally:
            with self._lock:
                if self._in_flight.pop(call, None):
                    self._count(reserved)
                self._lock.notify_all()

    def charge(self, step: str, model: str, used: Usage, call: str | None = None) -> None:
        """A sum that is known by step and by model, and not by both, comes twice: each time with one name empty."""
        with self._lock:
            self._count(self._append("settled", call=call, step=step, model=model, usage=used))

    def count(self, quota: Quota, task: str, cap: int) -> bool:
        """A turn or a task, unless the cap is reached. A step that is run again counts once."""
        with self._lock:
            if task not in self.counted[quota] and len(self.counted[quota]) < cap:
                self._count(self._append("counted", quota=quota, task=task))
            return task in self.counted[quota]

    def note_quirk(self, name: str, value: int) -> None:
        """Kept here, since a made-up one could shrink a reservation or lift a token limit."""
        with self._lock:
            if self.quirks.get(name) != value:
                self._count(self._append("quirk", name=name, value=value))

    def next_number(self, name: str, after: int) -> int:
        """One that no other branch of the run gets, also after a kill."""
        with self._lock:
            self.note_quirk(name, max(after, self.quirks.get(name, 0)) + 1)
            return self.quirks[name]

    def renew(self, kind: Literal["new run", "new question"], task: str) -> None:
        """Forget earlier requests: all of them, or their turns and tasks. Never this request, and once for a step."""
        with self._lock:
            if not any(entry["kind"] == kind and entry["task"] == task for entry in self._entries):
                self._append(kind, task=task)
                self._recount()

    def _append(self, kind: Kind, **fields: Any) -> Entry:
        entry = {"kind": kind, "request": self._request, "number": len(self._entries), **fields}
        self._log.append(entry)
        self._entries.append(entry)
        return entry

    def _recount(self) -> None:
        self.used = self.lost = NOTHING  # `lost` is the part of `used` that brought no reply
        self.by_step: dict[str, Usage] = {}
        self.by_model: dict[str, Usage] = {}
        self.counted: defaultdict[Quota, set[str]] = defaultdict(set)
        self.quirks: dict[str, int] = {}  # of the models, such as a parameter that the server refuses
        latest = {entry["kind"]: entry["request"] for entry in self._entries}
        run = latest.get("new run", 0)
        question = max(run, latest.get("new question", 0))
        closed = {*self._in_flight, *(entry["call"] for entry in self._entries if entry["kind"] == "settled")}
        for entry in self._entries:
            is_current = entry["request"] >= (question if entry["kind"] == "counted" else run)
            if is_current and not (entry["kind"] == "reserved" and entry["call"] in closed):
                self._count(entry)
        self.lost_earlier = self.lost

    def _count(self, entry: Entry) -> None:
        match entry["kind"]:
            case "reserved" | "settled" if (used := entry["usage"]) != usage():
                if entry["step"]:
                    self.used += Amount.of(used)
                    self.lost += Amount.of(used) if entry["kind"] == "reserved" else NOTHING
                    self.by_step = add_up(self.by_step, [{entry["step"]: used}])
                if entry["model"]:
                    self.by_model = add_up(self.by_model, [{entry["model"]: used}])
            case "counted":
                self.counted[entry["quota"]].add(entry["task"])
            case "quirk":
                self.quirks[entry["name"]] = entry["value"]
