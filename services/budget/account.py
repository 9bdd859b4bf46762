"""What one step may spend of its thread's meter, and the replies that it has had."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from typing import Any, Self, TypeVar

from ...state.errors import Fatal
from ...state.events import Emit
from ...state.internals import Log
from ...state.records import Range, Usage
from ...state.run import Setup
from ..threads import Cancel, spawn
from .meter import NOTHING, Amount, Meter

T = TypeVar("T")
R = TypeVar("R")

ANSWER_SHARE = 0.3  # of what a run may spend
UNCOUNTED = 4  # bytes in a token. Where a server gives no counts, each byte is charged as one.


class Journal:
    """A cache of one step's replies, so that a step that failed or was killed halfway does not pay for them again."""

    def __init__(self, log: Log | None = None, task: str = "") -> None:
        self._log, self._task, self._lock = log or Log(), task, threading.Lock()
        self._results: dict[str, Any] | None = None
        self._asked: Counter[str] = Counter()

    def once(self, what: str, work: Callable[[], T], is_worth_keeping: Callable[[T], Any] = bool) -> T:
        """Do `work`, unless an earlier attempt at this step did. Its result must be plain JSON."""
        with self._lock:
            if self._results is None:
                self._results = {e["key"]: e["result"] for e in self._log.read() if e["step"] == self._task}
            self._asked[what] += 1
            key = sha256(f"{self._asked[what]} {what}".encode("utf-8", "replace")).hexdigest()[:16]
        if key in self._results:
            return self._results[key]
        if is_worth_keeping(result := work()):
            self._log.append({"step": self._task, "key": key, "result": result})
        return result


@dataclass
class Account:
    """Shared by the calls of one step, also those that run at once."""

    emit: Emit = lambda event: None
    cancel: Cancel = field(default_factory=Cancel)
    journal: Journal = field(default_factory=Journal)
    meter: Meter = field(default_factory=Meter)
    step: str = "run"  # the name under which its calls are counted
    warnings: list[str] = field(default_factory=list)
    shown: list[Range] = field(default_factory=list)  # of the documents, to a model
    cut_off: list[str] = field(default_factory=list)  # the calls whose replies stand as they were cut
    limit: Amount = field(default_factory=Amount)  # for the whole run
    kept_back: Amount = NOTHING  # of that, for the answer
    binding_cap: str | None = (
        None  # the input that would give the run more room, unless the default ceiling binds
    )

    def __post_init__(self) -> None:
        self._lock = threading.Lock()

    def hold_to(self, setup: Setup) -> None:
        ceiling = Amount.of(setup.ceiling)
        ceiling = Amount(ceiling.tokens, ceiling.dollars or math.inf)
        if any(quirk.endswith(" uncounted") for quirk in self.meter.quirks):
            ceiling *= UNCOUNTED
        caps = Amount(setup.token_budget or math.inf, setup.max_cost or math.inf)
        self.limit = (ceiling + self.meter.lost_earlier).at_most(caps)
        self.kept_back = Amount(*setup.kept_back)
        self.binding_cap = "max_cost" if setup.max_cost else "token_budget" if setup.token_budget else None

    def release(self, share: float = 1) -> None:
        """Let this step's calls spend what is kept back, or a share of it."""
        self.kept_back *= 1 - share

    def portion(self, share: float) -> Self:
        """For a subgraph, which gets a share of what is left and keeps back for its own answer."""
        room = self.left * share
        return replace(self, limit=self.meter.used + room, kept_back=room.share(ANSWER_SHARE))

    @property
    def left(self) -> Amount:
        return self.limit - self.kept_back - self.meter.used

    def covers(self, expected: Usage) -> bool:
        return self.left.covers(Amount.of(expected))

    def reserve(self, model: str, most: Usage) -> AbstractContextManager[Callable[[Usage], None]]:
        """Raises OutOfBudget. A call that the block does not settle counts in full."""
        return self.meter.reserve(self.step, model, most, self.limit - self.kept_back, self.cancel)

    def check_losses(self, *, tolerated: float = 0.5) -> None:
        """For a call that found no room. If calls that brought no reply took that, the run has not finished."""
        cap, used = self.binding_cap, self.meter.used.tokens
        lost = self.meter.lost.tokens - (0 if cap else self.meter.lost_earlier.tokens)
        if lost > used * tolerated:
            raise Fatal(
                f"Calls that were stopped or broke off count in full, and took {lost:,.0f} of the {used:,.0f} tokens "
                f"used. {f'Give a higher {cap}' if cap else 'Resume the run'} to go on.",
                cap,
            )

    def warn(self, text: str) -> None:
        with self._lock:
            if text in self.warnings:
                return
            self.warnings.append(text)
        self.emit({"event": "warning", "text": text})

    def notice(self, text: str) -> None:
        self.emit({"event": "notice", "text": text})

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """All at once. A failure is raised only after the others have finished and are saved."""
        futures = [spawn(partial(work, item)) for item in items]
        try:
            wait(futures)
        except KeyboardInterrupt:
            self.cancel.set()
            raise
        return [future.result() for future in futures]
