"""A call is one typed value. Its reply is read and checked, and asked for once more if it cannot be used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic

from langchain_core.messages import AIMessage, HumanMessage
from typing_extensions import TypeVar

from ...state.errors import NoReply
from ..budget import OutOfBudget
from .faults import NoTools, TooLong
from .forms import Form
from .model import Model, OnText
from .prompt import Prompt
from .replies import ModelRetry, Reply, Schema, is_refusal
from .request import Request

T = TypeVar("T", default=str)

SEAM = 40  # characters that a continuation is asked to repeat, so that the two parts join exactly
GO_ON = "Your reply was cut off. Go on with it, with no remark. Begin by repeating its last words exactly: {}"


@dataclass(frozen=True)
class Call(Generic[T]):
    name: str
    role: str  # which picks the model
    prompt: Prompt
    max_tokens: int
    reply: type[T] = str  # pyright: ignore[reportAssignmentType]  # or a Form
    check: Callable[[T], T] | None = None  # it may raise ModelRetry
    schema: Schema | None = None  # in place of the Form's own
    temperature: float = 0.0
    continues: int = 0  # how often a text that is cut at the token limit is taken up again
    reused: bool = True  # whether later calls will read this one's prompt from the provider's cache
    # Tools and a schema are part of what a provider caches. A call that is to share a prefix with calls that
    # use tools declares them too, and leaves the form of its reply to the prompt.
    declared_tools: Sequence[dict[str, Any]] | None = None
    # For small models
    grammar: str | None = None
    repair: Callable[[Reply], Reply] | None = None

    @property
    def request(self) -> Request:
        schema = self.schema or (self.reply.asked_as() if issubclass(self.reply, Form) else None)
        return Request(
            self.name, self.prompt, self.max_tokens, self.temperature,
            schema if self.declared_tools is None else None, self.declared_tools or (),
            reused=self.reused, grammar=self.grammar,
        )  # fmt: skip

    def read(self, reply: Reply) -> T:
        if reply.refused or is_refusal(reply.text):
            raise ModelRetry("it was a refusal")
        if not reply.text:
            raise ModelRetry("it called a tool" if reply.message else "it was empty")
        reply = self.repair(reply) if self.repair else reply
        value: Any = self.reply.read(reply) if issubclass(self.reply, Form) else reply.text
        value = self.check(value) if self.check else value
        if reply.cut and issubclass(self.reply, Form):
            warning = f'A reply to "{self.name}" was cut off twice. What came whole is used.'
            raise ModelRetry("it was cut off. Be shorter", keep=value, warning=warning)
        return value


def complete(model: Model, call: Call[T], on_text: OnText | None = None, first: Reply | None = None) -> T:
    """The call's value, or NoReply. `first` is a reply that has come already."""
    try:
        return _attempt(model, call, on_text, first)
    except NoTools as refusal:
        if not call.declared_tools:
            raise
        model.note_no_tools(refusal)
        return complete(model, replace(call, declared_tools=None), on_text)
    except ModelRetry as problem:
        prompt = call.prompt.then(f"Your last reply could not be used, as {problem}. Reply again.")
        again = replace(call, prompt=prompt, temperature=max(call.temperature, 0.7), declared_tools=None)
        earlier = problem
    try:
        return _attempt(model, again, on_text, None)
    except (ModelRetry, OutOfBudget) as problem:
        for failure in (problem, earlier):
            if isinstance(failure, ModelRetry) and failure.keep is not None:
                model.account.warn(failure.warning)
                return failure.keep
        if isinstance(problem, OutOfBudget):
            raise
        raise NoReply(f"the reply failed twice ({str(problem).partition('. ')[0]})") from problem


def _attempt(model: Model, call: Call[T], on_text: OnText | None, first: Reply | None) -> T:
    reply = first or model.reply(call.request, on_text)
    for _ in range(call.continues):
        if not (reply.cut and reply.text) or (longer := _continued(model, call, reply, on_text)) == reply:
            break
        reply = longer
    value = call.read(reply)
    if reply.cut and not call.repair:
        model.account.cut_off.append(call.name)
        model.account.warn(f'A reply to "{call.name}" reached the token limit, and stands as it was cut.')
    return value


def _continued(model: Model, call: Call[Any], reply: Reply, on_text: OnText | None) -> Reply:
    turns = [AIMessage(reply.text), HumanMessage(GO_ON.format(reply.text[-SEAM:]))]
    try:
        # The journal tells requests apart by name, and each continuation needs its own entry.
        request = replace(call.request, name=f"{call.name}_{len(reply.text)}", turns=turns)
        more = model.reply(request, on_text and (lambda text: on_text(_joined(reply.text, text))))
    except (OutOfBudget, TooLong):
        return reply
    if not more.text or more.refused or is_refusal(more.text):
        return reply
    return Reply(_joined(reply.text, more.text), more.cut)


def _joined(start: str, rest: str) -> str:
    """Replies come without the space at their ends, so the words that both hold show where they meet."""
    asked = len(start[-SEAM:].lstrip())  # tried first: where lines repeat, a longer match would drop some
    for length in (asked, *range(min(len(start), len(rest), 20 * SEAM), 7, -1)):
        if start.endswith(rest[:length]):
            return start + rest[length:]
    if rest.startswith(start[:SEAM]):  # it has begun anew
        return max(start, rest, key=len)
    return f"{start} {rest}" if start[-1].isascii() else start + rest
