"""A saved run as one HTML file that works offline, or as Markdown."""

import re
from base64 import b64encode
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from ...runs.saved import Saved
from ...services.language import ALIASES, Language
from ...state.panel import PanelState
from ...state.records import cite, position
from . import figures, markup, wording
from .answer import answer_html

HUES = [205, 330, 145, 30, 265, 0, 180, 75]


def render(saved: Saved, format: str, with_notes: bool = False) -> bytes:
    """`format` is html, md or json."""
    if format == "json":
        return f"{wording.json_text(saved.document)}\n".encode(errors="backslashreplace")
    return _page(saved, format, with_notes).encode(errors="backslashreplace")


def _page(saved: Saved, form: str, with_notes: bool) -> str:
    run, state, document = saved.run, saved.state, saved.document
    anchors = {f"turn-{turn['turn']}" for turn in document.get("transcript", [])}
    anchors |= {f"task-{task['id']}" for task in document.get("tasks", [])}
    jinja = Environment(
        loader=PackageLoader(__package__ or "", "templates"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: wording.safe(value) if type(value) is str else value,
    )
    jinja.filters |= {
        "markdown": lambda text, **how: Markup(answer_html(text, anchors=anchors, **how)),
        "inert": markup.inert,
        "literal": markup.literal,
        "label": mermaid_label,
        "cite": cite,
        "json": wording.json_text,
    }
    script = jinja.get_template("page.js").render()
    language = Language.of(run.subject, state.setup.language).name
    return jinja.get_template(f"{run.kind}.{form}").render(
        **document,
        **(_panel(state, with_notes) if isinstance(state, PanelState) else figures.of_tasks(state)),
        record=run,
        title=document.get("question") or run.subject,
        lang=next((code for code, name in ALIASES.items() if name == language), "en"),
        spent=saved.spent,
        ceiling=state.setup.ceiling if state.setup else None,
        say=wording,
        position=position,
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def mermaid_label(text: str, longest: int = 48) -> str:
    """In quotes, with each character that Mermaid might act on written as a code."""
    text = " ".join(wording.safe(text).split())
    text = text if len(text) <= longest else f"{text[: longest - 1]}…"
    return '"' + re.sub(r"[^\w ,.?…'-]|_", lambda found: f"#{ord(found[0])};", text) + '"'


def _panel(state: PanelState, with_notes: bool) -> dict[str, Any]:
    guests = state.setup.guests
    holders = {guest["name"]: guest["notes"] for guest in guests if guest["notes"]}
    speakers = [turn["speaker"] for turn in state.speeches]
    return {
        "hues": {guest["name"]: HUES[at % len(HUES)] for at, guest in enumerate(guests)},
        "notes": holders if with_notes else {},
        "secretive": [] if with_notes else list(holders),  # the reason for a vote may quote a note
        "follows": figures.who_follows_whom(speakers, [guest["name"] for guest in guests]),
    }
