import re
from itertools import pairwise

import pytest
from convener.graphs import InputError, build_panel
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.runnables import RunnableLambda

from scripted import USUAL, Script, cut

CAST = {"director": "Host", "guests": ["Lead", "Lead engineer", "Analyst"]}


def discuss(script, build=None, **given):
    panel = build_panel(model=script.model, **(build or {}))
    return panel.invoke({"topic": "Should we move the office?", **CAST, "seed": 1, "max_turns": 4, **given})


def speeches(result):
    return [turn for turn in result["transcript"] if turn["kind"] == "guest"]


def speakers(result):
    return [turn["speaker"] for turn in speeches(result)]


def assert_well_formed(result):
    turns = result["transcript"]
    assert [turn["turn"] for turn in turns] == list(range(1, len(turns) + 1))
    assert re.fullmatch("a(dg)*d", "".join(turn["kind"][0] for turn in turns))
    for asking, answer in zip(turns[1::2], turns[2::2], strict=False):
        assert asking["next_speaker"] == answer["speaker"]
        assert answer["speaker"] in asking["text"]
    assert turns[-1]["text"] and turns[-1]["next_speaker"] is None
    assert result["messages"][-1].text == result["brief"] != ""


def test_a_panel_gives_the_documented_result():
    result = discuss(Script())
    assert_well_formed(result)
    assert result.keys() == {
        "stop_reason", "topic", "question", "seed", "director", "guests", "transcript",
        "brief", "open_questions", "vote", "warnings", "usage", "messages",
    }  # fmt: skip
    assert (result["stop_reason"], result["warnings"], result["vote"]) == ("max_turns", [], None)
    assert result["transcript"][0]["text"] == result["question"] == "What exactly should be done?"
    assert result["open_questions"] == ["Who pays?"]
    assert "- It matters. [turn 3]" in result["brief"]
    assert all(person["description"] for person in [result["director"], *result["guests"]])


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
        ("I like panels.", ["Advocate", "Sceptic", "Pragmatist"], True),
    ],
)
def test_guests_are_proposed_when_none_are_named(reply, names, warns):
    result = discuss(Script(propose=reply), guests=[])
    assert [guest["name"] for guest in result["guests"]] == names
    assert bool(result["warnings"]) == warns


@pytest.mark.parametrize(
    ("reply", "speaker"),
    [
        (" Analyst\n", "Analyst"),
        ("analyst.", "Analyst"),
        ("**Analyst**", "Analyst"),
        ("['Analyst']", "Analyst"),
        ('Sure, after Lead:\n```json\n{"speaker": "Analyst", "why": "Lead is done"}\n```', "Analyst"),
        ("Lead engineer", "Lead engineer"),
        ("<think>Lead spoke. Lead again?</think>Analyst", "Analyst"),
    ],
)
def test_a_readable_choice_takes_one_call(reply, speaker):
    script = Script(choose_speaker=reply)
    result = discuss(script, max_turns=1)
    assert (speakers(result), len(script.of("choose_speaker")), result["warnings"]) == ([speaker], 1, [])


@pytest.mark.parametrize(
    "reply", ["Either Lead or Analyst", "Plumber", "<7>", '{"speaker": null}', "<think>Analyst"]
)
def test_an_unreadable_choice_is_tried_twice_and_then_falls_to_who_waited_longest(reply):
    script = Script(choose_speaker=reply)
    result = discuss(script, max_turns=1)
    first, second = script.of("choose_speaker")
    assert "could not be used" in second.text and "could not be used" not in first.text
    assert speakers(result) == ["Lead"]
    assert "waited longest" in result["warnings"][0]


@pytest.mark.parametrize("favourites", [["Analyst"], ["Analyst", "Lead"]])
def test_favourites_neither_speak_twice_running_nor_starve_the_others(favourites):
    order = speakers(discuss(Script(choose_speaker=favourites * 40), min_turns=24, max_turns=24))
    assert len(set(order[:3])) == 3
    assert all(one != other for one, other in pairwise(order))
    assert all(len(set(order[at : at + 6])) == 3 for at in range(len(order) - 6))


