"""Use an installed app from outside, on a small embedded model: python .ci/apps.py ui|mcp COMMAND"""

import os
import shutil
import subprocess
import sys
import tempfile

import anyio
from mcp import ClientSession, StdioServerParameters, stdio_client
from playwright.sync_api import sync_playwright

MODEL = ["--model", "local:HuggingFaceTB/SmolLM2-135M-Instruct"]


def ui(command: str) -> None:
    arguments = [command, "ui", "--no-browser", *MODEL]
    with (
        subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as app,
        sync_playwright() as playwright,
    ):
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.set_default_timeout(120_000)
            page.goto(app.stdout.readline().strip())
            page.locator(".forecast").wait_for()
            page.get_by_role("link", name="Runs").click()
            page.get_by_role("link", name="Tea or coffee?").click()
            page.locator("#answer").wait_for()
            assert page.evaluate(
                "import(new URL('../static/grid.js', location)).then((grid) => 'tableGrid' in grid)"
            )
        finally:
            app.terminate()
    print("The web app opens, and shows the command's run.")


async def mcp(command: str) -> None:
    server = StdioServerParameters(command=command, args=["mcp", *MODEL], env=dict(os.environ))
    given = {"topic": "Tea or coffee?", "guests": ["Barista"], "max_turns": 1, "word_limit": 10}
    with tempfile.TemporaryFile("w+") as log:
        async with stdio_client(server, log) as streams, ClientSession(*streams) as client:
            await client.initialize()
            with anyio.fail_after(600):
                reply = await client.call_tool("panel", given)
                while not reply.isError and reply.structuredContent["status"] == "running":
                    reply = await client.call_tool("result", {"run": reply.structuredContent["run"]})
        log.seek(0)
        errors = log.read()
    assert not reply.isError and reply.structuredContent["answer"], reply
    assert "Traceback" not in errors, errors
    print("An MCP client runs a panel.")


if __name__ == "__main__":
    app, command = sys.argv[1:]
    ui(command) if app == "ui" else anyio.run(mcp, command)
