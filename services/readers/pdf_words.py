"""The words that a PDF page shows, and its ruled lines.

The page is drawn twice, with and without its text. A letter that changes nothing is not seen, whether it
is white, covered, clipped, in a layer that is off or beyond the page's edge.
"""

import ctypes
import itertools
import math
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium
from pypdfium2 import PdfBitmap, PdfMatrix, PdfPage

from .layout import SLANTED, UNKNOWN, WORD_GAP, Box, Word, turned
from .source import raised, struck

BOLD = re.compile(rb"bold|black|heavy|demi|-medi\b|bx", re.IGNORECASE)
SPACES = [code for code in range(0x3001) if chr(code).isspace()]
LATIN = [*map(ord, string.ascii_letters + string.digits)]
MOST_RULES, MOST_PICTURES = 20_000, 1_000  # more are a drawing


Array = Any

# What a text object's letters share. `turn` counts quarter turns to the left.
RUN = np.dtype(
    [
        ("turn", int),
        ("size", float),
        ("colour", int, 3),
        *((f"is_{n}", bool) for n in ("bold", "inked", "embedded")),
    ]
)


# Fresh memory for each page would take as long as the drawing.
_BITMAPS: list[Any] = [lru_cache(1)(PdfBitmap.new_native) for _ in range(2)]


class Letters(NamedTuple):
    """An array for each property, in the order of drawing."""

    code: Array
    owner: Array  # the number of its text object
    run: Array
    box: Array  # as its font gives it
    ink: Array
    is_spaced: Array  # a space comes before it

    def only(self, which: Array) -> "Letters":
        return Letters(*(each[which] for each in self))


@dataclass
class Page:
    words: list[Word] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    pictures: float = 0  # the share of the page that they cover
    hides_text: bool = False
    lacks_font: bool = False
    has_scanned_text: bool = False  # laid unseen over a scan by some program's OCR


def read_page(page: PdfPage, strikes: list[Box]) -> Page:
    found, texts, pictures = Page(), {}, []
    for item, matrix in _objects(
        page.raw, pdfium.FPDFPage_CountObjects, pdfium.FPDFPage_GetObject, PdfMatrix()
    ):
        kind = pdfium.FPDFPageObj_GetType(item)
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            texts[ctypes.addressof(item.contents)] = len(texts), item
            found.lacks_font |= _is_dropped(item)
        elif kind == pdfium.FPDF_PAGEOBJ_PATH and len(found.rules) < MOST_RULES:
            found.rules += _rules(item, _matrix(item).multiply(matrix))
            pictures.append(_bounds(item, matrix))
        elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            pictures.append(_bounds(item, matrix))
            left, bottom, right, top = pictures[-1]
            found.pictures += (right - left) * (top - bottom) / math.prod(page.get_size())
    letters = _letters(page, texts)
    if not len(letters.code):
        return found
    seen, on_ink = _seen(page, [item for _, item in texts.values()], letters)
    if found.pictures > 0.3 and (~seen & on_ink).sum() > max(0.7 * (~seen).sum(), seen.sum()):
        found.has_scanned_text, seen = True, np.logical_or(seen, on_ink)
    x, y = (letters.box[:, :2] + letters.box[:, 2:]).T / 2
    for left, bottom, right, top in [] if seen.all() else pictures[:MOST_PICTURES]:
        # A line with a shadow or a gradient is saved as a picture, with its text laid over it.
        is_over = (
            (left < x) & (x < right) & (bottom < y) & (y < top) & (top - bottom < 3 * letters.run["size"])
        )
        if on_ink[is_over].sum() > 0.9 * is_over.sum():
            seen = np.logical_or(seen, is_over & ~letters.run["is_inked"])
    found.hides_text = any(map(str.isalnum, map(chr, letters.code[~seen])))
    if seen.any():
        letters = letters.only(seen)
        found.words = _words(letters, _struck([*found.rules, *strikes], letters.box, letters.ink))
    return found


def _objects(parent: Any, count: Any, get: Any, matrix: PdfMatrix) -> Iterator[tuple[Any, PdfMatrix]]:
    for at in range(count(parent)):
        if pdfium.FPDFPageObj_GetType(item := get(parent, at)) == pdfium.FPDF_PAGEOBJ_FORM:
            inner = _matrix(item).multiply(matrix)
            yield from _objects(item, pdfium.FPDFFormObj_CountObjects, pdfium.FPDFFormObj_GetObject, inner)
        else:
            yield item, matrix


