"""A reply of another shape is read, or asked for again with the reason."""

import json

import pytest
from langchain_core.messages import AIMessage

from running import (
    executed,
    work,
)
from scripted import Script, cut, judged, plan, uses

ARGS = '{"city": "Ghent"}'
CALL = f'{{"name": "lookup", "arguments": {ARGS}}}'
STEPS = [{"title": "Alpha"}, {"title": "Bravo", "depends_on": [1]}]


def lookup(city: str) -> str:
    """Count a city's drills."""
    return f"{city} has 400"


def with_arguments(args, **more):
    return AIMessage(
        "", invalid_tool_calls=[{"name": "lookup", "args": args, "id": "1", "error": None}], **more
    )


def first_task(script):
    result = work(script, {"tools": [lookup]}, first_task="Count", done_when="Counted", max_tasks=1)
    assert result["warnings"] == []
    return result["tasks"][0]["result"], [call["output"] for call in result["tasks"][0]["tool_calls"]]


@pytest.mark.parametrize(
    "reply",
    [
        with_arguments('{"city": "Ghent",}'),
        with_arguments("{'city': 'Ghent'}"),
        CALL,
        f"```json\n{CALL}\n```",
        f"[TOOL_CALLS][{CALL}]",
        f"[TOOL_CALLS]lookup[ARGS]{ARGS}",
        f"Let me look.\n<tool_call>{CALL}</tool_call>",
        f'<|python_tag|>{{"name": "lookup", "parameters": {ARGS}}}',
        f"<function=lookup>{ARGS}</function>",
        "<tool_call>\n<function=lookup>\n<parameter=city>\nGhent\n</parameter>\n</function>\n</tool_call>",
    ],
)
def test_a_tool_call_with_loose_arguments_or_as_text_is_run(reply):
    assert first_task(Script(execute=[reply, "400."])) == ("400.", ["Ghent has 400"])


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (with_arguments("Ghent"), "no JSON object"),
        (with_arguments('{"city": "Gh', response_metadata={"finish_reason": "length"}), "cut off"),
        (cut('<tool_call>{"name": "lookup", "arguments": {"city": "Gh'), "cut off"),
        ("<tool_call>lookup Ghent</tool_call>", "could not be read"),
    ],
)
def test_a_tool_call_that_cannot_be_read_is_not_run_and_the_model_is_told_why(reply, reason):
    script = Script(execute=[reply, uses("lookup", city="Ghent"), "400."])
    assert first_task(script) == ("400.", ["Ghent has 400"]) and reason in script.of("execute")[1].text


@pytest.mark.parametrize(
    "text",
    [
        "Llama writes <function=lookup> before its arguments.",
        'Qwen writes <tool_call>{"name": "weather", "arguments": {}}</tool_call> for a call.',
        f"Send this:\n```\n<tool_call>{CALL}</tool_call>\n```",
        '{"name": "Ghent", "parameters": {"drills": 400}}',
    ],
)
def test_a_result_that_is_about_tool_calls_is_no_tool_call(text):
    assert first_task(Script(execute=text)) == (text, [])


def test_a_tool_call_never_becomes_the_result():
    result = work(
        Script(execute=CALL), {"tools": [lookup]}, first_task="Count", done_when="Counted", max_tasks=1
    )
    assert (result["tasks"][0]["status"], result["tasks"][0]["result"]) == ("failed", None)


@pytest.mark.parametrize(
    "reply",
    [
        {"tasks": json.dumps(STEPS)},
        {"tasks": [{"name": "Alpha"}, {"question": "Bravo", "dependencies": ["task 1"]}]},
        {"plan": {"criteria": ["Ready"], "tasks": STEPS}},
        {"plan": STEPS},
        {"Tasks": [{"Title": "Alpha", "dependsOn": None}, {"Title": "Bravo", "Depends on": 1}]},
        json.dumps(STEPS),
        f"Here it is:\n```json\n{ {'tasks': STEPS} }\n```\nGood luck!",
    ],
)
def test_a_plan_of_another_shape_keeps_its_tasks_and_their_order(reply):
    script = Script(plan=reply, create=judged())
    result = work(script, done_when="Ready")
    assert [(task["title"], task["depends_on"]) for task in result["tasks"]] == [
        ("Alpha", []),
        ("Bravo", [1]),
    ]
    assert (len(script.of("plan")), result["warnings"]) == (1, [])


@pytest.mark.parametrize(
    ("reply", "reason"), [({"tasks": [{"todo": "Alpha", "id": 1}]}, "title"), ({"form": "a memo"}, "no task")]
)
def test_a_plan_that_cannot_be_read_is_asked_for_again_with_the_reason(reply, reason):
    script = Script(plan=[reply, plan("Alpha")], create=judged())
    assert work(script)["warnings"] == [] and executed(script) == ["Alpha"]
    assert reason in script.of("plan")[1].instruction


@pytest.mark.parametrize(
    ("reply", "titles"),
    [
        (
            "Sure. Here you go:\n\n1) Compare C++ and C# 12.0\n2.\n- Read notes.txt\nGood luck!",
            ["Compare C++ and C# 12.0", "Read notes.txt"],
        ),
        ("No new tasks.", []),
    ],
)
def test_tasks_are_read_from_plain_text(reply, titles):
    result = work(Script(create=[reply, judged()]), first_task="Start", done_when="Ready")
    assert ([task["title"] for task in result["tasks"][1:]], result["warnings"]) == (titles, [])


@pytest.mark.parametrize(
    "reply", [cut('{"tasks": [{"title": "Whole"}, {"id": 3, "title": "Cut o'), cut("1. Whole\n2. Cut o")]
)
def test_of_a_list_that_is_cut_off_twice_the_whole_items_are_kept(reply):
    script = Script(create=[reply, reply, judged()])
    result = work(script, first_task="Start", done_when="Ready")
    assert executed(script) == ["Start", "Whole"] and "cut off twice" in result["warnings"][0]


def test_a_verdict_with_no_number_is_about_the_criterion_that_was_asked_of():
    script = Script(create=[judged("Bravo", met=[1]), {"criteria": [{"met": True, "evidence": [2]}]}])
    result = work(script, first_task="Alpha", done_when=["One", "Two"])
    assert [criterion["evidence"] for criterion in result["criteria"]] == [[1], [2]]
