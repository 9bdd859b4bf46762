"""Find a model's GGUF file: on disk, from its publisher, or by converting its safetensors once.

A file gets its final name only when it is whole, so an interruption leaves nothing broken.
"""

import contextlib
import json
import logging
import re
import shutil
from collections.abc import Callable
from fnmatch import fnmatch
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from ....state.errors import InputError, RunError
from ....state.events import Emit

SOURCES = [
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "model*.safetensors",
]
FAVOURITE_BUILDS = ["q4_k_m", "q4_0", "q8_0"]


def gguf_file(source: str, emit: Emit) -> Path:
    """`source` is a GGUF file, a folder, or a repository on Hugging Face."""
    path = Path(source).expanduser()
    if path.is_file():
        return path
    if path.is_dir() and (found := _best_build([str(file) for file in path.glob("*.gguf")])):
        return Path(found)
    target = user_cache_path("convener") / "models" / f"{_cache_name(source, path)}.gguf"
    if target.exists():
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(target.with_suffix(".lock"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            emit({"event": "notice", "text": f"Another process is fetching {source}. Waiting for it."})
            lock.acquire()
        try:
            if not target.exists():
                _produce(source, path, target, emit)
        finally:
            lock.release()
    except OSError as error:
        raise RunError(f"Cannot write {source} to {target.parent}: {error}. Make room there.") from error
    return target


def _cache_name(source: str, path: Path) -> str:
    if not path.is_dir():
        return source.replace("/", "--")
    files = [(str(file.resolve()), file.stat().st_mtime_ns) for file in sorted(path.glob("*.safetensors"))]
    return f"{path.resolve().name}-{sha256(repr(files).encode()).hexdigest()[:12]}"


def _best_build(files: list[str]) -> str | None:
    builds = [
        name for name in sorted(files) if name.endswith(".gguf") and not re.search(r"mmproj|-of-\d", name)
    ]
    return next((name for like in [*FAVOURITE_BUILDS, ""] for name in builds if like in name.lower()), None)


def _produce(source: str, path: Path, target: Path, emit: Emit) -> None:
    from .convert import convert

    work = target.with_suffix(".partial")  # kept after an interruption, so that downloads go on from there
    work.mkdir(exist_ok=True)
    found = path if path.is_dir() else _download(source, work, emit)
    if found.is_dir():
        try:
            convert(found, work / "converted", _progress(f"Converting {source}", emit))
        except (FileNotFoundError, KeyError, json.JSONDecodeError) as error:
            raise InputError(f"{source} is not a whole model ({error}). Name a GGUF file instead.") from error
        found = work / "converted"
    found.replace(target)
    shutil.rmtree(work)


def _progress(text: str, emit: Emit) -> Callable[[int, int], None]:
    return lambda done, total: emit({"event": "working", "text": text, "done": done, "total": total})


def _download(repository: str, work: Path, emit: Emit) -> Path:
    """Returns a GGUF file, or a folder to convert."""
    from huggingface_hub import list_repo_files

    from .convert import check

    try:
        files = list_repo_files(repository)
        if build := _best_build(files):
            return _pull(repository, [build], work, emit)
        if published := _published_build(repository, work, emit):
            return published
        wanted = [name for name in files if "/" not in name and any(fnmatch(name, like) for like in SOURCES)]
        config = _get(repository, "config.json", work, lambda received: None)
        check(json.loads(config.read_text("utf-8")), repository)
        _pull(repository, wanted, work, emit, ", to convert into a smaller file")
    except InputError:
        raise
    except Exception as error:  # the hub's client raises from several families
        cause = str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__
        raise RunError(
            f"Cannot download {repository} ({cause}). Check its name, the network and the room in "
            f"{work.parent}, or use --model local:FILE.gguf."
        ) from error
    return work


def _published_build(repository: str, work: Path, emit: Emit) -> Path | None:
    """Publishers keep their GGUF builds under the same name with a suffix, and so do llama.cpp's makers."""
    from huggingface_hub import list_repo_files
    from huggingface_hub.errors import HfHubHTTPError

    for builds in (f"{repository}-GGUF", f"ggml-org/{repository.partition('/')[2]}-GGUF"):
        with contextlib.suppress(HfHubHTTPError):
            if build := _best_build(list_repo_files(builds)):
                return _pull(builds, [build], work, emit)
    return None


def _pull(repository: str, names: list[str], work: Path, emit: Emit, purpose: str = "") -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    sizes = {name: get_hf_file_metadata(hf_hub_url(repository, name)).size or 0 for name in names}
    total, done = sum(sizes.values()), 0
    text = f"Downloading {repository} ({total / 1e9:.1f} GB) from Hugging Face{purpose}. It is kept in {work.parent}."
    emit({"event": "notice", "text": text})
    logging.getLogger("convener").warning(text)  # for a program that does not read the stream
    report = _progress(f"Downloading {repository}", emit)
    for name, size in sizes.items():
        _get(repository, name, work, lambda n, before=done: report(min(before + n, total - 1), total))
        done += size
    report(total, total)
    return work / Path(names[0]).name


def _get(repository: str, name: str, work: Path, received: Callable[[int], None]) -> Path:
    """`hf_hub_download` throws a partial file away, so this uses the request under it, which can go on."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers  # pyright: ignore[reportPrivateImportUsage]
    from tqdm import tqdm

    class Relay(tqdm):  # pyright: ignore[reportMissingTypeArgument]
        """The hub reports progress only to a tqdm bar."""

        def __init__(self, *_: Any, initial: int = 0, total: int | None = None, **__: Any) -> None:
            super().__init__(disable=True, initial=initial, total=total)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            received(int(self.n))

    url, whole = hf_hub_url(repository, name), work / Path(name).name
    file = get_hf_file_metadata(url)
    if whole.exists() and whole.stat().st_size == file.size:
        return whole
    part = work / f"{sha256(f'{name} {file.etag}'.encode()).hexdigest()[:16]}.part"  # of this version alone
    with part.open("ab") as out:
        http_get(
            url,
            out,
            resume_size=out.tell(),
            headers=build_hf_headers(),
            expected_size=file.size,
            tqdm_class=Relay,  # pyright: ignore[reportArgumentType]
        )
    return part.replace(whole)
