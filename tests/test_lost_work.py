"""No follow-up, cap, Stop or fault takes an answer away, or passes for a finished run."""

import json
import threading
from pathlib import Path

import pytest
from convener import runs
from convener.graphs import RunError
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from running import THREAD, executed, tasks_on
from scripted import USUAL, Script, judged, plan
from scripted_server import Break, Refuse

KINDS = pytest.mark.parametrize("kind", ["panel", "tasks"])
SHORT = {
    "panel": ["panel", "Lend?", "--guest", "Ana", "--max-turns"],
    "tasks": ["tasks", "Lend?", "--max-tasks"],
}
FALSE = "The deposit is 50 euros [rules.md, line 1]."


def writing(*answers, **more):
    return Script(brief=[*answers], report=[*answers], **more)


@KINDS
def test_a_follow_up_leaves_the_first_answer_its_flags_quotes_and_sources(serve, cli, kind):
    serve(writing(FALSE, "Yes, lend them."))
    Path("rules.md").write_text("The deposit is 20 euros.")
    first = cli(*SHORT[kind], 1, "--docs", "rules.md", "--json").json
    (earlier,) = cli("resume", "last", "--say", "Really?", "--json").json["earlier"]
    assert earlier["claims"] == first["claims"] and first["claims"][0]["status"] == "unsupported"
    assert earlier["sources"] == [{"name": "rules.md", "places": ["line 1"]}]
    for shown in (cli("show", "last"), *(cli("export", "last", "--format", form) for form in ("md", "html"))):
        assert "The deposit is 20 euros." in shown.out and "unsupported" in shown.out.lower()


@KINDS
@pytest.mark.parametrize("how", ["a higher cap", "a follow-up"])
def test_an_answer_stays_until_the_next_one_is_finished(serve, cli, kind, how):
    serve(writing("Lend them.", Refuse(401), "Sell them."))
    cli(*SHORT[kind], 1)
    failed = cli(
        "resume", "last", *([SHORT[kind][-1], 2] if how == "a higher cap" else ["--say", "Why?"]), "--json"
    )
    assert (failed.status, failed.json["answer"], failed.json["earlier"]) == (1, "Lend them.", [])
    assert "Lend them." in cli("export", "last", "--format", "md").out
    result = cli("resume", "last", "--json").json
    assert (result["answer"], [each["answer"] for each in result["earlier"]]) == (
        "Sell them.",
        ["Lend them."],
    )


def stopped(begin, blocked):
    blocked.clear()
    job = begin()
    assert blocked.wait(60)
    job.cancel()
    return job.wait()


def test_a_stop_after_a_higher_cap_leaves_the_answer(serve, cli):
    blocked = threading.Event()
    serve(writing("Lend them.", speak=[None, lambda call: blocked.set() or Break("hang")]))
    cli(*SHORT["panel"], 1)
    saved = stopped(lambda: runs.resume("last", runs.Options(), caps={"max_turns": 2}), blocked)
    assert (saved.run.status, saved.document["answer"]) == ("interrupted", "Lend them.")


@KINDS
def test_warnings_belong_to_their_answer(serve, cli, kind):
    serve(writing("", "", "Lend them."))
    (warning,) = cli(*SHORT[kind], 1, "--json").json["warnings"]
    result = cli("resume", "last", SHORT[kind][-1], 2, "--json").json
    assert "The model wrote none" in warning
    assert (result["warnings"], result["earlier"][0]["warnings"]) == ([], [warning])


@KINDS
def test_a_server_that_gives_only_empty_replies_fails_soon_and_spares_the_output(serve, cli, kind):
    server = serve(Script(**dict.fromkeys(USUAL, "")))
    Path("memo.md").write_text("Mine.")
    outcome = cli(kind, "Lend?", "--output", "memo.md")
    assert (outcome.status, Path("memo.md").read_text()) == (1, "Mine.")
    assert "only empty replies" in outcome.err and len(server.requests) < 12
    server.script = Script()
    assert cli("resume", "last", "--json").json["status"] == "finished"


@KINDS
def test_connections_that_drop_cost_nothing_and_the_run_resumes(serve, cli, kind):
    def drop(body):
        raise Break("drop")

    server = serve(gate=drop)
    failed = cli(*SHORT[kind], 1, "--token-budget", 30_000, "--json")
    assert (failed.status, failed.json["usage"]["calls"]) == (1, 0) and "keeps failing" in failed.err
    server.gate = None
    assert cli("resume", "last", "--json").json["stop_reason"].startswith("max_")


def test_stops_that_use_up_the_cap_are_named_and_the_run_resumes_under_a_higher_one(serve, cli):
    blocked, all_there = threading.Event(), threading.Barrier(4, timeout=60)

    def hang(call):
        all_there.wait()
        blocked.set()
        return Break("hang")

    server = serve(Script(plan=plan("Alpha", "Bravo", "Charlie", "Delta"), execute=[hang] * 4))
    request = runs.Request("tasks", {"objective": "Launch", "token_budget": 30_000, "max_tasks": 4})
    saved = stopped(lambda: runs.start(request, runs.Options()), blocked)
    assert saved.run.status == "interrupted" and saved.usage["estimated"]
    server.script.replies["execute"] = Break("cut")
    failed = cli("resume", "last", "--json")
    assert (failed.status, failed.json["answer"]) == (1, None) and "stopped or broke off" in failed.json[
        "error"
    ]
    assert "--token-budget 60000" in failed.err
    del server.script.replies["execute"]
    assert cli("resume", "last", "--token-budget", 60_000, "--json").json["stop_reason"] == "max_tasks"


