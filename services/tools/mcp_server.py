"""One MCP server's session. It lives in an event loop of its own, and is called from any thread."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

import anyio
from anyio.from_thread import start_blocking_portal
from langchain_core.messages import ToolMessage
from langchain_mcp_adapters.sessions import create_session
from langchain_mcp_adapters.tools import load_mcp_tools
from mcp import types

from ...state.errors import InputError
from ..text import clip, one_line

START_SECONDS = 60
CALL_SECONDS = 120
CLOSE_SECONDS = 8  # the client takes up to four to end a process that will not leave


class Server:
    def __init__(self, name: str, connection: Any) -> None:
        self._name, self._connection, self._closing = f'MCP server "{name}"', connection, anyio.Event()
        self._seconds = min(CALL_SECONDS, float(os.environ.get("CONVENER_TIMEOUT", "").strip() or "inf"))

    @contextmanager
    def started(self) -> Iterator[list[Any]]:
        """Gives the server's tools."""
        with start_blocking_portal() as self._portal:
            try:
                # A task of its own, because a transport that breaks cancels the task that opened it.
                self._holder, tools = self._portal.start_task(self._hold)
            except Exception as error:
                cause = _cause(error)
                raise InputError(f"The {self._name} did not start ({cause}). Check its entry.") from None
            try:
                yield tools
            finally:
                self._portal.call(self._closing.set)
                wait([self._holder], CLOSE_SECONDS)
                self._portal.call(self._portal.stop, True)

    def call(self, tool: str, arguments: dict[str, Any]) -> str | ToolMessage:
        call: Future[Any] = self._portal.start_task_soon(self._call, tool, arguments)
        wait([call, self._holder], return_when="FIRST_COMPLETED")
        if not call.done() or call.cancelled() or _is_disconnection(call.exception()):
            warning = f"The {self._name} stopped, so its tools fail from here on. Check its log."
            artifact = None if self._closing.is_set() else {"warning": warning}
            return _failure(f"The {self._name} has stopped. Do without its tools.", artifact)
        if error := call.exception():
            return _failure(f"The call to the {self._name} failed: {_cause(error)}")
        text = _as_text(call.result())
        return _failure(text or "The tool failed, and gave no reason.") if call.result().isError else text

    async def _hold(self, *, task_status: Any) -> None:
        async with create_session(self._connection) as self._session:
            with anyio.move_on_after(START_SECONDS) as start:
                await self._session.initialize()
                task_status.started(await load_mcp_tools(self._session))
            if start.cancelled_caught:
                raise TimeoutError(f"no answer in {START_SECONDS:g} seconds")
            await self._closing.wait()

    async def _call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        number = self._session._request_id  # the client neither cancels a request nor tells its id
        with anyio.move_on_after(self._seconds):
            return await self._session.call_tool(tool, arguments)
        cancel = types.CancelledNotification(params=types.CancelledNotificationParams(requestId=number))
        with anyio.move_on_after(1):
            await self._session.send_notification(types.ClientNotification(cancel))
        raise TimeoutError(f"no answer in {self._seconds:g} seconds, so it was cancelled.")


def _failure(text: str, artifact: dict[str, str] | None = None) -> ToolMessage:
    return ToolMessage(text, status="error", artifact=artifact, tool_call_id="")


def _is_disconnection(error: BaseException | None) -> bool:
    is_closed = isinstance(error, anyio.ClosedResourceError | anyio.BrokenResourceError)
    return is_closed or str(error) == "Connection closed"  # servers use its code for faults of their own


def _cause(error: BaseException) -> str:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return clip(one_line(str(error)), 500) or type(error).__name__


def _as_text(result: types.CallToolResult) -> str:
    """The adapter's conversion raises on audio, and drops what a link is called."""
    lines = [_block(block) for block in result.content]
    texts = [block.text for block in result.content if block.type == "text"]
    if result.structuredContent is not None and not _repeats(result.structuredContent, texts):
        lines.append(json.dumps(result.structuredContent, ensure_ascii=False))
    return "\n".join(lines)


def _block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.ResourceLink():
            about = f" ({block.description})" if block.description else ""
            return f"[A link to {block.name}{about}: {block.uri}]"
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return f"[{resource.uri}]\n{resource.text}"
        case types.EmbeddedResource(resource=resource):
            return f"[The file {resource.uri} ({resource.mimeType or 'binary'}), which cannot be shown]"
        case _:
            return f"[{block.type.capitalize()} ({block.mimeType}), which cannot be shown]"


def _repeats(structured: dict[str, Any], texts: list[str]) -> bool:
    """Most servers send a value both ways, and wrap one that is no object in "result"."""
    value = structured["result"] if structured.keys() == {"result"} else structured
    return any(said in ([structured], [value], value) for said in (texts, list(map(_parsed, texts))) if said)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
