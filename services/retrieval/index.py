"""A run's own results and passages in Qdrant.

The checkpointed state and the cache of vectors are the truth. Each search first brings the index up
to what it is given, so a run that is resumed, forked or moved to another worker embeds nothing again.
"""

from __future__ import annotations

import threading
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol
from uuid import NAMESPACE_OID, uuid5

from ...state.errors import InputError, RunError
from ...state.records import Passage, cite
from ..settings import Settings
from ..text import clip, one_line
from ..threads import Cancel, Cancelled, current_cancel
from . import qdrant
from .embedder import unpack

RESULTS = "convener_runs_"  # followed by the width of the vectors
FILTERED = {"run", "key", "kind"}  # the payload fields that filters name
ATTEMPTS = 8  # at a request that a rate limit refuses, which takes two minutes
MOST_OPEN = 256  # runs; bounds what those that were abandoned midway can hold
# Qdrant's local mode is not thread-safe, and a caller's client may be a local one.
_shared_client = threading.RLock()


class RunKey(Protocol):
    @property
    def run(self) -> str:
        """What a shared memory calls the run."""
        ...

    @property
    def key(self) -> str:
        """Unique, where a thread's id need not be."""
        ...


def scope(run: RunKey) -> str:
    """A caller can put another run's key in the state. `run` is the thread's id, which they cannot forge."""
    return f"{run.run!r} {run.key}"


def connect(settings: Settings) -> qdrant.QdrantClient:
    url = settings.qdrant_url or ""
    client = qdrant.QdrantClient(
        url,
        port=443 if url.lower().startswith("https:") else 6333,  # where the address names none
        api_key=settings.qdrant_key,
        timeout=60,
        check_compatibility=False,
    )
    client.http.client.add_middleware(_through_rate_limits)
    return client


def _through_rate_limits(request: Any, send: Callable[[Any], Any]) -> Any:
    for attempt in range(ATTEMPTS - 1):
        if (reply := send(request)).status_code != 429:
            return reply
        asked = reply.headers.get("retry-after", "")
        (current_cancel.get() or Cancel()).sleep(min(60, int(asked) if asked.isdecimal() else 2**attempt))
    return send(request)


@contextmanager
def guarded(lock: Any = _shared_client) -> Iterator[None]:
    with lock:
        try:
            yield
        except (Cancelled, InputError, RunError):
            raise
        except Exception as error:
            raise RunError(
                f"Qdrant failed ({clip(one_line(str(error)), 200)}). Check it, and QDRANT_URL."
            ) from error


def ensure_collection(client: qdrant.QdrantClient, name: str, vector: str) -> None:
    if not client.collection_exists(name):
        vectors = qdrant.models.VectorParams(size=len(unpack(vector)), distance=qdrant.models.Distance.DOT)
        try:
            client.create_collection(name, vectors)
        except Exception:
            if not client.collection_exists(name):  # else another worker was quicker
                raise
    # A server in strict mode, as in Qdrant Cloud, refuses a filter on a field that has no index.
    if not _is_local(client):
        for key in FILTERED - client.get_collection(name).payload_schema.keys():
            client.create_payload_index(name, key, qdrant.models.PayloadSchemaType.KEYWORD)


def _is_local(client: qdrant.QdrantClient) -> bool:
    options = client.init_options
    return bool(options.get("path")) or options.get("location") == ":memory:"


def point(run: RunKey, passage: Passage, **payload: Any) -> qdrant.models.PointStruct:
    """Under an id derived from the run and the content, so that storing it twice does no harm."""
    return qdrant.models.PointStruct(
        id=_id(run, passage),
        vector=unpack(passage["vector"]).tolist(),
        payload={"run": run.run, "key": run.key, "text": passage["text"], **passage["source"], **payload},
    )


def having(**values: str) -> list[qdrant.models.Condition]:
    return [
        qdrant.models.FieldCondition(key=key, match=qdrant.models.MatchValue(value=value))
        for key, value in values.items()
    ]


def forget(client: qdrant.QdrantClient, run: str) -> None:
    """Remove a run's own points from a server."""
    with guarded():
        for collection in client.get_collections().collections:
            if collection.name.startswith(RESULTS):
                client.delete(collection.name, qdrant.models.Filter(must=having(run=run)))


