"""The task loop: what is planned, what runs, and why it ends."""

import pytest
from convener.graphs import TasksOutput, build_tasks
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.runnables import RunnableLambda

from running import (
    executed,
    work,
)
from scripted import USUAL, Script, WordEmbeddings, cut, judged, plan, tasks

NOTHING_NEW = judged()


def statuses(result):
    return [(task["title"], task["status"]) for task in result["tasks"]]


def test_a_trivial_objective_is_done_after_one_task():
    script = Script(
        plan=plan("Add 7 and 5"), execute="12", create=judged("More", met=[1]), report="It is 12 [task 1]."
    )
    result = work(script, objective="What is 7 + 5?")
    assert result.keys() == TasksOutput.__annotations__.keys()
    assert (result["stop_reason"], result["warnings"], result["usage"]["calls"]) == ("done", [], 4)
    assert result["criteria"] == [{"text": "It is answered", "met": True, "evidence": [1]}]
    assert result["tasks"] == [{
        "id": 1, "title": "Add 7 and 5", "status": "done", "parent": None,
        "depends_on": [], "result": "12", "tool_calls": [], "sources": [],
    }]  # fmt: skip
    assert "It is 12 [task 1]." == result["answer"] in result["report"] == result["messages"][-1].text


def test_the_users_first_task_and_criteria_need_no_call():
    script = Script(create=NOTHING_NEW)
    result = work(script, first_task="Book a hall", done_when="A hall is named")
    assert (script.of("plan"), executed(script), result["stop_reason"]) == ([], ["Book a hall"], "exhausted")


def test_endless_tasks_stop_at_the_cap_with_what_is_open():
    result = work(Script(), max_tasks=7)
    assert result["stop_reason"] == "max_tasks"
    assert sum(task["status"] == "done" for task in result["tasks"]) == 7
    assert "## Still open\n\n- It is answered" in result["report"] and "not run" in result["report"]


def test_the_planner_knows_how_many_tasks_are_left():
    script = Script()
    prompts = {"plan": "Plan the work: {{ most }}", "create": "Criteria to judge: {{ left }}"}
    work(script, {"prompts": prompts}, max_tasks=5, parallel=2)
    assert [call.text[-1] for call in [*script.of("plan"), *script.of("create")]] == ["5", "3", "1", "0"]


def test_two_waves_of_repeats_stall_the_run_but_short_answers_do_not():
    script = Script(execute="We should think about it more.")
    assert (work(script, parallel=1)["stop_reason"], len(executed(script))) == ("stalled", 3)
    assert work(Script(execute="Right"), parallel=1, max_tasks=5)["stop_reason"] == "max_tasks"


@pytest.mark.parametrize(
    ("first", "answer", "evidence"),
    [
        ("Book a hall", "Done", []),
        ("Book a hall", "Done", [2, 99]),
        ("Develop a task list", "1. Book", [1]),
        ("Book a hall", "To do: call them", [1]),
    ],
)
def test_a_criterion_needs_finished_work_as_evidence(first, answer, evidence):
    result = work(Script(execute=answer, create=judged(met=evidence)), first_task=first)
    assert (result["criteria"][0]["met"], result["stop_reason"]) == (False, "exhausted")
    assert "stays open" in result["warnings"][0]


def test_repeated_titles_are_recorded_and_not_run():
    script = Script(
        create=[judged("list the risks.", "Execute task: List the risks", "List the costs"), NOTHING_NEW]
    )
    result = work(script, first_task="List the risks")
    assert [task.get("duplicate_of") for task in result["tasks"]] == [None, 1, 1, None]
    assert executed(script) == ["List the risks", "List the costs"]


def test_titles_that_differ_in_a_name_or_number_all_run_however_near():
    class Blind(WordEmbeddings):
        def embed_documents(self, texts):
            return [[1.0, 0.0] for _ in texts]

    titles = ["Summarise chapter 1", "Summarise chapter 2", "Population of Macau", "Population of Malta"]
    result = work(Script(plan=plan(*titles), create=NOTHING_NEW), {"embeddings": Blind()})
    assert statuses(result) == [(title, "done") for title in titles]


