"""Every claim of an answer is checked against its source, in both graphs."""

import os
import re
from pathlib import Path

import pytest
from convener.graphs import build_panel, build_tasks
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

from scripted import Script, WordEmbeddings, judged, plan

RULES = """The deposit is 20 euros.
Members may borrow a drill for one week.
A late return costs 50 cents a day.
The desk’s staff check each tool on its re-
turn."""
OFFER = """# Argus

| item | price |
| --- | --- |
| Host | $15 a month |
| Support | $90 a month |
| User | $55 a month, after the first 20 |

Prices may rise by at most 5% at a renewal. The term is twelve months."""
DOCUMENTS = [
    {"name": "rules.md", "text": RULES},
    {"name": "a.md", "text": OFFER},
    *({"name": "offer.pdf", "page": n, "text": f"Hall {hall} is free."} for n, hall in enumerate("ABC", 1)),
]
QUESTION = "We run 200 hosts and have 60 users. What should we do?"
DEPOSIT = {"document": "rules.md", "line": 1, "quote": "The deposit is 20 euros."}
WEEK = "A drill is lent for a week [rules.md, line 2]."
TRUE, FALSE = (f"The deposit is {euros} euros [rules.md, line 1]." for euros in (20, 50))


@tool
def lookup(query: str) -> str:
    """Look something up."""
    return "https://library.example/hours says: the desk opens at 9 on weekdays."


def checker(*quotes, verdict="supported", **more):
    """It says the same of every claim."""
    return lambda call: {
        "verdicts": [
            {"claim": int(number), "verdict": verdict, "quotes": list(quotes), **more}
            for number in re.findall(r"^Claim (\d+): ", call.text, re.MULTILINE)
        ]
    }


def statuses(result):
    return [claim["status"] for claim in result["claims"]]


class Graph:
    """Either graph, with one speech or task that says `said`, and then this answer."""

    def __init__(self, name):
        self.name, self.entry = name, {"panel": "turn 3", "tasks": "task 1"}[name]

    def __call__(self, answer, verify=None, said="It is settled.", mend=None, tools=(), **given):
        work = [AIMessage("", tool_calls=[{"name": "lookup", "args": {"query": "hours"}, "id": "1"}])]
        work = [*work * bool(tools), said]
        self.script = Script(
            plan=plan("Read"), create=judged(met=[1]), execute=work, speak=work,
            brief=answer, report=answer, verify=verify, mend=mend or answer,
        )  # fmt: skip
        options = {"model": self.script.model, "embeddings": WordEmbeddings(), "tools": tools}
        given = {"documents": DOCUMENTS} | given
        if self.name == "tasks":
            result = build_tasks(**options).invoke({"objective": QUESTION, **given})
            return result | {"text": result["report"]}
        cast = [{"name": name, "description": "Knows tools."} for name in ("Ana", "Dee")]
        given |= {"topic": QUESTION, "guests": cast[:1], "director": cast[1], "max_turns": 1}
        result = build_panel(**options).invoke(given | {"refine_topic": False})
        return result | {"text": result["brief"]}

    def claim(self, *arguments, **options):
        (claim,) = self(*arguments, **options)["claims"]
        return claim


@pytest.fixture(params=["panel", "tasks"])
def both(request):
    return Graph(request.param)


@pytest.fixture
def one():
    return Graph("tasks")


def test_a_true_claim_is_supported_with_the_sources_own_words(both):
    result = both(f"Lend drills. {TRUE} That is fair.", checker("the deposit is  20 euros"))
    assert result["claims"] == [
        {
            "text": TRUE,
            "status": "supported",
            "why": None,
            "evidence": [DEPOSIT],
            "start": 13,
            "end": 13 + len(TRUE),
        }
    ]
    assert "1 of 1 claims are supported by their sources. Every document was read." in result["text"]
    assert "- rules.md: line 1" in result["text"]
    assert not result["warnings"]
    assert not both.script.of("mend")


@pytest.mark.parametrize(
    "verify",
    [None, checker("The deposit is 50 euros."), checker("The deposit is 20 euros.", sums=["50", "20 + 30"])],
    ids=["silent", "invents its quote", "invents a sum"],
)
def test_a_wrong_figure_is_unsupported_whatever_the_checker_says(both, verify):
    result = both(FALSE, verify)
    (claim,) = result["claims"]
    assert (claim["status"], claim["evidence"]) == ("unsupported", [DEPOSIT])
    assert "50" in claim["why"]
    assert result["answer"] == FALSE
    assert f"**unsupported**: “{FALSE}”" in result["text"]


