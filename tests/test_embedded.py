"""The embedded path, on the smallest real models. The first run downloads 0.8 GB."""

from pathlib import Path

import pytest
from convener.graphs import RunError, build_tasks
from convener.services.llm.embedded import convert, fetch

from scripted import Script, judged, plan
from scripted_server import Refuse

pytest.importorskip("xllamacpp", reason="llama.cpp has no wheel for this platform")
pytestmark = [pytest.mark.download, pytest.mark.xdist_group("embedded")]
SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_panel_runs_on_a_real_model_and_stays_there(serve, cli):
    hosted = serve(Script(speak=Refuse(401)))
    outcome = cli(
        "panel",
        "버스를 무료로 해야 할까?",
        "--guest",
        "Ana",
        "--human",
        "Me",
        "--word-limit",
        12,
        "--max-turns",
        2,
        "--model",
        f"local:{SMALLEST}",
        "--json",
    )
    assert outcome.status == 3 and "No text leaves this machine" in outcome.err
    result = cli("resume", "last", "--say", "Yes.", "--json").json
    assert (result["status"], len(result["transcript"]), hosted.requests) == ("finished", 6, [])
    assert result["usage"]["cached_tokens"] > 0 and (
        result["usage"]["cost"],
        result["usage"]["estimated"],
    ) == (0, False)


def test_tasks_run_on_a_real_model(cli):
    result = cli("tasks", "What is 7 + 5?", "--max-tasks", 2, "--model", f"local:{SMALLEST}", "--json").json
    assert result["status"] == "finished" and result["tasks"][0]["result"] and result["report"]


def test_the_real_embedder_finds_paraphrases_and_spares_what_only_looks_alike():
    different = [
        "List the risks", "Summarise chapter 1", "Summarise chapter 2", "Population of Macau", "Population of Malta",
        "서울의 인구를 조사한다", "부산의 인구를 조사한다", "東京の人口を調べる", "大阪の人口を調べる",
    ]  # fmt: skip
    script = Script(plan=plan(*different, "Enumerate the risks"), create=judged(), execute=["長" * 5000])
    tasks = build_tasks(model=script.model).invoke({"objective": "Survey"})["tasks"]
    assert [task["status"] for task in tasks] == ["done"] * len(different) + ["duplicate"]


def test_an_interrupted_conversion_leaves_nothing_broken_and_a_finished_one_needs_no_network(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(fetch, "user_cache_path", lambda name: tmp_path)

    def impatient(event):
        events.append(event)
        if event["text"].startswith("Converting") and event["done"] == 20:
            raise KeyboardInterrupt

    events = []
    with pytest.raises(KeyboardInterrupt):
        fetch.gguf_file(SMALLEST, impatient)
    assert "0.3 GB" in events[0]["text"] and not list(tmp_path.rglob("*.gguf"))
    file = fetch.gguf_file(SMALLEST, events.append)
    assert file.read_bytes()[:4] == b"GGUF" and not list(tmp_path.rglob("*.safetensors"))
    monkeypatch.setattr(fetch, "_download", lambda *_: pytest.fail("it went to the network"))
    assert fetch.gguf_file(SMALLEST, pytest.fail) == file


def test_the_publishers_gguf_is_preferred_and_a_failed_download_is_explained(tmp_path, monkeypatch):
    def pull(repository, names, work, emit):
        (work / names[0]).write_text(f"{repository} {names[0]}")
        return work / names[0]

    listing = {"a/b": ["model.safetensors"], "a/b-GGUF": ["b-f16.gguf", "b-Q4_K_M.gguf"]}
    monkeypatch.setattr(fetch, "user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr("huggingface_hub.list_repo_files", listing.__getitem__)
    monkeypatch.setattr(fetch, "_pull", pull)
    assert fetch.gguf_file("a/b", id).read_text() == "a/b-GGUF b-Q4_K_M.gguf"
    with pytest.raises(RunError, match="Cannot download a/c"):
        fetch.gguf_file("a/c", id)


def test_a_model_that_cannot_be_converted_or_loaded_is_named(cli):
    with pytest.raises(ValueError, match="GGUF build"):
        convert.check({"model_type": "qwen3"}, "a/b")
    Path("cut.gguf").write_bytes(b"GGUF" + bytes(8))
    outcome = cli("panel", "Rents", "--model", "local:cut.gguf")
    assert outcome.status == 1 and "cut.gguf: it is damaged" in outcome.err
