"""MCP tools, against real servers on stdio."""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from convener.services.tools import connections, mcp_server, tools_of
from convener.state.errors import InputError
from langchain_core.utils.function_calling import convert_to_openai_tool

pytestmark = pytest.mark.server

SERVER = """
import json, os, sys, time
from pathlib import Path
import anyio
from mcp import McpError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

server, names = Server("test"), sys.argv[1:]
Path("pid").write_text(str(os.getpid()))

@server.list_tools()
async def one_a_page(request: types.ListToolsRequest):
    at = int(request.params.cursor or 0) if request and request.params else 0
    tool = types.Tool(name=names[at], inputSchema={"type": "object"})
    return types.ListToolsResult(tools=[tool], nextCursor=str(at + 1) if names[at + 1 :] else None)

async def call(request):
    name, arguments = request.params.name, request.params.arguments
    Path("called").touch()
    if name == "give":
        return types.ServerResult(types.CallToolResult(**arguments))
    if name == "refuse":
        raise McpError(types.ErrorData(code=-32000, message="Not today"))
    if name == "die":
        os._exit(1)
    if name == "block":
        time.sleep(900)
    if name == "sleep":
        try:
            await anyio.sleep(900)
        finally:
            Path("cancelled").touch()
    return types.ServerResult(types.CallToolResult(content=[{"type": "text", "text": f"{name} {json.dumps(arguments)}"}]))

server.request_handlers[types.CallToolRequest] = call

async def main():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""


def servers(folder=".", **tools):
    Path(folder, "server.py").write_text(SERVER)
    entries = {
        name: {"command": sys.executable, "args": ["server.py", *names], "cwd": str(folder)}
        for name, names in tools.items()
    }
    return connections({"mcpServers": entries}, "mcp.json")


def call(tool, /, **args):
    message = tool.invoke({"type": "tool_call", "id": "1", "name": tool.name, "args": args})
    return message.status, message.text


def wait_for(file):
    deadline = time.monotonic() + 10
    while not Path(file).exists():
        assert time.monotonic() < deadline, file
        time.sleep(0.01)


def has_ended():
    try:
        os.kill(int(Path("pid").read_text()), 0)
    except ProcessLookupError:
        return True
    return False


def text(words):
    return {"type": "text", "text": words}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with tools_of(servers(tmp_path_factory.mktemp("mcp"), one=["give", "echo", "refuse"])) as tools:
        yield {tool.name: tool for tool in tools}


@pytest.mark.parametrize(
    ("content", "structured", "expected"),
    [
        ([text("12"), text("34")], None, "12\n34"),
        ([{"type": "image", "data": "AAAA", "mimeType": "image/png"}], None, "[Image (image/png), which cannot be shown]"),
        ([text("Hi"), {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}], None, "Hi\n[Audio (audio/wav), which cannot be shown]"),
        ([{"type": "resource_link", "name": "notes", "uri": "memo://a"}], None, "[A link to notes: memo://a]"),
        ([{"type": "resource", "resource": {"uri": "memo://a", "text": "Hi"}}], None, "[memo://a]\nHi"),
        ([{"type": "resource", "resource": {"uri": "memo://a", "blob": "AAAA"}}], None, "[The file memo://a (binary), which cannot be shown]"),
        ([], {"city": "서울"}, '{"city": "서울"}'),
        ([text("Found one")], {"id": 7}, 'Found one\n{"id": 7}'),
        ([text('{"id":7}')], {"id": 7}, '{"id":7}'),
        ([text("12")], {"result": "12"}, "12"),
        ([text("1"), text("2")], {"result": [1, 2]}, "1\n2"),
    ],
)  # fmt: skip
def test_every_kind_of_result_is_given_or_described_once(shared, content, structured, expected):
    assert call(shared["give"], content=content, structuredContent=structured) == ("success", expected)


def test_a_servers_error_is_a_failure_and_not_its_end(shared):
    assert call(shared["give"], content=[text("No such row")], isError=True) == ("error", "No such row")
    assert call(shared["refuse"]) == ("error", 'The call to the MCP server "one" failed: Not today')


def test_arguments_arrive_whatever_their_names_from_many_threads(shared):
    names = ["config", "runtime", "callbacks", "run_manager", "self"]
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(lambda name: call(shared["echo"], **{name: 1})[1], names))
    assert answers == [f'echo {{"{name}": 1}}' for name in names]


def test_names_are_legal_and_unique_and_reach_the_right_tool():
    names = ["a.b", "a_b", "x" * 70, "x" * 71, "검색", "3d", "calculate", "query_tables"]
    with tools_of(servers(one=names)) as tools:
        given = [convert_to_openai_tool(tool)["function"]["name"] for tool in tools]
        assert [call(tool)[1] for tool in tools] == [f"{name} {{}}" for name in names]
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII) for name in given)
    assert len(set(given)) == len(names) and given[-2:] == ["one_calculate", "one_query_tables"]


def test_a_slow_call_is_cancelled_at_the_server_which_goes_on():
    os.environ["CONVENER_TIMEOUT"] = "0.5"
    with tools_of(servers(one=["sleep", "echo"])) as (sleep, echo):
        status, answer = call(sleep)
        assert status == "error" and "no answer in 0.5 seconds" in answer
        wait_for("cancelled")
        assert call(echo) == ("success", "echo {}")


@pytest.mark.parametrize("name", ["sleep", "block"])
def test_leaving_ends_a_call_under_way_and_its_server(name):
    with ThreadPoolExecutor() as threads:
        with tools_of(servers(one=[name])) as (tool,):
            answer = threads.submit(call, tool)
            wait_for("called")
            left = time.monotonic()
        assert answer.result(10)[0] == "error"
    assert time.monotonic() - left < 10 and has_ended()


def test_a_server_that_dies_is_warned_of_and_the_other_goes_on():
    with tools_of(servers(**{"my srv": ["die", "echo"], "other": ["echo"]})) as tools:
        assert [tool.name for tool in tools] == ["my_srv_die", "my_srv_echo", "other_echo"]
        stopped = ("error", 'The MCP server "my srv" has stopped. Do without its tools.')
        assert [call(tool) for tool in tools] == [stopped, stopped, ("success", "echo {}")]
        assert '"my srv" stopped' in tools[1].invoke({}).artifact["warning"]


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "./no-such-program"},
        {"command": sys.executable, "args": ["-c", ""]},
        {"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]},
    ],
)
def test_a_server_that_does_not_start_is_named(entry, monkeypatch):
    monkeypatch.setattr(mcp_server, "START_SECONDS", 0.5)
    with (
        pytest.raises(InputError, match=r'"gone" did not start \(.+\)'),
        tools_of(connections({"mcpServers": {"gone": entry}}, "mcp.json")),
    ):
        pass


OVER_HTTP = """
import socket, sys, uvicorn
from mcp.server.fastmcp import Context, FastMCP

server = FastMCP("test", log_level="ERROR")

@server.tool()
def key(context: Context) -> str:
    return context.request_context.request.headers["X-Key"]

listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
"""


@pytest.mark.parametrize("kind", ["mcp", "sse"])
def test_a_server_over_http_gets_its_headers_and_its_death_is_warned_of(kind):
    os.environ["TICKETS_KEY"] = "sesame"
    with subprocess.Popen([sys.executable, "-c", OVER_HTTP, kind], stdout=subprocess.PIPE) as process:
        try:
            url = f"http://127.0.0.1:{int(process.stdout.readline())}/{kind}"
            entry = {"url": url, "type": kind, "headers": {"X-Key": "${TICKETS_KEY}"}}
            with tools_of(connections({"mcpServers": {"far": entry}}, "mcp.json")) as (tool,):
                assert call(tool) == ("success", "sesame")
                process.kill()
                process.wait()
                assert '"far" stopped' in tool.invoke({}).artifact["warning"]
        finally:
            process.kill()


def test_the_callers_own_error_passes_through_unchanged():
    with pytest.raises(KeyboardInterrupt), tools_of(servers(one=["echo"])):
        raise KeyboardInterrupt
    assert has_ended()
