"""Hidden, white and raised text in .doc and .rtf.

anydoc reports none of these, but it does report italic and bold, for which we have no use. So those are
taken out of the file. Then hidden or deleted text is made italic, raised text bold, and white text both.
"""

import re
import struct
from io import BytesIO

from olefile import OleFileIO

from .source import Source
from .word_xml import Prepared

RTF_TOKEN = re.compile(rb"\\(?:(v|deleted|cf|super|nosupersub|sub|plain|i|b)(?![a-z])(\d*) ?|[\\{}])|[{}]")
# A property in a .doc is two bytes and a value, whose length they give. A shadow changes nothing for us.
BOLD, ITALIC, SHADOW, HIDDEN, DELETED = b"\x35\x08", b"\x36\x08", b"\x39\x08", b"\x3c\x08", b"\x00\x08"
SWAPS = {
    BOLD: SHADOW,
    ITALIC: SHADOW,
    HIDDEN: ITALIC,
    DELETED: ITALIC,
    b"\x48\x2a\x01": BOLD + b"\x01",  # raised
    b"\x70\x68\xff\xff\xff\x00": ITALIC + b"\x01" + BOLD + b"\x01",  # white
}
IN_A_STYLE = re.compile(rb"[\x35\x36\x3c]\x08(?=[\x00\x01\x80\x81])|\x48\x2a\x01")
VALUE_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # 0 where the value's first byte says


def rtf(source: Source) -> Prepared:
    colours = b"".join(re.findall(rb"\\colortbl([^}]*)", source.data)[:1]).split(b";")
    whites = {b"%d" % at for at, colour in enumerate(colours) if len(re.findall(rb"\D2[45]\d", colour)) == 3}
    groups: list[dict[bytes, bool]] = [{}]

    def swap(token: re.Match[bytes]) -> bytes:
        word, value, state = token[1], token[2], groups[-1]
        if not word:
            if token[0] == b"{":
                groups.append(dict(state))
            elif token[0] == b"}" and groups[1:]:
                groups.pop()
            return token[0]
        if word == b"plain":
            state.clear()
            return token[0]
        if word in (b"super", b"sub", b"nosupersub"):
            state[b"super"] = word == b"super"
        else:
            state[word] = value in whites if word == b"cf" else value != b"0"
        if state.get(b"v") or state.get(b"deleted"):
            return b"\\i1\\b0 "
        is_white = state.get(b"cf", False)
        return b"\\i%d\\b%d " % (is_white, is_white or state.get(b"super", False))

    for what, word in {
        "page headers and footers": rb"\\(header|footer)[lrf]?\b",
        "comments": rb"\\annotation",
    }.items():
        source.left_out.update([what] * bool(re.search(word, source.data)))
    return Prepared(RTF_TOKEN.sub(swap, source.data), "rtf")


def doc(source: Source) -> Prepared:
    """The offsets are those of the File Information Block in [MS-DOC]."""
    ole = OleFileIO(file := BytesIO(source.data), write_mode=True)
    text = bytearray(ole.openstream("WordDocument").read())
    version, flags = struct.unpack_from("<2xH6xH", text)
    if version < 0xC0 or flags & 0x100:  # from before Word 97, or encrypted: anydoc says so
        return Prepared(source.data, "doc")
    name = "1Table" if flags & 0x200 else "0Table"
    tables = bytearray(ole.openstream(name).read())

    start, size = struct.unpack_from("<II", text, 0xA2)  # the styles
    tables[start : start + size] = IN_A_STYLE.sub(
        lambda found: SWAPS[found[0]], bytes(tables[start : start + size])
    )
    start, size = struct.unpack_from("<II", text, 0xFA)  # the list of the pages that hold runs' properties
    count = (size - 4) // 8
    for page in (512 * number for number in struct.unpack_from(f"<{count}I", tables, start + 4 * count + 4)):
        runs = text[page + 511]
        for place in set(text[page + 4 * runs + 4 : page + 5 * runs + 4]) - {0}:
            _swap(text, page + 2 * place)
    for what, place in {"page headers and footers": 0x54, "comments": 0x5C, "text boxes": 0x64}.items():
        source.left_out.update([what] * (struct.unpack_from("<I", text, place)[0] > 0))
    ole.write_stream("WordDocument", bytes(text))
    ole.write_stream(name, bytes(tables))
    return Prepared(file.getvalue(), "doc")


def _swap(text: bytearray, start: int) -> None:
    at, end = start + 1, start + 1 + text[start]
    while at + 2 < end:
        size = 2 + (VALUE_BYTES[text[at + 1] >> 5] or 1 + text[at + 2])
        found = bytes(text[at : at + size])
        new = SWAPS.get(found) or SWAPS.get(found[:2], b"")
        text[at : at + len(new)] = new
        at += size
