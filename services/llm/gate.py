"""All calls to one model pass its gate, which stands wide open until the server names a rate limit.

A refusal then closes it for every caller, halves the calls in flight and doubles the gap between their
starts. The gap is for quick calls, of which even one at a time can be too many. Successes undo both.
"""

import math
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from ..budget import Account
from .faults import Fault

T = TypeVar("T")

ATTEMPTS = 6  # through an outage, which takes about 20 s
MOST_WAITS = 15  # in a row, for a rate limit, which takes five minutes or more
LONGEST_WAIT = 300  # seconds; asked to wait longer, a run stops for a later resume
QUICKENING = 2 ** (1 / 12)  # twelve successes halve the gap, so about one try in twelve is refused
QUIET_SECONDS = 30  # before the same notice is given again
IDLE_SECONDS = 120  # after which what was learned of a limit is out of date
GLANCE_SECONDS = 0.05  # between looks at whether a waiting call is cancelled


def _doubling(failures: int) -> float:
    return min(30, 0.25 * 2**failures)


BACK_OFF: Callable[[int], float] = _doubling


class Gate:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queue: deque[object] = deque()
        self._in_flight = 0
        self._closings = 0  # a try that began before the latest one tells nothing new
        self._given_up: Fault | None = None
        self._told: dict[Hashable, float] = {}
        self._open_wide()

    def run(self, attempt: Callable[[], T], account: Account, attempts: int = ATTEMPTS) -> T:
        """Wait out rate limits, and try `attempts` times through an outage. Any fault that is left is raised."""
        earlier = self._given_up

        def announce(state: RetryCallState) -> None:
            self._tell(
                account,
                state.attempt_number,
                f"The model server failed ({_fault(state)}). Trying again in {state.upcoming_sleep:.1f} s "
                f"({state.attempt_number} of {attempts - 1}).",
            )

        through_limits = Retrying(
            retry=retry_if_exception(lambda error: _is_limit(error) and self._given_up is earlier),
            stop=stop_after_attempt(MOST_WAITS + 1),
            reraise=True,
        )
        through_outages = Retrying(
            retry=retry_if_exception(_is_outage),
            stop=stop_after_attempt(attempts),
            wait=lambda state: _pause(_fault(state), state.attempt_number),
            sleep=account.cancel.sleep,
            before_sleep=announce,
            reraise=True,
        )
        return through_outages(through_limits, self._try, attempt, account, earlier)

    def _try(self, attempt: Callable[[], T], account: Account, earlier: Fault | None) -> T:
        closings = self._enter(account, earlier)
        try:
            result = attempt()
        except Fault as fault:
            if fault.is_rate_limit and (pause := self._close(fault, closings)) is not None:
                text = (
                    f"The model server has a rate limit ({fault}). Waiting {pause:.1f} s, then going slower."
                )
                self._tell(account, "rate limit", text)
            raise
        else:
            self._widen(closings)
            return result
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def _enter(self, account: Account, earlier: Fault | None) -> int:
        """First come, first served. Once the gate gives up, so do all that were waiting."""
        ticket = object()
        with self._changed:
            if not self._in_flight and time.monotonic() > self._opens_at + IDLE_SECONDS:
                self._open_wide()
            self._queue.append(ticket)
            try:
                while True:
                    account.cancel.check()
                    if self._given_up and self._given_up is not earlier:
                        raise self._given_up
                    width = 1 if self._waits > 1 else self._width  # one call finds out if it has lifted
                    is_next = self._queue[0] is ticket and self._in_flight + 1 <= width
                    left = self._opens_at - time.monotonic() if is_next else math.inf
                    if left <= 0:
                        break
                    self._changed.wait(min(left, GLANCE_SECONDS))
            finally:
                self._queue.remove(ticket)
                self._changed.notify_all()
            self._in_flight += 1
            self._opens_at = time.monotonic() + self._gap
            return self._closings

    def _close(self, fault: Fault, closings: int) -> float | None:
        """The seconds for which it has closed, if this refusal is news."""
        with self._changed:
            if (self._waits >= MOST_WAITS and closings == self._closings) or _asks_too_much(fault):
                self._closings += 1
                self._given_up = fault
                self._open_wide()
                return None
            if closings != self._closings:
                self._opens_at = max(self._opens_at, time.monotonic() + (fault.retry_after or 0))
                return None
            if not self._waits:  # a long wait for a new minute says nothing more about the pace
                self._width = max(1, min(self._width, self._in_flight + len(self._queue)) / 2)
                self._gap = min(max(2 * self._gap, BACK_OFF(1) / 2), BACK_OFF(5))
            self._closings += 1
            self._waits += 1
            pause = _pause(fault, self._waits)
            self._opens_at = time.monotonic() + pause
            return pause

    def _widen(self, closings: int) -> None:
        with self._changed:
            if closings == self._closings:
                self._waits = 0
                self._width += 1 / self._width
                self._gap /= QUICKENING

    def _open_wide(self) -> None:
        self._width = math.inf
        self._gap = 0.0
        self._waits = 0  # since the last success
        self._opens_at = time.monotonic()

    def _tell(self, account: Account, topic: Hashable, text: str) -> None:
        """One notice for all the calls that meet the same trouble."""
        with self._changed:
            if time.monotonic() < self._told.get(topic, -math.inf) + QUIET_SECONDS:
                return
            self._told[topic] = time.monotonic()
        account.notice(text)


_gates: dict[tuple[str, str], Gate] = {}


def gate_of(address: str, model: str) -> Gate:
    """The same one for all of this process's runs, as they share the limit."""
    return _gates.setdefault((address.rstrip("/"), model), Gate())


def _pause(fault: Fault, failures: int) -> float:
    """The server's hint is a minimum. The jitter keeps processes apart."""
    return max(fault.retry_after or 0, BACK_OFF(failures)) * random.uniform(1, 1.5)


def _asks_too_much(fault: Fault) -> bool:
    return (fault.retry_after or 0) > LONGEST_WAIT


def _is_limit(error: BaseException) -> bool:
    return isinstance(error, Fault) and error.is_rate_limit


def _is_outage(error: BaseException) -> bool:
    is_transient = isinstance(error, Fault) and error.kind == "transient" and not _asks_too_much(error)
    return is_transient and not _is_limit(error)


def _fault(state: RetryCallState) -> Fault:
    fault = state.outcome.exception() if state.outcome else None
    assert isinstance(fault, Fault)
    return fault
