"""The runs that this server drives. They belong to no request, so a closed tab loses nothing."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...runs import Options, Request, Run, find, resume, start
from ...runs.job import Job
from ...services.threads import spawn
from ...state.errors import InputError, describe
from .. import hosting


def version(run: Run) -> str:
    """It changes whenever the run has been driven."""
    return f"{run.status} {run.seconds}"


class Jobs:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._jobs: dict[str, Job] = {}
        self._started: dict[str, str] = {}  # the run that each of the page's keys began
        self._lock = threading.Lock()
        self.errors: dict[str, str] = {}  # that stopped a job, and that its run does not record
        self.closed = False

    def options_for(self, subject: Request | Run) -> Options:
        guests = subject.input.get("guests", []) if self._options.models else []
        return hosting.for_run(self._options, subject.kind, [guest["name"] for guest in guests])

    def get(self, run_id: str) -> Job | None:
        job = self._jobs.get(run_id)
        return job if job and not job.done else None

    def start(self, key: str, request: Request) -> str:
        """A key that comes twice, as from a double click, starts one run."""
        with self._lock:
            if key not in self._started:
                self._started[key] = self._keep(lambda: start(request, self.options_for(request)))
            return self._started[key]

    def resume(self, run_id: str, seen: str, **changes: Any) -> None:
        """`seen` is the version on the page. Without it, a vote sent twice would become a paid follow-up."""
        with self._lock:
            run = find(run_id)
            if self.get(run.id) or version(run) != seen:
                raise InputError("The run has moved on since this page was drawn. Look at it again.")
            self._keep(lambda: resume(run.id, self.options_for(run), **changes))

    def stop(self, run_id: str) -> None:
        if job := self.get(run_id):
            job.cancel()
            with suppress(Exception):  # it is in `errors`
                job.wait()

    def close(self) -> list[str]:
        """Returns the runs that were interrupted."""
        self.closed = True
        running = [job for job in [*self._jobs.values()] if not job.done]
        for job in running:
            job.cancel()
        for job in running:
            self.stop(job.run.id)
        return [job.run.id for job in running]

    def _keep(self, begin: Callable[[], Job]) -> str:
        job = begin()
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
