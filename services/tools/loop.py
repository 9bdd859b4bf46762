"""Letting a model call tools, for a bounded number of rounds."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp

from ...state.errors import RunError
from ...state.records import DocumentText, ToolCall
from ..budget import Account, OutOfBudget
from ..llm import (
    QUIET,
    Call,
    Model,
    ModelRetry,
    NoTools,
    OnText,
    Part,
    Reply,
    TooLong,
    complete,
    invoke,
    storable,
)
from ..text import clip
from ..threads import Cancelled
from .written import describe_tools, written_calls

CALLS_A_ROUND = 8
LONGEST_OUTPUT = 16_000  # bytes
SECONDS = 125  # a little more than an MCP server gets, which is then told to stop


class ToolFailed(Exception):
    """The model is told why, and may try something else."""


class Fetched(TypedDict):
    documents: list[DocumentText]
    links: list[str]


@dataclass(frozen=True)
class Tool:
    spec: dict[str, Any]  # in OpenAI's form
    run: Callable[..., str]
    optional: bool = False  # a built-in one, which a server that takes no tools gets in the prompt

    @property
    def name(self) -> str:
        return self.spec["function"]["name"]


def outside(tool: BaseTool, spec: dict[str, Any], account: Account, keep: Callable[[Fetched], str]) -> Tool:
    """A LangChain tool, whose calls are journalled. A page that it brings back goes to `keep`."""

    def once(args: dict[str, Any]) -> dict[str, Any]:
        account.notice(f"Calling {tool.name}({clip(json.dumps(args, ensure_ascii=False), 120)})")
        use = {"type": "tool_call", "id": "call", "name": tool.name, "args": args}
        try:
            message = account.cancel.run(lambda: invoke(tool, use, QUIET), SECONDS)
        except (Cancelled, GraphBubbleUp):
            raise
        except Exception as error:
            return {"output": f"The tool failed: {type(error).__name__}: {error}", "failed": True}
        artifact = getattr(message, "artifact", None)
        artifact = artifact if isinstance(artifact, dict) else {}
        page = {key: artifact.get(key, []) for key in Fetched.__annotations__ if tool.name == "read_page"}
        return page | {
            "output": clip(storable(str(getattr(message, "text", message))), LONGEST_OUTPUT),
            "failed": getattr(message, "status", "") == "error",
            "warning": str(artifact.get("warning") or ""),
        }

    def run(**args: Any) -> str:
        result = account.journal.once(f"tool {tool.name} {args}", lambda: once(args))
        if warning := result.get("warning"):
            account.warn(warning)
        if result["failed"]:
            raise ToolFailed(result["output"])
        page = Fetched(documents=result.get("documents", []), links=result.get("links", []))
        return f"{result['output']}\n{keep(page)}" if page["documents"] else result["output"]

    return Tool(spec, run)


def complete_with_tools(
    model: Model, call: Call, tools: Sequence[Tool], rounds: int, used: list[ToolCall], on_text: OnText | None
) -> str:
    """The model's answer. Each tool call is added to `used`, also when no answer comes."""
    try:
        answer = _rounds(model, call, tools, rounds if tools and not used else 0, used, on_text)
    except (OutOfBudget, TooLong):
        answer = None
        model.account.warn("A model stopped using tools early, as the budget or its context had no room.")
    except NoTools as refusal:
        if not all(tool.optional for tool in tools):
            raise
        model.note_no_tools(refusal)
        return complete_with_tools(model, call, tools, rounds, used, on_text)
    if used:
        # With the outputs as plain text and no tools on offer, the model has to answer, and the prompt can be shortened.
        *context, instruction = call.prompt.tail
        outputs = [
            Part(f"{c['name']}({json.dumps(c['args'], ensure_ascii=False)}) gave: {c['output']}", "facts")
            for c in used
        ]
        prompt = replace(call.prompt, tail=context).then(*outputs, instruction, "No more tools. Answer now.")
        call = replace(call, prompt=prompt)
    return complete(model, replace(call, check=_in_words(call, tools), declared_tools=None), on_text, answer)


def _rounds(
    model: Model, call: Call, tools: Sequence[Tool], rounds: int, used: list[ToolCall], on_text: OnText | None
) -> Reply | None:
    """The reply that calls no tool, if one comes in time."""
    turns: list[BaseMessage] = []
    names = [tool.name for tool in tools]
    as_text = bool(model.quirk("no tools")) and all(tool.optional for tool in tools)
    request = replace(call.request, tools=[tool.spec for tool in tools])
    if as_text:
        request = replace(request, prompt=call.prompt.then(describe_tools(request.tools)), tools=())
    for round_ in range(rounds):
        reply = model.reply(replace(request, turns=[*turns]), on_text)
        try:
            asked = _calls_in(reply, names, round_)
        except ModelRetry as problem:
            turns += [
                AIMessage(reply.text or "…"),
                HumanMessage(f"That tool call failed, as {problem}. Try again."),
            ]
            continue
        if not asked:
            return reply
        message = reply.as_message() if asked == reply.tool_calls else AIMessage("", tool_calls=asked)
        results = [_run(c["name"], c["args"], tools) for c in asked[:CALLS_A_ROUND]]
        used += results
        outputs = [result["output"] or "(no output)" for result in results]
        outputs += [f"Not run: at most {CALLS_A_ROUND} calls at once."] * (len(asked) - len(results))
        answered = [*zip(asked, outputs, strict=True)]
        if as_text:
            told = "\n\n".join(f"{c['name']} gave:\n{text}" for c, text in answered)
            turns += [AIMessage(reply.text), HumanMessage(told)]
        else:
            turns += [message, *(ToolMessage(text, tool_call_id=c["id"]) for c, text in answered)]
    return None


def _calls_in(reply: Reply, names: Sequence[str], round_: int) -> list[dict[str, Any]]:
    """Also those whose arguments need repair, and those that came as text."""
    asked = [*reply.tool_calls, *map(_repaired, reply.invalid_tool_calls)] or written_calls(reply.text, names)
    if reply.cut and asked != reply.tool_calls:  # a repair would run it on half of its arguments
        raise ModelRetry("it was cut off at the token limit")
    return [{**call, "id": call.get("id") or f"call_{round_}_{at}"} for at, call in enumerate(asked)]


def _repaired(call: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(args := Reply(str(call["args"])).json(), dict) or not call["name"]:
        raise ModelRetry("its arguments were no JSON object")
    return {"name": call["name"], "args": args, "id": call["id"]}


def _in_words(call: Call, tools: Sequence[Tool]) -> Callable[[str], str]:
    def check(text: str) -> str:
        if tools and written_calls(text, [tool.name for tool in tools]):
            raise ModelRetry("it was a tool call, and there are no tools now")
        return call.check(text) if call.check else text

    return check


def _run(name: str, args: dict[str, Any], tools: Sequence[Tool]) -> ToolCall:
    try:
        if not (tool := next((tool for tool in tools if tool.name == name), None)):
            raise ToolFailed(f"There is no such tool. There are: {', '.join(tool.name for tool in tools)}.")
        output, failed = tool.run(**args), False
    except (Cancelled, GraphBubbleUp, RunError):
        raise
    except ToolFailed as error:
        output, failed = str(error), True
    except (TypeError, ValueError) as error:
        output, failed = f"The arguments are wrong: {error}", True
    return ToolCall(name=name, args=args, output=clip(storable(output), 2 * LONGEST_OUTPUT), failed=failed)
