"""Extraction: cells and their evidence, long documents, going on, and what is said of a partial table."""

import csv
import io
import json
import re
import subprocess
import sys
import threading
from datetime import datetime

import openpyxl
import pytest
from convener import runs
from convener.apps.hosting import Jobs
from convener.apps.views.table import as_csv, as_xlsx
from convener.apps.web.listing import listing
from convener.apps.web.watching import news
from convener.graphs import ExtractOutput, InputError, RunError, build_extract
from convener.nodes.extract import extraction
from convener.nodes.extract.cells import stands_in
from convener.nodes.extract.lines import lines_of, parts_of, quoted
from convener.services.retrieval import Library
from convener.state.inputs import ColumnInput
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.checkpoint.memory import InMemorySaver

from extracting import COLUMNS, Reading, columns_of, document_of, receipts
from running import THREAD, discuss, work
from scripted import WordEmbeddings, cut, review, uses
from scripted_server import Refuse

SUM = "SELECT sum(Total) AS total FROM extracted"


def graph_on(script, **options):
    return build_extract(
        model=script.model, embeddings=WordEmbeddings(), checkpointer=InMemorySaver(), **options
    )


def extract(script, **given):
    return graph_on(script).invoke({"columns": COLUMNS, "documents": receipts(3), **given}, THREAD)


def column(result, name, key="value"):
    return [row["cells"][name].get(key) for row in result["table"]["rows"]]


def summing(text):
    """A writer that queries, and then gives the figure."""
    found = re.findall(r"\[query (\d+)\]\n\| total \|\n.*\n\| (.*) \|", text)
    return f"They come to {found[-1][1]} [query {found[-1][0]}]." if found else uses("query_tables", sql=SUM)


def test_one_call_for_each_document_and_no_writer_without_a_question():
    script = Reading()
    result = extract(script, columns=[*COLUMNS, "Paid (date)"])
    assert result.keys() == ExtractOutput.__annotations__.keys()
    assert (result["usage"]["calls"], result["stop_reason"], result["warnings"]) == (3, "done", [])
    assert result["table"]["columns"][1] == {"name": "Total", "type": "number", "description": "with tax"}
    assert result["table"]["rows"][0] == {"document": "r0.txt", "cells": {
        "Shop": {"value": "Shop 0", "status": "found", "evidence": [{"line": 2, "quote": "Shop: Shop 0"}]},
        "Total": {"value": 1.5, "status": "found", "evidence": [{"line": 4, "quote": "Total: 1.50"}]},
        "Paid": {"value": None, "status": "absent", "evidence": []},
    }}  # fmt: skip
    assert result["coverage"]["read"] == 3 and "| r2.txt | Shop 2 | 3.5 |" in result["answer"]
    assert len({call.text.partition("<document")[0] for call in script.calls}) == 1


@pytest.mark.parametrize(
    ("lines", "value", "kept"), [([3], 99, 99), ([], 1.5, 1.5), ([77], 1.5, 1.5), ([3], "lots", None)]
)
def test_a_value_that_its_words_do_not_bear_out_is_doubtful(lines, value, kept):
    script = Reading(lambda text: {"cells": [{"column": 1, "lines": lines, "value": value}]})
    result = extract(script, columns=["Total (number)"], documents=receipts(1))
    assert (column(result, "Total"), column(result, "Total", "status")) == ([kept], ["doubtful"])


@pytest.mark.parametrize(("text", "kind", "value", "holds"), [
    ("EUR 1.200,50", "number", 1200.5, True), ("$1.2 million", "number", 1200000, True),
    ("sixty days", "number", 60, True), ("(300)", "number", -300, True), ("RM12.00", "number", 12, True),
    ("1,200", "number", 200, False), ("the 3rd day of March, 2024", "date", "2024-03-03", True),
    ("14/MAY/17", "date", "2017-05-14", True), ("March 5, 2024", "date", "2024-03-05", True),
    ("5. März 2024", "date", "2024-03-05", True), ("2024년 3월 5일", "date", "2024-03-05", True),
    ("April 5, 2024", "date", "2024-03-05", False), ("5 April 2024", "date", "2024-03-05", False),
    ("15/03/2024", "date", "2024-03-05", False), ("3 März 2025", "date", "2025-10-03", False),
    ("Balance: -450.00", "number", 450, False), ("Balance: -450.00", "number", -450, True),
    ("pages 10-450", "number", 450, True), ("a loss of 450", "number", -450, True),
    ("No later than 30 days", "number", 0, False), ("No deposit is due", "number", 0, True),
])  # fmt: skip
def test_numbers_and_dates_are_found_as_people_write_them(text, kind, value, holds):
    assert stands_in(text, value, {"name": "x", "type": kind, "description": ""}) == holds


