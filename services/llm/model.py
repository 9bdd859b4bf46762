"""One reply from one model: within its window and the budget, through faults and refused parameters."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage

from ...state.errors import RunError
from ...state.records import Usage
from ...state.usage import usage
from ..budget import Account, Amount, OutOfBudget
from ..text import size
from ..threads import Cancelled
from . import fitting, ollama
from .caching import Cache
from .chat import Chat
from .counts import Counts
from .dialects import THINKING_TOKENS
from .faults import CutStream, Fault, TooLong, as_error, diagnose
from .fitting import BYTES_A_TOKEN
from .gate import ATTEMPTS
from .prompt import Part, Prompt
from .received import Received, cache_counts, output_tokens, reasoning_tokens, reply_in, spent_on_thinking
from .replies import Reply, without_thinking
from .request import Request

OnText = Callable[[str], None]

DRAFT_SECONDS = 0.08
MOST_THINKING = 16_000  # tokens
OPTIONAL = {
    "response_format": r"response.format|json.schema|structured output|grammar|guided|output_config.format",
    "cache marks": r"cache.control|prompt.cache|content.{0,40}\bstring",
    "reasoning_effort": r"reasoning.effort",
    "temperature": r"temperature",
    "stream_options": r"stream.options|include_usage",
    "max_tokens": r"(?<!_)max_tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "stream": r"\bstream(ing)?\b.*(support|allow|verif)|(support|allow|verif).*\bstream(ing)?\b",
}
LIMITS = {"max_tokens", "max_completion_tokens"}
PROBE = Request("probe", Prompt([Part("Answer in one word.")]).then("Ready?"), 16)


def surprises(learned: Mapping[str, Any]) -> int:
    """A number that grows whenever a run finds that a model takes more tokens than its profile told."""
    return sum(value for fact, value in learned.items() if fact.endswith((" uncounted", " thinks")))


@dataclass
class Model:
    chat: Chat
    account: Account

    def is_up(self) -> bool:
        """Tells an outage from a request that the server cannot handle."""
        try:
            self._send(PROBE, None, attempts=1)
        except RunError:
            return False
        return True

    @property
    def window(self) -> int:
        """The bytes that a prompt and its reply may take."""
        return self._learned("window") or self.chat.context * BYTES_A_TOKEN

    @property
    def thinking(self) -> int:
        """The tokens that a call allows for hidden reasoning."""
        learned = self._learned("thinks")  # 1 in runs of format 1
        return max(self.chat.thinking, max(learned, THINKING_TOKENS) if learned else 0)

    @property
    def uncounted(self) -> bool:
        """Whether it has answered without a count of tokens."""
        return bool(self._learned("uncounted"))

    def most_sent(self, request: Request) -> int:
        """A bound on a request's input tokens."""
        return self._counts.bound(self._in_window(request))

    def needs(self, sent: int, received: int) -> Amount:
        """What a call must be able to reserve, with the least room for thinking."""
        visible, thinking = self._limits(received)
        return self._amount(sent, visible + fitting.least_thinking(thinking, self.chat.fixed_thinking))

    def reply(self, request: Request, on_text: OnText | None = None) -> Reply:
        """One reply, whatever it says. A request that an earlier attempt at this step made is not sent again."""
        # The end of a prompt says what is asked, and is the same however the rest is shortened.
        what = [request.name, len(request.turns), *(part.text for part in request.prompt.user[-3:])]
        return Reply(**self.account.once(repr(what), lambda: asdict(self._send(request, on_text))))

    def _send(self, request: Request, on_text: OnText | None, attempts: int = ATTEMPTS) -> Reply:
        """Get a reply, changing the request for as long as that may help."""
        on_trial: set[str] = set()  # left out on suspicion
        if request.schema and self.chat.profile.get("structured_output") is False:
            on_trial.add("response_format")
        while True:
            without = frozenset(name for name in OPTIONAL if self._learned(name) or name in on_trial)
            fitted = self.fit(replace(request, without=without))
            try:
                message = self.chat.gate.run(partial(self._attempt, fitted, on_text), self.account, attempts)
            except OutOfBudget:  # other calls, or failed tries, have spent what it was fitted to
                continue
            except Fault as fault:
                if fault.kind == "filtered":
                    return Reply("", refused=True)
                if fault.kind == "overflow":
                    self._shrink(fitted, fault)
                elif name := self._refused_parameter(fault, fitted):
                    on_trial.add(name)
                else:
                    raise as_error(fault) from None
                continue
            for name in on_trial:
                self._learn(name, 1, f"does not take {name}, so calls go without it")
            if reasoning_tokens(message) and not self.thinking:
                self._allow_thinking(THINKING_TOKENS)
            reply, is_last = reply_in(message, fitted), request is PROBE or fitted.lowered
            if is_last or not (spent_on_thinking(reply, message) and self._think_longer(fitted)):
                return reply

    def _limits(self, wanted: int) -> tuple[int, int]:
        """The tokens for visible output and for thinking."""
        most = self.chat.output_limit or wanted + self.thinking
        visible = max(1, min(wanted, most - self.chat.fixed_thinking))
        return visible, min(self.thinking, most - visible)

    def _amount(self, sent: int, received: int) -> Amount:
        return Amount(sent + received, self.chat.price.at_most(sent, received) if self.chat.price else 0.0)

    def _in_window(self, request: Request) -> Request:
        visible, thinking = self._limits(request.max_tokens)
        return fitting.to_window(replace(request, max_tokens=visible, thinking=thinking), self.window)

    def fit(self, request: Request) -> Request:
        """To the model's window, and then to what the budget can pay for."""
        fitted, left = self._in_window(request), self.account.left
        if request.turns and fitting.overflows(fitted, self.window, self._counts.bound(fitted)):
            raise TooLong(f"The rounds of tool calls are too long for {self.chat.name}. Use a larger model.")
        if fitted.fit and not request.turns:
            self.account.warn(f"Some prompts were shortened to fit {self.chat.name}. What is saved is whole.")
        paid = fitting.to_budget(
            fitted,
            request.prompt,
            self._counts,
            lambda sent, received: left.covers(self._amount(sent, received)),
            self.chat.fixed_thinking,
        )
        if paid.fit != fitted.fit:
            self.account.warn(
                "Some prompts were shortened to keep within the budget. What is saved is whole."
            )
        return paid

    def _shrink(self, request: Request, fault: Fault) -> None:
        if request.turns:
            raise TooLong(
                f"The rounds of tool calls are too long for {self.chat.name} ({fault}). Use a larger model."
            )
        if request.prompt.size <= fitting.least_size(request.prompt):
            raise TooLong(
                f"Even the shortest prompt is too long for {self.chat.name} ({fault}). Use a larger model."
            )
        window = int(request.prompt.size * 0.7) + request.overhead + request.max_tokens * BYTES_A_TOKEN
        self._learn("window", min(window, self.window), "found a prompt too long, so prompts are now shorter")

    def _think_longer(self, request: Request) -> bool:
        """Whether the request can go again with more room for thinking."""
        self._allow_thinking(MOST_THINKING if request.thinking else THINKING_TOKENS)
        return self._limits(request.max_tokens)[1] > request.thinking

    def _allow_thinking(self, room: int) -> None:
        if room > self.thinking:
            self._learn("thinks", room, f"spends tokens on reasoning, so calls now allow {room:,} for that")

    def _attempt(self, request: Request, on_text: OnText | None) -> AIMessage:
        account, chat, received, shown = self.account, self.chat, Received(), time.monotonic()
        model = (
            account.cancel.run(lambda: chat.open(account.emit)) if chat.embedded else chat.open(account.emit)
        )
        given_up = False

        def on_chunk() -> None:
            nonlocal shown
            account.cancel.check()
            if given_up:
                raise Cancelled
            if on_text and time.monotonic() - shown > DRAFT_SECONDS:
                shown = time.monotonic()
                on_text(without_thinking(received.text))

        account.cancel.check()
        sent = self._counts.bound(request)
        with account.reserve(self._amount(sent, request.limit)):
            if request.lowered:
                account.warn("Some replies were given less room, to keep within the budget.")
            marks = self._cache.marks(request)
            send = partial(chat.send, model, request, marks, received, on_chunk)
            try:
                message = account.cancel.run(send, chat.deadline(request))
            except (Cancelled, KeyboardInterrupt):
                account.charge(self._usage(request, sent, None), chat.name)
                raise
            except Exception as error:
                given_up = True
                empty = isinstance(error, IndexError) or "No generation chunks" in str(error)
                fault = diagnose(
                    CutStream("the reply held nothing") if empty else error, chat.redact, chat.key_name
                )
                if fault.status != 429 and (fault.may_be_billed or received.chunks):
                    account.charge(self._usage(request, sent, None), chat.name)
                    account.save()
                if (fault.status or 0) >= 500 and self._refused_parameter(
                    replace(fault, status=None), request
                ):
                    fault.kind = "rejected"
                raise fault from None
            used = self._usage(request, sent, message)
            account.charge(used, chat.name)
        if ollama.wrote(message):
            self._check_ollama(request, used["input_tokens"])
        if used["estimated"]:
            self._learn("uncounted", 1)
        elif not chat.has_fallbacks:  # those would count in other tokens
            self._counts.note(request, used["input_tokens"])
        self._cache.note(request, marks)
        return message

    def _check_ollama(self, request: Request, counted: int) -> None:
        """Keep within the context that it has loaded, and take a prompt that it cut for one that it refused."""
        if not (tokens := self.account.cancel.run(lambda: self.chat.ollama_context)):
            if not (self.chat.settings and self.chat.settings.context):
                self.account.warn(
                    "Ollama did not tell its context, and cuts longer prompts unseen. Set CONVENER_CONTEXT."
                )
            tokens = self.chat.context
        if tokens * BYTES_A_TOKEN < self.window:
            why = f"has a context of {tokens:,} tokens, so prompts keep within that"
            self._learn("window", tokens * BYTES_A_TOKEN, f"{why}. OLLAMA_CONTEXT_LENGTH raises it")
        if ollama.may_have_cut(request, counted, tokens):
            raise Fault("overflow", f"Ollama cuts it to its context of {tokens:,} tokens")

    def _usage(self, request: Request, most_sent: int, message: AIMessage | None) -> Usage:
        """The server's count. Without one, the most that the call can have taken."""
        counts = message.usage_metadata if message else None
        if counts and counts["input_tokens"]:
            sent, received = counts["input_tokens"], output_tokens(counts)
            read, written = cache_counts(counts)
        else:
            counts, read, written = None, 0, 0
            sent, received = most_sent, request.limit
            if message and not request.thinking and not (message.tool_calls or message.invalid_tool_calls):
                received = min(received, size(message.text) + 1)
        cost = self.chat.price and self.chat.price.of(sent, received, cache_read=read, cache_written=written)
        return usage(1, sent, read, received, cost=cost, estimated=not counts)

    def _refused_parameter(self, fault: Fault, request: Request) -> str | None:
        """A parameter that the request could do without, and that the fault may be about."""
        if fault.kind not in ("rejected", "transient") or (fault.kind == "transient" and fault.status):
            return None
        sent = self.chat.optional - request.without - (set() if request.schema else {"response_format"})
        if request.without & LIMITS:  # the budget needs one of the two
            sent -= LIMITS
        cause = fault.cause.lower()
        if mentions := [
            (found.start(), name) for name in sent if (found := re.search(OPTIONAL[name], cause))
        ]:
            return min(mentions)[1]
        suspects = [name for name in ("response_format", "cache marks") if name in sent]
        return suspects[0] if suspects and fault.status in (400, 422) else None

    @property
    def _counts(self) -> Counts:
        return Counts(self.account.learned, f"{self.chat.name} counts")

    @property
    def _cache(self) -> Cache:
        return Cache(self.account.learned, f"{self.chat.name} cached", self.chat.cache_rules)

    def _learned(self, fact: str) -> Any:
        return self.account.learned.get(f"{self.chat.name} {fact}", 0)

    def _learn(self, fact: str, value: int, consequence: str = "") -> None:
        self.account.learned[f"{self.chat.name} {fact}"] = value
        if consequence:
            self.account.warn(f"{self.chat.name} {consequence}.")
