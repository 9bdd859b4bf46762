"""A place in one of a run's documents, with the quote marked."""

import re
from typing import Any

from ...runs.saved import Saved
from ...services.retrieval import Library
from ...state.errors import InputError
from .forms import Place

BEFORE, AFTER = 6, 14  # lines around a cited one
MARGIN = 1_200  # characters on either side of the mark


def passage(saved: Saved, place: Place) -> dict[str, Any]:
    """With no quote, the cited lines are marked. Nothing is, where the quote is not found."""
    library = Library([*saved.state.library, *saved.state.pages])
    if not (name := library.find(place.document)):
        raise InputError(f'This run has no document "{place.document}".')
    unit, first, last = library.extent(name)
    at = place.page or place.line or first
    if not first <= at <= last:
        raise InputError(f"{name} has {unit}s {first} to {last}.")
    until = max(at, place.last or 0) + place.quote.count("\n") * (unit == "line")
    span = (at, until) if unit == "page" else (max(first, at - BEFORE), until + AFTER)
    excerpts = library.excerpts(name, *span, most=library.characters)
    text = "\n".join(excerpt.text for excerpt in excerpts)
    start = end = 0
    if unit == "line" and excerpts:
        lines, before = [f"{line}\n" for line in text.split("\n")], max(0, at - (excerpts[0].line or at))
        start = len("".join(lines[:before]))
        cited = "".join(lines[before : before + 1 + until - at]).rstrip()
        end = start + len(cited) * bool(place.line and not place.quote)
    if words := place.quote.split():
        quote = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
        if found := quote.search(text, start) or quote.search(text):
            start, end = found.span()
    room = MARGIN if end > start else 10 * MARGIN
    return {
        "before": "…" * (start > room) + text[max(0, start - room) : start],
        "marked": text[start:end],
        "after": text[end : end + room] + "…" * (len(text) > end + room),
    }
