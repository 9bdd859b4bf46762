"""Tool calls that arrive as text, from a server that takes no tools, or does not know its model's way of calling them."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any

from ..llm import ModelRetry, Reply, as_list, fields_of
from ..text import without_code

MOST_MARKS = 20  # that are read in one reply
MARK = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|(?=<function=)")
NAMED = re.compile(r"\s*+(?:<function=([\w.-]++)>|([\w.-]++)(?:\[ARGS\])?(?=\{))(.*)", re.DOTALL)
PARAMETER = re.compile(r"<parameter=([\w-]++)>([^<]*+)</parameter>")


def describe_tools(specs: Sequence[dict[str, Any]]) -> str:
    listed = "\n".join(json.dumps(spec["function"], ensure_ascii=False) for spec in specs)
    return (
        f"You have these tools:\n{listed}\nTo use them, reply with nothing but one or more of "
        '<tool_call>{"name": NAME, "arguments": {...}}</tool_call>, and you will be given the results.'
    )


def written_calls(text: str, names: Collection[str]) -> list[dict[str, Any]]:
    """None in ordinary text. A call that is marked as one, and cannot be read, raises ModelRetry."""
    if mark := MARK.search(without_code(text)):
        calls = [
            call for part in MARK.split(text[mark.start() :], maxsplit=MOST_MARKS) for call in _calls(part)
        ]
        if mark.start() > 0:  # a text may be about such marks
            return [call for call in calls if call["name"] in names]
        if not calls:
            raise ModelRetry("it was a tool call that could not be read")
        return calls
    if text.removeprefix("```json").removeprefix("```").lstrip().startswith(("{", "[")):
        return [call for call in _calls(text) if call["name"] in names]
    return []


def _calls(text: str) -> list[dict[str, Any]]:
    if found := NAMED.match(text):
        body = found[3].partition("</function>")[0].strip()
        args = {key: value.strip() for key, value in PARAMETER.findall(body)} or Reply(body or "{}").json()
        return [{"name": found[1] or found[2], "args": args}] if isinstance(args, dict) else []
    calls = []
    for entry in map(fields_of, as_list(Reply(text).json())):
        entry = fields_of(entry.get("function")) or entry
        args = entry.get("arguments", entry.get("parameters"))
        args = Reply(args).json() if isinstance(args, str) else args
        if isinstance(entry.get("name"), str) and isinstance(args, dict):
            calls.append({"name": entry["name"], "args": args})
    return calls
