"""`convener ui`: a page in the browser, over `runs`."""

from .server import serve

__all__ = ["serve"]
