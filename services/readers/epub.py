"""An EPUB is a zip of HTML, with a list that puts the chapters in order."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote
from zipfile import BadZipFile

from ...state.errors import InputError
from .files import decode
from .html import markdown
from .office import Element, xml
from .source import Part, Source


def read(source: Source) -> Iterator[Part]:
    book = source.archive()

    def elements(member: str, tag: str) -> list[Element]:
        return xml(book, member).findall(f".//{{*}}{tag}")

    index = elements("META-INF/container.xml", "rootfile")[0].get("full-path")
    paths = {
        item.get("id"): posixpath.normpath(
            posixpath.join(posixpath.dirname(index), unquote(item.get("href")))
        )
        for item in elements(index, "item")
    }
    chapters = dict.fromkeys(paths[item.get("idref")] for item in elements(index, "itemref"))
    locks = elements("META-INF/encryption.xml", "CipherReference")
    if any(unquote(lock.get("URI")) in chapters for lock in locks):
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
