"""What a run is expected to use, and from that its default ceiling. It steers nothing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ..state.errors import InputError
from ..state.records import Estimate, Usage
from ..state.run import Setup
from ..state.usage import tokens, total, usage
from .budget import ANSWER_SHARE, Account, Amount
from .bundle import Services
from .llm import Call, Model

S = TypeVar("S", bound=Setup)

BYTES_A_TOKEN = 4.4  # measured on English prompts
CHAT_TOKENS = 12  # what a chat template usually adds
CEILING = 5  # times the expected use
UNANNOUNCED = 400  # tokens of thought in each call, which the ceiling allows even where none is expected
# Seconds for a call, for a token that is read, and for one that is written: on a server, and on two cores.
HOSTED_PACE, EMBEDDED_PACE = (1, 1 / 10_000, 1 / 70), (0, 1 / 40, 1 / 8)
AGENT_CALLS = 5  # that an agent is expected to make for one speech


@dataclass(frozen=True)
class Planned:
    """A call as it will be later in the run. There may be none: a small model is spared some."""

    call: Call[Any] | None
    writes: float  # bytes in a usual reply
    grown: float = 0  # bytes that the prompt will have gained
    times: float = 1
    at_once: float = 1  # of which it is one
    thinks: float = 0  # tokens, at the least


@dataclass(frozen=True)
class Forecast:
    work: Sequence[Planned]  # of a run of usual length, in their order
    ending: Sequence[Planned]  # the answer, and then its check
    least: Planned  # the one speech or task that any run has
    embedded: float = 0  # bytes
    spare: Sequence[Planned] = ()  # not expected, and yet the default ceiling pays for them
    answer_share: float = ANSWER_SHARE  # of what the run may spend, which is kept back
    early: Sequence[Planned] = ()  # all the calls of a run whose answer is settled at once, where it can be


@dataclass
class Estimator:
    services: Services
    account: Account
    forecast: Forecast

    def estimate(self, setup: Setup) -> Estimate:
        setup, forecast = self.funded(setup, usage()), self.forecast
        whole, paid = [*forecast.work, *forecast.ending], [*self._affordable(setup), *forecast.ending]
        found = Estimate(
            expected=_within(self._sum(paid, cached=True), setup),
            ceiling=setup.ceiling,
            seconds=self._seconds(paid),
        )
        if paid != whole:
            found["uncapped"] = self._sum(whole, cached=True)
        elif forecast.early:
            found["early"] = self._sum(forecast.early, cached=True)
            found["early_seconds"] = self._seconds(forecast.early)
        return found

    def funded(self, setup: S, spent: Usage) -> S:
        """With its ceiling and what is kept back. A cap that cannot pay for the shortest run is refused."""
        for chat in self.services.chats:
            chat.check()
        if setup.max_cost:
            self.services.check_prices(embeds=bool(self.forecast.embedded))
        answer = self._least(self.forecast.ending[0]) if self.forecast.ending else Amount(0, 0)
        least = Amount.of(spent) + self._least(self.forecast.least) + answer
        _check_caps(setup, least, "to go on" if spent["calls"] else "for any run")
        ceiling = _within(total([spent, self._ceiling(setup, spent)]), setup)
        kept = (Amount.of(ceiling) - Amount.of(spent)) * self.forecast.answer_share
        kept_back = max(kept.tokens, answer.tokens), max(kept.dollars, answer.dollars)
        return setup.but(ceiling=ceiling, kept_back=kept_back)

    def _ceiling(self, setup: Setup, spent: Usage) -> Usage:
        """The user's own cap replaces the default, and the measure that they left open follows it generously."""
        forecast, operators = self.forecast, self.services.caps
        calls = (*forecast.work, *forecast.ending, *forecast.spare)
        whole = self._sum([replace(each, thinks=UNANNOUNCED) for each in calls])
        by_tokens = by_cost = 0.0
        if setup.token_budget and setup.token_budget != operators.token_budget:
            by_tokens = (setup.token_budget - tokens(spent) + 3) / tokens(whole)  # with what rounding takes
        if setup.max_cost and setup.max_cost != operators.max_cost and whole["cost"]:
            by_cost = (setup.max_cost - (spent["cost"] or 0)) / whole["cost"]
        return _scaled(whole, by_tokens or CEILING * (by_cost or 1), by_cost or CEILING * (by_tokens or 1))

    def _affordable(self, setup: Setup) -> Iterator[Planned]:
        """The work as far as its calls find room."""
        self.account.hold_to(setup)
        room, cache = self.account.left, set[int]()
        for planned in self.forecast.work:
            each = Amount.of(self._expected(replace(planned, times=1), cache))
            spare = room - self._least(planned)
            fitting = min(spare.tokens / (each.tokens or 1), spare.dollars / (each.dollars or 1e-12))
            if fitting + 1 < planned.times:
                yield replace(planned, times=max(0, fitting + 1))
                return
            room -= each * planned.times
            yield planned

    def _sum(self, calls: Sequence[Planned], *, cached: bool = False) -> Usage:
        cache = set[int]() if cached else None
        used = total(self._expected(planned, cache) for planned in calls)
        used["calls"] = round(sum(planned.times for planned in calls if planned.call))
        if not (self.forecast.embedded and (embedder := self.services.embedder).hosted):
            return used
        count = math.ceil(self.forecast.embedded / BYTES_A_TOKEN)
        return total([used, usage(embedding_tokens=count, cost=embedder.price and embedder.price.of(count))])

    def _expected(self, planned: Planned, cache: set[int] | None) -> Usage:
        """With a `cache`, the start of a prompt is written to it once, and read from it after that."""
        if not (call := planned.call) or not planned.times:
            return usage()
        model, times = self._model(call), planned.times
        size = min(call.prompt.size + planned.grown, max(model.window, call.prompt.essential_size))
        sent = round(size / BYTES_A_TOKEN + CHAT_TOKENS)
        thought = max(model.thinking / 4, planned.thinks * (not model.chat.embedded))
        received = round(min(planned.writes / BYTES_A_TOKEN, call.max_tokens) + thought)
        price, rules, read, written = model.chat.price, model.chat.cache_rules, 0, 0
        start = min(sent, round(sum(part.size for part in call.prompt.system) / BYTES_A_TOKEN))
        if cache is not None and (model.chat.embedded or (rules and start >= rules.least_tokens)):
            key = hash((model.chat.name, *(part.text for part in call.prompt.system if part.kind == "facts")))
            read = start if key in cache else start * max(0, 1 - 1 / times)
            written = start - read
            cache.add(key)
        if model.is_agent:
            times, price = times * AGENT_CALLS, None
        cost = price and times * price.of(sent, received, cache_read=int(read), cache_written=int(written))
        return usage(
            round(times), round(times * sent), round(times * read), round(times * received), cost=cost
        )

    def _seconds(self, calls: Sequence[Planned]) -> int:
        seconds, cache = 0.0, set[int]()
        for planned in calls:
            used = self._expected(planned, cache)
            is_local = planned.call and self._model(planned.call).chat.embedded
            begun, read, written = EMBEDDED_PACE if is_local else HOSTED_PACE
            taken = begun * planned.times * bool(planned.call) + written * used["output_tokens"]
            taken += read * (used["input_tokens"] - used["cached_tokens"])
            seconds += taken if is_local else taken / planned.at_once
        return round(seconds)

    def _least(self, planned: Planned) -> Amount:
        call = planned.call
        return Amount.of(self._model(call).least(call.request)) if call else Amount(0, 0)

    def _model(self, call: Call[Any]) -> Model:
        return self.services.model_for(call.role, self.account)


