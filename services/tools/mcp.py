"""Tools from MCP servers, whose sessions stay open for the whole run."""

import itertools
import logging
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from langchain_core.tools import BaseTool, ToolException

from ...state.errors import InputError
from ..text import clip, one_line

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal

    from .mcp_server import Server

CALL_SECONDS = 120
LONGEST_NAME = 64
BUILT_IN = ("calculate", "read_document", "read_page", "search_documents", "web_search")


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
def tools_of(
    servers: Mapping[str, Any], warn: Callable[[str], None] | None = None
) -> Iterator[list[BaseTool]]:
    """`warn` is told once of each server that stops, in the thread whose call finds that out."""
    try:
        from anyio.from_thread import start_blocking_portal

        from .mcp_server import Server
    except ImportError:
        raise InputError('--mcp needs the extra "mcp". Install convener[mcp].') from None

    tools: list[BaseTool] = []
    with start_blocking_portal() as portal, ExitStack() as running:
        for name, connection in servers.items():
            server = portal.call(Server, connection)
            running.callback(portal.call, server.close)
            try:
                listed = portal.call(server.tools)
            except Exception as error:
                raise InputError(
                    f'The MCP server "{name}" did not start ({_cause(error)}). Check its entry.'
                ) from None
            call = _caller(portal, server, name, warn or logging.getLogger("convener").warning)
            for tool in listed:
                prefix = f"{name}_" if len(servers) > 1 or tool.name in BUILT_IN else ""
                tools.append(
                    _Tool(
                        name=_free_name(prefix + tool.name, {*BUILT_IN, *(other.name for other in tools)}),
                        description=tool.description or "",
                        args_schema={"properties": {}, **tool.inputSchema},
                        call=partial(call, tool.name),
                        handle_tool_error=True,
                    )
                )
        yield tools


class _Tool(BaseTool):
    """StructuredTool would keep arguments such as `config` for itself."""

    call: Callable[[dict[str, Any]], str]

    def _run(self, /, **arguments: Any) -> str:
        return self.call(arguments)


def _caller(
    portal: "BlockingPortal", server: "Server", name: str, warn: Callable[[str], None]
) -> Callable[[str, dict[str, Any]], str]:
    """A session belongs to the portal's event loop, and tools are called from other threads."""
    from .mcp_results import as_text
    from .mcp_server import Stopped

    seconds, warned = _call_seconds(), threading.Lock()

    def call(tool: str, arguments: dict[str, Any]) -> str:
        try:
            result = portal.call(server.call, tool, arguments, seconds)
        except Stopped:
            if warned.acquire(blocking=False):
                warn(f'The MCP server "{name}" stopped, so its tools fail from here on. Check its log.')
            raise ToolException(f'The MCP server "{name}" has stopped. Do without its tools.') from None
        except TimeoutError:
            raise ToolException(
                f'The MCP server "{name}" gave no answer in {seconds:g} seconds, so the call was cancelled.'
            ) from None
        except Exception as error:
            raise ToolException(f'The call to the MCP server "{name}" failed: {_cause(error)}') from None
        if result.isError:
            raise ToolException(as_text(result) or "The tool failed, and gave no reason.")
        return as_text(result)

    return call


def _call_seconds() -> float:
    with suppress(KeyError, ValueError):  # the settings refuse a bad value
        return min(CALL_SECONDS, float(os.environ["CONVENER_TIMEOUT"]))
    return CALL_SECONDS


def _free_name(wanted: str, taken: set[str]) -> str:
    """One that every provider accepts."""
    legal = re.sub(r"^(?![A-Za-z_])", "_", re.sub(r"[^A-Za-z0-9_-]", "_", wanted))
    endings = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    names = (legal[: LONGEST_NAME - len(ending)] + ending for ending in endings)
    return next(name for name in names if name not in taken)


def _cause(error: Exception) -> str:
    return clip(one_line(str(error)), 500) or type(error).__name__
