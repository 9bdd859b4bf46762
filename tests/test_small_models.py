"""The simpler work that the embedded model gets, and the checks that code puts around it."""

import pytest
from convener.graphs import build_panel, build_tasks
from convener.services.chat import Chat

from scripted import Script, WordEmbeddings, plan

VIEWS = {
    "Ana": "Fares slow every stop, and drivers need safety.",
    "Ben": "Taxes would rise, though drivers need safety.",
}


@pytest.fixture(autouse=True)
def taken_for_embedded(monkeypatch):
    monkeypatch.setattr(
        Chat, "embedded", property(lambda chat: "small", lambda chat, value: None), raising=False
    )


def brief_of(**pieces):
    def piece(call):
        return next(
            (text for words, text in pieces.items() if words in call.text.rpartition("is over")[2]),
            "Who pays?",
        )

    script = Script(speak=lambda call: VIEWS[call.speaker], brief=piece)
    given = {"topic": "Free buses?", "guests": list(VIEWS), "max_turns": 2, "selection": "round-robin"}
    return build_panel(model=script.model).invoke(given)["brief"]


def test_the_brief_keeps_what_the_turns_bear_out():
    brief = brief_of(
        conclude="[9] Director: It is close.",
        Ana="Ana says fares slow every stop.",
        agree="They agree that drivers need safety.",
    )
    assert brief.startswith("## Answer\n\nIt is close.\n")
    assert "- They agree that drivers need safety. [turn 3] [turn 5]" in brief
    assert "- Ana says fares slow every stop. [turn 3]" in brief


def test_the_brief_drops_invented_agreement_and_quotes_a_guest_who_was_misreported():
    brief = brief_of(
        conclude="It is close. All agreed that taxes would rise.",
        Ben="Ben says fares slow every stop.",
        agree="They agree that taxes would rise.",
    )
    assert "agree" not in brief and f'- Ben: "{VIEWS["Ben"]}" [turn 5]' in brief


@pytest.mark.parametrize(("check", "ending"), [("yes", "done"), ("no", "exhausted")])
def test_a_criterion_is_met_only_by_a_result_that_bears_on_it(check, ending):
    script = Script(
        plan=plan("What is the dinner menu?", criteria=["The answer gives a shopping list"]),
        execute=["Soup and risotto.", "Shopping list: rice, leeks and butter."],
        next_tasks=[{"tasks": ["What is the menu?", "What must be bought?"]}],
        check=check,
        report="We cook at home tonight.\nThe shopping list is rice, leeks and butter.",
    )

    class Near(WordEmbeddings):
        def embed_documents(self, texts):
            return super().embed_documents([text.replace("dinner ", "") for text in texts])

    result = build_tasks(model=script.model, embeddings=Near()).invoke({"objective": "Plan a dinner"})
    assert [task["status"] for task in result["tasks"]] == ["done", "duplicate", "done"]
    assert (result["stop_reason"], len(script.of("check"))) == (ending, 1)
    assert "tonight.\nThe shopping list is rice, leeks and butter. [task 3]" in result["report"]


def test_a_speech_that_the_model_makes_up_is_no_answer():
    brief = brief_of(conclude="Ben: I have changed my mind.")
    assert "changed my mind" not in brief and f"- Ben: {VIEWS['Ben']} [turn 5]" in brief
