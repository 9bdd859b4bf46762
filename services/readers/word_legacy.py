"""Hidden, white and raised text in .doc and .rtf.

anydoc reports none of these, but it does report italic and bold, for which we have no use. So those are
taken out of the file. Then text that cannot be seen is made italic, and raised text bold.
"""

import re
import struct
from collections import deque
from io import BytesIO

from olefile import OleFileIO

from .source import Source
from .word_colours import GREY, RUNS, VALUE_BYTES, blends, erase_unseen, pages
from .word_xml import Prepared

RTF_TOKEN = re.compile(
    rb"\\(?:(v|deleted|cf|super|nosupersub|sub|plain|i|b|highlight|chcbpat|cb|cbpat|shading|pard|intbl|itap|cell|nestcell)"
    rb"(?![a-z])(\d*) ?|[\\{}])|[{}]"
)
RTF_ROW = re.compile(
    rb"\\(?:(trowd|trcbpat|clcbpat|clcfpat|clshdng|cellx|(?:nest)?(?:cell|row))(?![a-z])(\d*)|\\)"
)
OF_A_PARAGRAPH = (b"cbpat", b"shading", b"intbl", b"itap")
# A property in a .doc is two bytes and a value, whose length they give. A shadow changes nothing for us.
BOLD, ITALIC, SHADOW, HIDDEN, DELETED = b"\x35\x08", b"\x36\x08", b"\x39\x08", b"\x3c\x08", b"\x00\x08"
SWAPS = {
    BOLD: SHADOW,
    ITALIC: SHADOW,
    HIDDEN: ITALIC,
    DELETED: ITALIC,
    b"\x48\x2a\x01": BOLD + b"\x01",  # raised
}
IN_A_STYLE = re.compile(rb"[\x35\x36\x3c]\x08(?=[\x00\x01\x80\x81])|\x48\x2a\x01")


def rtf(source: Source) -> Prepared:
    colours = _colours(source.data)
    cells = _cell_shades(source.data, colours)
    groups: list[dict[bytes, int]] = [{}]

    def marks(state: dict[bytes, int]) -> int:
        """1 for italic, and 2 for bold."""
        depth = state.get(b"itap", state.get(b"intbl", 0))
        behind = [colours.get(state.get(word, -1)) for word in (b"highlight", b"chcbpat", b"cb", b"cbpat")]
        behind.append(GREY if state.get(b"shading") else None)
        behind += [cells[kind][0] for kind in (b"cell", b"nestcell")[:depth][::-1] if cells[kind]]
        is_unseen = blends(colours.get(state.get(b"cf", -1)), behind)
        return 1 if is_unseen or state.get(b"v") or state.get(b"deleted") else 2 * state.get(b"super", 0)

    def swap(token: re.Match[bytes]) -> bytes:
        word, state, kept = token[1], groups[-1], token[0]
        if kept == b"{":
            groups.append(dict(state))
        elif kept == b"}" and groups[1:]:
            groups.pop()
            state = groups[-1]
        elif word in (b"plain", b"pard"):
            for key in [
                key for key in state if key != b"marks" and (key in OF_A_PARAGRAPH) == (word == b"pard")
            ]:
                del state[key]
        elif word in cells:
            if cells[word]:
                cells[word].popleft()
        elif word in (b"super", b"sub", b"nosupersub"):
            state[b"super"], kept = word == b"super", b""
        elif word:
            state[word] = int(token[2][:9] or 1)
            kept = kept if word in OF_A_PARAGRAPH else b""
        now, before = marks(state), state.get(b"marks", 0)
        state[b"marks"] = now
        # anydoc may also take italic and bold from the paragraph's style.
        return kept + b"\\i%d\\b%d " % (now & 1, now >> 1) if word or now != before else kept

    for what, word in {
        "page headers and footers": rb"\\(header|footer)[lrf]?\b",
        "comments": rb"\\annotation",
    }.items():
        source.left_out.update([what] * bool(re.search(word, source.data)))
    return Prepared(RTF_TOKEN.sub(swap, source.data), "rtf")


def _colours(data: bytes) -> dict[int, str]:
    """By their numbers. The automatic colour has none."""
    entries = b"".join(re.findall(rb"\\colortbl([^}]*)", data)[:1]).split(b";")
    parts = (re.findall(rb"\\(?:red|green|blue)(\d{1,3})", entry) for entry in entries)
    return {at: "".join(f"{int(part):02x}" for part in rgb) for at, rgb in enumerate(parts) if rgb}


def _cell_shades(data: bytes, colours: dict[int, str]) -> dict[bytes, deque[str | None]]:
    """Of each cell in turn, by the word that ends it. A row may be defined before its cells, or after."""
    shades: dict[bytes, deque[str | None]] = {b"cell": deque(), b"nestcell": deque()}
    waiting, look = dict.fromkeys(shades, 0), dict[bytes, int]()
    row: list[str | None] = []
    outer = row
    for word, value in RTF_ROW.findall(data):
        if word == b"trowd":
            row, look = [], {}
            outer = outer if waiting[b"nestcell"] else row
        elif word == b"cellx":
            back = colours.get(look.get(b"clcbpat", look.get(b"trcbpat", -1)))
            fore = colours.get(look.get(b"clcfpat", -1), "000000")
            row.append({0: back, 10_000: fore}.get(look.get(b"clshdng", 0), GREY))
            look = {b"trcbpat": look.get(b"trcbpat", -1)}
        elif word in waiting:
            waiting[word] += 1
        elif word in (b"row", b"nestrow"):
            kind, defined = (b"cell", outer) if word == b"row" else (b"nestcell", row)
            shades[kind] += (defined + [None] * waiting[kind])[: waiting[kind]]
            waiting[kind] = 0
        else:
            look[word] = int(value[:9] or 0)
    return shades


def doc(source: Source) -> Prepared:
    """The offsets are those of the File Information Block in [MS-DOC]."""
    ole = OleFileIO(file := BytesIO(source.data), write_mode=True)
    text = bytearray(ole.openstream("WordDocument").read())
    version, flags = struct.unpack_from("<2xH6xH", text)
    if version < 0xC0 or flags & 0x100:  # from before Word 97, or encrypted: anydoc says so
        return Prepared(source.data, "doc")
    name = "1Table" if flags & 0x200 else "0Table"
    tables = bytearray(ole.openstream(name).read())
    erase_unseen(text, bytes(tables), ole.openstream("Data").read() if ole.exists("Data") else b"", source)

    start, size = struct.unpack_from("<II", text, 0xA2)  # the styles
    tables[start : start + size] = IN_A_STYLE.sub(
        lambda found: SWAPS[found[0]], bytes(tables[start : start + size])
    )
    for page in pages(text, tables, RUNS):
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
