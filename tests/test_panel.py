"""A panel from its cast to its close."""

import os
import re
from itertools import pairwise

import pytest
from convener.graphs import InputError, PanelOutput, RunError, build_panel
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.runnables import RunnableLambda

from running import (
    CAST,
    TOPIC,
    assert_well_formed,
    discuss,
    panel_on,
    speakers,
    speeches,
)
from scripted import USUAL, Script, cut, review


def test_a_panel_gives_the_documented_result():
    result = discuss(Script())
    assert_well_formed(result)
    assert result.keys() == PanelOutput.__annotations__.keys()
    assert (result["stop_reason"], result["warnings"], result["vote"]) == ("max_turns", [], None)
    assert result["transcript"][0]["text"] == result["question"] == TOPIC["topic"]
    assert (result["answer"], result["open_questions"]) == (USUAL["brief"], ["Who pays?"])
    assert (result["claims"], result["earlier"], result["findings"]) == ([], [], [])
    assert [*result["usage_by_model"].values()] == [result["usage"]]


def test_casting_makes_no_call_for_what_the_user_gave():
    script = Script()
    guests = [{"name": "Ana", "description": "Bold."}, {"name": "Ben", "description": "Wary."}]
    result = discuss(
        script, guests=guests, director={"name": "Host", "description": "Fair."}, refine_topic=False
    )
    assert not {"sharpen", "propose", "persona"} & {call.kind for call in script.calls}
    assert result["question"] == result["topic"]


@pytest.mark.parametrize(
    ("reply", "names", "warns"),
    [
        (None, ["Farmer", "Banker", "Judge"], False),
        ("Here:\n1. **Nurse**: for it\n2. Judge: against it", ["Nurse", "Judge"], False),
        ("I like panels.", ["Analyst", "Sceptic", "Pragmatist"], True),
    ],
)
def test_guests_are_proposed_when_none_are_named(reply, names, warns):
    result = discuss(Script(propose=reply), guests=[], max_turns=1)
    assert [guest["name"] for guest in result["guests"]] == names
    assert bool(result["warnings"]) == warns


def test_no_stand_in_takes_the_name_of_a_guest():
    result = discuss(Script(propose="No."), guests=["analyst"], propose_guests=True, max_turns=1)
    assert [guest["name"] for guest in result["guests"]] == ["analyst", "Sceptic", "Pragmatist"]


def test_a_question_is_not_sharpened_into_a_statement():
    result = discuss(Script(sharpen="Rents matter."), topic="Cap rents?", purpose="show")
    assert result["question"] == "Cap rents?" and "stands as it was given" in result["warnings"][0]


@pytest.mark.parametrize("fixed", [False, True])
def test_awkward_names_run_as_typed_through_a_real_client(serve, fixed):
    serve()
    names = ["경제학자", "Café owner (ret.)", "R&D: lead", "brief"]
    panel = build_panel(guests=names if fixed else None)
    result = panel.invoke({"topic": "Rents", "guests": names, "max_turns": 4})
    assert_well_formed(result)
    assert sorted(speakers(result)) == sorted(names)
    assert ("brief (guest)" in panel.nodes) == fixed
    assert "prompt_speaker" in panel.get_graph().draw_mermaid()


def test_a_fixed_cast_refuses_other_guests():
    with pytest.raises(InputError, match="fixed cast"):
        discuss(Script(), {"guests": ["Ana", "Ben"]})


def test_a_topic_reaches_the_model_and_the_screen_as_typed(serve, cli):
    server, topic = serve(), "{braces} {{ x }} [red]hot[/red] :smile:\nsecond line"
    outcome = cli("panel", topic, "--max-turns", 1)
    assert topic in outcome.out
    assert all(topic in call.text for call in server.script.calls)


PLAN = {"documents": [{"name": "plan.md", "text": "We open on the 31st of June."}]}


