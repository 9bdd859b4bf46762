"""How a run of a .docx looks, and whether it can be seen."""

from functools import cache

from .office import Element, attribute, is_on, tag_of
from .source import is_white


class Looks:
    """A run's properties: its own, then its style's, then its paragraph's style's."""

    def __init__(self, styles: Element, document: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in styles.iterchildren("{*}style")}
        self._chain = cache(self._based_on)
        self._is_tinted = not is_white(attribute(document.find("{*}background"), "color", "ffffff"))
        self._has_backdrop = bool(document.xpath("//*[@behindDoc='1']"))

    def _based_on(self, name: str) -> list[Element]:
        chain = []
        while (style := self._styles.get(name)) is not None and style not in chain:
            chain.append(style)
            name = attribute(style.find("{*}basedOn"), "val")
        return chain

    def _styled(self, element: Element, path: str) -> list[Element]:
        return [] if element is None else [element, *self._chain(attribute(element.find(path), "val"))]

    def properties(self, run: Element) -> dict[str, Element]:
        paragraph = next(run.iterancestors("{*}p"), None)
        chain = [*self._styled(run, "{*}rPr/{*}rStyle"), *self._styled(paragraph, "{*}pPr/{*}pStyle")]
        found = (each for owner in chain[::-1] for group in owner.iterchildren("{*}rPr") for each in group)
        return {tag_of(each): each for each in found}

    def hide(self, run: Element, look: dict[str, Element]) -> bool:
        if is_on(look.get("vanish")) or attribute(look.get("sz"), "val") in ("1", "2", "3"):
            return True
        if (colour := attribute(look.get("color"), "val", "auto")) == "auto":
            return False
        return (behind := self._behind(run, look)) == colour or (is_white(colour) and is_white(behind))

    def _behind(self, run: Element, look: dict[str, Element]) -> str:
        """The colour behind a run, or "" if it is not known."""
        if attribute(look.get("highlight"), "val", "none") != "none":
            return {"black": "000000", "white": "FFFFFF"}.get(attribute(look["highlight"], "val"), "")
        shades = [look.get("shd")]
        is_unknown = self._is_tinted or self._has_backdrop
        for outer in run.iterancestors("{*}p", "{*}tc", "{*}tbl", "{*}txbxContent"):
            own, *styles = self._styled(
                outer, "*/{*}tblStyle" if outer.tag.endswith("}tbl") else "{*}pPr/{*}pStyle"
            )
            shades += [each.find("*/{*}shd") for each in (own, *styles)]
            is_banded = any(style.find("{*}tblStylePr") is not None for style in styles)
            is_unknown |= is_banded or outer.tag.endswith("}txbxContent")
        for shade in shades:
            if attribute(shade, "val", "clear") not in ("clear", "nil"):  # a pattern
                return ""
            if (fill := attribute(shade, "fill", "auto")) != "auto":
                return fill
        return "" if is_unknown else "FFFFFF"
