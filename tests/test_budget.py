import os
import re

import pytest
from convener.graphs import Caps, RunError, build_panel, build_tasks
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from scripted import USUAL, Script, WordEmbeddings
from scripted_server import Break, Refuse, Server

PRICED = {"models": ["gpt-4o-mini"]}  # $0.15 and $0.60 a million tokens
LONG = {"panel": ["panel", "Rents", "--min-turns", 30], "tasks": ["tasks", "Launch", "--max-tasks", 40]}
THREAD = {"configurable": {"thread_id": "1"}}


def tokens(usage):
    return usage["input_tokens"] + usage["output_tokens"] + usage["embedding_tokens"]


def dollars(server):
    return sum(call.sent * 0.15 + call.received * 0.6 for call in server.served) / 1e6


@pytest.mark.parametrize("kind", LONG)
def test_an_estimate_calls_no_model_and_bounds_the_run(serve, cli, kind):
    server = serve(Script(execute=lambda call: f"{call.words(240)}."), **PRICED)  # a result of usual length
    estimate = cli(*LONG[kind], "--estimate", "--json").json
    assert (server.requests, server.embedded, cli("runs", "--json").json) == ([], [], [])
    result = cli(*LONG[kind], "--json").json
    usage = result["usage"]
    assert result["stop_reason"] != "budget"
    assert (tokens(usage), usage["calls"], usage["estimated"]) == (server.tokens, len(server.served), False)
    assert usage["cost"] == pytest.approx(dollars(server) + usage["embedding_tokens"] * 0.02 / 1e6)
    assert all(
        usage[key] <= estimate["ceiling"][key] for key in ("calls", "input_tokens", "output_tokens", "cost")
    )
    assert 0.3 < tokens(estimate["expected"]) / tokens(usage) < 2


@pytest.mark.parametrize("kind", LONG)
@pytest.mark.parametrize(("flag", "tiny"), [("--token-budget", 100), ("--max-cost", 0.00001)])
def test_a_budget_too_small_is_refused_with_the_least_that_does(serve, cli, kind, flag, tiny):
    server = serve(**PRICED)
    refused = cli(*LONG[kind], flag, tiny)
    assert (refused.status, server.requests, cli("runs", "--json").json) == (2, [], [])
    least = re.search(r"at least ([\d.]*\d)", refused.err)[1]
    result = cli(*LONG[kind], flag, least, "--json").json
    assert result["stop_reason"] == "budget"
    assert (server.tokens if flag == "--token-budget" else dollars(server)) <= float(least)
    assert server.script.of("speak") + server.script.of("execute")
    assert server.script.of("brief") + server.script.of("report")


def test_a_dollar_cap_needs_a_price(serve, cli):
    serve()
    outcome = cli("panel", "Rents", "--max-cost", 1)
    assert outcome.status == 2 and "test-model" in outcome.err and "--token-budget" in outcome.err
    assert cli("panel", "Rents", "--max-turns", 1, "--json").json["usage"]["cost"] is None


@pytest.mark.parametrize("kind", LONG)
def test_a_server_without_counts_gets_a_safe_estimate(serve, cli, kind):
    server = serve(usage=False)
    result = cli(*LONG[kind], "--json").json
    assert result["usage"]["estimated"] and tokens(result["usage"]) >= server.tokens
    assert result["stop_reason"] != "budget"


@pytest.mark.parametrize("kind", LONG)
def test_the_count_survives_a_resume_under_a_higher_budget(serve, cli, kind):
    server = serve()
    first = cli(*LONG[kind], "--token-budget", 20_000, "--json").json
    assert first["stop_reason"] == "budget" and 8_000 < server.tokens <= 20_000
    assert cli("resume", "last", "--token-budget", 15_000).status == 2
    second = cli("resume", "last", "--token-budget", 40_000, "--json").json
    assert 20_000 < tokens(second["usage"]) == server.tokens <= 40_000


def test_what_a_failed_step_spent_is_counted_and_not_spent_again():
    script = Script(persona=[None, None, RuntimeError("boom")])
    panel = build_panel(model=script.model, checkpointer=InMemorySaver())
    with pytest.raises(RunError):
        panel.invoke({"topic": "Rents", "guests": ["Ana", "Ben"], "max_turns": 1}, THREAD)
    result = panel.invoke(None, THREAD)
    assert (len(script.of("persona")), result["usage"]["calls"]) == (4, len(script.calls) - 1)


def test_input_cannot_raise_an_operators_caps():
    script = Script()
    graph = build_tasks(
        model=script.model, embeddings=WordEmbeddings(), caps=Caps(max_tasks=3), checkpointer=InMemorySaver()
    )
    graph.invoke({"objective": "Launch", "max_tasks": 99, "review": True}, THREAD)
    result = graph.invoke(Command(resume="ok", update={"setup": {"max_tasks": 99, "review": False}}), THREAD)
    assert len(script.of("execute")) == 3 and "lowered from 99 to 3" in result["warnings"][0]
    panel = build_panel(model=script.model, caps=Caps(token_budget=15_000))
    assert tokens(panel.invoke({"topic": "Rents", "min_turns": 50})["usage"]) <= 15_000


@settings(max_examples=30)
@given(
    kind=st.sampled_from(["panel", "tasks"]),
    cap=st.none() | st.integers(16_000, 40_000),
    counts=st.booleans(),
    wide=st.booleans(),
    moods=st.lists(
        st.sampled_from(["usual", "usual", "endless", "garbled", "korean", "cut", "busy"]),
        min_size=1,
        max_size=5,
    ),
)
def test_the_servers_count_never_passes_the_cap_or_the_ceiling(cli, kind, cap, counts, wide, moods):
    lost = []

    def reply(call):
        mood = moods[len(server.requests) % len(moods)]
        if mood in ("cut", "busy") and sum(other.text == call.text for other in server.script.calls) < 3:
            lost.append(len(call.text) // 4 * (mood == "cut"))
            return Break("cut") if mood == "cut" else Refuse(500)
        return {"endless": f"{call.words(3000)}.", "garbled": "{[", "korean": "가나다라 마바사. " * 500}.get(
            mood
        )

    width = {
        "panel": ["--selection", "bid", "--option", "Up", "--option", "Down"],
        "tasks": ["--parallel", 8],
    }[kind] * wide
    command = [
        kind,
        "Rents",
        "--max-turns" if kind == "panel" else "--max-tasks",
        6,
        *width,
        *["--token-budget", cap] * bool(cap),
        "--json",
    ]
    with Server(Script(**dict.fromkeys(USUAL, reply)), usage=counts) as server:
        os.environ |= server.env
        ceiling = tokens(cli(*command, "--estimate").json["ceiling"])
        result = cli(*command).json
    assert server.tokens + sum(lost) <= tokens(result["usage"]) <= ceiling <= (cap or ceiling)
    assert result["status"] == "finished" and (result.get("brief") or result.get("report"))


def test_a_run_that_moves_to_another_model_is_priced_anew(serve, cli):
    serve(Script(speak=[Refuse(401)]), **PRICED)
    assert cli("panel", "Rents", "--max-turns", 3, "--max-cost", 1).status == 1
    assert "price of unheard-of is not known" in cli("resume", "last", "--model", "unheard-of").err
    result = cli("resume", "last", "--model", "gpt-4o", "--json").json
    assert (result["stop_reason"], result["warnings"]) == ("max_turns", [])
