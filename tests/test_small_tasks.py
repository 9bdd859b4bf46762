"""The simpler work that a small model gets in the task loop, and the checks that code puts around it."""

import pytest
from convener.graphs import build_tasks

from running import (
    work,
)
from scripted import Script, WordEmbeddings, cut, plan

pytestmark = pytest.mark.usefixtures("small")

# Too long to show whole, so that each task gets only its own passages.
PADDING = [
    {
        "name": f"minutes {day}",
        "text": "\n\n".join(f"Item {day}.{number} was put off." for number in range(50)),
    }
    for day in range(60)
]


def as_documents(notes):
    return [*({"name": f"note {number}", "text": text} for number, text in enumerate(notes)), *PADDING]


@pytest.mark.parametrize("joined", [False, True])
def test_each_name_that_the_documents_say_more_about_gets_a_task(joined):
    towns = [
        f"{name} of the Vale" if joined else name
        for name in ("Alby", "Brenn", "Corve", "Dunmow", "Eske", "Frome")
    ]
    notes = [
        f"The member towns are {', '.join(towns)}.",
        *(f"{town} has a mayor. {'It lies low. ' * 50}" for town in towns),
    ]
    script = Script(plan=plan("Which are the member towns?"), execute=[notes[0]])
    result = work(script, objective="Which member towns have a mayor?", documents=as_documents(notes))
    unread = [town for town in towns if f"{town} has" not in script.of("execute")[0].text]
    assert unread and sorted(task["title"] for task in result["tasks"][1:]) == [
        f"What do the documents say about {town}?" for town in unread
    ]
    assert all(f"{town} has a mayor." in script.of("report")[0].text for town in towns)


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
    assert any("may stay open though" in warning for warning in result["warnings"]) == (check == "no")
    assert "tonight.\nThe shopping list is rice, leeks and butter. [task 3]" in result["report"]


def test_white_space_before_a_verdict_is_not_taken_for_thinking(serve, cli):
    def padded(call):
        return '"no"' if call.body["max_tokens"] > 66 else cut(" \t" * 6)

    script = Script(
        plan=plan("What is the menu?", criteria=["The answer gives the menu"]),
        execute="The menu is soup and risotto.",
        next_tasks={"tasks": ["Which wine goes with it?"]},
        check=padded,
    )
    serve(script)
    result = cli("tasks", "Plan a dinner", "--max-tasks", 2, "--json").json
    assert script.of("check") and not [warning for warning in result["warnings"] if "reasoning" in warning]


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
    work(script, objective="Choose a harbour venue offer", documents=as_documents(notes))
    assert "Parking costs nine euros" in script.of("report")[0].text


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        (cut("Book the hall. Book the hall. Book the hall. Book th"), "Book the hall."),
        (cut("```\nbeep()\nsleep(1)\nbeep()\nsle"), "```\nbeep()\nsleep(1)\nbeep()\nsle"),
        (cut("We need:\nrice, oil, salt, oil, sa"), "We need:\nrice, oil, salt"),
        ("Yes. No. Yes.", "Yes. No. Yes."),
    ],
)
def test_only_prose_that_is_cut_off_loses_its_loop(reply, kept):
    assert work(Script(execute=reply), max_tasks=1)["tasks"][0]["result"] == kept