def test_no_choice_is_asked_for_where_one_guest_is_eligible():
    script = Script()
    assert speakers(discuss(script, guests=["Solo"], max_turns=2)) == ["Solo", "Solo"]
    assert not script.of("choose_speaker")


def test_round_robin_and_a_selector_ask_no_model():
    script = Script()
    assert speakers(discuss(script, selection="round-robin")) == ["Lead", "Lead engineer", "Analyst", "Lead"]
    seen = []

    def pick(transcript, guests):
        seen.append(guests[0].keys())
        transcript.clear()
        return guests[-1]["name"]

    result = discuss(script, {"selector": pick}, max_turns=2)
    assert_well_formed(result)
    assert speakers(result) == ["Analyst", "Analyst"]
    assert seen[0] == {"name", "role", "affiliation", "description"}
    assert not script.of("choose_speaker")


def test_a_selector_that_names_no_guest_is_warned_of():
    result = discuss(Script(), {"selector": lambda transcript, guests: "Plumber"}, max_turns=1)
    assert speakers(result) == ["Lead"] and "Plumber" in result["warnings"][0]


@pytest.mark.parametrize(
    ("bid", "wins", "calls"), [("7/10", True, 3), ("eight", True, 3), ("999", False, 4), ("-1", False, 4)]
)
def test_bids_are_read_where_they_are_clear(bid, wins, calls):
    script = Script(bid=lambda call: bid if call.speaker == "Analyst" else "5")
    result = discuss(script, selection="bid", max_turns=1)
    assert (speakers(result) == ["Analyst"], len(script.of("bid")), not result["warnings"]) == (
        wins,
        calls,
        wins,
    )


def test_a_seeded_draw_breaks_a_tie():
    def first(seed):
        return speakers(discuss(Script(), selection="bid", max_turns=1, seed=seed))[0]

    winners = [first(seed) for seed in range(8)]
    assert winners == [first(seed) for seed in range(8)] and len(set(winners)) > 1


def test_with_one_director_call_code_adds_the_name():
    script = Script(
        direct={"comment": "Noted.", "speaker": "Lead", "why": "x", "question": "Lead, what now?"}
    )
    result = discuss(script, director_calls=1, max_turns=2)
    assert_well_formed(result)
    assert result["transcript"][3]["text"].endswith("Lead engineer, what now?")
    assert [len(script.of(kind)) for kind in ("direct", "respond", "choose_speaker", "prompt_speaker")] == [
        2,
        0,
        0,
        0,
    ]


def test_the_guest_who_is_asked_is_the_one_who_answers():
    script = Script(
        respond="Fine. Lead, do you agree?",
        choose_speaker="Analyst",
        prompt_speaker="Lead, what is the rent?",
    )
    assert discuss(script, max_turns=1)["transcript"][1]["text"] == "Fine. Analyst, what is the rent?"


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("Analyst: Rents matter most.\nLead: I agree.", "Rents matter most."),
        ("[3] **Analyst:** Rents matter most. Host: Thanks.", "Rents matter most."),
        ('Analyst (smiling): "Rents matter most."', "Rents matter most."),
        ("Host: Your view?\nAnalyst: Rents matter most.", "Rents matter most."),
        ("Note: rents matter most.", "Note: rents matter most."),
        ('I heard "Lead: we must go" and I doubt it.', 'I heard "Lead: we must go" and I doubt it.'),
        ("*leans in* Rents matter. Rents matter. Rents matter.", "*leans in* Rents matter. Rents matter."),
        (cut("Rents matter, says Dr. Wu. And then th"), "Rents matter, says Dr. Wu."),
        (cut("임대료가 가장 중요합니다. 그리고 우리"), "임대료가 가장 중요합니다."),
        (cut("家賃が一番大事です。そして私"), "家賃が一番大事です。"),
    ],
)
def test_a_speech_is_the_speakers_own_whole_sentences(reply, text):
    result = discuss(Script(choose_speaker="Analyst", speak=reply), max_turns=1)
    assert [turn["text"] for turn in speeches(result)] == [text]


