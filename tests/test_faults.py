"""Each fault arrives through real HTTP on loopback."""

import os
import socket
import time

import pytest
from convener.graphs import RunError, build_panel, build_tasks
from langchain_core.messages import AIMessage
from langgraph.checkpoint.sqlite import SqliteSaver

from scripted import Script, count, cut, plan
from scripted_server import Break, Ollama, Refuse

PANEL = ["panel", "Rents", "--guest", "Ana", "--guest", "Ben", "--max-turns", 2, "--json"]
TASKS = ["tasks", "Launch", "--max-tasks", 4, "--json"]


def guest_texts(document):
    return [turn["text"] for turn in document["transcript"] if turn["kind"] == "guest"]


@pytest.mark.parametrize(
    ("fault", "billed"),
    [
        (Refuse(500), False),
        (Refuse(503, headers={}), False),
        (Break("drop"), False),
        (Break("cut"), True),
        (Break("hang"), True),
        (Refuse(200), True),
    ],
    ids=str,
)
def test_five_transient_faults_in_a_row_are_survived_in_sight(serve, cli, fault, billed):
    server = serve(Script(speak=[fault] * 5 + ["Whole at last."]))
    if fault == Break("hang"):
        os.environ["CONVENER_TIMEOUT"] = "1"
    outcome = cli(*PANEL)
    assert (outcome.status, guest_texts(outcome.json)[0]) == (0, "Whole at last.")
    assert "(5 of 5)" in outcome.err
    usage = outcome.json["usage"]
    assert (usage["calls"], usage["estimated"]) == (len(server.served) + 5 * billed, billed)


def test_retry_after_is_waited_for_and_a_long_one_stops_the_run(serve, cli):
    times = []

    def busy(seconds):
        return lambda call: times.append(time.monotonic()) or Refuse(429, headers={"Retry-After": seconds})

    serve(Script(speak=[busy("1"), busy("3600")]))
    outcome = cli(*PANEL)
    assert times[1] - times[0] >= 1
    assert outcome.status == 1 and "Wait 3600 s" in outcome.err


@pytest.mark.parametrize("command", [PANEL, TASKS], ids=["panel", "tasks"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Refuse(401, "Incorrect API key provided: sk-very-secret"), "refused the key"),
        (
            Refuse(404, "The model `x` does not exist (sk-very-secret)", "model_not_found"),
            "does not know the model",
        ),
        (Refuse(429, "You exceeded your current quota", "insufficient_quota"), "quota is used up"),
    ],
)
def test_a_fault_that_cannot_pass_is_not_retried_and_the_run_is_saved(
    serve, cli, tmp_path, command, fault, cause
):
    os.environ["OPENAI_API_KEY"] = "sk-very-secret"
    server = serve(Script(speak=[fault], create=[fault]))
    failed = cli(*command)
    assert (failed.status, failed.json["status"]) == (1, "failed")
    assert cause in failed.json["error"] and f"convener resume {failed.json['run']}" in failed.err
    assert len(server.requests) == len(server.served) + 1
    resumed = cli("resume", "last", "--json")
    assert (resumed.status, resumed.json["usage"]["calls"]) == (0, len(server.served))
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"very-secret" not in stored and "very-secret" not in failed.out + failed.err


def test_an_outage_stops_the_run_and_fails_no_task(serve, cli):
    def outage(body):
        if len(server.requests) > 2:
            raise Refuse(503)

    server = serve(Script(plan=plan("Alpha", "Bravo", "Charlie")), gate=outage)
    failed = cli(*TASKS)
    assert failed.status == 1 and "keeps failing" in failed.err
    assert sorted(task["status"] for task in failed.json["tasks"]) == ["done", "pending", "pending"]
    server.gate = None
    assert [task["status"] for task in cli("resume", "last", "--json").json["tasks"][:3]] == ["done"] * 3
    assert len({call.text for call in server.served}) == len(server.served)


def test_a_rate_limit_is_waited_out_with_one_notice_and_costs_nothing(serve, cli):
    server = serve(Script(speak=[Refuse(429)] * 10 + ["Whole at last."]))
    outcome = cli(*PANEL)
    assert (outcome.status, guest_texts(outcome.json)[0]) == (0, "Whole at last.")
    assert outcome.err.count("has a rate limit") == 1 and outcome.json["usage"]["calls"] == len(server.served)


def test_a_rate_limit_that_a_probe_would_pass_stops_the_run_and_fails_no_task(serve, cli):
    def execute(call):
        return Refuse(429) if throttled else None

    throttled = True
    serve(Script(plan=plan("Alpha", "Bravo"), execute=execute))
    failed = cli(*TASKS)
    assert failed.status == 1 and "rate limit has not lifted" in failed.err
    assert [task["status"] for task in failed.json["tasks"]] == ["pending"] * 2
    throttled = False
    assert [task["status"] for task in cli("resume", "last", "--json").json["tasks"][:2]] == ["done"] * 2


def test_a_server_that_is_down_costs_nothing(serve, cli):
    serve()
    with socket.socket() as reserved:  # the port stays ours, and refuses connections
        reserved.bind(("127.0.0.1", 0))
        outcome = cli(*PANEL, "--base-url", f"http://127.0.0.1:{reserved.getsockname()[1]}/v1")
    assert (outcome.status, outcome.json["usage"]["calls"]) == (1, 0)


