"""What code finds in an answer when the checker agrees with everything, and what it leaves in peace."""

import re

import pytest
from convener.graphs import build_tasks
from convener.nodes.answer.claims import Check
from convener.nodes.common.citations import citations_in, heading, mark
from convener.nodes.common.step import Step
from convener.nodes.tasks.small import calls_for
from convener.services.bundle import Services
from convener.services.llm import Templates
from convener.services.retrieval import Library
from convener.state.tasks import TasksSetup, TasksState

from scripted import Script, WordEmbeddings, judged, plan, uses

FILES = {
    "r.md": "# Rules\n\n## Money\n\n2.1 The deposit is 20 euros.\n2.2 Storage costs $300 per month.\n"
    "2.3 The tank holds 40 litres.\n2.4 The library is not liable for injuries.\n2.5 A late fee of 50 cents applies.",
    "p.md": "| tool | price |\n| --- | --- |\n| Drill | 14 euros |\n| Saw | 19 euros |",
    "y.md": "The result was -4.2 million euros. We lent 900 tools.\nOf 120 members, 27 are new. The rent is 48,000 euros, and rises by 3%.",
    "who.md": "The treasurer is Imke Varga.",
}


def agrees(call):
    return {"supported": [int(number) for number in re.findall(r"^Claim (\d+): ", call.text, re.MULTILINE)]}


def checking(verify=agrees, files=FILES, read=None, queries=(), **more):
    """`read` gives the last line that was read of a document; the others were read whole."""
    documents = [{"name": name, "text": text} for name, text in files.items()] + more.get("pages", [])
    ends = {each["name"]: 10**6 for each in documents} | (read or {})
    shown = [{"document": name, "first": 1, "last": last} for name, last in ends.items() if last]
    setup = TasksSetup(key="k", objective="We have 35 shelves. What now?")
    state = TasksState(setup=setup, library=documents, shown=shown, queries=[*queries])
    script = Script(verify=verify)
    calls = calls_for("checker", state, Step(Services(Templates("convener.nodes.tasks"), model=script.model)))
    calls.script = script
    return calls


def claims(answer, *arguments, calculate=(), **options):
    used = [
        {"name": "calculate", "args": {"expression": each}, "output": "", "failed": False}
        for each in calculate
    ]
    return Check(checking(*arguments, **options), used).claims(answer)


def flagged(answer, *arguments, **options):
    return [
        claim["text"] for claim in claims(answer, *arguments, **options) if claim["status"] != "supported"
    ]


def query(sql, columns, rows, **more):
    whole = {"id": 1, "sql": sql, "columns": columns, "rows": rows, "row_count": len(rows)}
    return [whole | {"documents": ["p.md"], "literal_columns": [], "notes": []} | more]


def run(answer, mend, **replies):
    script = Script(
        plan=plan("Read"), create=judged(met=[1]), report=answer, mend=mend, **{"verify": agrees} | replies
    )
    documents = [{"name": name, "text": text} for name, text in FILES.items()]
    graph = build_tasks(model=script.model, embeddings=WordEmbeddings())
    return graph.invoke({"objective": "What now?", "documents": documents}), script


@pytest.mark.parametrize(
    ("claim", "true", "false"),
    [
        ("The result was {} million euros [y.md].", "-4.2", "+4.2"),
        ("The deposit is {} euros [r.md].", "twenty", "fifty"),
        ("The tank holds 40 {} [r.md].", "liters", "gallons"),
        ("Storage costs {} [r.md].", "$300 a month", "€300 per year"),
        ("Storage costs {} [r.md].", "USD 300 monthly", "$300/year"),
        ("The late fee is {} [r.md].", "€0.50", "€50"),
        ("We lent {} tools [y.md].", "nine hundred", "900 million"),
        ("A drill costs {} euros [p.md].", "14", "19"),
        ('It says "the library {} liable" [r.md].', "is not", "is …"),
        ("The library {} liable for injuries [r.md].", "is not", "is"),
        ("The deposit is {} euros.", "20", "8,888"),
        ("# A deposit of {} euros", "20", "35,000"),
    ],
)
def test_one_changed_thing_fails_a_claim(claim, true, false):
    assert [each["status"] for each in claims(claim.format(true))] == ["supported"]
    assert [each["status"] for each in claims(claim.format(false))] == ["unsupported"]


@pytest.mark.parametrize(
    "table",
    [
        "| tool | euros |\n|---|---|\n| Drill | 14 |\n| Saw | {} |\n\nSource: [p.md]",
        "tool | euros [p.md]\n---|---\nDrill | 14\nSaw | {}",
        "| tool | euros | source |\n|---|---|---|\n| Drill | 14 | [p.md] |\n| Saw | {} | [p.md, line 4] |",
        "tool,euros\nDrill,14\nSaw,{}",
        'Here it is.\n\n```csv\ntool;euros;source\nDrill;14;"[p.md, line 3]"\nSaw;{};[p.md, line 4]\n```',
    ],
)
def test_each_cell_of_a_table_is_a_claim(table):
    assert [(c["text"], c["status"]) for c in claims(table.format(19))] == [
        ("14", "supported"),
        ("19", "supported"),
    ]
    assert flagged(table.format(91)) == ["91"]


