"""What a released version stored opens whole in this one."""

import json
import shutil
from pathlib import Path

import pytest

from extracting import Reading

STORES = sorted(Path(__file__).with_name("stores").glob("format-*.zip"))


@pytest.fixture(params=STORES, ids=lambda path: path.stem)
def stored(request, tmp_path):
    """Each run as its own release showed it.

    Two panels, finished and waiting; two task runs, done and failed; and from format 3 a trial extraction.
    """
    shutil.unpack_archive(request.param, tmp_path / "home")
    return json.loads((tmp_path / "home/expected.json").read_text("utf-8"))


@pytest.fixture
def resume(serve, cli):
    def command(document, *flags):
        outcome = cli("resume", document["run"], "--base-url", command.server.url, "--json", *flags)
        assert outcome.status in (0, 3), outcome.err
        return outcome.json

    command.server = serve(Reading())
    return command


def test_no_field_is_lost_or_changed(stored, cli):
    for document in stored:
        shown = cli("show", document["run"], "--json").json
        assert {name: shown[name] for name in document} == document
        for form in ("md", "html"):
            assert cli("export", document["run"], "--format", form).status == 0


def test_a_finished_panel_takes_a_follow_up_and_keeps_its_answer(stored, resume):
    finished = stored[0]
    result = resume(finished, "--say", "Why?")
    assert result["transcript"][:6] == finished["transcript"] and len(result["transcript"]) == 12
    (earlier,) = result["earlier"]
    assert (earlier["question"], earlier["answer"]) == ("Rents", finished.get("answer", finished["brief"]))
    assert (earlier["vote"], earlier["claims"]) == (finished["vote"], finished.get("claims", []))
    assert result["usage"]["calls"] == finished["usage"]["calls"] + len(resume.server.served)


def test_a_panel_that_waits_for_a_person_goes_on_to_its_end(stored, resume):
    for answer in ("Up", "Too high.", "Down"):
        result = resume(stored[1], "--say", answer)
    assert [result["vote"][when]["Me"]["option"] for when in ("before", "after")] == ["Up", "Down"]
    assert result["status"] == "finished" and result["answer"] in result["brief"]


def test_a_task_run_goes_on_under_a_higher_cap(stored, resume):
    result = resume(stored[2], "--max-tasks", 4)
    assert result["tasks"][:3] == stored[2]["tasks"][:3] and result["status"] == "finished"
    assert len(resume.server.script.of("execute")) == 1


def test_a_failed_task_run_goes_on_with_its_documents_and_its_memory(stored, resume, cli):
    assert cli("memory", "list", "--json").json == [
        {"name": "notes", "results": 3, "embedder": "text-embedding-3-small"}
    ]
    assert any("run" in source for source in resume(stored[3])["tasks"][2]["sources"])
    assert "K-47" in resume.server.script.of("execute")[-1].text


@pytest.mark.parametrize("stored", STORES[2:], ids=lambda path: path.stem, indirect=True)
def test_a_trial_extraction_goes_on_to_the_other_documents(stored, resume):
    rows = resume(stored[4], "--limit", "all")["table"]["rows"]
    assert [row["cells"]["Shop"]["value"] for row in rows] == [None, "Alder Books"]
    assert len(resume.server.served) == 1
