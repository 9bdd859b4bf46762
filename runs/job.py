"""A run in a thread of its own, until it ends, fails, waits or is cancelled."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import ExitStack
from functools import partial
from itertools import takewhile
from queue import SimpleQueue
from typing import Any, Literal, TypedDict

from langgraph.types import Command

from ..graphs._kinds import GraphKind
from ..services.threads import Cancel, Cancelled, current_cancel, spawn
from ..state.errors import InputError, RunError, describe
from ..state.events import Event, Waiting
from ..state.records import Estimate
from ..state.table import shortfall
from .replay import replay
from .saved import Saved, opened, read, thread
from .store import Run, cannot_save

WINDING_DOWN = 0.8  # seconds that a cancelled step gets to save the replies that it has


class Asked(TypedDict):
    event: Literal["asked"]
    waiting: Waiting


class Job:
    def __init__(
        self, run: Run, kind: GraphKind, held: ExitStack, choose_input: Callable[[Saved], Any],
        attended: bool, estimate: Estimate | None = None,
    ) -> None:  # fmt: skip
        """Takes over what is `held`, such as the lock, unless the input is refused."""
        self.run, self.estimate, self._kind, self._attended = run, estimate, kind, attended
        self.waiting: Waiting | None = None
        self.began = time.time() - run.seconds  # as if the run had never stood still
        self._graph = held.enter_context(opened(run, kind, to_write=True))
        given = choose_input(before := self._read())
        self._events: dict[object, tuple[int, Event | Asked]] = {}  # numbered, and in that order
        self._count = 0
        self._changed, self._cancel, self._answers = threading.Condition(), Cancel(), SimpleQueue()
        self._emit(*replay(before, with_ending=given is None))
        if given is not None or not before.ended:
            run.status, run.error, run.needs = "running", None, None
        run.save()
        self._outcome = spawn(partial(self._live, given, held.pop_all()))
        self._outcome.add_done_callback(lambda _: self._emit())

    @property
    def done(self) -> bool:
        return self._outcome.done()

    def events(self) -> Iterator[Event | Asked]:
        """From the run's beginning until the job stops, for any number of watchers."""
        seen = 0
        while not self.done or seen < self._count:
            with self._changed:
                if seen == self._count and not self.done:
                    self._changed.wait(0.2)  # on Windows an endless wait ignores Ctrl-C
            new, seen = self.since(seen)
            yield from new

    def since(self, seen: int) -> tuple[list[Event | Asked], int]:
        """What is new, without waiting, and the `seen` for next time. Only the latest of a draft is kept."""
        with self._changed:
            new = takewhile(lambda numbered: numbered[0] > seen, reversed(self._events.values()))
            return [event for _, event in new][::-1], self._count

    def answer(self, text: str | None) -> None:
        """None stops the job, and leaves the run waiting."""
        with self._changed:
            if not self.waiting:
                raise InputError(f"Run {self.run.id} is not waiting for anyone. Answer when it asks.")
            self.waiting = None
        self._answers.put(text)

    def cancel(self) -> None:
        self._cancel.set()
        self._answers.put(None)

    def wait(self) -> Saved:
        """The run as it stands once its lock is free. A failure is in its status, and is not raised."""
        return self._outcome.result()

    def _live(self, given: Any, held: ExitStack) -> Saved:
        run, result = self.run, None
        with held:
            try:
                result = self._drive(given) if run.status == "running" else None
            except Cancelled:
                run.status, self.waiting = "interrupted", None
            except Exception as error:
                refused = isinstance(error, InputError) and not self._read().usage["calls"]
                if refused or os.environ.get("CONVENER_DEBUG"):
                    raise
                cause = cannot_save(error) if isinstance(error, sqlite3.OperationalError) else error
                run.status, run.error = "failed", self._kind.services.settings.redact(describe(cause))
                run.needs = cause.field if isinstance(cause, RunError) else None
            result = result or self._read()
            run.stop_reason, run.usage = listed_reason(result), dict(result.usage)
            try:
                run.save()
            except RunError:
                if run.status != "failed":  # else the disk is the cause, and has been named
                    raise
            return result

    def _drive(self, given: Any) -> Saved:
        while True:
            self._stream(given)
            result = self._read()
            self.run.status = "waiting" if result.waiting else "finished"
            if not (result.waiting and self._attended):
                return result
            self.run.save()
            self.waiting = result.waiting
            self._emit({"event": "asked", "waiting": result.waiting})
            answer = self._answers.get()
            self._cancel.check()
            if answer is None:
                return result
            given, self.run.status = Command(resume=answer), "running"
            self.run.save()

    def _stream(self, given: Any) -> None:
        """In a further thread, so that a cancelled run stops whatever it is blocked on."""

        def work() -> None:
            current_cancel.set(self._cancel)
            events: Any = self._graph.stream(given, thread(self.run), stream_mode="custom", durability="sync")
            for event in events:
                self._emit(event)

        started, running = time.monotonic(), spawn(work)
        try:
            self._cancel.run(running.result)
        finally:
            wait([running], WINDING_DOWN)
            self.run.seconds += time.monotonic() - started

    def _emit(self, *events: Event | Asked) -> None:
        with self._changed:
            for event in events:
                self._count += 1
                key = _draft_of(event) or self._count
                self._events.pop(key, None)
                self._events[key] = self._count, event
            self._changed.notify_all()

    def _read(self) -> Saved:
        return read(self.run, self._kind, self._graph)


def listed_reason(saved: Saved) -> str | None:
    """A list of runs opens no checkpoint, so a run's record has to tell a table with gaps from a whole one."""
    is_done = saved.run.kind == "extract" and saved.state.stop_reason == "done"
    return "partial" if is_done and any(map(shortfall, saved.state.extracted)) else saved.state.stop_reason


def _draft_of(event: Event | Asked) -> object:
    if event["event"] == "draft":
        return event["speaker"], event["task"]
    return "answer" if event["event"] == "writing" else None