def _matrix(item: Any) -> PdfMatrix:
    pdfium.FPDFPageObj_GetMatrix(item, matrix := pdfium.FS_MATRIX())
    return PdfMatrix.from_raw(matrix)


def _bounds(item: Any, matrix: PdfMatrix) -> Box:
    pdfium.FPDFPageObj_GetBounds(item, *(edges := [ctypes.c_float() for _ in range(4)]))
    return matrix.on_rect(*(edge.value for edge in edges))


def _is_dropped(text: Any) -> bool:
    """Vertical text has no width in a font that neither the file nor this machine has, and PDFium skips it."""
    if pdfium.FPDFFont_GetIsEmbedded(pdfium.FPDFTextObj_GetFont(text)):
        return False
    left, bottom, right, top = _bounds(text, PdfMatrix())
    return right - left < 0.01 and top - bottom > 1 and not _matrix(text).b


def _rules(path: Any, matrix: PdfMatrix) -> Iterator[Box]:
    """Its level and upright lines."""
    x, y, last = ctypes.c_float(), ctypes.c_float(), (0.0, 0.0)
    for at in range(min(pdfium.FPDFPath_CountSegments(path), MOST_RULES)):
        pdfium.FPDFPathSegment_GetPoint(segment := pdfium.FPDFPath_GetPathSegment(path, at), x, y)
        point = matrix.on_point(x.value, y.value)
        if pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_LINETO:
            (left, right), (bottom, top) = sorted((last[0], point[0])), sorted((last[1], point[1]))
            if min(right - left, top - bottom) < 1 and max(right - left, top - bottom) > 2:
                yield left, bottom, right, top
        last = point


def _letters(page: PdfPage, texts: dict[int, tuple[int, Any]]) -> Letters:
    text_page = page.get_textpage()
    address, count = ctypes.addressof(text_page.raw.contents), text_page.count_chars()

    def ask(function: Any, kind: Any, which: Array, *into: Array) -> list[Any]:
        """Of many letters. On bare addresses this is several times as fast as through the bindings."""
        shape = ctypes.PYFUNCTYPE(kind, ctypes.c_void_p, ctypes.c_int, *[ctypes.c_void_p] * len(into))
        places = (itertools.count(column.ctypes.data, column.strides[0]) for column in into)
        return list(map(ctypes.cast(function, shape), itertools.repeat(address), which.tolist(), *places))

    code = np.array(ask(pdfium.FPDFText_GetUnicode, ctypes.c_uint, np.arange(count)), int)
    code[code == 2] = ord("-")  # at the end of a line
    is_unnamed = np.array(ask(pdfium.FPDFText_HasUnicodeMapError, ctypes.c_int, np.arange(count)), bool)
    code[is_unnamed | (code < 9) | (code > 0x10FFFF)] = ord(UNKNOWN)
    is_space = np.isin(code, SPACES)
    is_spaced = np.roll(is_space & (code != 10) & (code != 13), 1)
    # PDFium adds spaces of its own, which are right except after East Asian letters.
    doubtful = np.flatnonzero(is_spaced & (np.roll(code, 2) > 0x250))
    is_spaced[doubtful] = np.equal(ask(pdfium.FPDFText_IsGenerated, ctypes.c_int, doubtful - 1), 0)
    kept = np.flatnonzero(~is_space)
    owner = np.array(
        [texts[item][0] for item in ask(pdfium.FPDFText_GetTextObject, ctypes.c_void_p, kept)], int
    )
    kept, owner = kept[order := np.argsort(owner, kind="stable")], owner[order]
    box, ink = np.zeros((len(kept), 4), np.float32), np.zeros((len(kept), 4))
    ask(pdfium.FPDFText_GetLooseCharBox, ctypes.c_int, kept, box)
    ask(pdfium.FPDFText_GetCharBox, ctypes.c_int, kept, *(ink[:, n] for n in (0, 2, 1, 3)))
    numbers, firsts, owner = np.unique(owner, return_index=True, return_inverse=True)
    items = [item for _, item in texts.values()]
    runs = np.array(
        [_run(text_page.raw, at, items[n]) for n, at in zip(numbers, kept[firsts].tolist(), strict=True)], RUN
    )
    box, ink = np.nan_to_num(box[:, [0, 3, 2, 1]].astype(float)), np.nan_to_num(ink)
    letters = Letters(code[kept], owner, runs[owner], box, ink, is_spaced[kept])
    _turn_vertical(letters)
    # PDFium turns some right-to-left text round. Layout does so for all of it, and wants it from the left.
    is_turned = np.isin(owner, owner[(letters.code >= 0x590) & (letters.code < 0x700)])
    spaced = letters._replace(is_spaced=letters.is_spaced & ~is_turned & ~np.roll(is_turned, 1))
    return spaced.only(np.lexsort((-kept * is_turned, box[:, 0] * is_turned, owner)))