@pytest.mark.parametrize(
    "reply", ["Lead: I agree.", "As the Lead, I agree.", "I'm sorry, but I can't help with that."]
)
def test_a_speech_as_another_or_a_refusal_is_asked_for_again(reply):
    result = discuss(
        Script(choose_speaker="Analyst", speak=[reply, "I can't help but doubt it."]), max_turns=1
    )
    assert speeches(result)[0]["text"] == "I can't help but doubt it."


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("One two three. Four five six.", "One two three."),
        ("One two three four five six.", "One two three four five…"),
        ("家賃が大事です。通勤も大事だと思います。", "家賃が大事です。"),
    ],
)
def test_the_word_limit_holds_also_without_spaces(reply, text):
    assert speeches(discuss(Script(speak=reply), max_turns=1, word_limit=5))[0]["text"] == text


@pytest.mark.parametrize(("reply", "shown"), [("Rents matter most of all.", 1), (cut("It is so. " * 40), 0)])
def test_repeats_are_not_shown_and_close_the_panel(reply, shown):
    script = Script(speak=reply)
    result = discuss(script, min_turns=20, max_turns=20)
    assert result["stop_reason"] == "stalled"
    assert [bool(turn["text"]) for turn in speeches(result)] == [True] * shown + [False] * 3
    assert len(script.of("speak")) == shown + 6


def test_an_empty_reply_gives_an_empty_turn_and_a_warning():
    result = discuss(Script(speak=["", " "]), max_turns=2)
    assert [bool(turn["text"]) for turn in speeches(result)] == [False, True]
    assert len(result["warnings"]) == 1 and "empty" in result["warnings"][0]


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


def test_the_language_is_named_and_a_show_allows_stage_directions():
    script = Script()
    result = discuss(
        script, topic="人工知能は幸せをもたらすか", setting="a late-night talk show", max_turns=1
    )
    assert "100 characters" in script.of("speak")[0].text and "in Japanese" in script.of("speak")[0].text
    assert "stage directions" in script.of("speak")[0].text and result["brief"].startswith("## 結論")


def test_chance_closes_between_the_bounds_and_the_seed_decides():
    lengths = [
        len(speeches(discuss(Script(), seed=seed, min_turns=2, max_turns=8, stop_probability=0.5)))
        for seed in (1, 2, 3, 4, 5, 1)
    ]
    assert lengths[0] == lengths[-1] and len(set(lengths)) > 1 and min(lengths) >= 2
    assert len(speeches(discuss(Script(), max_turns=None, min_turns=17, stop_probability=1))) == 17


def test_citations_of_turns_that_do_not_exist_are_taken_out():
    brief = {"answer": "Move [3, 77], as said (turn 88).", "agree": [{"point": "Rent.", "turns": [3, 99]}]}
    result = discuss(Script(brief=brief))
    assert "Move [turn 3], as said." in result["brief"] and "- Rent. [turn 3]" in result["brief"]
    assert len(result["warnings"]) == 3


def test_a_brief_with_no_points_quotes_the_guests():
    result = discuss(Script(brief={"answer": "Move.", "agree": [], "differ": [], "open": []}))
    last = speeches(result)[-1]
    assert f"- {last['speaker']}: “{last['text']}” [turn {last['turn']}]" in result["brief"]
    assert "quotes each guest" in result["warnings"][0]


@pytest.mark.parametrize("nothing", ["...?", "Analyst?"])
def test_a_question_with_no_words_is_asked_for_again(nothing):
    result = discuss(Script(prompt_speaker=[nothing, "Who pays?"]), max_turns=1)
    assert result["transcript"][1]["text"].endswith("Analyst, who pays?")


@pytest.mark.parametrize("question", ["", "...?"])
def test_a_question_that_stands_in_the_comment_is_asked(question):
    script = Script(
        direct={"comment": "Who pays?", "speaker": "Analyst", "why": "money", "question": question}
    )
    result = discuss(script, director_calls=1, max_turns=1)
    assert (result["transcript"][1]["text"], result["warnings"]) == ("Analyst, who pays?", [])


