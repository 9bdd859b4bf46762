"""Files that were dropped on the page, as text, until a run takes them."""

import secrets
import threading
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from ...services.readers import WHY, has_secret_name, is_hidden, is_listed, read_data
from ...state import limits
from ...state.errors import InputError
from .forms import Folder, WithFiles

KEPT = 3 * limits.DOCUMENT_TEXT + limits.TABLE_TEXT  # characters; past that, the oldest files are forgotten
SECRET = "it looks like a key or a secret, which a model should not get."
IGNORED = "a .gitignore lists it. To have it read, add it by itself."


@dataclass
class Upload:
    name: str
    documents: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_out: list[dict[str, str]] = field(default_factory=list)  # the file itself, or its attachments
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def characters(self) -> int:
        return sum(len(document.get("text", "")) for document in self.documents)

    def leave_out(self, name: str, why: str) -> None:
        self.left_out.append({"name": name, "why": SECRET if why == WHY else why})


class Uploads:
    def __init__(self) -> None:
        self._kept: dict[str, Upload] = {}
        self._characters = 0
        self._lock = threading.Lock()

    def read(self, name: str, data: bytes) -> dict[str, Any]:
        upload = Upload(name)
        try:
            upload.documents = read_data(name, data, upload.warnings.append, leave_out=upload.leave_out)
        except InputError:
            if not upload.left_out:
                raise
        return self.keep(upload)

    def keep(self, upload: Upload) -> dict[str, Any]:
        """Returns what the page shows of it."""
        with self._lock:
            self._kept[upload.id] = upload
            self._characters += upload.characters
            while self._characters > KEPT:
                self._characters -= self._kept.pop(next(iter(self._kept))).characters
        return {
            "id": upload.id,
            "name": upload.name,
            "characters": upload.characters,
            "documents": [*dict.fromkeys(document["name"] for document in upload.documents)],
            "warnings": upload.warnings,
            "why": None if upload.documents else upload.left_out[0]["why"],
        }

    def get(self, form: WithFiles) -> tuple[dict[str, Any], list[str]]:
        """The input's fields for the form's files, and the warnings about them."""
        uploads = [upload for upload_id in form.files if (upload := self._kept.get(upload_id))]
        if len(uploads) < len(form.files):
            problem = "The app no longer holds these files. Remove them, and add them again."
            raise InputError(problem, "documents")
        fields = {
            "documents": [document for each in uploads for document in each.documents],
            "left_out": [*form.left_out, *(omission for each in uploads for omission in each.left_out)],
        }
        warnings = [warning for each in uploads for warning in each.warnings]
        return {name: value for name, value in fields.items() if value}, warnings


def sift(folder: Folder) -> dict[str, Any]:
    """Which of a folder's paths to send, and which to name as left out, by the rules of `--docs`."""
    from pathspec import GitIgnoreSpec

    rules = {}
    for file, text in folder.ignores.items():
        try:
            rules[PurePosixPath(file).parent] = GitIgnoreSpec.from_lines(text.splitlines())
        except ValueError as error:  # to go on without the rules would send what they keep private
            raise InputError(f"{file} cannot be used ({error}). Mend it, or add single files.") from None

    wanted, left_out = [], {}
    for given in folder.paths:
        path = PurePosixPath(given)
        if any(map(is_hidden, path.parents[:-2])):  # the folder that was chosen may itself be hidden
            continue
        if ignored := [parent for parent in path.parents if is_listed(parent, rules, is_folder=True)]:
            left_out[str(ignored[-1])] = IGNORED
        elif has_secret_name(given):
            left_out[given] = SECRET
        elif is_hidden(path):
            continue
        elif is_listed(path, rules, is_folder=False):
            left_out[given] = IGNORED
        else:
            wanted.append(given)
    return {"wanted": wanted, "left_out": left_out}