@pytest.mark.parametrize(
    "quote", ["Drills are free for all.", "Hall B is free.", "the", "", "eposit is 20 euros"]
)
def test_a_checker_that_approves_everything_and_invents_its_quotes_confirms_nothing(both, quote):
    claim = both.claim("Drills are free for all [rules.md, lines 1-4].", checker(quote))
    assert claim["status"] == "unconfirmed"
    assert all(found["quote"] in RULES for found in claim["evidence"])
    assert "no quote" in claim["why"]


def test_the_checker_fails_what_code_cannot_see(both):
    verify = checker("borrow a drill for one week", verdict="contradicted", why="It says a week.")
    claim = both.claim("A drill may be kept for a month [rules.md, line 2].", verify)
    assert (claim["status"], claim["why"]) == ("unsupported", "It says a week.")
    assert claim["evidence"] == [{"document": "rules.md", "line": 2, "quote": "borrow a drill for one week."}]


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ("It opens on Sundays: https://library.example/sunday-hours", "no tool gave"),
        ("It opens [on Sundays](https://library.example/old/hours).", "no tool gave"),
        ("Loans rose by a third [7].", "no such source"),
        ("Hall C is free [offer.pdf, pages 70-72].", "pages 1 to 3"),
        ("Loans are free [rules.md, lines 90-95].", "lines 1 to 5"),
        ("Loans are free [terms.pdf, page 2].", "no such document"),
        ("Loans are free [turn 40] [task 40].", "no turn 40"),
    ],
)
def test_a_citation_of_nothing_stays_and_is_flagged(both, answer, why):
    result = both(answer, checker("The deposit is 20 euros."), tools=[lookup])
    (claim,) = result["claims"]
    assert (result["answer"], claim["text"], claim["status"]) == (answer, answer, "unsupported")
    assert why in claim["why"]
    assert "## Sources" not in result["text"]
    assert not both.script.of("verify")


@pytest.mark.parametrize(
    "answer",
    [
        "The desk opens at 9 [https://library.example/hours].",
        "The desk [opens at 9](http://www.library.example/hours/#desk).",
        "The desk opens at 9 [1].\n\n[1] https://library.example/hours",
    ],
)
def test_an_address_is_checked_against_what_the_tool_gave(both, answer):
    result = both(answer, checker("the desk opens at 9"), tools=[lookup], documents=[])
    (claim,) = result["claims"]
    assert claim["status"] == "supported"
    assert "library.example/hours" in claim["evidence"][0]["url"]
    assert "library.example/hours" in result["text"].partition("## Sources")[2]


@pytest.mark.parametrize(
    "text",
    [
        "The deposit is 20 euros [rules.md, line 3].",
        "The halls are free [offer.pdf, page 2-3].",
        "Sorting is slow [Knuth 1997, page 12].",
        "On the exam sheet, task 7 is the essay.",
        "Lend saws to members who turn 18.",
        "Both studies agree.\n[1] Leeds lent 900 drills.\n[2] Ghent lent 400.",
        "Read `rows[7]`, in the range [0, 1].\n\n```\nget('https://api.example')[3]\n```",
    ],
)
def test_a_good_reply_arrives_as_written_and_unflagged(both, text):
    result = both(text, said=text)
    assert result["answer"] == text
    assert text in [
        entry.get("text") or entry["result"] for entry in result.get("transcript") or result["tasks"]
    ]
    assert not result["warnings"]
    assert "unsupported" not in [claim["status"] for claim in result["claims"]]


def test_a_turn_or_a_task_is_followed_down_to_its_document(both):
    answer = f"The deposit is 20 euros [{both.entry}]."
    claim = both.claim(answer, checker("The deposit is 20 euros."), said=TRUE)
    assert (claim["status"], claim["evidence"]) == ("supported", [DEPOSIT])
    claim = both.claim(answer.replace("20", "50"), checker("The deposit is 50 euros"), said=FALSE)
    assert claim["status"] == "unsupported"


def test_a_turn_or_a_task_is_followed_down_to_its_tools(both):
    claim = both.claim(f"It opens at 9 [{both.entry}].", checker("opens at 9 on weekdays"), tools=[lookup])
    assert claim["status"] == "supported"
    assert claim["evidence"] == [{"tool": "lookup", "quote": "opens at 9 on weekdays."}]


