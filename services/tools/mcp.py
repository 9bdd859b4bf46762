"""Tools from MCP servers, whose sessions stay open for the whole run."""

import itertools
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool

from ...state.errors import InputError
from ..extras import missing

LONGEST_NAME = 64
LOCAL_TOOLS = {"calculate", "query_tables", "read_document", "search_documents"}
BUILT_IN = {*LOCAL_TOOLS, "read_page", "web_search"}


def connections(config: Any, file: str) -> dict[str, dict[str, Any]]:
    """The usual `mcpServers` JSON, in the form that langchain-mcp-adapters takes."""
    servers = config.get("mcpServers", config.get("servers"))
    if not isinstance(servers, Mapping) or not servers:
        example = '{"mcpServers": {"NAME": {"command": "..."}}}'
        raise InputError(f"{file}: there is no server. Write {example}.")
    found = {}
    for name, server in servers.items():
        if not isinstance(server, Mapping) or not server.keys() & {"command", "url"}:
            raise InputError(f'{file}: the server "{name}" needs a "command" or a "url".')
        args, env, headers = server.get("args", []), server.get("env", {}), server.get("headers", {})
        if not (isinstance(args, list) and isinstance(env, Mapping) and isinstance(headers, Mapping)):
            raise InputError(f'{file}: in "{name}", "args" should be a list, "env" and "headers" objects.')
        if server.get("disabled") is True:
            continue
        if "command" in server:
            process = {"command": server["command"], "args": [*map(str, args)], "cwd": server.get("cwd")}
            found[name] = {"transport": "stdio", "env": _expanded(env), **process}
        else:
            transport = "sse" if "sse" in (server.get("type"), server.get("transport")) else "streamable_http"
            found[name] = {"transport": transport, "url": server["url"], "headers": _expanded(headers)}
    return found


@contextmanager
def tools_of(servers: Mapping[str, Any]) -> Iterator[list[BaseTool]]:
    try:
        from .mcp_server import Server
    except ImportError:
        raise missing("mcp", "--mcp") from None

    tools: list[BaseTool] = []
    with ExitStack() as running:
        for name, connection in servers.items():
            server = Server(name, connection)
            for tool in running.enter_context(server.started()):
                prefix = f"{name}_" if len(servers) > 1 or tool.name in BUILT_IN else ""
                tools.append(
                    _Tool(
                        name=_free_name(prefix + tool.name, {*BUILT_IN, *(other.name for other in tools)}),
                        description=tool.description,
                        args_schema={"properties": {}, **tool.args_schema},
                        call=partial(server.call, tool.name),
                    )
                )
        yield tools


class _Tool(BaseTool):
    """The adapter's own tools are async, and keep arguments such as `config` for themselves."""

    call: Callable[[dict[str, Any]], Any]

    def _run(self, /, **arguments: Any) -> Any:
        return self.call(arguments)


def _expanded(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: os.path.expandvars(str(value)) for name, value in values.items()}


def _free_name(wanted: str, taken: set[str]) -> str:
    """One that every provider accepts."""
    legal = re.sub(r"^(?![A-Za-z_])", "_", re.sub(r"[^A-Za-z0-9_-]", "_", wanted))
    endings = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    names = (legal[: LONGEST_NAME - len(ending)] + ending for ending in endings)
    return next(name for name in names if name not in taken)
