"""The answer has the form and the length that were asked for, and comes whole."""

import re
import threading
from itertools import pairwise

import pytest
from convener.graphs import build_tasks

from running import (
    discuss,
    work,
)
from scripted import USUAL, Script, cut, judged, plan

GUIDE = plan("Alpha") | {"form": "a guide for beginners", "words": 1500}
CODE = "```python\n" + "beep()\nsleep(1)\n" * 20 + "stop()\n```"


def deliver(script, **given):
    return work(script, max_tasks=1, **given)


@pytest.mark.parametrize("small", ["0", "1"])
def test_the_writer_is_told_the_users_criteria(monkeypatch, small):
    monkeypatch.setenv("CONVENER_SMALL", small)
    deliver(script := Script(), done_when=["There is a shopping list"])
    assert "- There is a shopping list" in script.of("report")[0].text


def in_pieces(text, *ends):
    """Cut at each of these places. Each piece after the first begins with the words that it is asked to repeat."""

    def piece(start, end):
        def reply(call):
            seam = call.find(r"(?s)last words exactly: (.*)") or ""
            return (cut if end else str)(seam + text[len(text[:start].rstrip()) : end])

        return reply

    return [piece(start, end) for start, end in pairwise([0, *ends, None])]


def test_the_plan_fixes_the_form_and_the_length_for_workers_and_writer():
    script = Script(plan=GUIDE)
    deliver(script)
    for call in (*script.of("execute"), *script.of("report")):
        assert "a guide for beginners" in call.text and "1,500 words" in call.text


def test_the_users_form_and_length_go_before_the_plans():
    script = Script(plan=GUIDE)
    deliver(script, form="a CSV file", length=200)
    text = script.of("report")[0].text
    assert "a CSV file" in text and "200 words" in text and "beginners" not in text and "1,500" not in text


def test_a_panels_answer_takes_a_form_and_a_length_too():
    script = Script()
    discuss(script, form="a letter", length=700, max_turns=1)
    assert "a letter" in script.of("brief")[0].text and "700 words" in script.of("brief")[0].text


def test_a_piece_of_the_planned_length_is_not_cut_by_the_token_limit(serve):
    server = serve(Script(plan=GUIDE, report=lambda call: call.words(1600)))
    result = build_tasks().invoke({"objective": "Write a guide of 1,500 words", "max_tasks": 1})
    assert (len(result["answer"].split()), len(server.script.of("report")), result["warnings"]) == (
        1600,
        1,
        [],
    )


@pytest.mark.parametrize("ends", [[5], [9], [100], [106], [107], [100, 200, 300]])
def test_code_that_repeats_a_line_and_is_cut_is_continued_and_keeps_every_line(ends):
    result = deliver(Script(execute=in_pieces(CODE, *ends), report=in_pieces(CODE, *ends)))
    assert (result["tasks"][0]["result"], result["answer"], result["warnings"]) == (CODE, CODE, [])


@pytest.mark.parametrize("rest", ["the deposit is 20 euros.", "20 euros.", "{} 20 euros."])
def test_a_continuation_that_repeats_less_or_more_than_it_was_asked_to_still_joins(rest):
    start = "Members may borrow any drill for a week. " * 30 + "For that the deposit is"
    result = discuss(Script(brief=[cut(start), rest.format(start)]), max_turns=1)
    assert result["answer"] == f"{start} 20 euros."


def test_a_reply_that_never_ends_stands_as_it_was_cut_with_a_warning():
    script = Script(report=lambda call: cut(call.words(20)))
    result = deliver(script)
    assert (len(result["answer"].split()), len(script.of("report"))) == (80, 4)
    assert "token limit" in result["warnings"][0]


def part(call):
    return f"Part {call.find(r'Write part (.) alone')}."


@pytest.mark.parametrize(
    "run",
    [
        lambda script: deliver(script),
        lambda script: deliver(script, first_task="Go", done_when="Gone", length=6000),
        lambda script: discuss(script, max_turns=1, length=6000),
    ],
    ids=["planned", "asked for", "panel"],
)
def test_a_long_piece_is_written_in_parts_at_once_and_joined_in_order(run):
    everyone = threading.Barrier(3, timeout=30)
    script = Script(plan=GUIDE | {"words": 6000}, part=lambda call: (everyone.wait(), part(call))[1])
    result = run(script)
    assert (result["answer"], result["warnings"]) == ("Part 1.\n\nPart 2.\n\nPart 3.", [])
    assert all("2,000 words" in call.text for call in script.of("part"))


def test_a_part_that_fails_is_warned_of_and_the_others_are_kept():
    result = deliver(Script(part=lambda call: part(call).replace("Part 2.", "")), length=6000)
    assert (
        result["answer"] == "Part 1.\n\nPart 3."
        and "Part 2 of the answer is missing" in result["warnings"][0]
    )


def test_without_an_outline_a_long_piece_is_written_in_one():
    result = deliver(Script(outline="No."), length=6000)
    assert result["answer"] == USUAL["report"] and "in one piece" in result["warnings"][0]


def test_the_account_of_the_criteria_comes_after_the_answer():
    result = deliver(Script(create=judged(met=[1])), done_when=["It is named", "It is priced"])
    assert re.findall(r"^## .*|^- .*", result["report"], re.MULTILINE)[:5] == [
        "## Answer", "## Criteria met", "- It is named [task 1]", "## Still open", "- It is priced",
    ]  # fmt: skip


def test_with_no_written_answer_the_report_lists_the_results():
    result = deliver(Script(execute="Hall K-47.", report=""))
    assert "Hall K-47." in result["answer"] and "Code put the answer together" in result["warnings"][0]
