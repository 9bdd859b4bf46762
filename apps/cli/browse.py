"""Looking at what is stored, and removing it."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...runs import store
from ...services.settings import Settings, home, public_url
from ...state.errors import InputError, RunError
from ..views import wording

if TYPE_CHECKING:
    from ...services.retrieval import Memories

FORMATS = {".html": "html", ".htm": "html", ".md": "md"}


def list_runs(as_json: bool) -> None:
    runs, problems = store.all_runs()
    for problem in problems:
        print(wording.safe(problem), file=sys.stderr)
    if as_json:
        names = ("kind", "subject", "model", "status", "stop_reason", "created", "usage")
        print(
            wording.json_text(
                [{"run": run.id} | {name: getattr(run, name) for name in names} for run in runs]
            )
        )
    elif not runs:
        print('There are no runs yet. Start one: convener panel "YOUR QUESTION"')
    else:
        started = [f"{datetime.fromisoformat(run.created).astimezone():%Y-%m-%d %H:%M}" for run in runs]
        rows = [
            [run.id, run.kind, run.status, when, run.subject] for run, when in zip(runs, started, strict=True)
        ]
        _print_table(["run", "kind", "status", "started", "topic or objective"], rows)


def show_run(name: str, as_json: bool) -> None:
    run = store.find(name)
    from ...runs import saved
    from ...runs.replay import replay
    from .terminal import Terminal

    result = saved.read(run)
    if as_json:
        print(wording.json_text(result.document))
        return
    with Terminal(live=False) as view:
        view.begin(run, run.input)
        for event in replay(result):
            view.show(event)
        view.end(run, result.waiting)


def export_run(name: str, form: str | None, output: Path | None, with_notes: bool) -> None:
    run = store.find(name)
    form = form or FORMATS.get(output.suffix.lower() if output else "", "json")
    if with_notes and form == "json":
        raise InputError("The JSON document never holds notes. With --with-notes, use --format html or md.")
    from ...runs import saved

    result = saved.read(run)
    if form == "json":
        text = wording.json_text(result.document) + "\n"
    else:
        from ..views import export

        text = export.render(result, form, with_notes)
    if not output:
        sys.stdout.write(text)
        return
    try:
        output.write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {output} ({error.strerror}). Choose another --output.") from None
    print(f"Wrote {wording.safe(str(output))}", file=sys.stderr)


def delete_run(name: str) -> None:
    run = store.find(name)
    with run.driving():
        if run.qdrant_url:
            _forget_on_server(run)
        run.delete()
    print(f"Deleted run {run.id}.")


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


def _qdrant_settings() -> Settings:
    return Settings.read({"CONVENER_MODEL": "local", "CONVENER_EMBEDDINGS": "local"})


def _memories() -> "Memories":
    from ...services.retrieval import Memories, connect

    settings = _qdrant_settings()
    return Memories(connect(settings) if settings.qdrant_url else None, home())


def _forget_on_server(run: store.Run) -> None:
    from ...services.retrieval import connect, forget

    settings = _qdrant_settings()
    try:
        if public_url(settings.qdrant_url or "") != run.qdrant_url:
            raise RunError("QDRANT_URL does not name that server now.")
        forget(connect(settings), run.id)
    except RunError as error:
        print(wording.safe(f"The points of run {run.id} stay on {run.qdrant_url}. {error}"), file=sys.stderr)


def _print_table(header: list[str], rows: list[list[Any]]) -> None:
    cells = [header, *([" ".join(wording.safe(str(cell)).split()) for cell in row] for row in rows)]
    widths = [max(len(row[at]) for row in cells) for at in range(len(header) - 1)]
    for *first, last in cells:
        print(*map(str.ljust, first, widths), last if len(last) <= 70 else f"{last[:69]}…", sep="  ")
