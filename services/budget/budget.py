"""Limits on tokens and dollars, which nest, and which are checked before a call is sent."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ...state.errors import NoReply
from ...state.records import Usage
from ...state.usage import tokens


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

    def at_most(self, other: "Amount") -> "Amount":
        return Amount(min(self.tokens, other.tokens), min(self.dollars, other.dollars))

    def covers(self, other: "Amount") -> bool:
        return self.tokens >= other.tokens and self.dollars >= other.dollars


NOTHING, UNLIMITED = Amount(0, 0), Amount()


class Budget:
    """What a child reserves or spends counts against each of its ancestors too."""

    def __init__(self, limit: Amount = UNLIMITED, parent: "Budget | None" = None) -> None:
        self.limit, self.parent, self.used = limit, parent, NOTHING
        self._line: list[Budget] = [self, *(parent._line if parent else [])]
        self._lock: threading.Condition = parent._lock if parent else threading.Condition()
        self._held: list[Amount] = []

    def child(self, limit: Amount) -> "Budget":
        return Budget(limit, self)

    @property
    def left(self) -> Amount:
        return (self.limit - self.used).at_most(self.parent.left if self.parent else UNLIMITED)

    @contextmanager
    def reserve(self, most: Amount) -> Iterator[None]:
        """Hold the most that a call can cost. If other calls hold too much, wait for their real cost."""
        with self._lock:
            while not all((each.limit - each.used).covers(sum(each._held, most)) for each in self._line):
                if not self.left.covers(most):
                    raise OutOfBudget
                self._lock.wait()
            for each in self._line:
                each._held.append(most)
        try:
            yield
        finally:
            with self._lock:
                for each in self._line:
                    each._held.remove(most)
                self._lock.notify_all()

    def charge(self, amount: Amount) -> None:
        with self._lock:
            for each in self._line:
                each.used += amount
