"""The manual's examples run and print what it shows, its generated parts are fresh, and its links hold."""

import contextlib
import doctest
import io
import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from convener.apps.cli.main import run

from extracting import Reading, columns_of, document_of
from scripted import review

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# Model-written: each contract's values, with the words of the line that holds them.
CONTRACTS = {
    "cleaning.md": {
        "Supplier": ("Brightwell Cleaning Ltd", "Between"),
        "Notice": (30, "30 days"),
        "Exit charge": (0, "No charge"),
    },
    "copiers.md": {
        "Supplier": ("Fenwick Office Machines", "Fenwick"),
        "Notice": (180, "180 days"),
        "Exit charge": (450, "£450"),
    },
    "hosting.md": {
        "Supplier": ("Kestrel Hosting Ltd", "Kestrel"),
        "Notice": (60, "60 days"),
        "Exit charge": (2000, "£2,000"),
    },
    "plants.md": {"Supplier": ("Moss & Fern Plant Care", "Moss")},
}
ANSWERS = {
    "tasks.md": "The four suppliers cost £640 + £185 + £1,120 + £75 = £2,020 a month "
    "[cleaning.md, line 6] [copiers.md, line 5] [hosting.md, line 5] [plants.md, line 5].",
    "sources.md": "Moss & Fern Plant Care waters them [plants.md, lines 5-7].",
    "claims.md": "The copiers cost £195 a month [copiers.md, line 5].",
}


def read_contract(text):
    def cell(at, value=None, words=None):
        lines = re.findall(rf"^(\d+)\|.*{words}", text, re.MULTILINE) if words else []
        return {"column": at, "lines": [int(line) for line in lines], "value": value}

    known = CONTRACTS.get(document_of(text))
    return known and {
        "cells": [cell(at, *known.get(name, ())) for at, name in enumerate(columns_of(text), 1)]
    }


def script_for(page):
    replies = {"verify": {"supported": list(range(1, 50))}}
    if answer := ANSWERS.get(page.name):
        replies |= {"plan": [{"criteria": [], "tasks": []}], "report": [answer], "mend": answer}
    if page.name == "sources.md":
        quotes = ["we will water and replace your office plants", "Moss & Fern Plant Care"]
        replies["verify"] = {"verdicts": [{"claim": 1, "quotes": quotes, "verdict": "supported"}]}
    if page.name == "panel.md":
        replies |= {
            "brief": [(ROOT / "docs/images/answer.md").read_text("utf-8")],
            "frame": [{"agreed": True, "points": ["Is it within the budget?"], "speaker": "Bookkeeper"}],
            "respond": [review(agreed=[1])],
        }
    return Reading(read_contract, **replies)


def examples(page):
    """Servers have tests of their own, and benchmarks take too long."""
    if page.name == "benchmarks.md":
        return []
    blocks = re.findall(r"^```(sh|console|python|pycon)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    others = r"\$ (convener ui|uv run (python|langgraph))"
    return [(language, code) for language, code in blocks if not re.match(others, code)]


def printed_by(line):
    """Both streams, in their order, without the progress that a terminal would erase."""
    with contextlib.redirect_stdout(io.StringIO()) as both, contextlib.redirect_stderr(both):
        status = run(shlex.split(line))
    return status, re.sub(r"(?m)^Reading documents: \d+%\n", "", both.getvalue()).rstrip() + "\n"


def assert_shows(shown, printed):
    """A line `...` is any lines, and `…` any text. An estimate moves with prompts, prices and the date."""
    figure, pattern, estimates = r"\d+(?:\.\d+)?", "", []
    for line in shown.splitlines():
        if line == "...":
            pattern += r"(?:.*\n)*?"
        elif line.startswith("Expected:"):
            estimates += map(float, re.findall(figure, line))
            pattern += f"({figure})".join(map(re.escape, re.split(figure, line))) + "\n"
        else:
            pattern += ".+".join(map(re.escape, line.split("…"))) + "\n"
    assert (found := re.fullmatch(pattern, printed)), f"The manual shows:\n{shown}\nIt printed:\n{printed}"
    assert [*map(float, found.groups())] == pytest.approx(estimates, rel=0.25), printed


@contextlib.contextmanager
def with_keys_and_no_network():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("OPENAI_BASE_URL")
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
            patch.setenv(name, "unused")
        patch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("An estimate looked up a host."))
        yield


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(serve, page):
    serve(script_for(page), models=["gpt-4o-mini"])
    shutil.copytree(ROOT / "examples", "examples")
    for language, code in examples(page):
        if language == "python":
            exec(code, {})
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(code, {}, page.name, None, 0)
            assert not doctest.DocTestRunner().run(session).failed
        elif language == "sh":
            for line in re.findall(r"^(?:.*uv run )?convener (.*)", code, re.M):
                status, printed = printed_by(line)
                assert status == 0, (line, printed)
        else:
            for command in re.split(r"^\$ (?:uv run )?convener ", code, flags=re.M)[1:]:
                line, _, shown = command.partition("\n")
                with with_keys_and_no_network() if "--estimate" in line else contextlib.nullcontext():
                    status, printed = printed_by(line)
                assert status == (2 if page.name == "limits.md" else 0), (line, printed)
                assert_shows(shown, printed)


@pytest.mark.server
def test_the_web_app_prints_the_link_that_is_shown(serve):
    serve()
    shown = re.search(r"^\$ convener ui\n(.*?)```", (ROOT / "docs/ui.md").read_text("utf-8"), re.M | re.S)[1]
    command = [sys.executable, "-m", "convener.apps.cli", "ui", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
        try:
            assert_shows(shown, app.stdout.readline())
        finally:
            app.terminate()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_import_only_public_names(page):
    assert set(re.findall(r"(?:from|import) (convener\S*)", page.read_text("utf-8"))) <= {"convener.graphs"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_command_reference_and_the_diagrams_are_fresh():
    for page, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert page.read_text("utf-8") == text, f"{page.name} is stale. Run: python docs/generate.py"
