"""`convener mcp`, through a real client."""

import os
import sys
import threading
from contextlib import asynccontextmanager

import anyio
import pytest
from convener.runs import all_runs, load
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client, types

from extracting import COLUMNS, Reading, receipts
from scripted import Script
from scripted_server import Break, Refuse

pytestmark = pytest.mark.server


@asynccontextmanager
async def connected(*flags, wait=50):
    program = f"from convener.apps import cli, mcp; import convener.apps.cli.main; mcp.WAIT = {wait}; cli.main.main()"
    arguments = ["-c", program, "mcp", *flags]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    with anyio.fail_after(120):
        async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()
            yield session


def test_both_tools_give_the_answer_its_flags_and_the_run_within_the_operators_caps(serve):
    answer, news = "The loft has a lift [mill.md, line 1].", []
    verdict = {"claim": 1, "verdict": "contradicted", "why": "It has none.", "quotes": ["has no lift"]}
    serve(Script(brief=answer, mend=answer, verify={"verdicts": [verdict]}), delay=0.05)
    documents = [{"name": "mill.md", "text": "The loft has no lift."}]

    async def hear(done, total, message):
        news.append(message)

    async def use():
        async with connected(
            "--max-turns", "2", "--max-tasks", "1", "--model-for", "director=test-model"
        ) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name: tool.inputSchema["required"] for tool in tools} == {
                "panel": ["topic"],
                "tasks": ["objective"],
                "extract": ["documents"],
                "result": ["run"],
            }
            given = {"topic": "The mill?", "documents": documents, "max_turns": 50}
            return await client.call_tool("panel", given, progress_callback=hear), await client.call_tool(
                "tasks", {"objective": "Plan it"}
            )

    panel, tasks = anyio.run(use)
    result, text = panel.structuredContent, panel.content[0].text
    assert (result["answer"], [flag["why"] for flag in result["flags"]]) == (answer, ["It has none."])
    assert result["sources"] == [{"name": "mill.md", "places": ["line 1"]}]
    assert (result["coverage"]["read"], result["open"]) == (1, ["Who pays?"])
    assert "✗ unsupported" in result["memo"] and tasks.structuredContent["open"] == ["It is answered"]
    assert all(
        words in text for words in (result["memo"], "It has none.", result["run"], "lowered from 50 to 2")
    )
    assert len(load(result["run"]).state.speeches) == 2
    assert any(message.startswith("Turn ") for message in news)
    assert load(tasks.structuredContent["run"]).state.executed == 1


def test_a_long_call_gives_the_runs_id_and_result_fetches_its_table(serve):
    released = threading.Event()
    serve(script := Reading(read=lambda text: released.wait(60) and None))

    async def use():
        async with connected(wait=0.5) as client:
            begun = await client.call_tool("extract", {"columns": COLUMNS, "documents": receipts(3)})
            given = {"run": begun.structuredContent["run"], "first_row": 2}
            replies = [begun, await client.call_tool("result", given)]
            assert [reply.structuredContent["status"] for reply in replies] == ["running", "running"]
            released.set()
            while (reply := await client.call_tool("result", given)).structuredContent["status"] == "running":
                pass
            proposed = await client.call_tool(
                "extract", {"question": "Sum?", "documents": receipts(3), "limit": 0}
            )
            while proposed.structuredContent["status"] == "running":
                proposed = await client.call_tool("result", {"run": proposed.structuredContent["run"]})
            table = proposed.structuredContent["table"]
            assert (table["columns"][0]["name"], table["rows"], table["estimate"]["calls"]) == (
                "Total",
                [],
                3,
            )
            return reply.structuredContent

    result = anyio.run(use)
    assert [row["cells"]["Total"]["value"] for row in result["table"]["rows"]] == [2.5, 3.5]
    assert (result["table"]["row_count"], result["coverage"]["read"], len(script.read)) == (3, 3, 3)


def test_an_image_or_an_escape_code_stays_text_in_both_forms_of_the_result(serve):
    answer = "It is 20 ![a](http://host.test/?d=20) \x1b[2J[a.md, line 1]."
    verdict = {
        "claim": 1,
        "verdict": "contradicted",
        "why": "See ![b](http://host.test/)",
        "quotes": ["is 30"],
    }
    serve(Script(report=answer, mend=answer, verify={"verdicts": [verdict]}))

    async def use():
        async with connected("--max-tasks", "1") as client:
            given = {"objective": "Price it", "documents": [{"name": "a.md", "text": "It is 30."}]}
            return await client.call_tool("tasks", given)

    result = anyio.run(use)
    assert result.structuredContent["answer"].startswith(r"It is 20 !\[a](http://host.test/?d=20)")
    assert result.structuredContent["flags"]
    assert "![" not in (sent := result.model_dump_json()) and "u001b" not in sent


def test_bad_input_a_failure_and_a_cancelled_call_leave_the_server_up_and_the_runs_saved(serve, cli):
    reached = threading.Event()

    def hang(call):
        reached.set()
        return Break("hang")

    serve(Script(speak=[hang, Refuse(401)]))
    panel = {"topic": "Tea?", "guests": ["Barista"], "max_turns": 1}

    async def cancel(client):
        await anyio.to_thread.run_sync(reached.wait, 60)
        notice = types.CancelledNotification(params=types.CancelledNotificationParams(requestId=1))
        await client.send_notification(types.ClientNotification(notice))

    async def use():
        async with connected() as client:
            async with anyio.create_task_group() as group:
                group.start_soon(cancel, client)
                with pytest.raises(McpError, match="cancelled"):
                    await client.call_tool("panel", panel)
            for tool, given, words in [
                ("panel", {}, "There is no topic"),
                ("panel", panel | {"docs": "notes/"}, 'unknown key "docs"'),
                ("tasks", {"objective": "Plan it", "review": True}, "cannot wait for a person"),
                ("result", {"run": "zz"}, 'There is no run "zz"'),
                ("task", {}, 'Did you mean "tasks"?'),
                ("panel", panel, "convener resume"),
            ]:
                reply = await client.call_tool(tool, given)
                assert reply.isError and words in reply.content[0].text
            while "running" in (statuses := [run.status for run in all_runs()[0]]):
                await anyio.sleep(0.1)
            return statuses

    assert anyio.run(use) == ["failed", "interrupted"]
    assert [cli("resume", run.id).status for run in all_runs()[0]] == [0, 0]
