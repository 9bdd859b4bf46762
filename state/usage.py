"""Sums of usage."""

from collections.abc import Iterable, Mapping

from .records import Usage


def usage(
    calls: int = 0,
    input_tokens: int = 0,
    cached_tokens: int = 0,
    output_tokens: int = 0,
    embedding_tokens: int = 0,
    cost: float | None = 0.0,
    estimated: bool = False,
) -> Usage:
    return Usage(
        calls=calls,
        input_tokens=input_tokens,
        cached_tokens=cached_tokens,
        output_tokens=output_tokens,
        embedding_tokens=embedding_tokens,
        cost=cost,
        estimated=estimated,
    )


def total(parts: Iterable[Usage]) -> Usage:
    """One unknown price makes the whole cost unknown."""
    parts = list(parts)
    costs = [part["cost"] for part in parts if part["cost"] is not None]
    return usage(
        calls=sum(part["calls"] for part in parts),
        input_tokens=sum(part["input_tokens"] for part in parts),
        cached_tokens=sum(part["cached_tokens"] for part in parts),
        output_tokens=sum(part["output_tokens"] for part in parts),
        embedding_tokens=sum(part["embedding_tokens"] for part in parts),
        cost=round(sum(costs, 0.0), 10) if len(costs) == len(parts) else None,
        estimated=any(part["estimated"] for part in parts),
    )


def add_up(spent: dict[str, Usage], more: Iterable[Mapping[str, Usage]]) -> dict[str, Usage]:
    """By name, such as that of a model."""
    spent = dict(spent)
    for name, used in (item for each in more for item in each.items()):
        spent[name] = total([spent[name], used]) if name in spent else used
    return spent


def tokens(used: Usage) -> int:
    """What a token budget counts."""
    return used["input_tokens"] + used["output_tokens"] + used["embedding_tokens"]
