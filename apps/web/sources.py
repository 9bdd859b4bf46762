"""One of a run's documents, opened at a cited place with the quote marked."""

import re
from typing import Any

from ...runs.saved import Saved
from ...services.retrieval import Library
from ...state.errors import InputError
from .forms import Place

STRETCH = 60_000  # characters that the page gets at a time


def passage(saved: Saved, place: Place) -> dict[str, Any]:
    """With no quote, the cited lines are marked. Nothing is, where the quote is not found."""
    library = Library([*saved.state.library, *saved.state.pages])
    if not (name := library.find(place.document)):
        raise InputError(f'This run has no document "{place.document}".')
    unit, first, last = library.extent(name)
    at = place.page or place.line or first
    if not first <= at <= last:
        raise InputError(f"{name} has {unit}s {first} to {last}.")

    def between(first: int, last: int) -> str:
        excerpts = library.excerpts(name, first, last, most=library.characters) if first <= last else []
        return "".join(
            f"— Page {each.page} —\n{each.text}\n\n" if each.page else f"{each.text}\n" for each in excerpts
        )

    until = min(last, max(at, place.last or 0))
    before, cited = between(first, at - 1), between(at, until)
    text = before + cited + between(until + 1, last)
    start = len(before)
    end = start + len(cited.rstrip()) * bool(place.line and not place.quote)
    if words := place.quote.split():
        quote = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
        if found := quote.search(text, start) or quote.search(text):
            start, end = found.span()
    if place.start is not None:
        start = end = place.start
    since = start if place.start is not None else max(0, start // STRETCH - 1) * STRETCH
    to = min(len(text), end + STRETCH)
    return {
        "before": text[since:start],
        "marked": text[start:end],
        "after": text[end:to],
        "earlier": since - STRETCH if since else None,
        "later": to if to < len(text) else None,
    }
