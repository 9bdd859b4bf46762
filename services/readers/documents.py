"""Files and folders to the graphs' `documents` input."""

import os
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple

from ...state import limits
from ...state.errors import InputError
from ...state.events import Emit
from ..tables import doubts
from ..text import clip
from .files import LeaveOut, Warn, read_bytes
from .folders import IGNORED, walk
from .formats import Reading, most_bytes, parse, reader, refused
from .workers import Lost, Progress, Workers

MOST_WORKERS = 16


class File(NamedTuple):
    path: Path
    name: str
    was_named: bool
    objection: str


def load(
    paths: Sequence[Path], emit: Emit, warn: Warn, *, leave_out: LeaveOut = lambda name, why: None
) -> list[dict[str, Any]]:
    """A file that was named must be readable. One in a folder that is not is named in a warning."""
    files, steps = _files(paths, warn), deque[tuple[str, int, int]](maxlen=100)

    def read(file: File) -> Reading:
        if file.objection:
            return Reading(refusal=file.objection)
        try:
            data = read_bytes(file.path, most_bytes(str(file.path)))
        except InputError as error:
            return refused(str(file.path), error)
        return _read(workers, file.name, data, file.was_named, lambda *step: steps.append((file.name, *step)))

    def show_progress() -> None:
        while steps:
            what, done, total = steps.popleft()
            emit({"event": "working", "text": f"Reading {what}", "done": done, "total": total})

    documents: list[dict[str, Any]] = []
    refusals, characters = [], {"documents": 0, "tables": 0}
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_WORKERS))
    try:
        with Workers() as workers:
            futures = [threads.submit(read, file) for file in files]
            for done, (file, future) in enumerate(zip(files, futures, strict=True), 1):
                while wait([future], 0.1).not_done:
                    show_progress()
                if (reading := future.result()).refusal:
                    leave_out(file.name, reading.refusal)
                    refusals.append(f"{file.path}: {reading.refusal}")
                    if file.was_named:
                        raise InputError(refusals[-1])
                    if reading.refusal != IGNORED:
                        warn(f"Left out {refusals[-1]}")
                documents += _reported(reading, warn, leave_out)
                _count(reading, characters)
                steps.append(("documents", done, len(files)))
                show_progress()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    if ignored := [str(file.path) for file in files if file.objection == IGNORED]:
        warn(f"Left out what a .gitignore lists: {clip(', '.join(ignored), 400)}.")
    if not documents and refusals:
        more = f" {len(refusals) - 1:,} more were left out too." if refusals[1:] else ""
        raise InputError(f"No file could be read. {refusals[0]}{more}")
    if not documents:
        raise InputError(
            f"{', '.join(map(str, paths))}: there is no file, or only hidden ones. Check --docs."
        )
    return documents


def read_data(
    name: str, data: bytes, warn: Warn, *, leave_out: LeaveOut = lambda name, why: None
) -> list[dict[str, Any]]:
    """The documents in a file of this name and content. A key or a secret is refused."""
    with Workers() as workers:
        reading = _read(workers, name, data, False, lambda done, total: None)
    if reading.refusal:
        leave_out(name, reading.refusal)
        raise InputError(f"{name}: {reading.refusal}")
    return _reported(reading, warn, leave_out)


def _files(paths: Sequence[Path], warn: Warn) -> list[File]:
    found: dict[str, File] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Check --docs.")
        if not path.is_dir():  # also when a folder has already given it, or left it out
            found[os.path.realpath(path)] = File(path, path.name, True, "")
            continue
        for file, why in walk(path, warn):
            place = os.path.join(os.path.realpath(file.parent), file.name) if why else os.path.realpath(file)  # noqa: PTH118
            if place not in found or (found[place].objection and not why):
                found[place] = File(file, file.relative_to(path).as_posix(), False, why)
    named: dict[str, File] = {}
    for file in found.values():
        name = file.path.absolute().as_posix() if file.path.as_posix() in named else file.path.as_posix()
        name = name if file.name in named else file.name
        named[name] = file._replace(name=os.fsencode(name).decode("utf-8", "replace"))
    return list(named.values())


def _read(workers: Workers, name: str, data: bytes, was_named: bool, progress: Progress) -> Reading:
    if not reader(name, data):  # plain text takes less time to read than to send
        return parse(name, data, was_named, progress)
    try:
        return workers.call(parse, name, data, was_named, progress=progress)
    except Lost as how:
        return Reading(refusal=f"it cannot be read (its reader {how}). Save it again, or give a part of it.")


def _reported(reading: Reading, warn: Warn, leave_out: LeaveOut) -> list[dict[str, Any]]:
    for warning in dict.fromkeys(reading.warnings):
        warn(warning)
    for document in reading.documents:
        for doubt in doubts(document):
            warn(doubt)
    for name, why in reading.unread:
        leave_out(name, why)
        warn(f"Left out {name}: {why}")
    return reading.documents


def _count(reading: Reading, characters: dict[str, int]) -> None:
    for document in reading.documents:
        kind, most = (
            ("tables", limits.TABLE_TEXT)
            if limits.is_table(document)
            else ("documents", limits.DOCUMENT_TEXT)
        )
        characters[kind] += len(document["text"])
        if characters[kind] > most:
            raise InputError(f"The {kind} hold over {most:,} characters. Give fewer.")
