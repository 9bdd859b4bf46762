"""What Word, Excel and PowerPoint files have in common."""

import re
from zipfile import ZipFile

from .source import Source

# By the names of the zip's members.
EXTRAS = {
    "images": r"(^|/)media/(?!media)",
    "videos and sound": r"/media/media",
    "charts": r"^(word|xl)/charts/|/chartEx",
    "diagrams": r"/diagrams/",
    "embedded files": r"/embeddings/(?!Microsoft_Excel)",
    "comments": r"^(xl|ppt)/comments",
}


def note_extras(source: Source, archive: ZipFile) -> None:
    names = [member.filename for member in archive.infolist() if not member.is_dir()]
    source.left_out |= {what for what, place in EXTRAS.items() if any(re.search(place, n) for n in names)}