def test_the_checker_knows_the_vote_that_the_writer_was_told():
    panel = Graph("panel")
    panel("Ana holds that it is settled [turn 3].", checker("It is settled."), options=["Lend", "Sell"])
    tally = panel.script.of("brief")[0].find(r"The final vote: (.*?)\.")
    assert f"final vote: {tally}." in panel.script.of("verify")[0].text


def test_a_models_own_words_prove_who_said_what_but_no_fact(both):
    said = "Leeds lent 900 drills."
    fact = both.claim(f"Leeds lent 900 drills [{both.entry}].", checker(said), said=said)
    assert fact["status"] == "unconfirmed"
    assert "model's own" in fact["why"]
    verify = checker(said, verdict="reported")
    report = both.claim(f"Ana holds that Leeds lent 900 [{both.entry}].", verify, said=said)
    assert (report["status"], report["evidence"]) == ("supported", [{"entry": both.entry, "quote": said}])
    misreport = both.claim(f"Ana holds that Leeds lent 700 [{both.entry}].", verify, said=said)
    assert misreport["status"] == "unsupported"


@pytest.mark.parametrize(
    ("source", "claim", "holds"),
    [
        ("1,200 euros", "1200 euros", True),
        ("1.200 Euro", "€1,200", True),
        ("1 200,50 €", "1,200.50 euros", True),
        ("1,200,000 won", "120만 원", True),
        ("1億2千万円", "120 million yen", True),
        ("$1,234,567", "$1.2 million", True),
        ("$319,600", "$320k", True),
        ("1,249 euros", "about 1,200 euros", True),
        ("twenty-five euros", "25 euros", True),
        ("3 to 5 million euros", "3 million euros or more", True),
        ("99.94 per cent", "99.9%", True),
        ("20 euros", "20 euros for GPL-3 code in Q4 of the year, 24/7", True),
        ("$3 to $5 million", "$3 million or more", True),
        ("(단위: 백만) 1,234 원", "1,234 million won", True),
        ("$1,234 (in millions)", "$1,234 million", True),
        ("20 euros", "20 million euros", False),
        ("$20", "$20k", False),
        ("3 million euros", "3 euros", False),
        ("20 euros", "EUR50", False),
        ("1,249 euros", "1,200 euros", False),
        ("$1.20", "$1,200", False),
        ("120 euros", "20 euros", False),
        ("1.2 million euros", "1.2 billion euros", False),
        ("120만 원", "12만 원", False),
        ("twenty euros", "12 euros", False),
        ("99.9%", "99.99%", False),
    ],
)
def test_a_figure_is_the_same_however_it_is_written(one, source, claim, holds):
    documents = [{"name": "fee.md", "text": f"The price is {source}."}]
    found = one.claim(f"It costs {claim} [fee.md].", checker("The price is"), documents=documents)
    assert found["status"] == ("supported" if holds else "unsupported")


@pytest.mark.parametrize(
    ("cell", "why"),
    [
        ("12 × (200 × $15 + $90) = $37,080", None),
        ("200 hosts x $15/month x 12 months = **$36,000** a year", None),
        ("200 × $15 + $90 = $3,000 + $90 = $3,090", None),
        ("200 × $15 = $3,000 a month; × 12 = $36,000; plus $90 = $36,090", None),
        ("(60 − 20) × $55 = $2,200", None),
        ("$3,090 (200 × $15 + $90)", None),
        ("$90 × 1.05 = $94.50", None),
        ("$90 ÷ (200 × $15) = 3%", None),
        ("12 × (200 × $15 + $90) ≈ $37,000", None),
        ("12 × (200 × $15 + $90) = $38,080", "12 × (200 × $15 + $90) gives 37,080, not $38,080."),
        ("12 × (200 × $16 + $90) = $39,480", "The cited text does not hold $16, and no sum gives it."),
    ],
)
def test_a_sum_in_a_table_is_worked_out_from_the_sources_figures_and_the_users(one, cell, why):
    cell += " [a.md, lines 3-9]"
    claim = one.claim(
        f"| vendor | cost |\n| --- | --- |\n| Argus | {cell} |", checker("| Host | $15 a month |")
    )
    assert (claim["text"], claim["status"], claim["why"]) == (
        cell,
        "unsupported" if why else "supported",
        why,
    )
    assert "Argus / cost" in one.script.of("verify")[0].text