@dataclass
class _Shelf:
    """One kind of item of one run."""

    client: qdrant.QdrantClient
    lock: Any
    held: dict[Any, Passage] = field(default_factory=dict)  # by point id
    known: set[tuple[str, str]] = field(default_factory=set)

    def search(self, vector: str, **options: Any) -> dict[Any, float]:
        """The score of each point that is found, nearest first."""
        hits = self.client.query_points(
            _collection(vector), unpack(vector).tolist(), with_payload=False, **options
        )
        return {hit.id: hit.score for hit in hits.points}


class Index:
    def __init__(self, server: Callable[[], qdrant.QdrantClient | None]) -> None:
        self._server = server
        self._runs: OrderedDict[str, dict[str, _Shelf]] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, run: RunKey, kind: str, items: Sequence[Passage], **payload: Any) -> None:
        shelf = self._shelf(run, kind)
        with guarded(shelf.lock), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Local mode is not recommended")
            new = [item for item in items if _identity(item) not in shelf.known]
            if new and not shelf.known:
                ensure_collection(shelf.client, _collection(new[0]["vector"]), new[0]["vector"])
            for start in range(0, len(new), 256):
                batch = new[start : start + 256]
                points = [point(run, item, kind=kind, **payload) for item in batch]
                shelf.client.upsert(_collection(batch[0]["vector"]), points)
                shelf.held |= {entry.id: item for entry, item in zip(points, batch, strict=True)}
                shelf.known |= {_identity(item) for item in batch}

    def nearest(
        self, run: RunKey, kind: str, items: Sequence[Passage], vector: str, count: int
    ) -> list[tuple[float, Passage]]:
        """The `count` of `items` that are nearest to a vector, each with its score."""
        if not (items and count and vector):
            return []
        self.add(run, kind, items)
        shelf, wanted = self._shelf(run, kind), set(map(_identity, items))
        own = (
            qdrant.models.Filter(must=having(run=run.run, key=run.key, kind=kind)) if self._server() else None
        )
        with guarded(shelf.lock):
            # Another fork of the thread may have stored points that this one must not see.
            limit = 2 * count + len(shelf.known - wanted)
            hits = shelf.search(vector, query_filter=own, limit=limit)
            found = [(score, shelf.held[id_]) for id_, score in hits.items() if id_ in shelf.held]
        return [(score, item) for score, item in found if _identity(item) in wanted][:count]

    def scores(self, run: RunKey, kind: str, items: Sequence[Passage], vector: str) -> list[float]:
        """How near each of `items` is to a vector, whatever else the run has stored."""
        self.add(run, kind, items)
        shelf, ids = self._shelf(run, kind), [_id(run, item) for item in items]
        these = qdrant.models.Filter(must=[qdrant.models.HasIdCondition(has_id=[*ids])])
        exact = None if _is_local(shelf.client) else qdrant.models.SearchParams(exact=True)
        with guarded(shelf.lock):
            found = shelf.search(vector, query_filter=these, search_params=exact, limit=len(ids))
            return [found[each] for each in ids]

    def release(self, run: RunKey) -> None:
        with self._lock:
            self._runs.pop(scope(run), None)

    def _shelf(self, run: RunKey, kind: str) -> _Shelf:
        with self._lock:
            shelves = self._runs.setdefault(scope(run), {})
            self._runs.move_to_end(scope(run))
            if len(self._runs) > MOST_OPEN:
                self._runs.popitem(last=False)
            if kind not in shelves:
                server = self._server()
                shelves[kind] = (
                    _Shelf(server, _shared_client)
                    if server
                    else _Shelf(qdrant.QdrantClient(":memory:"), threading.RLock())
                )
            return shelves[kind]


def _id(run: RunKey, item: Passage) -> str:
    return str(uuid5(NAMESPACE_OID, f"{scope(run)} {cite(item['source'])} {item['text']}"))


def _identity(item: Passage) -> tuple[str, str]:
    return cite(item["source"]), item["text"]


def _collection(vector: str) -> str:
    return f"{RESULTS}{len(unpack(vector))}"
