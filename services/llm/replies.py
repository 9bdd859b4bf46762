"""Replies, the schemas that ask for them, and ways to read one that ignores its schema."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import json_repair
from langchain_core.messages import AIMessage

from ...state.fields import folded, spelling
from ..text import DENSE, one_line

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
INTEGER: Schema = {"type": "integer"}

THINKING = re.compile(r"^.*</think(?:ing)?>|<think(?:ing)?>.*$", re.DOTALL)
BULLET = re.compile(r"\s*(?:(\d+)\s*[.):](?!\d)|[-*•](?=\s)|・)\s*(.*)")
REFUSAL = re.compile(
    r"\W*(?:(?:I['’]m |I am )?sorry|I apologi[sz]e|as an AI[^,]*)?\W*(?:but )?I(?: cannot| can['’]t| won['’]t|"
    r"(?: am|['’]m) (?:unable|not able) to) (?:help(?! but| \w+ing)|assist|comply|fulfill?|do that|provide|complete)",
    re.IGNORECASE,
)


class Unreadable(Exception):
    """A reply is of no use. The message tells the model why, when it is asked again."""


@dataclass(frozen=True)
class Reply:
    text: str
    cut: bool = False  # by the token limit
    refused: bool = False
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    invalid_tool_calls: list[dict[str, Any]] = field(default_factory=list)  # their args are the raw text
    message: dict[str, Any] | None = None  # the whole turn, if it calls tools

    def as_message(self) -> AIMessage:
        """The turn to send back, with the thinking blocks and signatures that providers ask for."""
        return AIMessage(**self.message or {"content": self.text, "tool_calls": self.tool_calls})

    def json(self) -> Any:
        """The JSON in the reply, though it be fenced, chatty or cut off. None if there is none."""
        if not (
            start := re.search(r"\{\s*(?:[\"'}]|\w+\s*:)|\[\s*[\"'{]|^\s*\[[\d\s,]*(?:\]\s*)?$", self.text)
        ):
            return None
        body = self.text[start.start() :].lstrip()
        try:
            try:
                return json.JSONDecoder(strict=False).raw_decode(body)[0]
            except json.JSONDecodeError:
                return json_repair.loads(body.split("```")[0][:50_000]) or None
        except (RecursionError, ValueError):
            return None

    def fields(self) -> dict[str, Any]:
        return fields_of(self.json())


def fields_of(value: Any) -> dict[str, Any]:
    return {spelling(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def record(**fields: Schema) -> Schema:
    """An object in the form that OpenAI's strict mode takes."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def list_of(item: Schema, most: int, least: int = 0) -> Schema:
    return {"type": "array", "items": item, "minItems": least, "maxItems": most}


def one_of(choices: Sequence[str]) -> Schema:
    """OpenAI refuses a whole schema over a quotation mark or a line break in one of its choices."""
    return TEXT if re.search(r'["\\\n]', "".join(choices)) else {"type": "string", "enum": list(choices)}


def without_thinking(text: str) -> str:
    return THINKING.sub("", text).strip() if "think" in text else text.strip()


def is_refusal(text: str) -> bool:
    return len(text) < 300 and bool(REFUSAL.match(text))


def storable(text: str) -> str:
    """PostgreSQL takes no NUL, and UTF-8 no half of a surrogate pair."""
    return re.sub("[\x00\ud800-\udfff]", "", text)


def as_text(value: Any) -> str:
    return one_line(storable(value)) if isinstance(value, str) else ""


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


def choice(reply: Reply, key: str, choices: Sequence[str]) -> str:
    """The one choice that a reply makes."""
    fields = reply.fields()
    value = fields.get(key, list(fields.values())) if fields else reply.text
    if value in choices:
        return str(value)
    found = named(" ".join(map(as_text, as_list(value))), choices)
    if len(found) != 1:
        problem = "named more than one" if found else "named none"
        raise Unreadable(f"it {problem} of: {', '.join(choices)}")
    return found[0]
