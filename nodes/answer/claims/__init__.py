"""The answer's claims, checked against their sources."""

from .check import Check

__all__ = ["Check"]
