"""Where to tell OpenAI and Anthropic to cache a prompt, and the messages that carry those marks."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolMessage

from .counts import remember
from .request import Request

KEPT = 24  # entries; they are stored with the run at every step
WRITES = 4  # the most marks that one request can write
BYTES_A_TOKEN = 4


@dataclass(frozen=True)
class Rules:
    mark: dict[str, Any]
    least_tokens: int
    seconds: int  # that an entry lasts
    older_marks: int = 0  # that a request may carry besides those that it writes


@dataclass
class Cache:
    """What the server holds, as far as this run can tell."""

    learned: dict[str, Any]
    key: str
    rules: Rules | None

    def marks(self, request: Request) -> list[int]:
        """Places in `request.prefixes`. A mark reads an entry if there is one, and else writes it."""
        if not (rules := self.rules) or "cache marks" in request.without:
            return []
        used, since = dict(self.learned.get(self.key, ())), time.time() - rules.seconds
        marks = [at for at in range(len(request.prefixes)) if used.get(_entry(request, at), 0) > since][-1:]
        # A shortened prompt is cut in other places next time, except in the rounds of one tool loop.
        if request.reused and (not request.fit or request.turns):
            marks += request.shared_ends[1 - WRITES :]
            record = [
                at for at, part in enumerate(request.prompt.record, len(request.prompt.system)) if part.text
            ]
            marks += record[::-1][: rules.older_marks]
        least = rules.least_tokens * BYTES_A_TOKEN
        return sorted({at for at in marks if request.prefixes[at].size >= least})

    def note(self, request: Request, marks: Sequence[int]) -> None:
        now = int(time.time())
        remember(self.learned, self.key, {_entry(request, at): now for at in marks[-WRITES:]}, KEPT)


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


def _entry(request: Request, at: int) -> str:
    """Another schema or other tools make another entry."""
    return sha256(f"{request.prefixes[at].digest} {request.shape}".encode()).hexdigest()[:8]