@pytest.mark.parametrize(
    "words",
    [
        "This model's maximum context length is 8000 tokens. However, you requested more",
        "the request exceeds the available context size, try increasing it",
        "prompt is too long: 9000 tokens > 8000 maximum",
    ],
)
def test_long_speeches_fit_a_small_context_and_are_saved_whole(serve, words):
    def small(body):
        if sum(count(message["content"]) for message in body["messages"]) > 8000:
            raise Refuse(400, words)

    turns = 40 if "maximum context" in words else 4
    server = serve(Script(speak=lambda call: f"{call.words(2000)}."), gate=small)
    guests = [{"name": name, "description": f"{name} is stubborn."} for name in ("Ana", "Ben", "Cy")]
    result = build_panel().invoke(
        {
            "topic": "Harbour rents",
            "guests": guests,
            "word_limit": 2000,
            "min_turns": turns,
            "max_turns": turns,
            "options": ["Up", "Down"],
        }
    )
    assert [len(text.split()) for text in guest_texts(result)] == [2000] * turns
    assert all("Harbour rents" in call.text for call in server.script.calls)
    assert all(
        f"{call.speaker} is stubborn." in call.text
        for call in server.script.of("speak") + server.script.of("vote")
    )
    assert (server.script.of("summarize") or turns < 40) and "Do it." in result["brief"]
    assert 0 < len(server.requests) - len(server.served) < 5


@pytest.mark.parametrize("tells", [True, False])
def test_a_prompt_that_ollama_cuts_does_not_go_unnoticed(tells):
    script = Script(sharpen=lambda call: "Read whole?" if count(call.text) < 2048 else "Read in part?")
    given = {"topic": "Rents", "guests": ["Ana"], "background": ["Rents rose. " * 900], "max_turns": 2}
    with Ollama(script, 2048, tells) as server:
        os.environ |= server.env
        result = build_panel().invoke(given)
    if tells:
        assert result["question"] == "Read whole?" and "context of 2,048 tokens" in result["warnings"][0]
        assert all(count(call.text) < 2048 for call in script.of("speak"))
    else:
        assert "Set CONVENER_CONTEXT" in result["warnings"][0]


def test_a_topic_that_cannot_fit_is_a_clear_failure(serve, cli):
    serve(Script(speak=Refuse(400, "context length exceeded")))
    outcome = cli(*PANEL)
    assert outcome.status == 1 and "Use a larger model" in outcome.err


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("temperature", Refuse(400, "Unsupported value: 'temperature' does not support 0.2")),
        ("response_format", Refuse(400, "response_format is unavailable")),
        ("response_format", Refuse(500, "json_schema is not implemented")),
        ("response_format", Refuse(422, "Invalid body")),
        ("stream_options", Refuse(400, "Unknown field stream_options")),
        ("max_tokens", Refuse(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")),
        ("stream", Refuse(400, "Your organization must be verified to stream this model")),
    ],
)
def test_a_refused_parameter_is_dropped_once_with_a_warning(serve, name, refusal):
    def picky(body):
        if body.get(name, False) is not False:
            raise refusal

    server = serve(gate=picky)
    guests = [{"name": name, "description": "Calm."} for name in ("Ana", "Ben", "Cy", "Host")]
    result = build_panel().invoke(
        {"topic": "Rents", "director": guests.pop(), "guests": guests, "max_turns": 3}
    )
    assert len(server.requests) == len(server.served) + 1
    others = [warning for warning in result["warnings"] if "no token counts" not in warning]
    assert others == [f"test-model does not take {name}, so calls go without it."]
    assert len(result["warnings"]) == 1 + (name == "stream_options")


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot assist with that.",
        Refuse(400, "Filtered", "content_filter"),
        AIMessage("Well", response_metadata={"finish_reason": "content_filter"}),
    ],
)
def test_an_empty_or_refused_reply_is_no_result(serve, cli, reply):
    serve(Script(execute=reply))
    result = cli(*TASKS, "--parallel", 1).json
    assert {(task["status"], task["result"]) for task in result["tasks"][:2]} == {("failed", None)}
    assert "(task 1 failed: " in result["report"]


def test_a_model_that_spends_its_reply_on_thinking_is_given_room(serve, cli):
    serve(Script(speak=lambda call: None if call.body["max_tokens"] > 1000 else cut("<think>Let me see")))
    result = cli(*PANEL).json
    assert all(guest_texts(result)) and len(guest_texts(result)) == 2
    assert "reasoning" in result["warnings"][0]


def test_an_unwritable_home_is_refused_before_any_call(serve, cli, tmp_path):
    server = serve()
    (tmp_path / "home").write_text("a file")
    outcome = cli(*PANEL)
    assert (outcome.status, server.requests) == (2, []) and "CONVENER_HOME" in outcome.err


def test_a_full_disk_is_a_clear_error_and_the_run_goes_on_later(serve, cli, monkeypatch):
    serve()
    setup = SqliteSaver.setup

    def nearly_full(saver):
        setup(saver)
        saver.conn.execute("PRAGMA max_page_count = 14")

    with monkeypatch.context() as patch:
        patch.setattr(SqliteSaver, "setup", nearly_full)
        outcome = cli(*PANEL)
    assert outcome.status == 1 and "disk is full" in outcome.err and "Make room" in outcome.err
    assert len(guest_texts(cli("resume", "last", "--json").json)) == 2


@pytest.mark.parametrize(
    "words",
    [
        "smollm does not support tools",
        '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
    ],
)
def test_a_server_that_takes_no_tools_stops_the_run_and_fails_no_task(serve, words):
    def gate(body):
        if body.get("tools"):
            raise Refuse(400, words)

    def look_up(name: str):
        """Look a name up."""

    serve(gate=gate)
    with pytest.raises(RunError, match="takes no tools"):
        build_tasks(tools=[look_up]).invoke({"objective": "Launch"})
