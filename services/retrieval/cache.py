"""Vectors by content and embedder, so that no text is paid for twice and no checkpoint has to hold them.

On disk each run has its own rows, which go when it is deleted. Any run may read them until then.
"""

import math
import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import Any

from ...state.errors import RunError
from ..budget import Account
from .embedder import BATCH, Embedder

FILE = "vectors.sqlite"
IN_MEMORY, ON_DISK = 10_000, 50_000  # vectors; the oldest go first
PATIENCE = 3  # seconds
SETUP = """
PRAGMA secure_delete = ON;
DROP TABLE IF EXISTS vectors; -- its rows name no run, so nothing could delete them
CREATE TABLE IF NOT EXISTS run_vectors (key BLOB, run TEXT, vector TEXT NOT NULL, PRIMARY KEY (key, run));
"""


class VectorCache:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._file = embedder.home and embedder.home / FILE
        self._memory: OrderedDict[bytes, str] = OrderedDict()
        self._busy: dict[bytes, threading.Event] = {}
        self._lock = threading.Lock()

    def vectors(self, texts: Sequence[str], account: Account, run_id: str, needed: int) -> list[str]:
        """Of the first `needed` texts, and of as many more as a few seconds give. The others get ""."""
        origin = self._embedder.origin
        keys = [sha256(f"{origin}\n{text}".encode("utf-8", "replace")).digest() for text in texts]
        wanted = dict(zip(keys, texts, strict=True))
        with self._lock:
            found = {key: self._memory[key] for key in wanted if key in self._memory}
        found |= self._read([key for key in wanted if key not in found], account)
        self._write(found, run_id, account)
        missing = [key for key in wanted if key not in found]
        total, first, deadline = len(missing), {*keys[:needed]}, math.inf

        def report(done: int) -> None:
            account.emit({"event": "working", "text": "Searching documents", "done": done, "total": total})

        while missing and (missing[0] in first or time.monotonic() < deadline):
            more = self._advance(missing, wanted, account)
            self._write(more, run_id, account)
            found |= more
            deadline = min(deadline, time.monotonic() + PATIENCE)  # the embedder has loaded by now
            missing = [key for key in missing if key not in found]
            if total > BATCH:
                report(total - len(missing))
        if missing:
            report(total)
        if len(set(map(len, found.values()))) > 1:
            with self._lock:
                self._memory.clear()
            self._execute("DELETE FROM run_vectors", [()], account)
            raise RunError(
                f"The embedder {self._embedder.name} now gives vectors of another width. "
                "The cached ones are dropped, so try again."
            )
        return [found.get(key, "") for key in keys]

    def _advance(self, missing: list[bytes], texts: dict[bytes, str], account: Account) -> dict[bytes, str]:
        """Embed one batch that no other thread has in hand, or else wait for that thread."""
        done = threading.Event()
        with self._lock:
            if found := {key: self._memory[key] for key in missing if key in self._memory}:
                return found
            mine = [key for key in missing if key not in self._busy][:BATCH]
            self._busy |= dict.fromkeys(mine, done)
            other = self._busy[missing[0]]
        if not mine:
            account.cancel.run(other.wait)
            return {}
        try:
            found = dict(zip(mine, self._embedder.batch([texts[key] for key in mine], account), strict=True))
            return found
        finally:
            with self._lock:
                self._memory |= found
                while len(self._memory) > IN_MEMORY:
                    self._memory.popitem(last=False)
                for key in mine:
                    del self._busy[key]
            done.set()

    def _read(self, keys: list[bytes], account: Account) -> dict[bytes, str]:
        query = "SELECT key, vector FROM run_vectors WHERE key = ? LIMIT 1"
        return dict(self._execute(query, [(key,) for key in keys], account))

    def _write(self, vectors: dict[bytes, str], run_id: str, account: Account) -> None:
        rows = [(key, run_id, vector) for key, vector in vectors.items()]
        self._execute("INSERT OR IGNORE INTO run_vectors VALUES (?, ?, ?)", rows, account)
        trim = "DELETE FROM run_vectors WHERE rowid <= (SELECT max(rowid) FROM run_vectors) - ?"
        self._execute(trim, [(ON_DISK,)], account)

    def _execute(self, sql: str, each: Sequence[tuple[Any, ...]], account: Account) -> list[Any]:
        """Once for each of the parameters. A cache's fault must not stop a run."""
        try:
            return _transact(self._file, sql, each) if self._file else []
        except (OSError, sqlite3.Error) as error:
            account.warn(
                f"Vectors are not kept for later runs ({getattr(error, 'strerror', None) or error}). "
                f"Delete {FILE} in CONVENER_HOME, or make room there."
            )
            return []


def forget_vectors(home: Path, run_id: str) -> None:
    try:
        if (home / FILE).exists():
            _transact(home / FILE, "DELETE FROM run_vectors WHERE run = ?", [(run_id,)])
    except sqlite3.Error as error:
        raise RunError(
            f"The vectors of run {run_id} stay in {home / FILE} ({error}). Delete that file."
        ) from error


def _transact(file: Path, sql: str, each: Sequence[tuple[Any, ...]]) -> list[Any]:
    if not file.exists():
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        file.touch(0o600)
    with closing(sqlite3.connect(file, timeout=30)) as disk, disk:
        disk.executescript(SETUP)
        return [row for parameters in each for row in disk.execute(sql, parameters)]