def expected_use(services: Services, planned: Planned) -> Usage:
    """Under no cap."""
    forecast = Forecast([planned], [], Planned(None, 0), answer_share=0)
    return Estimator(services, Account(), forecast).estimate(Setup())["expected"]


def asking_for_a_cap(work: str, expected: Usage, spent: Usage) -> str:
    """For work that is too large to begin unasked. The cap leaves room for second tries and for an answer."""
    cost = f" or ${expected['cost']:,.2f}" if expected["cost"] else ""
    cap = math.ceil((1.5 * tokens(expected) + tokens(spent)) / 100_000) * 100_000
    return (
        f"{work} takes about {tokens(expected):,} tokens{cost}, which is more than a run spends unasked. "
        f"To go ahead, give token_budget {cap} (--token-budget {cap})."
    )


def _scaled(used: Usage, times: float, cost_times: float) -> Usage:
    return usage(
        calls=int(used["calls"] * times),
        input_tokens=int(used["input_tokens"] * times),
        cached_tokens=int(used["cached_tokens"] * times),
        output_tokens=int(used["output_tokens"] * times),
        embedding_tokens=int(used["embedding_tokens"] * times),
        cost=used["cost"] and used["cost"] * cost_times,
    )


def _within(used: Usage, setup: Setup) -> Usage:
    capped = used.copy()
    if setup.token_budget and tokens(used) > setup.token_budget:
        capped = _scaled(used, setup.token_budget / tokens(used), 1)
        capped["calls"] = used["calls"]
        capped["input_tokens"] += setup.token_budget - tokens(capped)
    if setup.max_cost and used["cost"]:
        capped["cost"] = min(used["cost"], setup.max_cost)
    return capped


def _check_caps(setup: Setup, least: Amount, what: str) -> None:
    if (setup.token_budget or math.inf) < least.tokens:
        cure = f"Give at least {math.ceil(least.tokens)}."
        raise InputError(f"token_budget {setup.token_budget} is too small {what}. {cure}", "token_budget")
    if (setup.max_cost or math.inf) < least.dollars:
        cure = f"Give at least {math.ceil(least.dollars * 1e4) / 1e4:.4f}."
        raise InputError(f"max_cost {setup.max_cost:g} is too small {what}. {cure}", "max_cost")
