"""Looking at what is stored, and removing it."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...runs import all_runs, delete, load
from ...services.settings import Settings, home
from ...state.errors import InputError
from ..views import wording

if TYPE_CHECKING:
    from ...services.retrieval import Memories

FORMATS = {".html": "html", ".htm": "html", ".md": "md"}


def list_runs(as_json: bool) -> None:
    found, problems = all_runs()
    for problem in problems:
        _aside(problem)
    if as_json:
        names = ("kind", "subject", "model", "status", "stop_reason", "created", "usage")
        listed = [{"run": run.id} | {name: getattr(run, name) for name in names} for run in found]
        print(wording.json_text(listed))
    elif found:
        when = {run.id: f"{datetime.fromisoformat(run.created).astimezone():%Y-%m-%d %H:%M}" for run in found}
        rows = [[run.id, run.kind, run.status, when[run.id], run.subject] for run in found]
        _print_table(["run", "kind", "status", "started", "topic or objective"], rows)
    else:
        print('There are no runs yet. Start one: convener panel "YOUR QUESTION"')


def show_run(name: str, as_json: bool) -> None:
    result = load(name)
    if as_json:
        print(wording.json_text(result.document))
        return
    from ...runs.replay import replay
    from .terminal import Terminal

    with Terminal(live=False) as view:
        view.begin(result.run, result.run.input)
        for event in replay(result):
            view.show(event)
        view.end(result.run, result.waiting)


def export_run(name: str, form: str | None, output: Path | None, with_notes: bool) -> None:
    form = form or FORMATS.get(output.suffix.lower() if output else "", "json")
    if with_notes and form == "json":
        raise InputError("The JSON document never holds notes. With --with-notes, use --format html or md.")
    result = load(name)
    if form == "json":
        text = wording.json_text(result.document) + "\n"
    else:
        from ..views import export

        text = export.render(result, form, with_notes).decode()
    if not output:
        sys.stdout.write(text)
        return
    try:
        output.write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {output} ({error.strerror}). Choose another --output.") from None
    _aside(f"Wrote {output}")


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
    print(f'Cleared the memory "{wording.safe(name)}".')


def _memories() -> "Memories":
    from ...services.retrieval import Memories, connect

    settings = Settings.read({"CONVENER_MODEL": "local", "CONVENER_EMBEDDINGS": "local"})
    return Memories(connect(settings) if settings.qdrant_url else None, home())


def _aside(text: str) -> None:
    print(wording.safe(text), file=sys.stderr)


def _print_table(header: list[str], rows: list[list[Any]]) -> None:
    cells = [header, *([" ".join(wording.safe(str(cell)).split()) for cell in row] for row in rows)]
    widths = [max(len(row[at]) for row in cells) for at in range(len(header) - 1)]
    for *first, last in cells:
        print(*map(str.ljust, first, widths), last if len(last) <= 70 else f"{last[:69]}…", sep="  ")
