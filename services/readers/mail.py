"""An e-mail: who wrote to whom, and what."""

from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import cast

from ...state import limits
from ..text import one_line
from .files import check_size, decode
from .html import markdown
from .source import Part, Source


def read(source: Source) -> Iterator[Part]:
    message = message_from_bytes(source.data.removeprefix(b"\xef\xbb\xbf"), policy=policy.default)
    yield Part("\n\n".join(filter(None, _blocks(message, source))))


def _blocks(part: EmailMessage, source: Source) -> Iterator[str]:
    if part["Subject"]:
        yield f"# {one_line(part['Subject'])}"
    yield "\n".join(f"{name}: {part[name]}" for name in ("From", "To", "Cc", "Date") if part[name])
    kind = part.get_content_type()
    if part.is_multipart():
        inner = cast(list[EmailMessage], part.get_payload())
        # Alternatives say the same, and the HTML one keeps its tables.
        body = kind == "multipart/alternative" and part.get_body(("related", "html", "plain"))
        for each in [cast(EmailMessage, body)] if body else inner:
            yield from _blocks(each, source)
    elif kind in ("text/plain", "text/html") and not part.is_attachment():
        data = cast(bytes, part.get_payload(decode=True))
        check_size(source.name, len(data), limits.MARKUP_BYTES, "the message")
        try:
            text = data.decode(part.get_content_charset("utf-8"))
        except (UnicodeError, LookupError):  # mail programs often name another encoding than they use
            text = decode(data, source.name, source.warn)
        yield markdown(text, source) if kind == "text/html" else text.replace("\r\n", "\n").strip()
    else:
        name = one_line(part.get_filename() or kind)
        source.left_out.add(f"attachment {name}")
        yield f"(attachment, not read: {name})"