def _run(text_page: Any, at: int, item: Any) -> tuple[Any, ...]:
    pdfium.FPDFText_GetMatrix(text_page, at, matrix := pdfium.FS_MATRIX())
    size = pdfium.FPDFText_GetFontSize(text_page, at)
    quarters = math.atan2(size * matrix.b, size * matrix.a) / (math.pi / 2)
    font, name = pdfium.FPDFTextObj_GetFont(item), ctypes.create_string_buffer(128)
    pdfium.FPDFFont_GetBaseFontName(font, name, len(name))
    mode = pdfium.FPDFTextObj_GetTextRenderMode(item)
    red, green, blue, alpha = (ctypes.c_uint(0) for _ in range(4))
    colour = pdfium.FPDFPageObj_GetStrokeColor if mode == 1 else pdfium.FPDFPageObj_GetFillColor
    is_inked = mode != pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
    is_inked &= not colour(item, red, green, blue, alpha) or alpha.value > 8 or mode == 2
    size = abs(size) * math.hypot(matrix.c, matrix.d)
    is_watermark = size > 36 and (alpha.value < 160 or 170 < min(red.value, green.value, blue.value) < 245)
    return (
        SLANTED if is_watermark or abs(quarters - round(quarters)) > 0.1 else round(quarters) % 4,
        size,
        (blue.value, green.value, red.value) if mode != 2 else (-99, 0, 0),  # an outline shows on any ground
        bool(BOLD.search(name.value.rpartition(b"+")[2])) or mode == 2,
        is_inked,
        pdfium.FPDFFont_GetIsEmbedded(font),
    )


def _turn_vertical(letters: Letters) -> None:
    """East Asian letters that follow each other downwards read as a line that is turned to the right."""
    code, owner, run, box, *_ = letters
    across, up = np.diff(box[:, :2] + box[:, 2:], axis=0).T / 2 / np.maximum(run["size"][1:], 0.1)
    is_below = (abs(across) < 0.5) & (up < -0.5) & (up > -1.15) & (code[1:] >= 0x3000)
    votes = 1 * is_below - (abs(up) < 0.5) * (abs(across) > 0.5) * (abs(across) < 2)
    sums = sum(np.bincount(each, votes, len(code)) for each in (owner[1:], owner[:-1]))
    run["turn"][(np.asarray(sums)[owner] > 0) & (run["turn"] == 0)] = 3


def _seen(page: PdfPage, items: list[Any], letters: Letters) -> tuple[Array, Array]:
    """Whether each letter shows, and whether something else is drawn where it stands."""
    code, _, run, box, ink, _ = letters
    left, bottom, right, top = page.get_bbox()
    scale: Any = min(1, 3000 / max(page.get_size()))

    def drawn(with_text: bool) -> Array:
        for item in items:
            pdfium.FPDFPageObj_SetIsActive(item, with_text)
        back, maker = -page.get_rotation() % 360, _BITMAPS[with_text]
        return page.render(scale, back, prefer_bgrx=True, bitmap_maker=maker).to_numpy()

    bare, whole = drawn(False), drawn(True)
    height, width = bare.shape[:2]

    def pixels(boxes: Array) -> Array:
        return ((boxes - [left, top] * 2) * ([width / (right - left), height / (bottom - top)] * 2)).T

    def rows(boxes: Array, shares: Array) -> Array:
        _, low, _, high = pixels(boxes)
        return np.clip(high + np.outer(shares, low - high), 0, height - 1).astype(int)

    def any_in(mask: Array, boxes: Array) -> Array:
        marks, found = np.flatnonzero(mask), np.zeros(len(boxes), bool)
        for shares in ([0.5], np.linspace(0, 1, 64)):  # the middle row settles most
            start, _, end, _ = np.clip(pixels(boxes[~found]), 0, width)
            lines = rows(boxes[~found], shares) * width
            first, last = (marks.searchsorted(lines + x.astype(int)) for x in (start, np.ceil(end)))
            found[~found] = (first < last).any(axis=0)
        return found

    # A letter's tail may peep out under a cover, so its middle decides. A dot is easily missed, and gets a margin.
    is_letter = np.isin(code, LATIN) & (run["turn"] == 0) & (run["size"] > 6)
    inset = np.where(is_letter, 0.3 * (ink[:, 3] - ink[:, 1]), -0.5)
    core = ink + np.outer(inset, [0, 1, 0, -1]) + np.outer(~is_letter, [-0.5, 0, 0.5, 0])
    changes = any_in(whole.view(np.uint32) != bare.view(np.uint32), core)
    start, low, end, high = pixels(box)
    behind = bare[rows(box, [0.25, 0.5, 0.75]), np.clip((start + end) / 2, 0, width - 1).astype(int), :3]
    # A font that the file lacks may be missing on this machine too.
    is_undrawn = (~run["is_embedded"] & (code > 0xFF)) | (ink[:, 2] - ink[:, 0] < 0.01)
    seen = (changes | is_undrawn) & run["is_inked"] & (abs(behind - run["colour"]) > 15).any(axis=(0, 2))
    seen &= (end > 0) & (start < width) & (low > 0) & (high < height)
    seen &= np.maximum(run["size"], box[:, 3] - box[:, 1]) > 2
    if seen.all():
        return seen, seen
    edges = abs(np.diff(bare[..., 1].astype(np.int16), prepend=bare[:, :1, 1])) > 16
    return seen, any_in(edges, box + np.outer(run["size"] / 2, [-1, 0, 1, 0]))


