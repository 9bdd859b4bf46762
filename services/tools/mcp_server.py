"""One MCP server's session, from its start to its end. All of it runs in one event loop."""

import asyncio
import contextlib
from typing import Any

import anyio
from langchain_mcp_adapters.sessions import create_session
from mcp import ClientSession, McpError, types

START_SECONDS = 60
CANCEL_SECONDS = 0.5
CLOSE_SECONDS = 8  # the client takes up to four to end a process that will not leave


class Stopped(Exception):
    """The server is gone, though it was not told to go."""


class Server:
    def __init__(self, connection: Any) -> None:
        self._session: ClientSession
        self._calls: set[asyncio.Task[Any]] = set()
        self._tools: asyncio.Future[list[types.Tool]] = asyncio.Future()
        self._closing: asyncio.Future[None] = asyncio.Future()
        self._life, self._work = anyio.CancelScope(), anyio.CancelScope()
        # A task of its own, because a transport that breaks cancels the task that opened it.
        self._holder = asyncio.create_task(self._hold(connection))

    async def tools(self) -> list[types.Tool]:
        await asyncio.wait([self._tools, self._holder], timeout=START_SECONDS, return_when="FIRST_COMPLETED")
        if self._tools.done():
            return self._tools.result()
        if self._holder.done():
            raise self._holder.result() or Stopped()
        raise TimeoutError(f"no answer in {START_SECONDS:g} seconds")

    async def call(self, name: str, arguments: dict[str, Any], seconds: float) -> types.CallToolResult:
        call = asyncio.create_task(self._call(name, arguments, seconds))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)
        try:
            return await call
        except (anyio.ClosedResourceError, anyio.BrokenResourceError):
            raise Stopped from None
        except McpError as error:
            # Servers use the same code for faults of their own.
            if (error.error.code, error.error.message) == (types.CONNECTION_CLOSED, "Connection closed"):
                raise Stopped from None
            raise

    async def close(self) -> None:
        self._closing.set_result(None)
        await asyncio.gather(*self._calls, return_exceptions=True)
        self._work.cancel()
        self._life.deadline = anyio.current_time() + CLOSE_SECONDS
        await self._holder

    async def _hold(self, connection: Any) -> BaseException | None:
        """What broke the session, if anything did."""
        try:
            with self._life:
                async with create_session(connection) as self._session:
                    with self._work:
                        await self._session.initialize()
                        self._tools.set_result(await self._list())
                        await anyio.sleep_forever()
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            return error
        return None

    async def _list(self) -> list[types.Tool]:
        page = await self._session.list_tools()
        tools = page.tools
        while page.nextCursor:
            page = await self._session.list_tools(params=types.PaginatedRequestParams(cursor=page.nextCursor))
            tools += page.tools
        return tools

    async def _call(self, name: str, arguments: dict[str, Any], seconds: float) -> types.CallToolResult:
        number = -1

        async def send() -> types.CallToolResult:
            nonlocal number
            number = self._session._request_id  # the client neither cancels a request nor tells its id
            return await self._session.call_tool(name, arguments)

        request = asyncio.create_task(send())
        await asyncio.wait(
            [request, self._holder, self._closing], timeout=seconds, return_when="FIRST_COMPLETED"
        )
        if request.done():
            return request.result()
        cancel = types.CancelledNotification(params=types.CancelledNotificationParams(requestId=number))
        with contextlib.suppress(Exception), anyio.move_on_after(CANCEL_SECONDS):
            await self._session.send_notification(types.ClientNotification(cancel))
            await request  # a reply that comes after the session has closed would break the transport
        request.cancel()
        raise Stopped if self._holder.done() else TimeoutError
