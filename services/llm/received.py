"""What a server sent back: its chunks, its counts, and the `Reply` that they make."""

import json
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, UsageMetadata
from langchain_core.messages.ai import add_ai_message_chunks

from ..text import size
from .fitting import FIT
from .replies import Reply, storable, without_thinking
from .request import Request

WRITTEN = ("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
CUTS = {"length", "max_tokens", "model_context_window_exceeded"}
REFUSALS = {"content_filter", "refusal", "safety", "prohibited_content"}


@dataclass
class Received:
    """Filled while a reply arrives, so that one that breaks off can still be counted."""

    chunks: list[AIMessage] = field(default_factory=list)
    text: str = ""

    def add(self, chunk: object) -> None:
        self.chunks.append(chunk if isinstance(chunk, AIMessage) else AIMessageChunk(content=str(chunk)))
        self.text += self.chunks[-1].text

    def message(self, running_totals: bool) -> AIMessage:
        """With OpenAI's API a count is a total so far, which some servers repeat in every chunk."""
        first, *rest = self.chunks
        if not isinstance(first, AIMessageChunk):
            return first
        message = add_ai_message_chunks(first, *(c for c in rest if isinstance(c, AIMessageChunk)))
        if running_totals:
            message.usage_metadata = next(
                (c.usage_metadata for c in self.chunks[::-1] if c.usage_metadata), None
            )
        return message


def cache_counts(counts: UsageMetadata) -> tuple[int, int]:
    """The tokens read and written. OpenAI puts a service tier before the names."""
    details: dict[str, Any] = dict(counts.get("input_token_details", {}))
    read = sum(count or 0 for name, count in details.items() if name.endswith("cache_read"))
    return read, sum(count or 0 for name, count in details.items() if name.endswith(WRITTEN))


def output_tokens(counts: UsageMetadata) -> int:
    """Gemini's OpenAI-compatible route counts thinking in the total alone."""
    return max(counts["output_tokens"], counts["total_tokens"] - counts["input_tokens"])


def reasoning_tokens(message: AIMessage) -> int:
    if not (counts := message.usage_metadata):
        return 0
    details: dict[str, Any] = dict(counts.get("output_token_details", {}))
    told = sum(count or 0 for name, count in details.items() if name.endswith("reasoning"))
    return max(told, output_tokens(counts) - counts["output_tokens"])


def reply_in(message: AIMessage, request: Request) -> Reply:
    metadata = message.response_metadata
    endings = {
        str(metadata.get(key)).lower()
        for key in ("normalized_finish_reason", "finish_reason", "stop_reason", "done_reason")
    }
    calls, invalid = _tool_calls(message, len(request.turns))
    whole = message.model_dump(include={"content", "additional_kwargs", "usage_metadata", "id"}) | {
        "tool_calls": calls,
        "invalid_tool_calls": invalid,
        "response_metadata": {
            FIT: request.fit,
            **{
                key: metadata[key]
                for key in ("model_provider", "model_name", "output_version")
                if key in metadata
            },
        },
    }
    return Reply(
        without_thinking(storable(message.text)),
        cut=bool(endings & CUTS),
        refused=bool(endings & REFUSALS or message.additional_kwargs.get("refusal")),
        tool_calls=_plain(calls),
        invalid_tool_calls=_plain(invalid),
        message=_plain(whole) if calls or invalid else None,
        fit=request.fit,
    )


def spent_on_thinking(reply: Reply, message: AIMessage) -> bool:
    """Whether the limit cut a reply of which little or nothing is to be seen."""
    if not reply.cut:
        return False
    seen = size(reply.text) + sum(
        len(str(call["args"])) for call in reply.tool_calls + reply.invalid_tool_calls
    )
    if not seen or not (counts := message.usage_metadata):
        return not seen
    output = output_tokens(counts)
    return max(reasoning_tokens(message), output - seen) > output / 2


def _tool_calls(message: AIMessage, turn: int) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The valid and the invalid ones. LangChain completes arguments that break off, which must not be run."""
    valid: list[dict[str, Any]] = [dict(call) for call in message.tool_calls]
    invalid: list[dict[str, Any]] = [dict(call) for call in message.invalid_tool_calls]
    if isinstance(message, AIMessageChunk) and message.tool_call_chunks:
        valid, invalid = [], []
        for chunk in message.tool_call_chunks:
            try:
                args = json.loads(chunk["args"] or "{}", strict=False)
            except (ValueError, RecursionError):
                args = None
            call = {"name": chunk["name"] or "", "id": chunk["id"]}
            if isinstance(args, dict):
                valid.append(call | {"args": args, "type": "tool_call"})
            else:
                invalid.append(call | {"args": chunk["args"]})
    for at, call in enumerate(valid + invalid):
        call["id"] = call["id"] or f"call_{turn}_{at}"
    return valid, [{key: call[key] or "" for key in ("name", "args", "id")} for call in invalid]


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(str(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, int | float) else storable(str(value))
