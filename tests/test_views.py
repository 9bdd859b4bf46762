"""The terminal, the Markdown and the web page."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from rich.cells import cell_len

from scripted import Script, judged, plan
from scripted_server import Refuse

MARKUP = (
    '</title></pre>"]--> <script>console.error(1)</script> <img src=x.png onerror=console.error(2)> '
    "![a](x.png) [b](javascript:console.error(3)) \x1b[31m &#27;[31m [red]c[/red] {{ 1 }} ``` | %%"
)


def texts(markup):
    """A script in which every text ends with `markup`."""

    def said(call):
        return f"{call.words(5)} {markup}".strip()

    return Script(
        sharpen=said, persona=said, respond=said, prompt_speaker=said, speak=said, close=said,
        vote=lambda call: {"reason": said(call), "option": f"Up {markup}".strip()},
        brief=lambda call: {"answer": said(call), "agree": [{"point": said(call), "turns": [3]}], "open": [said(call)]},
        plan=lambda call: plan(said(call), (f"Other 2 {markup}", [1]), criteria=[said(call)]),
        execute=lambda call: f"{said(call)}\n\n```{markup[:8]}\n{markup}",
        create=[judged(), judged(met=[2])],
        report=lambda call: f"{said(call)} [task 1]\n\n# {markup}",
    )  # fmt: skip


def command(kind, markup):
    if kind == "tasks":
        return ["tasks", f"Launch {markup}"]
    Path("in.yaml").write_text(
        f"guests: [{{name: '<b>\"A]', notes: Hush-hush}}, {{name: end, role: '{markup[:60]}'}}]"
    )
    return [
        "panel",
        f"Rents {markup}",
        "-f",
        "in.yaml",
        "--option",
        f"Up {markup}",
        "--option",
        "Down",
        "--max-turns",
        "2",
        "--word-limit",
        "90",
    ]


@pytest.fixture
def browser():
    if not (
        chromium := shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    ):
        pytest.skip("no Chromium on PATH; install it to test the web pages")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("markup", ["", MARKUP], ids=["plain", "markup"])
@pytest.mark.parametrize("kind", ["panel", "tasks"])
def test_the_page_works_offline_by_keyboard_and_runs_no_markup(serve, cli, browser, kind, markup):
    serve(texts(markup))
    assert cli(*command(kind, markup)).status == cli("export", "last", "--output", "run.html").status == 0
    page, requests, errors = browser.new_page(viewport={"width": 380, "height": 700}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.goto(url := Path("run.html").absolute().as_uri())

    page.locator(".answer a.cite").first.press("Enter")
    target = page.locator(":target")
    assert target.get_attribute("id") == {"panel": "turn-3", "tasks": "task-1"}[kind]
    if kind == "tasks":
        assert target.get_by_text("Result", exact=True).is_visible()
        page.locator('svg a[href="#task-2"]').click()
        assert page.locator("#task-2").get_by_text("Context").is_visible()
    assert (requests, errors) == ([url], [])
    assert page.locator("img, b, a:not([href^='#'])").count() == 0 and page.locator("script").count() == 1
    assert ("<script>" in page.locator(".answer").inner_text()) == bool(markup)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        faults = Axe().run(page).response["violations"]
        assert [
            (f["id"], f["nodes"][0]["html"]) for f in faults if f["impact"] in ("serious", "critical")
        ] == []


@pytest.mark.parametrize("kind", ["panel", "tasks"])
def test_markdown_keeps_markup_as_text_and_labels_inside_their_quotes(serve, cli, kind):
    serve(texts(MARKUP))
    cli(*command(kind, MARKUP))
    parser = MarkdownIt("commonmark").enable("table")
    text = cli("export", "last", "--format", "md").out
    assert not re.search(r"<(script|img|a|b)\b|\x1b", parser.render(text))
    assert "<h2>Cost by step</h2>" in parser.render(text)
    (diagram,) = [token.content for token in parser.parse(text) if token.info == "mermaid"]
    labels = [line for line in diagram.splitlines() if "[" in line]
    assert len(labels) == 2 and all(
        re.fullmatch(r' +\w+\["[^"\[\]<>`|%]+"\](:::\w+)?', line) for line in labels
    )


@pytest.mark.parametrize("form", ["html", "md"])
def test_notes_stay_out_unless_asked_for(serve, cli, form):
    serve(Script(vote={"reason": "Hush-hush", "option": "Up"}))
    cli(*command("panel", ""))
    exported = cli("export", "last", "--format", form).out
    assert exported.count("Hush-hush") == 2  # the reasons of the guest who holds no notes
    assert cli("export", "last", "--format", form, "--with-notes").out.count("Hush-hush") == 5
    assert "--format html or md" in cli("export", "last", "--with-notes").err


@pytest.mark.parametrize(
    ("kind", "step"), [("panel", "persona"), ("panel", "speak"), ("tasks", "plan"), ("tasks", "create")]
)
def test_an_unfinished_run_is_shown_and_exported(serve, cli, kind, step):
    serve(Script(**{step: Refuse(401)}))
    cli(*command(kind, ""))
    assert all(
        "Not finished: failed" in cli("export", "last", "--format", form).out for form in ("html", "md")
    )
    assert "refused the key" in cli("show", "last").err


def test_a_pipe_gets_plain_lines_that_show_the_work(serve, cli):
    serve(
        Script(
            plan=plan("Find a hall", ("Invite", [1])),
            execute=["Hall \x1b]0;x\x07K-47"],
            create=[judged(), judged(met=[1, 2])],
        )
    )
    out = cli("tasks", "Launch").out
    for line in [
        "Objective: Launch", "Plan: 0 of 1 criteria met, at most 12 tasks to go", "  + 2. Invite (after 1)", "  Hall ]0;xK-47",
        "  Context: task 1 (Find a hall)", "  [x] It is answered (task 1, 2)", "Stopped because every criterion is met (done).",
    ]:  # fmt: skip
        assert line in out.splitlines()


def in_a_terminal(arguments, typed=b"", **env):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"} | env
    process = subprocess.Popen(
        [sys.executable, "-m", "convener.apps.cli", *arguments],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=env,
    )
    os.close(theirs)
    os.write(ours, typed)
    screen = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 65536):
            screen += chunk
    assert process.wait() == 0
    return screen.decode()


def test_the_live_view_fits_80_columns_in_korean_and_lets_a_person_speak(serve):
    serve(
        Script(
            speak="임대료가 너무 빨리 오르고 있다고 생각합니다 " * 6 + "\x1b]0;x\x07.",
            brief={"answer": MARKUP},
        )
    )
    arguments = ["panel", "임대료", "--guest", "경제학자", "--human", "나", "--max-turns", "2"]
    screen = in_a_terminal(arguments, "반대합니다\n".encode())
    assert "\x1b[1;36m경제학자" in screen and "\x1b]" not in screen and "\x1b[31m" not in screen
    rows = re.split(r"[\r\n]", re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", screen))
    assert max(map(cell_len, rows)) <= 80 and "  반대합니다" in map(str.rstrip, rows)
    assert "\x1b" not in in_a_terminal(["show", "last"], NO_COLOR="1")
