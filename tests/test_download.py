"""A model's download, from a stand-in for the hub."""

import pytest
from convener.services.llm.embedded import fetch
from huggingface_hub import constants

from scripted_server import Handler, Server

FILE = bytes(range(256)) * 40


class Hub(Handler):
    def do_HEAD(self):
        self.answer(200, len(FILE))

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append(start)
        self.answer(206 if start else 200, len(FILE) - start)
        self.wfile.write(FILE[start:])

    def answer(self, status, length):
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.send_header("ETag", self.server.version)
        self.end_headers()


@pytest.mark.parametrize(("version", "resumed_at"), [("first", 4096), ("changed", 0)])
def test_an_interrupted_download_goes_on_unless_the_file_has_changed(
    tmp_path, monkeypatch, version, resumed_at
):
    def impatient(event):
        if event.get("done", 0) > 4096:
            raise KeyboardInterrupt

    events = []
    with Server() as hub:
        hub.RequestHandlerClass, hub.version = Hub, "first"
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1024)
        monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda repository, name: f"{hub.url}/{name}")
        monkeypatch.setattr("huggingface_hub.list_repo_files", lambda repository: ["q4/b.gguf"])
        monkeypatch.setattr(fetch, "user_cache_path", lambda name: tmp_path)
        with pytest.raises(KeyboardInterrupt):
            fetch.gguf_file("a/b", impatient)
        hub.version = version
        assert fetch.gguf_file("a/b", events.append).read_bytes() == FILE
    progress = [event["done"] for event in events if "done" in event]
    assert hub.requests == [0, resumed_at] and not list(tmp_path.rglob("*.part"))
    assert progress == sorted(progress) and (progress[0], progress[-1]) == (resumed_at + 1024, len(FILE))
