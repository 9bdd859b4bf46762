"""How every graph ends: the answer is written, checked and finished."""

from .checking import check
from .finishing import finish
from .forecast import SEARCH_BYTES, ending, with_tools
from .writing import write

__all__ = ["SEARCH_BYTES", "check", "ending", "finish", "with_tools", "write"]
