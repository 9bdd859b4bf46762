"""`convener ui`, in a real browser."""

import io
import json
import os
import shutil
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import docx
import openpyxl
import pytest
from axe_playwright_python.sync_playwright import Axe
from convener.apps.web import uploads
from convener.apps.web.server import listening
from convener.runs import Options, Run, all_runs, load
from convener.state.inputs import Caps
from playwright.sync_api import expect, sync_playwright

from extracting import Reading, document_of, receipts
from scripted import Script, judged, plan, uses
from scripted_server import Refuse

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("ui")]  # one browser for them all

OFFER = "# The Old Mill\n\nThe loft seats 190 people.\nIt is on the second floor, and there is no lift.\n"
# To preload the sheets of a shadow root, axe would write a style, which the page's policy refuses.
AXE = {"resultTypes": ["violations"], "preload": False}
MARKUP = (
    "<script>console.error(1)</script> <img src=x onerror=console.error(2)> [b](javascript:console.error(3))"
)


@pytest.fixture(scope="module")
def tab():
    """One for all the tests, as Chromium takes seconds to open a window."""
    if not (
        chromium := next(
            filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
        )
    ):
        pytest.skip("no Chromium on PATH; install it to test the web pages")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        context = chromium.new_context(
            permissions=["clipboard-read", "clipboard-write"], reduced_motion="reduce"
        )
        yield context.new_page()


@pytest.fixture
def app(tab, serve):
    """Opens the app on a scripted server. No script may fail, and nothing may be asked of another address."""
    faults = []
    with ExitStack() as held:

        def open_app(script=None, caps=None, **options):
            serve(script, **options)
            guard, _ = held.enter_context(listening(Options(caps=caps or Caps())))
            home = f"http://127.0.0.1:{guard.port}/"
            for event, listener in {
                "request": lambda request: request.url.startswith(home) or faults.append(request.url),
                "weberror": lambda error: faults.append(error.error.stack),
                "console": lambda line: "status of 400" in line.text or faults.append(line.text),
            }.items():
                tab.context.on(event, listener)
                held.callback(tab.context.remove_listener, event, listener)
            tab.goto(guard.link(guard.token))
            return tab

        yield open_app
        for other in tab.context.pages[1:]:
            other.close()
        tab.evaluate("sessionStorage.clear()")  # the next app may get the same port
        tab.goto("about:blank")
    assert faults == []


class Hold:
    """A gate that keeps the calls with these words waiting."""

    def __init__(self, words):
        self.words, self.released = words, threading.Event()

    def __call__(self, body):
        if self.words in json.dumps(body):
            self.released.wait(300)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def ask(page, question, kind="Panel", **fields):
    page.get_by_role("radio", name=kind).check()
    page.locator(".composer textarea").fill(question)
    page.locator(".more > summary").click()
    for name, value in fields.items():
        page.locator(f"[data-field={name}] :is(input, textarea)").fill(str(value))


def add_file(page, name, text):
    page.locator("[type=file]").first.set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    )


