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
from ...state.panel import PanelState
from ...state.records import cite, position
from . import figures, markup, wording
from .answer import answer_html

HUES = [205, 330, 145, 30, 265, 0, 180, 75]


def render(saved: Saved, format: str, with_notes: bool = False, *, with_record: bool = True) -> bytes:
    """`format` is html, md, docx or json. Without the record there is the answer, with its flags and sources."""
    page = partial(_page, saved, format, with_notes, with_record)
    if format == "docx":
        from .word import WordFile

        file = WordFile(_title(saved), _language(saved))
        return file.made_from(page(file.embed))
    if format == "json":
        text = wording.json_text(saved.document) + "\n"
    elif format == "md":
        text = page(markup.inert).rstrip() + "\n"
    else:
        anchors = _anchors(saved) if with_record else ()
        text = page(lambda text, claims=(), **how: Markup(answer_html(text, claims, anchors, **how)))
    return text.encode(errors="backslashreplace")


def _page(
    saved: Saved, format: str, with_notes: bool, with_record: bool, markdown: Callable[..., str]
) -> str:
    """`markdown` takes a model's text into the page."""
    run, state = saved.run, saved.state
    jinja = Environment(
        loader=PackageLoader(__package__ or "", "templates"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: wording.safe(value) if type(value) is str else value,
    )
    jinja.filters |= {
        "markdown": markdown,
        "plain": markup.plain,
        "literal": markup.literal,
        "host": markup.host,
        "label": mermaid_label,
        "cite": cite,
        "json": wording.json_text,
    }
    script = jinja.get_template("page.js").render()
    return jinja.get_template(f"{run.kind}.{'html' if format == 'html' else 'md'}").render(
        **saved.document | ({"vote": state.outcome, "earlier": state.earlier} if with_notes else {}),
        **(_panel(state, run, with_notes) if isinstance(state, PanelState) else figures.of_tasks(state)),
        record=run,
        with_record=with_record,
        is_follow_up=bool(saved.follow_up),
        is_word=format == "docx",
        title=_title(saved),
        lang=_language(saved),
        latest=saved.answer,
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


def _title(saved: Saved) -> str:
    return saved.follow_up or saved.result.get("question") or saved.run.subject


def _language(saved: Saved) -> str:
    language = Language.of(saved.run.subject, saved.state.setup.language).name
    return next((code for code, name in ALIASES.items() if name == language), "en")


def _anchors(saved: Saved) -> set[str]:
    parts = {"turn": "transcript", "task": "tasks", "opening": "openings", "finding": "findings"}
    return {
        f"{name}-{number}"
        for name, field in parts.items()
        for number in range(1, len(getattr(saved.state, field, [])) + 1)
    }


def mermaid_label(text: str, longest: int = 48) -> str:
    """In quotes, with each character that Mermaid might act on written as a code."""
    text = " ".join(wording.safe(text).split())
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