def test_a_total_needs_a_sum_from_the_answer_a_task_or_the_checker(one):
    total, quote, sum_ = "Argus costs $37,080 a year [a.md, lines 3-9].", "Host $15", "12 × (200 × $15 + $90)"
    assert one.claim(total, checker(quote))["status"] == "unsupported"
    assert one.claim(total, checker(quote, sums=["12 * (200 * 15 + 90)"]))["status"] == "supported"
    assert one.claim(total, checker(quote, sums=["37000 + 80"]))["status"] == "unsupported"
    assert one.claim(total, checker(quote), said=f"{sum_} = $37,080")["status"] == "supported"
    assert statuses(one(f"{total}\n\nIt is {sum_} = $37,080.", checker(quote))) == ["supported"] * 2


@pytest.mark.parametrize(
    "citation",
    [
        "[rules.md:1]", "[rules.md, L1]", "[rules.md#L1-L2]", "[rules.md, lines 1 to 2]", "[rules.md, line 1, line 2]",
        "[rules.md, lines 1\u20112]", "[rules.md, line\u00a01]", "[rules.md, 1행]", "[rules.md, Zeile 1]",
        "【rules.md, line 1】", "[see rules.md, line 1]", "[Source: rules.md, line 1]", "[rules.md, clause 1]",
        "[rules [final].md, line 1]", "[fees.xlsx, line 1]", "[[rules.md, line 1], [rules.md, line 2]]",
    ],
)  # fmt: skip
def test_a_citation_is_checked_however_it_is_spelled(one, citation):
    names = ("rules.md", "rules [final].md", "fees.xlsx, sheet Fees")
    documents = [{"name": name, "text": RULES} for name in names]
    verify = checker(DEPOSIT["quote"])
    assert (
        one.claim(f"The deposit is 20 euros {citation}.", verify, documents=documents)["status"]
        == "supported"
    )
    assert (
        "does not hold 55"
        in one.claim(f"The deposit is 55 euros {citation}.", verify, documents=documents)["why"]
    )


@pytest.mark.parametrize("place", ["nosuch.py, line 4", "fees.xlsx, sheet Nope, line 1", "nosuch.md:3"])
def test_a_place_in_a_file_that_the_run_lacks_is_flagged(one, place):
    documents = [{"name": "fees.xlsx, sheet Fees", "text": RULES}]
    assert "no such document" in one.claim(f"It is cheap [{place}].", checker(), documents=documents)["why"]


def test_a_judgement_beside_a_cited_fact_is_no_fault(one):
    answer = "The deposit is 20 euros [rules.md, line 1], which is too low: ask for 35 euros."
    assert one.claim(answer, checker(DEPOSIT["quote"], own_figures=["35"]))["status"] == "supported"
    assert one.claim(answer)["status"] == "unconfirmed"
    assert one.claim(FALSE, checker(DEPOSIT["quote"], own_figures=["50"]))["status"] != "supported"


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ('"The desk\'s staff check each tool on its return"', "supported"),
        ("It says “members may borrow … for one week”", "supported"),
        ('It says "the deposit is 20 euros. Members may borrow a drill."', "supported"),
        ('The "Rules of the Tool Library" ask for a deposit', "supported"),
        ('A "cheap loan" needs a deposit', "supported"),
        ('It says "members may keep a drill for one week"', "unsupported"),
        ("보증금은 20유로입니다", "supported"),
        ("보증금은 50유로입니다", "unsupported"),
        ('규정에는 "회원은 드릴을 일주일 동안 빌릴 수 있다"고 적혀 있습니다', "unconfirmed"),
    ],
)
def test_a_quotation_must_be_word_for_word_and_a_claim_may_be_in_another_language(one, claim, status):
    lines = "line 1" if "보증금" in claim else "lines 1-5"
    assert one.claim(f"{claim} [rules.md, {lines}].", checker(DEPOSIT["quote"]))["status"] == status


def test_each_claim_is_one_sentence_with_the_citations_that_follow_it(one):
    claims = [
        "Dr. J. Lee wants approx. 20 euros. [rules.md, line 1]",
        "Hall B is free (offer.pdf, p. 2).",
        "홀은 비어 있다。[offer.pdf, page 1]",
        "Members may borrow a drill.\n> [rules.md, line 2]",
    ]
    answer = "{} Good. {}\n\n1. {}좋다。\n\n> {}\n\nSources:\n- [rules.md]".format(*claims)
    assert [claim["text"] for claim in one(answer)["claims"]] == claims


