"""Files as the models get them: for a run, and for `read` and `search`."""

from collections.abc import Sequence
from pathlib import Path

from ...runs import Options, Request
from ...services.readers import load
from ...services.settings import public_url
from ...state.errors import InputError
from ...state.events import Emit
from ..views import wording
from .terminal import Terminal


def add_documents(request: Request, paths: Sequence[Path], critique: Path | None, emit: Emit) -> None:
    if critique and critique.is_dir():
        raise InputError(
            f"--critique {critique} is a folder. Name one file, and give the others with --docs."
        )
    if critique and not critique.exists():
        raise InputError(f"{critique}: no such file. Check --critique.")
    added = load([*filter(None, [critique]), *paths], emit, request.warnings.append)
    given = request.input.setdefault("documents", [])
    for name in {each["name"] for each in given} & {each["name"] for each in added}:
        raise InputError(f'--file already holds a document called "{name}". Rename one of the two.')
    given += added
    if critique:
        first = request.input["under_review"] = added[0]["name"]
        if len({each["name"] for each in added if each["name"].startswith(f"{critique.name}, sheet ")}) > 1:
            request.warnings.append(f"{first} is under review. The other sheets are read as evidence.")


def read(paths: Sequence[Path]) -> None:
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Check the path.")
    with Terminal(stderr=True) as view:
        documents = load(paths, view.show, view.warn)
    from ...services.retrieval import Library

    for excerpt in Library(documents).whole():
        print(wording.safe(str(excerpt)))


def search(queries: Sequence[str], paths: Sequence[Path], options: Options, as_json: bool) -> None:
    if not all(map(str.strip, queries)):
        raise InputError("A query is empty. Give it in words.")
    settings = options.settings()
    with Terminal(stderr=True) as view:
        documents = load(paths, view.show, view.warn)
        if settings.embeddings != "local":
            view.say(
                f"Passages are embedded by {settings.embeddings}, at {public_url(settings.base_url or '')}.",
                "dim",
            )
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
        print(wording.safe("\n\n".join(parts)), end="\n\n")
