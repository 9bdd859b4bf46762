"""One call of a graph. Between two calls anyone may have edited the state; within one, only nodes write it."""

import threading
from functools import partial
from typing import Any, Self
from weakref import WeakKeyDictionary

from ...services.budget import LEASE, METER, Meter
from ...services.bundle import Services
from ...state.errors import nonsense
from ...state.internals import Log, Place
from ...state.run import RunState
from ...state.validate import check_branch, check_state

_under_way: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()
_lock = threading.Lock()


class Invocation:
    def __init__(self) -> None:
        self._is_checked = False
        self._branches: dict[str, str] = {}
        self._meter: Meter | None = None
        self._lock = threading.Lock()

    @classmethod
    def at(cls, place: Place) -> Self:
        with _lock:
            return _under_way.setdefault(place.emit, {}).setdefault(place.namespace, cls())

    def check(self, state: RunState, payload: Any, place: Place) -> None:
        """The state that the call found, once, and each `Send`'s payload."""
        with self._lock:
            if not self._is_checked:
                check_state(state)
                self._is_checked = True
            if payload is not None:
                check_branch(state, payload)
                if self._branches.setdefault(f"{place.checkpoint} {payload}", place.task) != place.task:
                    raise nonsense(f"the branch {payload}", "it is sent twice")

    def meter(self, state: RunState, services: Services, place: Place) -> Meter:
        with self._lock:
            if not self._meter:
                meter = Meter(services.caps.parallel)
                if place.saver:
                    with _lock:
                        meter = services.meters.setdefault((place.thread, place.namespace), meter)
                log = partial(Log.of_thread, place.saver, place.thread, namespace=place.namespace)
                self._meter = meter.open(log(METER), state.spent_on, log(LEASE))
            return self._meter
