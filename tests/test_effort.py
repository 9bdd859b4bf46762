"""A panel that agrees closes early, and the documents are sent once, to the calls that work from them."""

import threading
import time

import pytest
from convener.graphs import build_panel
from convener.services.retrieval import cache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from running import THREAD, assert_well_formed, discuss, panel_on, speakers, speeches
from scripted import Script, WordEmbeddings, review
from standins import Anthropic, OpenAI
from workloads import documents

CHALLENGE = {"agreed": True, "points": ["Does the lease allow it?"], "speaker": "Analyst"}
HOLDS = review("That settles it.", agreed=[1])
CRITIQUE = {"purpose": "critique"}
VOTE = {"options": ["Stay", "Go"], "max_turns": 15}


def agreeing(**replies):
    return Script(**{"open": "Go. It is cheaper.\nVote: Go", "frame": CHALLENGE, "respond": HOLDS} | replies)


@pytest.mark.parametrize("given", [{}, VOTE, VOTE | {"director_calls": 1}, CRITIQUE], ids=str)
def test_guests_who_agree_meet_one_challenge_and_are_done(given):
    script = agreeing(direct=HOLDS | {"question": "Anything else?"})
    result = discuss(script, **given)
    assert_well_formed(result)
    assert (result["stop_reason"], speakers(result), result["warnings"]) == ("agreed", ["Analyst"], [])
    assert result["transcript"][1]["text"] == "Analyst — Does the lease allow it?"
    assert result["transcript"][-1]["text"] == "That settles it."
    assert len(script.calls) == (10 if "options" in given else 7)


def test_an_opening_carries_the_first_vote_and_one_without_gets_a_call_of_its_own():
    script = agreeing(
        open=lambda call: "I reject Stay." if call.speaker == "Lead" else "Go. Yes.\n\n**Vote:** go."
    )
    before = discuss(script, **VOTE)["vote"]["before"]
    assert [(ballot["option"], ballot["reason"]) for ballot in before.values()] == [
        ("Stay", "It is best."), ("Go", "Go."), ("Go", "Go."),
    ]  # fmt: skip
    assert "Go. Yes." not in script.of("vote")[0].text  # it is blind too
    assert '"agreed"' not in script.of("frame")[0].instruction  # as the votes differ


def test_a_challenge_that_shakes_the_answer_is_discussed_and_ends_by_the_draw():
    result = discuss(agreeing(respond=review(disputed=[1], press=1)), stop_probability=1, **VOTE)
    assert (result["stop_reason"], len(speeches(result))) == ("chance", 6)


def test_a_point_that_talk_cannot_settle_stays_open_and_holds_nothing_up():
    parked = {"points": [{"number": 1, "status": "parked"}], "comment": "Only the landlord knows."}
    result = discuss(agreeing(respond=parked))
    assert (result["stop_reason"], result["open_questions"]) == ("agreed", CHALLENGE["points"])


@pytest.mark.parametrize("given", [{"min_turns": 7}, {"purpose": "show"}], ids=str)
def test_a_length_that_was_asked_for_and_a_show_end_by_the_draw(given):
    result = discuss(
        agreeing(respond=lambda call: HOLDS if "review" in call.text else None),
        stop_probability=1,
        **VOTE | given,
    )
    assert (result["stop_reason"], len(speeches(result))) == ("chance", given.get("min_turns", 6))


def test_it_does_not_close_before_the_notes_are_told():
    note = "The landlord plans to double the rent next spring."
    guests = ["Ana", {"name": "Ben", "notes": [note]}]
    result = discuss(agreeing(speak=["I see no problem.", note]), guests=guests, selection="round-robin")
    assert (result["stop_reason"], speeches(result)) == ("agreed", ["I see no problem.", note])


def with_a_person(*answers):
    graph = panel_on(agreeing(), checkpointer=InMemorySaver())
    guests = ["Analyst", {"name": "Me", "human": True}]
    result = graph.invoke({"topic": "Move?", "guests": guests, **VOTE}, THREAD)
    for answer in answers:
        result = graph.invoke(Command(resume=answer), THREAD)
    return result


def test_it_does_not_close_before_a_person_has_spoken():
    result = with_a_person("Go", "Fine by me.", "Go")
    assert (result["stop_reason"], speakers(result)) == ("agreed", ["Me"])


