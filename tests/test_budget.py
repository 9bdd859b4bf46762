import math
import os
import re
from contextlib import suppress

import pytest
from convener.graphs import Caps, RunError, build_panel, build_tasks
from convener.services.budget import METER, Account, Amount, Meter, OutOfBudget
from convener.services.llm import Chat
from convener.services.settings import Settings
from convener.state.internals import Log
from convener.state.usage import tokens
from convener.state.usage import usage as used
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from scripted import USUAL, Script, WordEmbeddings
from scripted_server import Break, Refuse, Server
from standins import Anthropic, Gemini
from workloads import LONGEST, PANEL, TASKS, WORKLOADS, Workload, documents, lifelike

PRICED = {"models": ["gpt-4o-mini"]}  # $0.15 and $0.60 a million tokens
LONG = {"panel": ["panel", "Rents", "--min-turns", 12], "tasks": ["tasks", "Launch", "--max-tasks", 20]}
WANTS_MORE = {"panel": LONGEST, "tasks": TASKS | {"max_tasks": 40}}
THREAD = {"configurable": {"thread_id": "1"}}


def dollars(server):
    return sum(call.sent * 0.15 + call.received * 0.6 for call in server.served) / 1e6


@pytest.mark.parametrize("kind", LONG)
def test_an_estimate_calls_no_model_and_bounds_the_run(serve, cli, kind):
    server = serve(lifelike(), **PRICED)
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
    assert 0.5 < tokens(estimate["expected"]) / tokens(usage) < 1.5
    assert estimate["ceiling"]["input_tokens"] <= 5 * estimate["expected"]["input_tokens"]


@pytest.mark.parametrize(
    ("kind", "workload"),
    [("panel", "a model that thinks unannounced"), ("tasks", "an answer of 6,000 words")],
)
def test_the_default_ceiling_starves_no_dear_run(kind, workload):
    given = {"panel": PANEL | {"max_turns": 3}, "tasks": TASKS | {"max_tasks": 3}}[kind]
    _, result, _ = WORKLOADS[workload].run(kind, given)
    assert result["stop_reason"].startswith("max_") and "budget" not in " ".join(result["warnings"])


@pytest.mark.parametrize("kind", WANTS_MORE)
@pytest.mark.parametrize(("cap", "least_share"), [(9_500, 0.5), (10_300, 0.5), (30_000, 0.6)])
def test_a_run_that_wants_more_uses_most_of_its_cap_and_ends_in_a_whole_answer(kind, cap, least_share):
    _, result, server = Workload().run(kind, WANTS_MORE[kind] | {"token_budget": cap})
    assert result["stop_reason"] == "budget" and least_share * cap <= server.tokens <= cap
    assert result["answer"] == server.served[-1].reply and not server.served[-1].cut


def test_the_estimate_under_a_cap_expects_fewer_calls_and_less_cost(serve, cli):
    serve(**PRICED)
    whole, capped = (
        cli("panel", "Rents?", "--estimate", "--json", *cap).json["expected"]
        for cap in ([], ["--token-budget", 10_000])
    )
    assert capped["calls"] < whole["calls"] / 2 and capped["cost"] < whole["cost"] / 5


def test_an_answer_that_the_cap_cannot_pay_for_is_asked_for_shorter():
    _, result, server = WORKLOADS["an answer of 6,000 words"].run("tasks", TASKS | {"token_budget": 20_000})
    words = re.search(r"about ([\d,]+) words, not 6,000", " ".join(result["warnings"]))[1]
    assert f"about {words} words" in server.served[-1].text and not server.script.of("part")


def test_documents_that_a_cap_cannot_pay_for_are_searched():
    given = TASKS | {"documents": documents(60_000), "token_budget": 30_000}
    _, _, server = Workload().run("tasks", given)
    assert len(server.script.of("execute")) > 3 and "too long to show" in server.served[0].text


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
    assert result["stop_reason"] != "budget" and "gives no token counts" in result["warnings"][0]


@pytest.mark.parametrize("kind", LONG)
def test_the_count_survives_a_resume_under_a_higher_budget(serve, cli, kind):
    server = serve(lifelike())
    first = cli(*LONG[kind], "--token-budget", 20_000, "--json").json
    assert first["stop_reason"] == "budget" and 8_000 < server.tokens <= 20_000
    assert cli("resume", "last", "--token-budget", 15_000).status == 2
    second = cli("resume", "last", "--token-budget", 40_000, "--json").json
    assert 20_000 < tokens(second["usage"]) == server.tokens <= 40_000


def test_what_a_failed_step_spent_is_counted_and_not_spent_again():
    script = Script(persona=[None, RuntimeError("boom")])
    panel = build_panel(model=script.model, checkpointer=InMemorySaver())
    with pytest.raises(RunError):
        panel.invoke({"topic": "Rents", "guests": ["Ana", "Ben"], "max_turns": 1, "purpose": "show"}, THREAD)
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


