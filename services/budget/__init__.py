"""What a run may spend, what it has spent, and the journal of its calls."""

from .account import Account
from .budget import NOTHING, Amount, Budget, OutOfBudget
from .journal import Journal, entries
from .prices import FREE, Price

__all__ = ["FREE", "NOTHING", "Account", "Amount", "Budget", "Journal", "OutOfBudget", "Price", "entries"]
