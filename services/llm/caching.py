"""What a server has seen of our prompts: how many tokens it counted in each prefix, and which it has cached."""

import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolMessage

from ..threads import Cancel
from .request import TEMPLATE_TOKENS, Request

KEPT = 20_000  # prefixes; the oldest go first
WRITES = 4  # the most cache marks that one request can write
BYTES_A_TOKEN = 4
WORTH_WAITING = 12_000  # bytes of a shared prefix
SHORTEST_CACHE = 300  # seconds
LONGEST_TOKEN = 10  # bytes on average; a count that says more is not believed


@dataclass(frozen=True)
class Rules:
    mark: dict[str, Any]
    least_tokens: int
    seconds: int  # that an entry lasts
    older_marks: int = 0  # that a request may carry besides those that it writes


class Seen:
    """Of one model. Forgetting it costs only room: a prefix that is not known counts a token a byte."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._cached: dict[tuple[str, int], float] = {}  # when it was last used
        self._first: dict[tuple[str, int], tuple[threading.Event, float]] = {}
        self._lock = threading.RLock()

    @contextmanager
    def after_the_first(self, request: Request, cancel: Cancel) -> Iterator[Callable[[], None]]:
        """A server can read a long prefix from its cache only once a reply to it has begun, so other calls wait.

        Gives the function that says that this call's reply has begun.
        """
        end, own = len(request.prompt.system) - 1, threading.Event()
        if request.prefixes[end].size >= WORTH_WAITING:
            with self._lock:
                first, when = self._first.get(_entry(request, end), (own, 0))
                first = own if first.is_set() and when < time.time() - SHORTEST_CACHE else first
                self._remember(self._first, {_entry(request, end): (first, time.time())})
            while first is not own and not first.wait(0.05):
                cancel.check()
        try:
            yield own.set
        finally:
            own.set()

    def bound(self, request: Request) -> int:
        """The most input tokens that a request can take."""
        return self._bounds(request)[-1] + TEMPLATE_TOKENS

    def counted(self, request: Request) -> list[int]:
        """The places in `request.prefixes` that the server has counted."""
        return [at for at, prefix in enumerate(request.prefixes) if prefix.digest in self._counts]

    def note_count(self, request: Request, counted: int) -> None:
        """The count of a whole request is a bound for each of its prefixes, whatever follows them next time."""
        bounds, ends = self._bounds(request), request.shared_ends
        if request.tools:
            ends.append(len(bounds) - 1)
        self._remember(self._counts, {request.prefixes[at].digest: min(bounds[at], counted) for at in ends})

    def marks(self, request: Request, rules: Rules | None) -> list[int]:
        """Where to tell OpenAI and Anthropic to cache. A mark reads an entry if there is one, and else writes it."""
        if not rules or "cache marks" in request.without:
            return []
        since, places = time.time() - rules.seconds, range(len(request.prefixes))
        marks = [at for at in places if self._cached.get(_entry(request, at), 0) > since][-1:]
        # A shortened prompt is cut in other places next time, except in the rounds of one tool loop.
        if request.reused and (not request.fit or request.turns):
            marks += request.shared_ends[1 - WRITES :]
            record = [
                at for at, part in enumerate(request.prompt.record, len(request.prompt.system)) if part.text
            ]
            marks += record[::-1][: rules.older_marks]
        least = rules.least_tokens * BYTES_A_TOKEN
        return sorted({at for at in marks if request.prefixes[at].size >= least})

    def note_marks(self, request: Request, marks: Sequence[int]) -> None:
        self._remember(self._cached, {_entry(request, at): time.time() for at in marks[-WRITES:]})

    def _bounds(self, request: Request) -> list[int]:
        saved, bounds = 0, []
        for digest, size in request.prefixes:
            saved = max(saved, size - max(self._counts.get(digest, size), size // LONGEST_TOKEN))
            bounds.append(size - saved)
        return bounds

    def _remember(self, known: dict[Any, Any], new: dict[Any, Any]) -> None:
        with self._lock:
            for key, value in new.items():
                known.pop(key, None)
                known[key] = value
            while len(known) > KEPT:
                del known[next(iter(known))]


def marked_messages(request: Request, marks: Collection[int], rules: Rules) -> list[BaseMessage]:
    """A block for each part, marked or not, so that what has been sent keeps its blocks."""
    prompt = request.prompt

    def block(text: str, at: int) -> dict[str, Any]:
        return {"type": "text", "text": text} | (rules.mark if at in marks else {})

    def blocks(texts: Sequence[str], first: int) -> list[Any]:
        found = [block(f"\n{text}", at) for at, text in enumerate(texts, first) if text.strip()]
        for opening in found[:1]:
            opening["text"] = opening["text"].lstrip("\n")
        return found

    system = blocks([part.text for part in prompt.system], 0)
    tail = "\n".join(part.text for part in prompt.tail if part.text)
    user = blocks([*(part.text for part in prompt.record), tail], len(prompt.system))
    turns = [
        turn.model_copy(update={"content": [block(turn.content, at)]})
        if isinstance(turn, ToolMessage | HumanMessage)
        and isinstance(turn.content, str)
        and turn.content.strip()
        else turn
        for at, turn in enumerate(request.turns, len(prompt.system) + len(prompt.record) + 1)
    ]
    return [SystemMessage(system or ""), HumanMessage(user or ""), *turns]


def _entry(request: Request, at: int) -> tuple[str, int]:
    """Another schema or other tools make another entry."""
    return request.prefixes[at].digest, hash(request.shape)