@pytest.mark.parametrize(("typed", "wanted"), [
    ("Total (Number): with tax: all", {"name": "Total", "type": "number", "description": "with tax: all"}),
    ("Rent (EUR)", {"name": "Rent (EUR)", "type": "text", "description": ""}),
    ("Kind (a | b)", {"name": "Kind", "type": "text", "description": "", "choices": ["a", "b"]}),
    ({"Due (date)": "when"}, {"name": "Due", "type": "date", "description": "when"}),
])  # fmt: skip
def test_a_column_as_people_type_it(typed, wanted):
    assert ColumnInput.parse(typed).record == wanted


@pytest.mark.parametrize(("given", "words"), [
    ({"columns": ["Total (numbr)"]}, "type"), ({"columns": ["A", "a"]}, "twice"), ({"columns": []}, "no question"),
    ({"documents": []}, "nothing to read"), ({"limit": -1}, "limit"),
])  # fmt: skip
def test_bad_input_calls_no_model(given, words):
    script = Reading()
    with pytest.raises(InputError, match=words):
        extract(script, **given)
    assert script.calls == []


@settings(max_examples=40)
@given(st.lists(st.text("ab .\r가", max_size=1500), min_size=1, max_size=12), st.integers(50, 3000))
def test_parts_hold_every_word_and_quotes_are_the_documents_own(paragraphs, most):
    text = "x\n" + "\n".join(paragraphs)
    lines = lines_of(Library([{"name": "a.txt", "text": text}]), "a.txt")
    assert "".join("".join(line.text for line in lines).split()) == "".join(text.split())
    assert {line.number for part in parts_of(lines, most) for line in part} == {line.number for line in lines}
    assert all(quote["quote"] in text for quote in quoted(lines[::2]))


def long_document(*facts):
    filler = "\n".join(f"Clause {n} says nothing of note, at some length." for n in range(1500))
    return [{"name": "long.txt", "text": f"\n{filler}\n".join(facts)}]


def test_a_long_document_is_read_to_its_end_and_parts_that_disagree_are_put_side_by_side():
    script = Reading()
    result = extract(script, documents=long_document("Total: 5", "Shop: Late\nTotal: 7"))
    assert (column(result, "Shop"), column(result, "Total"), result["coverage"]["read"]) == (["Late"], [7], 1)
    (settling,) = [call.text for call in script.calls if "gave different values" in call.text]
    assert "Total: 5 | 7" in settling and len(settling) < 3000


def test_parts_that_stay_at_odds_are_doubtful_with_both_quotes():
    script = Reading(lambda text: "different values" in text and {"cells": [{"column": 1, "value": None}]})
    result = extract(script, documents=long_document("Total: 5", "Total: 7"))
    assert column(result, "Total", "status") == ["doubtful"]
    assert [quote["quote"] for quote in column(result, "Total", "evidence")[0]] == ["Total: 5", "Total: 7"]


def test_many_columns_go_in_groups():
    script, text = Reading(), "\n".join(f"C{n}: v{n}" for n in range(45))
    result = extract(script, columns=[f"C{n}" for n in range(45)], documents=[{"name": "a", "text": text}])
    assert [cell["value"] for cell in result["table"]["rows"][0]["cells"].values()] == [
        f"v{n}" for n in range(45)
    ]
    assert len(script.calls) == 3


