"""Of the workers that serve one thread at once, only the last to come may spend.

A worker takes the lease and then reads the meter's log. A call is logged, and then the lease is checked. So either
the newcomer sees the call, or the call is not sent.
"""

from uuid import uuid4

from ...state.internals import Log

LEASE = "convener:lease"  # the log's name
TAKEN = "A later request has taken over this thread, so this one has stopped. Wait for that one."


class Lease:
    def __init__(self, log: Log | None = None) -> None:
        self._log = log or Log()
        self._own = [self._last()[0] + 1, uuid4().int >> 80]  # chance decides between two that come at once
        self._log.append(self._own)

    @property
    def holds(self) -> bool:
        return self._last() <= self._own

    def _last(self) -> list[int]:
        return max(self._log.read(), default=[0])
