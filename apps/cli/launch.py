"""Starting or resuming a run, and following it in the terminal."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from ...runs import Options, Request, estimate, resume, start
from ...services.readers import load
from ...state.inputs import Caps
from ..views import wording
from .request import options_of
from .terminal import Terminal

if TYPE_CHECKING:
    from ...runs.job import Job

EXIT = {"finished": 0, "failed": 1, "waiting": 3, "interrupted": 130}


def start_run(request: Request, options: Options, flags: Mapping[str, Any]) -> int:
    with Terminal(stderr=flags["json"]) as view:
        if paths := [*filter(None, [flags.get("critique")]), *(flags["docs"] or [])]:
            options.settings()  # a bad one is refused before the documents are read
            documents = load(paths, view.show, request.warnings.append)
            request.input.setdefault("documents", []).extend(documents)
            if flags.get("critique"):
                request.input["under_review"] = documents[0]["name"]
        for warning in request.warnings:
            view.show({"event": "warning", "text": warning})
        if not flags["estimate"]:
            return _follow(partial(start, request, options), view, flags["json"])
        run, figures = estimate(request, options)
        print(wording.json_text(figures)) if flags["json"] else view.estimate(run, figures)
        return 0


def resume_run(flags: Mapping[str, Any]) -> int:
    caps = {name: flags.get(name) for name in Caps.model_fields}
    options, warnings = options_of(flags), []
    with Terminal(stderr=flags["json"]) as view:
        documents = load(flags["docs"], view.show, warnings.append) if flags["docs"] else []
        for warning in warnings:
            view.show({"event": "warning", "text": warning})
        begin = partial(
            resume, flags["run"], options, say=flags["say"], caps=caps, documents=documents, warnings=warnings
        )
        return _follow(begin, view, flags["json"])


def _follow(begin: Callable[..., "Job"], view: Terminal, as_json: bool) -> int:
    try:
        job = begin(attended=bool(sys.stdin and sys.stdin.isatty()), announce=view.begin)
    except KeyboardInterrupt:  # as while the engine loads
        if view.run:
            print(f"Interrupted. To go on: convener resume {view.run.id}", file=sys.stderr)
        raise
    try:
        if job.estimate:
            view.say(wording.forecast(job.estimate), "dim")
        for event in job.events():
            job.answer(view.ask(event["waiting"])) if event["event"] == "asked" else view.show(event)
    except KeyboardInterrupt:
        pass
    finally:
        job.cancel()
        with suppress(KeyboardInterrupt):  # an impatient second one
            job.wait()
    saved = job.wait()
    view.end(job.run, saved.waiting)
    if as_json:
        print(wording.json_text(saved.document), flush=True)
    return EXIT[job.run.status]
