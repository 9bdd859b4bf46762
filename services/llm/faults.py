"""What a failed call means: try again, change the request, or stop."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

import openai
from langchain_core.exceptions import (
    ContextOverflowError,
    IncompleteStreamError,
    ModelAuthenticationError,
    ModelError,
    ModelNotFoundError,
    ModelPermissionDeniedError,
    ModelRateLimitError,
    ModelRefusalError,
)

from ...state.errors import Fatal, InputError, RunError
from ..text import clip, one_line
from ..threads import Cancelled

Kind = Literal["transient", "overflow", "filtered", "fatal", "no_tools", "rejected"]

STATUSES = {
    ModelAuthenticationError: 401,
    ModelPermissionDeniedError: 403,
    ModelNotFoundError: 404,
    ModelRateLimitError: 429,
}
RATE_LIMIT = re.compile(
    r"\brate.?limit(ed|.error|.exceeded|.reached)|too many requests|throttlingexception"
    r"|too many tokens, please wait|in_flight_budget_exhausted"
)
ABOVE_THE_LIMIT = re.compile(r"request too large|tokens must be reduced")  # so no wait would help
SPEND_LIMIT = re.compile(r"enforced_spend_limit_reached|reached your [\w ]{0,30}usage limits")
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
NO_TOOLS = re.compile(
    r"does not support (tools|tool.(use|call)|function.call)|enable-auto-tool-choice|tools param requires"
    r"|(tools|tool.(use|calling)|function.calling) (is|are) not (supported|enabled)|that support tool use"
)
BAD_KEY = re.compile(r"api.key.(not.valid|invalid|expired)")  # Gemini says so with a 400
FILTERED = re.compile(r"content.(filter|policy|management)|invalid_prompt")
# By the names of classes, as the clients use httpx, httpx2, requests or botocore, and not all wrap their errors.
TRANSPORT = re.compile(r"Timeout|Connect|Protocol|ReadError|WriteError|JSONDecode|APIError|ResponseError")
NEVER_SENT = re.compile(r"(Connect|Pool|Write)Timeout")
WORKED_ON = re.compile(r"Timeout|IncompleteStream|JSONDecode|without sending complete message")


class NoTools(Fatal):
    """The model or its server refuses a request that offers tools."""


class TooLong(RunError):
    """Nothing more can be left out of a prompt that the server refuses."""


class CutStream(IncompleteStreamError):
    """The reply ended without saying that it had."""


@dataclass
class Fault(Exception):
    kind: Kind
    cause: str
    status: int | None = None
    retry_after: float | None = None
    may_be_billed: bool = False  # the server may have worked on the request

    @property
    def is_rate_limit(self) -> bool:
        return self.kind == "transient" and self.status == 429

    def __str__(self) -> str:
        return self.cause


def diagnose(error: Exception, redact: Callable[[str], str], key: str = "OPENAI_API_KEY") -> Fault:
    """Providers raise from different families, so go by status, words and class names. `key` is what to check."""
    if isinstance(error, Cancelled | InputError | RunError):
        raise error
    causes = list(_causes(error))
    # LangChain's class for Gemini wraps the error that holds the response.
    source = next((cause for cause in causes if _status(cause)), error)
    status = _status(source) or next((STATUSES[kind] for kind in STATUSES if isinstance(error, kind)), None)
    body = _body(source)
    message = body.get("message") if isinstance(body, dict) else None
    said = clip(one_line(redact(str(message or error))), 300).rstrip(".") or type(error).__name__
    words = f"{error} {body}".lower()

    if stop := _lasting_limit(status, said, words):
        return Fault("fatal", stop)
    if status == 401 or BAD_KEY.search(words):
        return Fault("fatal", f"The model server refused the key ({status}). Check {key}")
    if status == 413 or isinstance(error, ContextOverflowError) or ABOVE_THE_LIMIT.search(words):
        return Fault("overflow", said, status)
    if status == 429 or RATE_LIMIT.search(words):
        return Fault("transient", f"429: {said}", 429, _retry_after(source, words))
    if why := _no_tools(error, said, words):
        return Fault("no_tools", why)
    if status == 404 or (status in (None, 400) and NO_MODEL.search(words)):
        return Fault(
            "fatal", f"The server does not know the model or the path ({said}). Check --model and --base-url"
        )
    if isinstance(error, ModelRefusalError) or FILTERED.search(words):
        return Fault("filtered", said, status)
    if status == 403:
        return Fault("fatal", f"The model server denies access ({said}). Mend that, or check {key}")
    if OVERFLOW.search(words):
        return Fault("overflow", said, status)
    if status:
        kind = "transient" if status in (408, 409) or status >= 500 else "rejected"
        return Fault(kind, f"{status}: {said}", status, _retry_after(source, words))
    is_retryable = isinstance(error, ModelError) and error.is_retryable
    if is_retryable or isinstance(body, dict) or TRANSPORT.search(_family(error)):
        chain = " ".join(f"{_family(cause)} {cause}" for cause in causes)
        return Fault(
            "transient", said, may_be_billed=bool(WORKED_ON.search(chain)) and not NEVER_SENT.search(chain)
        )
    return Fault("rejected", f"{type(error).__name__}: {said}")


def as_error(fault: Fault) -> RunError:
    if fault.kind in ("fatal", "no_tools"):
        return (Fatal if fault.kind == "fatal" else NoTools)(f"{fault}.")
    wait = fault.retry_after and f"Wait {fault.retry_after:.0f} s"
    if fault.is_rate_limit:  # fatal, as a small probe would pass the limit and so put the blame on the task
        return Fatal(
            f"The model server's rate limit has not lifted ({fault}). {wait or 'Wait'}, or raise it."
        )
    if fault.kind == "transient":
        return RunError(f"The model server keeps failing ({fault}). {wait or 'Check that it is up'}.")
    return RunError(f"The model did not take the request ({fault}). Mend that, or use another model.")


def _lasting_limit(status: int | None, said: str, words: str) -> str | None:
    # Gemini has the same words for every quota, and names the one that was hit in the details.
    quotas = " ".join(re.findall(r"quotaid\W+([\w-]+)", words))
    if "perday" in quotas:
        return f"The model server says that today's quota is used up ({said}). Wait, or raise it"
    if SPEND_LIMIT.search(words):
        return f"The model server says that the spending limit is reached ({said}). Raise it"
    if "perminute" in quotas or "in_flight_budget_exhausted" in words:
        return None
    if status == 402 or NO_QUOTA.search(words):
        return f"The model server says that the quota is used up ({said}). Add credit"
    return None


def _no_tools(error: Exception, said: str, words: str) -> str | None:
    if NO_TOOLS.search(words):
        return f"The model server takes no tools ({said}). Mend that, or use another model"
    if "thought_signature" in words and isinstance(error, openai.OpenAIError):
        return "Gemini takes no tools on its OpenAI-compatible route. Use google_genai:NAME"
    if "reasoning_content" in said:
        return f"The model server takes no tool call without its reasoning ({said}). Turn its thinking off"
    return None


def _family(error: BaseException) -> str:
    return " ".join(kind.__name__ for kind in type(error).__mro__)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(6):
        if error:
            yield error
            error = error.__cause__


def _status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    body = _body(error)
    found = (
        getattr(error, "status_code", None),
        getattr(response, "status_code", None),
        getattr(error, "code", None),
        body.get("code") if isinstance(body, dict) else None,  # of an error inside a 200
    )
    return next((int(status) for status in map(str, found) if re.fullmatch(r"[45]\d\d", status)), None)


def _body(error: BaseException) -> Any:
    """Without the list that Gemini puts around it, and the "error" that most do."""
    body = getattr(error, "body", None) or getattr(error, "details", None) or next(iter(error.args), None)
    body = body[0] if isinstance(body, list) and body else body
    return body["error"] if isinstance(body, dict) and isinstance(body.get("error"), dict) else body


def _retry_after(error: BaseException, words: str) -> float | None:
    headers = getattr(getattr(error, "response", None), "headers", {})
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := str(headers.get(name, "")).strip()):
            return float(value) * unit
    if delay := re.search(r"(?:retrydelay\W+|try again in )(\d+(?:\.\d+)?)s", words):
        return float(delay[1])
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except ValueError:
        return None
