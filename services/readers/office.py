"""What Word, Excel and PowerPoint files have in common."""

import posixpath
import re
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import lxml.etree as etree

from .source import Source

Element = Any  # lxml's, which has no types

# By the names of the zip's members.
EXTRAS = {
    "images": r"(^|/)media/(?!media)|^Pictures/",
    "videos and sound": r"/media/media",
    "charts": r"^xl/charts/|/chartEx",
    "diagrams": r"^(xl|ppt)/diagrams/",
    "embedded files": r"/embeddings/(?!Microsoft_Excel)|^Object \d",
    "comments": r"^(xl|ppt)/comments",
}


def note_extras(source: Source, archive: ZipFile) -> None:
    names = [member.filename for member in archive.infolist() if not member.is_dir()]
    source.left_out |= {what for what, place in EXTRAS.items() if any(re.search(place, n) for n in names)}


def xml(archive: ZipFile, member: str) -> Element:
    """A member that is missing is an empty one."""
    data = archive.read(member) if member in archive.namelist() else b"<none/>"
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False))


def attribute(element: Element, name: str, default: str = "") -> str:
    """In whichever namespace: a Strict file has its own."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), default)


def tag_of(element: Element) -> str:
    """Without its namespace."""
    return str(element.tag).rpartition("}")[2]


def is_on(element: Element) -> bool:
    return element is not None and attribute(element, "val") not in ("0", "false", "off")


def links(archive: ZipFile, member: str) -> dict[str, str]:
    """The members that this one refers to, by their ids."""
    folder, name = posixpath.split(member)
    return {
        link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
        for link in xml(archive, posixpath.join(folder, "_rels", f"{name}.rels"))
    }


def rezipped(archive: ZipFile, changed: dict[str, Element]) -> bytes:
    with ZipFile(file := BytesIO(), "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, etree.tostring(changed[name]) if name in changed else archive.read(name))
    return file.getvalue()