@pytest.mark.parametrize(
    ("given", "purpose", "words"),
    [
        ({}, "decide", 150),
        ({"setting": "a talk show"}, "show", 50),
        ({"setting": "a board meeting", "options": ["Stay", "Go"]}, "decide", 150),
        ({"setting": "a talk show", "purpose": "decide", "word_limit": 70}, "decide", 70),
        ({"purpose": "show"}, "show", 50),
        ({"under_review": "plan.md", "setting": "a review", **PLAN}, "critique", 150),
    ],
)
def test_the_input_sets_the_purpose_and_only_a_show_has_no_openings(given, purpose, words):
    script, prompts = (
        Script(),
        {"speak": "In the first person, {{ length }}", "brief": "The discussion is over: {{ purpose }}"},
    )
    result = discuss(script, {"prompts": prompts}, max_turns=1, **given)
    assert_well_formed(result)
    assert script.of("brief")[0].text.endswith(purpose) and script.of("speak")[0].text.endswith(
        f" {words} words"
    )
    assert (len(result["openings"]), len(result["points"])) == ((0, 0) if purpose == "show" else (3, 1))


def test_each_purpose_has_its_own_cast_and_answer():
    scripts = {purpose: Script() for purpose in ("decide", "critique", "show")}
    for purpose, script in scripts.items():
        discuss(script, guests=[], purpose=purpose, max_turns=1)
    assert len({script.of("propose")[0].text for script in scripts.values()}) == 3
    assert len({script.of("brief")[0].instruction for script in scripts.values()}) == 3


def test_a_critique_needs_no_topic_and_all_who_judge_it_read_the_document():
    script = Script()
    result = discuss(script, topic="", under_review="plan.md", max_turns=1, **PLAN)
    assert "plan.md" in result["question"] and not script.of("sharpen")
    assert all("31st of June" in script.of(kind)[0].text for kind in ("open", "speak", "brief"))


@pytest.mark.parametrize(("given", "cure"), [({}, '"documents"'), (PLAN, 'Did you mean "plan.md"')])
def test_a_critique_of_a_document_that_is_not_there_is_refused(given, cure):
    script = Script()
    with pytest.raises(InputError, match=cure):
        discuss(script, under_review="plans.md", **given)
    assert not script.calls


@pytest.mark.parametrize(("purpose", "sides"), [("show", 3), ("decide", 0), ("critique", 0)])
def test_only_a_show_gives_its_guests_different_sides(purpose, sides):
    script = Script()
    discuss(script, guests=["Ana", "Ben", "Cyd"], purpose=purpose, max_turns=1)
    briefs = [
        re.sub("Ana|Ben|Cyd", "", call.text) for call in script.of("persona") if "Host" not in call.text
    ]
    assert (len(briefs), len(set(briefs))) == (sides, sides)


def test_a_japanese_panel_counts_characters_and_has_japanese_headings():
    script = Script()
    result = discuss(script, topic="人工知能は幸せをもたらすか", setting="a talk show", max_turns=1)
    assert "100 characters" in script.of("speak")[0].text and result["brief"].startswith("## 結論")


@pytest.mark.parametrize(
    "topic",
    ["Sollen Bibliotheken Werkzeug verleihen?", "Open a 東京 office?", "Kimchi (김치) exports: expand?"],
)
def test_no_language_is_guessed(topic):
    script = Script()
    assert discuss(script, topic=topic, max_turns=1)["brief"].startswith("## Answer")
    assert not [call for call in script.calls if re.search("English|Chinese|Japanese|Korean", call.text)]


def test_a_chosen_language_is_named_in_every_call():
    script = Script()
    discuss(script, language="de", max_turns=1)
    assert all("German" in call.text for call in script.calls)


def test_chance_closes_between_the_bounds_and_the_seed_decides():
    lengths = [
        len(speeches(discuss(Script(), seed=seed, min_turns=2, max_turns=8, stop_probability=0.5)))
        for seed in (1, 2, 3, 4, 5, 1)
    ]
    assert lengths[0] == lengths[-1] and len(set(lengths)) > 1 and min(lengths) >= 2
    assert len(speeches(discuss(Script(), max_turns=None, min_turns=17, stop_probability=1))) == 17


def test_repeats_stand_as_written_and_close_the_panel():
    result = discuss(Script(speak="Rents matter most of all."), min_turns=20, max_turns=20)
    assert (result["stop_reason"], speeches(result)) == ("stalled", ["Rents matter most of all."] * 4)


