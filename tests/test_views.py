"""The terminal, the Markdown and the web page."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import textwrap
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from convener.apps.cli import terminal
from convener.apps.cli.answer_lines import memo_lines
from convener.apps.cli.terminal import Terminal
from convener.apps.views.answer import answer_html, html
from convener.apps.views.memo import Memo
from convener.apps.views.notes import Annotated
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from rich.cells import cell_len

from memos import claim, record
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
        open=said, frame=lambda call: {"points": [said(call)]}, brief=lambda call: f"{said(call)} [turn 3]",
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
        "panel", f"Rents {markup}", "-f", "in.yaml", "--option", f"Up {markup}", "--option", "Down",
        "--max-turns", "2", "--background", f"Fact {markup}",
    ]  # fmt: skip


ANSWER = """**Lend drills.** The deposit is 20 euros [rules.md, line 1].

| tool | loan |
| --- | --: |
| Drill | 9 weeks [rules.md, line 2] |
"""
SPEECH = "| fee | euros |\n| --- | --- |\n| late | 5 |\n\n```python\nif late < 1:\n    beep()\n```"


@pytest.fixture
def council(serve, cli):
    """A finished panel with all that a view may have to show. Returns what it printed."""
    Path("rules.md").write_text("The deposit is 20 euros.\nA drill is lent for 2 weeks.")
    quotes = enumerate(Path("rules.md").read_text().splitlines(), 1)
    script = Script(
        open=["Opened alone."], frame={"points": ["Who pays?"]}, speak=[SPEECH], brief=["At first, no.", ANSWER], mend=ANSWER,
        respond=lambda call: {"comment": "So.", "research": "What do others charge?"} if "review" in call.text else None,
        report="Leeds charges nothing.",
        verify={"verdicts": [{"claim": n, "verdict": "supported", "quotes": [quote]} for n, quote in quotes]},
    )  # fmt: skip
    serve(script, models=["test-model", "model-one", "model-two"])
    seats = ["--council", "model-one", "--council", "model-two", "--option", "Lend", "--option", "Sell"]
    facts = ["--docs", "rules.md", "--background", "We own ten.", "--research", 1]
    first = cli("panel", "Lend tools?", *seats, *facts, "--stop-probability", 1, "--min-turns", 2)
    return first.out + cli("resume", "last", "--say", "And drills?").out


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
@pytest.mark.browser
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
    assert_accessible(page)


def assert_accessible(page):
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


def test_every_view_leads_with_the_answer_and_holds_the_whole_record(council, cli):
    assert cli("export", "last", "--output", "run.docx").status == 0
    shown = {
        "show": cli("show", "last").out,
        "md": cli("export", "last", "--format", "md").out,
        "html": BeautifulSoup(cli("export", "last", "--format", "html").out, "lxml").body.get_text(),
        "docx": cli("read", "run.docx").out.replace("\xa0", " "),
    }
    claims = ["1 unsupported", "✗ unsupported", "A drill is lent for 2 weeks."]
    whole = [
        "At first, no.",
        "We own ten.",
        "Opened alone.",
        "Who pays?",
        "Leeds charges nothing.",
        "beep()",
    ]
    for view, text in (shown | {"live": council}).items():
        assert [each for each in (*claims, *whole, "What do others charge?") if each not in text] == [], view
        assert re.search(r"Guest B[\s\S]{,90}model-two", text) and re.search(r"model-one\W+\d", text), view
        assert not re.search("draw|Stopped|To go on", text), view
    for view, text in shown.items():
        assert text.index("Lend drills.") < min(map(text.index, whole)) and "Lend won (Lend 2)" in text, view
    assert SPEECH in shown["md"] and textwrap.indent(SPEECH, "  ", bool) in shown["show"]


@pytest.mark.browser
def test_a_claim_leads_to_its_quote_and_a_doubtful_one_says_so(council, cli, browser):
    cli("export", "last", "--output", "run.html")
    page = browser.new_page(viewport={"width": 380, "height": 700})
    page.goto(Path("run.html").absolute().as_uri())
    doubtful = page.locator(".answer td a.flag")
    assert doubtful.inner_text() == "✗ unsupported"
    doubtful.click()
    assert "lent for 2 weeks" in page.locator(":target q").inner_text()
    assert page.locator("#turn-3 tr").count() == 2
    assert page.locator("#turn-3 pre").inner_text().strip() == "if late < 1:\n    beep()"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert_accessible(page)


@pytest.mark.parametrize(
    ("answer", "words", "marked"),
    [
        ("**It is so [a].** No.", "**It is so [a].**", "<strong>It is so [a].</strong>{} No."),
        ("It is `x`", "It is `x`", "<code>x</code>{}"),
        ("| a |\n|--:|\n| 1 [a] |", "| 1 [a] |", '<td class="right">1 [a]{}</td>'),
        ("[here](https://a.example/x)", "[here]", "here]{}("),
        ("So [says B](https://a.example/x)", "So [says B](https://a.example/x)", "says B</a> (a.example){}"),
        ("See https://a.example/x.", "See https://a.example/x.", "https://a.example/x</a>.{}"),
        ("그렇다 [a].\x07 ⟦\ufdd07⟧", "그렇다 [a].\x07", "그렇다 [a].{} ⟦7⟧"),
    ],
)
def test_a_claim_of_an_older_run_is_marked_where_it_ends(answer, words, marked):
    shown = re.sub("<sup>.*?</sup>", "¹", answer_html(answer, [claim(words)]))
    assert marked.format("¹") in shown


PIECES = ["<b>", "<", "`", "```", "\n", "\n\n", "| ", "|-|\n", "![a]", "[a]", "(x.png)", "(javascript:x)", ": x", "> ", "- ", "\\", "    ", "# ", "<br>", "2*3", "!", "[a.md]", "[task 1]", "chart\n", "csv\n", "<a@b.c>"]  # fmt: skip


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.integers(0, 30))
@settings(max_examples=400)
def test_no_text_becomes_an_element_a_picture_or_a_script_link(text, cut):
    flagged = claim(text[:cut], "unsupported", text, quote=text, document=text or "a.md")
    memo, old = Memo(record(text, flagged, question=text)), Annotated(text, [flagged])
    pages = [answer_html(text, [flagged]), html(memo, memo.tokens())]
    for markdown in (
        old.markdown(),
        f"{memo.markdown(1, text=memo.heading)}\n\n{memo.markdown()}\n\n{memo.footnotes()}",
    ):
        pages.append(MarkdownIt("commonmark").enable("table").render(f"{markdown}\n\n## End"))
        assert pages[-1].endswith("<h2>End</h2>\n")
    for page in pages:
        assert not re.search('<b>|<img|href="(?!#note-)|\ufdd0', page)


@pytest.mark.parametrize("form", ["html", "md"])
def test_notes_stay_out_unless_asked_for(serve, cli, form):
    serve(Script(vote={"reason": "Hush-hush", "option": "Up"}))
    cli(*command("panel", ""))
    exported = cli("export", "last", "--format", form).out
    assert exported.count("Hush-hush") == 2  # the reasons of the guest who holds no notes
    assert cli("export", "last", "--format", form, "--with-notes").out.count("Hush-hush") == 5
    assert "--format html or md" in cli("export", "last", "--with-notes").err


@pytest.mark.parametrize(
    ("kind", "step"), [("panel", "open"), ("panel", "speak"), ("tasks", "plan"), ("tasks", "create")]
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
        "  Context: task 1 (Find a hall)", "  [x] It is answered (task 1, 2)", "Finished: every criterion is met.",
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
            brief=MARKUP,
        )
    )
    arguments = ["panel", "임대료", "--guest", "경제학자", "--human", "나", "--max-turns", "2"]
    screen = in_a_terminal(arguments, "반대합니다\n".encode())
    assert "\x1b[1;36m경제학자" in screen and "\x1b]" not in screen and "\x1b[31m" not in screen
    rows = re.split(r"[\r\n]", re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", screen))
    assert max(map(cell_len, rows)) <= 80 and "  반대합니다" in map(str.rstrip, rows)
    assert "\x1b" not in in_a_terminal(["show", "last"], NO_COLOR="1")


def test_the_answer_is_seen_while_it_is_written_and_a_wide_table_loses_nothing(monkeypatch, capsys):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    os.environ |= {"TERM": "xterm", "COLUMNS": "40"}
    with Terminal() as view:
        view.show({"event": "writing", "text": "Old line\n" * 99 + "Lend the dri"})
        view._live.refresh()
        screen = capsys.readouterr().out
        assert "Writing the answer" in screen and "Lend the dri ▌" in screen
        view._print(*memo_lines(Memo(record(f"| a | b |\n|-|-|\n| x | {'7' * 99} |"))))
    assert re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", capsys.readouterr().out).count("7") == 99


@pytest.mark.parametrize("key", ["", "ANTHROPIC_API_KEY"])
def test_the_embedded_default_is_named_with_the_way_to_a_better_model(cli, key):
    del os.environ["CONVENER_MODEL"]
    os.environ |= {key: "secret-key"} if key else {}
    out = cli("panel", "Rents", "--estimate").out
    assert "Model: HuggingFaceTB/SmolLM3-3B, embedded. No text leaves this machine." in out
    assert ("--model anthropic:" in out) == bool(key) and "secret-key" not in out


def test_the_opening_lines_say_which_text_goes_to_which_provider(cli):
    os.environ |= {"OPENAI_API_KEY": "one", "ANTHROPIC_API_KEY": "two"}  # an estimate calls neither
    Path("in.yaml").write_text("topic: Rents\nguests: [{name: Ana, notes: Hush}, Bo]")
    Path("a.md").write_text("Rents rose.")
    models = ["--model", "gpt-4o-mini", "--model-for", "Ana=anthropic:claude-sonnet-4-5"]
    lines = cli("panel", "-f", "in.yaml", "--docs", "a.md", *models, "--estimate").out.splitlines()
    assert (
        "  To api.anthropic.com: the topic, the documents, the discussion (for Ana); the notes of Ana."
        in lines
    )
    (rest,) = [line for line in lines if line.startswith("  To api.openai.com: ")]
    assert "(for Bo, director," in rest and "passages, to embed" in rest and "notes" not in rest


@pytest.mark.parametrize(("seconds", "printed"), [(0.1, []), (1.5, ["70%", "100%"])])
def test_a_pipe_gets_the_progress_of_slow_reading_alone(monkeypatch, capsys, seconds, printed):
    view = Terminal()
    for done in range(1, 5):
        monkeypatch.setattr(terminal, "time", SimpleNamespace(monotonic=partial(float, done * seconds)))
        view.show({"event": "working", "text": "Reading documents", "done": done, "total": 4})
    assert capsys.readouterr().err.splitlines() == [f"Reading documents: {share}" for share in printed]
