"""Looking at what is stored, and removing it."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...runs import Run, all_runs, delete, load
from ...services.settings import Settings, home
from ...services.text import safe
from ...state.errors import InputError, RunError
from ..views import wording
from . import output

if TYPE_CHECKING:
    from ...services.retrieval import Memories


def list_runs(as_json: bool) -> None:
    found, problems = all_runs()
    for problem in problems:
        _aside(problem)
    if as_json:
        print(wording.json_text([*map(_record, found)]))
    elif found:
        _print_table(["run", "kind", "status", "started", "topic or objective"], [*map(_row, found)])
    else:
        print('There are no runs yet. Start one: convener panel "YOUR QUESTION"')


def _record(run: Run) -> dict[str, Any]:
    names = ("kind", "subject", "model", "status", "stop_reason", "created", "usage")
    return {"run": run.id} | {name: getattr(run, name) for name in names}


def _row(run: Run) -> list[str]:
    started = datetime.fromisoformat(run.created).astimezone()
    return [run.id, run.kind, wording.standing(run), f"{started:%Y-%m-%d %H:%M}", run.subject]


def show_run(name: str, as_json: bool) -> None:
    result = load(name)
    if as_json:
        print(wording.json_text(result.document))
        return
    from ...runs.replay import replay
    from .terminal import Terminal

    with Terminal(live=False) as view:
        view.recount(result, replay(result, with_ending=False))
        view.end(result)


def export_run(name: str, format: str | None, path: Path | None, with_notes: bool) -> None:
    table = path if path and not format and path.suffix.lower() in output.TABLES else None
    format = format or output.FORMATS.get(path.suffix.lower() if path else "", "json")
    if with_notes and format == "json" and not table:
        raise InputError("The JSON document never holds notes. With --with-notes, use --format html or md.")
    if format == "docx" and not path and sys.stdout.isatty():
        raise InputError("A Word file cannot be shown in a terminal. Add --output run.docx.")
    if path:
        output.check(path)
    result = load(name)
    if path:
        output.spare_documents(path, result)
    from ..views.export import render

    try:
        data = output.content(result, table, _aside) if table else render(result, format, with_notes)
    except RunError as error:
        raise InputError(f"{path} was not written, as {error}. Choose .md, .html or .docx.") from None
    if path:
        output.write(path, data)
        _aside(f"Wrote {path}" + " as JSON" * (format == "json" and not table))
    elif format == "docx":
        sys.stdout.buffer.write(data)
    else:
        sys.stdout.write(data.decode())


def delete_run(name: str) -> None:
    print(f"Deleted run {delete(name, _aside)}.")


def list_memories(as_json: bool) -> None:
    found = _memories().all()
    if as_json:
        print(wording.json_text(found))
    elif found:
        _print_table(["memory", "results", "embedder"], [list(memory.values()) for memory in found])
    else:
        print("There are no memories yet. Name one: convener tasks OBJECTIVE --memory NAME")


def clear_memory(name: str) -> None:
    _memories().clear(name)
    print(f'Cleared the memory "{safe(name)}".')


def _memories() -> "Memories":
    from ...services.retrieval import Memories, connect

    settings = Settings.for_storage()
    return Memories(connect(settings) if settings.qdrant_url else None, home())


def _aside(text: str) -> None:
    print(safe(text), file=sys.stderr)


def _print_table(header: list[str], rows: list[list[Any]]) -> None:
    cells = [header, *([" ".join(safe(str(cell)).split()) for cell in row] for row in rows)]
    widths = [max(len(row[at]) for row in cells) for at in range(len(header) - 1)]
    for *first, last in cells:
        print(*map(str.ljust, first, widths), last if len(last) <= 70 else f"{last[:69]}…", sep="  ")