PIECES = [
    "[rules.md, line 1]",
    "[7]",
    "[task 1]",
    "https://a.example",
    "|",
    "\n",
    "\r\n",
    "> ",
    ". ",
    '"',
    "`",
]
PIECES += [
    "1,200",
    "0",
    "3.5만",
    " × ",
    "/",
    "(",
    ")",
    " = ",
    "%",
    "drill ",
    "---",
    "ſix",
    "٣",
    "[",
    "^",
    "\t",
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_answer_is_kept_and_holds_each_claim_word_for_word(text):
    result = Graph("tasks")(f"So {text} it is.", checker(text, sums=[text]), said=f"So {text} it is.")
    assert result["answer"] == f"So {text} it is."
    assert all("" != c["text"] == result["answer"][c["start"] : c["end"]] for c in result["claims"])


def test_the_writer_mends_a_failed_claim_once_and_the_rest_is_not_judged_again(both):
    verify = checker(DEPOSIT["quote"], "borrow a drill for one week")
    result = both(f"{WEEK} {FALSE}", verify, mend=f"{WEEK} {TRUE}")
    assert result["answer"] == f"{WEEK} {TRUE}"
    assert [claim["status"] for claim in result["claims"]] == ["supported"] * 2
    (mend,), (_, again) = both.script.of("mend"), both.script.of("verify")
    assert f'The source says: "{DEPOSIT["quote"]}"' in mend.text
    assert re.findall(r"^Claim \d+: (.*)", again.text, re.MULTILINE) == [DEPOSIT["quote"]]


@pytest.mark.parametrize("mend", [FALSE.replace("50", "70"), "Sorry."])
def test_a_mend_that_is_no_better_is_dropped(one, mend):
    result = one(FALSE, mend=mend)
    assert (result["answer"], result["claims"][0]["text"]) == (FALSE, FALSE)
    assert len(one.script.of("mend")) == 1
    assert "stands as first written" in result["warnings"][0]


def test_many_claims_take_one_call(one):
    answer = " ".join(
        f"Rule {a}{b} asks for a deposit [rules.md, line 1]." for a in "ABCDEF" for b in "ABCDE"
    )
    result = one(answer, checker(DEPOSIT["quote"]))
    assert [claim["status"] for claim in result["claims"]] == ["supported"] * 30
    assert [call.text.count(DEPOSIT["quote"]) for call in one.script.of("verify")] == [1]


@pytest.mark.parametrize("shelves", [1_000, 5_000])
def test_of_a_long_source_the_checker_reads_the_best_passages_and_cannot_rule_a_claim_out(one, shelves):
    filler = "".join(f"Shelf {n} holds screws and nails.\n\n" for n in range(shelves))
    documents = [
        {"name": "stock.md", "text": f"{filler}The lathe of 77,000 kg is in the cellar.\n\n{filler}"}
    ]
    answer = "The lathe of 77,000 kg is downstairs [stock.md]."
    claim = one.claim(answer, checker("The lathe of 77,000 kg is in the cellar."), documents=documents)
    assert (claim["status"], claim["evidence"][0]["line"]) == ("supported", 2 * shelves + 1)
    (call,) = one.script.of("verify")
    assert "cellar" in call.text
    assert len(call.text) < 30_000
    assert one.claim(answer, checker(verdict="absent"), documents=documents)["status"] == "unconfirmed"


def test_a_checker_that_fails_leaves_the_claims_unconfirmed_and_says_so(both):
    result = both(TRUE, "Looks fine to me.")
    assert result["claims"][0]["status"] == "unconfirmed"
    assert "by code alone" in result["warnings"][0]


def test_what_the_budget_cannot_pay_for_is_unconfirmed_and_the_rest_is_checked(both):
    shelves = "".join(f"Shelf {n} holds screws and nails.\n" for n in range(230))
    stocks = [{"name": f"{name}.md", "text": shelves} for name in "abcde"]
    answer = "The deposit is 20 euros [rules.md]. " + " ".join(
        f"The shelves hold screws [{s['name']}]." for s in stocks
    )
    result = both(answer, checker(DEPOSIT["quote"]), documents=[DOCUMENTS[0], *stocks], token_budget=18_000)
    assert result["answer"] == answer
    assert result["usage"]["input_tokens"] + result["usage"]["output_tokens"] <= 18_000
    assert (statuses(result)[0], statuses(result)[-1]) == ("supported", "unconfirmed")
    assert "budget" in result["claims"][-1]["why"]
    assert any("by code alone" in warning for warning in result["warnings"])


def test_with_no_documents_and_no_tools_no_call_is_made(both):
    result = both(f"It pays [{both.entry}]. Loans rose [7].", documents=[])
    assert [(c["text"], c["status"]) for c in result["claims"]] == [("Loans rose [7].", "unsupported")]
    assert not both.script.of("verify") + both.script.of("mend")
    assert "the model's own" in result["text"]


@pytest.fixture(
    params=[["panel", "--guest", "Ana", "--max-turns", 1], ["tasks", "--max-tasks", 1]],
    ids=["panel", "tasks"],
)
def command(request, serve, cli):
    Path("rules.md").write_text(RULES, "utf-8")
    script = Script(brief=f"{WEEK} {FALSE}", report=f"{WEEK} {FALSE}", verify=checker(DEPOSIT["quote"]))
    serve(script)
    return lambda *flags: (cli(*request.param, "Lend?", "--docs", "rules.md", "--json", *flags).json, script)


def test_no_check_skips_the_check(command):
    result, script = command("--no-check")
    assert (result["answer"], result["claims"]) == (f"{WEEK} {FALSE}", [])
    assert not script.of("verify") + script.of("mend")


def test_on_a_small_model_code_alone_checks(command):
    os.environ["CONVENER_SMALL"] = "1"
    result, script = command()
    assert [claim["status"] for claim in result["claims"]] == ["unconfirmed", "unsupported"]
    assert not script.of("verify") + script.of("mend")


@pytest.mark.parametrize("cited", ["", " [stock.md]"])
@pytest.mark.parametrize("status", ["supported", "unsupported"])
def test_what_the_best_passages_lack_is_looked_for_in_the_whole_source(one, cited, status):
    rule = "Nothing leaves the building before noon."
    filler = "".join(f"Drills of make {n} may be collected from shelf 9.\n\n" for n in range(300))
    documents = [{"name": "stock.md", "text": f"{filler}# Hours\n\n{rule}"}]

    def verify(call):
        is_found = rule in call.text and status == "supported"
        return checker(rule, verdict="supported" if is_found else "absent")(call)

    answer = f"Drills may be collected from shelf 9 from midday{cited}."
    assert one.claim(answer, verify, documents=documents)["status"] == status
    assert [rule in call.text for call in one.script.of("verify")] == [False, True]


@pytest.mark.parametrize(("days", "status"), [(65, "supported"), (75, "unsupported")])
def test_the_days_between_two_dates_are_worked_out(one, days, status):
    plan = "We apply on 1 July, and open on 4 September."
    verify = checker(plan, sums=["2027-09-04 - 2027-07-01"])
    claim = one.claim(f"The plan allows {days} days.", verify, documents=[{"name": "plan.md", "text": plan}])
    assert claim["status"] == status


@pytest.mark.parametrize(
    ("answer", "quotes", "status"),
    [
        (
            "The deposit is 20 euros, and support $90 [rules.md, line 1].",
            ["| Support | $90 a month |"],
            "supported",
        ),
        ("The deposit is 20 euros, and support $90 [rules.md, line 1].", [], "unsupported"),
        (
            "The deposit is 20 euros, and support $95 [rules.md, line 1].",
            ["| Support | $90 a month |"],
            "unsupported",
        ),
        ('The deposit is 20 euros, yet "prices may rise by" a lot [rules.md, line 1].', [], "supported"),
        ('"Prices may rise by" a lot [rules.md, line 1].', [], "unconfirmed"),
        ("Support is $90 [rules.md, line 1].", ["| Support | $90 a month |"], "unsupported"),
    ],
)
def test_a_further_fact_may_come_from_another_source_that_the_checker_quotes(one, answer, quotes, status):
    assert one.claim(answer, checker(*quotes))["status"] == status


def test_the_checker_is_shown_where_else_a_figure_stands(one):
    one("The deposit is 20 euros, and support $90 [rules.md, line 1].", checker())
    assert "| Support | $90 a month |" in one.script.of("verify")[0].text


def test_a_law_that_the_writer_names_in_advice_is_no_claim(one):
    assert one("Ask for an Article 28 agreement.", checker(verdict="own"))["claims"] == []
