"""What a run is expected to use, and from that its default ceiling. It steers nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ..state.errors import InputError
from ..state.records import Usage
from ..state.run import Setup
from ..state.usage import tokens, total, usage
from .budget import ANSWER_SHARE, Account, Amount
from .bundle import Services
from .llm import Call

S = TypeVar("S", bound=Setup)

BYTES_A_TOKEN = 4.4  # measured on English prompts
CHAT_TOKENS = 12  # what a chat template usually adds
CEILING = 5  # times the expected use
AGENT_CALLS = 5  # that an agent is expected to make for one speech


@dataclass(frozen=True)
class Planned:
    """A call as it will be later in the run. There may be none: a small model is spared some."""

    call: Call[Any] | None
    writes: float  # bytes in a usual reply
    grown: float = 0  # bytes that the prompt will have gained
    times: float = 1


@dataclass(frozen=True)
class Forecast:
    work: Sequence[Planned]  # of a run of usual length, in their order
    ending: Sequence[Planned]  # the answer, and then its check
    least: Planned  # the one speech or task that any run has
    embedded: float = 0  # bytes
    spare: Sequence[Planned] = ()  # not expected, and yet the default ceiling pays for them
    answer_share: float = ANSWER_SHARE  # of what the run may spend, which is kept back


@dataclass
class Estimator:
    services: Services
    account: Account
    forecast: Forecast

    def estimate(self, setup: Setup) -> dict[str, Usage]:
        """Where a cap would cut the run short, `uncapped` is what it would use without that."""
        setup, whole = self.funded(setup, usage()), self._whole
        self.account.hold_to(setup)
        room, paid = self.account.left, []
        for planned in self.forecast.work:
            each = Amount.of(self._expected(planned, 1))
            spare = room - self._least(planned)
            fitting = min(spare.tokens / (each.tokens or 1), spare.dollars / (each.dollars or 1e-12))
            times = min(planned.times, max(0, math.floor(fitting) + 1))
            room, paid = room - each * times, [*paid, (planned, times)]
            if times < planned.times:
                ending = [(last, last.times) for last in self.forecast.ending]
                expected = _within(self._sum([*paid, *ending]), setup)
                return {"expected": expected, "ceiling": setup.ceiling, "uncapped": whole}
        return {"expected": _within(whole, setup), "ceiling": setup.ceiling}

    def funded(self, setup: S, spent: Usage) -> S:
        """With its ceiling and what is kept back. A cap that cannot pay for the shortest run is refused."""
        for chat in self.services.chats:
            chat.check()
        if setup.max_cost:
            self.services.check_prices(embeds=bool(self.forecast.embedded))
        answer = self._least(self.forecast.ending[0])
        least = Amount.of(spent) + self._least(self.forecast.least) + answer
        _check_caps(setup, least, "to go on" if spent["calls"] else "for any run")
        ceiling = _within(total([spent, self._ceiling(setup, spent)]), setup)
        kept = (Amount.of(ceiling) - Amount.of(spent)) * self.forecast.answer_share
        return setup.but(
            ceiling=ceiling, kept_back=(max(kept.tokens, answer.tokens), max(kept.dollars, answer.dollars))
        )

    def _ceiling(self, setup: Setup, spent: Usage) -> Usage:
        """The user's own cap replaces the default, and the measure that they left open follows it generously."""
        spare = self._sum([(each, each.times) for each in self.forecast.spare])
        whole, operators = total([self._whole, spare]), self.services.caps
        by_tokens = by_cost = 0.0
        if setup.token_budget and setup.token_budget != operators.token_budget:
            by_tokens = (setup.token_budget - tokens(spent) + 3) / tokens(whole)  # with what rounding takes
        if setup.max_cost and setup.max_cost != operators.max_cost and whole["cost"]:
            by_cost = (setup.max_cost - (spent["cost"] or 0)) / whole["cost"]
        return _scaled(whole, by_tokens or CEILING * (by_cost or 1), by_cost or CEILING * (by_tokens or 1))

    @property
    def _whole(self) -> Usage:
        calls = self._sum([(each, each.times) for each in (*self.forecast.work, *self.forecast.ending)])
        if not (self.forecast.embedded and (embedder := self.services.embedder).hosted):
            return calls
        count = math.ceil(self.forecast.embedded / BYTES_A_TOKEN)
        return total([calls, usage(embedding_tokens=count, cost=embedder.price and embedder.price.of(count))])

    def _sum(self, calls: Sequence[tuple[Planned, float]]) -> Usage:
        used = total(self._expected(planned, times) for planned, times in calls)
        used["calls"] = round(sum(times for planned, times in calls if planned.call))
        return used

    def _expected(self, planned: Planned, times: float) -> Usage:
        if not (call := planned.call):
            return usage()
        model = self.services.model_for(call.role, self.account)
        size = min(call.prompt.size + planned.grown, max(model.window, call.prompt.essential_size))
        sent = size / BYTES_A_TOKEN + CHAT_TOKENS
        received = min(planned.writes / BYTES_A_TOKEN, call.max_tokens) + model.thinking / 4
        price = model.chat.price
        if model.is_agent:
            times, price = times * AGENT_CALLS, None
        cost = price and times * price.of(round(sent), round(received))
        return usage(round(times), round(times * sent), 0, round(times * received), cost=cost)

    def _least(self, planned: Planned) -> Amount:
        if not (call := planned.call):
            return Amount(0, 0)
        return Amount.of(self.services.model_for(call.role, self.account).least(call.request))


def _scaled(used: Usage, times: float, cost_times: float) -> Usage:
    return usage(
        calls=int(used["calls"] * times),
        input_tokens=int(used["input_tokens"] * times),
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
