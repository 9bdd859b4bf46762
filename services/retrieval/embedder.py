"""Text to vectors: the caller's embedder, the server's, or the embedded multilingual one.

The models' clients are slow to import, so that waits for the first request.
"""

import base64
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from langchain_core.embeddings import Embeddings

from ...state.errors import RunError
from ...state.records import Usage
from ...state.usage import usage
from ..budget import Account, Price
from ..settings import EMBEDDED_EMBEDDINGS, Settings, public_url
from ..text import size

if TYPE_CHECKING:
    from openai import OpenAI

    from ..llm import Gate

BATCH = 32
LONGEST = 480  # characters; even at a token each, they fit the smallest embedders


def pack(vector: Sequence[float]) -> str:
    """Unit length, half precision, as text: a fifth of the size of a list of floats in a checkpoint."""
    values = np.asarray(vector, np.float64)
    return base64.b64encode((values / (np.linalg.norm(values) or 1)).astype("<f2").tobytes()).decode()


def unpack(vector: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(vector), "<f2").astype(np.float32)


def cosine(one: str, other: str) -> float:
    return float(unpack(one) @ unpack(other)) if one and len(one) == len(other) else 0.0


class Embedder:
    def __init__(self, source: Embeddings | Settings) -> None:
        self._source = source
        self.hosted = isinstance(source, Settings) and source.embeddings != "local"
        # The name of a caller's own embedder proves nothing, so its vectors are never kept on disk.
        self.home = source.home if isinstance(source, Settings) else None
        self._at_once = BATCH
        self._client: OpenAI | None = None

    @cached_property
    def name(self) -> str:
        if isinstance(self._source, Settings):
            return self._source.embeddings if self.hosted else EMBEDDED_EMBEDDINGS
        names = (getattr(self._source, attribute, None) for attribute in ("model", "model_name"))
        return next((name for name in names if isinstance(name, str)), type(self._source).__name__)

    @cached_property
    def origin(self) -> str:
        """Two servers may give one name to different models."""
        url = self._source.base_url if isinstance(self._source, Settings) and self.hosted else None
        return f"{self.name} {public_url(url)}" if url else self.name

    @cached_property
    def price(self) -> Price | None:
        return Price.find(self.name, self._source.base_url) if isinstance(self._source, Settings) else None

    @cached_property
    def _gate(self) -> "Gate":
        from ..llm import gate_of

        return gate_of(self.origin, self.name)

    def embed(self, texts: Sequence[str], account: Account) -> list[str]:
        """Packed vectors of each text's beginning."""
        vectors: list[str] = []
        for start in range(0, len(texts), BATCH):
            batch = [text[:LONGEST] or " " for text in texts[start : start + BATCH]]
            vectors += account.journal.once(repr(batch), lambda batch=batch: self.batch(batch, account))
        return vectors

    def batch(self, texts: list[str], account: Account) -> list[str]:
        """Packed vectors, of which the journal keeps no copy."""
        from ..llm import Fatal, Fault, as_error

        if len(texts) > (most := self._at_once):
            return self.batch(texts[:most], account) + self.batch(texts[most:], account)
        try:
            return [pack(vector) for vector in self._gate.run(lambda: self._attempt(texts, account), account)]
        except Fault as fault:
            if fault.kind in ("overflow", "rejected") and len(texts) > 1:
                # Servers word their limits in many ways. If half is taken, the number was the trouble.
                half = (len(texts) + 1) // 2
                vectors = self.batch(texts[:half], account)
                if (fault.kind == "rejected" or fault.status == 413) and half < self._at_once:
                    self._at_once = half
                    account.notice(f"The embedder refused {len(texts)} texts at once, so it gets {half}.")
                return vectors + self.batch(texts[half:], account)
            if fault.kind == "overflow" and len(texts[0]) > 30:
                account.notice("A text is too long for the embedder, so only its beginning is embedded.")
                return self.batch([texts[0][: len(texts[0]) // 2]], account)
            if fault.kind == "transient":
                raise as_error(fault) from None
            raise Fatal(
                f"The embedder {self.name} failed: {fault}. CONVENER_EMBEDDINGS chooses it."
            ) from None

    def _attempt(self, texts: list[str], account: Account) -> list[list[float]]:
        from ..llm import diagnose

        source, most = self._source, sum(size(text) + 2 for text in texts)
        # Only a server's embedder counts toward the budget.
        paying = account.reserve(self.name, self._usage(None, most)) if self.hosted else nullcontext(bool)
        with paying as settle:
            try:
                if isinstance(source, Settings):
                    vectors, counted = account.cancel.run(lambda: self._request(source, texts, account))
                else:
                    vectors, counted = account.cancel.run(lambda: source.embed_documents(texts)), None
            except Exception as error:
                fault = diagnose(error, source.redact if isinstance(source, Settings) else str)
                if not fault.may_be_billed:
                    settle(usage())
                raise fault from None
            settle(self._usage(counted, most))
        if len(vectors) != len(texts):
            raise RunError(
                f"The embedder {self.name} gave {len(vectors)} vectors for {len(texts)} texts. Use another."
            )
        return vectors

    def _usage(self, counted: int | None, most: int) -> Usage:
        cost = self.price and self.price.of(counted or most)
        return usage(embedding_tokens=counted or most, cost=cost, estimated=not counted)

    def _request(
        self, settings: Settings, texts: list[str], account: Account
    ) -> tuple[list[list[float]], int | None]:
        if self._client is None:
            import openai

            from ..llm import EMBEDDING_CONTEXT, serve

            url, key, timeout = settings.base_url, settings.api_key, settings.timeout
            if not self.hosted:
                server = serve(self.name, account.emit, context=EMBEDDING_CONTEXT, embedding=True)
                url, key, timeout = server.url, server.key, 3600
            self._client = openai.OpenAI(base_url=url, api_key=key or "none", timeout=timeout, max_retries=0)
        response = self._client.embeddings.create(model=self.name, input=texts, encoding_format="float")
        return [item.embedding for item in response.data], response.usage and response.usage.prompt_tokens
