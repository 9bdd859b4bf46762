"""The real client libraries, against stand-ins on loopback."""

import contextlib
import json
import os
import re
from dataclasses import asdict, replace
from pathlib import Path

import httpx
import openai
import pytest
from convener.graphs import build_panel, build_tasks
from convener.services.budget import FREE, Account, Amount, OutOfBudget, Price
from convener.services.llm import Chat, Fatal, Model, NoTools, Part, Prompt, Reply, Request, diagnose
from convener.services.settings import Settings
from convener.state.errors import InputError
from convener.state.usage import tokens
from langchain_core.exceptions import ModelAuthenticationError, ModelRateLimitError
from langchain_core.messages import AIMessage, ToolMessage
from langchain_openai import ChatOpenAI

from scripted import Script, WordEmbeddings
from scripted_server import Break, Refuse
from standins import KEY, Anthropic, DeepSeek, Gemini, Ollama, OpenAI, Responses

ALL = [OpenAI, Responses, Anthropic, Gemini, Ollama]
SCHEMA = {
    "type": "object",
    "properties": {"verdict": {"type": "string"}},
    "required": ["verdict"],
    "additionalProperties": False,
}
TOOLS = [
    {"type": "function", "function": {"name": "look_up", "description": "Look up.", "parameters": SCHEMA}}
]
CALL = AIMessage("", tool_calls=[{"name": "look_up", "args": {"verdict": "x"}, "id": "call_1"}])


@pytest.fixture
def start():
    with contextlib.ExitStack() as servers:

        def start(kind, *replies, name=None, cap=float("inf"), **options):
            server = servers.enter_context(kind(Script(probe=list(replies)), **options))
            os.environ |= server.env | {"CONVENER_MODEL": "local"}
            return server, Model(Chat(name or kind.model, Settings.read()), Account(limit=Amount(cap)))

        yield start


def request(turns=0, facts=0, **options):
    system = [Part("Be brief."), Part("Rents rose. " * facts, "facts")]
    record = [Part(f"[{at}] " + "So it goes. " * 20, "history") for at in range(turns)]
    return Request("ask", Prompt(system, record).then(f"Ready? ({turns})"), **{"max_tokens": 400} | options)


@pytest.mark.parametrize("kind", ALL)
def test_a_schema_is_sent_and_a_cut_reply_is_kept_and_counted(start, kind):
    server, model = start(kind, {"verdict": "long " * 9000})
    reply = model.reply(request(schema=SCHEMA, tools=TOOLS if kind is Responses else ()))
    assert reply.cut and reply.text.startswith('{"verdict"') and "verdict" in json.dumps(server.requests[0])
    assert (Amount.of(model.account.meter.usage).tokens, model.account.warnings) == (server.tokens, [])


@pytest.mark.parametrize("kind", ALL)
def test_a_stored_tool_turn_goes_back_whole_after_the_same_shortened_prompt(start, kind):
    os.environ["CONVENER_CONTEXT"] = "4000"
    server, model = start(kind, CALL)
    asked = request(facts=2000, tools=TOOLS)
    first = Reply(**json.loads(json.dumps(asdict(model.reply(asked)))))
    turns = [first.as_message(), ToolMessage("Found.", tool_call_id=first.tool_calls[0]["id"])]
    assert model.reply(replace(asked, turns=turns)).text == "Yes."
    assert server.served[1].text.startswith(server.served[0].text) and len(server.requests) == 2


def test_arguments_that_break_off_make_an_invalid_call(start):
    broken = {"name": "look_up", "args": '{"verdict": "x', "id": "call_1"}
    reply = start(OpenAI, AIMessage("", invalid_tool_calls=[broken]))[1].reply(request(tools=TOOLS))
    assert (reply.tool_calls, reply.invalid_tool_calls) == (
        [],
        [broken],
    ) and reply.as_message().invalid_tool_calls


@pytest.mark.parametrize("kind", [OpenAI, Anthropic])
def test_a_growing_record_is_read_from_the_cache_and_a_last_call_writes_nothing(start, kind):
    server, model = start(kind)
    for turns in (0, 1, 2, 30, 90):
        model.reply(request(turns, 1000))
    model.reply(request(95, 1000, reused=False))
    model.reply(request(95, 1000, reused=False, schema=SCHEMA))
    model.reply(request())
    calls = server.served
    assert [call.read for call in calls[1:6]] == [call.read + call.written for call in calls[:5]]
    assert [bool(call.written) for call in calls] == [True] * 5 + [False] * 3
    costs = [
        model.chat.price.of(c.sent, c.received, cache_read=c.read, cache_written=c.written) for c in calls
    ]
    assert model.account.meter.usage["cost"] == pytest.approx(sum(costs))


