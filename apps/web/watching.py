"""A run as the page gets it: its events with their Markdown as HTML, and a summary whenever its status changes."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from starlette.concurrency import run_in_threadpool

from ...runs import Options, Run, find
from ...runs.job import Job
from ...runs.replay import replay
from ...runs.saved import Saved, read
from ...services.language import ALIASES, Language
from ...state.errors import InputError, RunError, describe
from ...state.inputs import Caps
from ...state.records import Answer
from ...state.usage import tokens
from ..views import wording
from ..views.answer import answer_html
from .jobs import Jobs, version
from .models import models_of

LIVE, IDLE = 0.08, 0.25  # seconds between looks at a job, and at a run that has none
ELSEWHERE = 2  # seconds between readings of a run that another process drives
TEXTS = {"turn": "text", "opening": "text", "finding": "text", "result": "result"}


class Watcher:
    """One page's view of one run. The page takes an event twice without harm."""

    def __init__(self, run_id: str, jobs: Jobs) -> None:
        self._id, self._jobs = run_id, jobs
        self._job: Job | None = None
        self._seen = 0
        self._read: object = None
        self._turns: dict[int, str] = {}  # as they were sent, since each resume replays them

    async def stream(self) -> AsyncIterator[str]:
        yield "retry: 1000\n\n"
        while not self._jobs.closed:
            try:
                batch = await run_in_threadpool(self._look)
            except Exception as error:
                await asyncio.sleep(IDLE)  # a job that was refused has yet to say why
                yield _message(
                    [{"event": "gone", "text": self._jobs.errors.get(self._id) or describe(error)}]
                )
                return
            if batch:
                yield _message(batch)
            await asyncio.sleep(LIVE if self._job else IDLE)

    def _look(self) -> list[dict[str, Any]]:
        if job := self._jobs.get(self._id):
            is_new, self._job, self._read = job is not self._job, job, None
            events, self._seen = job.since(0 if is_new else self._seen)
            begun = [_summary(replace(job.run, status="running")) | {"stoppable": True}] if is_new else []
            return [*begun, *self._shown(events)]
        self._job, run, error = None, find(self._id), self._jobs.errors.get(self._id)
        self._id = run.id  # it may have been a prefix
        state = version(run), error, run.status == "running" and time.monotonic() // ELSEWHERE
        if state == self._read:
            return []
        self._read, saved = state, read(run)
        summary = _summary(run) | {"version": state[0], "error": run.error or error}
        if run.status != "running":
            summary |= _outcome(saved, self._jobs.options_for(run))
        return [*self._shown(replay(saved, with_ending=False)), summary]

    def _shown(self, events: Iterable[Any]) -> list[dict[str, Any]]:
        shown = []
        for event in events:
            if event["event"] == "turn":
                number, text = event["turn"]["turn"], event["turn"]["text"]
                if self._turns.get(number) == text:
                    continue
                self._turns[number] = text
            shown.append(event | _extras(event))
        return shown


def _message(batch: list[dict[str, Any]]) -> str:
    return f"data: {wording.safe(json.dumps(batch, ensure_ascii=False))}\n\n"


def _extras(event: Any) -> dict[str, Any]:
    kind = event["event"]
    if kind in ("draft", "writing"):
        return {"html": answer_html(event["text"], top_heading=4), "text": None}
    if kind in TEXTS:
        text = event["task" if kind == "result" else kind][TEXTS[kind]]
        return {"html": answer_html(text or "", top_heading=4)}
    if kind == "usage":
        used, most = event["usage"], event["ceiling"]
        shares = tokens(used) / max(1, tokens(most)), (used["cost"] or 0) / (most["cost"] or float("inf"))
        return {"text": wording.spending(used, most), "share": max(shares)}
    return {}


def _summary(run: Run) -> dict[str, Any]:
    script = Language.of(run.subject, None).name
    return {
        "event": "run",
        **{
            name: getattr(run, name)
            for name in ("id", "kind", "subject", "status", "created", "seconds", "models")
        },
        "model": wording.model_name(run.model),
        "warnings": run.warnings,
        "lang": next((code for code, name in ALIASES.items() if name == script), ""),
    }


def _answer(answer: Answer, prefix: str = "") -> dict[str, Any]:
    html = answer_html(answer["answer"], answer.get("claims", []), top_heading=3, prefix=prefix)
    return {"claims": [], "warnings": [], **answer, "html": html, "prefix": prefix}


def _outcome(saved: Saved, options: Options) -> dict[str, Any]:
    """Of a run that stands still."""
    run, state = saved.run, saved.state
    outcome = {
        "waiting": saved.waiting,
        "stop_reason": state.stop_reason,
        "ending": wording.ENDINGS.get(state.stop_reason or ""),
        "caps": {name: getattr(state.setup, name, None) for name in Caps.model_fields},
        "ceiling": {"token_budget": tokens(state.setup.ceiling), "max_cost": state.setup.ceiling["cost"]},
        "verdict": wording.ending(saved),
        "needs": run.needs,
        "answer": saved.answer and _answer(saved.answer),
        "earlier": [_answer(each, f"{number}-") for number, each in enumerate(state.earlier, 1)],
        "had_sources": bool(state.library or run.web or run.mcp),
        "follow_up": saved.follow_up,
        "sources": [*dict.fromkeys(each["name"] for each in (*state.library, *state.pages))],
    }
    with suppress(InputError, RunError):  # a resume says what is wrong
        options.equip(resumed := replace(run), settings := options.settings(run))
        outcome["next"] = models_of(resumed, run.input, settings)
    return outcome
