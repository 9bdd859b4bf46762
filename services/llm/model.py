"""One reply from one model: within its window and the budget, through faults and refused parameters."""

import re
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from weakref import WeakKeyDictionary

from langchain_core.messages import AIMessage

from ...state.errors import RunError
from ...state.records import Usage
from ...state.usage import usage
from ..budget import Account, Amount, OutOfBudget
from ..text import size
from ..threads import Cancelled
from . import fitting, ollama
from .caching import Seen
from .chat import Chat
from .dialects import THINKING_TOKENS
from .faults import CutStream, Fatal, Fault, NoTools, TooLong, as_error, diagnose
from .fitting import BYTES_A_TOKEN
from .gate import ATTEMPTS
from .prompt import Part, Prompt
from .received import Received, cache_counts, output_tokens, reasoning_tokens, reply_in, spent_on_thinking
from .replies import Reply, without_thinking
from .request import Request

OnText = Callable[[str], None]

DRAFT_SECONDS = 0.08
MOST_EMPTY = 6  # replies in a row, after which a model is taken to be broken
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


_seen: WeakKeyDictionary[Chat, Seen] = WeakKeyDictionary()
_empty: WeakKeyDictionary[Chat, int] = WeakKeyDictionary()


@dataclass
class Model:
    chat: Chat
    account: Account
    is_agent = False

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
        return self.quirk("window") or self.chat.context * BYTES_A_TOKEN

    @property
    def thinking(self) -> int:
        """The tokens that a call allows for hidden reasoning."""
        return max(self.chat.thinking, self.quirk("thinks"))

    def least(self, request: Request) -> Usage:
        """What a call must be able to reserve, with its shortest prompt and reply."""
        visible, thinking = self._limits(fitting.least_reply(request.max_tokens))
        thinking = fitting.least_thinking(thinking, self.chat.fixed_thinking)
        return self._most(fitting.least_size(request.prompt) + request.overhead, visible + thinking)

    def affords(self, request: Request, reply_tokens: int, times: int = 1) -> bool:
        """Whether the budget can pay for this many replies of this length, with the prompt as it is."""
        most = self._most(self._seen.bound(self._in_window(request)), reply_tokens + self.thinking // 2)
        return self.account.left.covers(Amount.of(most) * times)

    def room_for_reply(self, request: Request) -> int:
        """The tokens that it would be given."""
        try:
            return self.fit(request).max_tokens
        except OutOfBudget:
            return 0

    def reply(self, request: Request, on_text: OnText | None = None) -> Reply:
        """One reply, whatever it says. A request that an earlier attempt at this step made is not sent again."""
        # The end of a prompt says what is asked, and is the same however the rest is shortened.
        what = [request.name, len(request.turns), *(part.text for part in request.prompt.user[-3:])]
        stored = self.account.journal.once(
            repr(what),
            lambda: asdict(self._send(request, on_text)),
            lambda reply: not Reply(**reply).is_empty,
        )
        reply = Reply(**stored)
        _empty[self.chat] = _empty.get(self.chat, 0) + 1 if reply.is_empty else 0
        if _empty[self.chat] >= MOST_EMPTY:
            _empty[self.chat] = 0
            raise Fatal(f"{self.chat.name} gives only empty replies. Check its server, or use another model.")
        sent = request.prompt.within(*reply.fit) if reply.fit else request.prompt
        self.account.shown += [part.shows for part in (*sent.system, *sent.user) if part.shows]
        return reply

    def quirk(self, name: str) -> int:
        """What the run has found out about this model. 0 if nothing."""
        return self.account.meter.quirks.get(f"{self.chat.name} {name}", 0)

    def note_quirk(self, name: str, value: int, consequence: str) -> None:
        if value != self.quirk(name):
            self.account.meter.note_quirk(f"{self.chat.name} {name}", value)
            self.account.warn(f"{self.chat.name} {consequence}.")

    def note_no_tools(self, refusal: NoTools) -> None:
        self.note_quirk("no tools", 1, f"is told of its tools in the prompt. {str(refusal).rstrip('.')}")

    def _send(self, request: Request, on_text: OnText | None, attempts: int = ATTEMPTS) -> Reply:
        """Get a reply, changing the request for as long as that may help."""
        on_trial: set[str] = set()  # left out on suspicion
        if request.schema and self.chat.profile.get("structured_output") is False:
            on_trial.add("response_format")
        while True:
            without = frozenset(name for name in OPTIONAL if self.quirk(name) or name in on_trial)
            fitted = self.fit(replace(request, without=without))
            try:
                with self._seen.after_the_first(fitted, self.account.cancel) as has_begun:
                    attempt = partial(self._attempt, fitted, on_text, has_begun)
                    message = self.chat.gate.run(attempt, self.account, attempts)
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
                self.note_quirk(name, 1, f"does not take {name}, so calls go without it")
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

    def _most(self, sent: int, received: int) -> Usage:
        cost = self.chat.price and self.chat.price.at_most(sent, received)
        return usage(1, sent, 0, received, cost=cost, estimated=True)

    def _in_window(self, request: Request) -> Request:
        visible, thinking = self._limits(request.max_tokens)
        return fitting.to_window(replace(request, max_tokens=visible, thinking=thinking), self.window)

    def fit(self, request: Request) -> Request:
        """To the model's window, and then to what the budget can pay for."""
        fitted, left = self._in_window(request), self.account.left
        if request.turns and fitting.overflows(fitted, self.window, self._seen.bound(fitted)):
            raise TooLong(f"The rounds of tool calls are too long for {self.chat.name}. Use a larger model.")
        if fitted.fit and not request.turns:
            self.account.warn(f"Some prompts were shortened to fit {self.chat.name}. What is saved is whole.")
        paid = fitting.to_budget(
            fitted,
            request.prompt,
            self._seen,
            lambda sent, received: left.covers(Amount.of(self._most(sent, received))),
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
        self.note_quirk(
            "window", min(window, self.window), "found a prompt too long, so prompts are now shorter"
        )

    def _think_longer(self, request: Request) -> bool:
        """Whether the request can go again with more room for thinking."""
        self._allow_thinking(MOST_THINKING if request.thinking else THINKING_TOKENS)
        return self._limits(request.max_tokens)[1] > request.thinking

    def _allow_thinking(self, room: int) -> None:
        if room > self.thinking:
            self.note_quirk(
                "thinks", room, f"spends tokens on reasoning, so calls now allow {room:,} for that"
            )

    def _attempt(self, request: Request, on_text: OnText | None, has_begun: Callable[[], None]) -> AIMessage:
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
            has_begun()
            if on_text and time.monotonic() - shown > DRAFT_SECONDS:
                shown = time.monotonic()
                on_text(without_thinking(received.text))

        sent = self._seen.bound(request)
        with account.reserve(chat.name, self._most(sent, request.limit)) as settle:
            if request.lowered:
                account.warn("Some replies were given less room, to keep within the budget.")
            marks = self._seen.marks(request, chat.cache_rules)
            send = partial(chat.send, model, request, marks, received, on_chunk)
            try:
                message = account.cancel.run(send, chat.deadline(request))
            except NoTools:  # raised before anything is sent
                settle(usage())
                raise
            except Exception as error:
                given_up = True
                empty = isinstance(error, IndexError) or "No generation chunks" in str(error)
                fault = diagnose(
                    CutStream("the reply held nothing") if empty else error, chat.redact, chat.key_name
                )
                if fault.status == 429 or not (fault.may_be_billed or received.chunks):
                    settle(usage())
                if (fault.status or 0) >= 500 and self._refused_parameter(
                    replace(fault, status=None), request
                ):
                    fault.kind = "rejected"
                raise fault from None
            settle(used := self._usage(request, sent, message))
        if ollama.wrote(message):
            self._check_ollama(request, used["input_tokens"])
        if used["estimated"]:
            self.note_quirk("uncounted", 1, "gives no token counts, so each byte is counted as a token")
        elif not chat.has_fallbacks:  # those would count in other tokens
            self._seen.note_count(request, used["input_tokens"])
        self._seen.note_marks(request, marks)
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
            self.note_quirk("window", tokens * BYTES_A_TOKEN, f"{why}. OLLAMA_CONTEXT_LENGTH raises it")
        if ollama.may_have_cut(request, counted, tokens):
            raise Fault("overflow", f"Ollama cuts it to its context of {tokens:,} tokens")

    def _usage(self, request: Request, most_sent: int, message: AIMessage) -> Usage:
        """The server's count. Without one, the most that the call can have taken."""
        counts = message.usage_metadata
        if counts and counts["input_tokens"]:
            sent, received = counts["input_tokens"], output_tokens(counts)
            read, written = cache_counts(counts)
        else:
            counts, read, written = None, 0, 0
            sent, received = most_sent, request.limit
            if not request.thinking and not (message.tool_calls or message.invalid_tool_calls):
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
    def _seen(self) -> Seen:
        return _seen.get(self.chat) or _seen.setdefault(self.chat, Seen())
