"""Making a request small enough for a model's window, and for what is left of the budget."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from ..budget import OutOfBudget
from .caching import Seen
from .prompt import Prompt
from .request import Request

BYTES_A_TOKEN = 3  # on the safe side for most text; where it is not, the server says so
LEAST_CONTEXT = 600  # bytes beyond the essentials, below which a call is not worth making
USUAL_REPLY = 0.4  # of its limit. Under a short budget it keeps that, or else a third of what is left
# A turn that calls tools records here how its prompt was shortened, so that a resumed loop knows it too.
FIT = "convener_fit"


def least_size(prompt: Prompt) -> int:
    return min(prompt.size, prompt.essential_size + LEAST_CONTEXT)


def to_window(request: Request, window: int) -> Request:
    """Later rounds keep the first one's prompt, as providers refuse a thinking block whose prompt has changed."""
    room = window - (window // 4 if request.tools else 0) - replace(request, turns=()).overhead
    for_reply = max(room - request.prompt.size, window // 3)  # a high limit must not crowd the prompt out
    request = replace(request, max_tokens=min(request.max_tokens, max(1, for_reply // BYTES_A_TOKEN)))
    if request.turns and FIT in (first := request.turns[0].response_metadata):
        return _shortened(request, request.prompt, *first[FIT]) if first[FIT] else request
    room -= request.max_tokens * BYTES_A_TOKEN
    return _shortened(request, request.prompt, max(least_size(request.prompt), room), 0)


def overflows(request: Request, window: int, most_tokens: int) -> bool:
    tokens = min(most_tokens, (request.prompt.size + request.overhead) // BYTES_A_TOKEN)
    return tokens + request.max_tokens > window // BYTES_A_TOKEN


def least_reply(wanted: int) -> int:
    """The tokens below which a reply is not worth asking for."""
    return min(wanted, max(100, min(wanted // 4, 400)))


def least_thinking(wanted: int, fixed: int) -> int:
    return max(wanted // 2, fixed)


def to_budget(
    request: Request, whole: Prompt, seen: Seen, affords: Callable[[int, int], bool], fixed_thinking: int
) -> Request:
    """Lower the limits, then shorten the prompt, then lower them again. `whole` is the prompt before any shortening."""
    if affords(seen.bound(request), request.limit):
        return request
    thinking, least = least_thinking(request.thinking, fixed_thinking), least_reply(request.max_tokens)
    usual = _last(range(int(request.max_tokens * USUAL_REPLY)), lambda n: affords(2 * n, n + thinking))
    for visible in (max(least, usual or 0), least):
        if paid := _leaving(visible + thinking, request, whole, seen, affords):
            break
    else:
        raise OutOfBudget
    sent, floor = seen.bound(paid), visible + thinking
    limit = _last(range(floor, request.limit + 1), lambda n: affords(sent, n))
    if limit is None:
        raise OutOfBudget
    visible += (request.max_tokens - visible) * (limit - floor) // max(1, request.limit - floor)
    return replace(paid, max_tokens=visible, thinking=limit - visible, lowered=limit < request.limit)


def _leaving(
    limit: int, request: Request, whole: Prompt, seen: Seen, affords: Callable[[int, int], bool]
) -> Request | None:
    """With the longest prompt that leaves this many tokens for the reply."""

    def fits(candidate: Request) -> bool:
        return affords(seen.bound(candidate), limit)

    def longest(keep: int) -> Request | None:
        rooms = range(min(whole.size, whole.within(0, keep).size + LEAST_CONTEXT), request.prompt.size)
        room = _last(rooms, lambda room: fits(_shortened(request, whole, room, keep)))
        return None if room is None else _shortened(request, whole, room, keep)

    if fits(request):
        return request
    if request.turns:
        return None
    # What the server has counted is cheap only while it stays whole, so try to keep each such prefix.
    kept = [0, *(at + 1 for at in seen.counted(replace(request, prompt=whole)))]
    return max(filter(None, map(longest, kept)), key=lambda shorter: shorter.prompt.size, default=None)


def _last(values: range, holds: Callable[[int], bool]) -> int | None:
    """The last value for which something holds that holds for all before it."""
    count = bisect_left(values, True, key=lambda value: not holds(value))
    return values[count - 1] if count else None


def _shortened(request: Request, whole: Prompt, room: int, keep: int) -> Request:
    return (
        request if whole.size <= room else replace(request, prompt=whole.within(room, keep), fit=(room, keep))
    )
