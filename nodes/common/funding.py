"""What a run is expected to use, the most that it may use, and what it keeps back for its end."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ...services.budget import NOTHING, Amount, OutOfBudget
from ...services.llm import LEAST_CONTEXT, Call, Prompt, least_reply, surprises
from ...state.errors import InputError
from ...state.records import Usage
from ...state.run import RunState, Setup
from ...state.usage import tokens, total, usage
from .calls import PART_WORDS, Calls
from .claims.checker import CLAIMS_A_CALL
from .step import GUEST, Step

S = TypeVar("S", bound=Setup)

BYTES_A_TOKEN = 4.4  # measured on English prompts
CHAT_TOKENS = 12  # what a chat template usually adds
CEILING = 5  # times the expected use, unless the user gives a higher cap
# Without counts each byte is charged as a token. A little less is expected, so that the tokens which the
# server really sees stay within the first ceiling.
UNCOUNTED = 3.5
AGENT_CALLS = 5  # that an agent is expected to make for one speech
CANDIDATE_BYTES = 20_000  # that one search embeds
QUOTED = 8_000  # bytes of cited passages that the writer gets, where the documents do not fit
WORDS_A_CLAIM = 35
CLAIM_BYTES = (1_000, 250)  # that the checker reads for a claim, and writes
MENDED = 0.4  # of the answers
CHECK_SHARE = 0.1  # of a cap
TASK_ROUNDS = 4  # of tool calls, usually
TOOL_OUTPUT = 8_000  # bytes, usually


@dataclass(frozen=True)
class Planned:
    """A call as it will be later in the run. There may be none: a small model is spared some."""

    call: Call[Any] | None
    writes: float  # bytes in a usual reply
    grown: float = 0  # bytes that the prompt will have gained
    times: float = 1


@dataclass(frozen=True)
class Forecast:
    usual: Sequence[Planned]  # a whole run of usual length
    least: Planned  # the one speech or task that any run has
    closing: Sequence[Planned]  # what comes before the answer, after the longest run
    ending: Sequence[Planned]  # the answer and its check, after the longest run
    answer_share: float  # of a cap: the most that is kept back for the answer, beyond the least that it needs
    closing_share: float = 0  # and for what comes before it
    searches: float = 0  # in documents that do not fit
    texts: float = 0  # titles and results to embed

    @property
    def embedded(self) -> float:
        """Bytes."""
        return self.searches * CANDIDATE_BYTES + self.texts * 300

    def expected(self, step: Step) -> Usage:
        used = total([*(_expected(planned, step) for planned in self.usual), _embedding(self.embedded, step)])
        used["calls"] = round(sum(planned.times for planned in self.usual if planned.call))
        return used


def funded(setup: S, forecast: Forecast, spent: Usage, step: Step) -> S:
    """With its ceiling and what is kept back. A cap that cannot pay for the shortest run is refused."""
    _check_models(setup, forecast, step)
    work, answer = _least(forecast.least, step) * 1.1, _least(forecast.ending[0], step, counted=True)
    _check_caps(setup, Amount.of(spent) + work + answer, "to go on" if spent["calls"] else "for any run")
    ceiling = _capped(total([spent, _ceiling(setup, forecast.expected(step), spent, step)]), setup)
    setup = setup.but(ceiling=ceiling)
    room = _limit(setup) - Amount.of(spent)

    def kept(calls: Sequence[Planned], share: float) -> tuple[float, float]:
        wanted = enough_for(calls, step).at_most(answer + room * share).at_most(room - work)
        return max(wanted.tokens, answer.tokens), max(wanted.dollars, answer.dollars)

    is_checked = any(planned.call and planned.call.name == "verify" for planned in forecast.ending)
    share = forecast.answer_share + CHECK_SHARE * is_checked
    return setup.but(
        closing=kept([*forecast.closing, *forecast.ending], forecast.closing_share + share),
        last_call=kept(forecast.ending, share),
    )


def funded_anew(state: RunState, forecast: Forecast, step: Step) -> Any:
    """The setup under a better forecast, unless the cap is too small for that one."""
    with suppress(InputError):
        return funded(state.setup, forecast, state.used, step)
    return state.setup


def revise(state: RunState, forecast: Callable[[], Forecast], step: Step) -> bool:
    """Fund the run anew if a model has turned out to think, or to give no counts. Returns whether it has."""
    learned = step.account.learned
    if surprises(learned) == learned.get("funded for", 0):
        return False
    learned["funded for"] = surprises(learned)
    setup = state.setup = funded_anew(state, forecast(), step)
    step.account.budget.limit = allowance(state) - step.spent
    if not (setup.token_budget or setup.max_cost):
        most = tokens(setup.ceiling)
        step.warn(f"The ceiling is set anew, to {most:,} tokens, as a model thinks or gives no token counts.")
    return True


def estimate(setup: Setup, forecast: Forecast, step: Step) -> dict[str, Usage]:
    ceiling = funded(setup, forecast, usage(), step).ceiling
    whole = forecast.expected(step)
    expected = _capped(whole, setup)
    if (share := tokens(expected) / tokens(whole)) < 1:
        # Prompts grow through a run, so its first calls are the cheap ones.
        expected["calls"] = math.ceil(whole["calls"] * math.sqrt(share))
        expected["cost"] = whole["cost"] and min(whole["cost"] * share, setup.max_cost or math.inf)
    return {"expected": expected, "ceiling": ceiling}


def allowance(state: RunState, *, for_the_answer: bool = False) -> Amount:
    """What a step may spend. It leaves enough for the ending, and a step of the ending for the answer."""
    kept = (0, 0) if for_the_answer else state.setup.last_call if state.stop_reason else state.setup.closing
    return _limit(state.setup) - Amount.of(state.used) - Amount(*kept)


def enough_for(calls: Iterable[Planned], step: Step) -> Amount:
    """Each call is reserved at its bound and then settled, at that bound where the server gives no counts."""
    before = most = NOTHING
    for planned in calls:
        if planned.call and planned.times:
            bound, uncounted = _bound(planned, step), step.model(planned.call.role).uncounted
            each = bound if uncounted else Amount.of(_expected(replace(planned, times=1), step)) * 1.1
            needed = before + each * max(0, planned.times - 1) + bound
            most = Amount(max(most.tokens, needed.tokens), max(most.dollars, needed.dollars))
            before += each * planned.times
    return most


def affords(calls: Iterable[Planned], step: Step, share: float = 1) -> bool:
    return (step.allowance * share).covers(enough_for(calls, step))


def with_tools(planned: Planned, calls: Calls[Any], rounds: int) -> list[Planned]:
    """With the rounds that it usually takes where there is something to look up, and fewer for sums."""
    tools = calls.tools
    if len(tools) == 1 and tools[0].optional:
        return [replace(planned, grown=planned.grown + 400, times=planned.times * 1.4)]
    grown = planned.grown + 500 * len(tools)
    asking = [Planned(planned.call, 100, grown + TOOL_OUTPUT * done, planned.times) for done in range(rounds)]
    return [*asking, replace(planned, grown=grown + TOOL_OUTPUT * rounds)] if tools else [planned]


def ending(writer: Calls[Any], checker: Calls[Any], usual_words: int, grown: float) -> list[Planned]:
    """The answer, and its check. A mended answer is checked again."""
    words, whole = writer.answer_words or usual_words, writer.write()
    size, grown = writer.language.bytes(words), grown + QUOTED * (not writer.evidence.fits(writer.role))
    calls = _writing(writer, whole, words, grown)
    if writer.state.setup.check and writer.evidence.exists and checker.judges_claims:
        claims = words / WORDS_A_CLAIM
        batches = math.ceil(claims / CLAIMS_A_CALL)
        sent, received = (each * claims / batches for each in CLAIM_BYTES)
        verify = Planned(
            Call("verify", checker.role, Prompt([]), int(received)), received, 2_000 + sent, batches
        )
        calls += [verify, Planned(whole, size, grown + size, MENDED), replace(verify, times=batches * MENDED)]
    return calls


def affordable_words(writer: Calls[Any], whole: Call, words: int) -> int:
    """A shorter answer that is whole beats one that breaks off, or lacks parts."""
    if affords(_writing(writer, whole, words), writer.step):
        return words
    with suppress(OutOfBudget):
        room = writer.step.model(whole.role).fit(whole.request).max_tokens
        fitting = room * BYTES_A_TOKEN / writer.language.bytes(120)  # hundreds, with citations and tables
        return min(words, PART_WORDS, 100 * max(1, int(fitting)))
    return words


@contextmanager
def leaving_room_for(work: Planned, step: Step) -> Iterator[None]:
    """What comes before a run's first speech or task must not use up what that needs."""
    whole = step.account.budget
    step.limit_to(step.allowance - _least(work, step))
    try:
        yield
    finally:
        step.account.budget = whole