def test_refused_marks_are_dropped_with_a_warning(start):
    model = start(OpenAI, Refuse(400, "Unknown parameter: 'prompt_cache_options'"))[1]
    assert model.reply(request(1, 1000)).text == "Yes." and "cache marks" in model.account.warnings[0]


def test_a_counted_prefix_is_reserved_at_its_count(start):
    server, model = start(OpenAI)
    later = request(3, 1000, schema=SCHEMA, tools=TOOLS)
    before = model._seen.bound(later)
    model.reply(request(2, 1000))
    bound = model._seen.bound(later)
    model.reply(later)
    assert server.served[1].sent <= bound < before / 2


def test_a_short_budget_is_used_up(start):
    server, model = start(OpenAI, *["가나다 " * 2000] * 40, cap=10_000)
    with pytest.raises(OutOfBudget):
        for turns in range(40):
            model.reply(request(turns, 300))
    assert 9_000 < server.tokens <= 10_000


def test_a_model_that_is_seen_to_think_gets_room_before_a_reply_is_cut(start):
    server, model = start(OpenAI, AIMessage("Yes.", response_metadata={"thinking": 50}))
    model.reply(request())
    model.reply(request())
    assert [body["max_completion_tokens"] for body in server.requests] == [400, 4_400]


@pytest.mark.parametrize("kind", [OpenAI, Gemini, Ollama])
def test_a_stub_after_long_thinking_is_asked_for_again_with_room(start, kind):
    thinker = AIMessage("A whole answer.", response_metadata={"thinking": 5000 if kind is Gemini else 900})
    model = start(kind, thinker, thinker)[1]
    assert model.reply(request()).text == thinker.text and "reasoning" in model.account.warnings[0]


@pytest.mark.parametrize("compatible", [False, True])
def test_geminis_quotas_and_counts_are_understood(start, compatible):
    minute, day = (
        Refuse(429, "You exceeded your current quota", f"RequestsPer{span}") for span in ("Minute", "Day")
    )
    server, model = start(Gemini, minute, AIMessage("Yes.", response_metadata={"thinking": 50}), day)
    if compatible:
        model.chat = Chat(
            Settings.read({"OPENAI_BASE_URL": server.url, "CONVENER_MODEL": "gemini-3.8-flash"})
        )
    assert (
        model.reply(request()).text == "Yes." and Amount.of(model.account.meter.usage).tokens == server.tokens
    )
    with pytest.raises(Fatal, match="today's quota"):
        model.reply(request())


def test_geminis_compatible_route_is_told_apart_when_it_refuses_a_tool_turn(start):
    server, model = start(Gemini, CALL)
    model.chat = Chat(Settings.read({"OPENAI_BASE_URL": server.url, "CONVENER_MODEL": "gemini-3.8-flash"}))
    turns = [model.reply(request(tools=TOOLS)).as_message(), ToolMessage("Found.", tool_call_id="call_1")]
    with pytest.raises(NoTools, match="google_genai:NAME"):
        model.reply(replace(request(tools=TOOLS), turns=turns))


@pytest.mark.parametrize("kind", [OpenAI, Anthropic, Gemini])
def test_a_refused_key_is_named_and_never_shown(start, kind):
    model = start(kind, Refuse(401), Refuse(404, f"No model for {KEY}"))[1]
    for words in (kind.variables[1][0], r"for \*\*\*"):
        with pytest.raises(Fatal, match=words):
            model.reply(request())


@pytest.mark.parametrize("kind", [OpenAI, Anthropic, Gemini])
def test_a_403_gives_the_servers_reason(start, kind):
    model = start(kind, Refuse(403, f"Your region is not supported for {KEY}"))[1]
    with pytest.raises(Fatal, match=r"denies access .*region is not supported for \*\*\*"):
        model.reply(request())


