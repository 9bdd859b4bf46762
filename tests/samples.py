"""Files made on the spot."""

import io
import struct
import zipfile
from pathlib import Path

import pytest
from convener.services.readers.formats import parse
from convener.state.errors import InputError
from pypdf import PdfWriter
from pypdf.annotations import Text
from pypdf.generic import DictionaryObject, NameObject, StreamObject

FONTS = b"""<< /Font <<
/F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>
/Bold << /Type /Font /Subtype /Type1 /BaseFont /Helvetica-Bold >>
/Hebrew << /Type /Font /Subtype /Type1 /BaseFont /Any /FirstChar 97 /Widths [500 500 500]
  /Encoding << /Differences [97 /uni05D0 /uni05D1 /uni05D2] >> >>
/Nameless << /Type /Font /Subtype /Type0 /BaseFont /Any /Encoding /Identity-H /DescendantFonts [<< /Type /Font
  /Subtype /CIDFontType2 /BaseFont /Any /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) >> >>] >>
/Down << /Type /Font /Subtype /Type0 /BaseFont /Ryumin-Light /Encoding /UniJIS-UCS2-V /DescendantFonts [<< /Type /Font
  /Subtype /CIDFontType0 /BaseFont /Ryumin-Light /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) >> >>] >>
>> /ExtGState << /Clear << /ca 0 >> >> >>"""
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


def drawn(pages, password=None, fields=(), comment=None, notes=(), rotation=0):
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
    for note in notes:
        writer.add_annotation(0, parsed(f"<< {note} >>".encode()))
    writer.pages[0].rotate(rotation)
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


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def open_document(kind, body, styles=""):
    names = {
        "office": "office",
        "text": "text",
        "table": "table",
        "style": "style",
        "fo": "xsl-fo-compatible",
    }
    spaces = " ".join(f'xmlns:{a}="urn:oasis:names:tc:opendocument:xmlns:{b}:1.0"' for a, b in names.items())
    content = f"<office:automatic-styles>{styles}</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return zipped({"content.xml": f"<office:document-content {spaces}>{content}</office:document-content>"})


