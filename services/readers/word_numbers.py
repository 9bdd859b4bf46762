"""The numbers of clauses and headings, which Word works out as it draws and does not store.

mammoth would start every list again at 1, and a contract's clause 14.5 could not be found.
"""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, tostring
from zipfile import ZipFile

from defusedxml.ElementTree import fromstring

ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def with_numbers(xml: bytes, archive: ZipFile) -> bytes:
    """The document, with each numbered paragraph's number typed out at its start."""
    if not {"word/numbering.xml", "word/styles.xml"} <= set(archive.namelist()):
        return xml
    document, numbering = fromstring(xml), fromstring(archive.read("word/numbering.xml"))
    w = document.tag.removesuffix("document")

    def by(key: str, parent: Element, path: str) -> dict[str, Element]:
        return {found.get(w + key, ""): found for found in parent.iterfind(w + path)}

    def value(parent: Element | None, *path: str) -> str:
        found = None if parent is None else parent.find("/".join(w + step for step in path))
        return "" if found is None else found.get(f"{w}val", "")

    styles = by("styleId", fromstring(archive.read("word/styles.xml")), "style")
    lists, schemes = by("numId", numbering, "num"), by("abstractNumId", numbering, "abstractNum")
    counts: dict[str, dict[int, int]] = defaultdict(dict)
    begun = set()
    for paragraph in list(document.iter(f"{w}p")):
        chain = [paragraph, styles.get(value(paragraph, "pPr", "pStyle"))]
        while (base := styles.get(value(chain[-1], "basedOn"))) is not None and base not in chain:
            chain.append(base)
        key, at = (
            next(filter(None, (value(each, "pPr", "numPr", name) for each in chain)), "0")
            for name in ("numId", "ilvl")
        )
        scheme = value(lists.get(key), "abstractNumId")
        if scheme not in schemes or paragraph.find(f"{w}pPr/{w}rPr/{w}del") is not None:
            continue
        changes = by("ilvl", lists[key], "lvlOverride")
        levels = by("ilvl", schemes[scheme], "lvl") | by("ilvl", lists[key], f"lvlOverride/{w}lvl")
        if value(levels.get(at), "numFmt") in ("", "bullet"):
            continue
        depth, count = int(at), counts[scheme]
        starts = {n: int(value(levels.get(str(n)), "start") or 1) for n in range(depth + 1)}
        count[depth] = count.get(depth, starts[depth] - 1) + 1
        if (key, at) not in begun and (restart := value(changes.get(at), "startOverride")):
            count[depth] = int(restart)
        begun.add((key, at))
        counts[scheme] = {n: count.get(n, start) for n, start in starts.items()}
        label, legal = value(levels[at], "lvlText"), levels[at].find(f"{w}isLgl") is not None
        for n, number in counts[scheme].items():
            label = label.replace(
                f"%{n + 1}", numeral(number, "" if legal else value(levels.get(str(n)), "numFmt"))
            )
        run = Element(f"{w}r")
        SubElement(run, f"{w}t").text = re.sub(r"%\d", "", label) + " "
        paragraph.insert(0, run)
        # List 0 is no list, so mammoth adds no number of its own.
        for properties in paragraph.iterfind(f"{w}pPr"):
            properties.insert(0, unlisted := Element(f"{w}numPr"))
            for name in ("ilvl", "numId"):
                SubElement(unlisted, w + name, {f"{w}val": "0"})
    return tostring(document, "utf-8")


def numeral(number: int, style: str) -> str:
    if style.endswith("Letter") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, worth in ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    else:
        text = str(number).zfill(2 if style == "decimalZero" else 1)
    return text.upper() if style.startswith("upper") else text
