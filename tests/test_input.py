import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from convener.apps.cli.request import gather
from convener.graphs import InputError, build_panel, build_tasks

from scripted import Script

CLEAN = {
    "topic": "Café rents – up?",
    "max_turns": 2,
    "refine_topic": False,
    "guests": [{"name": "No"}, {"name": "007"}],
}
YAML = "topic: Café rents – up?\nmax_turns: 2\nrefine_topic: false\nguests:\n  - name: No\n  - name: 007\n"


def read(name, content, kind="panel", **flags):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return gather(kind, flags | {"file": Path(name)})[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", YAML),
        *(
            ("a.yml", YAML.replace("\n", "\r\n").encode(code))
            for code in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")
        ),
        (
            "a.txt",
            "---\nTopic: Café rents – up?\nMax-Turns: '2'\nrefineTopic: No\nseed: null\nsetting:\nGUESTS: [No, 007]\n",
        ),
        ("a.yaml", YAML.replace(" ", "\xa0")),
        ("a.yaml", YAML.replace("é ", "e\u0301\xa0")),
        ("a.JSON", json.dumps({**CLEAN, "max_turns": "2", "guests": ["No", "007"]}).encode("utf-16")),
        (
            "a.toml",
            '\ufefftopic = "Café rents – up?"\nmax-turns = 2\nrefine_topic = "false"\nguests = ["No", "007"]',
        ),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(name, content):
    assert read(name, content).input == CLEAN


@pytest.mark.parametrize(
    ("topic", "code"),
    [
        ("인공지능은 유토피아를 가져올까요, 디스토피아를 가져올까요?", "cp949"),
        ("人工知能は私たちを幸せにするでしょうか。", "cp932"),
        ("Стоит ли сделать автобусы бесплатными?", "cp1251"),
        ("¿Subirán los precios el próximo año?", "cp1252"),
        ("Größere Büros für München?", "cp1252"),
    ],
)
def test_a_legacy_encoding_is_read_and_named(topic, code):
    request = read("a.yaml", f"topic: {topic}\n".encode(code))
    assert request.input["topic"] == topic and "not UTF-8" in request.warnings[0]


def test_yaml_that_looks_like_a_mapping_stays_text():
    given = read(
        "a.yaml",
        "topic: x\nlanguage: no\nbackground:\n  - Budget: 5k\nguests:\n  - Nurse: works nights\n  - null",
    ).input
    assert (given["background"], given["language"]) == (["Budget: 5k"], "no")
    assert given["guests"] == [{"name": "Nurse", "role": "works nights"}, {"name": "null"}]


@pytest.mark.parametrize(
    ("name", "line", "warned"),
    [
        ("a.yaml", "objective: Is drill #2 worth repairing?", True),
        ("a.yaml", "language: 한국어\nobjective: Drill # 2", True),
        ("a.yaml", "objective: x\ndone_when:\n  - Count the # of seats", True),
        ("a.yaml", "objective: x\nfirst_task: #1 first", True),
        ("a.env", "OBJECTIVE=Is drill #2 worth repairing?", True),
        ("a.yaml", 'objective: "Is drill #2 worth it?" #quoted', False),
        ("a.yaml", "objective: Learn C# well  # soon\nmax_tasks: 2 #few", False),
        ("a.env", 'OBJECTIVE="Mend drill #2" #quoted', False),
    ],
)
def test_a_hash_that_may_cut_a_value_short_is_warned_of(name, line, warned):
    assert ["starts a comment" in each for each in read(name, line, "tasks").warnings] == [True] * warned


@pytest.mark.parametrize(
    ("line", "warned"),
    [
        ("background: [We have 40 staff, and no budget]", True),
        ("background: [We met in Paris, France]", True),
        ("background: [직원은 40명이고, 예산은 없다]", True),
        ("guests: [{name: Ana, notes: [The roof leaks, badly]}]", True),
        ("options: [Rent it, then buy it, Sell it]", True),
        ("options: [Rent it, Sell it]\nguests: [Ana Lima, Bo]", False),
        ("guests: [{name: Ana, role: '', affiliation: }]", False),
        ("background: [We are 40., We have no budget.]", False),
        ("background: ['We are 40', 'We are poor, sadly']", False),
        ("background: [\n  We are 40,\n  We have no budget,\n]", False),
    ],
)
def test_a_comma_that_may_divide_a_sentence_is_warned_of(line, warned):
    warnings = read("a.yaml", f"topic: x\n{line}").warnings
    assert ["divides it into two items" in each for each in warnings] == [True] * warned


def test_commas_that_are_plainly_meant_stay():
    request = read("a.yaml", 'topic: x\noptions: ["2,500", 1, 2]\nguests: ["King, Jr."]\nbackground: A, b')
    assert (request.input["options"], request.input["background"]) == (["2,500", "1", "2"], ["A, b"])
    assert (request.input["guests"], request.warnings) == ([{"name": "King, Jr."}], [])
    assert "is one guest" in read("a.yaml", "topic: x", guest=["Ana, Bo"]).warnings[0]


@pytest.mark.parametrize("dash", "\u2010\u2011\u2013\u2212\uff0d")
def test_a_key_may_hold_a_look_alike_hyphen(dash):
    assert read("a.yaml", YAML.replace("_", dash)).input == CLEAN


def test_flags_override_the_file():
    assert read("a.yaml", YAML, max_turns="1,000", topic="Other").input == CLEAN | {
        "max_turns": 1000,
        "topic": "Other",
    }


def test_a_babyagi_env_file_runs_and_says_what_it_ignores(serve, cli):
    server = serve()
    Path("baby.env").write_text(
        'OBJECTIVE="Solve it" # why\nexport INITIAL_TASK=Start\nLLM_MODEL=other\nOPENAI_API_KEY=sk-secret\nOPENAI_TEMPERATURE=0.5\nTABLE_NAME=t\nPINECONE_API_KEY=pc-secret\n'
    )
    outcome = cli("tasks", "--file", "baby.env", "--max-tasks", 1, "--json")
    assert (outcome.json["objective"], outcome.json["tasks"][0]["title"], outcome.json["model"]) == (
        "Solve it",
        "Start",
        "other",
    )
    assert "TABLE_NAME, PINECONE_API_KEY" in outcome.err and "secret" not in outcome.out + outcome.err
    assert (server.script.of("execute")[0].body["temperature"], server.keys) == (0.5, {"Bearer sk-secret"})


BOMB = "topic: x\na0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 10)
)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.yaml", "topic: x\nmax_trns: 3", 'a.yaml: unknown key "max_trns". Did you mean "max_turns"?'),
        ("a.yaml", "topic: x\nguests:\n  - nme: Ana", 'Did you mean "name"?'),
        ("a.yaml", "topic: x\ntopic: y", '"topic" is given twice'),
        ("a.json", '{"topic": "x", "topic": "y"}', '"topic" is given twice'),
        ("a.yaml", "topic: x\nmax_turns: 1\nMax-Turns: 2", '"max_turns" is given twice'),
        ("a.yaml", "topic: x\nguests: [Ana, ana]", '"ana" is given twice'),
        ("a.yaml", "topic: x\ntoken_budget: 20.000", "two ways"),
        ("a.json", '{"topic": "x", "max_turns": true}', "should be a number"),
        ("a.yaml", "topic: a: b", "a.yaml, line 1"),
        ("a.json", '{\n// why\n"topic": "x"}', "line 2 column 1 (char 2). Look there for a // comment"),
        ("a.toml", "topic = ", "a.toml"),
        ("a.yaml", "```yaml\ntopic: x\n```", "line 1, '```yaml'"),
        ("a.yaml", "guests:\n\t- Ana", "Indent with spaces"),
        ("a.yaml", "", "keys and values"),
        ("a.yaml", "\x00\x01\x02\xff" * 9, "a.yaml"),
        ("a.yaml", "topic: &a [*a]", "nested"),
        ("a.yaml", "topic: " + "[" * 100_000, "nest"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.yaml", "topic: é\noptions: [2,500 euros, 7,200 euros]", 'the comma in "2,500 euros"'),
        ("a.yaml", "topic: x\nbackground: [It weighs 2,5 kg]", "Quote the item"),
        ("a.yaml", "topic: x\nguests: Ana, Bo", '"Ana, Bo" is one item'),
        ("a.json", '{"topic": "x", "options": "Up; Down"}', '"Up; Down" is one item'),
        ("a.yaml", "background: [" + "ab, " * 2_000_000 + "]", "more than 500,000 values"),
        (
            "a.yaml",
            "background: [" + "[a, a, a, a, a, a, a, a, a], " * 60_000 + "]",
            "more than 500,000 values",
        ),
        (
            "a.yaml",
            "topic: x\nguests: [{name: Ana, role: Tough, but fair}]",
            'unknown key "but fair"',
        ),
        ("a.toml", "background = [" + "'a'," * 2_000_000 + "]", "more than 500,000 values"),
        ("a.yaml", BOMB, "more than 500,000 values"),
        ("a.yaml", "#" * 20_000_001, "larger than 20 MB"),
    ],
    ids=lambda value: value[:20].encode("unicode_escape").decode(),
)
def test_a_bad_file_gets_one_line(cli, name, content, cause):
    Path(name).write_text(content, "utf-8")
    outcome = cli("panel", "--file", name)
    assert (outcome.status, outcome.out, len(outcome.err.splitlines())) == (2, "", 1) and cause in outcome.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["panel"], "no topic"),
        (["tasks", "  "], "no objective"),
        (["panel", "x", "--file", "missing.yaml"], "missing.yaml"),
        (["panel", "x", "--max-turns", "many"], "max_turns: should be a valid integer, not 'many'."),
        (["panel", "x", "--max-trns", "3"], "--max-turns"),
        (["panel", "x", "--min-turns", 5, "--max-turns", 2], "is above max_turns"),
        (["panel", "x", "--selection", "lottery"], "round-robin"),
        (["panel", "x", "--option", "Only"], "two options"),
        (["panel", "x", "--guest", "Ann", "--guest", "ann"], "twice"),
        (["panel", "x", "--guest", ": role"], "name"),
        (["panel", "x", "--max-cost", "nan"], "max_cost"),
        (["panel", "x", "--base-url", "localhost:1"], "not a URL"),
        (["panel", "x", "--model", "gpt-4o"], "needs a server"),
        (["panel", "x", "--model", "local:missing.gguf"], "no model at"),
        (["tasks", "x", "--parallel", 0], "parallel"),
        (["panel", "x", "--option", "Up, Down"], "is one item"),
        (["panel", "\u2011\u2011estimate"], "U+2011 (non-breaking hyphen)"),
        (["panel", "x", "--max\u2011turns=2"], "Type it as --max-turns"),
        (["tasks", "\u2014json"], "Type it as --json"),
        (["panel", "x", "--council", "one"], "two models or more"),
        (["panel", "x", "--model-for", "writter=big"], 'Did you mean "writer"?'),
        (["panel", "x", "--guest", "Anna", "--model-for", "Ana=big"], 'Did you mean "Anna"?'),
        (["tasks", "x", "--model-for", "guests=big"], "planner, worker"),
        (["tasks", "x", "--model-for", "big"], "ROLE=MODEL"),
        (["tasks", "x", "--model-for", "writer="], "is empty"),
        (["panel", "x", "--purpose", "argue"], "'decide', 'critique' or 'show'"),
        (["panel", "x", "--research", "-1"], "research"),
        (["tasks", "x", "--length", "long"], "length"),
        (["panel", "--critique", "gone.md", "--model", "local"], "gone.md: no such file. Check --critique."),
        (["panel", "--critique", ".", "--model", "local"], "is a folder"),
        (["read", "gone.pdf"], "gone.pdf: no such file"),
        (["search", "x"], "--docs"),
        (["search", " ", "--docs", "."], "is empty"),
        (["show", "last"], "no run"),
        (["export", "last", "--format", "pdf"], "html"),
    ],
    ids=str,
)
def test_a_bad_command_gets_one_line(cli, arguments, cause):
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out, len(outcome.err.splitlines())) == (2, "", 1) and cause in outcome.err


