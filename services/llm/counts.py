"""The most input tokens that a request can take: the server's count for what it has seen, a token a byte for the rest."""

from dataclasses import dataclass
from typing import Any

from .request import TEMPLATE_TOKENS, Request

KEPT = 12  # entries; they are stored with the run at every step
LONGEST_TOKEN = 10  # bytes on average; a count that says more is not believed


@dataclass
class Counts:
    learned: dict[str, Any]
    key: str

    def bound(self, request: Request) -> int:
        return self._bounds(request)[-1] + TEMPLATE_TOKENS

    def known(self, request: Request) -> list[int]:
        """The prefixes that the server has counted."""
        counts = dict(self.learned.get(self.key, ()))
        return [at for at, prefix in enumerate(request.prefixes) if prefix.digest in counts]

    def note(self, request: Request, counted: int) -> None:
        """The count of a whole request is a bound for each of its prefixes, whatever follows them next time."""
        bounds, ends = self._bounds(request), request.shared_ends
        if request.tools:
            ends.append(len(bounds) - 1)
        new = {request.prefixes[at].digest: min(bounds[at], counted) for at in ends}
        remember(self.learned, self.key, new, KEPT)

    def _bounds(self, request: Request) -> list[int]:
        counts, saved, bounds = dict(self.learned.get(self.key, ())), 0, []
        for digest, size in request.prefixes:
            saved = max(saved, size - max(counts.get(digest, size), size // LONGEST_TOKEN))
            bounds.append(size - saved)
        return bounds


def remember(learned: dict[str, Any], key: str, new: dict[str, int], most: int) -> None:
    """As pairs, since some stores do not keep the order of keys. The old list is the state's, and stays as it is."""
    if new:
        older = [pair for pair in learned.get(key, ()) if pair[0] not in new]
        learned[key] = [*older, *map(list, new.items())][-most:]
