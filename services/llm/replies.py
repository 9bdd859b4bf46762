"""A model's reply, and ways to read one."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import json_repair
from langchain_core.messages import AIMessage

from ...state.fields import folded, spelling
from ..text import DENSE

Schema = dict[str, Any]

# Reasoning counts only where it leads. Some chat templates put its opening tag in the prompt.
THINKING = re.compile(r"\A\s*+<(think|thinking|thought)>.*?(?:</\1>|\Z)|\A[^`<]*+(?<=\n)</think>", re.DOTALL)
BULLET = re.compile(r"\s*+(?:(\d++)\s*+[.):](?!\d)|[-*•](?=\s)|・)\s*+(.*)")
# The whole reply, since one that declines a part and gives the rest is a good one.
REFUSAL = re.compile(
    r"(?:(?:I['’]m |I am )?sorry|I apologi[sz]e)?\W*(?:but )?"
    r"I(?: cannot| can['’]t| won['’]t|(?: am|['’]m) (?:unable|not able) to)"
    r" (?:help|assist|comply|fulfill?|do|complete)(?: you)?(?: with)?(?: (?:that|this|your)(?: request| task)?)?\W*",
    re.IGNORECASE,
)


class ModelRetry(Exception):
    """A reply cannot be used. The message tells the model why, when it is asked again.

    If the second reply fails too, `keep` is taken in its place where there is one, with `warning`.
    """

    def __init__(self, reason: str, *, keep: Any = None, warning: str = "") -> None:
        super().__init__(reason)
        self.keep, self.warning = keep, warning


@dataclass(frozen=True)
class Reply:
    text: str
    cut: bool = False  # by the token limit
    refused: bool = False
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    invalid_tool_calls: list[dict[str, Any]] = field(default_factory=list)  # their args are the raw text
    message: dict[str, Any] | None = None  # the whole turn, if it calls tools
    fit: Sequence[int] | None = None  # what `Prompt.within` was given, if the prompt was shortened

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.cut or self.refused or self.message)

    def as_message(self) -> AIMessage:
        """The turn to send back, with the thinking blocks and signatures that providers ask for."""
        return AIMessage(**self.message or {"content": self.text, "tool_calls": self.tool_calls})

    def json(self) -> Any:
        """The JSON in the reply, though it be fenced, chatty or cut off. None if there is none."""
        if not (start := re.search(r"\{\s*+(?:[\"'}]|\w++\s*+:)|\[\s*+[\"'{]|^\[[\d\s,]*+\]?$", self.text)):
            return None
        body = self.text[start.start() :].lstrip()
        try:
            try:
                return json.JSONDecoder(strict=False).raw_decode(body)[0]
            except json.JSONDecodeError:
                # Repair takes quadratic time, so it gets no more than a real reply would hold.
                broken = body.split("```")[0][:50_000]
                return (json_repair.loads(broken) or None) if broken.count("{") <= 1_000 else None
        except (RecursionError, ValueError):
            return None

    def fields(self) -> dict[str, Any]:
        return fields_of(self.json())


def fields_of(value: Any) -> dict[str, Any]:
    return {spelling(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def without_thinking(text: str) -> str:
    return THINKING.sub("", text, count=1).strip()


def is_refusal(text: str) -> bool:
    return len(text) < 300 and bool(REFUSAL.fullmatch(text))


def storable(text: str) -> str:
    """PostgreSQL takes no NUL, and UTF-8 no half of a surrogate pair."""
    return re.sub("[\x00\ud800-\udfff]", "", text)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def numbers(value: Any) -> list[int]:
    """Each whole number in a value of any shape, once."""
    return list(dict.fromkeys(int(digits) for digits in re.findall(r"(?<!\d)\d{1,9}(?!\d)", str(value))))


def bullets(text: str) -> list[str]:
    """The items of a numbered or bulleted list, without the chat around it."""
    return [item[2].strip() for line in text.splitlines() if (item := BULLET.match(line)) and item[2].strip()]


def named(text: str, choices: Sequence[str]) -> list[str]:
    """The choices that a text names. The longest goes first, so "Lead engineer" is never "Lead"."""
    rest, found = folded(text), []
    for choice in sorted(choices, key=len, reverse=True):
        # Korean and Japanese attach particles to a name, so its end is no word boundary there.
        letter = rf"[^\W_{DENSE}\uac00-\ud7a3]"
        rest, count = re.subn(rf"(?<!{letter}){re.escape(folded(choice))}(?!{letter})", "\n", rest)
        if count:
            found.append(choice)
    return found


def choice(text: str, choices: Sequence[str]) -> str:
    """The one choice that a text makes."""
    if text in choices:
        return text
    if len(found := named(text, choices)) != 1:
        raise ModelRetry(f"it named {'more than one' if found else 'none'} of: {', '.join(choices)}")
    return found[0]
