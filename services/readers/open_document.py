"""The styles of .odt and .ods files."""

import re
from collections.abc import Callable

from .office import Element, attribute, tag_of
from .source import Source, is_white, raised


class Styles:
    def __init__(self, *roots: Element) -> None:
        self._styles = {
            attribute(style, "name"): style for root in roots[::-1] for style in root.iter("{*}style")
        }
        self._dates = {attribute(style, "name") for root in roots for style in root.iter("{*}date-style")}
        self._looks: dict[str, dict[str, str]] = {"": {}}

    def named(self, name: str) -> dict[str, str]:
        if name not in self._looks:
            self._looks[name] = {}  # a style may be its own parent
            if (style := self._styles.get(name)) is not None:
                own = {key.rpartition("}")[2]: value for part in style for key, value in part.items()}
                own = {key: value for key, value in own.items() if value != "transparent"}
                if number_format := attribute(style, "data-style-name"):
                    own["data-style-name"] = number_format
                self._looks[name] = self.named(attribute(style, "parent-style-name")) | own
        return self._looks[name]

    def of(self, element: Element) -> dict[str, str]:
        return self.named(attribute(element, "style-name"))

    def is_date(self, look: dict[str, str]) -> bool:
        return look.get("data-style-name") in self._dates

    @staticmethod
    def is_struck(look: dict[str, str]) -> bool:
        return look.get("text-line-through-style", "none") != "none"

    @staticmethod
    def is_unseen(look: dict[str, str]) -> bool:
        is_bare = is_white(look.get("background-color", "ffffff")) and look.get("fill", "none") == "none"
        is_tiny = re.fullmatch(r"[01](\.\d+)?pt", look.get("font-size", ""))
        return look.get("display") == "none" or bool(is_tiny) or (is_bare and is_white(look.get("color")))

    def apply(self, root: Element, source: Source, strike: Callable[[str], str] = str) -> None:
        """Empties what is hidden, and marks what is raised."""

        def seen(text: str | None, look: dict[str, str], is_span: bool) -> str | None:
            if text and text.strip() and self.is_unseen(look):
                source.hidden.add("hidden text")
                return None
            if text and re.match(r"super|[1-9]", look.get("text-position", "")):
                text = raised(text)
            return strike(text) if text and is_span and self.is_struck(look) else text

        def visit(element: Element, above: dict[str, str]) -> None:
            look, tag = above | self.of(element), tag_of(element)
            if attribute(element, "display") == "none" or above.get("display") == "none":
                look["display"] = "none"
            if tag in ("s", "tab") and strike is not str:
                element.text = " "
            element.text = seen(element.text, look, tag == "span")
            for child in element.iterchildren("{*}*"):
                visit(child, look)
                child.tail = seen(child.tail, look, tag == "span")

        visit(root, {})
