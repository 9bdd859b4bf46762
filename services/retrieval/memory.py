"""Named memories, which runs share: a Qdrant collection each, on the server or in a folder."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock

from ...state.errors import InputError, RunError, suggestion
from ...state.fields import folded
from ...state.records import Passage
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

    def check(self, name: str, embedder: str, probe: str) -> None:
        """Make the memory, or refuse one that this run could not read."""
        with self._open(_collection(name)) as client:
            self._ensure(client, name, embedder, probe)

    def add(
        self,
        name: str,
        run: RunKey,
        results: Sequence[tuple[Passage, dict[str, Any]]],
        embedder: str,
        probe: str,
    ) -> None:
        with self._open(_collection(name)) as client:
            self._ensure(client, name, embedder, probe)  # it may have been cleared meanwhile
            client.upsert(
                _collection(name), [point(run, item, kind="result", **more) for item, more in results]
            )

    def nearest(self, name: str, run: RunKey, vector: str, count: int) -> list[tuple[float, Passage]]:
        """The nearest results of other runs."""
        others = qdrant.models.Filter(must=having(kind="result"), must_not=having(key=run.key))
        with self._open(_collection(name)) as client:
            if not (count and vector and client.collection_exists(_collection(name))):
                return []
            hits = client.query_points(
                _collection(name), unpack(vector).tolist(), query_filter=others, limit=count
            )
        return [
            (
                hit.score,
                Passage(source={"run": found["run"], "task": found["task"]}, text=found["text"], vector=""),
            )
            for hit in hits.points
            if (found := hit.payload)
        ]

    def all(self) -> list[dict[str, Any]]:
        if self.server:
            with guarded():
                collections = [collection.name for collection in self.server.get_collections().collections]
        else:
            collections = [folder.name for folder in (self.home / "memories").glob("*") if folder.is_dir()]
        found = []
        for collection in collections:
            if collection.startswith(PREFIX):
                with self._open(collection) as client:
                    if label := _label(client, collection):
                        results = client.count(collection).count - 1
                        found.append(
                            {"name": label["name"], "results": results, "embedder": label["embedder"]}
                        )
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

    def _ensure(self, client: qdrant.QdrantClient, name: str, embedder: str, probe: str) -> None:
        collection = _collection(name)
        ensure_collection(client, collection, probe)
        if not (label := _label(client, collection)):
            label = {"name": name, "embedder": embedder, "probe": probe, "format": FORMAT}
            client.upsert(
                collection,
                [qdrant.models.PointStruct(id=LABEL, vector=unpack(probe).tolist(), payload=label)],
            )
        if label["format"] > FORMAT:
            raise InputError(f'The memory "{name}" was written by a newer convener. Upgrade to use it.')
        if label["embedder"] != embedder or cosine(label["probe"], probe) < 0.98:
            now = (
                embedder
                if embedder != label["embedder"]
                else f"another {embedder}, which gives other vectors"
            )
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


def _label(client: qdrant.QdrantClient, collection: str) -> dict[str, Any] | None:
    found = client.retrieve(collection, [LABEL]) if client.collection_exists(collection) else []
    return found[0].payload if found else None
