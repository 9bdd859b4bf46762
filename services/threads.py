"""Threads that can be walked away from.

A blocked socket cannot be interrupted, so slow work runs in a daemon thread while its caller waits
for either the result or the signal to stop.
"""

import contextlib
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from typing import Any, TypeVar

T = TypeVar("T")


class Cancelled(Exception):
    """The caller gave the run up."""


def spawn(work: Callable[[], T]) -> Future[T]:
    """Start `work` in the caller's context, which carries LangChain's callbacks and LangGraph's runtime."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


class Cancel:
    """A flag that ends every wait on it at once."""

    def __init__(self) -> None:
        self._flag: Future[Any] = Future()

    def set(self) -> None:
        with contextlib.suppress(InvalidStateError):
            self._flag.set_result(None)

    def check(self) -> None:
        if self._flag.done():
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        wait([self._flag], seconds)
        self.check()

    def run(self, work: Callable[[], T], timeout: float | None = None) -> T:
        self.check()
        future = spawn(work)
        try:
            wait([future, self._flag], timeout, FIRST_COMPLETED)
        except KeyboardInterrupt:
            self.set()
            raise
        if future.done():
            return future.result()
        self.check()
        raise TimeoutError(f"no answer in {timeout:g} seconds")


current_cancel: contextvars.ContextVar[Cancel | None] = contextvars.ContextVar("cancel", default=None)
