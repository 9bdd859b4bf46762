"""What to say when an optional part of the package is not installed."""

import re
import sys
from importlib.metadata import distribution

from ..state.errors import InputError


def missing(extra: str, what: str) -> InputError:
    """Names the extra's own requirements, which install the same however this package was installed.

    Its own name is never given to an installer: on an index, that name may be a stranger's.
    """
    package = distribution("convener")
    marked = (line.partition(";") for line in package.requires or [])
    needed = [name.strip() for name, _, marker in marked if f'extra == "{extra}"' in marker]
    if (package.read_text("INSTALLER") or "").strip() == "uv":  # its environments have no pip
        command = ["uv", "pip", "install", "--python", sys.executable, *needed]
    else:
        command = [sys.executable, "-m", "pip", "install", *needed]
    return InputError(f'{what} needs the extra "{extra}". Install it: {" ".join(map(_quoted, command))}')


def _quoted(word: str) -> str:
    """In double quotes, which the shells of Windows take too."""
    return word if re.fullmatch(r"[\w./\\:-]+", word) else f'"{word}"'