def a_token_a_korean_byte(text):
    """The worst that a tokenizer does."""
    return len(text.encode()) - len(text.encode("ascii", "ignore")) * 3 // 4


@settings(max_examples=12)
@given(
    kind=st.sampled_from(["panel", "tasks"]),
    caps=st.sampled_from([{}, {"max_cost": 0.08}])
    | st.fixed_dictionaries({"token_budget": st.integers(14_000, 60_000)}),
    other=st.sampled_from([None, Anthropic, Gemini]),
    counts=st.booleans(),
    korean=st.booleans(),
    wide=st.booleans(),
    moods=st.lists(
        st.sampled_from(["usual", "usual", "endless", "garbled", "korean", "cut", "busy"]),
        min_size=1,
        max_size=5,
    ),
)
def test_the_servers_count_never_passes_a_cap(kind, caps, other, counts, korean, wide, moods):
    lost, usual = [], lifelike(korean=korean)

    def reply(call):
        mood = moods[len(script.calls) % len(moods)]
        if mood in ("cut", "busy") and sum(each.text == call.text for each in script.calls) < 3:
            is_cut = mood == "cut" and "key" in call.body  # only the plain server breaks a reply off
            lost.append(a_token_a_korean_byte(call.text) * is_cut)
            return Break("cut") if is_cut else Refuse(500)
        odd = {"endless": f"{call.words(3000)}.", "garbled": "{[", "korean": "가나다라 마바사. " * 500}
        return odd.get(mood) or usual(call.text, call.body)

    subject = "임대료를 올려야 할까요?" if korean else "Rents"
    given = {
        "panel": {"topic": subject, "max_turns": 4}
        | ({"selection": "bid", "options": PANEL["options"]} if wide else {}),
        "tasks": {"objective": subject, "max_tasks": 6, "parallel": 8 if wide else 2},
    }[kind] | caps
    script = Script(**dict.fromkeys(USUAL, reply))
    with Server(script, usage=counts, **PRICED) as first, (other or Gemini)(script) as second:
        first.count_input = second.count_input = a_token_a_korean_byte
        os.environ |= first.env | second.env
        roles = {"panel": ["guests"], "tasks": ["worker"]}[kind] * bool(other)
        build = build_panel if kind == "panel" else build_tasks
        graph = build(models=dict.fromkeys(roles, second.model), checkpointer=InMemorySaver())
        for attempt in (given, None, None, None):  # a run that fails is resumed
            with suppress(RunError):
                assert graph.invoke(attempt, THREAD)["answer"]
                break
        usage = Meter().open(Log.of_thread(graph.checkpointer, "1", METER)).usage
    price = Chat(second.model, Settings.read()).price
    paid = sum(
        price.of(c.sent, c.received, cache_read=c.read, cache_written=c.written) for c in second.served
    )
    assert first.tokens + second.tokens + sum(lost) <= tokens(usage) <= caps.get("token_budget", math.inf)
    assert dollars(first) + paid <= usage["cost"] + 1e-9 <= caps.get("max_cost", math.inf)


class Death(BaseException):
    """The call is never settled."""


@settings(max_examples=25)
@given(
    cap=st.integers(500, 3_000),
    workers=st.lists(
        st.lists(st.tuples(st.integers(1, 400), st.floats(0, 1), st.booleans()), max_size=12), max_size=6
    ),
)
def test_no_mix_of_parallel_calls_and_kills_passes_a_cap(cap, workers):
    saver, served = InMemorySaver(), []

    def process(calls):
        meter = Meter().open(Log.of_thread(saver, "1", METER))
        account = Account(meter=meter, limit=Amount(cap))

        def call(planned):
            most, share, is_killed = planned
            with suppress(OutOfBudget, Death), account.reserve("m", used(1, most)) as settle:
                served.append(int(most * share))
                if is_killed:
                    raise Death
                settle(used(1, int(most * share)))

        account.each(call, calls)

    for calls in workers:
        process(calls)
    assert sum(served) <= tokens(Meter().open(Log.of_thread(saver, "1", METER)).usage) <= cap


def test_a_run_that_runs_away_stops_at_its_ceiling():
    estimate, result, server = Workload(script={"words": 0, "execute": lambda call: call.words(9_000)}).run(
        "tasks", TASKS
    )
    assert result["stop_reason"] == "budget" and server.tokens <= tokens(estimate["ceiling"])


def test_a_run_that_moves_to_another_model_is_priced_anew(serve, cli):
    serve(Script(speak=[Refuse(401)]), **PRICED)
    assert cli("panel", "Rents", "--max-turns", 3, "--max-cost", 1).status == 1
    assert "price of unheard-of is not known" in cli("resume", "last", "--model", "unheard-of").err
    result = cli("resume", "last", "--model", "gpt-4o", "--json").json
    assert (result["stop_reason"], result["warnings"]) == ("max_turns", [])
