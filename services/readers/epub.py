"""An EPUB is a zip of HTML, with a list that puts the chapters in order."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote
from zipfile import BadZipFile

from defusedxml.ElementTree import fromstring

from ...state.errors import InputError
from .files import decode
from .html import markdown
from .source import Part, Source


def read(source: Source) -> Iterator[Part]:
    book = source.archive()

    def attributes(member: str, tag: str) -> list[dict[str, str]]:
        return [found.attrib for found in fromstring(book.read(member)).iterfind(f".//{{*}}{tag}")]

    index = attributes("META-INF/container.xml", "rootfile")[0]["full-path"]
    paths = {
        item["id"]: posixpath.normpath(posixpath.join(posixpath.dirname(index), unquote(item["href"])))
        for item in attributes(index, "item")
    }
    chapters = dict.fromkeys(paths[item["idref"]] for item in attributes(index, "itemref"))
    if (locks := "META-INF/encryption.xml") in book.namelist() and any(
        unquote(locked["URI"]) in chapters for locked in attributes(locks, "CipherReference")
    ):
        raise InputError(f"{source.name}: it is locked with DRM. Give a copy that is not.")
    sheets = (book.read(name) for name in book.namelist() if name.endswith(".css"))
    texts, css = [], b"".join(sheets).decode(errors="replace")
    for done, chapter in enumerate(chapters, 1):
        try:
            texts.append(markdown(decode(book.read(chapter), source.name, source.warn), source, css))
        except (KeyError, BadZipFile, InputError):
            source.left_out.add(f"damaged chapter {chapter}")
        source.progress(done, len(chapters))
    yield Part("\n\n".join(filter(None, texts)))