@pytest.mark.parametrize("spelled", [lambda word: {word: True}, "/{}".format])
def test_a_person_can_abstain_pass_and_ask_for_the_answer(spelled):
    result = with_a_person(*map(spelled, ("abstain", "stop", "abstain")))
    assert (result["stop_reason"], result["vote"]["after"]["Me"]["option"]) == ("user", None)
    assert speeches(with_a_person("Go", spelled("pass"), "Go"))[0] == ""


@pytest.mark.parametrize("kind", [OpenAI, Anthropic])
def test_the_documents_are_written_to_the_cache_once_and_spare_the_director(kind, monkeypatch):
    texts = documents(100_000, files=4)
    with kind(agreeing()) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        given = {"topic": "Move?", "guests": ["Ana", "Ben", "Analyst"], "documents": texts, **VOTE}
        result = build_panel(model=server.model.removeprefix("openai:"), embeddings=WordEmbeddings()).invoke(
            given
        )
    carrying = [call for call in server.served if texts[3]["text"][-60:] in call.text]
    assert {call.kind for call in server.script.calls if texts[3]["text"][-60:] in call.text} == {
        "open",
        "speak",
        "vote",
        "brief",
    }
    assert [call.read > 25_000 for call in carrying] == [False] + [True] * 7
    assert result["coverage"] == {"documents": 4, "read": 4, "partly": 0, "unread": [], "left_out": []}


def test_parallel_calls_wait_until_the_first_reply_to_a_long_prefix_has_begun():
    waiting, lock = [], threading.Lock()

    def opening(call):
        with lock:
            waiting.append(len(script.of("open")))
        time.sleep(0.2 * (len(waiting) == 1))
        return f"{len(script.of('open'))} had been sent."

    script = agreeing(open=opening)
    assert "1 had been sent." in str(discuss(script, documents=documents(30_000))["openings"])


def test_short_documents_go_whole_beside_those_that_do_not_fit():
    script, policy = agreeing(), {"name": "policy.md", "text": "No lease may run past 2031."}
    result = discuss(
        script, documents=[*documents(200_000), policy], left_out=[{"name": "a.zip", "why": "packed"}]
    )
    assert policy["text"] in script.of("open")[0].text
    coverage = result["coverage"]
    assert (coverage["read"], coverage["partly"] + len(coverage["unread"])) == (1, 3)
    assert coverage["left_out"] == [{"name": "a.zip", "why": "packed"}]


def test_a_document_that_was_cut_from_a_prompt_does_not_count_as_read():
    result = discuss(agreeing(), documents=documents(11_000, files=1), token_budget=9_000)
    assert result["coverage"]["read"] == 0


def test_nothing_is_embedded_before_the_first_call_and_a_search_says_how_far_it_got(monkeypatch):
    monkeypatch.setattr(cache, "PATIENCE", 0)
    embeddings = WordEmbeddings()
    script = agreeing(
        open=lambda call: f"{len(embeddings.texts)} texts.",
        frame={"points": ["왜요?"]},
        prompt_speaker="왜요?",
    )
    result = discuss(
        script, {"embeddings": embeddings}, guests=["Ana"], documents=documents(200_000), research=0
    )
    assert result["openings"][0]["text"] == "0 texts."
    assert "passages were searched by meaning" in " ".join(result["warnings"]) and len(embeddings.texts) < 400


def test_the_estimate_gives_money_and_time_for_an_early_close_and_a_whole_discussion(serve, cli):
    serve(models=["gpt-4o"])
    figures = cli("panel", "Move?", "--estimate", "--json").json
    assert (
        figures["early"]["cost"] < figures["expected"]["cost"] / 2
        and figures["early_seconds"] < figures["seconds"]
    )
    assert (
        "Expected: about $0.0" in (said := cli("panel", "Move?", "--estimate").out) and "soon settled" in said
    )
    for purpose, may_close_early in (("critique", True), ("show", False)):
        figures = cli("panel", "Move?", "--purpose", purpose, "--estimate", "--json").json
        assert ("early" in figures) == may_close_early


@pytest.mark.parametrize("guests", [[], [{"name": "Nurse"}, {"name": "Banker"}]])
def test_the_writer_is_asked_for_the_views_that_the_user_chose_and_no_others(guests):
    script = agreeing()
    build_panel(model=script.model).invoke({"topic": "Go?", "guests": guests, "max_turns": 1})
    assert ("the user asked for (Nurse; Banker)" in script.of("brief")[0].text) == bool(guests)
    assert ("points of view" in script.of("brief")[0].text) == bool(guests)
