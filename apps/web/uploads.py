"""Files that were dropped on the page, as text, until a run takes them."""

import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ...services.readers import read_data
from ...state import limits
from ...state.errors import InputError

KEPT = 3 * limits.DOCUMENT_TEXT + limits.TABLE_TEXT  # characters; past that, the oldest files are forgotten


@dataclass
class Upload:
    name: str
    documents: list[dict[str, Any]]
    warnings: list[str]
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def characters(self) -> int:
        return sum(len(document.get("text", "")) for document in self.documents)


class Uploads:
    def __init__(self) -> None:
        self._kept: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def read(self, name: str, data: bytes) -> dict[str, Any]:
        warnings: list[str] = []
        return self.keep(Upload(name, read_data(name, data, warnings.append), warnings))

    def keep(self, upload: Upload) -> dict[str, Any]:
        """Returns what the page shows of it."""
        with self._lock:
            self._kept[upload.id] = upload
            while sum(each.characters for each in self._kept.values()) > KEPT:
                del self._kept[next(iter(self._kept))]
        return {
            "id": upload.id,
            "name": upload.name,
            "characters": upload.characters,
            "documents": [*dict.fromkeys(document["name"] for document in upload.documents)],
            "warnings": upload.warnings,
        }

    def get(self, ids: Sequence[str]) -> tuple[list[dict[str, Any]], list[str]]:
        """The documents, and the warnings about them."""
        uploads = [upload for upload_id in ids if (upload := self._kept.get(upload_id))]
        if len(uploads) < len(ids):
            raise InputError(
                "documents: the app no longer holds these files. Remove them, and add them again."
            )
        return [d for each in uploads for d in each.documents], [w for each in uploads for w in each.warnings]
