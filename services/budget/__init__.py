"""What a run may spend, what it has spent, the journal of its calls, and the operator's ledger."""

from .account import Account
from .budget import NOTHING, Amount, Budget, OutOfBudget
from .journal import Journal, entries
from .ledger import Book, Ledger, Quota, Tab
from .prices import FREE, Price

__all__ = [
    "FREE", "NOTHING", "Account", "Amount", "Book", "Budget", "Journal", "Ledger", "OutOfBudget", "Price", "Quota",
    "Tab", "entries",
]  # fmt: skip