def _struck(rules: list[Box], loose: Any, tight: Any) -> Any:
    """A line strikes letters if it runs through their middles and ends with them, as a table's line does not."""
    out = np.zeros(len(loose), bool)
    for rule in rules:
        a, b = (0, 1) if rule[2] - rule[0] > rule[3] - rule[1] else (1, 0)
        level = (rule[b] + rule[b + 2]) / 2
        near = np.flatnonzero((loose[:, b] < level) & (level < loose[:, b + 2]))
        middles = (loose[near, a] + loose[near, a + 2]) / 2
        if not len(near := near[(rule[a] < middles) & (middles < rule[a + 2])]):
            continue
        low, high = tight[near, b], tight[near, b + 2]
        through = np.abs(level - (low + high) / 2) < 0.35 * (high - low)
        covered = (loose[near, a + 2] - loose[near, a]).sum()
        if through.mean() > 0.55 and covered > 0.6 * (rule[a + 2] - rule[a]):
            out[near] = True
    return out


def _words(letters: Letters, is_struck: Array) -> list[Word]:
    code, owner, run, box, _, is_spaced = letters
    turn = run["turn"]
    for quarters in (1, 2, 3):
        box[turn == quarters] = np.transpose(turned(box[turn == quarters].T, quarters))
    start, low, end, high = box.T
    size = np.where(run["size"] > (high - low) / 3, run["size"], high - low)

    def last(values: Array) -> Array:
        return np.roll(values, 1)

    middle, step, rise = (low + high) / 2, start - last(start), low - last(low)
    gap = np.maximum(start - last(end), last(start) - end)
    widest = np.where((code >= 0x600) & (code < 0x700), 0.24, WORD_GAP)  # Arabic boxes may lack their margins
    is_near = (gap < widest * last(size)) & (abs(middle - last(middle)) < 0.6 * np.maximum(size, last(size)))
    goes_on = (
        np.where(turn == SLANTED, np.hypot(step, rise) < 1.5 * size, is_near)
        & (turn == last(turn))
        & ~is_spaced
    )
    goes_on &= (step > -size / 2) | (turn == SLANTED)
    goes_on[0] = False
    texts = list(map(chr, code.tolist()))
    for at in np.flatnonzero(is_struck):
        texts[at] = struck(texts[at])
    for at in np.flatnonzero(goes_on & (size < 0.85 * last(size)) & (rise > 0.2 * last(size))):
        texts[at] = raised(texts[at])
    is_twin = (code == last(code)) & (owner != last(owner)) & (abs(step) + abs(rise) < 0.3 * (end - start))
    for at in np.flatnonzero(goes_on & is_twin):  # bold is often faked by drawing a letter twice
        texts[at] = ""
    firsts = np.flatnonzero(~goes_on)
    spans = itertools.pairwise([*firsts.tolist(), len(texts)])
    spelled = ("".join(texts[a:b]) for a, b in spans)
    edges = np.minimum.reduceat(start, firsts), np.maximum.reduceat(end, firsts)
    looks = (each[firsts] for each in (middle - size / 2, middle + size / 2, turn, run["is_bold"]))
    return list(map(Word, spelled, *(each.tolist() for each in (*edges, *looks))))