def test_the_default_ceiling_forgives_a_resume_what_broke_off(serve, cli):
    server = serve(Script(speak=Break("cut")))
    command = [*SHORT["panel"], 1, "--json"]
    assert [cli(*command).status, *(cli("resume", "last").status for _ in range(3))] == [1] * 4
    server.script = Script()
    assert cli("resume", "last", "--json").json["stop_reason"] == "max_turns"


def test_tasks_that_are_throttled_are_waited_out_and_none_fails(serve, cli):
    serve(Script(execute=[Refuse(429, "Rate limit reached on tokens per min")] * 10))
    result = cli("tasks", "Launch", "--max-tasks", 2, "--json").json
    assert [task["status"] for task in result["tasks"][:2]] == ["done", "done"]


def test_a_task_that_failed_can_run_again():
    script = Script(plan=plan("Alpha"), execute=["", ""], create=[judged("Alpha"), judged(met=[2])])
    result = tasks_on(script).invoke({"objective": "Launch"})
    assert [task["status"] for task in result["tasks"]] == ["failed", "done"]


def reviewed(script, *answers, **given):
    graph = tasks_on(script, checkpointer=InMemorySaver())
    results = [graph.invoke({"objective": "Launch", "review": True, **given}, THREAD)]
    answers = iter(answers)
    while "__interrupt__" in results[-1]:
        results.append(graph.invoke(Command(resume=next(answers, "ok")), THREAD))
    return results


@pytest.mark.parametrize("max_tasks", [1, 12])
def test_what_a_person_adds_runs_though_the_criteria_are_met(max_tasks):
    script = Script(plan=plan("Alpha", "Bravo"), create=judged(met=[1]))
    *_, result = reviewed(script, "add Mine; add Also mine; order 1", parallel=1, max_tasks=max_tasks)
    assert (executed(script), result["stop_reason"]) == (["Alpha", "Mine", "Also mine"], "done")


@pytest.mark.parametrize(("needs", "order"), [([], "DEAC"), ([4], "DEAC"), ([3], "DACE")])
def test_a_persons_order_holds_and_a_task_that_must_wait_says_for_which(needs, order):
    titles = ["Alpha", "Bravo", "Charlie", "Delta", ("Echo", needs)]
    script = Script(plan=plan(*titles), create=judged(), prioritize={"order": [2, 3, 1, 5, 4]})
    first, *_, result = reviewed(script, "order 4, 5, 1, 3", parallel=1)
    assert "".join(title[0] for title in executed(script)) == f"{order}B"
    waits = f"Task 5 waits for the result of task {needs and needs[0]}."
    assert (waits in first["__interrupt__"][0].value["prompt"]) == bool(needs)
    assert (waits in " ".join(result["warnings"])) == (needs == [3])


def test_no_task_of_a_wave_overtakes_one_that_a_person_put_first():
    script = Script(plan=plan("Alpha", "Bravo", "Charlie", "Delta", ("Echo", [4])), create=judged())
    _, second, *_ = reviewed(script, "order 4, 5, 1, 3")
    assert (
        executed(script)[0] == "Delta"
        and "The next wave is 5, 1, 3, 2." in second["__interrupt__"][0].value["prompt"]
    )


def test_open_criteria_are_said_to_leave_the_objective_unmet(serve, cli):
    serve(Script(plan=plan("Alpha", criteria=[*"ABCD"]), create=judged()))
    assert "The objective was not met: 4 of its 4 criteria stayed open." in cli("tasks", "Launch").out


def test_the_estimate_says_how_little_of_a_run_a_cap_buys(serve, cli):
    server = serve(models=["gpt-4o"])
    command = ["panel", "Rents?", "--min-turns", 12]
    whole = cli(*command, "--estimate", "--json").json["expected"]
    command += ["--max-cost", round(whole["cost"] / 5, 4)]
    estimate = cli(*command, "--estimate", "--json").json
    assert (
        f"about {estimate['expected']['calls']} of the {whole['calls']} calls"
        in cli(*command, "--estimate").out
    )
    assert cli(*command, "--json").json["stop_reason"] == "budget"
    assert 0.6 < estimate["expected"]["calls"] / len(server.served) < 1.4


def test_a_run_with_nothing_to_show_has_failed():
    with pytest.raises(RunError, match="no other work to show"):
        tasks_on(Script(execute="I cannot assist with that.", report="")).invoke(
            {"objective": "Launch", "max_tasks": 1}
        )


def test_no_export_gives_a_reason_that_may_quote_private_notes(serve, cli):
    serve(
        Script(
            vote=lambda call: {
                "reason": "The code is K-47.",
                "option": "Up" if "[turn 2]" in call.text else "Down",
            }
        )
    )
    given = {
        "topic": "Rents?",
        "options": ["Up", "Down"],
        "guests": [{"name": "Ana", "notes": ["The code is K-47."]}],
    }
    Path("panel.json").write_text(json.dumps(given))
    cli("panel", "--file", "panel.json", "--max-turns", 1)
    cli("resume", "last", "--say", "Why?")
    assert not [
        form for form in ("json", "md", "html") if "K-47" in cli("export", "last", "--format", form).out
    ]
    assert "The code is K-47." in cli("export", "last", "--format", "md", "--with-notes").out
