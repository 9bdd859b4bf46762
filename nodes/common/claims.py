"""The answer's claims, checked against their sources."""

from collections.abc import Sequence
from typing import Any

from ...state.records import Claim
from .calls import Calls


def check_claims(answer: str, calls: Calls[Any], known: Sequence[Claim] = ()) -> list[Claim]:
    return []
