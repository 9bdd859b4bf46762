"""The store of runs: a folder each under CONVENER_HOME, readable by its owner alone.

runs/ID/run.json            what `convener runs` lists; no engine is needed to read it
runs/ID/input.json.gz       the input, with the text of its documents
runs/ID/checkpoints.sqlite  LangGraph's checkpoints, which are the truth about the run
runs/ID/lock                held by the process that drives the run
"""

import gzip
import json
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, cast

from filelock import FileLock, Timeout

from ..services.settings import home
from ..state.errors import InputError, RunError

FORMAT = 3
Kind = Literal["panel", "tasks", "extract"]
Status = Literal["running", "waiting", "interrupted", "failed", "finished"]


class Damaged(InputError):
    """A file of a run cannot be read. The run can still be deleted."""


@dataclass
class Run:
    kind: Kind
    subject: str
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    model: str = ""
    embeddings: str = ""
    base_url: str | None = None  # with no password or query
    qdrant_url: str | None = None
    trusted: list[str] = field(default_factory=list)  # of those two, what no .env file chose
    web: bool = False
    mcp: str | None = None  # the file's path; its content may hold keys
    models: dict[str, str] = field(default_factory=dict)  # by role, or by a guest's name
    council: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # about the input's files
    paths: dict[str, float] = field(default_factory=dict)  # of those, with when each was read
    status: Status = "running"
    error: str | None = None
    needs: str | None = None  # the cap that must be raised before a failed run can go on
    stop_reason: str | None = None  # the graph's, or "partial" for an extraction that is done with failures
    usage: dict[str, Any] | None = None
    seconds: float = 0.0
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat())
    format: int = FORMAT

    @property
    def folder(self) -> Path:
        return home() / "runs" / self.id

    @property
    def database(self) -> Path:
        return self.folder / "checkpoints.sqlite"

    @property
    def input(self) -> dict[str, Any]:
        packed, plain = self.folder / "input.json.gz", self.folder / "input.json"
        return _read(plain if plain.exists() and not packed.exists() else packed)

    @contextmanager
    def created_with(self, given: dict[str, Any]) -> Iterator[None]:
        """Store the run, and drive it. One whose input is refused has called no model, and is not kept."""
        try:
            with _writing():
                for folder in (home(), self.folder.parent, self.folder):
                    folder.mkdir(0o700, parents=True, exist_ok=folder != self.folder)
                self.database.touch(0o600)  # SQLite gives its other files the same mode
            self.save_input(given)
        except RunError as error:
            raise InputError(str(error)) from None
        try:
            with self.driving():
                self.save()
                yield
        except InputError:
            self.delete()
            raise

    def save_input(self, given: dict[str, Any]) -> None:
        _write(self.folder / "input.json.gz", given)

    def save(self) -> None:
        _write(self.folder / "run.json", asdict(self))

    def delete(self) -> None:
        with _writing():
            (self.folder / "run.json").unlink(missing_ok=True)
            shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def driving(self) -> Iterator[None]:
        """The system frees the lock when its process dies, however that happens."""
        lock = self._lock()
        try:
            with _writing():
                lock.acquire(timeout=0.5)  # a listing holds it for an instant
        except Timeout:
            busy = f"Run {self.id} is running in another process. Wait for it, or stop it."
            raise InputError(busy) from None
        try:
            yield
        finally:
            lock.release()

    def is_driven(self) -> bool:
        try:
            with self._lock().acquire(timeout=0):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def _lock(self) -> FileLock:
        return FileLock(self.folder / "lock", mode=0o600, thread_local=False)


def ids() -> list[str]:
    return sorted(path.parent.name for path in (home() / "runs").glob("*/run.json"))


def load(run_id: str) -> Run:
    folder = home() / "runs" / run_id
    data = _read(folder / "run.json")
    if isinstance(data, dict) and isinstance(its := data.get("format"), int) and its > FORMAT:
        known = f"this convener reads up to {FORMAT}"
        raise InputError(f"Run {run_id} is in format {its}, and {known}. Upgrade it.")
    try:
        run = replace(Run(**cast(Any, data)), id=run_id)
    except TypeError:
        raise _damaged(folder / "run.json", "it is not the record of a run") from None
    if run.status == "running" and not run.is_driven():
        run.status = "interrupted"
    return run


def all_runs() -> tuple[list[Run], list[str]]:
    """The newest first, and what is wrong with those that cannot be read."""
    runs, problems = [], []
    for run_id in ids():
        try:
            runs.append(load(run_id))
        except InputError as error:
            problems.append(str(error))
    return sorted(runs, key=lambda run: run.created, reverse=True), problems


def find(name: str) -> Run:
    return load(id_of(name))


def id_of(name: str) -> str:
    """`name` is an id, a unique prefix of one, or `last`."""
    if name == "last":
        runs, problems = all_runs()
        if problems:
            raise InputError(f"The last run is not known, so name one by its id. {problems[0]}")
        if runs:
            return runs[0].id
    folders = sorted(path.name for path in (home() / "runs").glob("*/"))  # with those that lost their record
    matches = [run_id for run_id in folders if name and run_id.startswith(name.lower())]
    if len(matches) > 1:
        raise InputError(f'"{name}" fits several runs ({", ".join(matches[:5])}). Give more of the id.')
    if not matches:
        raise InputError(f'There is no run "{name}". See: convener runs')
    return matches[0]


def cannot_save(cause: object) -> RunError:
    cure = "Make room there, or set CONVENER_HOME to a writable folder."
    return RunError(f"Cannot save under {home()} ({cause}). {cure}")


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise
    except OSError as error:
        raise cannot_save(error.strerror) from error


def _damaged(path: Path, cause: object) -> Damaged:
    return Damaged(f"{path} is damaged ({cause}). Restore it, or: convener delete {path.parent.name}")


def _read(path: Path) -> Any:
    try:
        data = path.read_bytes()
        return json.loads(gzip.decompress(data) if path.suffix == ".gz" else data)
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise _damaged(path, error) from None


def _write(path: Path, data: Any) -> None:
    """Whole or not at all."""
    draft, text = path.with_suffix(".new"), json.dumps(data, ensure_ascii=False).encode()
    with _writing():
        draft.touch(0o600)
        with draft.open("wb") as file:
            file.write(gzip.compress(text, 1) if path.suffix == ".gz" else text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
