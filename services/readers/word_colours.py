"""Text of a .doc that has the colour of what is behind it. The offsets and codes are those of [MS-DOC]."""

import re
import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .source import Source, is_white

Properties = dict[int, bytes]
Stream = bytes | bytearray

STYLES, RUNS, PARAGRAPHS, PIECES = 0xA2, 0xFA, 0x102, 0x1A2  # where the file says that each list lies
VALUE_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # 0 where the value's first byte says
COLOUR, HIGHLIGHT, RUN_STYLE, RUN_SHADE, PARAGRAPH_SHADE = 0x6870, 0x2A0C, 0x4A30, 0xCA71, 0xC64D
IN_TABLE, DEPTH, ROW_END, INNER_CELL_END, INNER_ROW_END = 0x2416, 0x6649, 0x2417, 0x244B, 0x244C
CELLS, TABLE_STYLE, ELSEWHERE = 0xD608, 0x563A, (0x6646, 0x646B)
CELL_SHADES = (0xD612, 0xD616, 0xD60C)  # for 22 cells each
OLD_COLOUR, OLD_SHADES = 0x2A42, {0x4866: RUN_SHADE, 0x442D: PARAGRAPH_SHADE, 0xD609: CELL_SHADES[0]}
# Word 97's colours, after the automatic one, as red, green and blue.
PALETTE = bytes.fromhex(
    "000000ff 00000000 0000ff00 00ffff00 00ff0000 ff00ff00 ff000000 ffff0000 ffffff00"
    "00008000 00808000 00800000 80008000 80000000 80800000 80808000 c0c0c000"
)
GREY = "pattern"  # on which any colour shows


@dataclass
class Paragraph:
    spans: list[tuple[int, int, int]] = field(default_factory=list)  # from, to, and the bytes of a letter
    style: Properties = field(default_factory=dict)
    behind: list[str | None] = field(default_factory=list)  # the nearest first
    is_in_styled_table: bool = False


def blends(colour: str | None, behind: Iterable[str | None]) -> bool:
    shade = next(filter(None, behind), "ffffff")
    return colour == shade or (is_white(colour) and is_white(shade))


def erase_unseen(text: bytearray, tables: bytes, data: bytes, source: Source) -> None:
    """Its letters become optional hyphens, which anydoc drops. One run may cross cells of several shades."""
    styles = _styles(_listed(text, tables, STYLES))
    edges, runs = _formats(text, tables, RUNS)
    looks = [_properties(run, data) for run in runs]
    for paragraph in _paragraphs(text, tables, data, styles):
        for start, end, width in paragraph.spans:
            for n in range(
                max(bisect_right(edges, start) - 1, 0), min(bisect_right(edges, end - 1), len(looks))
            ):
                own = looks[n]
                look = paragraph.style | styles.get(_number(own.get(RUN_STYLE, b"\xff\xff")), {}) | own
                marker = _colour(_old_colour(_number(look.get(HIGHLIGHT))))
                behind = [marker, _shade(look.get(RUN_SHADE, b"")), *paragraph.behind]
                if not blends(_colour(look.get(COLOUR, b"")), behind):
                    continue
                if not _erase(text, range(max(start, edges[n]), min(end, edges[n + 1]), width)):
                    continue
                if paragraph.is_in_styled_table and not any(behind):
                    source.left_out.add("white text in a table whose style may or may not shade it")
                else:
                    source.hidden.add("hidden text")


def _erase(text: bytearray, places: range) -> bool:
    """Whether there was anything to read. Marks of cells, fields and the like stay."""
    letters = {at: _number(text[at : at + places.step]) for at in places}
    if has_text := any(letter > 32 for letter in letters.values()):
        for at in (at for at, letter in letters.items() if letter >= 30):
            text[at : at + places.step] = b"\x1f\0"[: places.step]
    return has_text


def _paragraphs(
    text: bytearray, tables: bytes, data: bytes, styles: dict[int, Properties]
) -> list[Paragraph]:
    """A row's shades are properties of the mark that ends it."""
    edges, formats = _formats(text, tables, PARAGRAPHS)
    found, rows = [Paragraph()], defaultdict[int, list[list[Paragraph]]](lambda: [[]])
    for start, end, width, last in _spans(text, tables):
        (paragraph := found[-1]).spans.append((start, end, width))
        if last not in "\r\x07":
            continue
        found.append(Paragraph())
        stored = b"".join(formats[(n := bisect_right(edges, end - 1)) - 1 : n])
        own = _properties(stored[2:], data)
        paragraph.style = styles.get(_number(stored[:2]), {})
        paragraph.behind.append(_shade((paragraph.style | own).get(PARAGRAPH_SHADE, b"")))
        depth = min(_number(own.get(DEPTH) or own.get(IN_TABLE)), 64)
        if _number(own.get(ROW_END)) or _number(own.get(INNER_ROW_END)):
            shades = b"".join(own.get(code, b"").ljust(220, b"\xff") for code in CELL_SHADES)
            for n, cell in enumerate(rows.pop(depth, [])):
                for each in cell:
                    each.behind.append(_shade(shades[10 * n : 10 * n + 10]))
                    each.is_in_styled_table |= TABLE_STYLE in own
            continue
        for level in range(1, depth + 1):
            rows[level][-1].append(paragraph)
        if last == "\x07" or _number(own.get(INNER_CELL_END)):
            rows[depth].append([])
    return found


