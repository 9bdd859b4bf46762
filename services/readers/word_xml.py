"""Rewrites what anydoc would miss in .docx and .odt: hidden and raised text, form fields, comments and margins."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple
from zipfile import ZipFile

import lxml.etree as etree

from ..text import one_line
from .charts import chart_text
from .office import Element, attribute, is_on, links, note_extras, rezipped, tag_of, xml
from .open_document import Styles
from .source import Source, raised
from .word_looks import Looks

# Marks from Unicode's private area, which pass through anydoc and are filled in afterwards.
CHART, NUMERAL = "\uf8f0(\\d+)\uf8f1", "\uf8f2(\\D|01)\uf8f3(\\d+)"
# The list styles that anydoc writes as plain figures, each with its numeral for 1.
LISTS = {
    "(chinese|japanese|taiwanese)Counting.*|ideographDigital": "一",
    "chineseLegalSimplified|ideographLegalTraditional": "壹",
    "decimalEnclosedCircle.*": "①",
    "ideographTraditional": "甲",
    "ganada": "가",
    "chosung": "ㄱ",
    "aiueo.*": "ア",
    "iroha.*": "イ",
    "russianLower": "а",
    "decimalZero": "01",
}


# By font and code. Any other is shown as an unknown sign.
SYMBOLS = {
    f"Symbol {code:X}": sign
    for code, sign in zip(b"-m\xa3\xb0\xb1\xb3\xb4\xb7\xb9\xae", "−µ≤°±≥×•≠→", strict=True)
}
SYMBOLS |= {
    f"Wingdings {code:X}": sign for code, sign in zip(b"o\xa8x\xfd\xfe\xfb\xfc\xe0", "☐☐☒☒☑✗✓→", strict=True)
}


class Prepared(NamedTuple):
    data: bytes
    kind: Literal["docx", "odt", "doc", "rtf"]
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    charts: Sequence[str] = ()


def docx(source: Source, archive: ZipFile) -> Prepared:
    note_extras(source, archive)
    main = next(
        (name for name in links(archive, "").values() if name.startswith("word/")), "word/document.xml"
    )
    names = [
        n
        for n in archive.namelist()
        if n == main or re.fullmatch(r"word/(header|footer|\w+notes|comments)\d*\.xml", n)
    ]
    parts = {name: xml(archive, name) for name in names}
    looks, charts = Looks(xml(archive, "word/styles.xml"), parts[main]), []
    comments = {attribute(each, "id"): each for each in parts.get("word/comments.xml", ())}
    labels = {
        key: f"[comment {attribute(c, 'initials')}{n}]" for n, (key, c) in enumerate(comments.items(), 1)
    }
    for name, part in parts.items():
        _apply_looks(part, looks, source)
        _simplify(part)
        for found in list(
            part.iter("{*}ddList", "{*}checkBox", "{*}commentReference", "{*}chart", "{*}altChunk")
        ):
            match tag_of(found):
                case "ddList":
                    choices = [attribute(entry, "val") for entry in found.iter("{*}listEntry")]
                    chosen = int(attribute(_first(found, "result", "default"), "val", "0"))
                    _write(found, "".join(choices[chosen : chosen + 1]))
                case "checkBox":
                    _write(found, "[x] " if is_on(_first(found, "checked", "default")) else "[ ] ")
                case "commentReference":
                    _write(found, labels.get(attribute(found, "id"), ""))
                case "chart":
                    charts.append(
                        chart_text(xml(archive, links(archive, name)[attribute(found, "id")]), source)
                    )
                    _write(found, f"\uf8f0{len(charts) - 1}\uf8f1")
                    for drawing in list(found.iterancestors("{*}drawing"))[:1]:
                        drawing.clear()
                case _:
                    source.left_out.add("embedded files")
    parts["word/numbering.xml"] = xml(archive, "word/numbering.xml")
    _mark_numerals(parts["word/numbering.xml"])

    def margins(kind: str) -> list[str]:
        return _margins(kind, (_words(p) for n in names if kind in n for p in parts[n].iter("{*}p")))

    remarks = [f"{labels[key]} {_words(comment)}" for key, comment in comments.items()]
    after = [*["## Comments"] * bool(remarks), *remarks, *margins("footer")]
    return Prepared(rezipped(archive, parts), "docx", margins("header"), after, charts)


def _apply_looks(part: Element, looks: Looks, source: Source) -> None:
    """Empties what is hidden, and marks what is raised."""
    for run in part.findall(f".//{part.tag.partition('}')[0]}}}r"):
        if looks.hide(run, look := looks.properties(run)):
            source.hidden.update(["hidden text"] * bool(_words(run)))
            for child in run.xpath("*[local-name() != 'fldChar']"):
                run.remove(child)
        elif attribute(look.get("vertAlign"), "val") == "superscript":
            for text in run.findall("{*}t")[:1]:
                text.text = raised(text.text or "")


def _mark_numerals(numbering: Element) -> None:
    for scheme in numbering:
        for level in scheme.iter("{*}lvl"):
            style = attribute(level.find(".//{*}numFmt"), "val")
            for first in (first for pattern, first in LISTS.items() if re.fullmatch(pattern, style)):
                place = f"%{int(attribute(level, 'ilvl')) + 1}"
                for label in scheme.xpath(".//*[local-name()='lvlText'][not(../*[local-name()='isLgl'])]"):
                    label.attrib.update(
                        {k: v.replace(place, f"\uf8f2{first}\uf8f3{place}") for k, v in label.items()}
                    )


def _simplify(part: Element) -> None:
    """anydoc drops these signs, and these wrappers with their text. It keeps rows and clauses that are gone."""
    for sign in list(part.iter("{*}noBreakHyphen", "{*}sym")):
        code = f"{attribute(sign, 'font')} {attribute(sign, 'char')[-2:].upper()}"
        sign.text = SYMBOLS.get(code, "\ufffd") if sign.tag.endswith("}sym") else "-"
        sign.tag = f"{sign.tag.partition('}')[0]}}}t"
    for ruby in list(part.iter("{*}ruby")):
        _write(ruby, _words(ruby.find("{*}rubyBase")))
    for control in part.findall(".//{*}tbl/{*}sdt") + part.findall(".//{*}tr/{*}sdt"):
        for inner in control.findall("{*}sdtContent/*"):
            control.addprevious(inner)
    for mark in part.findall(".//{*}trPr/{*}del"):
        (row := mark.getparent().getparent()).getparent().remove(row)
    for mark in list(part.iter("{*}del", "{*}moveFrom", "{*}vanish")):
        if is_on(mark) and [*map(tag_of, mark.iterancestors())][:2] == ["rPr", "pPr"]:
            paragraph = next(mark.iterancestors("{*}p"), mark)
            etree.strip_elements(paragraph, "{*}moveFrom")
            if not _words(paragraph):
                paragraph.clear()


def _first(parent: Element, *tags: str) -> Element:
    return next((found for tag in tags for found in parent.iterchildren(f"{{*}}{tag}")), None)


def _words(element: Element) -> str:
    pieces = element.iter("{*}t", "{*}tab", "{*}ptab", "{*}br", "{*}p", "{*}noBreakHyphen")
    return one_line(
        "".join(p.text or "" if p.tag.endswith("}t") else "-" if "Hyphen" in p.tag else " " for p in pieces)
    )


def _write(inside: Element, text: str) -> None:
    """Before the run that holds this element."""
    for run in list(inside.iterancestors("{*}r"))[:1]:
        run.addprevious(new := etree.Element(run.tag))
        typed = etree.SubElement(
            new, f"{run.tag[:-1]}t", {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
        )
        typed.text = text


def _margins(kind: str, lines: Iterable[str]) -> list[str]:
    """Each line once. A bare page number is none."""
    return [f"Page {kind}: {line}" for line in dict.fromkeys(lines) if line and not line.isdigit()]


def odt(source: Source, archive: ZipFile) -> Prepared:
    note_extras(source, archive)
    content, shared = xml(archive, "content.xml"), xml(archive, "styles.xml")
    Styles(content, shared).apply(content, source)
    Styles(shared).apply(shared, source)

    def lines(parent: Element) -> list[str]:
        for gap in parent.iter("{*}s", "{*}tab", "{*}line-break"):
            gap.text = " "
        return [one_line("".join(line.itertext())) for line in parent.iter("{*}p")]

    remarks = []
    for number, comment in enumerate(list(content.iter("{*}annotation")), 1):
        remarks.append(f"[comment {number}] {' '.join(lines(comment))}")
        comment.tail = f"[comment {number}]{comment.tail or ''}"
    etree.strip_elements(content, "{*}annotation", with_tail=False)
    before, after = (
        _margins(kind, (line for part in shared.iter(f"{{*}}{kind}") for line in lines(part)))
        for kind in ("header", "footer")
    )
    after = [*["## Comments"] * bool(remarks), *remarks, *after]
    return Prepared(rezipped(archive, {"content.xml": content}), "odt", before, after)