def test_the_flag_lands_on_the_false_cell_and_each_cell_opens_its_own_source():
    cells = ["20 euros [r.md, line 5]", "41 euros [p.md, line 3]", "900 tools [y.md, line 1]"]
    found = claims(f"| | deposit | drill | lent |\n|-|-|-|-|\n| We | {' | '.join(cells)} |")
    assert [(c["text"], c["status"], c["evidence"][0]["document"]) for c in found] == [
        (cells[0], "supported", "r.md"),
        (cells[1], "unsupported", "p.md"),
        (cells[2], "supported", "y.md"),
    ]


def test_a_false_sentence_is_flagged_each_time_and_judged_once():
    false, calls = "The deposit is 50 euros [r.md].", checking()
    assert [claim["start"] for claim in Check(calls).claims(f"{false} So. {false}")] == [0, len(false) + 5]
    assert "Claim 2" not in calls.script.of("verify")[0].text


def test_what_is_the_writers_own_or_the_users_is_not_flagged():
    answer = """# Keep the deposit

We have 35 shelves, and 3 options. A year's storage is **$3,600**.

Storage costs 12 × $300 = $3,600 a year [r.md, line 6].

1. Ask for a deposit of 45 euros.
2. By 15 March 2027, tell the members.
3. Look again in 6 months.

```chart
{"query": 77, "height": 480}
```"""
    assert flagged(answer) == []
    named = {"verdicts": [{"claim": 1, "verdict": "supported", "own_figures": ["45"]}]}
    assert not flagged("If so, ask for 45 euros in place of 20 [r.md].", named)
    assert claims("A fair fee would be 33 euros.", {"own": [1]}) == []
    assert claims("Insurance costs 8,888 euros.\n\n| a | b |\n|-|-|\n| c | 77 |", files={}) == []


RENT = "48000 * (1 + 1.03 + 1.03**2 + 1.03**3 + 1.03**4)"
ROWS = {"o.md": "\n".join(f"Order {chr(97 + n % 26)}: {100 + 7 * n} euros" for n in range(27))}


@pytest.mark.parametrize(
    ("answer", "calculate", "files"),
    [
        ("Rent is 48,000 + 49,440 + 50,923 + 52,451 + 54,024 = {}254,839 euros [y.md].", [RENT], FILES),
        ("Rent is 48,000 × (1 + 1.03 + 1.03² + 1.03³ + 1.03⁴) = {}254,839 euros [y.md].", [], FILES),
        ("The orders come to {}5,157 euros [o.md].", [f"sum({[100 + 7 * n for n in range(27)]})"], ROWS),
        ("The other {}93 are not new [y.md].", ["120 - 27"], FILES),
        ("The rise is 3% of 48,000 = {}1,440 euros [y.md].", [], FILES),
    ],
)
def test_a_worked_out_figure_rests_on_its_working(answer, calculate, files):
    assert not flagged(answer.format(""), calculate=calculate, files=files)
    assert flagged(answer.format(1), calculate=calculate, files=files)


def test_working_needs_inputs_with_a_source_and_code_looks_for_none():
    answer = "The other 93 are not new [y.md]."
    assert flagged(answer) and flagged(answer, calculate=["150 - 57"])
    assert not flagged(answer, {"verdicts": [{"claim": 1, "verdict": "supported", "sums": ["120 - 27"]}]})
    total, working = claims("It comes to $3,720.\n\nThat is 12 × $310 = $3,720 [r.md].")
    assert (total["status"], working["status"]) == ("unconfirmed", "unsupported")


@pytest.mark.parametrize(
    "claim",
    [
        "The only charge is the deposit of 20 euros",
        "The largest charge is 20 euros",
        "Past 20 euros there is no fee",
    ],
)
def test_a_sweeping_claim_needs_its_source_read_whole(claim):
    answer = f"{claim} [r.md, line 5]."
    assert not flagged(answer, read={"who.md": 0})
    (found,) = claims(answer, read={"r.md": 5})
    assert found["status"] == "unconfirmed"
    assert re.search(r"r\.md, of which 2\d% was read", found["why"])
    assert flagged(answer, {"supported": [1], "of_all": [1]}, read={"who.md": 0})


def test_a_claim_is_checked_against_every_kept_row_of_a_query_and_the_checker_sees_the_sql():
    rows = [[f"tool{chr(97 + n % 26)}{chr(97 + n // 26)}", 5_000 + n] for n in range(600)]
    calls = checking(queries=query("SELECT tool, n FROM p WHERE n > 4321", ["tool", "n"], rows))
    (claim,) = Check(calls).claims(f"Of those over 4,321, {rows[555][0]} has 5,555 [query 1].")
    assert (claim["status"], claim["evidence"][0]["query"]) == ("supported", 1)
    (call,) = calls.script.of("verify")
    assert "SELECT tool, n FROM p" in call.text and "5555" in call.text and len(call.text) < 10_000


