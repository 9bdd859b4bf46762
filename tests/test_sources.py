"""Documents and tools."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from convener.graphs import build_panel, build_tasks
from convener.services.readers.documents import load
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

from samples import pdf
from scripted import Script, WordEmbeddings, judged, plan
from scripted_server import Handler, Refuse


@pytest.fixture
def folder():
    docs = Path("docs")
    (docs / "deep").mkdir(parents=True)
    (docs / "deep/venue.md").write_text("Filler text here.\n" * 60 + "\nThe venue is Hall K-47.\n")
    (docs / "page.html").write_text("<title>T</title><script>spy()</script><p>Café <b>open</b></p>", "utf-16")
    (docs / "prices.csv").write_text(
        'Price list;\n\nitem;cost;note\n"tea\nbag";3,5;\ncake;4;fresh\n', "utf-8-sig"
    )
    (docs / "offer.pdf").write_bytes(pdf(["First page", "Parking costs nine euros"], password=""))
    with zipfile.ZipFile(docs / "memo.docx", "w") as word:
        space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
        for part, text in {"document": "Bring badges", "footnotes": "Blue ones"}.items():
            word.writestr(
                f"word/{part}.xml", f'<w:{part} xmlns:w="{space}"><w:p><w:t>{text}</w:t></w:p></w:{part}>'
            )
    return docs


def test_every_kind_of_file_is_read_with_its_place(folder):
    found = {
        (d["name"], d.get("page") or d.get("line")): " ".join(d["text"].split())
        for d in load([folder], id, pytest.fail)
    }
    assert found.pop(("deep/venue.md", None)).endswith("Hall K-47.")
    assert found == {
        ("memo.docx", None): "Bring badges Blue ones",
        ("offer.pdf", 1): "First page",
        ("offer.pdf", 2): "Parking costs nine euros",
        ("page.html", None): "T Café open",
        ("prices.csv", 1): "Price list",
        ("prices.csv", 4): "item: tea bag; cost: 3,5",
        ("prices.csv", 6): "item: cake; cost: 4; note: fresh",
    }


def test_what_cannot_be_read_is_named_and_what_is_private_is_left_out(serve, cli, folder):
    server = serve()
    Path("outside.txt").write_text("secret outside")
    (folder / ".hidden.txt").write_text("secret hidden")
    (folder / "link.txt").symlink_to("../outside.txt")
    (folder / "peek.txt").symlink_to(".hidden.txt")
    (folder / "up").symlink_to("..")
    (folder / "broken.pdf").write_text("no PDF")
    (folder / "scan.pdf").write_bytes(pdf([""]))
    (folder / "photo.png").write_bytes(b"\x89PNG")
    warnings = cli("tasks", "Launch", "--docs", folder, "--max-tasks", 1, "--json").json["warnings"]
    assert sorted(Path(text.split()[2][:-1]).name for text in warnings) == [
        "broken.pdf",
        "link.txt",
        "peek.txt",
        "photo.png",
        "scan.pdf",
        "up",
    ]
    assert "secret" not in str(server.embedded)
    assert cli("tasks", "Launch", "--docs", folder / "broken.pdf").status == 2
    Path("locked.pdf").write_bytes(pdf(["Hidden"], password="sesame"))
    assert "needs a password" in cli("tasks", "Launch", "--docs", "locked.pdf").err


def test_citations_are_checked_and_a_resume_needs_neither_files_nor_new_vectors(serve, cli, folder):
    report = "K-47 [deep/venue.md, line 62], cheap [offer.pdf, page 9] [made-up.pdf, p. 1]."
    server = serve(
        Script(plan=plan("Which hall is the venue?"), create=judged(), execute=[Refuse(401)], report=report)
    )
    assert cli("tasks", "Launch", "--docs", folder).status == 1
    shutil.rmtree(folder)
    result = cli("resume", "last", "--json").json
    assert "[deep/venue.md, line 62] The venue is Hall K-47." in server.script.of("execute")[-1].text
    assert result["tasks"][0]["sources"][0] == {"document": "deep/venue.md", "line": 62}
    assert "K-47 [deep/venue.md, line 62], cheap." in result["report"] and len(result["warnings"]) == 2
    assert server.embedded.count("First page") == 1


def test_a_guest_gets_the_passages_that_bear_on_the_question():
    documents = [{"name": "offer.pdf", "page": page, "text": f"Filler {page}"} for page in range(1, 30)]
    documents[6]["text"] = "Parking costs nine euros"
    script = Script(
        prompt_speaker="What are the parking costs?",
        speak="Nine [offer.pdf, p. 7] or ten [offer.pdf, page 99].",
    )
    result = build_panel(model=script.model, embeddings=WordEmbeddings()).invoke(
        {"topic": "Venue", "documents": documents, "max_turns": 1}
    )
    turn = result["transcript"][2]
    assert (turn["sources"][0], turn["text"]) == (
        {"document": "offer.pdf", "page": 7},
        "Nine [offer.pdf, page 7] or ten.",
    )
    assert "- [offer.pdf, page 7] · [turn 3]" in result["brief"]


def calling(name, **args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": "c1"}])


def one_task(execute):
    return Script(plan=plan("Look it up"), create=judged(met=[1]), execute=execute)


def test_a_tools_failure_is_the_tasks_to_handle():
    @tool
    async def divide(by: int) -> float:
        """Divide twelve."""
        return 12 / by

    script = one_task(
        [
            calling("divide", by=0),
            calling("nonesuch"),
            '<tool_call>\n{"name": "divide", "arguments": {"by": 4}}\n</tool_call>',
            "Three.",
        ]
    )
    result = build_tasks(model=script.model, embeddings=WordEmbeddings(), tools=[divide]).invoke(
        {"objective": "Share"}
    )
    task = result["tasks"][0]
    assert [call["failed"] for call in task["tool_calls"]] == [True, True, False]
    assert (task["tool_calls"][2]["output"], task["result"], result["usage"]["calls"]) == ("3.0", "Three.", 7)
    assert "ZeroDivisionError" in script.of("execute")[1].text


def test_rounds_and_output_are_bounded():
    def flood() -> str:
        """Say too much."""
        return "x" * 10**6

    script = one_task(lambda call: calling("flood") if call.body.get("tools") else "Enough.")
    task = build_tasks(model=script.model, embeddings=WordEmbeddings(), tools=[flood]).invoke(
        {"objective": "Go"}
    )["tasks"][0]
    assert ([len(call["output"].encode()) for call in task["tool_calls"]], task["result"]) == (
        [4000] * 4,
        "Enough.",
    )


MCP_SERVER = '''
from mcp.server.fastmcp import FastMCP
server, seen = FastMCP("counter", log_level="ERROR"), []
@server.tool()
def add(amount: int) -> str:
    """Add to a running total."""
    seen.append(amount)
    return f"total {sum(seen)}"
server.run()
'''


def test_a_task_calls_a_real_mcp_server_and_a_resume_does_not_call_it_again(serve, cli):
    server = serve(one_task([calling("add", amount=2), calling("add", amount=3), Refuse(401), "Five."]))
    Path("counter.py").write_text(MCP_SERVER)
    Path("mcp.json").write_text(
        json.dumps({"mcpServers": {"counter": {"command": sys.executable, "args": ["counter.py"]}}})
    )
    assert cli("tasks", "Count", "--mcp", "mcp.json").status == 1
    resumed = cli("resume", "last", "--json")
    assert [call["output"] for call in resumed.json["tasks"][0]["tool_calls"]] == ["total 2", "total 5"]
    assert (
        "Calling" not in resumed.err
        and server.script.of("execute")[-1].body["messages"][-1]["role"] == "tool"
    )


def test_an_mcp_server_that_does_not_start_is_refused(serve, cli):
    serve()
    Path("mcp.json").write_text(
        json.dumps({"mcpServers": {"gone": {"command": sys.executable, "args": ["-c", ""]}}})
    )
    outcome = cli("tasks", "Count", "--mcp", "mcp.json")
    assert outcome.status == 2 and '"gone" did not start' in outcome.err


def test_web_search_is_off_unless_asked_for_and_works_against_a_stand_in(serve, cli, monkeypatch):
    hit = {
        "title": "Halls",
        "content": "Hall K-47 is free",
        "url": "http://127.0.0.1/halls",
        "engines": [],
        "category": "general",
    }
    monkeypatch.setattr(Handler, "do_GET", lambda self: self.send(200, {"results": [hit]}))
    server = serve(one_task([None, calling("web_search", query="halls"), "K-47."]))
    os.environ["SEARX_HOST"] = server.url
    cli("tasks", "Find a hall")
    assert not any("tools" in body for body in server.requests)
    outcome = cli("tasks", "Find a hall", "--web", "--json")
    assert "Hall K-47 is free" in outcome.json["tasks"][0]["tool_calls"][0]["output"]
    assert "Text leaves this machine, for a search engine" in outcome.err


def test_a_missing_extra_is_named(serve, cli, monkeypatch):
    serve()
    monkeypatch.setitem(sys.modules, "ddgs", None)
    outcome = cli("tasks", "Find a hall", "--web")
    assert outcome.status == 2 and "convener[web]" in outcome.err


@pytest.mark.parametrize("above", ["", "sep=,\n", "Details,Values,\n"])
def test_a_tables_header_is_found_below_what_spreadsheets_put_above_it(above):
    Path("a.csv").write_text(f"{above}item,cost,when\ntea,3,May\n")
    assert load([Path("a.csv")], id, pytest.fail)[-1]["text"] == "item: tea; cost: 3; when: May"
