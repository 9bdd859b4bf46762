"""What Word, Excel and PowerPoint files have in common."""

import posixpath
import re
from collections import defaultdict
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import lxml.etree as etree

from ..text import one_line
from .number_formats import Cell, shown, typed
from .source import Source, table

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


def chart_text(chart: Element, source: Source) -> str:
    """The figures behind a chart, as its labels would show them."""

    def words(path: str) -> list[str]:
        return [
            one_line("".join(t.text or "" for t in each.iter("{*}t", "{*}v")))
            for each in chart.iterfind(path)
        ]

    def points(parent: Element, style: str = "") -> dict[int, str]:
        if parent is None:
            return {}
        found = parent.findall(".//{*}pt")
        cells = [Cell(point.findtext("{*}v") or "") for point in found]
        if own := parent.findtext(".//{*}formatCode"):
            cells = [
                typed(float(cell.value), style or own, is_1904) if cell.value else cell for cell in cells
            ]
        return {int(point.get("idx")): text for point, text in zip(found, shown(cells), strict=True)}

    def labels(series: Element) -> dict[int, str]:
        axis = next(series.iter("{*}cat", "{*}xVal"), None)
        if axis is None or not (levels := [points(level) for level in axis.iter("{*}lvl")]):
            return points(axis)
        # A group is named once, at its first member.
        return {
            at: " ".join(
                level[max(n for n in level if n <= at)] for level in reversed(levels) if min(level) <= at
            )
            for at in levels[0]
        }

    is_1904 = is_on(chart.find("{*}date1904"))
    header, rows = [", ".join(words(".//{*}catAx/{*}title"))], defaultdict(dict)
    for column, series in enumerate(chart.iter("{*}ser"), 1):
        header.append(series.findtext("{*}tx//{*}v") or "")
        own = series.find("{*}dLbls/{*}numFmt[@sourceLinked='0']")
        values = points(next(series.iter("{*}val", "{*}yVal"), None), attribute(own, "formatCode"))
        names = labels(series)
        for at, value in values.items():
            rows[at, names.get(at, str(at + 1))][column] = value
    if not rows:
        source.left_out.add("charts")
    body = [[key[1], *(rows[key].get(n, "") for n in range(1, len(header)))] for key in sorted(rows)]
    titles = [f"Chart: {title}" for title in words("{*}chart/{*}title") if title]
    titles += [f"Axis: {title}" for title in words(".//{*}valAx/{*}title") if title]
    return "\n\n".join([*titles, table([header, *body])])
