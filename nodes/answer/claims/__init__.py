"""The answer's claims, checked against their sources."""

from .check import check_claims

__all__ = ["check_claims"]
