"""One of a run's documents, opened at a cited place with the quote marked."""

import re
from itertools import chain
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

    excerpts = library.excerpts(name, most=library.characters)
    # Each page or line, by its number.
    if unit == "page":
        parts = [(each.page or 0, f"— Page {each.page} —\n{each.text}\n\n") for each in excerpts]
    else:
        lines = (enumerate(each.text.split("\n"), each.line or 1) for each in excerpts)
        parts = [(number, f"{line}\n") for number, line in chain.from_iterable(lines)]
    text = "".join(part for _, part in parts)
    start = sum(len(part) for number, part in parts if number < at)
    cited = "".join(part for number, part in parts if at <= number <= max(at, place.last or 0))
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
