"""Making a request small enough for a model's window, and for what is left of the budget."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from ..budget import OutOfBudget
from .counts import Counts
from .prompt import Prompt
from .request import Request

BYTES_A_TOKEN = 3  # on the safe side for most text; where it is not, the server says so
LEAST_CONTEXT = 600  # bytes beyond the essentials, below which a call is not worth making
LEAST_REPLY = 100  # tokens
# A turn that calls tools records here how its prompt was shortened, so that a resumed loop knows it too.
FIT = "convener_fit"


def least_size(prompt: Prompt) -> int:
    return min(prompt.size, prompt.essential_size + LEAST_CONTEXT)


def to_window(request: Request, window: int) -> Request:
    """Later rounds keep the first one's prompt, as providers refuse a thinking block whose prompt has changed."""
    if request.turns and FIT in (first := request.turns[0].response_metadata):
        return _shortened(request, request.prompt, *first[FIT]) if first[FIT] else request
    for_rounds = window // 4 if request.tools else 0
    room = window - for_rounds - replace(request, turns=()).overhead - request.max_tokens * BYTES_A_TOKEN
    return _shortened(request, request.prompt, max(least_size(request.prompt), room), 0)


def overflows(request: Request, window: int, most_tokens: int) -> bool:
    tokens = min(most_tokens, (request.prompt.size + request.overhead) // BYTES_A_TOKEN)
    return tokens + request.max_tokens > window // BYTES_A_TOKEN


def to_budget(
    request: Request, whole: Prompt, counts: Counts, affords: Callable[[int, int], bool], least_thinking: int
) -> Request:
    """Lower the limits to a quarter, and then shorten the prompt. `whole` is the prompt before any shortening."""
    if affords(counts.bound(request), request.limit):
        return request
    visible = min(request.max_tokens, max(LEAST_REPLY, request.max_tokens // 4))
    least = visible + max(request.thinking // 4, least_thinking)

    def too_dear(candidate: Request) -> bool:
        return not affords(counts.bound(candidate), least)

    if too_dear(request):
        if request.turns:
            raise OutOfBudget
        # What the server has counted is cheap only while it stays whole, so try to keep each such prefix.
        kept = [0, *(at + 1 for at in counts.known(replace(request, prompt=whole)))]
        found = [shorter for keep in kept if (shorter := _longest(request, whole, keep, too_dear))]
        if not found:
            raise OutOfBudget
        request = max(found, key=lambda shorter: shorter.prompt.size)
    sent, limits = counts.bound(request), range(least, request.limit + 1)
    limit = least + bisect_left(limits, True, key=lambda limit: not affords(sent, limit)) - 1
    if limit < least:
        raise OutOfBudget
    visible += (request.max_tokens - visible) * (limit - least) // max(1, request.limit - least)
    return replace(request, max_tokens=visible, thinking=limit - visible, lowered=limit < request.limit)


def _longest(
    request: Request, whole: Prompt, keep: int, too_dear: Callable[[Request], bool]
) -> Request | None:
    least = min(whole.size, whole.within(0, keep).size + LEAST_CONTEXT)
    rooms = range(least, request.prompt.size)
    fitting = bisect_left(rooms, True, key=lambda room: too_dear(_shortened(request, whole, room, keep)))
    return _shortened(request, whole, rooms[fitting - 1], keep) if fitting else None


def _shortened(request: Request, whole: Prompt, room: int, keep: int) -> Request:
    return (
        request if whole.size <= room else replace(request, prompt=whole.within(room, keep), fit=(room, keep))
    )