@pytest.mark.parametrize(
    ("given", "status"),
    [
        (query("SELECT max(n) FROM p", ["n"], [[999]]), "supported"),
        (query("SELECT n FROM p ORDER BY n DESC LIMIT 2", ["n"], [[999], [5]]), "supported"),
        (query("SELECT n FROM p LIMIT 2", ["n"], [[999], [5]]), "unconfirmed"),
        (query("SELECT n FROM p", ["n"], [[999], [5]], row_count=5_000), "unconfirmed"),
        (query("SELECT 999", ["n"], [[999]], documents=[]), "unsupported"),
        (
            query("SELECT 999 AS n, max(m) FROM p", ["n", "m"], [[999, 5]], literal_columns=["n"]),
            "unsupported",
        ),
    ],
)
def test_a_query_proves_only_what_it_read(given, status):
    assert claims("The largest is 999 [query 1].", queries=given)[0]["status"] == status


def test_a_few_rows_of_a_large_table_do_not_show_its_largest_even_if_it_was_queried():
    files = {"t.csv": "id,refund\nx,999\n" + "y,48000\n" * 2_000}
    given = query("SELECT count(*) FROM t", ["n"], [[2_001]], documents=["t.csv"])
    assert flagged(
        "The largest refund is 999 [t.csv, line 2].", files=files, read={"t.csv": 130}, queries=given
    )


def test_a_count_over_an_extracted_table_needs_every_document_read():
    given = query("SELECT count(*) FROM extracted", ["n"], [[3]], documents=["extracted"])
    assert not flagged("3 of them name a fee [query 1].", queries=given)
    assert "75%" in claims("3 of them name a fee [query 1].", queries=given, read={"who.md": 0})[0]["why"]


@pytest.mark.parametrize("title", ["SCHEDULE 2: ATTENDANCE", "Annex B", "SERVICE LEVELS"])
def test_a_heading_in_plain_text_ends_the_clause_before_it(title):
    library = Library([{"name": "a.txt", "text": f"9.1 Notice is in writing.\n\n{title}\n\nWe come daily."}])
    assert [heading(library, "a.txt", line, line) for line in (1, 5)] == ["§ 9.1", title]


def test_a_querys_row_of_totals_is_no_other_row():
    given = query(
        "SELECT kind, count(*) FROM p GROUP BY ROLLUP(1)", ["kind", "n"], [["Void", 31], [None, 47]]
    )
    assert not flagged("Voids aside or not, we dropped 47 rows [query 1].", queries=given)


def test_a_claim_with_no_verdict_opens_its_place_and_a_place_has_its_clause():
    pages = [{"name": "a.pdf", "page": n, "text": f"Hall {n} is free.", "ocr": n == 3} for n in (2, 3)]
    calls = checking(None, FILES | {"a; b.md": "Keys are at the desk."}, pages=pages)
    answer = (
        "It is 20 euros [r.md, line 5]. A room is to be had [a.pdf, p. 3]. Fetch the keys [a; b.md, line 1]."
    )
    places = [
        {"document": "r.md", "line": 5, "heading": "Money, § 2.1"},
        {"document": "a.pdf", "page": 3, "ocr": True},
        {"document": "a; b.md", "line": 1},
    ]
    marks = [mark(citation, calls.evidence) for citation in citations_in(answer, calls.evidence)]
    for place, claim, found in zip(places, Check(calls).claims(answer), marks, strict=True):
        assert claim["status"] == "unconfirmed"
        assert place.items() <= claim["evidence"][0].items() and place.items() <= found.items()
        assert answer[found["start"] : found["end"]].startswith(f"[{place['document']}")


@pytest.mark.parametrize("claim", ["The deposit is 900 euros", "The library is liable for injuries"])
def test_a_mend_that_only_drops_the_citation_clears_nothing(claim):
    rest = "We lent 900 tools [y.md]. That is all there is to say of it."
    result, _ = run(f"{claim} [r.md]. {rest}", f"{claim}. {rest}")
    assert (result["claims"][0]["text"], result["claims"][0]["status"]) == (f"{claim} [r.md].", "unsupported")
    assert "mend failed the check" in result["warnings"][0]


def test_a_mend_is_told_which_other_document_gives_a_name():
    answer = "Pay Imke Varga the 20 euros [r.md, line 5]."
    mended = answer.replace("Varga", "Varga [who.md, line 1]")
    result, script = run(answer, mended, verify=[{"verdicts": [{"claim": 1, "verdict": "absent"}]}, agrees])
    assert '[who.md, line 1] says: "The treasurer is Imke Varga."' in script.of("mend")[0].text
    assert (result["answer"], result["claims"][0]["status"]) == (mended, "supported")


def test_the_writers_own_sum_counts_and_its_title_stands_first():
    answer = "# Members\n\nThe other 93 are not new [y.md]."
    result, _ = run([uses("calculate", expression="120 - 27"), answer], "")
    assert result["report"].startswith(answer)
    assert [claim["status"] for claim in result["claims"]] == ["supported"]
