"""Starting or resuming a run, and following it in the terminal."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from ...runs import Options, Request, estimate, find, load, resume, start
from ...state.errors import InputError
from ...state.inputs import Caps
from ..views import wording
from . import output
from .documents import add_documents, changes
from .request import options_of
from .terminal import Terminal

if TYPE_CHECKING:
    from ...runs.job import Job

EXIT = {"finished": 0, "failed": 1, "waiting": 3, "interrupted": 130}


def start_run(request: Request, options: Options, flags: Mapping[str, Any]) -> int:
    path, form = flags["output"], _checked_output(flags)
    # An extraction's spreadsheet is its table, and not its answer.
    if form and not (request.kind == "extract" and path.suffix.lower() in output.TABLES):
        request.input.setdefault("form", form)
    with Terminal(stderr=flags["json"]) as view:
        if flags["docs"] or flags.get("critique"):
            options.settings()  # a bad one is refused before the documents are read
            add_documents(request, flags["docs"] or [], flags.get("critique"), view.show)
        for warning in request.warnings:
            view.warn(warning)
        if not flags["estimate"]:
            return _follow(partial(start, request, options), view, flags)
        _, figures = estimate(request, options, view.introduce)
        if flags["json"]:
            print(wording.json_text(figures))
        else:
            view.estimate(figures)
        return 0


def resume_run(flags: Mapping[str, Any]) -> int:
    caps = {name: flags.get(name) for name in Caps.model_fields}
    options, paths = options_of(flags), flags["docs"] or []
    _checked_output(flags)
    run = find(flags["run"])  # before the documents are read
    more = Request(run.kind, {})
    for flag, field in (("column", "columns"), ("limit", "limit")):
        if flags[flag] and run.kind != "extract":
            raise InputError(f"--{flag} does not apply to a {run.kind} run. Leave it out.")
        if flags[flag]:
            more.input[field] = flags[flag]
    if run.paths or (flags["output"] and flags["output"].exists()):
        saved = load(run.id)
        more.warnings += changes(saved, paths)
        if flags["output"]:
            output.spare_documents(flags["output"], saved)
    with Terminal(stderr=flags["json"]) as view:
        if paths:
            add_documents(more, paths, None, view.show)
        for warning in more.warnings:
            view.warn(warning)
        return _follow(partial(resume, run.id, options, say=flags["say"], caps=caps, more=more), view, flags)


def _checked_output(flags: Mapping[str, Any]) -> str | None:
    """The form that the answer must have."""
    if not (path := flags["output"]):
        return None
    output.check(path, [flags.get("file"), flags.get("critique"), flags.get("mcp"), *(flags["docs"] or [])])
    return output.form_of(path)


def _follow(begin: Callable[..., "Job"], view: Terminal, flags: Mapping[str, Any]) -> int:
    path = flags["output"]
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
            if event["event"] == "asked":
                job.answer(view.ask(event["waiting"]))
            else:
                view.show(event)
    except KeyboardInterrupt:
        pass
    finally:
        job.cancel()
        with suppress(KeyboardInterrupt):  # an impatient second one
            job.wait()
    saved = job.wait()
    view.end(saved, f" --output {output.quoted(path)}" if path else "")
    if flags["json"]:
        print(wording.json_text(saved.document), flush=True)
    if path and job.run.status == "finished":
        output.save_answer(saved, path, view.warn)
        view.say(f"Wrote {path}")
    return EXIT[job.run.status]
