"""What a released version stored opens whole in this one."""

import json
import shutil
from pathlib import Path

import pytest

STORES = sorted(Path(__file__).with_name("stores").glob("format-*.zip"))


@pytest.mark.parametrize("store", STORES, ids=lambda path: path.stem)
def test_an_old_store_is_read_and_its_runs_go_on(serve, cli, tmp_path, store):
    shutil.unpack_archive(store, tmp_path / "home")
    server = serve()
    finished, waiting, done, failed = documents = json.loads((tmp_path / "home/expected.json").read_text())
    for document in documents:
        assert cli("show", document["run"], "--json").json == document
        assert cli("export", document["run"], "--format", "html").status == 0
    assert cli("memory", "list", "--json").json == [
        {"name": "notes", "results": 3, "embedder": "text-embedding-3-small"}
    ]

    def resume(document, *flags):
        return cli("resume", document["run"], "--base-url", server.url, "--json", *flags).json

    assert resume(finished, "--say", "Why?")["transcript"][:6] == finished["transcript"]
    assert resume(waiting, "--say", "Up")["vote"]["before"]["Me"]["option"] == "Up"
    assert resume(done, "--max-tasks", 4)["tasks"][:3] == done["tasks"][:3]
    assert any("run" in source for source in resume(failed)["tasks"][2]["sources"])
    assert "K-47" in server.script.of("execute")[-1].text
