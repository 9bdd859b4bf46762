"""`convener ui`, in a real browser."""

import io
import json
import shutil
import threading
from contextlib import ExitStack
from pathlib import Path

import docx
import pytest
from axe_playwright_python.sync_playwright import Axe
from convener.apps.web.server import listening
from convener.runs import Options, all_runs, load
from playwright.sync_api import expect, sync_playwright

from scripted import Script, judged, plan
from scripted_server import Refuse

pytestmark = pytest.mark.xdist_group("ui")  # one browser for them all

OFFER = "# The Old Mill\n\nThe loft seats 190 people.\nIt is on the second floor, and there is no lift.\n"
MARKUP = (
    "<script>console.error(1)</script> <img src=x onerror=console.error(2)> [b](javascript:console.error(3))"
)


@pytest.fixture(scope="module")
def browser():
    if not (
        chromium := next(
            filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
        )
    ):
        pytest.skip("no Chromium on PATH; install it to test the web pages")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def app(browser, serve):
    """Opens the app on a scripted server. No script may fail, and nothing may be asked of another address."""
    with (
        browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context,
        ExitStack() as held,
    ):
        faults = []

        def open_app(script=None, **options):
            serve(script, **options)
            guard, _ = held.enter_context(listening(Options()))
            home = f"http://127.0.0.1:{guard.port}/"
            context.on("request", lambda request: request.url.startswith(home) or faults.append(request.url))
            context.on("weberror", lambda error: faults.append(error.error.stack))
            context.on("console", lambda line: "status of 400" in line.text or faults.append(line.text))
            page = context.new_page()
            page.goto(guard.link(guard.token))
            return page

        yield open_app
        for page in context.pages:
            page.close()
    assert faults == []


class Hold:
    """A gate that keeps the calls with these words waiting."""

    def __init__(self, words):
        self.words, self.released = words, threading.Event()

    def __call__(self, body):
        if self.words in json.dumps(body):
            self.released.wait(60)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def ask(page, question, kind="Panel", **fields):
    page.get_by_role("radio", name=kind).check()
    page.locator(".composer textarea").fill(question)
    page.locator(".more > summary").click()
    for name, value in fields.items():
        page.locator(f"[data-field={name}] :is(input, textarea)").fill(str(value))


def add_file(page, name, text):
    page.locator("[type=file]").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    )


def download(page, name):
    page.locator(".menu summary").click()
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return Path(started.value.path()).read_bytes()


def tab_to(page, words):
    for _ in range(60):
        if words in page.evaluate(
            "document.activeElement.matches('body') ? '' : document.activeElement.ariaLabel ?? document.activeElement.innerText"
        ):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {words}")


def assert_accessible(page):
    for width, scheme in ((360, "dark"), (1280, "light")):
        page.set_viewport_size({"width": width, "height": 720})
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        results = Axe().run(page)
        assert not results.violations_count, results.generate_report()


def only_run():
    (run,), _ = all_runs()
    return load(run.id)