def test_a_heading_in_brackets_is_not_spoken():
    result = discuss(Script(close="[Summing up] Thank you all."))
    assert result["transcript"][-1]["text"] == "Thank you all."


def test_guests_with_no_description_are_given_different_sides():
    script = Script()
    discuss(script)
    sides = {
        call.find(r"say what (.*) believes"): call.find(r"make this one (.*)\.")
        for call in script.of("persona")
    }
    assert len({sides[name] for name in CAST["guests"]} - {None}) == 3


def test_a_brief_in_prose_is_kept_and_checked():
    result = discuss(Script(brief="We move [3] [42].\n\nOpen:\n- When?"))
    assert (result["brief"], result["open_questions"]) == ("We move [turn 3].\n\nOpen:\n- When?", ["When?"])


def test_every_call_after_casting_extends_one_prefix():
    script = Script()
    discuss(script)
    later = [call.text for call in script.calls if call.kind not in ("sharpen", "persona")]
    assert all(after.startswith(before.rpartition("\n\n")[0]) for before, after in pairwise(later))


def test_a_panel_outlasts_the_step_limit_of_a_runnable_around_it():
    panel = build_panel(model=Script().model)
    result = RunnableLambda(lambda given: panel.invoke(given)).invoke(
        {"topic": "Rents", "min_turns": 8, "max_turns": 8}
    )
    assert result["stop_reason"] == "max_turns"


@pytest.mark.parametrize("limit", [6, 11, 14, 15, 16, 17, 25])
def test_under_a_tighter_step_limit_it_closes_in_time(limit):
    given = {"topic": "Rents", "min_turns": 30, "options": ["Stay", "Go"]}
    result = build_panel(model=Script().model).invoke(given, {"recursion_limit": limit + 1})
    assert result["stop_reason"] == "step_limit"
    assert_well_formed(result)


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=20) | st.sampled_from(CAST["guests"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                [
                    "speaker",
                    "why",
                    "bid",
                    "answer",
                    "agree",
                    "point",
                    "turns",
                    "guests",
                    "job",
                    "question",
                    "comment",
                    "option",
                ]
            ),
            inner,
        )
    ),
    max_leaves=6,
)
REPLIES = (
    st.text(max_size=60)
    | JSON.map(lambda value: value if isinstance(value, dict) else str(value))
    | st.text(max_size=30).map(cut)
)


@settings(max_examples=60)
@given(
    replies=st.lists(REPLIES | st.sampled_from(["Lead:", "Host: Lead,", '"', "?", "{", "[3]"]), min_size=1, max_size=7),
    options=st.fixed_dictionaries({
        "selection": st.sampled_from(["director", "bid", "round-robin"]),
        "director_calls": st.sampled_from([1, 3]),
        "guests": st.sampled_from([[], ["Lead"], CAST["guests"]]),
        "options": st.sampled_from([[], ["Stay", "Go"]]),
        "word_limit": st.sampled_from([1, 50]),
    }),
)  # fmt: skip
def test_whatever_the_model_replies_the_turns_alternate_and_the_panel_ends(replies, options):
    script = Script(**dict.fromkeys(USUAL, lambda call: replies[len(call.text) % len(replies)]))
    result = discuss(script, **options)
    assert_well_formed(result)
    assert 1 <= len(speeches(result)) <= 4


def test_the_director_does_not_close_with_its_persona_or_its_welcome():
    script = Script(respond=["Good evening."], close="Witty and fair. Good evening. Thanks to you both.")
    given = {"topic": "Rents", "director": {"name": "Host", "description": "Witty and fair."}, "max_turns": 1}
    assert build_panel(model=script.model).invoke(given)["transcript"][-1]["text"] == "Thanks to you both."


def test_a_question_is_not_sharpened_into_a_statement():
    result = build_panel(model=Script(sharpen="Rents matter.").model).invoke({"topic": "Cap rents?"})
    assert result["question"] == "Cap rents?" and "stands as it was given" in result["warnings"][0]
