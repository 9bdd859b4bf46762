"""What the requests of both graphs have in common."""

from typing import Any

from ...services.language import Language
from ...services.llm import Prompt, Request, Schema
from .step import Step


class BaseRequests:
    def __init__(self, step: Step, language: Language) -> None:
        self.prompts, self.language = step.services.prompts, language
        self.small = bool(step.services.chat.embedded)

    @property
    def _usual(self) -> dict[str, Any]:
        """The variables that every template gets."""
        in_language = "" if self.language.name == "English" else f" Write in {self.language}."
        return {"small": self.small, "language": self.language, "in_language": in_language}

    def _request(
        self,
        template: str,
        prompt: Prompt,
        words: float,
        schema: Schema | None = None,
        temperature: float = 0.0,
        /,
        **values: Any,
    ) -> Request:
        """`prompt`, and then the instruction that the template makes of `values`."""
        prompt = prompt.then(self.prompts(template, **self._usual | values))
        return Request(template.lstrip("_"), prompt, self.language.tokens(int(words)), temperature, schema)
