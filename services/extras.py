"""What to say when an optional part of the package is not installed."""

import re
import sys
from importlib.metadata import requires
from importlib.util import find_spec

from ..state.errors import InputError


def missing(extra: str, what: str) -> InputError:
    """Names the extra's own requirements, which install the same however this package was installed.

    Its own name is never given to an installer: on an index, that name may be a stranger's.
    """
    marked = (line.partition(";") for line in requires("convener") or [])
    needed = [name.strip() for name, _, marker in marked if f'extra == "{extra}"' in marker]
    if find_spec("pip"):
        command = [sys.executable, "-m", "pip", "install", *needed]
    else:  # an environment that uv made
        command = ["uv", "pip", "install", "--python", sys.executable, *needed]
    return InputError(f'{what} needs the extra "{extra}". Install it: {" ".join(map(_quoted, command))}')


def _quoted(word: str) -> str:
    """In double quotes, which the shells of Windows take too."""
    return word if re.fullmatch(r"[\w./\\:-]+", word) else f'"{word}"'
