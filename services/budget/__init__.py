"""A thread's meter, a step's account on it, and prices."""

from .account import ANSWER_SHARE, Account, Journal
from .lease import LEASE
from .meter import METER, Amount, Meter, OutOfBudget, Quota
from .prices import FREE, Price

__all__ = [
    "ANSWER_SHARE",
    "FREE",
    "LEASE",
    "METER",
    "Account",
    "Amount",
    "Journal",
    "Meter",
    "OutOfBudget",
    "Price",
    "Quota",
]
