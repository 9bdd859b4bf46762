"""The page's requests, each handed on to `runs`."""

import json
import os
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from ... import runs
from ...runs.request import INPUTS
from ...services.text import safe
from ...state import limits
from ...state.errors import InputError
from ...state.inputs import Caps
from ..hosting import Jobs
from ..views import export
from ..views.deliverable import deliverable
from ..views.memo import Memo
from ..views.table import as_xlsx
from . import caps, extraction, forms, listing, models, sources, starting, uploads, watching

STATIC = Path(__file__).with_name("static")
# Not from `mimetypes`, which on Windows may call a script plain text.
TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
FORMATS = ("docx", "html", "md", "xlsx", "json")
MOST_BYTES = max(limits.DOCUMENT_FILE_BYTES, limits.TABLE_TEXT)


class Routes:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._uploads, self._started_with = jobs, uploads.Uploads(), jobs.options
        self._files = {
            file.relative_to(STATIC).as_posix(): file for file in STATIC.rglob("*") if file.suffix in TYPES
        }

    def app(self) -> Starlette:
        table = {
            "GET /": self.page,
            "GET /runs": self.page,
            "GET /runs/{id}": self.page,
            "GET /static/{file:path}": self.static,
            "GET /api/model": self.model,
            "PUT /api/model": self.choose_model,
            "POST /api/uploads": self.upload,
            "POST /api/uploads/sift": self.sift,
            "POST /api/estimate": self.estimate,
            "GET /api/runs": self.listing,
            "POST /api/runs": self.start,
            "DELETE /api/runs/{id}": self.delete,
            "GET /api/runs/{id}/events": self.events,
            "GET /api/runs/{id}/export": self.export,
            "POST /api/runs/{id}/passage": self.passage,
            "POST /api/runs/{id}/stop": self.stop,
            "POST /api/runs/{id}/resume": self.resume,
            "POST /api/runs/{id}/columns": self.price_columns,
            "POST /api/runs/{id}/again": self.again,
        }
        routes = ((*name.split(), handler) for name, handler in table.items())
        return Starlette(routes=[Route(path, _endpoint(how), methods=[verb]) for verb, path, how in routes])

    def page(self, request: Request, body: bytes) -> Response:
        page = (STATIC / "index.html").read_text("utf-8")
        return HTMLResponse(page.replace("NONCE", request["nonce"]).replace("HOME", request["root_path"]))

    def static(self, request: Request, body: bytes) -> Response:
        if file := self._files.get(request.path_params["file"]):
            return Response(file.read_bytes(), media_type=TYPES[file.suffix])
        return Response(status_code=404)

    def model(self, request: Request, body: bytes) -> Any:
        return models.choices(self._jobs.options)

    def choose_model(self, request: Request, body: bytes) -> Any:
        choice = models.Choice.parse(_json(body))
        self._jobs.options = models.chosen(choice, self._started_with, self._jobs.options)
        return {}

    def upload(self, request: Request, body: bytes) -> Any:
        name = safe(request.query_params.get("name", "")).strip()[-limits.TEXT :]
        return self._uploads.read(name or "document", body)

    def sift(self, request: Request, body: bytes) -> Any:
        return uploads.sift(forms.Folder.parse(_json(body)))

    def estimate(self, request: Request, body: bytes) -> Any:
        return starting.preview(forms.Start.parse(_json(body)), self._uploads, self._jobs)

    def listing(self, request: Request, body: bytes) -> Any:
        return listing.listing(request.query_params.get("q", ""))

    def start(self, request: Request, body: bytes) -> Any:
        return {"id": starting.start(forms.Start.parse(_json(body)), self._uploads, self._jobs)}

    def delete(self, request: Request, body: bytes) -> Any:
        warnings: list[str] = []
        self._jobs.stop(request.path_params["id"])
        runs.delete(request.path_params["id"], warnings.append)
        return {"warnings": warnings}

    def events(self, request: Request, body: bytes) -> Response:
        news = watching.news(request.path_params["id"], request.query_params.get("cursor", ""), self._jobs)
        return Response(safe(json.dumps(news, ensure_ascii=False)), media_type="application/json")

    def export(self, request: Request, body: bytes) -> Response:
        if (format := request.query_params.get("format")) not in FORMATS:
            raise InputError(f"The format should be one of: {', '.join(FORMATS)}.")
        saved, asked = runs.load(request.path_params["id"]), request.query_params
        part = next((f"-{part}" for part in ("record", "table") if part in asked), "")
        name = f"{saved.run.kind}-{saved.run.id}{part}.{format}"
        if format != "xlsx":
            data = export.render(saved, format, with_record="record" in asked)
        elif "table" in asked:
            data = as_xlsx(saved)
        else:
            data = deliverable(Memo.of(saved), Path(name), lambda warning: None)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(data, media_type="application/octet-stream", headers=headers)

    def passage(self, request: Request, body: bytes) -> Any:
        return sources.passage(runs.load(request.path_params["id"]), forms.Place.parse(_json(body)))

    def stop(self, request: Request, body: bytes) -> Any:
        self._jobs.stop(request.path_params["id"])
        return {}

    def resume(self, request: Request, body: bytes) -> Any:
        form = forms.Resume.parse(_json(body))
        asked, mistakes = forms.checked(Caps, form.caps)
        run, (added, warnings) = runs.find(request.path_params["id"]), self._uploads.get(form)
        changes, others = forms.checked(INPUTS[run.kind], form.changes)
        if mistakes := mistakes | others | caps.above(asked, self._jobs.options.caps):
            raise forms.Mistakes(mistakes)
        more = runs.Request(run.kind, changes | added, warnings)
        self._jobs.resume(run.id, form.version, say=form.say, caps=asked, more=more)
        return {}

    def price_columns(self, request: Request, body: bytes) -> Any:
        if (saved := runs.load(request.path_params["id"])).run.kind != "extract":
            raise InputError("Only an extraction has columns.")
        return extraction.price_of_columns(saved, _json(body), self._jobs.options_to_resume(saved.run))

    def again(self, request: Request, body: bytes) -> Any:
        return starting.again(request.path_params["id"], self._uploads)


def _endpoint(handler: Callable[[Request, bytes], Any]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            body = bytearray()
            async for chunk in request.stream():
                body += chunk
                if len(body) > MOST_BYTES:
                    raise InputError(f"It is larger than {MOST_BYTES // 10**6} MB. Give a part of it.")
            reply = await run_in_threadpool(handler, request, bytes(body))
        except Exception as error:
            if os.environ.get("CONVENER_DEBUG") and not isinstance(error, ClientDisconnect):
                traceback.print_exc()
            status = 400 if isinstance(error, InputError) else 500
            return JSONResponse({"mistakes": forms.mistakes_of(error)}, status)
        return reply if isinstance(reply, Response) else JSONResponse(reply)

    return endpoint


def _json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise InputError("The request is not JSON. Reload the page.") from None
