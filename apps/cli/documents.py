"""Files as the models get them: for a run, and for `read` and `search`."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...runs import Options, Request
from ...services.readers import load
from ...services.settings import public_url
from ...services.text import safe
from ...state.errors import InputError
from ...state.events import Emit
from ..views import wording
from .terminal import Terminal

if TYPE_CHECKING:
    from ...runs.saved import Saved


def add_documents(request: Request, paths: Sequence[Path], critique: Path | None, emit: Emit) -> None:
    if critique and critique.is_dir():
        raise InputError(
            f"--critique {critique} is a folder. Name one file, and give the others with --docs."
        )
    if critique and not critique.exists():
        raise InputError(f"{critique}: no such file. Check --critique.")
    paths, left_out = [*filter(None, [critique]), *paths], []
    request.paths = {str(path.absolute()): time.time() for path in paths}
    added = load(paths, emit, request.warnings.append, leave_out=lambda *why: left_out.append(why))
    if left_out:
        request.input["left_out"] = [{"name": name, "why": why} for name, why in left_out]
    given = request.input.setdefault("documents", [])
    for name in {each["name"] for each in given} & {each["name"] for each in added}:
        raise InputError(f'--file already holds a document called "{name}". Rename one of the two.')
    given += added
    if critique:
        first = request.input["under_review"] = added[0]["name"]
        if len({each["name"] for each in added if each["name"].startswith(f"{critique.name}, sheet ")}) > 1:
            request.warnings.append(f"{first} is under review. The other sheets are read as evidence.")


def changes(saved: "Saved", again: Sequence[Path]) -> list[str]:
    """A warning about the run's files that no longer hold what it read, unless they are being given `again`."""
    texts: dict[str, list[str]] = {}
    for entry in saved.state.library:
        texts.setdefault(entry["name"].partition(", sheet ")[0], []).append(entry["text"])
    changed = []
    for path, when in saved.run.paths.items():
        if Path(path) not in [each.absolute() for each in again]:
            files = {name: Path(path, name) for name in texts} | {Path(path).name: Path(path)}
            newer = (name for name in texts if files[name].is_file() and files[name].stat().st_ctime > when)
            changed += [name for name in newer if _texts_of(files[name]) != texts[name]]
    cure = "The run goes on with the text that it read. To add the new one, give it with --docs."
    return [f"Changed since the run read it: {wording.names(changed)}. {cure}"] if changed else []


def _texts_of(file: Path) -> list[str]:
    try:
        return [entry["text"] for entry in load([file], lambda event: None, lambda warning: None)]
    except InputError:
        return []


def read(paths: Sequence[Path]) -> None:
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Check the path.")
    with Terminal(stderr=True) as view:
        documents = load(paths, view.show, view.warn)
    from ...services.retrieval import Library

    for excerpt in Library(documents).whole():
        print(safe(str(excerpt)))


def search(queries: Sequence[str], paths: Sequence[Path], options: Options, as_json: bool) -> None:
    if not all(map(str.strip, queries)):
        raise InputError("A query is empty. Give it in words.")
    settings = options.settings()
    with Terminal(stderr=True) as view:
        documents = load(paths, view.show, view.warn)
        if settings.embeddings != "local":
            server = public_url(settings.base_url or "")
            view.say(f"Passages are embedded by {settings.embeddings}, at {server}.", "dim")
        from ...nodes.common.evidence import BEST, FITS
        from ...services.budget import Account
        from ...services.retrieval import Embedder, Index, Library, Search
        from ...state.run import Setup

        library, searcher = Library(documents), Search(Embedder(settings), Index(lambda: None))
        account, run = Account(view.show), Setup(run="search", key="search")
        found = [searcher.best([library], query, account, run, BEST) for query in queries]
        if sum(library.sizes.values()) <= FITS:
            view.say("These documents are short, so a model with room for them gets them whole.", "dim")
    if as_json:
        lists = [[{**each.source, "text": each.text} for each in passages] for passages in found]
        print(wording.json_text([{"query": q, "passages": p} for q, p in zip(queries, lists, strict=True)]))
        return
    for query, passages in zip(queries, found, strict=True):
        parts = [f"Query: {query}", *([*map(str, passages)] or ["No passage was found."])]
        print(safe("\n\n".join(parts)), end="\n\n")
