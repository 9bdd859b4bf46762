"""Scans and photos, read on this machine. What was read is kept, by the picture's content."""

import hashlib
import math
import re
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
CERTAIN, SURE, LEGIBLE = 0.95, 0.9, 0.75  # of the model's confidence
ILLEGIBLE = "[illegible]"
WHY = "too blurred, or in a script that OCR does not know, such as Korean"
# The model knows only some letters of Vietnamese and Greek, and drops the others with confidence.
HALF_KNOWN = re.compile("[ươƯƠ]|[α-ω]{3}")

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
            draft.write_bytes(_text(_legible(_upright(image, waiting))).encode())
            draft.replace(file)
    if not (text := file.read_bytes().decode()):
        source.left_out.add("pictures in which OCR found no text")
    elif text == ILLEGIBLE:
        source.left_out.add(f"scanned pages that are {WHY}")
        return ""
    elif ILLEGIBLE in text:
        source.left_out.add(f"lines marked {ILLEGIBLE}, which are {WHY}")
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
    best, best_score = [], -1.0
    turns = [0, 180]
    while turns and best_score < SURE:
        waiting()
        turn = turns.pop(0)
        if not (boxes := _phrases(image.rotate(turn, expand=True))):
            break
        tall = sum(math.dist(c[0], c[3]) > 1.5 * math.dist(c[0], c[1]) for c, _, _ in boxes)
        if not turn and tall > len(boxes) / 2:
            turns = [90, 270]
        elif (score := _mean(boxes, float)) > best_score:
            best, best_score = boxes, score
    return best


def _phrases(image: "Image") -> list[Phrase]:
    """To call the engine itself would drop, unsaid, each line of which it can read nothing."""
    engine = _engine()
    found, _, read, _ = engine.run_ocr_steps(*engine.preprocess_img(engine.load_img(image)))
    if not read.txts:
        return []
    # Its confidence is in the letters that it gives, however few they are for so long a line.
    return [
        (corners, text, 0 if _length(corners) > 1.5 * len(text) + 2 or HALF_KNOWN.search(text) else sure)
        for corners, text, sure in zip(found.boxes, read.txts, read.scores, strict=True)
    ]


def _length(corners: Any) -> float:
    """Of a line, in its own heights."""
    return math.dist(corners[0], corners[1]) / max(math.dist(corners[0], corners[3]), 1)


def _mean(boxes: list[Phrase], of: Callable[[float], float]) -> float:
    return statistics.fmean([of(sure) for _, _, sure in boxes], [_length(c) for c, _, _ in boxes])


def _legible(boxes: list[Phrase]) -> list[Phrase]:
    """Where much of a page is in doubt, so is each line that is less than certain. A speck is no line."""
    boxes = [box for box in boxes if _length(box[0]) > 2.5 or (box[2] >= 0.5 and box[1].strip())]
    if not boxes or _mean(boxes, float) >= SURE:
        return [
            (c, ILLEGIBLE if sure < LEGIBLE and _length(c) > 2.5 else text, sure) for c, text, sure in boxes
        ]
    if _mean(boxes, lambda sure: sure >= CERTAIN) < 0.5:
        return [(boxes[0][0], ILLEGIBLE, 0)]
    return [(corners, text if sure >= CERTAIN else ILLEGIBLE, sure) for corners, text, sure in boxes]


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
