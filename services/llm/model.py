"""The one door to a model. It alone knows about second tries, faults, fitting and the budget."""

import re
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import TypeVar

from langchain_core.messages import AIMessage
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from ...state.errors import NoReply, RunError
from ...state.records import Usage
from ...state.usage import usage
from ..budget import Account, Amount
from ..text import size
from ..threads import Cancelled
from . import ollama
from .chat import THINKING_TOKENS, Chat, Received, Request
from .faults import ATTEMPTS, CutStream, Fault, as_error, diagnose, patiently
from .prompt import Part, Prompt
from .replies import Reply, Unreadable, is_refusal, storable, without_thinking

T = TypeVar("T")
OnText = Callable[[str], None]

BYTES_A_TOKEN = 3  # on the safe side for most text; where it is not, the server says so
LEAST_CONTEXT = 600  # bytes beyond the essentials, below which a call is not worth making
DRAFT_SECONDS = 0.08
OPTIONAL = {
    "response_format": r"response.format|json.schema|structured output|grammar|guided",
    "temperature": r"temperature",
    "stream_options": r"stream.options|include_usage",
    "max_tokens": r"(?<!_)max_tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "stream": r"\bstream(ing)?\b.*(support|allow|verif)|(support|allow|verif).*\bstream(ing)?\b",
}
LIMITS = {"max_tokens", "max_completion_tokens"}


class TooLong(RunError):
    """Nothing more can be left out of a prompt that the server refuses."""


@dataclass
class Model:
    chat: Chat
    account: Account

    def ask(self, request: Request, read: Callable[[Reply], T], on_text: OnText | None = None) -> T:
        """What `read` makes of the reply. An unreadable one gets a second try, and then raises NoReply."""

        def attempt() -> T:
            nonlocal request
            reply = self.reply(request, on_text)
            try:
                if reply.refused or is_refusal(reply.text):
                    raise Unreadable("it was a refusal")
                if not reply.text and not reply.tool_calls:
                    raise Unreadable("it was empty")
                return read(reply)
            except Unreadable as problem:
                request = _tried_again(request, problem)
                raise

        try:
            return Retrying(
                retry=retry_if_exception_type(Unreadable), stop=stop_after_attempt(2), reraise=True
            )(attempt)
        except Unreadable as problem:
            raise NoReply(f"the reply failed twice ({str(problem).partition('. ')[0]})") from problem

    def is_up(self) -> bool:
        """Tells an outage from a request that the server cannot handle."""
        try:
            self._send(
                Request("probe", Prompt([Part("Answer in one word.")]).then("Ready?"), 16),
                None,
                attempts=1,
            )
        except RunError:
            return False
        return True

    @property
    def window(self) -> int:
        """The bytes that a prompt and its reply may take."""
        return self._learned("window") or self.chat.context * BYTES_A_TOKEN

    @property
    def thinking(self) -> int:
        return THINKING_TOKENS if self._learned("thinks") or self.chat.thinks else 0

    def at_most(self, sent: int, received: int) -> Amount:
        """The most that a call can cost, given bounds on its input and its visible output."""
        received += self.thinking
        return Amount(sent + received, self.chat.price.at_most(sent, received) if self.chat.price else 0.0)

    def reply(self, request: Request, on_text: OnText | None = None) -> Reply:
        """One reply, whatever it says. A request that an earlier attempt at this step made is not sent again."""
        # The end of a prompt says what is asked, and is the same however the rest is shortened.
        what = [request.name, len(request.turns), *(part.text for part in request.prompt.user[-3:])]
        reply = Reply(**self.account.once(repr(what), lambda: asdict(self._send(request, on_text))))
        if reply.cut and not reply.text and not reply.tool_calls and not self.thinking:
            self._learn(
                "thinks",
                1,
                f"spent a whole reply on reasoning, so calls now allow {THINKING_TOKENS:,} tokens for that",
            )
        return reply

    def _send(self, request: Request, on_text: OnText | None, attempts: int = ATTEMPTS) -> Reply:
        """Get a reply, changing the request for as long as that may help."""
        on_trial: set[str] = set()  # left out on suspicion
        while True:
            without = frozenset(name for name in OPTIONAL if self._learned(name) or name in on_trial)
            fitted = self._fit(replace(request, without=without))
            try:
                reply = patiently(lambda sent=fitted: self._attempt(sent, on_text), self.account, attempts)
            except Fault as fault:
                if fault.kind == "filtered":
                    return Reply("", refused=True)
                if fault.kind == "overflow":
                    self._shrink(fitted, fault)
                elif name := _refused_parameter(fault, fitted):
                    on_trial.add(name)
                else:
                    raise as_error(fault) from None
                continue
            for name in on_trial:
                self._learn(name, 1, f"does not take {name}, so calls go without it")
            return reply

    def _fit(self, request: Request) -> Request:
        """Shorten the prompt to the model's window, and then to what the budget can pay for."""
        least = min(request.prompt.size, request.prompt.essential_size + LEAST_CONTEXT)
        room = max(least, self.window - request.overhead - request.max_tokens * BYTES_A_TOKEN)
        if request.prompt.size > room:
            self.account.warn(f"Some prompts were shortened to fit {self.chat.name}. What is saved is whole.")
        room, left = min(room, request.prompt.size), self.account.left
        while room > least and not left.covers(self.at_most(room + request.overhead, request.max_tokens)):
            room = max(least, int(room * 0.9))
            self.account.warn(
                "Some prompts were shortened to keep within the budget. What is saved is whole."
            )
        return replace(request, prompt=request.prompt.within(room))

    def _shrink(self, request: Request, fault: Fault) -> None:
        if request.prompt.size <= request.prompt.essential_size + LEAST_CONTEXT:
            raise TooLong(
                f"Even the shortest prompt is too long for {self.chat.name} ({fault}). Use a larger model."
            )
        window = int(request.prompt.size * 0.7) + request.overhead + request.max_tokens * BYTES_A_TOKEN
        self._learn("window", min(window, self.window), "found a prompt too long, so prompts are now shorter")

    def _attempt(self, request: Request, on_text: OnText | None) -> Reply:
        account, received, shown = self.account, Received(), time.monotonic()
        model = (
            account.cancel.run(lambda: self.chat.open(account.emit))
            if self.chat.embedded
            else self.chat.open(account.emit)
        )

        def on_chunk() -> None:
            nonlocal shown
            account.cancel.check()
            if on_text and time.monotonic() - shown > DRAFT_SECONDS:
                shown = time.monotonic()
                on_text(without_thinking(received.text))

        account.cancel.check()
        with account.reserve(self.at_most(request.prompt.size + request.overhead, request.max_tokens)):
            request = replace(request, max_tokens=request.max_tokens + self.thinking)
            try:
                message = account.cancel.run(lambda: self.chat.send(model, request, received, on_chunk))
            except (Cancelled, KeyboardInterrupt):
                account.charge(self._usage(request, None), self.chat.name)
                raise
            except Exception as error:
                empty = isinstance(error, IndexError) or "No generation chunks" in str(error)
                fault = diagnose(CutStream("the reply held nothing") if empty else error, self.chat.redact)
                if fault.may_be_billed or received.chunks:
                    account.charge(self._usage(request, None), self.chat.name)
                if fault.status and _refused_parameter(replace(fault, status=None), request):
                    fault.kind = "rejected" if fault.kind == "passing" and fault.status >= 500 else fault.kind
                raise fault from None
            account.charge(self._usage(request, message), self.chat.name)
        if ollama.wrote(message):
            self._mind_ollama(message)
        return _reply_in(message)

    def _mind_ollama(self, message: AIMessage) -> None:
        """Keep within the context that it has loaded, and take a prompt that it cut for one that it refused."""
        if not (tokens := self.account.cancel.run(lambda: self.chat.ollama_context)):
            if not (self.chat.settings and self.chat.settings.context):
                self.account.warn(
                    "Ollama did not tell its context, and cuts longer prompts unseen. Set CONVENER_CONTEXT."
                )
            return
        if tokens * BYTES_A_TOKEN < self.window:
            why = f"has a context of {tokens:,} tokens, so prompts keep within that"
            self._learn("window", tokens * BYTES_A_TOKEN, f"{why}. OLLAMA_CONTEXT_LENGTH raises it")
        if message.usage_metadata and message.usage_metadata["input_tokens"] >= tokens:
            raise Fault("overflow", f"Ollama cut it to {tokens:,} tokens")

    def _usage(self, request: Request, message: AIMessage | None) -> Usage:
        """The server's count. Without one, the most that the call can have taken."""
        counts = message.usage_metadata if message else None
        if counts and counts["input_tokens"]:
            sent, received = counts["input_tokens"], counts["output_tokens"]
            cache = counts.get("input_token_details", {})
            read, written = cache.get("cache_read") or 0, cache.get("cache_creation") or 0
        else:
            counts, read, written = None, 0, 0
            sent, received = request.prompt.size + request.overhead, request.max_tokens
            if message and not self.thinking and not message.tool_calls:
                received = min(received, size(message.text) + 1)
        cost = self.chat.price and self.chat.price.of(sent, received, cache_read=read, cache_written=written)
        return usage(1, sent, read, received, cost=cost, estimated=not counts)

    def _learned(self, fact: str) -> int:
        return self.account.learned.get(f"{self.chat.name} {fact}", 0)

    def _learn(self, fact: str, value: int, consequence: str) -> None:
        self.account.learned[f"{self.chat.name} {fact}"] = value
        self.account.warn(f"{self.chat.name} {consequence}.")


