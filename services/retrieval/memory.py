"""Named memories, which runs share: a Qdrant collection each, on the server or in a folder."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock

from ...state import limits
from ...state.errors import InputError, RunError, suggestion
from ...state.fields import folded
from ...state.records import Passage
from ..text import clip
from . import qdrant
from .embedder import cosine, unpack
from .index import RunKey, ensure_collection, guarded, having, point

FORMAT = 1
PREFIX = "convener_memory_"
LABEL = 0  # the id of the point that describes a memory
# Two embedders can share a name and a width. They cannot agree on a sentence.
PROBE = "The harbour opens at seven, and the ferry waits for the tide."


@dataclass(frozen=True)
class Memories:
    server: qdrant.QdrantClient | None
    home: Path
    owner: str | None = None  # an authenticated user, whose names are apart from everyone else's

    def check(self, name: str, embedder: str, probe: str) -> None:
        """Make the memory, or refuse one that this run could not read."""
        name = self._owned(name)
        with self._open(_collection(name)) as client:
            self._ensure(client, name, embedder, probe)

    def add(
        self,
        name: str,
        run: RunKey,
        results: Sequence[tuple[Passage, dict[str, Any]]],
        embedder: str,
        probe: str,
    ) -> bool:
        """Whether there was room for all of them."""
        name = self._owned(name)
        with self._open(_collection(name)) as client:
            self._ensure(client, name, embedder, probe)  # it may have been cleared meanwhile
            room = max(0, limits.MEMORY_RESULTS - _results(client, _collection(name)))
            points = [
                point(run, item, kind="result", text=clip(item["text"], limits.MEMORY_RESULT_BYTES), **more)
                for item, more in results[:room]
            ]
            if points:
                client.upsert(_collection(name), points)
        return len(results) <= room

    def nearest(self, name: str, run: RunKey, vector: str, count: int) -> list[tuple[float, Passage]]:
        """The nearest results of other runs."""
        name = self._owned(name)
        others = qdrant.models.Filter(must=having(kind="result"), must_not=having(key=run.key))
        with self._open(_collection(name)) as client:
            if not (count and vector and self._own_label(client, name)):
                return []
            hits = client.query_points(
                _collection(name), unpack(vector).tolist(), query_filter=others, limit=count
            )
        return [(hit.score, _passage(hit.payload)) for hit in hits.points if hit.payload]

    def all(self) -> list[dict[str, Any]]:
        if self.server:
            with guarded():
                collections = [collection.name for collection in self.server.get_collections().collections]
        else:
            collections = [folder.name for folder in (self.home / "memories").glob("*") if folder.is_dir()]
        found = []
        for collection in (each for each in collections if each.startswith(PREFIX)):
            with self._open(collection) as client:
                if label := _label(client, collection):
                    results = _results(client, collection)
                    found.append({"name": label["name"], "results": results, "embedder": label["embedder"]})
        return sorted(found, key=lambda memory: memory["name"])

    def clear(self, name: str) -> None:
        names = [memory["name"] for memory in self.all()]
        if folded(name) not in map(folded, names):
            raise InputError(
                f'There is no memory "{name}". {suggestion(name, names) if names else "There are none."}'
            )
        if self.server:
            with guarded():
                self.server.delete_collection(_collection(name))
        else:
            with self._folder(_collection(name)) as folder:
                shutil.rmtree(folder)

    def _owned(self, name: str) -> str:
        """With its owner in front, as in 'ana'/notes. Runs of format 1 hold the name in this form."""
        if self.owner:
            return f"{self.owner!r}/{name.removeprefix(f'{self.owner!r}/')}"
        if _owner(folded(name)):
            raise InputError(f'The memory "{name}" is named like a user\'s own. Name it without the quotes.')
        return name

    def _own_label(self, client: qdrant.QdrantClient, name: str) -> dict[str, Any] | None:
        """Names are the same in any case, but Ana and ana are two users."""
        label = _label(client, _collection(name))
        if label and _owner(label["name"]) != _owner(name):
            raise InputError(f'The memory name "{name}" is taken. Choose another.')
        return label

    def _ensure(self, client: qdrant.QdrantClient, name: str, embedder: str, probe: str) -> None:
        collection = _collection(name)
        ensure_collection(client, collection, probe)
        if not (label := self._own_label(client, name)):
            label = {"name": name, "embedder": embedder, "probe": probe, "format": FORMAT}
            described = qdrant.models.PointStruct(id=LABEL, vector=unpack(probe).tolist(), payload=label)
            client.upsert(collection, [described])
        if label["format"] > FORMAT:
            raise InputError(f'The memory "{name}" was written by a newer convener. Upgrade to use it.')
        if label["embedder"] != embedder or cosine(label["probe"], probe) < 0.98:
            is_namesake = embedder == label["embedder"]
            now = f"another {embedder}, which gives other vectors" if is_namesake else embedder
            raise InputError(
                f'The memory "{name}" was made with the embedder {label["embedder"]}, and this run uses {now}. '
                "Use the same embedder, or name another memory."
            )

    @contextmanager
    def _open(self, collection: str) -> Iterator[qdrant.QdrantClient]:
        if self.server:
            with guarded():
                yield self.server
        else:
            with (
                self._folder(collection) as folder,
                guarded(),
                closing(qdrant.QdrantClient(path=str(folder))) as client,
            ):
                yield client

    @contextmanager
    def _folder(self, collection: str) -> Iterator[Path]:
        """A folder takes one client at a time, so runs open it briefly and take turns."""
        parent = self.home / "memories"
        try:
            for folder in (self.home, parent):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(parent / f"{collection}.lock", mode=0o600):
                yield parent / collection
                for path in (parent / collection).rglob("*"):
                    path.chmod(0o700 if path.is_dir() else 0o600)
        except OSError as error:
            raise RunError(
                f"Cannot write to {parent} ({error.strerror}). Make room, or set CONVENER_HOME."
            ) from error


def _collection(name: str) -> str:
    """A name may come from a stranger, so it never becomes a path."""
    return PREFIX + sha256(folded(name).encode()).hexdigest()[:24]


def _owner(name: str) -> str | None:
    found = re.match(r"""(['"]).+?\1(?=/)""", name)
    return found and found[0]


def _passage(payload: dict[str, Any]) -> Passage:
    return Passage(source={"run": payload["run"], "task": payload["task"]}, text=payload["text"], vector="")


def _results(client: qdrant.QdrantClient, collection: str) -> int:
    return client.count(collection).count - 1


def _label(client: qdrant.QdrantClient, collection: str) -> dict[str, Any] | None:
    found = client.retrieve(collection, [LABEL]) if client.collection_exists(collection) else []
    return found[0].payload if found else None
