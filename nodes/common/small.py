"""What every graph does differently for a small model."""

from collections.abc import Callable
from typing import Any, TypeVar

from .calls import Calls
from .step import Step

C = TypeVar("C", bound=Calls[Any])


def by_model(capable: type[C], small: type[C]) -> Callable[[str, Any, Step], C]:
    """The function that gives a role's calls, as its model can make them."""
    return lambda role, state, step: (small if step.model(role).chat.small else capable)(state, step, role)


class SmallModel(Calls[Any]):
    has_built_in_tools = False
    judges_claims = False
    reworks_answers = False

    def room_for(self, words: float) -> int:
        return int(words * (1.7 if self.state.subject.isascii() and not self.language.chosen else 3.5)) + 12

    @property
    def variables(self) -> dict[str, Any]:
        """It keeps to a language only when that is named."""
        if (name := self.language.name) in (None, "English"):
            return super().variables
        return super().variables | {"language": name, "in_language": f" Write in {name}."}