@pytest.mark.parametrize(
    "order", ['{"order": [5, 5, 99, 3', "5, 5, 99, 3", "5. Task of 2 days\n3. Task of 4 days"]
)
def test_a_forgetful_ranking_loses_no_task(order):
    titles = ["Alpha", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot"]
    script = Script(
        plan=plan(*titles),
        create=NOTHING_NEW,
        prioritize=[order, {"order": [3]}, {"order": [2]}, {"order": [4]}],
    )
    result = work(script, parallel=1)
    assert executed(script) == ["Alpha", "Echo", "Charlie", "Bravo", "Delta", "Foxtrot"]
    assert [(task["id"], task["title"]) for task in result["tasks"]] == list(enumerate(titles, 1))


@pytest.mark.parametrize("options", [{"prioritize": False, "parallel": 1}, {"parallel": 8}])
def test_no_ranking_is_asked_for_when_it_is_off_or_cannot_matter(options):
    script = Script(create=[None, NOTHING_NEW] + [NOTHING_NEW] * 5)
    work(script, **options)
    assert len(executed(script)) == 5 and not script.of("prioritize")


@pytest.mark.parametrize("reply", ["I'm sorry, but I can't help with that.", "Lovely weather."])
def test_a_refusal_or_an_unreadable_plan_warns_and_is_not_done(reply):
    result = work(Script(plan=reply, create=reply))
    assert (statuses(result), result["stop_reason"]) == ([("Plan the launch", "done")], "exhausted")
    assert "no plan" in result["warnings"][0] and "not judged" in result["warnings"][-1]


@pytest.mark.parametrize(
    ("titles", "warning"),
    [
        ([("Alpha", [1])], "itself"),
        ([("Alpha", [42])], "unknown task 42"),
        ([("Alpha", [2]), ("Bravo", [3]), ("Charlie", [1])], "each other"),
        (["Doomed", ("Bravo", [1])], "without the result of task 1"),
    ],
)
def test_impossible_dependencies_never_hang(titles, warning):
    script = Script(
        plan=plan(*titles), create=NOTHING_NEW, execute=lambda call: "" if call.task == "Doomed" else None
    )
    result = work(script)
    assert all(task["status"] != "pending" for task in result["tasks"])
    assert any(warning in text for text in result["warnings"])


def test_a_dependency_follows_the_models_own_numbers_and_a_duplicate():
    proposed = {"tasks": tasks("Start", ("Bravo", [10]), ("Charlie", [11]), first=10)}
    script = Script(create=[proposed] + [NOTHING_NEW] * 2, execute=lambda call: f"Finding of {call.task}")
    result = work(script, first_task="Start", context_size=0)
    assert [task["depends_on"] for task in result["tasks"]] == [[], [], [1], [3]]
    assert (
        "Finding of Bravo" in script.of("execute")[-1].text
        and "Finding of Start" not in script.of("execute")[-1].text
    )


@pytest.mark.parametrize("failure", ["", RuntimeError("boom"), ConnectionError("reset")])
def test_one_task_fails_for_good_and_the_others_are_kept(failure):
    script = Script(
        plan=plan("Alpha", "Doomed", "Charlie"),
        create=NOTHING_NEW,
        execute=lambda c: failure if c.task == "Doomed" else None,
    )
    result = work(script)
    assert statuses(result) == [("Alpha", "done"), ("Doomed", "failed"), ("Charlie", "done")]
    assert "Doomed (task 2 failed" in result["report"]


def test_a_run_outlasts_the_step_limit_of_a_runnable_around_it():
    graph = build_tasks(model=Script().model, embeddings=WordEmbeddings())
    assert (
        RunnableLambda(lambda given: graph.invoke(given)).invoke({"objective": "Launch", "parallel": 1})[
            "stop_reason"
        ]
        == "max_tasks"
    )


@pytest.mark.parametrize("limit", [3, 7, 8, 9, 10, 11, 25])
def test_under_a_tighter_step_limit_it_reports_in_time(limit):
    graph = build_tasks(model=Script().model, embeddings=WordEmbeddings())
    result = graph.invoke({"objective": "Launch", "max_tasks": 99}, {"recursion_limit": limit})
    assert result["stop_reason"] == "step_limit" and result["report"]


IDS = st.lists(st.integers(-1, 12), max_size=3)
TITLES = st.sampled_from(["Alpha", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot", "Golf"]) | st.text(
    max_size=12
)
REPLIES = st.text(max_size=40) | st.text(max_size=20).map(cut) | st.fixed_dictionaries({
    "criteria": st.lists(TITLES | st.fixed_dictionaries({"criterion": st.integers(0, 3), "met": st.booleans(), "evidence": IDS}), max_size=3),
    "tasks": st.lists(st.fixed_dictionaries({"id": st.none() | st.integers(0, 12), "title": TITLES, "depends_on": IDS}), max_size=5),
    "order": IDS,
})  # fmt: skip


@settings(max_examples=80)
@given(replies=st.lists(REPLIES, min_size=1, max_size=6), parallel=st.integers(1, 4))
def test_whatever_the_model_replies_the_loop_ends_in_order_and_loses_no_task(replies, parallel):
    script = Script(
        **dict.fromkeys(USUAL.keys() - {"report"}, lambda call: replies[len(call.text) % len(replies)] or "?")
    )
    graph = build_tasks(model=script.model, embeddings=WordEmbeddings())
    accepted, finished = {}, []
    for mode, event in graph.stream(
        {"objective": "Launch", "parallel": parallel, "max_tasks": 8}, stream_mode=["custom", "values"]
    ):
        if mode == "values":
            result = event
        elif event["event"] == "board":
            accepted |= {task["id"]: task for task in event["tasks"]}
        elif event["event"] == "started":
            assert set(accepted[event["task"]]["depends_on"]) <= set(finished)
        elif event["event"] == "result":
            finished.append(event["task"]["id"])
    assert [(task["id"], task["title"]) for task in result["tasks"]] == [
        (at, task["title"]) for at, task in sorted(accepted.items())
    ]
    assert sorted(finished) == [
        task["id"] for task in result["tasks"] if task["status"] in ("done", "failed")
    ]
    assert len(finished) <= 8 and result["report"]


CONTRACTS = [
    {"name": f"{n}.md", "text": f"Contract {n}.\n" + "The rent is due monthly.\n" * 300} for n in "abcd"
]


def test_a_plan_with_no_task_goes_to_the_writer_who_shares_the_planners_prefix():
    script, embeddings = Script(plan={"tasks": []}, report="Take a [a.md, line 1]."), WordEmbeddings()
    result = work(script, {"embeddings": embeddings}, documents=CONTRACTS)
    assert [call.kind for call in script.calls][:2] == ["plan", "report"] and len(script.calls) <= 3
    assert (result["stop_reason"], result["coverage"]["read"], embeddings.texts) == ("done", 4, [])
    planner, writer = script.calls[:2]
    assert planner.body["tools"] == writer.body["tools"] and "response_format" not in planner.body
    assert writer.text.startswith(planner.text[: planner.text.rindex("due monthly")])


@pytest.mark.parametrize("wish", [{"first_task": "Read"}, {"done_when": "It is read"}, {"memory": "shared"}])
def test_what_a_user_asks_of_tasks_still_means_tasks(wish):
    script = Script(plan={"criteria": ["It is read"], "tasks": []}, create=NOTHING_NEW)
    work(script, **wish)
    assert len(executed(script)) == 1


def test_nothing_is_embedded_before_the_users_first_task_runs():
    embeddings = WordEmbeddings()
    script = Script(execute=lambda call: f"{len(embeddings.texts)} so far", create=NOTHING_NEW)
    result = work(script, {"embeddings": embeddings}, first_task="Book a hall", done_when="A hall is named")
    assert result["tasks"][0]["result"] == "0 so far"