def test_an_empty_reply_gives_an_empty_turn_and_a_warning():
    result = discuss(Script(speak=["", " "]), max_turns=2)
    assert [bool(text) for text in speeches(result)] == [False, True]
    assert len(result["warnings"]) == 1 and "empty" in result["warnings"][0]


def test_with_no_written_answer_the_brief_quotes_the_guests():
    result = discuss(Script(brief=""), max_turns=3)
    assert all(text in result["answer"] for text in speeches(result))
    assert "Code put the answer together" in result["warnings"][0]


def test_every_call_after_casting_extends_one_prefix():
    script = Script(respond=review(new_point="Who moves the desks?"))
    discuss(script)
    later = [call.text for call in script.calls if call.kind not in ("sharpen", "persona")]
    for before, after in pairwise(later):
        record = re.match(r"(?s).*\n(?:\[turn|\[opening|The director) [^\n]*", before)[0]
        assert after.startswith(record)


def test_a_long_record_is_summarized_and_nothing_leaves_the_prompts_unread(serve):
    os.environ["CONVENER_CONTEXT"] = "6000"
    script = Script(open=lambda call: f"{call.words(330)}.", speak=lambda call: f"{call.words(150)}.")
    serve(script)
    result = build_panel().invoke(TOPIC | {"min_turns": 8, "max_turns": 8, "word_limit": 400})
    seen = "".join(call.text for call in [*script.of("summarize"), *script.of("brief")])
    assert script.of("summarize") and result["openings"][0]["text"] not in script.of("brief")[0].text
    assert all(entry["text"][-40:] in seen for entry in [*result["openings"], *result["transcript"][3:]])


def test_a_panel_outlasts_the_step_limit_of_a_runnable_around_it():
    panel = build_panel(model=Script().model)
    result = RunnableLambda(lambda given: panel.invoke(given)).invoke(
        {"topic": "Rents", "min_turns": 8, "max_turns": 8}
    )
    assert result["stop_reason"] == "max_turns"


@pytest.mark.parametrize("limit", [6, 11, 13, 14, 15, 16, 17, 18, 25])
def test_under_a_tighter_step_limit_it_closes_in_time(limit):
    given = {"topic": "Rents", "min_turns": 30, "options": ["Stay", "Go"]}
    result = panel_on(Script()).invoke(given, {"recursion_limit": limit + 1})
    assert result["stop_reason"] == "step_limit"
    assert_well_formed(result)


KEYS = "speaker why bid guests job question comment option points number status press new_point research"
JSON = st.recursive(
    st.none() | st.integers(-1, 3) | st.text(max_size=20) | st.sampled_from([*CAST["guests"], "agreed"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=6,
)
REPLIES = (
    st.text(max_size=60)
    | JSON.map(lambda value: value if isinstance(value, dict) else str(value))
    | st.text(max_size=30).map(cut)
    | st.sampled_from(["Lead:", "Host: Lead,", '"', "?", "{", "[3]", "- One\n- Two"])
)


@settings(max_examples=60)
@given(
    replies=st.lists(REPLIES, min_size=1, max_size=7),
    is_small=st.sampled_from("01"),
    options=st.fixed_dictionaries({
        "purpose": st.sampled_from(["decide", "critique", "show"]),
        "selection": st.sampled_from(["director", "bid", "round-robin"]),
        "director_calls": st.sampled_from([1, 3]),
        "guests": st.sampled_from([[], ["Lead"], CAST["guests"]]),
        "options": st.sampled_from([[], ["Stay", "Go"]]),
        "word_limit": st.sampled_from([1, 50]),
    }),
)  # fmt: skip
def test_whatever_the_model_replies_the_turns_alternate_and_the_panel_ends(replies, is_small, options):
    os.environ["CONVENER_SMALL"] = is_small
    script = Script(**dict.fromkeys(USUAL, lambda call: replies[len(call.instruction) % len(replies)]))
    try:
        result = discuss(script, **options)
    except RunError as error:
        assert re.search("only empty replies|no other work to show", str(error))
        return
    assert_well_formed(result)
    assert 1 <= len(speeches(result)) <= 4