def _writing(writer: Calls[Any], whole: Call, words: int, grown: float = 0) -> list[Planned]:
    size, parts = writer.language.bytes(words), words // 1_000 + 1
    if not (outline := writer.outline(whole)):
        return [Planned(whole, size, grown)]
    return [Planned(whole, size / parts, grown + 200 * parts, parts), Planned(outline, 200 * parts, grown)]


def _limit(setup: Setup) -> Amount:
    ceiling = Amount(tokens(setup.ceiling), setup.ceiling["cost"] or math.inf)
    return ceiling.at_most(Amount(setup.token_budget or math.inf, setup.max_cost or math.inf))


def _bound(planned: Planned, step: Step) -> Amount:
    """With room for twice the usual reply. A call that finds no more than that lowers its limit."""
    assert planned.call
    model, request = step.model(planned.call.role), planned.call.request
    reply = max(least_reply(request.max_tokens), math.ceil(2 * planned.writes / BYTES_A_TOKEN))
    growth = max(0, _size(planned, step) - request.prompt.size) / 3  # most of it will have been counted
    return model.needs(model.most_sent(request) + int(growth), min(reply, request.max_tokens))


def _least(planned: Planned, step: Step, *, counted: bool = False) -> Amount:
    """A call on its shortest prompt. The last one of a run finds its start counted by the server."""
    assert planned.call
    request = planned.call.request
    sent = request.prompt.essential_size + LEAST_CONTEXT + request.overhead
    sent -= int(counted * Prompt(request.prompt.system).essential_size * 0.6)
    return step.model(planned.call.role).needs(sent, least_reply(request.max_tokens))


