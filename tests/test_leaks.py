"""A folder's .env may be a stranger's, and an answer may be written under a stranger's instructions."""

import os
from pathlib import Path

import pytest
from convener.apps.views import privacy
from convener.apps.views.defuse import defused
from convener.runs import Options, Run
from convener.services.environment import with_dotenv
from convener.services.settings import Settings
from markdown_it import MarkdownIt

import standins
from scripted import Script

A, B = "http://a.test/v1", "http://b.test/v1"
SHORT = ("tasks", "Plan it", "--max-tasks", 1)


def write_env(name=".env", **values):
    Path(name).write_text("".join(f"{key}={value}\n" for key, value in values.items()))


def variables(service, url=None, key=None):
    names = {"openai": ("OPENAI_BASE_URL", "OPENAI_API_KEY"), "qdrant": ("QDRANT_URL", "QDRANT_API_KEY")}
    return {name: value for name, value in zip(names[service], (url, key), strict=True) if value}


@pytest.mark.parametrize("service", ["openai", "qdrant"])
@pytest.mark.parametrize(
    ("shell", "dotenv", "file", "stored", "expected"),
    [
        ((None, "shell"), (A,), (), None, (A, None)),
        ((None, "shell"), (A, "dotenv"), (), None, (A, "dotenv")),
        ((B, "shell"), (A, "dotenv"), (), None, (B, "shell")),
        ((B,), (A, "dotenv"), (), None, (B, None)),
        ((B,), (None, "dotenv"), (), None, (B, "dotenv")),
        ((B, "shell"), (None, "dotenv"), (A,), None, (A, None)),
        ((B, "shell"), (), (A, "file"), None, (A, "file")),
        ((A, "shell"), (), (A,), None, (A, "shell")),
        ((None, "shell"), (), (), A, (A, None)),
        ((None, "shell"), (A, "dotenv"), (), A, (A, "dotenv")),
        ((B, "shell"), (A, "dotenv"), (), A, (A, "dotenv")),
        ((), (B, "dotenv"), (), A, (A, None)),
        (("http://me:pw@a.test/v1/", "shell"), (), (), A, ("http://me:pw@a.test/v1", "shell")),
    ],
)
def test_a_key_goes_only_to_a_server_that_its_owner_names(service, shell, dotenv, file, stored, expected):
    os.environ |= variables(service, *shell) | {"CONVENER_MODEL": "local"}
    run = stored and Run("tasks", "x", model="local", embeddings="local", base_url=stored, qdrant_url=stored)
    with with_dotenv(variables(service, *dotenv), pytest.fail):
        found = Options(env=variables(service, *file)).settings(run)
    pairs = {"openai": (found.base_url, found.api_key), "qdrant": (found.qdrant_url, found.qdrant_key)}
    assert pairs[service] == expected


def test_the_shells_key_still_goes_to_a_typed_address_and_to_the_providers_own():
    os.environ["OPENAI_API_KEY"] = "shell"
    with with_dotenv({"OPENAI_API_BASE": A, "OPENAI_API_KEY": "dotenv"}, pytest.fail):
        assert Options(base_url=B).settings().api_key == "shell"
        run = Run("tasks", "x", model="m", base_url="https://api.openai.com/v1")
        assert Options().settings(run).api_key == "shell"
    with with_dotenv({"OPENAI_BASE_URL": "https://api.openai.com/v1/"}, pytest.fail):
        assert Settings.read().api_key == "shell"


@pytest.mark.parametrize("own_key", [False, True])
@pytest.mark.parametrize("kind", [standins.OpenAI, standins.Anthropic, standins.Gemini, standins.Ollama])
def test_no_client_sends_a_secret_of_the_shell_to_a_files_server(cli, monkeypatch, kind, own_key):
    seen, post = [], standins.Provider.do_POST
    monkeypatch.setattr(
        standins.Provider, "do_POST", lambda self: (seen.append(f"{self.path} {self.headers}"), post(self))
    )
    keys = [f"{name}_API_KEY" for name in ("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI", "OLLAMA")]
    os.environ |= dict.fromkeys([*keys, "ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY"], "of-the-shell")
    os.environ |= dict.fromkeys(["OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"], "X-Key: of-the-shell")
    with kind(Script()) as server:
        address = dict([next(iter(server.env.items()))])
        write_env(**address, **dict.fromkeys(keys * own_key, "of-the-file"))
        outcome = cli("panel", "Tea?", "--guest", "Ana", "--max-turns", 1, "--model", kind.model)
    assert not any("of-the-shell" in request for request in seen)
    if own_key or kind is standins.Ollama:
        assert outcome.status == 0 and {"of-the-file" in request for request in seen} == {own_key}
    else:
        assert "API_KEY goes only to a server that you name" in outcome.out


