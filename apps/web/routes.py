"""The page's requests, each handed on to `runs`."""

import json
import os
import traceback
from collections.abc import Awaitable, Callable
from itertools import groupby
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from ... import runs
from ...runs.request import SUBJECTS
from ...runs.roles import council_seats
from ...services.readers import check_size
from ...state import limits
from ...state.errors import InputError
from ...state.fields import folded
from ..views import export, wording
from . import forms, sources
from .jobs import Jobs
from .models import models_of
from .uploads import Upload, Uploads
from .watching import Watcher

STATIC = Path(__file__).with_name("static")
# Not from `mimetypes`, which on Windows may call a script plain text.
TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
    "md": "text/markdown",
    "json": "application/json",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}
FORMATS = ("docx", "html", "md", "json")


class Routes:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._uploads = jobs, Uploads()

    def app(self) -> Starlette:
        table = {
            "GET /": self.static,
            "GET /runs": self.static,
            "GET /runs/{id}": self.static,
            "GET /static/{file}": self.static,
            "POST /api/uploads": self.upload,
            "POST /api/estimate": self.estimate,
            "GET /api/runs": self.listing,
            "POST /api/runs": self.start,
            "DELETE /api/runs/{id}": self.delete,
            "GET /api/runs/{id}/events": self.events,
            "GET /api/runs/{id}/export": self.export,
            "POST /api/runs/{id}/passage": self.passage,
            "POST /api/runs/{id}/stop": self.stop,
            "POST /api/runs/{id}/resume": self.resume,
            "POST /api/runs/{id}/again": self.again,
        }
        routes = ((*name.split(), handler) for name, handler in table.items())
        return Starlette(routes=[Route(path, _endpoint(how), methods=[verb]) for verb, path, how in routes])

    def static(self, request: Request, body: bytes) -> Response:
        name = request.path_params.get("file", "index.html")
        for file in STATIC.iterdir():
            if file.name == name:
                return Response(file.read_bytes(), media_type=TYPES[file.suffix[1:]])
        return Response(status_code=404)

    def upload(self, request: Request, body: bytes) -> Any:
        name = wording.safe(request.query_params.get("name", "")).strip()[: limits.NAME]
        return self._uploads.read(name or "document", body)

    def estimate(self, request: Request, body: bytes) -> Any:
        """The page asks before there is a question."""
        form = forms.Start.parse(_json(body))
        asked = form.request(self._uploads)
        asked.input.setdefault(SUBJECTS[form.kind], "?")
        options = self._jobs.options_for(asked)
        run, figures = runs.estimate(asked, options)
        return models_of(run, asked.input, options.settings()) | {"forecast": wording.forecast(figures)}

    def listing(self, request: Request, body: bytes) -> Any:
        found, problems = runs.all_runs()
        words = folded(request.query_params.get("q", "")).split()
        names = ("id", "kind", "subject", "status", "created", "model")
        listed = [
            {name: getattr(run, name) for name in names}
            | {"cost": run.usage and run.usage["cost"] and wording.dollars(run.usage["cost"])}
            for run in found
            if all(word in folded(" ".join(getattr(run, name) for name in names)) for word in words)
        ]
        return {"runs": listed, "problems": problems}

    def start(self, request: Request, body: bytes) -> Any:
        form = forms.Start.parse(_json(body))
        return {"id": self._jobs.start(form.key, form.request(self._uploads))}

    def delete(self, request: Request, body: bytes) -> Any:
        warnings: list[str] = []
        self._jobs.stop(request.path_params["id"])
        runs.delete(request.path_params["id"], warnings.append)
        return {"warnings": warnings}

    def events(self, request: Request, body: bytes) -> Response:
        watcher = Watcher(request.path_params["id"], self._jobs)
        return StreamingResponse(watcher.stream(), media_type="text/event-stream")

    def export(self, request: Request, body: bytes) -> Response:
        if (format := request.query_params.get("format")) not in FORMATS:
            raise InputError(f"The format should be one of: {', '.join(FORMATS)}.")
        saved = runs.load(request.path_params["id"])
        headers = {"Content-Disposition": f'attachment; filename="{saved.run.kind}-{saved.run.id}.{format}"'}
        return Response(export.render(saved, format), media_type=TYPES[format], headers=headers)

    def passage(self, request: Request, body: bytes) -> Any:
        return sources.passage(runs.load(request.path_params["id"]), forms.Place.parse(_json(body)))

    def stop(self, request: Request, body: bytes) -> Any:
        self._jobs.stop(request.path_params["id"])
        return {}

    def resume(self, request: Request, body: bytes) -> Any:
        form = forms.Resume.parse(_json(body))
        documents, warnings = self._uploads.get(form.files)
        run = runs.find(request.path_params["id"])
        more = runs.Request(run.kind, {"documents": documents}, warnings)
        self._jobs.resume(run.id, form.version, say=form.say, caps=form.caps, more=more)
        return {}

    def again(self, request: Request, body: bytes) -> Any:
        """The run's input as a form, with its documents as files that have been added."""
        run = runs.find(request.path_params["id"])
        given, seats = run.input, council_seats(run.council)
        if seats:
            given["guests"] = [guest for guest in given["guests"] if guest["name"] not in seats]
        given.pop("left_out", None)
        parts = groupby(given.pop("documents", []), lambda document: document["name"])
        files = [self._uploads.keep(Upload(name, [*documents], [])) for name, documents in parts]
        return {"kind": run.kind, "input": given, "files": files}


def _endpoint(handler: Callable[[Request, bytes], Any]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            body, name = bytearray(), request.query_params.get("name", "The request")
            async for chunk in request.stream():
                body += chunk
                check_size(name, len(body), limits.DOCUMENT_FILE_BYTES)
            reply = await run_in_threadpool(handler, request, bytes(body))
        except Exception as error:
            if os.environ.get("CONVENER_DEBUG"):
                traceback.print_exc()
            return JSONResponse(forms.refusal(error), 400 if isinstance(error, InputError) else 500)
        return reply if isinstance(reply, Response) else JSONResponse(reply)

    return endpoint


def _json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise InputError("The request is not JSON. Reload the page.") from None
