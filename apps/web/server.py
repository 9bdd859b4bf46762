"""The server's life: listen on loopback, print the link, and stop the runs at the end."""

import secrets
import socket
import sys
import webbrowser
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager

import uvicorn

from ...runs import Options
from ...services.threads import spawn
from ...state.errors import InputError
from ..hosting import Jobs
from .guard import Guard
from .routes import Routes


def serve(options: Options, port: int, open_browser: bool) -> None:
    with listening(options, port) as (guard, serving):
        print(guard.link(guard.token), flush=True)
        print("Open that link in a browser on this machine. Ctrl-C stops the app.", file=sys.stderr)
        if open_browser:
            spawn(lambda: webbrowser.open(guard.link(guard.ticket())))
        while not wait([serving], 0.5).done:  # on Windows an endless wait ignores Ctrl-C
            pass
        serving.result()


@contextmanager
def listening(options: Options, port: int = 0) -> Iterator[tuple[Guard, Future[None]]]:
    jobs = Jobs(options)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError:
        problem = f"Port {port} is taken, or not allowed. Give another --port, or 0 for any."
        raise InputError(problem) from None
    guard = Guard(Routes(jobs).app(), listener.getsockname()[1], secrets.token_urlsafe(24))
    config = uvicorn.Config(
        guard, log_config=None, access_log=False, lifespan="off", ws="none", proxy_headers=False,
        timeout_graceful_shutdown=1,
    )  # fmt: skip
    server = uvicorn.Server(config)
    serving = spawn(lambda: server.run([listener]))
    try:
        yield guard, serving
    finally:
        jobs.close()
        server.should_exit = True
        wait([serving], 2)
