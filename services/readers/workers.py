"""Parsers run in processes of their own: on all cores, and so that a crash or a hang costs one file.

multiprocessing would run a caller's script again in each child, or fork a process that has threads.
"""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, cast

from ...state import limits

IDLE_SECONDS = 20  # then a worker is given no more work; it ends by itself a little later
START = f"import pickle, sys; sys.path = pickle.load(sys.stdin.buffer); from {__name__} import serve; serve()"

Progress = Callable[[int, int], None]


class Lost(Exception):
    """The process ended before its work did. The message says how."""


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("CONVENER_DEBUG") else subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        self.heard, self.setting = time.monotonic(), _setting()
        _send(self.process.stdin, sys.path)

    def end(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


_idle: list[_Worker] = []


def _setting() -> object:
    """What a worker takes from its parent when it starts."""
    return os.getpid(), os.getcwd(), dict(os.environ)  # noqa: PTH109


def _take() -> _Worker:
    with suppress(IndexError):
        while worker := _idle.pop():
            is_fresh = time.monotonic() - worker.heard < IDLE_SECONDS and worker.setting == _setting()
            if is_fresh and worker.process.poll() is None:
                return worker
            worker.end()
    return _Worker()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _idle.pop().end()


class Workers:
    """For any number of threads. Leaving it ends the work that is still going on."""

    def __init__(self) -> None:
        self._busy: set[_Worker] = set()
        self._lock = threading.Lock()
        self._is_open = True

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._is_open = False
            for worker in self._busy:
                worker.process.kill()

    def call(self, function: Callable[..., Any], *arguments: Any, progress: Progress) -> Any:
        """The function's last argument is `progress`. It must report or return within READING_SECONDS."""
        with self._lock:
            if not self._is_open:
                raise Lost("was stopped")
            self._busy.add(worker := _take())
        try:
            worker.heard = time.monotonic()
            _send(worker.process.stdin, (function, arguments, limits.READING_SECONDS))
            while True:
                is_done, value = pickle.load(cast(IO[bytes], worker.process.stdout))
                worker.heard = time.monotonic()
                if is_done:
                    break
                progress(*value)
        except (EOFError, OSError, pickle.UnpicklingError):
            worker.end()
            is_late = time.monotonic() - worker.heard >= limits.READING_SECONDS
            raise Lost(
                f"got no further in {limits.READING_SECONDS} seconds" if is_late else "crashed"
            ) from None
        with self._lock:
            self._busy.remove(worker)
            _idle.append(worker)
        return value


def _send(pipe: Any, message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a parser prints must not get among the replies

    def end_in(seconds: float) -> None:
        faulthandler.dump_traceback_later(seconds, exit=True)  # which works while C code holds the GIL

    def progress(done: int, total: int) -> None:
        _send(replies, (False, (done, total)))
        end_in(seconds)

    with suppress(EOFError):
        while True:
            function, arguments, seconds = pickle.load(sys.stdin.buffer)
            end_in(seconds)
            _send(replies, (True, function(*arguments, progress)))
            end_in(2 * IDLE_SECONDS)
