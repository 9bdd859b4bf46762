"""What a failed call means: try again, change the request, or stop."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from ...state.errors import Fatal, InputError, RunError
from ..text import clip, one_line
from ..threads import Cancelled

Kind = Literal["transient", "overflow", "filtered", "fatal", "no_tools", "rejected"]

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
SILENCE = re.compile(r"Timeout|Connect|Protocol|ReadError|WriteError|IncompleteStream|JSONDecode")
NEVER_SENT = re.compile(r"Connect(Error|Timeout)|ConnectionRefused")


class NoTools(Fatal):
    """The model or its server refuses a request that offers tools."""


class TooLong(RunError):
    """Nothing more can be left out of a prompt that the server refuses."""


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


def diagnose(error: Exception, redact: Callable[[str], str], key: str = "OPENAI_API_KEY") -> Fault:
    """Providers raise from different families, so go by status, words and class names. `key` is what to check."""
    if isinstance(error, Cancelled | InputError | RunError):
        raise error
    causes = list(_causes(error))
    # LangChain's class for Gemini wraps the error that holds the response.
    source = next((cause for cause in causes if _status(cause)), error)
    status, body = _status(source), _body(source)
    message = body.get("message") if isinstance(body, dict) else None
    said = clip(one_line(redact(str(message or error))), 300).rstrip(".") or type(error).__name__
    words = f"{error} {body}".lower()
    family = " ".join(kind.__name__ for kind in type(error).__mro__)

    # Gemini has the same words for every quota, and names the one that was hit in the details.
    quotas = " ".join(re.findall(r"quotaid\W+([\w-]+)", words))
    if "perday" in quotas:
        return Fault(
            "fatal", f"The model server says that today's quota is used up ({said}). Wait, or raise it"
        )
    if status == 402 or (NO_QUOTA.search(words) and "perminute" not in quotas):
        return Fault("fatal", f"The model server says that the quota is used up ({said}). Add credit")
    if status in (401, 403) or BAD_KEY.search(words):
        return Fault("fatal", f"The model server refused the key ({status}). Check {key}")
    if NO_TOOLS.search(words):
        return Fault("no_tools", f"The model server takes no tools ({said}). Mend that, or use another model")
    if "thought_signature" in words and "openai" in family.lower():
        return Fault(
            "no_tools", "Gemini takes no tools on its OpenAI-compatible route. Use google_genai:NAME"
        )
    if status == 404 or (status in (None, 400) and NO_MODEL.search(words)):
        return Fault(
            "fatal", f"The server does not know the model or the path ({said}). Check --model and --base-url"
        )
    if status != 429 and (status == 413 or "ContextOverflow" in family or OVERFLOW.search(words)):
        return Fault("overflow", said, status)
    if "Refusal" in family or FILTERED.search(words):
        return Fault("filtered", said, status)
    if status:
        kind = "transient" if status in (408, 409, 429) or status >= 500 else "rejected"
        return Fault(kind, f"{status}: {said}", status, _retry_after(source, words))
    if (
        SILENCE.search(family)
        or re.search("APIError|ResponseError", family)
        or isinstance(body, dict)
        or getattr(error, "is_retryable", False)
    ):
        never_sent = any(NEVER_SENT.search(type(cause).__name__) for cause in causes)
        return Fault("transient", said, may_be_billed=not never_sent)
    return Fault("rejected", f"{type(error).__name__}: {said}")


def as_error(fault: Fault) -> RunError:
    if fault.kind in ("fatal", "no_tools"):
        return (Fatal if fault.kind == "fatal" else NoTools)(f"{fault}.")
    if fault.kind == "transient":
        wait = f"Wait {fault.retry_after:.0f} s" if fault.retry_after else "Check that it is up"
        return RunError(f"The model server keeps failing ({fault}). {wait}.")
    return RunError(f"The model did not take the request ({fault}). Mend that, or use another model.")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(6):
        if error:
            yield error
            error = error.__cause__


def _status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    found = (getattr(error, "status_code", 0), getattr(response, "status_code", 0), getattr(error, "code", 0))
    return next((status for status in found if isinstance(status, int) and 400 <= status < 600), None)


def _body(error: BaseException) -> Any:
    """Without the list that Gemini puts around it, and the "error" that most do."""
    body = getattr(error, "body", None) or getattr(error, "details", None) or next(iter(error.args), None)
    body = body[0] if isinstance(body, list) and body else body
    return body["error"] if isinstance(body, dict) and isinstance(body.get("error"), dict) else body


def _retry_after(error: BaseException, words: str) -> float | None:
    if delay := re.search(r"retrydelay\W+(\d+(\.\d+)?)s", words):
        return float(delay[1])
    value = str(getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")).strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None
