"""The entry point: settings from .env, errors as one line, and the exit status."""

import gc
import logging
import os
import re
import signal
import sys
import unicodedata
from io import StringIO
from itertools import takewhile
from pathlib import Path

from ...services.environment import with_dotenv
from ...state.errors import InputError, describe


def main() -> None:
    _put_off_collecting()
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace", **({} if stream.isatty() else {"encoding": "utf-8"}))
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell starts a background job with SIGINT ignored
        signal.signal(stop, signal.default_int_handler)
    logging.getLogger("convener").addHandler(logging.NullHandler())  # the views show the same
    status = run(sys.argv[1:])
    if status == 130 or "xllamacpp" in sys.modules:  # neither a blocked call nor llama.cpp is waited for
        for stream in (sys.stdout, sys.stderr):
            if not stream.closed:  # the MCP server closes its own
                stream.flush()
        os._exit(status)
    sys.exit(status)


def run(arguments: list[str]) -> int:
    try:
        from .commands import app

        _refuse_false_hyphens(arguments)
        with with_dotenv(_dotenv(), lambda text: print(f"Warning: {text}", file=sys.stderr)):
            return app(arguments or ["--help"], prog_name="convener", standalone_mode=False) or 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if os.environ.get("CONVENER_DEBUG"):
            raise
        from ...services.text import safe

        if explain := getattr(error, "format_message", None):  # a usage error of Typer's
            error = InputError(f"{explain()} --help shows the usage.")
        print(" ".join(safe(describe(error)).splitlines()), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1


def _put_off_collecting() -> None:
    """The imports make some 400,000 objects and no garbage, and looking for it takes a fifth of the start."""
    gc.set_threshold(600_000)
    gc.callbacks.append(lambda phase, info: gc.set_threshold(100_000))  # from the first collection on


def _refuse_false_hyphens(arguments: list[str]) -> None:
    """A flag that was pasted from a document would pass for the topic, and start a paid run."""
    for argument in takewhile("--".__ne__, arguments):
        if (name := argument.partition("=")[0]).isascii():
            continue
        from ...state.fields import DASHES

        if re.fullmatch(f"[{DASHES}-]+[a-z][a-z{DASHES}-]*", name):
            odd = next(character for character in name if character in DASHES)
            meant = re.sub(f"[{DASHES}-]+", "-", name).lstrip("-")
            raise InputError(
                f'"{name}" holds U+{ord(odd):04X} ({unicodedata.name(odd).lower()}) in place of "-". '
                f"Type it as {'--' if len(meant) > 1 else '-'}{meant}"
            )


def _dotenv() -> dict[str, str | None]:
    if not Path(".env").is_file():
        return {}
    from dotenv import dotenv_values

    from ...services.readers import read_text

    text = read_text(Path(".env"), 10**6, lambda warning: None)
    return dotenv_values(stream=StringIO(text), interpolate=False)  # which would fill in the shell's secrets
