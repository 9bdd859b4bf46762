"""Scans and photos, read on this machine. What was read is kept, by the picture's content."""

import hashlib
import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...state import limits
from ...state.errors import InputError
from .source import Part, Source

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 2400  # pixels; A4 at 200 to the inch
SURE, LEGIBLE = 0.9, 0.8  # of the model's confidence in a page

Phrase = tuple[Any, str, float]  # four corners, the text and the confidence


def is_installed() -> bool:
    return bool(find_spec("rapidocr") and find_spec("onnxruntime"))


def missing(what: str) -> InputError:
    from .. import extras

    return extras.missing("ocr", what)


def read(source: Source) -> Iterator[Part]:
    from PIL import Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None  # checked below, with a message of our own
    file = Image.open(BytesIO(source.data))
    if not is_installed():
        raise missing(f"{source.name}: reading a picture")
    total = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
    for number in range(1, total + 1):
        file.seek(number - 1)
        if file.width * file.height > limits.PIXELS:
            raise InputError(f"{source.name}: it has over {limits.PIXELS:,} pixels. Save it smaller.")
        image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I;16"):
            image = image.point(lambda value: value / 256)
        image = image.convert("RGBA")
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
        text = image_text(image, source, lambda done=number - 1: source.progress(done, total))
        yield Part(text, number if total > 1 else None, ocr=True)
        source.progress(number, total)


def image_text(image: "Image", source: Source, waiting: Callable[[], None]) -> str:
    from filelock import FileLock, Timeout

    folder = _cache()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = folder / f"{hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()}.txt"
    while not file.exists():
        waiting()
        # One page at a time, as the model takes every core and a gigabyte.
        with suppress(Timeout), FileLock(folder / "lock", timeout=5):
            waiting()
            draft = folder / "draft.txt"
            draft.touch(mode=0o600)
            draft.write_bytes(_text(_upright(image, waiting)).encode())
            draft.replace(file)
    if not (text := file.read_bytes().decode()):
        source.left_out.add("pictures in which OCR found no text that it knows")
    return text


def forget_scans(documents: Iterable[Mapping[str, Any]]) -> None:
    """Removes what the cache holds of these documents."""
    if texts := [document["text"] for document in documents if document.get("ocr")]:
        for file in _cache().glob("*.txt"):
            with suppress(FileNotFoundError):
                kept = file.read_bytes().decode()
                if any(text.startswith(kept) for text in texts):
                    file.unlink()


def _cache() -> Path:
    from ..settings import home

    return home() / "ocr"


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Its own search for lines that are upside down turns many that are not.
    settings = {"use_cls": False, "text_score": 0, "max_side_len": LONGEST_SIDE, "log_level": "critical"}
    return RapidOCR(params={f"Global.{name}": value for name, value in settings.items()})


def _upright(image: "Image", waiting: Callable[[], None]) -> list[Phrase]:
    """The boxes of the turn of the page that reads best."""
    best, best_score = [], LEGIBLE
    turns = [0, 180]
    while turns and best_score < SURE:
        waiting()
        turn = turns.pop(0)
        found = _engine()(image.rotate(turn, expand=True))
        boxes = (
            list(zip(found.boxes, found.txts, found.scores, strict=True))
            if getattr(found, "txts", None)
            else []
        )
        if not boxes:
            break
        tall = sum(math.dist(c[0], c[3]) > 1.5 * math.dist(c[0], c[1]) for c, _, _ in boxes)
        if not turn and tall > len(boxes) / 2:
            turns = [90, 270]
            continue
        widths = [math.dist(corners[0], corners[1]) for corners, _, _ in boxes]
        if (score := statistics.fmean([sure for _, _, sure in boxes], widths)) > best_score:
            best, best_score = boxes, score
    return [box for box in best if box[2] >= 0.5 and box[1].strip()]


def _text(boxes: list[Phrase]) -> str:
    from .layout import Word, scanned_text

    if not boxes:
        return ""
    longest = sorted((c[1] - c[0] for c, _, _ in boxes), key=lambda side: -side[0])[: len(boxes) // 3 + 1]
    slope = statistics.median(down / across for across, down in longest)  # no page lies straight
    words = []
    for corners, text, _ in boxes:
        x, y = map(float, corners.mean(axis=0))
        x, y = x + slope * y, slope * x - y
        half, margin = math.dist(corners[0], corners[1]) / 2, math.dist(corners[0], corners[3]) / 4
        words.append(
            Word(text.strip(), x - half + margin, x + half - margin, y - 1.4 * margin, y + 1.4 * margin)
        )
    return scanned_text(words)