def _spans(text: bytearray, tables: bytes) -> Iterator[tuple[int, int, int, str]]:
    """The text in its order, cut after each paragraph and each piece, with each span's last letter."""
    pieces = _listed(text, tables, PIECES)
    while pieces[:1] == b"\x01":
        pieces = pieces[3 + _number(pieces[1:3]) :]
    count = (len(pieces) - 9) // 12
    for n in range(count):
        first, last = struct.unpack_from("<II", pieces, 5 + 4 * n)
        (place,) = struct.unpack_from("<I", pieces, 11 + 4 * count + 8 * n)
        start, width = ((place ^ 1 << 30) // 2, 1) if place >> 30 else (place, 2)
        stored = text[start : start + (last - first) * width]
        letters = "".join(map(chr, stored if width == 1 else memoryview(stored).cast("H")))
        for span in re.finditer("[^\r\x07]+[\r\x07]?|[\r\x07]", letters):
            yield start + span.start() * width, start + span.end() * width, width, span[0][-1]


def pages(text: Stream, tables: Stream, place: int) -> list[int]:
    """Where the pages begin that hold the properties of runs, or of paragraphs."""
    listed = _listed(text, tables, place)
    return [512 * _number(listed[at : at + 4]) for at in range(len(listed) // 2 + 2, len(listed), 4)]


def _formats(text: bytearray, tables: bytes, place: int) -> tuple[list[int], list[bytes]]:
    """Where each run or paragraph begins and the last one ends, and their properties as stored."""
    edges, formats = [], []
    for start in pages(text, tables, place):
        page = bytes(text[start : start + 512])
        count = page[511]
        edges[-1:] = struct.unpack_from(f"<{count + 1}I", page)
        for half in page[4 * count + 4 :: 1 if place == RUNS else 13][:count]:
            at, size = 2 * half + 1, page[2 * half]
            if place == PARAGRAPHS:
                at, size = (at, 2 * size - 1) if size else (at + 1, 2 * page[at])
            formats.append(page[at : at + size] if half else b"")
    return edges, formats


def _styles(sheet: bytes) -> dict[int, Properties]:
    """By their numbers, each with what it inherits."""
    own, bases, at = defaultdict[int, Properties](dict), {}, 2 + _number(sheet[:2])
    for n in range(_number(sheet[2:4])):
        style = sheet[at + 2 : (at := at + 2 + _number(sheet[at : at + 2]))]
        bases[n], kind = divmod(_number(style[2:4]), 16)
        rest = style[_number(sheet[4:6]) :]
        rest = rest[2 * _number(rest[:2]) + 4 :]  # after its name
        for skipped in {1: (2, 0), 2: (0,)}.get(kind, ()):  # a paragraph's style, or a run's
            size = _number(rest[:2])
            own[n] |= _properties(rest[2 + skipped : 2 + size], b"")
            rest = rest[2 + size + size % 2 :]
    for _ in range(4):  # each round doubles the ancestors
        own = {n: own.get(base, {}) | own.get(n, {}) for n, base in bases.items()}
        bases = {n: bases.get(base, base) for n, base in bases.items()}
    return own


def _properties(stored: bytes, data: bytes) -> Properties:
    """Word 97's colours and shades are given in the newer form, where that is missing."""
    found, at = {}, 0
    while at + 2 < len(stored):
        code, at = _number(stored[at : at + 2]), at + 2
        if code == CELLS:
            size, at = _number(stored[at : at + 2]) - 1, at + 2
        elif not (size := VALUE_BYTES[code >> 13]):
            size, at = stored[at], at + 1
        found[code], at = stored[at : at + size], at + size
        if code in ELSEWHERE:
            start = _number(found[code]) + 2
            found |= _properties(data[start : start + _number(data[start - 2 : start])], b"")
    if OLD_COLOUR in found:
        found.setdefault(COLOUR, _old_colour(_number(found[OLD_COLOUR])))
    for old in OLD_SHADES.keys() & found.keys():
        shades = (_number(found[old][at : at + 2]) for at in range(0, len(found[old]), 2))
        parts = (_old_colour(n & 31) + _old_colour(n >> 5 & 31) + bytes([n >> 10, 0]) for n in shades)
        found.setdefault(OLD_SHADES[old], b"".join(parts))
    return found


def _shade(stored: bytes) -> str | None:
    """From a pattern's colour, its background and its kind."""
    kind = _number(stored[8:10])
    if kind == 1:  # solid
        return _colour(stored[:4]) or "000000"
    return GREY if 1 < kind < 63 else _colour(stored[4:8])


def _colour(stored: bytes) -> str | None:
    return stored[:3].hex() if stored[3:] == b"\0" else None


def _old_colour(number: int) -> bytes:
    return PALETTE[4 * number : 4 * number + 4] or PALETTE[:4]


def _listed(text: Stream, tables: Stream, place: int) -> bytes:
    start, size = struct.unpack_from("<II", text, place)
    return bytes(tables[start : start + size])


def _number(stored: Stream | None) -> int:
    return int.from_bytes(stored or b"", "little")
