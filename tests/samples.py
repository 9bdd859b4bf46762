"""Files made on the spot."""

import io
import zipfile

from pypdf import PdfWriter
from pypdf.annotations import Text
from pypdf.generic import DictionaryObject, NameObject, StreamObject

FONTS = b"""<< /Font <<
/F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>
/Hebrew << /Type /Font /Subtype /Type1 /BaseFont /Any /FirstChar 97 /Widths [500 500 500]
  /Encoding << /Differences [97 /uni05D0 /uni05D1 /uni05D2] >> >>
/Nameless << /Type /Font /Subtype /Type0 /BaseFont /Any /Encoding /Identity-H /DescendantFonts [<< /Type /Font
  /Subtype /CIDFontType2 /BaseFont /Any /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) >> >>] >>
/Down << /Type /Font /Subtype /Type0 /BaseFont /Ryumin-Light /Encoding /UniJIS-UCS2-V /DescendantFonts [<< /Type /Font
  /Subtype /CIDFontType0 /BaseFont /Ryumin-Light /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) >> >>] >>
>> >>"""
WORD = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:v="urn:schemas-microsoft-com:vml"'
)


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def pdf(pages, password=None):
    lines = (" ".join(f"({line}) Tj 0 -14 Td" for line in text.splitlines()) for text in pages)
    return drawn([f"BT /F 11 Tf 40 760 Td {each} ET" for each in lines], password)


def at(x, y, text, size=10, font="F"):
    return f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET "


def drawn(pages, password=None, fields=(), comment=None):
    """A PDF from each page's drawing commands. Form fields are in PDF's own notation."""

    def parsed(source):
        return DictionaryObject.read_from_stream(io.BytesIO(source + b" "), None)

    writer = PdfWriter()
    for commands in pages:
        page, content = writer.add_blank_page(600, 800), StreamObject()
        content.set_data(commands.encode())
        page[NameObject("/Resources")] = parsed(FONTS)
        page.replace_contents(content.flate_encode())
    for field in fields:
        writer.add_annotation(0, parsed(f"<< /Subtype /Widget /Rect [0 0 9 9] {field} >>".encode()))
    if comment:
        writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text=comment))
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    return saved(writer.write)


def zipped(members):
    def save(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return saved(save)


def paragraph(text, properties="", after=""):
    return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r>{after}</w:p>"


def docx(body, **parts):
    parts["document"] = f"<w:body>{body}</w:body>"
    return zipped({f"word/{name}.xml": f"<w:{name} {WORD}>{xml}</w:{name}>" for name, xml in parts.items()})


def epub(chapters, order, extra=None):
    items = "".join(f'<item id="{name}" href="text/{name}%20.xhtml"/>' for name in order)
    spine = "".join(f'<itemref idref="{name}"/>' for name in order)
    start = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a.js"/></head>'
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/index.opf"/></container>',
            "book/index.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{
                f"book/text/{name} .xhtml": f"{start}<body>{body}</body></html>"
                for name, body in chapters.items()
            },
            **(extra or {}),
        }
    )