@pytest.mark.parametrize(
    ("build", "given"),
    [
        (build_panel, {}),
        (build_panel, {"topic": "x" * 20_001}),
        (build_panel, {"topic": "x", "guests": [f"Guest {n}" for n in range(51)]}),
        (build_panel, {"topic": "x", "max_turns": 5_001}),
        (build_panel, {"topic": "x", "documents": [{"name": "a", "text": "x" * 20_000_001}]}),
        (build_tasks, {"objective": "x", "max_tasks": 5_001}),
        (build_tasks, {"objective": "x", "parallel": 65}),
        (build_tasks, {"messages": [("user", "x" * 20_001)]}),
    ],
)
def test_the_graphs_input_has_the_same_limits(build, given):
    script = Script()
    with pytest.raises(InputError):
        build(model=script.model).invoke(given)
    assert script.calls == []


def test_a_server_with_one_model_needs_no_name_and_one_with_several_lists_them(serve, cli):
    server = serve()
    del os.environ["CONVENER_MODEL"], os.environ["OPENAI_BASE_URL"]
    Path(".env").write_text(f"OPENAI_API_BASE={server.url}\n", "utf-16")
    assert cli("panel", "x", "--max-turns", 1, "--json").json["model"] == "test-model"
    server.models = ["one", "two"]
    outcome = cli("panel", "x")
    assert outcome.status == 2 and "one, two" in outcome.err


