"""Word, by way of HTML."""

import re
from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

import mammoth
from defusedxml.ElementTree import fromstring

from .html import markdown
from .office import note_extras
from .source import Part, Source
from .word_numbers import with_numbers

STYLES = "comment-reference => span\np.Title => h1:fresh\np[style-name='Title'] => h1:fresh"
# mammoth drops these wrappers with the text inside them: cross-references, and words with a reading aid.
WRAPPERS = re.compile(rb"</?(?:w:(?:fldSimple|ruby|rubyBase|dir|bdo)|m:oMathPara)\b[^<>]*>")
# It also ignores the columns that a row skips, which shifts the row's cells to the left.
LATE_ROW = re.compile(rb'<w:gridBefore w:val="([1-9]\d?)"\s*/>(.{0,2000}?</w:trPr>)', re.DOTALL)
FILLER = rb'\2<w:tc><w:tcPr><w:gridSpan w:val="\1"/></w:tcPr></w:tc>'
IGNORED = {"oMath": "equations", "altChunk": "embedded files"}
# mammoth marks notes and comments alike, as [1], which reads as a citation.
LABELS = {
    r' <a href="#[^"]*">↑</a>': "",
    r'(id="(?:foot|end)note-ref-[^"]*">\[)': r"\1note ",
    r'(id="comment-ref-[^"]*">\[)': r"\1comment ",
    r'<ol>(?=<li id="(?:foot|end)note-)': "<h2>Notes</h2><ol>",
    r"<dl>": "<h2>Comments</h2><dl>",
    r">Comment \[([^<]*)\]</dt>": r">[comment \1]</dt>",
}


def read(source: Source) -> Iterator[Part]:
    archive, plain = source.archive(), BytesIO()
    note_extras(source, archive)
    with ZipFile(plain, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            if name.endswith((".xml", ".rels")):
                xml = LATE_ROW.sub(FILLER, WRAPPERS.sub(b"", archive.read(name)))
                xml = xml.replace(b"</m:oMath>", b"</m:oMath><w:r><w:t>(equation)</w:t></w:r>")
                copy.writestr(name, with_numbers(xml, archive) if name == "word/document.xml" else xml)
    result = mammoth.convert_to_html(
        plain, style_map=STYLES, convert_image=mammoth.images.img_element(lambda image: {})
    )
    ignored = " ".join(message.message for message in result.messages)
    source.left_out |= {what for tag, what in IGNORED.items() if tag in ignored}
    html = result.value
    for pattern, label in LABELS.items():
        html = re.sub(pattern, label, html)
    blocks = [*_margins(archive, "header"), markdown(html, source, links=True), *_margins(archive, "footer")]
    yield Part("\n\n".join(filter(None, blocks)))


def _margins(archive: ZipFile, kind: str) -> list[str]:
    """The text of the page headers or footers, once each. A bare page number is none."""
    lines = (
        "".join(text.text or "" for text in paragraph.iterfind(".//{*}t")).strip()
        for name in archive.namelist()
        if re.fullmatch(rf"word/{kind}\d*\.xml", name)
        for paragraph in fromstring(archive.read(name)).iterfind(".//{*}p")
    )
    return [f"Page {kind}: {line}" for line in dict.fromkeys(lines) if line and not line.isdigit()]
