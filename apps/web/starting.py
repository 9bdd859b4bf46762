"""The first page's form: what it would use, where its text would go, and the run that it starts."""

from itertools import groupby
from typing import Any

from ... import runs
from ...runs.request import INPUTS, SUBJECTS
from ...runs.roles import council_seats
from ...state.errors import InputError
from ..hosting import Jobs
from ..views import wording
from . import forms
from .models import models_of
from .uploads import Upload, Uploads


def request_of(form: forms.Start, uploads: Uploads, jobs: Jobs) -> tuple[runs.Request, dict[str, str]]:
    """With the fields that are right, and the mistakes in the others."""
    try:
        (files, warnings), lost = uploads.get(form), {}
    except InputError as error:
        files, warnings, lost = {}, [], forms.mistakes_of(error)
    given, mistakes = forms.checked(INPUTS[form.kind], form.input | files)
    if (guests := given.get("guests")) and all(guest.get("human") for guest in guests):
        given.setdefault("propose_guests", not jobs.options.council)
    return runs.Request(form.kind, given, warnings), {**mistakes, **lost}


def preview(form: forms.Start, uploads: Uploads, jobs: Jobs) -> dict[str, Any]:
    """No mistake keeps the page from saying where the text goes. It asks before there is a question."""
    request, mistakes = request_of(form, uploads, jobs)
    request.input.setdefault(SUBJECTS[form.kind], "?")
    options = jobs.options_for(form.kind, guests := request.input.get("guests", []))
    seats = council_seats(options.council if form.kind == "panel" else ())
    run, settings = runs.Run(form.kind, "", models=seats | dict(options.models)), options.settings()
    reply: dict[str, Any] = {}
    try:
        run, figures = runs.estimate(request, options)
        reply = {} if mistakes else {"forecast": wording.forecast(figures)}
    except InputError as error:
        mistakes = {**forms.mistakes_of(error), **mistakes}
        run.model, run.embeddings, run.base_url = settings.model or "", settings.embeddings, settings.base_url
        run.web, run.mcp, run.qdrant_url = options.web, options.mcp and str(options.mcp), settings.qdrant_url
    seated = request.input | {"guests": [*guests, *({"name": name} for name in seats)]}
    return reply | {"mistakes": mistakes, "where": models_of(run, seated, settings)}


def start(form: forms.Start, uploads: Uploads, jobs: Jobs) -> str:
    request, mistakes = request_of(form, uploads, jobs)
    if mistakes:
        raise forms.Mistakes(preview(form, uploads, jobs)["mistakes"])
    return jobs.start(request, form.key)


def again(run_id: str, uploads: Uploads) -> dict[str, Any]:
    """A run's input as a form, with all the documents that it has by now as files that have been added."""
    saved = runs.load(run_id)
    given, seats = saved.run.input, council_seats(saved.run.council)
    if seats:
        given["guests"] = [guest for guest in given["guests"] if guest["name"] not in seats]
    documents, left_out = given.pop("documents", []), given.pop("left_out", [])
    if saved.state.setup:
        documents, left_out = saved.state.library, saved.state.omitted
    if saved.run.kind == "extract" and saved.state.setup:
        given |= {"columns": saved.state.setup.columns, "per": saved.state.setup.per}
    read = [Upload(name, [*parts]) for name, parts in groupby(documents, lambda document: document["name"])]
    unread = [Upload(each["name"], left_out=[each]) for each in left_out]
    return {"kind": saved.run.kind, "input": given, "files": [*map(uploads.keep, read + unread)]}
