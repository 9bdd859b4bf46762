"""Vectors by content and embedder, so that no text is paid for twice and no checkpoint has to hold them."""

import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

from ...state.errors import RunError
from ..budget import Account
from .embedder import BATCH, Embedder

IN_MEMORY, ON_DISK = 10_000, 50_000  # vectors; the oldest go first


class VectorCache:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._file = embedder.home and embedder.home / "vectors.sqlite"
        self._memory: OrderedDict[bytes, str] = OrderedDict()
        self._busy: dict[bytes, threading.Event] = {}
        self._lock = threading.Lock()

    def vectors(self, texts: Sequence[str], account: Account, label: str) -> list[str]:
        """Raises OutOfBudget before it spends anything, if the budget cannot pay for all that is missing."""
        origin = self._embedder.origin
        keys = [sha256(f"{origin}\n{text}".encode("utf-8", "replace")).digest() for text in texts]
        wanted = dict(zip(keys, texts, strict=True))
        with self._lock:
            found = {key: self._memory[key] for key in wanted if key in self._memory}
        found |= self._read([key for key in wanted if key not in found], account)
        missing = [key for key in wanted if key not in found]
        total = len(missing)
        while missing:
            found |= self._advance(missing, wanted, account)
            missing = [key for key in missing if key not in found]
            if total > BATCH:
                account.emit(
                    {"event": "working", "text": label, "done": total - len(missing), "total": total}
                )
        if len(set(map(len, found.values()))) > 1:
            with self._lock:
                self._memory.clear()
            with self._open(account) as disk:
                disk.execute("DELETE FROM vectors")
            raise RunError(
                f"The embedder {self._embedder.name} now gives vectors of another width. "
                "The cached ones are dropped, so try again."
            )
        return [found[key] for key in keys]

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
            self._write(found, account)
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
        found: dict[bytes, str] = {}
        with self._open(account) as disk:
            for key in keys:
                found.update(disk.execute("SELECT key, vector FROM vectors WHERE key = ?", [key]))
        return found

    def _write(self, vectors: dict[bytes, str], account: Account) -> None:
        with self._open(account) as disk:
            disk.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
            disk.execute("DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [ON_DISK])

    @contextmanager
    def _open(self, account: Account) -> Iterator[sqlite3.Connection]:
        """Without a file that works, an empty database stands in: a cache's fault must not stop a run."""
        try:
            disk = _connect(self._file)
        except (OSError, sqlite3.Error) as error:
            self._warn(error, account)
            disk = _connect(None)
        try:
            with closing(disk), disk:
                yield disk
        except sqlite3.Error as error:
            self._warn(error, account)

    def _warn(self, error: Exception, account: Account) -> None:
        account.warn(
            f"Vectors are not kept for later runs ({getattr(error, 'strerror', None) or error}). "
            "Delete vectors.sqlite in CONVENER_HOME, or make room there."
        )


def _connect(file: Path | None) -> sqlite3.Connection:
    if file and not file.exists():
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        file.touch(0o600)
    disk = sqlite3.connect(file or ":memory:", timeout=30)
    try:
        disk.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector TEXT NOT NULL)")
    except sqlite3.Error:
        disk.close()
        raise
    return disk