def drop(page, *paths):
    """As from a file manager: a script's own DataTransfer can hold no folder."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(Path(path).absolute()) for path in paths], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 20, "y": 200, "data": data})


def folder(name, files):
    for path, text in files.items():
        Path(name, path).parent.mkdir(parents=True, exist_ok=True)
        Path(name, path).write_text(text)
    return name


def error_at(page, name):
    return page.locator(f'[data-field="{name}"] > .error')


def download(page, name, part="The answer"):
    page.locator(".menu summary").click()
    with page.expect_download() as started:
        page.get_by_role("group", name=part).get_by_role("link", name=name).click()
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
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        results = Axe().run(page, options=AXE)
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
    Path("mill.md").write_text(OFFER)
    drop(page, "mill.md")
    page.keyboard.type("Where should we meet?")
    expect(page.locator(".files")).to_contain_text(f"mill.md {len(OFFER)} characters")
    tab_to(page, "Start")
    page.keyboard.press("Enter")

    expect(page.locator("#answer")).to_contain_text(
        "The document was read in full. Claims supported by their sources: 1 of 2."
    )
    expect(page.locator(".cast")).to_contain_text("Farmer")
    expect(page.locator(".points")).to_contain_text("Who pays?")
    expect(page.locator(".turn[id^=turn]")).to_have_count(len(only_run().state.transcript))
    expect(page.locator(".doubt")).to_contain_text("The loft has a lift")
    assert_accessible(page)
    tab_to(page, "✗ unsupported")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("It is on the second floor")
    expect(page.locator("dialog mark")).to_have_text("there is no lift.")
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(page.locator("a.unsupported")).to_be_focused()

    press(page, "Copy")
    expect(page.locator("#answer")).to_contain_text("Copied")
    assert "✗ unsupported" in (copied := page.evaluate("navigator.clipboard.readText()"))
    assert json.loads(download(page, "JSON", "The whole record"))["answer"] == answer
    assert download(page, "Markdown").decode() == copied
    assert b"Farmer" in download(page, "Markdown", "The whole record") and "Farmer" not in copied
    assert b"seats 190 people" in download(page, "Web page")
    assert any(
        "seats 190 people" in p.text for p in docx.Document(io.BytesIO(download(page, "Word"))).paragraphs
    )


def test_a_reviewed_task_run_follows_the_edited_queue_to_a_download(app):
    script = Script(
        plan=plan("Paint the door", "Count the seats", "Price the food"), create=[judged(), judged(met=[3])]
    )
    page = app(script)
    ask(page, "Plan the party", "Tasks", parallel=1)
    page.get_by_label("Let me edit the queue").check()
    press(page, "Start")
    expect(page.locator(".node")).to_have_count(3)
    page.get_by_role("button", name="Drop: Paint the door").dblclick()
    press(page, "Move up: Price the food")
    page.get_by_label("Another task").fill("Book a band")
    page.keyboard.press("Enter")
    press(page, "Move up: Book a band")
    page.reload()
    expect(page.locator(".editor .title")).to_have_text(["Price the food", "Book a band", "Count the seats"])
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
    expect(page.get_by_role("dialog")).to_contain_text(only_run().state.task(3)["result"])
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
    page.reload()
    expect(page.get_by_role("radio", name="비빔밥")).to_be_checked()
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


def test_a_person_abstains_passes_and_asks_for_the_answer(app):
    page = app()
    ask(page, "Tea or coffee?", options="Tea\nCoffee")
    press(page, "Take a seat")
    press(page, "Start")
    press(page, "Abstain")
    press(page, "Pass")
    expect(page.locator(".record")).to_contain_text("Passes.")
    press(page, "Write the answer now")
    expect(page.locator("#answer, [name=abstain]")).to_be_visible()
    if page.locator("[name=abstain]").count():
        press(page, "Abstain")
    expect(page.locator("#answer")).to_be_visible()
    state = only_run().state
    assert (state.stop_reason, state.outcome["before"]["Me"]["option"]) == ("user", None)


def test_a_run_outlives_a_double_click_a_reload_and_its_tab_and_any_of_seven_tabs_stops_it(app):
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
    expect(page.get_by_role("timer")).not_to_have_text(page.get_by_role("timer").inner_text())
    assert_accessible(page)

    others = [page.context.new_page() for _ in range(6)]
    for other in others:
        other.goto(page.url)
    press(others[-1], "Stop")
    expect(page.get_by_role("heading", name="The run was stopped")).to_be_visible()
    press(others[-1], "Resume")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    for other in others:
        other.close()
    hold.released.set()
    expect(page.locator("#answer")).to_contain_text("Do it.")
    assert (only_run().run.status, len(script.of("speak"))) == ("finished", 2)


def test_a_refused_key_is_mended_on_the_page_and_the_run_goes_on(app):
    os.environ["OPENAI_API_KEY"] = "the-shells-key"

    def gate(body):
        if body["key"] != "the-right-key" and script.of("speak") + script.of("probe"):
            raise Refuse(401, f"Incorrect API key: {body['key']}")

    page = app(script := Script(), gate=gate)
    ask(page, "Tea or coffee?", max_turns=2)
    press(page, "Start")
    expect(page.locator(".setback .cause")).to_contain_text("refused the key (401). Give a key on this page.")
    expect(page.locator("#turn-3")).to_be_visible()
    press(page, "Change the model or key")
    page.get_by_label("Key", exact=True).fill("a-wrong-key")
    page.keyboard.press("Enter")
    expect(error_at(page, "key")).to_contain_text("refused the key")
    assert_accessible(page)
    page.get_by_label("Key", exact=True).fill("the-right-key")
    press(page, "Test and use")
    expect(page.get_by_role("dialog")).to_have_count(0)
    press(page, "Resume")
    expect(page.locator("#answer")).to_contain_text("Do it.")
    assert len(script.of("speak")) == 2
    assert "-key" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_every_mistake_is_shown_at_its_field_and_the_page_still_says_where_text_goes(app):
    page = app()
    ask(page, "", max_turns="a few", options="Tea", token_budget="5")
    for _ in range(2):
        press(page, "Add a guest")
    page.get_by_label("Guest 1: Name").fill("Barista")
    page.keyboard.press("Enter")
    press(page, "Start")
    for name, words in {
        "subject": "Write your question first.",
        "max_turns": "Write a whole number.",
        "options": "A vote needs at least two options. Add one.",
        "token_budget": "A token cap of 5 is too small",
        "guests.1.name": "Fill this in.",
    }.items():
        expect(error_at(page, name)).to_contain_text(words)
    expect(page.get_by_label("Your question")).to_be_focused()
    expect(page.locator(".note")).to_contain_text("test-model. No text leaves this machine.")
    assert_accessible(page)
    assert all_runs() == ([], [])


def test_what_is_on_screen_is_sent_and_a_draft_is_never_lost(app):
    page = app(models=["gpt-4o-mini"])
    ask(page, "Tea or coffee?", max_turns=1, max_cost="$0,50", token_budget="60k")
    press(page, "Add a guest")
    page.keyboard.type("Barista\n")
    page.get_by_role("radio", name="Panel").press("Enter")
    page.locator(".example").first.click()
    expect(page.get_by_label("Your question")).not_to_have_value("Tea or coffee?")
    press(page, "Undo")
    expect(page.get_by_label("Most tokens")).to_have_value("60k")
    assert all_runs() == ([], [])
    press(page, "Start")
    expect(page.locator("#answer")).to_be_visible()
    given = only_run().run.input
    assert (given["max_cost"], given["token_budget"], given["max_turns"]) == (0.5, 60_000, 1)

    page.go_back()
    page.get_by_label("Your question").fill("Tea or cocoa?")
    page.get_by_label("Most tokens").fill("")
    expect(page.get_by_label("Most cost")).to_have_value("$0,50")
    press(page, "Start")
    expect(page.locator("#answer")).to_be_visible()
    del given["token_budget"]
    assert all_runs()[0][0].input == given | {"topic": "Tea or cocoa?"}


def test_a_dropped_folder_is_read_through_typing_and_a_reload_and_what_was_not_is_named(app, monkeypatch):
    released, read = threading.Event(), uploads.read_data
    monkeypatch.setattr(
        uploads,
        "read_data",
        lambda name, *rest, **more: ("060" not in name or released.wait(60)) and read(name, *rest, **more),
    )
    files = {f"{number // 50}/offer-{number:03}.md": f"Offer {number}." for number in range(118)}
    files |= {"a.zip": "x", ".env": "KEY=1", ".git/config": "x", ".DS_Store": "x"}
    page = app()
    drop(page, folder("offers", files))
    page.keyboard.type("Which offer is the best?", delay=5)
    expect(page.locator(".tally")).to_have_text("Reading: 119 of 120 files")
    expect(page.locator(".forecast")).to_have_count(0)
    page.reload()
    expect(page.get_by_label("Your question")).to_have_value("Which offer is the best?")
    released.set()
    expect(page.locator(".tally")).to_have_text("118 read, 2 not")
    expect(page.locator(".files li")).to_contain_text(["a.zip", ".env"])
    expect(page.locator(".forecast")).to_be_visible()
    assert_accessible(page)
    ask(page, "Which offer is the best?", max_turns=1)
    press(page, "Start")
    expect(page.locator(".coverage")).to_contain_text("118 of 120")
    assert {each["name"] for each in only_run().answer["coverage"]["left_out"]} == {"a.zip", ".env"}


def test_a_cut_run_says_so_goes_on_and_keeps_a_follow_ups_file(app):
    page = app(Script(report=["The first.", "The second.", "The third."]), Caps(token_budget=30_000))
    ask(page, "Plan the party", "Tasks", token_budget=7000, max_tasks=40, parallel=1)
    press(page, "Start")
    expect(page.locator("#answer")).to_contain_text("The first.")
    expect(page.locator(".status")).to_have_text("Cut short")
    expect(page.locator(".setback")).to_contain_text("Its cap of 7,000 tokens held it back.")
    assert_accessible(page)
    done, cap = page.locator(".node.done").count(), page.locator(".setback").get_by_label("Most tokens")
    cap.fill("50 000")
    press(page, "Go on")
    expect(page.locator(".setback")).to_contain_text("This app allows 30,000 tokens")
    cap.fill("15k")
    press(page, "Go on")
    expect(page.locator("#answer")).to_contain_text("The second.")
    assert page.locator(".node.done").count() > done

    page.get_by_label("Ask a follow-up").fill("And the loft?")
    add_file(page, "mill.md", OFFER + "A line.\n" * 10_000 + "The end.")
    expect(page.locator(".files")).to_contain_text("1 read")
    page.reload()
    expect(page.locator(".files")).to_contain_text("1 read")
    page.locator(".follow-up").get_by_label("Most tokens").fill("30k")
    press(page, "Ask")
    expect(page.locator("#answer")).to_contain_text("The third.")
    expect(page.locator(".earlier").first).to_contain_text("The second.")
    page.get_by_role("link", name="mill.md", exact=True).click()
    press(page, "Read on")
    expect(page.get_by_role("dialog")).to_contain_text("The end.")
    press(page, "Close")
    press(page, "Run again")
    expect(page.locator(".files")).to_contain_text("mill.md")


def test_a_spreadsheet_question_shows_its_query_its_chart_and_its_coverage(app):
    sql = "SELECT region, sum(amount) AS total FROM refunds GROUP BY 1 ORDER BY 1"
    chart = json.dumps({"query": 1, "type": "bar", "x": "region", "y": "total", "title": "Refunds by region"})
    answer = f"# Refunds\n\nThe north refunded 3,000 [query 1].\n\n```chart\n{chart}\n```"
    verdicts = [{"claim": 1, "verdict": "supported", "quotes": ["3000"]}]
    script = Script(
        plan=plan("Add up the refunds"),
        execute=[uses("query_tables", sql=sql), "The north refunded 3,000 [query 1]."],
        create=judged(met=[1]),
        report=answer,
        verify={"verdicts": verdicts},
    )
    page = app(script)
    ask(page, "Which region refunds most?", "Tasks")
    add_file(page, "refunds.csv", "region,amount\n" + "north,3\nsouth,2\n" * 1000)
    press(page, "Start")
    expect(page.locator("#answer .title")).to_have_text("Refunds")
    expect(page.locator("#answer .chart")).to_contain_text("north")
    expect(page.locator(".coverage")).to_contain_text("The document was read in full.")
    page.locator("#answer .query summary").click()
    expect(page.locator("#answer .query")).to_contain_text(sql)
    assert_accessible(page)
    page.locator("#answer .note").first.click()
    expect(page.locator("dialog td")).to_have_text(["north", "3000", "south", "2000"])
    press(page, "Close")
    book = openpyxl.load_workbook(io.BytesIO(download(page, "Excel")))
    assert any(("north", 3000) in sheet.values for sheet in book)


def cell(page, document, column):
    return page.locator(f'[row-id="1 {document}"] [col-id="cell {column}"]')


def test_an_extraction_goes_from_proposed_columns_to_a_corrected_table_a_question_and_excel(app):
    broken, hold = {"r7.txt"}, Hold('name=\\"r9.txt')
    queries = [uses("query_tables", sql='SELECT sum("Total") AS paid FROM extracted')]
    script = Reading(
        read=lambda text: "No table." if document_of(text) in broken else None,
        answer=lambda text: queries.pop() if queries and "And in all?" in text else None,
    )
    page = app(script, gate=hold, models=["gpt-4o-mini"])
    ask(page, "What did we spend?", "Extract")
    page.locator(".more > summary").click()
    files = {each["name"]: each["text"] for each in receipts(10)}
    page.locator("[webkitdirectory]").set_input_files(folder("receipts", files))
    expect(page.locator(".forecast")).to_contain_text("Expected: about $")
    assert_accessible(page)
    press(page, "Propose columns")

    page.get_by_label("Column 1: What to look for").fill("With tax")
    expect(page.locator(".forecast")).to_contain_text("To read all: about $")
    assert script.read == []
    assert_accessible(page)
    press(page, "Try on 5 documents")
    expect(page.locator(".steps")).to_contain_text("5 of 10 documents read")
    expect(page.locator(".status")).to_have_text("Partly read")
    assert len(script.read) == 5 and "With tax" in script.of("read")[0].text
    press(page, "Read the other 5")
    expect(page.locator(".table-tools")).to_contain_text("9 rows")  # while the tenth is being read
    hold.released.set()
    expect(page.locator(".steps")).to_contain_text("9 of 10 documents read, and 1 failed")
    page.get_by_label("Rows to show").select_option("failed")
    expect(page.locator(".ag-cell[col-id=document]")).to_have_text(["r7.txt"])
    page.get_by_label("Rows to show").select_option("all")
    assert_accessible(page)
    broken.clear()
    press(page, "Retry what failed")
    expect(page.locator(".status")).to_have_text("Finished")
    expect(page.locator(".warnings", has_text="partial")).to_have_count(0)

    page.get_by_text("Edit or add columns").click()
    press(page, "Add a column")
    page.keyboard.type("Shop")
    press(page, "Apply to 10 documents")
    expect(cell(page, "r0.txt", "Shop")).to_have_text("Shop 0")
    expect(page.locator(".status")).to_have_text("Finished")

    page.get_by_role("link", name="Download Excel").focus()
    for key in ["Tab", "ArrowRight", "Enter", "Enter"]:  # sorts by the totals, the largest first
        page.keyboard.press(key)
    expect(page.locator('[row-index="0"] [col-id=document]')).to_have_text("r9.txt")
    for key in ["ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("dialog mark")).to_have_text("Total: 10.50")
    page.get_by_label("Value").fill("much")
    page.keyboard.press("Enter")
    expect(error_at(page, "value")).to_contain_text("should be")
    assert_accessible(page)
    page.get_by_label("Value").fill("100.5")
    page.keyboard.press("Enter")
    expect(cell(page, "r9.txt", "Total")).to_have_text("✎ 100.5")
    page.keyboard.press("Tab")
    expect(page.locator(".ag-cell:focus")).to_have_count(0)
    page.get_by_label("Search the table").fill("Shop 3")
    expect(cell(page, "r0.txt", "Shop")).to_have_count(0)

    page.get_by_label("Ask a question of the table").fill("And in all?")
    press(page, "Ask")
    expect(page.locator("#answer .asked")).to_have_text("And in all?")
    assert only_run().state.queries[-1]["rows"] == [[150]]
    with page.expect_download() as started:
        page.get_by_role("link", name="Download Excel").click()
    book = openpyxl.load_workbook(io.BytesIO(Path(started.value.path()).read_bytes()))
    assert any(row[:3] == ("r9.txt", 100.5, "Shop 9") for sheet in book for row in sheet.values)


def test_a_table_that_a_planner_orders_shows_under_its_answer(app):
    order = plan() | {"extract": {"columns": [{"name": "Total", "type": "number"}]}}
    page = app(Reading(plan=order))
    ask(page, "What do they come to?", "Tasks")
    drop(
        page,
        folder("receipts", {each["name"]: each["text"] + "\nSmall print. " * 900 for each in receipts(8)}),
    )
    expect(page.locator(".tally")).to_have_text("8 read")
    press(page, "Start")
    expect(page.locator("#answer")).to_be_visible()
    cell(page, "r1.txt", "Total").click()
    expect(page.locator("dialog mark")).to_have_text("Total: 2.50")
    expect(page.get_by_label("Value")).to_have_count(0)


def test_markup_in_a_columns_name_a_files_name_and_a_value_stays_text_in_the_grid(app):
    tag = "<img src=x onerror=console.error(1)>"
    page = app(Reading(read=lambda text: {"cells": [{"column": 1, "lines": [1], "value": tag}]}))
    ask(page, "", "Extract")
    add_file(page, f"{tag}.md", tag)
    press(page, "Add a column")
    page.keyboard.type(tag)
    press(page, "Read all")
    expect(page.locator(".status")).to_have_text("Finished")
    expect(page.locator(".ag-cell")).to_have_text([f"{tag}.md", tag])
    expect(page.locator(".ag-header-cell-text")).to_have_text(["Document", tag])
    expect(page.locator("#answer")).to_have_count(0)  # it would be the table again
    page.locator(".ag-header-cell-filter-button").last.click()
    page.locator(".ag-filter input").first.fill("other")
    expect(page.locator(".ag-cell")).to_have_count(0)
    page.locator(".ag-filter input").first.fill("img")
    page.keyboard.press("Escape")
    page.locator(".ag-cell").last.click()
    expect(page.locator("dialog mark")).to_have_text(tag)
    assert page.locator(":is(main, dialog) img").count() == 0


def test_the_commands_runs_are_listed_searched_run_again_and_deleted(app, cli):
    page = app()
    Path("mill.md").write_text(OFFER)
    flags = ["--guest", "Barista", "--max-turns", 1, "--seed", 7, "--docs", "mill.md"]
    assert cli("panel", "Tea or coffee?", *flags).status == 0
    assert cli("tasks", "Plan the party", "--max-tasks", 1).status == 0
    (damaged := Run("panel", "").folder).mkdir()
    (damaged / "run.json").write_text("{")
    page.get_by_role("link", name="Runs").click()
    expect(page.locator(".runs .status")).to_have_text(["Cut short", "Finished", "Cannot be read"])
    assert_accessible(page)
    press(page, f"Delete: Run {damaged.name}")
    press(page, "Delete")
    press(page, "Close")  # of a warning
    press(page, "Delete: Plan the party")
    press(page, "Delete")
    expect(page.locator(".runs li")).to_have_count(1)
    page.get_by_role("searchbox").fill("party")
    expect(page.get_by_text("No run fits")).to_be_visible()
    page.get_by_role("searchbox").fill("COFFEE mill.md matters")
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


def test_another_local_server_gets_neither_the_token_nor_the_path(tab, serve):
    serve()
    received = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(f"{self.path} {self.headers}")
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<a href="{guard.link(guard.token)}">To the app</a>'.encode())

    with listening(Options()) as (guard, _), ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{other.server_port}/"
        try:
            tab.goto(guard.link(guard.ticket()))
            assert tab.url == f"http://127.0.0.1:{guard.port}{guard.home}/"
            tab.evaluate("(address) => location.assign(address)", address)  # as by a link in an answer
            tab.wait_for_url(address)
            tab.goto(f"{address}api/runs")
            assert len(received) >= 2
            assert [each for each in received if guard.token in each or guard.home in each] == []

            tab.get_by_role("link", name="To the app").click()
            tab.get_by_role("link", name="Runs").click()
            expect(tab.get_by_text("There are no runs yet.")).to_be_visible()
            tab.reload()
            expect(tab.get_by_role("link", name="Runs")).to_have_attribute("aria-current", "page")
        finally:
            tab.goto("about:blank")
            other.shutdown()
