"""Scans and photos."""

import stat
from types import SimpleNamespace

import pytest
from convener.services.readers import forget_scans, load, ocr
from convener.services.readers.layout import Word, scanned_text
from convener.services.readers.source import Source
from convener.services.settings import home
from convener.state.errors import InputError
from PIL import Image, ImageDraw, ImageFont

from samples import at, documents_of, drawn, folder, saved

needs_ocr = pytest.mark.skipif(not ocr.is_installed(), reason="needs the extra ocr")
LINES = ["Harbour Tools Limited", "The total is 184.50 euros"]


def scan(kind, turn=0, lines=LINES):
    image = Image.new("RGB", (420, 400), "white")
    ImageDraw.Draw(image).text((20, 20), "\n".join(lines), "black", ImageFont.load_default(28), spacing=14)
    return saved(lambda file: image.rotate(turn, expand=True).save(file, kind))


@needs_ocr
@pytest.mark.parametrize("turn", [90, 180])
def test_a_turned_photo_is_read(turn):
    warnings = []
    assert documents_of("a.jpg", scan("JPEG", turn), warnings.append) == [
        {"name": "a.jpg", "text": "\n".join(LINES), "ocr": True}
    ]
    assert "read by OCR" in warnings[0]


@needs_ocr
def test_a_scan_is_read_once_kept_private_and_forgotten(monkeypatch):
    monkeypatch.setattr(ocr, "LONGEST_SIDE", 800)
    pages = documents_of("a.pdf", data := scan("PDF"), id)
    assert pages == [{"name": "a.pdf", "text": "\n".join(LINES), "page": 1, "ocr": True}]
    monkeypatch.setattr(ocr, "_engine", None)
    assert documents_of("a.pdf", data, id) == pages
    (kept,) = (home() / "ocr").glob("*.txt")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (kept.parent, kept)] == [0o700, 0o600]
    forget_scans([{"text": "Another page", "ocr": True}])
    assert kept.exists()
    forget_scans(pages)
    assert not kept.exists()


@needs_ocr
def test_a_scanned_password_is_neither_given_nor_kept():
    docs = folder({"door.png": scan("PNG", lines=[LINES[0], "Password: 48291047"])})
    (page,) = load([docs], id, id)
    assert LINES[0] in page["text"] and "48291047" not in page["text"]
    assert not [*(home() / "ocr").glob("*.txt")]


@needs_ocr
def test_a_page_in_an_unknown_script_is_not_read():
    """Pillow's font draws a box for each of these letters, of which the model can make nothing."""
    image = Image.new("RGB", (520, 500), "white")
    lines = "임대차 계약서 제3조 보증금\n보증금은 5,000원으로 하며 지급한다\n임차인은 건물을 빌려줄 수 없다"
    ImageDraw.Draw(image).text((20, 20), lines, "black", ImageFont.load_default(28), spacing=14)
    with pytest.raises(InputError, match="script that OCR does not know"):
        documents_of("a.png", saved(lambda file: image.save(file, "PNG")))


@needs_ocr
@pytest.mark.parametrize(
    ("good", "last", "read"),
    [
        (4, ("", 0), ["A line that is sure"] * 4 + ["[illegible]"]),
        (9, (",00,0000", 0.99), ["A line that is sure"] * 9 + ["[illegible]"]),
        (9, ("A line that is faint", 0.8), ["A line that is sure"] * 9 + ["A line that is faint"]),
        (0, ("faRRT 3Fae faRRRfRR", 0.85), []),
        (0, ("Ngưi thuê phi trå tin mi tháng", 0.98), []),
    ],
)
def test_lines_that_the_model_doubts_are_marked_and_said(monkeypatch, good, last, read):
    import numpy as np

    texts, scores = zip(*[("A line that is sure", 0.99)] * good, last, strict=True)
    boxes = [np.array([[0, y], [400, y], [400, y + 20], [0, y + 20]]) for y in range(0, 22 * len(texts), 22)]
    steps = SimpleNamespace(boxes=boxes), None, SimpleNamespace(txts=texts, scores=scores), None
    monkeypatch.setattr(ocr._engine(), "run_ocr_steps", lambda *_: steps)
    source = Source("a.png", b"", id)
    assert ocr.image_text(Image.new("RGB", (64, 64)), source, lambda: None).splitlines() == read
    assert ("does not know" in str(source.left_out)) == ("faint" not in last[0])


def test_without_the_extra_the_message_gives_its_command(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    for name, data in {
        "a.png": scan("PNG"),
        "a.pdf": scan("PDF"),
        "b.pdf": drawn([at(9, 9, "abcd", font="Nameless")]),
    }.items():
        with pytest.raises(InputError, match=f'^{name}: .* needs the extra "ocr". Install it: .*pip install'):
            documents_of(name, data)


def test_columns_that_run_around_a_picture_are_read_in_order():
    widths = [300, 300, 300, 170, 170, 170, 300, 300]
    left = [Word(f"left {n}", 0, width, -14 * n, 10 - 14 * n) for n, width in enumerate(widths)]
    right = [Word(f"right {n}", 620 - width, 620, -14 * n, 10 - 14 * n) for n, width in enumerate(widths)]
    title = Word("Title", 200, 400, 60, 80)
    assert scanned_text([*right, title, *left]).split("\n") == [word.text for word in [title, *left, *right]]


def test_a_slides_own_text_over_a_picture_is_kept(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: True)
    monkeypatch.setattr(ocr, "image_text", lambda *_: "Plan 2O25")
    backdrop = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID c0> EI Q "
    pages = documents_of("a.pdf", drawn([backdrop + at(50, 700, "Plan 2025")]), id)
    assert pages == [{"name": "a.pdf", "text": "Plan 2025", "page": 1}]
