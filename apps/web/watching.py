"""A run as the page gets it: its events with their Markdown as HTML, and a summary whenever its status changes.

The page asks for what is new, and holds no connection open: a browser has six for all of its tabs.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from ...runs import Options, Run, find
from ...runs.job import listed_reason
from ...runs.replay import replay
from ...runs.saved import Saved, read
from ...services.language import ALIASES, Language
from ...state.errors import InputError, RunError
from ...state.records import Answer
from ...state.usage import tokens
from ..hosting import Jobs, version
from ..views import markup, wording
from ..views.answer import answer_html
from ..views.memo import TITLE, Memo, memo_data, memo_markdown
from . import caps, extraction
from .forms import in_page_words
from .listing import state_of
from .models import models_of

ELSEWHERE = 2  # seconds between readings of a run that another process drives
TEXTS = {"turn": "text", "opening": "text", "finding": "text", "result": "result"}


def news(run_id: str, cursor: str, jobs: Jobs) -> dict[str, Any]:
    """What has happened since `cursor` was given out. The page takes an event twice without harm."""
    if job := jobs.get(run_id):
        began, _, seen = cursor.partition("/")
        is_known = began == str(job.began) and seen.isdecimal()
        events, count = job.since(int(seen) if is_known else 0)
        summary = _summary(replace(job.run, status="running")) | {"began": job.began}
        return {"cursor": f"{job.began}/{count}", "events": [summary] * (not is_known) + _shown(events)}
    try:
        run = find(run_id)
    except InputError as gone:  # a job that was refused says why
        raise InputError(jobs.errors.get(run_id) or str(gone)) from None
    error = run.error or jobs.errors.get(run.id)
    now = f"{version(run)} {bool(error)} {run.status == 'running' and time.time() // ELSEWHERE}"
    if now == cursor:
        return {"cursor": now, "events": []}
    seen, saved = version(run), read(run)
    summary = _summary(replace(run, stop_reason=listed_reason(saved))) | {
        "version": seen,
        "error": error and run.status != "running" and in_page_words(error),
    }
    if run.status != "running":
        summary |= _outcome(saved, jobs.options_to_resume(run))
    return {"cursor": now, "events": [*_shown(replay(saved, with_ending=False)), summary]}


def _shown(events: Iterable[Any]) -> list[dict[str, Any]]:
    return [event | _extras(event) for event in events]


@lru_cache(maxsize=2048)  # each resume replays all turns
def _html(text: str) -> str:
    return answer_html(text, top_heading=4)


def _extras(event: Any) -> dict[str, Any]:
    kind = event["event"]
    if kind in ("draft", "writing"):
        return {"html": answer_html(event["text"], top_heading=4), "text": None}
    if kind in TEXTS:
        return {"html": _html(event["task" if kind == "result" else kind][TEXTS[kind]] or "")}
    if kind == "usage":
        used, most = event["usage"], event["ceiling"]
        shares = tokens(used) / max(1, tokens(most)), (used["cost"] or 0) / (most["cost"] or float("inf"))
        return {"text": wording.spending(used, most), "share": max(shares)}
    return {}


def _summary(run: Run) -> dict[str, Any]:
    script = Language.of(run.subject, None).name
    names = ("id", "kind", "subject", "status", "created", "seconds", "models", "warnings")
    return {
        "event": "run",
        **{name: getattr(run, name) for name in names},
        "state": state_of(run),
        "model": wording.model_name(run.model),
        "lang": next((code for code, name in ALIASES.items() if name == script), ""),
    }


def _answer(saved: Saved, answer: Answer, prefix: str = "") -> dict[str, Any]:
    shown, memo = memo_data(saved, answer, prefix), Memo.of(saved, answer)
    claims = {mark.note.number: mark.claim for mark in memo.references(memo.text)}
    for note in shown["notes"]:
        number = claims[note["number"]]
        note["claim"] = number and markup.plain(memo.claims[number - 1]["text"].strip("| ").replace("|", "·"))
    coverage = answer.get("coverage", {})
    return shown | {
        "title": memo.title if TITLE.match(answer["answer"]) else None,
        "question": answer["question"],
        "markdown": memo_markdown(saved, answer),
        "queries": memo.queries,
        "has_table": bool(memo.queries) or "<table>" in shown["html"],
        "warnings": answer.get("warnings", []),
        **{name: coverage.get(name, []) for name in ("unread", "left_out")},
    }


def _outcome(saved: Saved, options: Options) -> dict[str, Any]:
    """Of a run that stands still."""
    run, state = saved.run, saved.state
    is_table = partial(extraction.is_the_table, saved)
    outcome = {
        "waiting": saved.waiting,
        "offer": caps.offer(saved, options.caps),
        "verdict": wording.ending(saved),
        "answer": _answer(saved, saved.answer) if saved.answer and not is_table(saved.answer) else None,
        "earlier": [
            _answer(saved, each, f"{number}-")
            for number, each in enumerate(state.earlier, 1)
            if not is_table(each)
        ],
        "follow_up": saved.follow_up,
        "sources": [*dict.fromkeys(each["name"] for each in (*state.library, *state.pages))],
    }
    if run.kind == "extract":
        outcome["reading"] = extraction.reading(saved)
    with suppress(InputError, RunError):  # a resume says what is wrong
        options.equip(resumed := replace(run), settings := options.settings(run))
        outcome["next"] = models_of(resumed, run.input, settings)
    return outcome