def test_each_item_has_one_row_across_parts_cut_replies_and_a_new_column():
    script = Reading(
        lambda text: text.count("|Item:") > 200 and "are known" not in text and cut('{"rows": [')
    )
    text = "\n".join(f"Item: thing {n // 2}; Price: {n // 2}; Colour: shade {n}" for n in range(700))
    graph, documents = graph_on(script), [{"name": "a", "text": text}, {"name": "b", "text": "No items"}]
    result = graph.invoke(
        {"columns": ["Item", "Price (number)"], "per": "item", "documents": documents}, THREAD
    )
    assert column(result, "Price") == [n // 2 for n in range(700)]
    result = graph.invoke({"columns": ["Colour"]}, THREAD)
    assert column(result, "Colour") == [f"shade {n}" for n in range(700)]
    assert (result["coverage"]["read"], result["table"]["unread"]) == (2, [])


def test_a_failure_changes_its_own_row_and_no_count_passes_as_complete():
    is_broken = True
    script = Reading(lambda text: is_broken and document_of(text) == "r1.txt" and "No.", answer=summing)
    graph = graph_on(script)
    result = graph.invoke({"question": "What do they come to?", "documents": receipts(3)}, THREAD)
    assert column(result, "Total", "status") == ["found", "failed", "found"]
    assert (result["coverage"]["read"], result["coverage"]["unread"]) == (2, ["r1.txt"])
    for said in (
        script.of("answer")[0].text,
        result["queries"][0]["notes"],
        result["report"],
        result["warnings"],
    ):
        assert "2 of 3 documents were read in full" in str(said)
    is_broken, script.calls = False, []
    result = graph.invoke({"retry": True}, THREAD)
    assert (script.read, result["answer"]) == (["r1.txt"], "They come to 7.5 [query 2].")
    assert "partial" not in str([result["warnings"], result["report"]])


def test_a_model_that_fails_on_everything_is_soon_given_up():
    script = Reading(lambda text: "No.")
    result = extract(script, documents=receipts(200), parallel=2)
    assert result["stop_reason"] == "stalled" and len(script.calls) < 50


def test_going_on_reads_only_what_is_new():
    script = Reading(answer=summing)
    graph = graph_on(script)

    def then(**given):
        script.calls = []
        return graph.invoke(given, THREAD)

    result = then(question="What do they come to?", documents=receipts(4), limit=0)
    assert ([call.kind for call in script.calls], result["estimate"]["calls"]) == (["columns"], 4)
    result = then(limit=2)
    assert (script.read, result["stop_reason"], result["coverage"]["read"]) == (
        ["r0.txt", "r1.txt"],
        "limit",
        2,
    )
    result = then(limit="all")
    assert (script.read, result["estimate"]) == (["r2.txt", "r3.txt"], None)
    then(columns=["Shop"])
    assert [columns_of(call.text) for call in script.of("read")] == [["Shop"]] * 4
    changed = [{"name": "r1.txt", "text": "Total: 100"}, *receipts(2, 3)]
    result = then(documents=changed)
    assert (script.read, column(result, "Total")) == (["r1.txt", "r4.txt"], [1.5, 100, 3.5, 4.5, 5.5])
    result = then(corrections=[{"document": "r1.txt", "column": "total", "value": "10"}])
    assert (script.calls, column(result, "Total", "corrected")[1]) == ([], True)
    assert "115" in result["answer"] and "before the last change" in result["warnings"][-1]
    result = then(messages=[("user", "And now?")])
    assert (script.read, result["answer"].split()[3]) == ([], "25")
    result = then(columns=["Total (number): with tax"], drop_columns=["Shop"])
    assert "r1.txt" not in script.read and [*result["table"]["rows"][1]["cells"]] == ["Total"]
    with pytest.raises(InputError, match="should be a plain number"):
        then(corrections=[{"document": "r1.txt", "column": "Total", "value": "much"}])


def test_calls_do_not_wait_for_the_slowest():
    others = threading.Semaphore(0)

    def read(text):
        if document_of(text) == "r0.txt":
            assert all(others.acquire(timeout=20) for _ in range(39))
        others.release()

    assert extract(Reading(read), documents=receipts(40), parallel=2)["coverage"]["read"] == 40


def test_a_cap_leaves_a_partial_table_and_a_higher_one_goes_on():
    script = Reading()
    graph = graph_on(script)
    result = graph.invoke({"columns": COLUMNS, "documents": receipts(60), "token_budget": 8_000}, THREAD)
    read = len(result["table"]["rows"])
    assert 0 < read < 60 and result["stop_reason"] == "budget" and "partial" in result["answer"]
    assert {*column(result, "Total", "status")} == {"found"} and result["coverage"]["read"] == read
    result = graph.invoke({"token_budget": 100_000}, THREAD)
    assert (len(script.calls), result["stop_reason"], result["warnings"]) == (60, "done", [])


def test_a_large_pass_is_refused_before_it_spends_and_the_cap_that_it_names_is_enough(monkeypatch):
    monkeypatch.setattr(extraction, "DEFAULT_PASS", 100)
    script = Reading()
    with pytest.raises(InputError, match=r"takes about [\d,]+ tokens") as refused:
        extract(script, documents=receipts(50))
    assert script.calls == []
    cap = re.search(r"--token-budget (\d+)", str(refused.value))[1]
    assert extract(script, documents=receipts(50), token_budget=cap)["stop_reason"] == "done"


def test_a_small_model_gives_values_and_code_finds_their_lines(small):
    class Small(Reading):
        def __call__(self, text, body=None):
            return json.dumps({"Shop": "shop 0", "Total": 1.5, "Tip": 9})

    cells = extract(Small(), columns=[*COLUMNS, "Tip (number)"], documents=receipts(1))["table"]["rows"][0][
        "cells"
    ]
    assert [cell["evidence"] for cell in cells.values()] == [
        [{"line": 2, "quote": "Shop: Shop 0"}], [{"line": 4, "quote": "Total: 1.50"}], [],
    ]  # fmt: skip
    assert cells["Tip"]["status"] == "doubtful"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for each in [*receipts(4), {"name": "s.txt", "text": "Shop: =1+1\nPaid: 2024-03-05"}]:
        (tmp_path / "in" / each["name"]).write_text(each["text"])
    return tmp_path / "in"


def test_the_command_tries_goes_on_and_exports(cli, serve, folder):
    serve(script := Reading())
    tried = cli("extract", "--docs", folder, "--column", "Shop", "--column", COLUMNS[1], "--limit", 2)
    assert tried.status == 0 and "--limit all" in tried.out and "2 of 2 documents" in tried.err
    assert "not been read" in as_csv(runs.load("last")).decode()
    (folder / "r0.txt").write_text("Total: 9")
    done = cli("resume", "last", "--limit", "all", "--column", "Paid (date)", "--docs", folder, "--json").json
    assert column(done, "Total") == [9, 2.5, 3.5, 4.5, None] and len(script.calls) == 7
    assert cli("resume", "last").status == cli("show", "last").status == 0 and len(script.calls) == 7

    fix = {"corrections": [{"document": "r1.txt", "column": "Total", "value": -3}]}
    saved = runs.resume("last", runs.Options(), more=runs.Request("extract", fix)).wait()
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx(saved)))
    rows = [*book["Table"].values]
    assert rows[2] == ("r1.txt", "Shop 1", -3, None, "Total (corrected)")
    assert rows[5][1:4] == ("=1+1", None, datetime(2024, 3, 5)) and book["Table"]["B6"].data_type == "s"
    assert ("r2.txt", "Total", 3.5, "found", "line 4", "Total: 3.50") in book["Quotes"].values
    rows = [*csv.DictReader(io.StringIO(as_csv(saved, "\t").decode("utf-8-sig")), delimiter="\t")]
    assert (rows[1]["Total"], rows[4]["Shop"], rows[2]["Total: quote"]) == ("-3", "'=1+1", "Total: 3.50")


