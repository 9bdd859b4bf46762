"""What one call asks of a model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage

from ..text import size
from .prompt import Prompt
from .replies import Schema

TEMPLATE_TOKENS = 80  # the most that a chat template adds to a prompt
TOOL_TOKENS = 600  # and to one that offers tools
WRAPPING_TOKENS = 30  # and to a schema, a tool or a turn


class Prefix(NamedTuple):
    digest: str
    size: int


@dataclass(frozen=True)
class Request:
    name: str
    prompt: Prompt
    max_tokens: int
    temperature: float = 0.0
    schema: Schema | None = None
    tools: Sequence[dict[str, Any]] = ()
    turns: Sequence[BaseMessage] = ()  # after the prompt: rounds of tool calls, or a reply to go on with
    reused: bool = True  # whether a later request with this schema and these tools starts with this prompt
    grammar: str | None = None  # llama.cpp's, for the embedded model

    # `Model` sets the rest.
    without: frozenset[str] = frozenset()  # parameters that the server has refused
    thinking: int = 0  # tokens on top of `max_tokens`
    lowered: bool = False  # whether those two were lowered for the budget
    fit: tuple[int, int] | None = None  # what `Prompt.within` was given, if the prompt is shortened

    @property
    def limit(self) -> int:
        return self.max_tokens + self.thinking

    @property
    def overhead(self) -> int:
        """The most input tokens that come on top of the prompt."""
        return TEMPLATE_TOKENS + self._shape_size + sum(map(_turn_size, self.turns))

    @cached_property
    def shape(self) -> str:
        return json.dumps([self.schema, *self.tools])

    @cached_property
    def prefixes(self) -> list[Prefix]:
        """One for the end of each part of `system` and `record`, then of the tail, then of each turn.

        The schema and the tools count as a part of the tail, so that requests which differ in them share the rest.
        """
        prompt = self.prompt
        tail = "\n".join(part.text for part in prompt.tail)
        pieces = [
            *((f"system {part.text}", part.size) for part in prompt.system),
            *((f"record {part.text}", part.size) for part in prompt.record),
            (f"tail {tail} {self.shape}", sum(part.size for part in prompt.tail) + self._shape_size),
            *((f"{turn.type} {turn.content} {_calls(turn)}", _turn_size(turn)) for turn in self.turns),
        ]
        running, total, prefixes = sha256(), 0, []
        for text, length in pieces:
            running.update(f"{len(text)} {text}".encode("utf-8", "replace"))
            total += length
            prefixes.append(Prefix(running.hexdigest()[:12], total))
        return prefixes

    @property
    def shared_ends(self) -> list[int]:
        """The prefixes that later requests start with: `system` up to the cast, all of it, `record`, the turns."""
        parts, system = [*self.prompt.system, *self.prompt.record], len(self.prompt.system)
        filled = [at for at, part in enumerate(parts) if part.text.strip()]
        before_cast = [at for at in filled if at < system and parts[at].kind != "cast"]
        in_system = [at for at in filled if at < system]
        last_turn = [len(parts) + len(self.turns)] if self.turns else []
        return sorted({*before_cast[-1:], *in_system[-1:], *filled[-1:], *last_turn})

    @property
    def _shape_size(self) -> int:
        written = sum(len(json.dumps(each)) + WRAPPING_TOKENS for each in (self.schema, *self.tools) if each)
        return written + (TOOL_TOKENS if self.tools else 0)


def _calls(turn: BaseMessage) -> str:
    return json.dumps([*turn.tool_calls, *turn.invalid_tool_calls]) if isinstance(turn, AIMessage) else ""


def _turn_size(turn: BaseMessage) -> int:
    counts = turn.usage_metadata if isinstance(turn, AIMessage) else None
    # A server unfolds a signature or an id into the reasoning that it stands for.
    hidden = counts["output_tokens"] if counts else 0
    return size(json.dumps(turn.content, ensure_ascii=False)) + len(_calls(turn)) + hidden + WRAPPING_TOKENS
