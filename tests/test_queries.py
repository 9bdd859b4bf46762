"""Models query a run's tables, and cite the results."""

import json
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage

import child
from running import discuss, work
from scripted import Script, judged, plan, uses
from scripted_server import Refuse

LARGEST = "SELECT max(refund) AS largest FROM refunds"


def refunds(count):
    rows = (f"{at},{48_000 if at == 1_234 else at % 1_000}" for at in range(1, count + 1))
    return [{"name": "refunds.csv", "text": "\n".join(["order,refund", *rows])}]


def asking(sql, then):
    return lambda call: (
        then
        if "[query " in call.instruction or "Error" in call.instruction
        else uses("query_tables", sql=sql)
    )


def test_the_largest_refund_comes_from_a_query_and_is_checked_against_it():
    script = Script(brief=asking(LARGEST, "The largest refund is 48,000 [query 1]."))
    result = discuss(script, documents=refunds(2_000), max_turns=1)
    ((query,), (claim,)) = result["queries"], result["claims"]
    assert (query["id"], query["sql"], query["columns"], query["rows"]) == (
        1,
        LARGEST,
        ["largest"],
        [[48_000]],
    )
    assert claim["status"] != "unsupported" and LARGEST in script.of("verify")[0].text
    assert result["coverage"]["read"] == 1 and "refunds.csv: query 1" in result["brief"]


@pytest.mark.parametrize(("sql", "figure"), [(LARGEST, "999"), ("SELECT 48000", "48,000")])
def test_a_figure_that_the_table_did_not_give_is_flagged(sql, figure):
    script = Script(brief=asking(sql, f"The largest refund is {figure} [query 1]."))
    assert discuss(script, documents=refunds(2_000), max_turns=1)["claims"][0]["status"] == "unsupported"


@pytest.mark.parametrize(
    ("first", "second", "stands"), [("refund", "", 0), ("sum", "refund", 1), ("sum", "total", 0)]
)
def test_the_writer_is_asked_once_to_mend_a_chart_that_cannot_be_drawn(first, second, stands):
    answers = [
        f"Refunds rise.\n\n```chart\n{json.dumps({'query': 1, 'type': 'bar', 'x': 'order', 'y': y})}\n```"
        for y in (first, second)
    ]
    script = Script(brief=asking("FROM refunds LIMIT 3", answers[0]), mend=answers[1])
    result = discuss(script, documents=refunds(2_000), max_turns=1)
    assert result["answer"] == answers[stands]
    told = 'A chart cannot be drawn: The query has no column "sum". Use one of: order, refund.'
    assert [told in call.text for call in script.of("mend")] == [True] * bool(second)
    assert bool(result["warnings"]) == (second == "total")


def test_a_large_table_is_shown_as_its_profile_and_a_small_one_whole():
    prompts = {}
    for count in (20, 5_000, 50_000):
        script = Script()
        result = discuss(script, documents=refunds(count), max_turns=1)
        prompts[count] = script.of("open")[0]
        assert "query_tables" in str(prompts[count].body["tools"])
        assert result["coverage"]["read"] == (count == 20)
    assert "\n20,20" in prompts[20].text and len(prompts[50_000].text) < len(prompts[5_000].text) + 50


def test_a_failed_query_tells_the_model_what_there_is():
    script = Script(speak=asking("SELECT max(amount) FROM refunds", "I could not tell."))
    (call,) = discuss(script, documents=refunds(2_000), max_turns=1)["transcript"][2]["tool_calls"]
    assert call["failed"] and "refund" in call["output"].partition("amount")[2]


def test_parallel_tasks_get_numbers_of_their_own():
    def execute(call):
        return asking(f"SELECT count(*) FROM refunds WHERE refund > {len(call.task)}", "Counted.")(call)

    script = Script(plan=plan("A", "Bb", "Ccc"), execute=execute, create=judged(met=[1]))
    assert sorted(query["id"] for query in work(script, documents=refunds(2_000))["queries"]) == [1, 2, 3]


def test_a_server_that_refuses_tools_is_queried_in_writing(serve, cli):
    def gate(body):
        if "tools" in body:
            raise Refuse(400, "test-model does not support tools")

    written = f"<tool_call>{json.dumps({'name': 'query_tables', 'arguments': {'sql': LARGEST}})}</tool_call>"
    serve(
        Script(brief=lambda call: "It is 48,000 [query 1]." if "| 48000 |" in call.text else written),
        gate=gate,
    )
    Path("refunds.csv").write_text(refunds(2_000)[0]["text"])
    result = cli("panel", "Largest?", "--docs", "refunds.csv", "--max-turns", 1, "--json").json
    assert (result["answer"], result["queries"][0]["rows"]) == ("It is 48,000 [query 1].", [[48_000]])


@pytest.mark.kill
def test_a_killed_run_resumes_with_its_queries(serve, cli):
    def brief(call):
        if "[query 1]" not in call.instruction:
            return uses("query_tables", sql="SELECT count(*), random() FROM refunds")
        if not shown:
            shown.append(call.instruction)
            process.kill()
            process.join()
        return AIMessage("There are 2,000 [query 1].")

    shown, server = [], serve(Script(brief=brief))
    Path("refunds.csv").write_text(refunds(2_000)[0]["text"])
    process = child.start("panel", "How many?", "--docs", "refunds.csv", "--max-turns", 1)
    process.join(120)
    Path("refunds.csv").unlink()
    (query,) = cli("resume", "last", "--json").json["queries"]
    assert query["id"] == 1 and str(query["rows"][0][1]) in shown[0] and len(server.script.of("brief")) == 3


def test_a_csv_is_read_with_each_row_once():
    text = "Refunds,,\n" + refunds(3_000)[0]["text"]
    script = Script(speak=[uses("read_document", name="refunds.csv")])
    long = {"name": "long.md", "text": "Words. " * 20_000}
    result = discuss(script, documents=[{"name": "refunds.csv", "text": text}, long], max_turns=1, research=0)
    rows = [
        line for line in result["transcript"][2]["tool_calls"][0]["output"].splitlines() if line[0].isdigit()
    ]
    assert len(rows) == len(set(rows)) > 500
