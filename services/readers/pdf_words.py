"""The words that a PDF page shows, and its ruled lines.

The page is drawn twice, with and without its text. A letter that changes nothing is not seen, whether it
is white, covered, clipped, in a layer that is off or beyond the page's edge.
"""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix, PdfPage

from .grids import Box, turned
from .layout import SLANTED, UNKNOWN, WORD_GAP, Word
from .source import raised

BOLD = re.compile(rb"bold|black|heavy|demi|-medi\b|bx", re.IGNORECASE)
EAST_ASIAN = re.compile("[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]")
MOST_RULES = 20_000  # more lines than this are a drawing


class Run(NamedTuple):
    """What a text object's letters share."""

    turn: int  # quarter turns to the left
    size: float
    is_bold: bool
    colour: tuple[int, int, int]
    is_inked: bool
    is_drawable: bool  # here, where a font that the file lacks may be missing too


@dataclass
class Page:
    words: list[Word] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    pictures: float = 0  # the share of the page that they cover
    hides_text: bool = False
    has_scanned_text: bool = False  # laid unseen over a scan by some program's OCR


def read_page(page: PdfPage, strikes: list[Box]) -> Page:
    found, texts = Page(), {}
    for item, matrix in _objects(
        page.raw, pdfium.FPDFPage_CountObjects, pdfium.FPDFPage_GetObject, PdfMatrix()
    ):
        kind = pdfium.FPDFPageObj_GetType(item)
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            texts[ctypes.addressof(item.contents)] = len(texts), item
        elif kind == pdfium.FPDF_PAGEOBJ_PATH and len(found.rules) < MOST_RULES:
            found.rules += _rules(item, _matrix(item).multiply(matrix))
        elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = _matrix(item).multiply(matrix).on_rect(0, 0, 1, 1)
            found.pictures += (right - left) * (top - bottom) / math.prod(page.get_size())
    letters, owners, runs, loose, tight = _letters(page, texts)
    if not letters:
        return found
    seen, on_ink = _seen(
        page, [item for _, item in texts.values()], letters, [runs[n] for n in owners], loose, tight
    )
    printed = np.array([not letter.isspace() for letter in letters])
    unseen = printed & ~seen
    if found.pictures > 0.3 and (unseen & on_ink).sum() > max(0.7 * unseen.sum(), (printed & seen).sum()):
        found.has_scanned_text, seen = True, seen | on_ink
    found.hides_text = any(letters[at].isalnum() for at in np.flatnonzero(~seen))
    out = _struck([*found.rules, *strikes], loose[printed], tight[printed])
    is_struck = np.zeros(len(letters), bool)
    is_struck[printed] = out
    rows = zip(letters, owners, loose.tolist(), is_struck.tolist(), (seen | ~printed).tolist(), strict=True)
    found.words = _words((row[:4] for row in rows if row[4]), runs)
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


def _letters(
    page: PdfPage, texts: dict[int, tuple[int, Any]]
) -> tuple[list[str], list[int], dict[int, Run], Any, Any]:
    """In the order of drawing: each letter, its run's number, the box of its font and the box of its ink."""
    text_page = page.get_textpage()
    raw, runs, rows = text_page.raw, {}, []
    loose, left, right, bottom, top = pdfium.FS_RECTF(), *(ctypes.c_double() for _ in range(4))
    for at in range(text_page.count_chars()):
        code = pdfium.FPDFText_GetUnicode(raw, at)
        if code in (10, 13, 32) and pdfium.FPDFText_IsGenerated(raw, at):
            continue
        if not (item := pdfium.FPDFText_GetTextObject(raw, at)):
            continue
        number = texts[ctypes.addressof(item.contents)][0]
        if number not in runs:
            runs[number] = _run(raw, at, item)
        if code == 2 and pdfium.FPDFText_IsHyphen(raw, at):
            code = ord("-")
        elif not 8 < code < 0x110000 or pdfium.FPDFText_HasUnicodeMapError(raw, at):
            code = ord(UNKNOWN)
        pdfium.FPDFText_GetLooseCharBox(raw, at, loose)
        pdfium.FPDFText_GetCharBox(raw, at, left, right, bottom, top)
        boxes = (
            loose.left,
            loose.bottom,
            loose.right,
            loose.top,
            left.value,
            bottom.value,
            right.value,
            top.value,
        )
        rows.append((number, chr(code), boxes))
    rows.sort(key=lambda row: row[0])
    boxes = np.nan_to_num(np.array([row[2] for row in rows]).reshape(-1, 8))
    letters, owners = [row[1] for row in rows], [row[0] for row in rows]
    if EAST_ASIAN.search("".join(letters)):
        _mark_vertical(letters, owners, runs, boxes)
    return letters, owners, runs, boxes[:, :4], boxes[:, 4:]