def _tried_again(request: Request, problem: Unreadable) -> Request:
    if request.second_try:
        return replace(request, prompt=request.second_try)
    prompt = request.prompt.then(f"Your last reply could not be used, as {problem}. Reply again.")
    return replace(request, prompt=prompt, temperature=max(request.temperature, 0.7))


def _refused_parameter(fault: Fault, request: Request) -> str | None:
    """A parameter that the request could do without, and that the fault may be about."""
    if fault.kind not in ("rejected", "passing") or (fault.kind == "passing" and fault.status):
        return None
    sent = set(OPTIONAL) - request.without - (set() if request.schema else {"response_format"})
    if request.without & LIMITS:  # the budget needs one of the two
        sent -= LIMITS
    mentions = [
        (found.start(), name) for name in sent if (found := re.search(OPTIONAL[name], fault.cause.lower()))
    ]
    if mentions:
        return min(mentions)[1]
    return "response_format" if "response_format" in sent and fault.status in (400, 422) else None


def _reply_in(message: AIMessage) -> Reply:
    metadata = message.response_metadata
    endings = {
        str(metadata.get(key)).lower()
        for key in ("normalized_finish_reason", "finish_reason", "stop_reason", "done_reason")
    }
    return Reply(
        without_thinking(storable(message.text)),
        cut=bool(endings & {"length", "max_tokens"}),
        refused=bool(endings & {"content_filter", "refusal"} or message.additional_kwargs.get("refusal")),
        tool_calls=[dict(call) for call in message.tool_calls],
    )