def compound(tree):
    """The container of .doc and .msg, from a dict of small streams and of further dicts."""
    end, entries, small, small_chain = -2, [], b"", []

    def chain(start, count):
        return [*range(start + 1, start + count), end] if count else []

    def add(name, content, kind):
        nonlocal small
        entries.append(
            entry := {"name": name, "kind": kind, "next": -1, "child": -1, "start": end, "size": 0}
        )
        number = len(entries) - 1
        if isinstance(content, bytes):
            count = -(-len(content) // 64)
            entry.update(start=len(small_chain), size=len(content))
            small_chain.extend(chain(len(small_chain), count))
            small += content.ljust(64 * count, b"\0")
        else:
            for key in sorted(content, key=lambda key: (len(key), key.upper()), reverse=True):
                child = add(key, content[key], 2 if isinstance(content[key], bytes) else 1)
                entries[child]["next"], entry["child"] = entry["child"], child
        return number

    def table(numbers):
        return struct.pack(f"<{len(numbers)}i", *numbers) + b"\xff" * (-4 * len(numbers) % 512)

    add("Root Entry", tree, 5)
    entries[0].update(start=1, size=len(small))
    listing = b"".join(
        struct.pack(
            "<64sHBB3i36xiQ", e["name"].encode("utf-16-le"), 2 * len(e["name"]) + 2, e["kind"], 1, -1, e["next"], e["child"], e["start"], e["size"]
        )
        for e in entries
    )  # fmt: skip
    parts = [part + bytes(-len(part) % 512) for part in (small, table(small_chain), listing)]
    sectors, starts = [-3], []
    for part in parts:
        starts.append(len(sectors))
        sectors += chain(len(sectors), len(part) // 512)
    head = struct.pack(
        "<16x5H10x8i", 62, 3, 0xFFFE, 9, 6, 1, starts[2], 0, 4096, starts[1], len(parts[1]) // 512, end, 0
    )
    return (
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + head + bytes(4)).ljust(512, b"\xff")
        + table(sectors)
        + b"".join(parts)
    )


def doc(runs, paragraphs=()):
    """Word 97, from each run's text and the bytes of its properties, and those of each paragraph."""
    text, head, page = "".join(words for words, _ in runs).encode(), bytearray(1024), bytearray(512)
    edges = [1024 + sum(len(words) for words, _ in runs[:n]) for n in range(len(runs) + 1)]
    struct.pack_into(f"<{len(edges)}I", page, 0, *edges)
    for n, (_, properties) in enumerate(runs):
        page[4 * len(edges) + n] = (place := 128 + 16 * n) // 2
        page[place : place + 1 + len(properties)] = bytes([len(properties)]) + properties
    page[511] = len(runs)
    tables = struct.pack("<3I", edges[0], edges[-1], 3) + struct.pack(
        "<B3IHIH", 2, 16, 0, len(text), 0, 2048 | 1 << 30, 0
    )
    ends = [1024, *(1025 + at for at, letter in enumerate(text) if letter in b"\r\a")][: len(paragraphs) + 1]
    second = bytearray(struct.pack(f"<{len(ends)}I", *ends).ljust(511, b"\0") + bytes([len(paragraphs)]))
    for n, properties in enumerate(paragraphs):
        second[4 * len(ends) + 13 * n] = (place := 128 + 64 * n) // 2
        odd = bytes(2) + properties + bytes(1 - len(properties) % 2)
        second[place : place + 1 + len(odd)] = bytes([(len(odd) + 1) // 2]) + odd
    tables += struct.pack("<3I", ends[0], ends[-1], 4)
    fields = {
        0: 0xC1A5EC,
        10: 0x200,
        0x20: 14,
        0x3E: 22,
        0x4C: len(text),
        0x98: 0x5D,
        0xFE: 12,
        0x102: 33,
        0x106: 12 * bool(paragraphs),
        0x1A2: 12,
        0x1A6: 21,
    }
    for place, value in fields.items():
        struct.pack_into("<I", head, place, value)
    return compound({"WordDocument": bytes(head + text.ljust(512, b"\0") + page + second), "1Table": tables})


def msg(subject, body, attachments):
    def properties(header, values):
        rows, streams = b"", {}
        for key, value in values.items():
            kind = {int: 3, str: 0x1F, bytes: 0x102}[type(value)]
            if kind != 3:
                streams[f"__substg1.0_{key:04X}{kind:04X}"] = (
                    value.encode("utf-16-le") if kind == 0x1F else value
                )
            rows += struct.pack("<HHIQ", kind, key, 6, value if kind == 3 else len(value))
        return streams | {"__properties_version1.0": bytes(header) + rows}

    tree = properties(32, {0x1A: "IPM.Note", 0x37: subject, 0x1000: body, 0x0C1F: "ada@a.example"})
    tree["__recip_version1.0_#00000000"] = properties(8, {0x3001: "Ben", 0x39FE: "ben@a.example", 0x0C15: 2})
    for n, (name, data) in enumerate(attachments.items()):
        tree[f"__attach_version1.0_#{n:08X}"] = properties(8, {0x3705: 1, 0x3707: name, 0x3701: data})
    return compound(tree)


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


def documents_of(name, data, warn=pytest.fail):
    """Parsed in this process, where a test can change the limits."""
    reading = parse(name, data.encode() if isinstance(data, str) else data, True, lambda done, total: None)
    if reading.refusal:
        raise InputError(f"{name}: {reading.refusal}")
    for warning in reading.warnings:
        warn(warning)
    return reading.documents


def text_of(name, data, warn=pytest.fail):
    (document,) = documents_of(name, data, warn)
    return document["text"]


def warned(name, data):
    """A file's text, and its warnings as one."""
    warnings = []
    return text_of(name, data, warnings.append), " ".join(warnings)


def folder(files):
    for name, content in files.items():
        path = Path("docs", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path("docs")