def _size(planned: Planned, step: Step) -> int:
    assert planned.call
    prompt, window = planned.call.prompt, step.model(planned.call.role).window
    return int(min(prompt.size + planned.grown, max(window, prompt.essential_size + LEAST_CONTEXT)))


def _expected(planned: Planned, step: Step) -> Usage:
    if not (call := planned.call):
        return usage()
    model, times = step.model(call.role), planned.times
    sent = _size(planned, step) / BYTES_A_TOKEN + CHAT_TOKENS
    received = min(planned.writes / BYTES_A_TOKEN, call.max_tokens) + model.thinking / 4
    price = model.chat.price
    if model.uncounted:
        sent, received = sent * UNCOUNTED, received * UNCOUNTED
    if call.role.startswith(GUEST) and call.role.removeprefix(GUEST) in step.services.agents:
        times, price = times * AGENT_CALLS, None
    cost = price and times * price.of(round(sent), round(received))
    return usage(round(times), round(times * sent), 0, round(times * received), cost=cost)


def _embedding(size: float, step: Step) -> Usage:
    if not (size and step.services.embedder.hosted):
        return usage()
    count, price = math.ceil(size / BYTES_A_TOKEN), step.services.embedder.price
    return usage(embedding_tokens=count, cost=price and price.of(count))


def _ceiling(setup: Setup, expected: Usage, spent: Usage, step: Step) -> Usage:
    factors, caps = [float(CEILING)], step.services.caps
    if setup.token_budget and setup.token_budget != caps.token_budget:
        factors.append((setup.token_budget - tokens(spent) + 3) / tokens(expected))
    if setup.max_cost and setup.max_cost != caps.max_cost and expected["cost"]:
        factors.append((setup.max_cost - (spent["cost"] or 0)) / expected["cost"])
    times = max(factors)
    counts = (
        int(expected[key] * times)
        for key in ("calls", "input_tokens", "cached_tokens", "output_tokens", "embedding_tokens")
    )
    return usage(*counts, cost=expected["cost"] and expected["cost"] * times)  # pyright: ignore[reportArgumentType, reportCallIssue]


def _capped(used: Usage, setup: Setup) -> Usage:
    capped = used.copy()
    if setup.token_budget and tokens(used) > setup.token_budget:
        share = setup.token_budget / tokens(used)
        capped["output_tokens"] = int(used["output_tokens"] * share)
        capped["embedding_tokens"] = int(used["embedding_tokens"] * share)
        capped["input_tokens"] = setup.token_budget - capped["output_tokens"] - capped["embedding_tokens"]
    if setup.max_cost and used["cost"]:
        capped["cost"] = min(used["cost"], setup.max_cost)
    return capped


def _check_caps(setup: Setup, least: Amount, what: str) -> None:
    if (setup.token_budget or math.inf) < least.tokens:
        raise InputError(
            f"token_budget {setup.token_budget} is too small {what}. Give at least {math.ceil(least.tokens)}."
        )
    if (setup.max_cost or math.inf) < least.dollars:
        dollars = math.ceil(least.dollars * 1e4) / 1e4
        raise InputError(f"max_cost {setup.max_cost:g} is too small {what}. Give at least {dollars:.4f}.")


def _check_models(setup: Setup, forecast: Forecast, step: Step) -> None:
    for chat in step.services.chats:
        chat.check()
    if setup.max_cost:
        check_prices(step, embeds=bool(forecast.embedded))


def check_prices(step: Step, *, embeds: bool = False) -> None:
    services = step.services
    embedders = [services.embedder] if embeds and services.embedder.hosted else []
    for payee in (*services.chats, *embedders):
        if payee.price is None:
            raise InputError(
                f"The price of {payee.name} is not known, so max_cost cannot be kept. "
                "Use token_budget (--token-budget) instead."
            )
