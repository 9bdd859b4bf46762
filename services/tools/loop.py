"""Letting a model call tools, for a bounded number of rounds."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp

from ...state.errors import RunError
from ...state.records import ToolCall
from ..budget import Account, OutOfBudget
from ..llm import QUIET, Model, OnText, Part, Reply, Request, TooLong, Unreadable, call, storable
from ..text import clip
from ..threads import Cancelled

ROUNDS = 4
CALLS_A_ROUND = 4
LONGEST_OUTPUT = 4_000  # bytes
SECONDS = 120


def specifications(tools: Sequence[BaseTool]) -> list[dict[str, Any]]:
    return [convert_to_openai_tool(tool) for tool in tools]


def answer_with_tools(
    model: Model, request: Request, tools: Sequence[BaseTool], calls: list[ToolCall], on_text: OnText
) -> Reply:
    """The model's answer. Each tool call is added to `calls`, also when no answer comes."""
    turns: list[BaseMessage] = []
    for round_ in range(ROUNDS if tools and not calls else 0):
        try:
            reply = model.ask(
                replace(request, tools=specifications(tools), turns=[*turns]), lambda r: r, on_text
            )
        except (OutOfBudget, TooLong):
            model.account.warn(
                "A task stopped using tools early, as the budget or the model's context had no room."
            )
            break
        if not (asked := reply.tool_calls or _calls_in_text(reply.text)):
            return reply
        wanted = [{**c, "id": c["id"] or f"call_{round_}_{at}"} for at, c in enumerate(asked[:CALLS_A_ROUND])]
        turns.append(AIMessage(reply.text, tool_calls=wanted))
        for want in wanted:
            calls.append(_run(want["name"], want["args"], tools, model.account))
            turns.append(ToolMessage(calls[-1]["output"] or "(no output)", tool_call_id=want["id"]))
    if calls:
        # With the outputs as plain text and no tools on offer, the model has to answer, and the prompt can be shortened.
        *context, instruction = request.prompt.tail
        outputs = [
            Part(f"{c['name']}({json.dumps(c['args'], ensure_ascii=False)}) gave: {c['output']}", "facts")
            for c in calls
        ]
        prompt = replace(request.prompt, tail=context).then(
            *outputs, instruction, "No more tools. Answer now."
        )
        request = replace(request, prompt=prompt)
    return model.ask(request, _in_words, on_text)


def _in_words(reply: Reply) -> Reply:
    if not reply.text:
        raise Unreadable("it was empty")
    if _calls_in_text(reply.text):
        raise Unreadable("it was a tool call, and there are no tools now")
    return reply


def _calls_in_text(text: str) -> list[dict[str, Any]]:
    """A server that does not know a model's way of calling tools passes the call on as text."""
    calls = [
        Reply(part).fields() for part in re.findall(r"<tool_call>(.*?)(?:</tool_call>|$)", text, re.DOTALL)
    ]
    return [
        {"name": call["name"], "args": call["arguments"], "id": None}
        for call in calls
        if isinstance(call.get("name"), str) and isinstance(call.get("arguments"), dict)
    ]


def _run(name: str, args: dict[str, Any], tools: Sequence[BaseTool], account: Account) -> ToolCall:
    """A tool's failure is told to the model, which may try something else."""

    def run() -> ToolCall:
        account.notice(f"Calling {name}({clip(json.dumps(args, ensure_ascii=False), 120)})")
        try:
            if not (tool := next((tool for tool in tools if tool.name == name), None)):
                raise RunError(f"there is no such tool. There are: {', '.join(tool.name for tool in tools)}")
            use = {"type": "tool_call", "id": "call", "name": name, "args": args}
            message = account.cancel.run(lambda: call(tool, use, QUIET), SECONDS)
            output, failed = getattr(message, "text", str(message)), getattr(message, "status", "") == "error"
        except (Cancelled, GraphBubbleUp):
            raise
        except Exception as error:
            output, failed = f"The tool failed: {type(error).__name__}: {error}", True
        return ToolCall(
            name=name, args=args, output=clip(storable(str(output)), LONGEST_OUTPUT), failed=failed
        )

    return account.once(f"tool {name} {args}", run)