def _run(text_page: Any, at: int, item: Any) -> Run:
    pdfium.FPDFText_GetMatrix(text_page, at, matrix := pdfium.FS_MATRIX())
    size = pdfium.FPDFText_GetFontSize(text_page, at)
    quarters = math.atan2(size * matrix.b, size * matrix.a) / (math.pi / 2)
    font, name = pdfium.FPDFTextObj_GetFont(item), ctypes.create_string_buffer(128)
    pdfium.FPDFFont_GetBaseFontName(font, name, len(name))
    mode = pdfium.FPDFTextObj_GetTextRenderMode(item)
    red, green, blue, alpha = (ctypes.c_uint(0) for _ in range(4))
    colour = pdfium.FPDFPageObj_GetStrokeColor if mode in (1, 2) else pdfium.FPDFPageObj_GetFillColor
    is_inked = mode != pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
    is_inked &= not colour(item, red, green, blue, alpha) or alpha.value > 8 or mode == 2
    size = abs(size) * math.hypot(matrix.c, matrix.d)
    is_watermark = size > 36 and (alpha.value < 160 or 170 < min(red.value, green.value, blue.value) < 245)
    return Run(
        SLANTED if is_watermark or abs(quarters - round(quarters)) > 0.1 else round(quarters) % 4,
        size,
        bool(BOLD.search(name.value.rpartition(b"+")[2])) or mode == 2,
        (blue.value, green.value, red.value),
        is_inked,
        bool(pdfium.FPDFFont_GetIsEmbedded(font)),
    )


def _mark_vertical(letters: list[str], owners: list[int], runs: dict[int, Run], boxes: Any) -> None:
    """Upright letters that follow each other downwards read as a line that is turned to the right."""
    steps = np.diff((boxes[:, :2] + boxes[:, 2:4]) / 2, axis=0).tolist()
    votes: dict[int, int] = dict.fromkeys(runs, 0)
    for at, (across, up) in enumerate(steps):
        size, pair = runs[owners[at]].size, {owners[at], owners[at + 1]}
        is_below = abs(across) < size / 2 < -up < 1.15 * size and bool(EAST_ASIAN.match(letters[at]))
        for number in pair:
            votes[number] += is_below - (abs(up) < size / 2 < abs(across) < 2 * size)
    runs |= {
        number: run._replace(turn=3) for number, run in runs.items() if votes[number] > 0 and not run.turn
    }


