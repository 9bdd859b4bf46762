"""The runs that an app drives, under one operator's options. They belong to no request, so they outlive it."""

import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..runs import Options, Request, Run, find, resume, start
from ..runs.job import Job
from ..runs.roles import ROLES, council_seats
from ..runs.store import Kind
from ..services.threads import spawn
from ..state.errors import InputError, describe
from ..state.fields import folded


def version(run: Run) -> str:
    """It changes whenever the run has been driven."""
    return f"{run.status} {run.seconds}"


class Jobs:
    def __init__(self, options: Options) -> None:
        """Refuses bad settings when the app starts, where the operator sees it."""
        settings = options.settings()
        council_seats(options.council)
        for model in (*options.models.values(), *options.council):
            settings.endpoint(model)
        for name in options.models:
            if folded(name) not in ROLES["panel"]:
                print(f'"{name}" is no role, so its model plays only a guest of that name.', file=sys.stderr)
        self.options = options
        self.errors: dict[str, str] = {}  # that stopped a job, and that its run does not record
        self._jobs: dict[str, Job] = {}
        self._started: dict[str, str] = {}  # the run that each key began
        self._lock = threading.Lock()

    def options_for(self, kind: Kind, guests: Sequence[dict[str, Any]]) -> Options:
        """Without the models for roles and guests that a run lacks."""
        known = {folded(name) for name in (*ROLES[kind], *(guest["name"] for guest in guests))}
        models = {role: model for role, model in self.options.models.items() if folded(role) in known}
        return replace(self.options, models=models)

    def options_to_resume(self, run: Run) -> Options:
        return self.options_for(run.kind, run.input.get("guests", []) if self.options.models else [])

    def get(self, run_id: str) -> Job | None:
        job = self._jobs.get(run_id)
        return job if job and not job.done else None

    def start(self, request: Request, key: str = "") -> str:
        """A key that comes twice, as from a double click, starts one run."""
        with self._lock:
            if not key or key not in self._started:
                options = self.options_for(request.kind, request.input.get("guests", []))
                self._started[key] = self._keep(start(request, options))
            return self._started[key]

    def resume(self, run_id: str, seen: str, **changes: Any) -> None:
        """`seen` is the version on the page. Without it, a vote sent twice would become a paid follow-up."""
        with self._lock:
            run = find(run_id)
            if self.get(run.id) or version(run) != seen:
                raise InputError("The run has moved on since this page was drawn. Look at it again.")
            self._keep(resume(run.id, self.options_to_resume(run), **changes))

    def stop(self, run_id: str) -> None:
        if job := self.get(run_id):
            job.cancel()
            with suppress(Exception):  # it is in `errors`
                job.wait()

    def close(self) -> None:
        running = [job for job in [*self._jobs.values()] if not job.done]
        for job in running:
            job.cancel()
        for job in running:
            self.stop(job.run.id)
            print(f"Interrupted. To go on: convener resume {job.run.id}", file=sys.stderr)

    def _keep(self, job: Job) -> str:
        self._jobs[job.run.id] = job
        self.errors.pop(job.run.id, None)
        spawn(lambda: self._release(job))
        return job.run.id

    def _release(self, job: Job) -> None:
        try:
            job.wait()
        except Exception as error:
            self.errors[job.run.id] = describe(error)
        with self._lock:
            if self._jobs.get(job.run.id) is job:
                del self._jobs[job.run.id]
