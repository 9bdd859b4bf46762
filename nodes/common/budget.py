"""What a run is expected to use, the most that it may use, and what it keeps back for its end."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...services.budget import Amount
from ...services.llm import Request
from ...state.errors import InputError
from ...state.records import Usage
from ...state.run import RunState, Setup
from ...state.usage import tokens, total, usage
from .step import Step

BYTES_A_TOKEN = 4.4  # measured on English prompts
CHAT_TOKENS = 12  # what a chat template usually adds
HEADROOM = 1.25  # of the ceiling over one try of every call, for servers that report no usage
AGENT_HEADROOM = 10  # where a guest is an agent, whose calls cannot be foreseen


@dataclass(frozen=True)
class Call:
    """A request as it will be later in the run."""

    request: Request
    writes: float  # bytes in a usual reply
    grown: float = 0  # bytes that the prompt will have gained
    times: float = 1


@dataclass(frozen=True)
class Forecast:
    usual: Sequence[Call]
    longest: Sequence[Call]
    shortest: Sequence[Call]  # up to the closing calls
    closing: Sequence[Call]  # the brief or the report is the last
    embedded: float = 0  # bytes at most
    documents: float = 0  # the part of them that is certain

    def expected(self, step: Step) -> Usage:
        embedded = (self.documents + (self.embedded - self.documents) / 3) / BYTES_A_TOKEN
        return total([_expected(self.usual, step), _embedding(embedded, step)])

    def ceiling(self, step: Step) -> Usage:
        """Every byte a token, and every reply at its limit twice over."""
        calls = self.longest
        # Any guest may take any turn, so the dearest of their models sets the price.
        models = [step.model, *map(step.model_of, step.services.agents)]
        opaque = any(agent.chat is None for agent in step.services.agents.values())
        headroom, thinking = AGENT_HEADROOM if opaque else HEADROOM, max(model.thinking for model in models)
        sent = math.ceil(headroom * sum(c.times * (_size(c, step) + c.request.overhead) for c in calls))
        received = math.ceil(sum(c.times * (2 * c.request.max_tokens + thinking) for c in calls))
        count, prices = math.ceil(sum(call.times for call in calls)), [model.chat.price for model in models]
        costs = [count * price.at_most(sent // count + 1, received // count + 1) for price in prices if price]
        cost = max(costs) if len(costs) == len(prices) and not opaque else None
        return total([usage(2 * count, sent, 0, received, cost=cost), _embedding(self.embedded, step)])


def fund(setup: Setup, forecast: Forecast, spent: Usage, step: Step) -> None:
    """Set the ceiling and what is kept back, or refuse a budget that cannot pay for the shortest run."""
    _check_prices(setup, forecast, step)
    *others, last = forecast.closing
    last_call = bound(last, step)
    closing = last_call + _enough_for(others, step)
    documents = Amount.of(_embedding(forecast.documents / 2, step))
    least = Amount.of(spent) + documents + _enough_for(forecast.shortest, step) + closing
    what = "to go on" if spent["calls"] else "for any run"
    if (setup["token_budget"] or math.inf) < least.tokens:
        raise InputError(
            f"token_budget {setup['token_budget']} is too small {what}. Give at least {math.ceil(least.tokens)}."
        )
    if (setup["max_cost"] or math.inf) < least.dollars:
        dollars = math.ceil(least.dollars * 1e4) / 1e4
        raise InputError(f"max_cost {setup['max_cost']:g} is too small {what}. Give at least {dollars:.4f}.")
    setup["ceiling"] = _capped(total([spent, forecast.ceiling(step)]), setup)
    setup["closing"] = [closing.tokens, closing.dollars]
    setup["last_call"] = [last_call.tokens, last_call.dollars]


def estimate(setup: Setup, forecast: Forecast, step: Step) -> dict[str, Usage]:
    fund(setup, forecast, usage(), step)
    return {"expected": _capped(forecast.expected(step), setup), "ceiling": setup["ceiling"]}


def allowance(setup: Setup, spent: Usage, keeping: Sequence[float] | None = None) -> Amount:
    """What a step may spend. Unless it closes the run, it leaves enough for the steps that do."""
    ceiling = setup["ceiling"]
    limit = Amount(
        min(tokens(ceiling), setup["token_budget"] or math.inf),
        min(ceiling["cost"] or math.inf, setup["max_cost"] or math.inf),
    )
    return limit - Amount.of(spent) - Amount(*(setup["closing"] if keeping is None else keeping))


def affords(calls: Sequence[Call], state: RunState, step: Step) -> bool:
    if state.used["estimated"]:  # then each call is charged at its bound
        return step.account.left.covers(sum((bound(c, step) * c.times for c in calls), Amount(0, 0)))
    return step.account.left.covers(_enough_for(calls, step))


def bound(call: Call, step: Step) -> Amount:
    return step.model.at_most(_size(call, step) + call.request.overhead, call.request.max_tokens)


def _enough_for(calls: Sequence[Call], step: Step) -> Amount:
    """Calls are reserved at their bound and then settled, so one bound on top of their usual cost will do."""
    if not calls:
        return Amount(0, 0)
    largest = max(calls, key=lambda call: _size(call, step) + call.request.overhead + call.request.max_tokens)
    return Amount.of(_expected(calls, step)) * 1.2 + bound(largest, step)


def _size(call: Call, step: Step) -> int:
    prompt = call.request.prompt
    return int(min(prompt.size + call.grown, max(step.model.window, prompt.essential_size + 1000)))


def _expected(calls: Iterable[Call], step: Step) -> Usage:
    count = sent = received = 0.0
    for call in calls:
        count += call.times
        sent += call.times * (_size(call, step) / BYTES_A_TOKEN + CHAT_TOKENS)
        received += call.times * (
            min(call.writes / BYTES_A_TOKEN, call.request.max_tokens) + step.model.thinking / 8
        )
    price = step.services.chat.price
    cost = price and count and count * price.of(round(sent / count), round(received / count))
    return usage(round(count), round(sent), 0, round(received), cost=cost)


def _embedding(count: float, step: Step) -> Usage:
    if not (count and step.services.embedder.hosted):
        return usage()
    price = step.services.embedder.price
    return usage(embedding_tokens=math.ceil(count), cost=price and price.of(math.ceil(count)))


def _capped(used: Usage, setup: Setup) -> Usage:
    capped = used.copy()
    if (budget := setup["token_budget"]) and tokens(used) > budget:
        share = budget / tokens(used)
        capped["output_tokens"] = int(used["output_tokens"] * share)
        capped["embedding_tokens"] = int(used["embedding_tokens"] * share)
        capped["input_tokens"] = budget - capped["output_tokens"] - capped["embedding_tokens"]
    if setup["max_cost"] and used["cost"]:
        capped["cost"] = min(used["cost"], setup["max_cost"])
    return capped


def _check_prices(setup: Setup, forecast: Forecast, step: Step) -> None:
    chat = step.services.chat
    embedder = step.services.embedder if forecast.embedded and step.services.embedder.hosted else None
    for payee in (chat, embedder, *(agent.chat for agent in step.services.agents.values())):
        if setup["max_cost"] and payee and payee.price is None:
            raise InputError(
                f"The price of {payee.name} is not known, so max_cost cannot be kept. "
                "Use token_budget (--token-budget) instead."
            )