def test_a_panel_goes_from_a_dropped_file_to_a_download_by_keyboard(app):
    answer = "The loft seats 190 people [mill.md, line 3]. The loft has a lift [mill.md, line 4]."
    verdicts = [
        {"claim": 1, "verdict": "supported", "quotes": ["seats 190 people"]},
        {"claim": 2, "verdict": "contradicted", "why": "It has none.", "quotes": ["there is no lift"]},
    ]
    page = app(Script(brief=answer, mend=answer, verify={"verdicts": verdicts}), models=["gpt-4o-mini"])
    expect(page.locator(".note")).to_contain_text("gpt-4o-mini. No text leaves this machine.")
    expect(page.locator(".forecast")).to_contain_text("$0.0")
    dropped = "text => { const files = new DataTransfer(); files.items.add(new File([text], 'mill.md')); return files }"
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(dropped, OFFER)})
    page.keyboard.type("Where should we meet?")
    expect(page.locator(".files")).to_contain_text(f"mill.md {len(OFFER)} characters")
    tab_to(page, "Start")
    page.keyboard.press("Enter")

    expect(page.locator("#answer")).to_contain_text("1 of 2 cited claims")
    expect(page.locator(".cast")).to_contain_text("Farmer")
    expect(page.locator(".points")).to_contain_text("Who pays?")
    expect(page.locator(".turn[id^=turn]")).to_have_count(len(only_run().state.transcript))
    marked = page.evaluate("[...CSS.highlights.get('unsupported')].map(String)")
    assert marked == ["The loft has a lift mill.md, line 4."]
    assert_accessible(page)
    tab_to(page, "Claim 2, unsupported")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("It is on the second floor")
    expect(page.locator("dialog mark")).to_have_text("there is no lift.")
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(page.locator("a.unsupported")).to_be_focused()

    press(page, "Copy")
    expect(page.locator("#answer")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == answer
    assert json.loads(download(page, "JSON"))["answer"] == answer
    assert b"seats 190 people" in download(page, "Markdown")
    assert b"seats 190 people" in download(page, "Web page")
    assert any(
        "seats 190 people" in p.text for p in docx.Document(io.BytesIO(download(page, "Word"))).paragraphs
    )


def test_a_reviewed_task_run_follows_the_edited_queue_to_a_download(app):
    script = Script(
        plan=plan("Count the seats", "Price the food", "Paint the door"), create=[judged(), judged(met=[2])]
    )
    page = app(script)
    ask(page, "Plan the party", "Tasks", parallel=1)
    page.get_by_label("Let me edit the queue").check()
    press(page, "Start")
    expect(page.locator(".node")).to_have_count(3)
    press(page, "Drop: Paint the door")
    press(page, "Move up: Price the food")
    page.get_by_label("Another task").fill("Book a band")
    page.keyboard.press("Enter")
    press(page, "Move up: Book a band")
    assert_accessible(page)
    press(page, "Go on")
    expect(page.locator(".node.done")).to_contain_text("Price the food")
    expect(page.locator(".node")).to_have_count(4)
    expect(page.locator(".node.dropped")).to_contain_text("Paint the door")
    press(page, "Write the report now")

    expect(page.locator("#answer")).to_contain_text("This is the answer.")
    assert [call.task for call in script.of("execute")] == ["Price the food"]
    assert only_run().state.stop_reason == "user"
    page.locator(".node.done").click()
    expect(page.get_by_role("dialog")).to_contain_text(only_run().state.task(2)["result"])
    press(page, "Close")
    assert b"This is the answer." in download(page, "Markdown")


def test_a_person_takes_a_seat_votes_and_speaks(app):
    page = app()
    ask(page, "점심은 어디서 먹을까?", options="국수\n비빔밥", max_turns=2)
    press(page, "Take a seat")
    page.keyboard.press("Control+a")
    page.keyboard.type("지민")
    press(page, "Add a guest")
    page.keyboard.type("요리사")
    press(page, "Start")
    press(page, "Vote")
    expect(page.locator("[data-field=option] .error")).to_have_text("Choose an option.")
    page.get_by_role("radio", name="비빔밥").check()
    page.get_by_role("button", name="Vote", exact=True).dblclick()

    expect(page.get_by_label("What you say")).to_be_focused()
    page.keyboard.type("채소가 많아서 좋아요")
    page.reload()
    expect(page.get_by_label("What you say")).to_have_value("채소가 많아서 좋아요")
    assert_accessible(page)
    press(page, "Speak")
    page.get_by_role("radio", name="국수").check()
    press(page, "Vote")
    expect(page.locator("#answer")).to_be_visible()
    expect(page.locator(".bars li").first).to_have_text("국수1 → 2")
    assert only_run().state.words_of("지민") == ["채소가 많아서 좋아요"]


def test_a_run_outlives_a_double_click_a_reload_and_its_tab_and_can_be_stopped(app):
    script, hold = Script(), Hold("Close the discussion")
    page = app(script, gate=hold)
    ask(page, "Tea or coffee?", max_turns=2)
    page.get_by_role("button", name="Start").dblclick()
    expect(page.locator("#turn-5")).to_be_visible()
    before = page.locator(".record").inner_text()
    page.reload()
    expect(page.locator("#turn-5")).to_be_visible()
    assert page.locator(".record").inner_text() == before
    expect(page.locator(".dock .meter")).to_contain_text("tokens")
    assert_accessible(page)

    other = page.context.new_page()
    other.goto(page.url)
    press(other, "Stop")
    expect(page.get_by_role("heading", name="The run was stopped")).to_be_visible()
    press(page, "Resume")
    expect(other.get_by_role("button", name="Stop")).to_be_visible()
    page.close()
    hold.released.set()
    expect(other.locator("#answer")).to_contain_text("Do it.")
    assert (only_run().run.status, len(script.of("speak"))) == ("finished", 2)


def test_a_failure_gives_its_cause_and_resumes(app):
    script = Script(speak=[None, Refuse(401, "Incorrect API key")])
    page = app(script)
    ask(page, "Tea or coffee?", max_turns=2)
    press(page, "Start")
    expect(page.locator(".failed .cause")).to_contain_text("401")
    expect(page.locator("#turn-3")).to_be_visible()
    assert_accessible(page)
    press(page, "Resume")
    expect(page.locator("#answer")).to_contain_text("Do it.")
    assert len(script.of("speak")) == 3


def test_bad_input_is_shown_at_its_field_and_what_was_typed_stays(app):
    page = app()
    press(page, "Start")
    expect(page.locator("[data-field=topic] .error")).to_have_text("Write your question first.")
    ask(page, "Tea or coffee?")
    for name, value, words in [
        ("max_turns", "a few", "not 'a few'"),
        ("options", "Tea", "at least two options"),
        ("token_budget", "5", "too small"),
        ("max_cost", "1", "price of test-model is not known"),
    ]:
        control = page.locator(f"[data-field={name}] :is(input, textarea)")
        control.fill(value)
        press(page, "Start")
        expect(page.locator(f"[data-field={name}] .error")).to_contain_text(words)
        expect(control).to_be_focused()
        expect(control).to_have_value(value)
        control.fill("")
    add_file(page, "scan.png", "not text")
    expect(page.locator(".files")).to_contain_text("this kind of file is not read")
    press(page, "Start")
    expect(page.locator("[data-field=documents] .error")).to_contain_text("Remove it")
    assert_accessible(page)
    page.reload()
    expect(page.get_by_label("Your question")).to_have_value("Tea or coffee?")
    assert all_runs() == ([], [])


def test_a_run_goes_on_under_a_higher_budget_and_takes_a_follow_up_with_a_file(app):
    page = app(Script(report=["The first.", "The second.", "The third."]))
    ask(page, "Plan the party", "Tasks", token_budget=7000, max_tasks=40, parallel=1)
    press(page, "Start")
    expect(page.locator("#answer")).to_contain_text("The first.")
    expect(page.locator(".raise")).to_contain_text("budget")
    done = page.locator(".node.done").count()
    press(page, "Go on")
    expect(page.locator("#answer")).to_contain_text("The second.")
    assert page.locator(".node.done").count() > done
    page.get_by_label("Ask a follow-up").fill("And the loft?")
    add_file(page, "mill.md", OFFER)
    page.get_by_text("Budget for the whole run").click()
    page.locator(".follow-up").get_by_label("Most tokens").fill("24000")
    press(page, "Ask")
    expect(page.locator("#answer")).to_contain_text("And the loft?The third.")
    expect(page.locator(".earlier")).to_contain_text("The second.")
    page.get_by_role("link", name="mill.md", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("there is no lift")


def test_the_commands_runs_are_listed_searched_run_again_and_deleted(app, cli):
    page = app()
    Path("mill.md").write_text(OFFER)
    assert (
        cli(
            "panel",
            "Tea or coffee?",
            "--guest",
            "Barista",
            "--max-turns",
            1,
            "--seed",
            7,
            "--docs",
            "mill.md",
        ).status
        == 0
    )
    assert cli("tasks", "Plan the party", "--max-tasks", 1).status == 0
    page.get_by_role("link", name="Runs").click()
    expect(page.locator(".runs li")).to_have_count(2)
    assert_accessible(page)
    press(page, "Delete: Plan the party")
    press(page, "Delete")
    expect(page.locator(".runs li")).to_have_count(1)
    page.get_by_role("searchbox").fill("party")
    expect(page.get_by_text("No run fits")).to_be_visible()
    page.get_by_role("searchbox").fill("COFFEE tea")
    press(page, "Run again with changes: Tea or coffee?")
    page.get_by_label("Your question").fill("Tea or cocoa?")
    press(page, "Start")
    expect(page.locator("#answer")).to_be_visible()
    (new, old), _ = all_runs()
    assert new.input["topic"] == "Tea or cocoa?"
    assert all(new.input[name] == old.input[name] for name in ("guests", "seed", "max_turns", "documents"))


@pytest.mark.parametrize("kind", ["Panel", "Tasks"])
def test_markup_from_people_files_and_models_stays_text(app, kind):
    def said(call):
        return f"{call.words(5)} {MARKUP}"

    texts = dict.fromkeys(["sharpen", "persona", "open", "speak", "brief", "execute", "report"], said)
    page = app(Script(**texts, frame={"points": [MARKUP]}, plan=plan(MARKUP, criteria=[MARKUP])))
    ask(page, MARKUP, kind, **{"max_turns" if kind == "Panel" else "max_tasks": 1})
    add_file(page, "<img src=x>.md", MARKUP)
    press(page, "Start")
    expect(page.locator("#answer")).to_contain_text(MARKUP)
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.get_by_role("link", name="<img src=x>.md", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    assert page.locator(":is(main, dialog) :is(script, img, [href^=javascript])").count() == 0
