"""llama.cpp's server, on loopback behind a random key. Each model is started once per process."""

import atexit
import os
import secrets
import threading
from dataclasses import dataclass
from typing import Any

from ....state.errors import InputError, RunError
from ....state.events import Emit
from .fetch import gguf_file

CHAT_CONTEXT = 8192
EMBEDDING_CONTEXT = 512


@dataclass
class Server:
    url: str
    key: str
    handle: Any  # the server stops when this is dropped


_servers: dict[str, Server] = {}
_starting = threading.Lock()
atexit.register(_servers.clear)


def serve(source: str, emit: Emit, *, context: int, embedding: bool = False) -> Server:
    with _starting:
        if source not in _servers:
            _servers[source] = _start(source, emit, context, embedding)
        return _servers[source]


def _start(source: str, emit: Emit, context: int, embedding: bool) -> Server:
    # Where cores are shared, threads that spin for each other as long as usual all but stop.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    try:
        import xllamacpp  # pyright: ignore[reportMissingImports]
    except ImportError as error:
        cure = "Install libgomp (Debian: libgomp1), or set" if "libgomp" in str(error) else "Set"
        raise InputError(
            f"The embedded model cannot run here ({error}). {cure} OPENAI_BASE_URL or OPENAI_API_KEY, "
            "and for tasks or documents CONVENER_EMBEDDINGS."
        ) from error
    llama: Any = xllamacpp
    path, key = gguf_file(source, emit), secrets.token_urlsafe(24)
    params = llama.CommonParams()
    params.model.path = str(path)
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui = params.endpoint_slots = False
    params.verbosity = -1
    params.n_ctx = context
    if hasattr(os, "sched_getaffinity"):  # in a container, llama.cpp would count the host's cores
        threads = min(len(os.sched_getaffinity(0)), 8)
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    # One slot: calls take turns, and each finds the prefix of the one before in the cache.
    params.n_parallel = 1
    if embedding:
        params.embedding = True
        params.n_batch = params.n_ubatch = context
        params.cache_ram_mib = 0
    else:
        params.cache_ram_mib = 1024
        params.default_template_kwargs = {"enable_thinking": "false"}
    try:
        handle = llama.Server(params)
    except RuntimeError as error:  # llama.cpp gives the same words for every cause
        raise RunError(
            f"llama.cpp cannot load {path}: it is damaged, no GGUF file, or too large for this machine's "
            "memory. Delete it to fetch it again, or name another model."
        ) from error
    return Server(f"{handle.listening_address}/v1", key, handle)