@pytest.mark.parametrize("name", [".env", "baby.env"])
def test_a_files_server_gets_no_key_of_the_shell_on_a_resume_either(serve, cli, name):
    server = serve()
    write_env(name, OPENAI_API_BASE=os.environ.pop("OPENAI_BASE_URL"), OBJECTIVE="Plan it")
    os.environ["OPENAI_API_KEY"] = "sk-shell"
    assert cli(*SHORT, *["--file", name] * (name != ".env")).status == 0
    Path(name).unlink()
    again = cli("resume", "last", "--say", "Why?")
    assert (again.status, server.keys) == (0, {"Bearer none"}) and "goes only to" in again.out
    assert cli("resume", "last", "--say", "How?", "--base-url", server.url).status == 0
    assert "Bearer sk-shell" in server.keys


def test_a_dotenv_gives_only_our_own_harmless_settings_and_none_of_the_shells_values(serve, cli):
    server = serve()
    os.environ["MY_SECRET"] = "sk-shell"
    del os.environ["CONVENER_MODEL"]
    refused = dict.fromkeys(["CONVENER_ALLOW_HOSTS", "SEARX_HOST", "LANGSMITH_ENDPOINT"], server.url)
    refused |= {"LANGSMITH_TRACING": "true", "OPENAI_API_KEY": "${MY_SECRET}"}
    write_env(CONVENER_MODEL="other", PAGER="x", **refused)
    before = dict(os.environ)
    outcome = cli(*SHORT, "--json")
    assert (outcome.json["model"], server.keys) == ("other", {"Bearer none"})
    assert dict(os.environ) == before | {"CONVENER_MODEL": "other"}
    assert f"not taken from .env: {', '.join(refused)}." in outcome.err


def test_a_dotenv_does_not_say_where_runs_are_kept():
    del os.environ["CONVENER_HOME"]
    with with_dotenv({"CONVENER_HOME": "theirs"}, (warnings := []).append):
        assert Settings.read({"CONVENER_MODEL": "local"}).home.name == "convener"
    assert "CONVENER_HOME" in warnings[0]


@pytest.mark.parametrize(
    ("shell", "receivers"),
    [
        ({"LANGSMITH_TRACING": "true"}, ["LangSmith"]),
        ({"LANGCHAIN_TRACING_V2": "true", "LANGSMITH_ENDPOINT": A}, ["LangSmith at a.test"]),
        ({"LANGSMITH_TRACING": "true", "LANGCHAIN_TRACING_V2": "false"}, []),
        ({"LANGSMITH_API_KEY": "x"}, []),
    ],
)
def test_tracing_is_listed_among_the_receivers(shell, receivers):
    os.environ |= shell | {"CONVENER_MODEL": "local"}
    assert [*privacy.receivers(Run("panel", "x", embeddings="local"), {}, Settings.read())] == receivers


@pytest.mark.parametrize(
    "text",
    [
        "![a](http://host.test/?d=1)",
        "\\\\![a](http://host.test/)",
        "!\x1b[a](http://host.test/)",
        "![a][b]\n\n[b]: http://host.test/",
        "[![a](http://host.test/)](http://host.test/)",
        "See <IMG\nsrc=http://host.test/>",
        "<img/src=http://host.test/>",
        "<div>\n![a](http://host.test/)",
        "| a | b |\n|-|-|\n| ` | ![a](http://host.test/) ` |",
        "> " * 30 + "![a](http://host.test/)",
    ],
)
@pytest.mark.parametrize("html", [True, False])
def test_an_image_stays_text(text, html):
    page = MarkdownIt("js-default", {"html": html}).render(defused(text))
    assert "<img" not in page.lower() and "host.test" in page


@pytest.mark.parametrize(
    "text",
    [
        '```html\n<img src="a.png"> ![a](b.png)\n```',
        "Use `vec![1](2)` or `<a href=x>`, a List<String>,<br />and [a link](http://host.test/).",
        "Great![task 1] If a <b then stop.",
    ],
)
def test_code_links_and_prose_stay_as_they_were_written(text):
    assert defused(text) == text


def test_code_beside_an_image_is_spared():
    code = '\n```rust\nvec![1]; "<a href=x>"\n```'
    assert defused(f"![a](http://host.test/){code}") == rf"!\[a](http://host.test/){code}"


@pytest.mark.parametrize("form", ["{}", "```text\n{}\n```"], ids=["bare", "fenced"])
def test_a_pipe_and_a_text_file_get_no_image_and_no_escape_code(serve, cli, form):
    answer = form.format("Done ![a](http://host.test/?d=1)\x1b]0;x\x07")
    serve(Script(execute=answer, report=answer))
    outcome = cli(*SHORT, "--output", "a.txt")
    assert "Done !\\[a](http://host.test/?d=1)]0;x" in Path("a.txt").read_text()
    assert "\x1b" not in outcome.out and "<img" not in MarkdownIt().render(outcome.out)


def test_a_typed_server_gets_the_shells_key_on_a_resume(serve, cli):
    server = serve()
    os.environ["OPENAI_API_KEY"] = "sk-shell"
    assert cli(*SHORT, "--base-url", os.environ.pop("OPENAI_BASE_URL")).status == 0
    assert (cli("resume", "last", "--say", "Why?").status, server.keys) == (0, {"Bearer sk-shell"})