@pytest.mark.parametrize(
    ("kind", "refusal"),
    [
        (OpenAI, Refuse(400, "Too many tokens, please wait before trying again.")),
        (
            OpenAI,
            Refuse(402, "This would exceed your available credit balance", "in_flight_budget_exhausted"),
        ),
        (OpenAI, Refuse(200, "Slow down", "rate_limit_exceeded")),
        (OpenAI, Refuse(200, "Provider returned error", 429)),
        (Anthropic, Refuse(200, "Slow down", "rate_limit_error")),
        (Ollama, Refuse(429)),
    ],
    ids=str,
)
def test_a_rate_limit_in_any_guise_is_waited_out_and_changes_nothing(start, kind, refusal):
    server, model = start(kind, *[refusal] * 8)
    assert model.reply(request(facts=500)).text == "Yes." and server.requests == server.requests[:1] * 9
    assert (Amount.of(model.account.meter.usage).tokens, model.account.warnings) == (server.tokens, [])


@pytest.mark.parametrize(
    ("error", "kind", "status", "billed"),
    [
        (
            RuntimeError("An error occurred (ThrottlingException): Too many tokens, please wait"),
            "transient",
            429,
            False,
        ),
        (ValueError("rate_limit_exceeded: Slow down"), "transient", 429, False),
        (ModelRateLimitError("No"), "transient", 429, False),
        (ModelAuthenticationError("No"), "fatal", None, False),
        (ValueError("Cannot generate limited output"), "rejected", None, False),
        (httpx.ConnectTimeout("timed out"), "transient", None, False),
        (httpx.ReadError("Connection reset by peer"), "transient", None, False),
        (httpx.ReadTimeout("timed out"), "transient", None, True),
        (httpx.RemoteProtocolError("closed without sending complete message body"), "transient", None, True),
    ],
    ids=repr,
)
def test_an_error_without_a_status_is_sorted(error, kind, status, billed):
    fault = diagnose(error, str)
    assert (fault.kind, fault.status, fault.may_be_billed) == (kind, status, billed)


@pytest.mark.parametrize(
    ("headers", "words", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, "", 1.5),
        ({"retry-after": "2"}, "Please try again in 1.2s.", 2),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, "", 0),
        ({}, "Please try again in 1.2s.", 1.2),
        ({"retry-after": "soon"}, "", None),
    ],
)
def test_the_servers_hint_is_read(headers, words, seconds):
    response = httpx.Response(429, headers=headers, request=httpx.Request("POST", "http://127.0.0.1/"))
    assert diagnose(openai.RateLimitError(words, response=response, body=None), str).retry_after == seconds


@pytest.mark.parametrize("status", [413, 429])
def test_a_request_above_a_whole_minutes_limit_is_shortened(start, status):
    words = "Request too large on tokens per min (TPM). The input or output tokens must be reduced"
    server, model = start(OpenAI, Refuse(status, words, "rate_limit_exceeded"))
    assert model.reply(request(facts=2000)).text == "Yes." and "shorter" in model.account.warnings[0]
    assert len(str(server.requests[1])) < 0.8 * len(str(server.requests[0]))


def test_a_spending_limit_stops_the_run_at_once(start):
    server, model = start(Anthropic, Refuse(429, "No more this month", "enforced_spend_limit_reached"))
    with pytest.raises(Fatal, match=r"spending limit is reached \(No more this month"):
        model.reply(request())
    assert len(server.requests) == 1


def test_a_reply_that_fills_the_window_is_cut(start):
    server, model = start(Anthropic, "long " * 9000)
    server.cut_reason = "model_context_window_exceeded"
    assert model.reply(request()).cut


def test_reasoning_in_thought_tags_is_no_part_of_the_reply(start):
    assert start(OpenAI, "<thought>Let me see.</thought>Yes.")[1].reply(request()).text == "Yes."


@pytest.mark.parametrize("streams", [True, False])
def test_reasoning_content_goes_back_with_its_tool_call(start, streams):
    server, model = start(DeepSeek, CALL)
    model.chat.open(id).disable_streaming = not streams
    turns = [model.reply(request(tools=TOOLS)).as_message(), ToolMessage("Found.", tool_call_id="call_1")]
    asked = replace(request(tools=TOOLS), turns=turns)
    assert model.reply(asked).text == "Yes." and server.refused == []
    model.chat = Chat(ChatOpenAI(model="deepseek-reasoner", base_url=server.url))
    with pytest.raises(NoTools, match="without its reasoning"):
        model.reply(asked)


def test_ollamas_cut_prompt_is_sent_again_and_its_refusal_of_tools_is_told_apart(start):
    server, model = start(Ollama, None, None, Refuse(400, "llama3 does not support tools"), context=2048)
    model.reply(request(facts=1500))
    assert len(server.served[1].text) < 2048 * 3
    with pytest.raises(NoTools):
        model.reply(request(tools=TOOLS))


