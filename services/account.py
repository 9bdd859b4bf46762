"""What one step may spend, and the record of what it did."""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from itertools import chain
from typing import Any, TypeVar

from ..state.events import Emit
from ..state.records import Usage
from ..state.usage import tokens, total
from .journal import Journal
from .threads import Cancel, spawn

T = TypeVar("T")
R = TypeVar("R")


class NoReply(Exception):
    """There is no usable reply, and the step must do without. The message says why."""


class OutOfBudget(NoReply):
    def __init__(self) -> None:
        super().__init__("the budget is spent")


@dataclass(frozen=True)
class Amount:
    tokens: float = math.inf
    dollars: float = math.inf

    @classmethod
    def of(cls, used: Usage) -> "Amount":
        return cls(tokens(used), used["cost"] or 0.0)

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.tokens + other.tokens, self.dollars + other.dollars)

    def __sub__(self, other: "Amount") -> "Amount":
        return self + other * -1

    def __mul__(self, factor: float) -> "Amount":
        return Amount(self.tokens * factor, self.dollars * factor)

    def covers(self, other: "Amount") -> bool:
        return self.tokens >= other.tokens and self.dollars >= other.dollars


@dataclass
class Account:
    """Shared by the calls of one step, also those that run at once."""

    emit: Emit = lambda event: None
    cancel: Cancel = field(default_factory=Cancel)
    journal: Journal = field(default_factory=Journal)
    allowance: Amount = field(default_factory=Amount)
    learned: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._lock = threading.Condition()
        self._held: list[Amount] = []
        self._unsaved: defaultdict[threading.Thread, list[Usage]] = defaultdict(list)
        self._asked: Counter[str] = Counter()

    @property
    def spent(self) -> Usage:
        """With what earlier attempts at this step spent before they were stopped."""
        with self._lock:
            return total(chain(self.journal.charges, *self._unsaved.values()))

    @property
    def left(self) -> Amount:
        self.journal.load()
        return self.allowance - Amount.of(self.spent)

    def warn(self, text: str) -> None:
        with self._lock:
            if text in self.warnings:
                return
            self.warnings.append(text)
        self.emit({"event": "warning", "text": text})

    def notice(self, text: str) -> None:
        self.emit({"event": "notice", "text": text})

    @contextmanager
    def reserve(self, most: Amount) -> Iterator[None]:
        """Hold the most that a call can cost. If other calls hold too much, wait for their real cost."""
        with self._lock:
            while not self.left.covers(sum(self._held, most)):
                if not self._held:
                    raise OutOfBudget
                self._lock.wait()
            self._held.append(most)
        try:
            yield
        finally:
            with self._lock:
                self._held.remove(most)
                self._lock.notify_all()

    def charge(self, used: Usage) -> None:
        with self._lock:
            self._unsaved[threading.current_thread()].append(used)

    def save(self, key: str | None = None, value: Any = None) -> None:
        """This thread's charges alone. Another's, saved without its reply, would count again on a resume."""
        thread = threading.current_thread()
        with self._lock:
            if self._unsaved[thread] or key:
                self.journal.write(key, value, self._unsaved[thread])
            del self._unsaved[thread]

    def once(self, what: str, work: Callable[[], T]) -> T:
        """Do `work`, unless an earlier attempt at this step did. Its result must be plain JSON."""
        with self._lock:
            self._asked[what] += 1
            key = sha256(f"{self._asked[what]} {what}".encode("utf-8", "replace")).hexdigest()[:16]
            self.journal.load()
        if key in self.journal.results:
            return self.journal.results[key]
        try:
            result = work()
            self.save(key, result)
            return result
        finally:
            self.save()

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """All at once. A failure is raised only after the others have finished and are saved."""
        futures = [spawn(partial(work, item)) for item in items]
        try:
            wait(futures)
        except KeyboardInterrupt:
            self.cancel.set()
            raise
        return [future.result() for future in futures]
