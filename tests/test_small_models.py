"""The simpler work that the embedded model gets, and the checks that code puts around it."""

import pytest
from convener.graphs import build_panel, build_tasks
from convener.services.llm.chat import Chat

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


def test_the_brief_quotes_the_guests_and_keeps_agreement_that_each_bears_out():
    brief = brief_of(agree="[9] Director: They agree that drivers need safety.")
    assert f"may be a minority view: Ana: “{VIEWS['Ana']}” [turn 3]" in brief
    assert "- They agree that drivers need safety. [turn 3] [turn 5]" in brief
    assert f"- Ana: “{VIEWS['Ana']}” [turn 3]" in brief and brief.endswith("- Who pays?")


@pytest.mark.parametrize(
    "point",
    ["They agree that taxes would rise.", "They agree that drivers don't need safety.", "Ben: I now agree."],
)
def test_the_brief_drops_agreement_that_is_invented_or_turned_round(point):
    assert "agree" not in brief_of(agree=point)


def test_a_guests_first_question_is_an_open_one():
    given = {"topic": "Free buses?", "guests": ["Ana"], "min_turns": 2, "max_turns": 2}
    script = Script(prompt_speaker='[4] Audience: "Who pays?"')
    first, second = build_panel(model=script.model).invoke(given)["transcript"][1:4:2]
    assert first["text"].endswith("Ana, what is your view?") and second["text"].endswith("Ana, who pays?")


def test_the_director_draws_notes_out_with_an_open_question_and_the_vote_is_the_answer():
    script = Script(speak=lambda call: VIEWS[call.speaker], brief="Who pays?")
    guests = [{"name": name, "notes": view} for name, view in VIEWS.items()]
    given = {"topic": "Free buses?", "guests": guests, "options": ["Yes", "No"], "max_turns": 2}
    result = build_panel(model=script.model).invoke(given)
    assert result["transcript"][1]["text"].endswith("Ana, what do you know that the others have not heard?")
    assert result["brief"].startswith("## Answer\n\nThe vote chose: **Yes**")
    assert not [call for call in script.of("brief") if result["transcript"][-1]["text"] in call.text]


@pytest.mark.parametrize("joined", [False, True])
def test_each_name_that_the_documents_say_more_about_gets_a_task(joined):
    towns = [
        f"{name} of the Vale" if joined else name
        for name in ("Alby", "Brenn", "Corve", "Dunmow", "Eske", "Frome")
    ]
    notes = [f"The member towns are {', '.join(towns)}.", *(f"{town} has a mayor." for town in towns)]
    script = Script(plan=plan("Which are the member towns?"), execute=[notes[0]])
    documents = [{"name": f"note {number}", "text": text} for number, text in enumerate(notes)]
    given = {"objective": "Which member towns have a mayor?", "documents": documents}
    result = build_tasks(model=script.model, embeddings=WordEmbeddings()).invoke(given)
    unread = [town for town in towns if f"{town} has" not in script.of("execute")[0].text]
    assert len(unread) == 3
    assert sorted(task["title"] for task in result["tasks"][1:]) == [
        f"What do the documents say about {town}?" for town in unread
    ]
    assert all(note in script.of("report")[0].text for note in notes)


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


def test_a_run_is_not_done_while_planned_tasks_wait():
    steps = ["Which are the largest clubs?", ("When was Alby founded?", [1])]
    script = Script(
        plan=plan(*steps, criteria=["The answer gives the years of the largest clubs"]),
        execute=["The largest clubs are Alby and Brenn.", "In 1902."],
    )
    result = build_tasks(model=script.model, embeddings=WordEmbeddings()).invoke({"objective": "Club years"})
    assert ([task["status"] for task in result["tasks"]], result["stop_reason"]) == (["done", "done"], "done")


def test_the_report_keeps_a_passage_that_only_a_task_led_to():
    notes = [*(f"Harbour venue offer {number}" for number in range(20)), "Parking costs nine euros"]
    script = Script(plan=plan("What does parking cost?"))
    documents = [{"name": f"note {number}", "text": text} for number, text in enumerate(notes)]
    given = {"objective": "Choose a harbour venue offer", "documents": documents}
    build_tasks(model=script.model, embeddings=WordEmbeddings()).invoke(given)
    assert "Parking costs nine euros" in script.of("report")[0].text
