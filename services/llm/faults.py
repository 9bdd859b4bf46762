"""What a failed call means: try again, change the request, or stop."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from ...state.errors import InputError, RunError
from ..budget import Account
from ..text import clip, one_line
from ..threads import Cancelled

T = TypeVar("T")
Kind = Literal["passing", "overflow", "filtered", "fatal", "rejected"]

ATTEMPTS = 6
BACK_OFF = wait_exponential_jitter(multiplier=0.5, max=30, jitter=0.25)
LONGEST_WAIT = 300  # seconds; asked to wait longer, a run stops for a later resume

OVERFLOW = re.compile(
    r"context.(length|size|window)|maximum (context|model length)|max_model_len|too many tokens|reduce the length"
    r"|(prompt|input|request) (is )?too (long|large)|tokens exceed|exceeds? (the )?(maximum|token limit)"
)
NO_QUOTA = re.compile(
    r"insufficient.(quota|credit|balance)|exceeded your current quota|credit balance|hard.limit"
)
NO_MODEL = re.compile(
    r"model.not.found|(unknown|invalid|no such) model|model .{0,80}(does not exist|not found)"
)
NO_TOOLS = re.compile(r"does not support tools|enable-auto-tool-choice")  # Ollama, vLLM
FILTERED = re.compile(r"content.(filter|policy|management)|invalid_prompt")
SILENCE = re.compile(r"Timeout|Connect|Protocol|ReadError|WriteError|IncompleteStream|JSONDecode")


class Fatal(RunError):
    """No call can succeed until the user mends something."""


class CutStream(ConnectionError):
    """The reply ended without saying that it had."""


@dataclass
class Fault(Exception):
    kind: Kind
    cause: str
    status: int | None = None
    retry_after: float | None = None
    may_be_billed: bool = False  # the server may have worked on the request

    def __str__(self) -> str:
        return self.cause


def diagnose(error: Exception, redact: Callable[[str], str]) -> Fault:
    """Providers raise from different families, so go by status, words and class names."""
    if isinstance(error, Cancelled | InputError | RunError):
        raise error
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    status = status if isinstance(status, int) and status >= 400 else None
    body = getattr(error, "body", None) or (error.args[0] if error.args else None)
    message = body.get("message") if isinstance(body, dict) else None
    said = clip(one_line(redact(str(message or error))), 300).rstrip(".") or type(error).__name__
    words = f"{error} {body}".lower()
    family = " ".join(kind.__name__ for kind in type(error).__mro__)

    if status == 402 or NO_QUOTA.search(words):
        return Fault("fatal", f"The model server says that the quota is used up ({said}). Add credit")
    if status in (401, 403):
        return Fault("fatal", f"The model server refused the key ({status}). Check OPENAI_API_KEY")
    if status == 404 or (status in (None, 400) and NO_MODEL.search(words)):
        return Fault(
            "fatal", f"The server does not know the model or the path ({said}). Check --model and --base-url"
        )
    if NO_TOOLS.search(words):
        return Fault("fatal", f"The model server takes no tools ({said}). Mend that, or use another model")
    if status != 429 and (status == 413 or "ContextOverflow" in family or OVERFLOW.search(words)):
        return Fault("overflow", said, status)
    if "Refusal" in family or FILTERED.search(words):
        return Fault("filtered", said, status)
    if status:
        kind = "passing" if status in (408, 409, 429) or status >= 500 else "rejected"
        return Fault(kind, f"{status}: {said}", status, _retry_after(response))
    if (
        SILENCE.search(family)
        or "APIError" in family
        or isinstance(body, dict)
        or getattr(error, "is_retryable", False)
    ):
        never_sent = (
            "Connect" in type(error.__cause__ and (error.__cause__.__cause__ or error.__cause__)).__name__
        )
        return Fault("passing", said, may_be_billed=not never_sent)
    return Fault("rejected", f"{type(error).__name__}: {said}")


def patiently(call: Callable[[], T], account: Account, attempts: int = ATTEMPTS) -> T:
    """Retry passing faults with back-off. Any fault that is left is raised."""

    def fault_of(state: RetryCallState) -> Fault:
        fault = state.outcome.exception() if state.outcome else None
        assert isinstance(fault, Fault)
        return fault

    def announce(state: RetryCallState) -> None:
        account.save()
        account.notice(
            f"The model server failed ({fault_of(state)}). Trying again in {state.upcoming_sleep:.1f} s "
            f"({state.attempt_number} of {attempts - 1})."
        )

    def pause(state: RetryCallState) -> float:
        asked = fault_of(state).retry_after
        return BACK_OFF(state) if asked is None else asked

    return Retrying(
        retry=retry_if_exception(
            lambda e: isinstance(e, Fault) and e.kind == "passing" and (e.retry_after or 0) <= LONGEST_WAIT
        ),
        stop=stop_after_attempt(attempts),
        wait=pause,
        sleep=account.cancel.sleep,
        before_sleep=announce,
        reraise=True,
    )(call)


def as_error(fault: Fault) -> RunError:
    if fault.kind == "fatal":
        return Fatal(f"{fault}.")
    if fault.kind == "passing":
        wait = f"Wait {fault.retry_after:.0f} s" if fault.retry_after else "Check that it is up"
        return RunError(f"The model server keeps failing ({fault}). {wait}.")
    return RunError(f"The model did not take the request ({fault}). Mend that, or use another model.")


def _retry_after(response: object) -> float | None:
    value = str(getattr(response, "headers", {}).get("retry-after", "")).strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None
