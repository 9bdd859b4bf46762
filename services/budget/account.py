"""What one step may spend, and the record of what it did."""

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

from ...state.events import Emit
from ...state.records import Usage
from ...state.usage import total
from ..threads import Cancel, spawn
from .budget import Amount, Budget
from .journal import Charge, Journal
from .ledger import Tab

T = TypeVar("T")
R = TypeVar("R")


@dataclass
class Account:
    """Shared by the calls of one step, also those that run at once."""

    emit: Emit = lambda event: None
    cancel: Cancel = field(default_factory=Cancel)
    journal: Journal = field(default_factory=Journal)
    budget: Budget = field(default_factory=Budget)
    learned: dict[str, Any] = field(default_factory=dict)  # about the models; plain JSON, kept with the run
    warnings: list[str] = field(default_factory=list)
    tab: Tab = field(default_factory=Tab)  # the operator's caps, which hold whatever `budget` allows

    def __post_init__(self) -> None:
        self._lock = threading.RLock()
        self._unsaved: defaultdict[threading.Thread, list[Charge]] = defaultdict(list)
        self._asked: Counter[str] = Counter()

    @property
    def charges(self) -> list[Charge]:
        """With those of earlier attempts at this step, which were stopped."""
        with self._lock:
            return [*chain(self.journal.charges, *self._unsaved.values())]

    @property
    def spent(self) -> Usage:
        return total(self.charges)

    @property
    def left(self) -> Amount:
        self._load()
        return self.budget.left.at_most(self.tab.ledger.budget.left)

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
        self._load()
        with self.budget.reserve(most), self.tab.ledger.budget.reserve(most):
            self.cancel.check()  # it may have waited, and a call that is never sent costs nothing
            yield

    def charge(self, used: Usage, model: str) -> None:
        self.carry_over(used, model)
        self.tab.charge(Amount.of(used))

    def carry_over(self, used: Usage, model: str) -> None:
        """What a subgraph has spent, which the ledger has already."""
        self._load()
        self.budget.charge(Amount.of(used))
        with self._lock:
            self._unsaved[threading.current_thread()].append(Charge(**used, model=model))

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
            self._load()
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

    def _load(self) -> None:
        """Only a step that spends reads its journal."""
        with self._lock:
            for charge in self.journal.load():
                self.budget.charge(Amount.of(charge))
