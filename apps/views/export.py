"""A saved run as one HTML file that works offline, as Markdown, as a Word file or as JSON."""

import re
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from ...runs import Run
from ...runs.saved import Saved
from ...services.language import ALIASES, Language
from ...services.text import safe
from ...state.panel import PanelState
from ...state.records import Query, cite, position
from ...state.tasks import TasksState
from . import figures, markup, wording
from .answer import html
from .memo import Memo, is_table
from .notes import Annotated

HUES = [205, 330, 145, 30, 265, 0, 180, 75]
QUERY_ROWS = 50


def render(saved: Saved, format: str, with_notes: bool = False, *, with_record: bool = True) -> bytes:
    """`format` is html, md, docx or json. Without the record there is the memo alone."""
    if format == "json":
        return (wording.json_text(saved.document) + "\n").encode(errors="backslashreplace")
    memo = Memo.of(saved, with_entries=with_record)
    page = partial(_page, saved, memo, format, with_notes, with_record)
    if format == "docx":
        from .word import WordFile

        file = WordFile(memo, _code(memo.language))
        return file.made_from(page(file.embed))
    anchors = _anchors(saved) if with_record else ()

    def embed(text: Annotated, top_heading: int = 2, prefix: str = "", part: str | None = None) -> str:
        if format == "md":
            return text.markdown(top_heading, f"[^{prefix}{{}}]", part).strip("\n")
        return Markup(html(text, text.tokens(top_heading, part), anchors, prefix))

    return (page(embed).rstrip() + "\n").encode(errors="backslashreplace")


def _page(
    saved: Saved, memo: Memo, format: str, with_notes: bool, with_record: bool, embed: Callable[..., str]
) -> str:
    """`embed` takes a model's text into the page."""
    run, state = saved.run, saved.state
    jinja = Environment(
        loader=PackageLoader(__package__ or "", "templates"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: safe(value) if type(value) is str else value,
    )
    jinja.filters |= {
        "embed": embed,
        "markdown": lambda text, **how: embed(Annotated(text, queries=state.queries), **how),
        "fence": markup.fence,
        "cells": _cells,
        "literal": markup.literal,
        "host": markup.host,
        "label": mermaid_label,
        "cite": cite,
        "json": wording.json_text,
    }
    script = jinja.get_template("page.js").render()
    return jinja.get_template(f"{run.kind}.{'html' if format == 'html' else 'md'}").render(
        **saved.document | ({"vote": state.outcome, "earlier": state.earlier} if with_notes else {}),
        **(_panel(state, run, with_notes) if isinstance(state, PanelState) else {}),
        **(figures.of_tasks(state) if isinstance(state, TasksState) else {}),
        record=run,
        with_record=with_record,
        is_follow_up=bool(saved.follow_up),
        is_word=format == "docx",
        memo=memo,
        is_table=is_table(saved),
        memo_of=partial(Memo.of, saved, with_entries=True),
        lang=_code(memo.language),
        ending=wording.ending(saved),
        documents=[*dict.fromkeys(text["name"] for text in state.library)],
        go_on=wording.go_on(saved),
        spent=saved.meter.by_step,
        ceiling=state.setup.ceiling if state.setup else None,
        say=wording,
        position=position,
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _code(language: Language) -> str:
    return next((code for code, name in ALIASES.items() if name == language.name), "en")


def _cells(query: Query) -> list[list[str]]:
    from ...services.tables import cell_text

    return [[*map(cell_text, row)] for row in query["rows"][:QUERY_ROWS]]


def _anchors(saved: Saved) -> set[str]:
    parts = {"turn": "transcript", "task": "tasks", "opening": "openings", "finding": "findings"}
    return {
        f"{name}-{number}"
        for name, field in parts.items()
        for number in range(1, len(getattr(saved.state, field, [])) + 1)
    }


def mermaid_label(text: str, longest: int = 48) -> str:
    """In quotes, with each character that Mermaid might act on written as a code."""
    text = " ".join(safe(text).split())
    text = text if len(text) <= longest else f"{text[: longest - 1]}…"
    return '"' + re.sub(r"[^\w ,.?…'-]|_", lambda found: f"#{ord(found[0])};", text) + '"'


def _panel(state: PanelState, run: Run, with_notes: bool) -> dict[str, Any]:
    guests = state.setup.guests
    holders = {guest["name"]: guest["notes"] for guest in guests if guest["notes"]}
    speakers = [turn["speaker"] for turn in state.speeches]
    return {
        "background": state.setup.background,
        "seats": wording.seats(run, state.director_name, state.names),
        "hues": {guest["name"]: HUES[at % len(HUES)] for at, guest in enumerate(guests)},
        "notes": holders if with_notes else {},
        "secretive": [] if with_notes else list(holders),  # the reason for a vote may quote a note
        "follows": figures.who_follows_whom(speakers, [guest["name"] for guest in guests]),
    }