def test_a_stream_that_pings_for_ever_is_given_up(start):
    os.environ["CONVENER_TIMEOUT"] = "0.7"
    model = start(OpenAI, Break("ping"))[1]
    assert model.reply(request()).text == "Yes." and model.account.meter.usage["estimated"]


def test_limits_come_from_the_profile_and_hold_under_fallbacks(start):
    server, model = start(Anthropic, name="anthropic:claude-haiku-4-5")
    assert (model.chat.context, model.thinking) == (200_000, 0)
    model.reply(request(max_tokens=100_000))
    inner = model.chat.open(id)
    Model(Chat(inner.with_fallbacks([inner])), Account()).reply(request())
    assert [body["max_tokens"] for body in server.requests] == [64_000, 400]


def test_names_say_where_text_goes_and_what_is_missing():
    settings = Settings.read({"CONVENER_MODEL": "anthropic:claude-sonnet-5-5"})
    names = [None, "ollama:llama3:8b", "ollama:big:120b-cloud", "local"]
    assert [settings.destination(name) for name in names] == ["api.anthropic.com", None, "ollama.com", None]
    for name, cure in [
        (settings, "ANTHROPIC_API_KEY"),
        ("groq:x", "langchain-groq"),
        ("google:x", "google_genai"),
    ]:
        with pytest.raises(InputError, match=cure):
            Chat(name, settings).check()
    served = Settings.read({"CONVENER_MODEL": "anthropic:x", "OPENAI_BASE_URL": "http://127.0.0.1:1/v1"})
    assert (served.destination(None), served.destination("anthropic:x")) == (None, "api.anthropic.com")
    assert "google_genai:" in Settings.read({"CONVENER_MODEL": "local", "GEMINI_API_KEY": KEY}).hint()
    assert Price.find("deepseek-r1:8b", served.base_url) == FREE


def look_up(verdict: str):
    """Look up."""
    return "Found."


@pytest.mark.parametrize("kind", ALL)
def test_both_graphs_run_with_tools_on_each_provider(kind):
    with kind(Script(speak=[CALL], execute=[CALL])) as server:
        os.environ |= server.env
        shared = {
            "model": kind.model.removeprefix("openai:"),
            "tools": [look_up],
            "embeddings": WordEmbeddings(),
        }
        given = {"topic": "Rents", "guests": ["Ana", "Ben"], "options": ["Up", "Down"], "max_turns": 2}
        panel = build_panel(**shared).invoke(given)
        tasks = build_tasks(**shared).invoke({"objective": "Launch", "max_tasks": 1})
    assert (panel["vote"]["winner"], tasks["tasks"][0]["status"]) == ("Up", "done")
    assert panel["warnings"] + tasks["warnings"] + server.refused == []
    assert all("Found." in server.script.of(step)[1].text for step in ("speak", "execute"))
    assert tokens(panel["usage"]) + tokens(tasks["usage"]) == server.tokens


def test_a_panel_mixes_three_providers_keeps_each_guests_secrets_and_resumes_with_its_models(cli, tmp_path):
    guests = [
        {"name": name, "description": "Calm.", "notes": [f"{name} hides a key."]} for name in ("Ana", "Ben")
    ]
    models = {"Ana": Anthropic.model, "Ben": Gemini.model}
    given = {"topic": "Rents", "guests": [*guests, "Cy"], "options": ["Up", "Down"], "selection": "bid"}
    Path("panel.json").write_text(json.dumps(given | {"models": models, "min_turns": 5, "max_turns": 5}))
    with OpenAI() as usual, Anthropic(Script(speak=[Refuse(401)])) as ana, Gemini() as ben:
        os.environ |= usual.env | ana.env | ben.env
        assert cli("panel", "--file", "panel.json", "--model", "gpt-6-luna").status == 1
        result = cli("resume", "last", "--json").json
    assert result["status"] == "finished"
    for name, server in {"Ana": ana, "Ben": ben, "Cy": usual}.items():
        own = [call for call in server.script.calls if call.kind in ("open", "speak", "bid", "vote")]
        assert {(call.kind, call.speaker) for call in own} == {
            (k, name) for k in ("open", "speak", "bid", "vote")
        }
        assert set(re.findall(r"(\w+) hides a key", json.dumps(server.requests))) == {name} - {"Cy"}
    by_model = {model: tokens(used) for model, used in result["usage_by_model"].items()}
    assert by_model == {"gpt-6-luna": usual.tokens, Anthropic.model: ana.tokens, Gemini.model: ben.tokens}
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert KEY.encode() not in stored