def _seen(
    page: PdfPage, items: list[Any], letters: list[str], runs: list[Run], loose: Any, tight: Any
) -> tuple[Any, Any]:
    """Whether each letter shows, and whether something else is drawn where it stands."""
    left, bottom, right, top = page.get_bbox()
    scale = min(1, 3000 / max(page.get_size()))

    def drawn() -> Any:
        back = -page.get_rotation() % 360
        return page.render(scale, back, prefer_bgrx=True, may_draw_forms=False).to_numpy().copy()  # pyright: ignore

    whole = drawn()
    for item in items:
        pdfium.FPDFPageObj_SetIsActive(item, False)
    bare = drawn()
    for item in items:
        pdfium.FPDFPageObj_SetIsActive(item, True)
    height, width = bare.shape[:2]

    def pixels(boxes: Any) -> Any:
        return (boxes - np.tile([left, top], 2)) * np.tile(
            [width / (right - left), height / (bottom - top)], 2
        )

    def any_in(mask: Any, boxes: Any) -> Any:
        sums = np.zeros((height + 1, width + 1), np.int32)
        np.cumsum(np.cumsum(mask, 1, np.int32), 0, out=sums[1:, 1:])
        x0, y1, x1, y0 = pixels(boxes).T
        x0, x1 = (np.clip(x, 0, width).astype(int) for x in (x0, np.ceil(x1)))
        y0, y1 = (np.clip(y, 0, height).astype(int) for y in (y0, np.ceil(y1)))
        return sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0] > 0

    turn, size, _, colour, is_inked, is_drawable = (np.array(column) for column in zip(*runs, strict=True))
    codes = np.array([ord(letter) for letter in letters])
    # A letter's tail may peep out under a cover, so its middle decides. A dot is easily missed, and gets a margin.
    is_letter = (
        np.array([letter.isalnum() for letter in letters]) & (codes < 0x250) & (turn == 0) & (size > 6)
    )
    margin = np.where(is_letter, (tight[:, 3] - tight[:, 1]) * -0.3, 1)
    boxes = tight + np.stack([-1.0 * ~is_letter, -margin, 1.0 * ~is_letter, margin], axis=1)
    changes = any_in(whole.view(np.uint32)[..., 0] != bare.view(np.uint32)[..., 0], boxes)
    x0, y1, x1, y0 = pixels(loose).T
    is_on_page = (x1 > 0) & (x0 < width) & (y1 > 0) & (y0 < height)
    xs = np.clip((x0 + x1) / 2, 0, width - 1).astype(int)
    behind = np.stack(
        [bare[np.clip(y0 + (y1 - y0) * n, 0, height - 1).astype(int), xs, :3] for n in (0.25, 0.5, 0.75)]
    )
    blends = np.abs(behind - colour).max(axis=(0, 2)) < 16
    is_glyphless = ~is_drawable & (codes > 0xFF) | (tight[:, 2] - tight[:, 0] < 0.01)
    seen = (
        (changes | is_glyphless)
        & is_on_page
        & is_inked
        & ~blends
        & (loose[:, 2:] - loose[:, :2] > 0).any(axis=1)
    )
    seen &= np.maximum(size, (loose[:, 2:] - loose[:, :2]).max(axis=1)) > 2
    if (seen | (codes == 32)).all():
        return seen, seen
    edges = np.abs(np.diff(bare[..., 1].astype(np.int16), axis=1, prepend=bare[:, :1, 1])) > 16
    return seen, any_in(edges, loose + np.outer(size / 2, [-1, 0, 1, 0]))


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


def _words(letters: Iterator[Any], runs: dict[int, Run]) -> list[Word]:
    words: list[Word] = []
    word, last = None, ("", -1, 0.0, 0.0, 0.0)
    for letter, number, box, is_struck in letters:
        if letter.isspace():
            word = None
            continue
        run = runs[number]
        start, low, end, high = turned(box, run.turn) if run.turn > 0 else box
        before, owner, began, base, size = last
        if (
            number != owner
            and letter == before
            and abs(start - began) + abs(low - base) < 0.3 * (end - start)
        ):
            continue  # bold is often faked by drawing a letter twice, a hair apart
        last = letter, number, start, low, run.size
        text = f"~~{letter}~~" if is_struck else letter
        if word and word.turn == run.turn:
            if run.turn == SLANTED:
                is_next = math.hypot(start - began, low - base) < 1.5 * word.size
            else:
                gap = max(start - word.end, word.start - end)
                is_next = (
                    gap < WORD_GAP * word.size and word.low < (low + high) / 2 < word.high + word.size / 4
                )
                is_next &= start > began - word.size / 2 or letter > "\u058f"
            if is_next:
                if run.size < 0.85 * size and low > base + 0.2 * size:
                    text = raised(text)
                if (
                    end < word.start + (end - start) / 2
                ):  # PDFium has already turned right-to-left letters round
                    word.text, word.start = text + word.text, start
                else:
                    word.text += text
                    word.end = max(word.end, end)
                continue
        middle, half = (low + high) / 2, (run.size if run.size > (high - low) / 3 else high - low) / 2
        words.append(word := Word(text, start, end, middle - half, middle + half, run.turn, run.is_bold))
    return words
