"""Tools from MCP servers, whose sessions stay open for the whole run."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from ...state.errors import InputError

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

START_SECONDS = 60


def connections(config: Any, file: str) -> dict[str, dict[str, Any]]:
    """The usual `mcpServers` JSON, in the form that langchain-mcp-adapters takes."""
    servers = config.get("mcpServers", config.get("servers")) if isinstance(config, Mapping) else None
    if not isinstance(servers, Mapping) or not servers:
        raise InputError(
            f'{file}: there is no server. Write {{"mcpServers": {{"NAME": {{"command": "..."}}}}}}.'
        )
    found = {}
    for name, server in servers.items():
        if not isinstance(server, Mapping) or not server.keys() & {"command", "url"}:
            raise InputError(f'{file}: the server "{name}" needs a "command" or a "url".')
        if not isinstance(server.get("args", []), list) or not all(
            isinstance(server.get(k, {}), Mapping) for k in ("env", "headers")
        ):
            raise InputError(
                f'{file}: in "{name}", "args" should be a list, and "env" and "headers" objects.'
            )
        if server.get("disabled") is True:
            continue
        env, headers = (
            {k: os.path.expandvars(str(v)) for k, v in server.get(key, {}).items()}
            for key in ("env", "headers")
        )
        if "command" in server:
            args = [str(arg) for arg in server.get("args", [])]
            found[name] = {
                "transport": "stdio",
                "command": server["command"],
                "args": args,
                "env": env or None,
                "cwd": server.get("cwd"),
            }
        else:
            transport = "sse" if "sse" in (server.get("type"), server.get("transport")) else "streamable_http"
            found[name] = {"transport": transport, "url": server["url"], "headers": headers}
    return found


@contextmanager
def tools_of(servers: Mapping[str, Any]) -> Iterator[list["BaseTool"]]:
    try:
        import anyio
        from anyio.from_thread import start_blocking_portal
        from langchain_mcp_adapters.sessions import create_session
        from langchain_mcp_adapters.tools import load_mcp_tools
    except ImportError:
        raise InputError('--mcp needs the extra "mcp". Install convener[mcp].') from None

    async def listed(session: Any, name: str) -> list[Any]:
        with anyio.fail_after(START_SECONDS):
            await session.initialize()
            return await load_mcp_tools(session, server_name=name, tool_name_prefix=len(servers) > 1)

    with start_blocking_portal() as portal, ExitStack() as sessions:
        tools = []
        for name, connection in servers.items():
            try:
                opened = portal.wrap_async_context_manager(create_session(connection))
                session = opened.__enter__()
                # Closed as if all were well: a session would wrap our error in a group of its own.
                sessions.callback(opened.__exit__, None, None, None)
                tools += portal.call(listed, session, name)
            except Exception as error:
                raise InputError(
                    f'The MCP server "{name}" did not start ({error or type(error).__name__}). Check its entry.'
                ) from None
        for tool in tools:  # a session belongs to the portal's event loop, and tasks run in threads
            tool.func = lambda _call=tool.coroutine, **arguments: portal.call(partial(_call, **arguments))
        yield tools