@pytest.mark.parametrize("question", [[], ["How much?"]])
def test_each_export_of_a_partial_table_says_what_was_not_read(cli, serve, folder, question):
    serve(Reading())
    assert cli("extract", *question, "--docs", folder, "--column", "Shop", "--limit", 2).status == 0
    assert cli("export", "last", "--output", "run.docx").status == 0
    for form in ("md", "html"):
        shown = cli("export", "last", "--format", form).out
        assert "Shop 1" in shown and "only some of the documents" in shown


@pytest.mark.parametrize(
    "broken, flags, cure, word, words",
    [
        (["r1.txt"], [], [], "partial", "Partly read"),
        ([], ["--limit", 2], ["--limit", "all"], "partial", "Partly read"),
        ([], ["--token-budget", 1400], ["--token-budget", 50_000], "cut", "Cut short"),
    ],
)
def test_the_lists_call_no_table_with_gaps_finished(cli, serve, folder, broken, flags, cure, word, words):
    def listed():
        (run,) = listing("")["runs"]
        assert news(run["id"], "", Jobs(runs.Options()))["events"][-1]["state"] == run["state"]
        return cli("runs").out.splitlines()[1].split()[2], run["state"]["words"]

    failing = {*broken}
    serve(Reading(lambda text: document_of(text) in failing and "No."))
    assert cli("extract", "--docs", folder, "--column", "Shop", "--parallel", 1, *flags).status == 0
    assert listed() == (word, words)
    failing.clear()
    assert cli("resume", "last", *cure).status == 0
    assert listed() == ("finished", "Finished")


def test_the_ending_of_a_table_with_failed_cells_says_so(cli, serve, folder):
    def verdict():
        return news(listing("")["runs"][0]["id"], "", Jobs(runs.Options()))["events"][-1]["verdict"]

    failing = {"r1.txt"}
    serve(Reading(lambda text: document_of(text) in failing and "No."))
    cli("extract", "--docs", folder, "--column", "Shop")
    assert verdict().startswith(
        "The table is partial: 4 of 5 documents were read in full (1 with cells that failed)."
    )
    failing.clear()
    cli("resume", "last")
    assert verdict() == "Finished."


