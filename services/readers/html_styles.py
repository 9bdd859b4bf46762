"""What a page's CSS hides or strikes out."""

import re
from collections import defaultdict
from contextlib import suppress

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString
from PIL.ImageColor import getrgb
from soupsieve import SelectorSyntaxError

from .source import Source

Style = dict[str, str]

NOT_A_RULE = re.compile(r"/\*.*?\*/|<!--|-->|@[^{};]*(?:;|\{(?:[^{}]++|\{[^{}]*+\})*+\})", re.DOTALL)
FOR_ANY_SCREEN = re.compile(r"@media\s+(?:only\s+)?(?:screen|all)\s*\{")
DECLARATION = re.compile(
    r"(?:^|;)\s*(display|visibility|opacity|color|font-size|text-decoration|background|overflow|position"
    r"|(?:max-)?(?:height|width)|left|top|text-indent)(?:-line|-color|-image)?\s*:\s*([^;!]*[^;!\s])"
)
ZERO = re.compile(r"0*\.?0+[a-z%]*")
TINY = re.compile(r"0*\.?0+[a-z%]*|(?:0?\.\d+|1)p[xt]")
FAR_OUT = re.compile(r"-(?:\d{4,}|\d{3}r?em|999)")
INHERITED = ("visibility", "color", "font-size", "background")


def apply_styles(page: BeautifulSoup, css: str, source: Source, has_all_styles: bool) -> None:
    """Without all of a page's style sheets, the colour behind a text is not known."""
    ruled = _ruled(page, css)
    stack: list[tuple[Tag, Style]] = [(page, {"background": "white" if has_all_styles else ""})]
    while stack:
        tag, above = stack.pop()
        own = _of_attributes(tag) | ruled[id(tag)] | _declared(str(tag.get("style", "")))
        if own.get("background") in ("none", "transparent", "inherit"):
            del own["background"]
        if own.get("position") in ("absolute", "fixed"):  # it may lie over anything
            own.setdefault("background", "")
        style = above | own
        is_gone, is_unseen = _is_gone(own), _is_unseen(style)
        for child in list(tag.children):
            if isinstance(child, Tag) and not is_gone:
                stack.append((child, {name: style[name] for name in INHERITED if name in style}))
            elif (is_gone or is_unseen) and child.get_text().strip():
                source.hidden.add("hidden text")
                child.extract()
            elif is_gone:
                child.extract()
            elif type(child) is NavigableString and "line-through" in style.get("text-decoration", ""):
                child.wrap(page.new_tag("del"))
        if "line-through" in own.get("text-decoration", ""):
            for child in tag.find_all(recursive=False):
                if child.name != "del":
                    ruled[id(child)]["text-decoration"] = "line-through"
        if is_gone and tag.name not in ("html", "body"):
            tag.extract()


def _declared(declarations: str) -> Style:
    return dict(DECLARATION.findall(declarations.lower().strip()))


def _of_attributes(tag: Tag) -> Style:
    style = {"display": "none"} if tag.has_attr("hidden") else {}
    if tag.name == "strike":
        style["text-decoration"] = "line-through"
    for attribute, name in (("color", "color"), ("bgcolor", "background"), ("background", "background")):
        if tag.has_attr(attribute):
            style[name] = str(tag[attribute]).lower()
    return style


def _ruled(page: BeautifulSoup, css: str) -> dict[int, Style]:
    """By each tag's id(). The more specific selector wins, and then the later one."""
    rules = []
    for rule in NOT_A_RULE.sub("", FOR_ANY_SCREEN.sub("", css)).split("}"):
        selectors, _, declarations = rule.partition("{")
        if style := _declared(declarations):
            rules += [(selector.strip(), style) for selector in selectors.split(",")]
    styles: dict[int, Style] = defaultdict(dict)
    names = {name for tag in page.find_all() for name in tag.get_attribute_list("class")} if rules else ()
    for selector, style in sorted(rules, key=lambda rule: (rule[0].count("#"), rule[0].count("."))):
        # A search takes long, and most rules of a site are for its other pages.
        if all(name in names for name in re.findall(r"\.([\w-]+)", selector)):
            with suppress(SelectorSyntaxError, NotImplementedError):  # a browser skips such a rule too
                for tag in page.select(selector):
                    styles[id(tag)] |= style
    return styles


def _is_gone(style: Style) -> bool:
    sizes = (style.get(name, "") for name in ("height", "max-height", "width", "max-width"))
    return (
        style.get("display") == "none"
        or bool(ZERO.fullmatch(style.get("opacity", "")))
        or (style.get("overflow") == "hidden" and any(map(TINY.fullmatch, sizes)))
        or any(FAR_OUT.match(style.get(name, "")) for name in ("left", "top", "text-indent"))
    )


def _is_unseen(style: Style) -> bool:
    """Unlike what is gone, this can be undone by a tag inside."""
    if style.get("visibility") in ("hidden", "collapse") or TINY.fullmatch(style.get("font-size", "")):
        return True
    if re.fullmatch(r"transparent|rgba\(.*,\s*0\)", colour := style.get("color", "")):
        return True
    with suppress(ValueError):  # no colour, or a picture
        return max(abs(a - b) for a, b in zip(getrgb(colour), getrgb(style["background"]), strict=False)) < 16
    return False
