"""An e-mail: who wrote to whom, and what. Its attachments become documents of their own."""

import mimetypes
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import format_datetime
from typing import cast

from bs4 import UnicodeDammit

from ...state import limits
from ..text import clip, one_line
from .files import check_size
from .html import markdown
from .source import OLD_OFFICE, Part, Source

HEADERS = ("From", "To", "Cc", "Date")
LOGO_BYTES = 50_000  # a smaller image in the body is an ornament, and a larger one may be a scan
SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
RECIPIENT_KIND = 0x0C15


def read(source: Source) -> Iterator[Part]:
    if source.data.startswith(OLD_OFFICE):
        blocks = _outlook(source)
    else:
        message = message_from_bytes(source.data.removeprefix(b"\xef\xbb\xbf"), policy=policy.default)
        blocks = _blocks(message, source)
    yield Part("\n\n".join(filter(None, blocks)))


def _head(subject: str | None, headers: dict[str, str | None]) -> Iterator[str]:
    yield f"# {one_line(subject)}" if subject else ""
    yield "\n".join(f"{name}: {one_line(value)}" for name, value in headers.items() if value)


def _blocks(part: EmailMessage, source: Source) -> Iterator[str]:
    yield from _head(part["Subject"], {name: part[name] for name in HEADERS})
    kind = part.get_content_type()
    if part.is_multipart():
        inner = cast(list[EmailMessage], part.get_payload())
        if kind == "multipart/alternative":  # they say the same, and the last with the most of its form
            readable = ("plain", "html")
            inner = [each for each in inner if each.is_multipart() or each.get_content_subtype() in readable][
                -1:
            ]
        for each in inner:
            yield from _blocks(each, source)
        return
    data = cast(bytes, part.get_payload(decode=True))
    if kind in ("text/plain", "text/html") and not (part.is_attachment() or part.get_filename()):
        check_size(source.name, len(data), limits.MARKUP_BYTES, "the message")
        label = part.get_content_charset("utf-8")
        # As in a browser, Latin-1 means what Windows makes of it.
        label = "cp1252" if label in ("iso-8859-1", "latin1", "latin-1") else label
        text = UnicodeDammit(data, [label]).unicode_markup or ""
        yield markdown(text, source) if kind == "text/html" else text.replace("\r\n", "\n").strip()
    elif kind.startswith("image/") and _is_ornament(part, data):
        source.left_out.add("images")
    elif part.get_content_subtype() not in SIGNATURES:
        yield _attach(part.get_filename(), kind, data, source)


def _is_ornament(image: EmailMessage, data: bytes) -> bool:
    return bool(image["Content-ID"]) and len(data) < LOGO_BYTES and not image.is_attachment()


def _attach(name: str | None, kind: str | None, data: bytes | None, source: Source) -> str:
    name = clip(one_line(name or "unnamed"), 100)
    name += "" if "." in name else mimetypes.guess_extension(kind or "", strict=False) or ""
    source.attachments.append((name.removesuffix(".bin"), data))
    return f"(attachment: {name})"


def _outlook(source: Source) -> Iterator[str]:
    from oxmsg import Message

    message = Message.load(source.data)

    def recipients(kind: int) -> str:
        return ", ".join(
            f"{each.name} <{each.email_address}>"
            for each in message.recipients
            if (each.properties.int_prop_value(RECIPIENT_KIND) or 1) == kind
        )

    date = message.sent_date
    sent = format_datetime(date) if date and date.year > 1601 else None  # Outlook's "never"
    yield from _head(
        message.subject, {"From": message.sender, "To": recipients(1), "Cc": recipients(2), "Date": sent}
    )
    yield (
        markdown(html, source)
        if (html := message.html_body)
        else (message.body or "").replace("\r\n", "\n").strip()
    )
    for each in message.attachments:
        yield _attach(
            each.file_name, each.mime_type, each.file_bytes if each.attached_by_value else None, source
        )