@pytest.mark.parametrize(
    "arguments", [["--help"], ["search", "--help"], ["runs"], ["panel", "x", "--max-turns", "0"]]
)
def test_help_listing_and_refusal_do_not_load_the_engine(arguments):
    code = f"import sys; from convener.apps.cli.main import run; run({arguments}); sys.exit('langchain_core' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    "example", sorted(Path(__file__).parents[1].glob("examples/*.yaml")), ids=lambda path: path.name
)
def test_each_example_runs(serve, cli, example):
    serve()
    kind = "tasks" if "\nobjective:" in example.read_text("utf-8") else "panel"
    assert cli(kind, "--file", example, "--json").json["status"] == "finished"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", b" \n", "holds no text"),
        ("a.docx", b"PK\x03\x04 cut", "a.docx"),
        ("a.pdf", b"%PDF-1.7 cut", "a.pdf"),
    ],
)
def test_a_file_to_criticise_that_is_empty_or_damaged_is_refused(serve, cli, name, content, cause):
    server = serve()
    Path(name).write_bytes(content)
    Path("other.md").write_text("This one can be read.")
    outcome = cli("panel", "--critique", name, "--docs", "other.md")
    assert (outcome.status, server.requests) == (2, []) and cause in outcome.err.splitlines()[-1]


@pytest.mark.parametrize(
    "flags",
    [["--critique", "plan.md"], ["--critique", "plan.md", "--docs", "."], ["--docs", "plan.md", "-f", "named.yaml"],
     ["--critique", "plan.md", "-f", "in.yaml"]],
    ids=str,
)  # fmt: skip
def test_a_critique_needs_no_topic(serve, cli, flags):
    server = serve()
    Path("plan.md").write_text("We hire K-47 staff.")
    inline = "documents: [{name: memo, text: Money is short}]\n"
    Path("in.yaml").write_text(f"{inline}under_review: memo")
    Path("named.yaml").write_text(f"{inline}under_review: plan.md")
    result = cli("panel", *flags, "--max-turns", 1, "--json").json
    prompt = server.script.of("brief")[0].text
    assert (
        "plan.md" in result["topic"]
        and "K-47" in prompt
        and ("-f" not in flags or "Money is short" in prompt)
    )


def test_two_documents_of_one_name_are_not_merged(serve, cli):
    serve()
    Path("plan.md").write_text("The new plan.")
    Path("in.yaml").write_text("documents: [{name: plan.md, text: The old plan}]")
    outcome = cli("panel", "--critique", "plan.md", "-f", "in.yaml")
    assert outcome.status == 2 and "Rename one" in outcome.err


@pytest.mark.parametrize(("kind", "step"), [("panel", "brief"), ("tasks", "report")])
def test_the_answers_form_length_and_check_follow_the_flags(serve, cli, kind, step):
    server = serve(Script(**{step: "It is 20 [a.md, line 1]."}))
    Path("a.md").write_text("It is 20.")
    result = cli(
        kind, "x", "--docs", "a.md", "--form", "a haiku", "--length", "1,200", "--no-check", "--json"
    ).json
    assert "a haiku" in server.script.of(step)[0].text and "1,200 words" in server.script.of(step)[0].text
    assert (result["claims"], server.script.of("verify")) == ([], [])


def test_a_show_has_no_openings(serve, cli):
    serve()
    openings = [
        cli("panel", "x", "--purpose", p, "--max-turns", 1, "--json").json["openings"]
        for p in ("Show", "decide")
    ]
    assert [*map(len, openings)] == [0, 3]


def test_read_prints_a_file_as_the_model_gets_it(serve, cli):
    server = serve()
    Path("a.html").write_text("<h1>Fees</h1><table><tr><th>Tool<th>Fee<tr><td>Drill<td>4,50</table>")
    out = cli("read", "a.html").out
    cli("tasks", "x", "--docs", "a.html", "--max-tasks", 1)
    assert "| Drill | 4,50 |" in out and out.strip() in server.script.of("execute")[0].text


def test_search_prints_the_best_passages_and_calls_no_chat_model(serve, cli):
    server = serve()
    lines = [f"Shelf {n} holds the usual things, as it always has done." for n in range(3_000)]
    lines[1_999] = "A broken drill is paid for by whoever borrowed it."
    Path("rules.txt").write_text("\n".join(lines))
    drill, shelf = cli(
        "search", "Who pays for a broken drill?", "shelf", "--docs", "rules.txt", "--json"
    ).json
    best = drill["passages"][0]
    assert (best["document"], shelf["query"]) == ("rules.txt", "shelf")
    assert best["text"].split("\n")[2_000 - best["line"]] == lines[1_999]
    assert 3_000 < sum(len(passage["text"]) for passage in shelf["passages"]) <= 6_000
    assert (
        lines[1_999] in cli("search", "broken drill", "--docs", "rules.txt").out and server.script.calls == []
    )


@pytest.mark.parametrize("key", ["max_costs", "maxCost", "max-cost", "tokens_budget"])
def test_a_misspelled_cap_is_refused_before_any_call(key):
    script = Script()
    with pytest.raises(InputError, match=f'no field "{key}". Did you mean'):
        build_panel(model=script.model).invoke({"topic": "Go?", "max_tokens": 5, key: 1})
    assert not script.calls


def test_a_guest_may_be_called_director():
    given = {"topic": "Go?", "guests": [{"name": "director"}, {"name": "Clerk"}], "max_turns": 1}
    result = build_panel(model=Script().model).invoke(given)
    assert (result["director"]["name"], result["guests"][0]["name"]) == ("Moderator", "director")