def test_an_outage_stops_the_run_and_a_resume_repeats_no_call(cli, serve, folder):
    script = Reading()

    def gate(body):
        if len(script.calls) >= 3:
            raise Refuse(503)

    server = serve(script, gate=gate)
    assert cli("extract", "--docs", folder, "--column", "Shop", "--parallel", 1).status == 1
    server.gate = None
    assert column(cli("resume", "last", "--json").json, "Shop", "status") == ["found"] * 5
    assert len(script.calls) == 5


@pytest.mark.kill
def test_after_a_kill_a_resume_repeats_at_most_the_calls_in_flight(cli, serve, tmp_path):
    (tmp_path / "in").mkdir()
    for each in receipts(120):
        (tmp_path / "in" / each["name"]).write_text(each["text"])
    script = Reading(lambda text: child.kill() if len(script.calls) == 60 else None)
    serve(script)
    child = subprocess.Popen(
        [sys.executable, "-m", "convener.apps.cli", "extract", "--docs", "in", "--column", COLUMNS[1]],
        stdout=subprocess.DEVNULL,
    )
    assert child.wait(100)
    result = cli("resume", "last", "--json").json
    assert sorted(column(result, "Total")) == [n + 1.5 for n in range(120)]
    assert len(script.calls) <= 120 + 16


MANY = [each | {"text": each["text"] + "\nSmall print. " * 900} for each in receipts(40)]  # too many to show
ORDER = {"tasks": [], "extract": {"per": "document", "columns": [{"name": "Total", "type": "number"}]}}


def test_the_planner_orders_an_extraction_and_the_writer_queries_it():
    script = Reading(plan=ORDER, report=lambda call: summing(call.text))
    result = work(script, objective="What do they come to?", documents=MANY)
    assert (result["answer"], result["tasks"]) == ("They come to 840 [query 1].", [])
    assert (len(result["tables"][0]["rows"]), result["coverage"]["read"], result["stop_reason"]) == (
        40,
        40,
        "done",
    )
    assert result["usage"]["input_tokens"] < 1.5 * sum(len(each["text"]) for each in MANY) / 4


def test_a_large_extraction_that_a_planner_orders_waits_for_a_cap(monkeypatch):
    monkeypatch.setattr(extraction, "DEFAULT_PASS", 100)
    script = Reading(plan=ORDER)
    with pytest.raises(RunError, match="--token-budget"):
        work(script, documents=MANY)
    assert [call.kind for call in script.calls] == ["plan"]


def test_a_panels_research_orders_one_too():
    script = Reading(
        plan=ORDER,
        respond=[review(research="What do they come to?")],
        execute=lambda call: summing(call.text),
    )
    result = discuss(script, documents=MANY)
    assert len(result["tables"][0]["rows"]) == 40 and "Table extracted" in script.of("brief")[0].text
    assert result["queries"][0]["rows"] == [[840]]


def test_a_correction_to_a_table_that_a_cap_cut_reads_nothing():
    script = Reading()
    graph = graph_on(script)
    graph.invoke(
        {"columns": COLUMNS, "documents": receipts(60), "token_budget": 8_000, "parallel": 1}, THREAD
    )
    script.calls = []
    result = graph.invoke({"corrections": {"document": "r0.txt", "column": "Shop", "value": None}}, THREAD)
    assert (script.calls, result["stop_reason"], column(result, "Shop", "status")[0]) == (
        [],
        "budget",
        "absent",
    )
    assert "partial" in result["warnings"][-1]


@pytest.mark.parametrize("stops_at", ["r2.txt", "The table is filled"])
def test_a_run_that_failed_takes_changes_and_still_answers(cli, serve, folder, stops_at):
    def gate(body):
        if stops_at in str(body["messages"][-1]) and "Propose" not in str(body):
            raise Refuse(401)

    server = serve(script := Reading(), gate=gate)
    assert cli("extract", "How much?", "--docs", folder, "--parallel", 1).status == 1
    server.gate = None
    (folder / "r0.txt").write_text("Total: 9")
    result = cli("resume", "last", "--docs", folder, "--json").json
    assert (column(result, "Total"), result["answer"]) == ([9, 2.5, 3.5, 4.5, None], "It is in the table.")
    assert (len(script.of("read")), result["coverage"]["read"]) == (6, 5)
