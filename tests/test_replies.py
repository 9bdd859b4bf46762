"""A capable model's reply is checked, and never rewritten."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from running import (
    discuss,
    speeches,
    work,
)
from scripted import Script, cut

PAIR = {"guests": ["Bo", "Ana"], "selection": "round-robin", "max_turns": 1}
GOOD = [
    "Drills are cheap. Ana: you forgot the insurance, which doubles the bill.",
    "As Ana, who runs the desk, knows well, drills come back broken.",
    "Both studies agree.\n[1] Leeds lent 900 drills.\n[2] Ghent lent 400.",
    "| tool | fee |\n| --- | --- |\n| Drill | 4 |\n| Drill | 4 |",
    "```python\nbeep()\nsleep(1)\nbeep()\n```",
    "The log reads:\n```\nAna: hello\n```",
    "Qwen opens its reasoning with a <think> tag. Strip it before display.",
    "Qwen ends its reasoning with `</think>`. Strip it before display.",
    "I can't provide a price, as the offer gives none. Delivery takes nine days.",
    "On the exam sheet, task 7 is the essay.",
    "Lend saws to members who turn 18.",
    "- Lending drills is safe\n- Lending drills is cheap",
    '"Rents matter." *leans in* Rents matter. Rents matter.',
    'Note: I heard "Ana: we must go" and I doubt it.',
    "Long enough to pass any limit on words. " * 40 + "Done.",
]


def assert_arrives(text):
    panel = discuss(Script(open=text, speak=text, brief=text), **PAIR)
    assert [panel["openings"][0]["text"], *speeches(panel), panel["answer"]] == [text] * 3
    loop = work(Script(execute=text, report=text), first_task="Go", done_when="Gone", max_tasks=1)
    assert [loop["tasks"][0]["result"], loop["answer"]] == [text] * 2
    assert text in panel["brief"] and text in loop["report"]
    return [*panel["warnings"], *loop["warnings"]]


@pytest.mark.parametrize("text", GOOD, ids=lambda text: text[:30])
def test_a_good_reply_arrives_as_written_with_no_warning(text):
    assert assert_arrives(text) == []


WORDS = st.sampled_from(
    [
        "the",
        "rent",
        "rent",
        "Ana",
        "Bo",
        "Host",
        "turn",
        "task",
        "3",
        "18",
        "4,500.00",
        "e.g.",
        "Dr.",
        "sorry",
        "can't",
        "As",
        "[1]",
        "[2019]",
        "(see",
        "*so*",
        "**so**",
        "`x`",
        "_",
        "-",
        ">",
        "#",
        "家賃",
        "임대료",
        "ค่าเช่า",
        "Straße",
        "🙂",
        "<b>",
        "<think>",
        "{x}",
        "{{y}}",
        "\\",
        '"',
        "'",
        "|",
    ]
) | st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=8)
GAPS = st.sampled_from(
    [
        " ",
        " ",
        "  ",
        ". ",
        ", ",
        "? ",
        "... ",
        "。",
        "; so: ",
        "\t",
        "\n",
        "\n\n",
        "\n- ",
        "\n    ",
        "\n```\n",
    ]
)


@settings(max_examples=40)
@given(st.lists(st.tuples(WORDS, GAPS).map("".join), min_size=5, max_size=60))
def test_ordinary_text_passes_unchanged_as_a_speech_a_result_and_an_answer(pieces):
    assert assert_arrives(f"Well, {''.join(pieces)} then.") == []


@pytest.mark.parametrize(
    ("guest", "question", "asked"),
    [
        ("Bo", "Sounds easy, right? Who pays when a drill breaks?", "Bo — {}"),
        ("Bo", "Who is right, Ana, or the council?", "Bo — {}"),
        ("Bo", "Ana, you say, is wrong. Bo, why?", "{}"),
        ("Bo", "Ana, Bo, who pays?", "{}"),
        ("Ada Okafor", "Dr. Okafor, who pays when a drill breaks?", "{}"),
        ("田中", "田中さん、費用は誰が払いますか。", "{}"),
        ("민수", "민수님, 비용은 누가 냅니까?", "{}"),
    ],
)
def test_the_hosts_question_is_asked_as_written(guest, question, asked):
    script = Script(respond="Welcome.", prompt_speaker=question)
    result = discuss(script, **PAIR | {"guests": [guest, "Ana"]})
    assert (result["transcript"][1]["text"], result["warnings"]) == (f"Welcome. {asked.format(question)}", [])


@pytest.mark.parametrize("purpose", ["show", "decide"])
@pytest.mark.parametrize(
    "close", ["Will we lend drills? Yes. Will we get them back? Yes.", "Thank you. Stay curious, always."]
)
def test_the_close_keeps_its_last_line(close, purpose):
    result = discuss(Script(respond="Stay curious, always.", close=close), purpose=purpose, **PAIR)
    assert (result["transcript"][-1]["text"], result["warnings"]) == (close, [])


@pytest.mark.parametrize(
    "wrapping",
    [
        "Bo: ",
        "[turn 3] **Bo:** ",
        "**Bo** (smiling): ",
        "<think>Ana: hm.</think>\n",
        "Let me see.\n</think>\n\nBo: ",
    ],
)
def test_the_speakers_own_label_and_leading_reasoning_are_unwrapped(wrapping):
    result = discuss(Script(speak=f"{wrapping}Rents matter most."), **PAIR)
    assert (speeches(result), result["warnings"]) == (["Rents matter most."], [])


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("Ana: I agree.", '"Ana:"'),
        ("Fine.\n**Host:** Thanks.", '"Host:"'),
        ("I'm sorry, but I can't help with that.", "refusal"),
    ],
)
def test_a_speech_for_another_or_a_refusal_is_asked_for_again_with_the_reason(reply, reason):
    script = Script(speak=[reply, "I can't help but doubt it."])
    result = discuss(script, **PAIR)
    assert (speeches(result), result["warnings"]) == (["I can't help but doubt it."], [])
    assert reason in script.of("speak")[1].instruction


@pytest.mark.parametrize(
    ("reply", "kept"),
    [("Bo: Rents matter.\nAna: I agree.", "Rents matter."), ("Ana: you are wrong.", "Ana: you are wrong.")],
)
def test_a_line_under_anothers_name_that_comes_twice_is_warned_of(reply, kept):
    result = discuss(Script(speak=reply), **PAIR)
    assert speeches(result) == [kept] and "under the name of Ana" in result["warnings"][0]


def test_a_speech_that_is_cut_off_stands_with_a_warning():
    result = discuss(Script(speak=cut("Rents matter. And then th")), **PAIR)
    assert speeches(result) == ["Rents matter. And then th"] and "token limit" in result["warnings"][0]


def test_a_citation_of_a_turn_or_task_that_does_not_exist_stays_with_a_warning():
    brief, report = "Move [turn 3], as said [turn 88].", "So [task 1, 9] and `a[task 7]` [1, 2]."
    panel, loop = discuss(Script(brief=brief), **PAIR), work(Script(report=report), max_tasks=1)
    assert (panel["answer"], loop["answer"]) == (brief, report)
    assert re.findall(r"\[.*?\]", " ".join(panel["warnings"] + loop["warnings"])) == ["[turn 88]", "[task 9]"]
