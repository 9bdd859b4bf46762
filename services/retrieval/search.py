"""The best passages for a question: keywords find candidates, and vectors help to rank them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...state.records import Passage
from ..budget import Account, OutOfBudget
from .cache import VectorCache
from .embedder import LONGEST, Embedder
from .excerpt import Excerpt
from .index import Index, RunKey
from .keywords import match
from .library import Library
from .splitting import pieces

CANDIDATES = 20  # for each 6,000 characters that are wanted
MOST_EMBEDDED = 600  # passages in one search
KEYWORD_WEIGHT = 0.6
FAMILIAR = 0.3  # the share of a question that the documents must hold for keywords to lead
WINDOW_CONTEXT = 60  # characters


class Search:
    def __init__(self, embedder: Embedder, index: Index) -> None:
        self._cache, self._index = VectorCache(embedder), index

    def best(
        self, libraries: Sequence[Library], query: str, account: Account, run: RunKey,
        most: int = 6000, by_meaning: bool = True,
    ) -> list[Excerpt]:  # fmt: skip
        """Best first, with at most `most` characters of text and context."""
        indexes = [library.keywords for library in libraries]
        passages = [passage for index in indexes for passage in index.passages]
        if not (passages and query.strip() and most > 0):
            return []
        scores, known = match(indexes, query)
        hits: list[int] = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)].tolist()
        count = max(CANDIDATES, CANDIDATES * most // 6000)
        chosen, weight = hits[:count], KEYWORD_WEIGHT
        if known < FAMILIAR:  # and then a word that does match may do so by chance
            chosen, weight = _widened(chosen, passages, MOST_EMBEDDED), weight * known
        elif len(passages) <= count:
            chosen = _widened(chosen, passages, count)
        if not by_meaning:
            return _fitted((passages[at] for at in chosen), most)
        try:
            meaning = self._meaning([passages[at] for at in chosen], count, query, account, run)
        except OutOfBudget:
            account.warn("The budget cannot pay for embedding, so passages are ranked by keywords alone.")
            return _fitted((passages[at] for at in hits[:count]), most)
        chosen, meaning = np.array(chosen)[np.isfinite(meaning)].tolist(), meaning[np.isfinite(meaning)]
        if known < FAMILIAR and len(chosen) < len(passages):
            account.warn(
                f"A question shares few words with the documents, and only {len(chosen):,} of their "
                f"{len(passages):,} passages were searched by meaning. Ask in the documents' own words."
            )
        fused = weight * scores[chosen] / (scores.max() or 1)
        fused += (1 - weight) * (meaning - meaning.min()) / (np.ptp(meaning) or 1)
        return _fitted((passages[chosen[at]] for at in np.argsort(-fused, kind="stable")), most)

    def _meaning(
        self, passages: list[Excerpt], needed: int, query: str, account: Account, run: RunKey
    ) -> np.ndarray:
        """A passage is as near as its nearest window. A small embedder blurs a longer text, or refuses it.

        Past the first `needed` passages, one whose vectors did not come in time is infinitely far.
        """
        windows = [(at, text) for at, passage in enumerate(passages) for text in _windows(passage)]
        texts = [query[:LONGEST], *(text for _, text in windows)]
        asked, *vectors = self._cache.vectors(
            texts, account, run.run, 1 + sum(at < needed for at, _ in windows)
        )
        embedded = [(at, text, vector) for (at, text), vector in zip(windows, vectors, strict=True) if vector]
        items = [
            Passage(source=passages[at].source, text=text, vector=vector) for at, text, vector in embedded
        ]
        nearest = np.full(len(passages), -np.inf)
        np.maximum.at(nearest, [at for at, *_ in embedded], self._index.scores(run, "passage", items, asked))
        return nearest.round(4)  # the last digits vary with what else the index holds


def _windows(passage: Excerpt) -> list[str]:
    context = passage.context[:WINDOW_CONTEXT]
    spans = pieces(passage.text, LONGEST - WINDOW_CONTEXT - 1)
    return [f"{context}\n{text}".strip() for start, end in spans if (text := passage.text[start:end].strip())]


def _widened(chosen: list[int], passages: list[Excerpt], most: int) -> list[int]:
    """With other passages, from each document in turn, so that a large one crowds out no small one."""
    taken: Counter[str] = Counter()
    turns = []
    for passage in passages:
        taken[passage.document] += 1
        turns.append(taken[passage.document])
    return list(dict.fromkeys([*chosen, *np.argsort(turns, kind="stable")[:most].tolist()]))[:most]


def _fitted(ranked: Iterable[Excerpt], most: int) -> list[Excerpt]:
    found: dict[tuple[str, str, str], Excerpt] = {}
    for passage in ranked:
        key, length = (passage.document, passage.context, passage.text), len(passage.context + passage.text)
        if length > most and not found:
            return [replace(passage, context="").within(most)]
        if length <= most and key not in found:
            found[key] = passage
            most -= length
    return list(found.values())
