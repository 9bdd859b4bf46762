"""HTML to Markdown. EPUB and e-mail come through here too."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from ...state import limits
from ..text import one_line
from .files import check_size, decode
from .html_styles import apply_styles
from .numerals import numeral
from .source import Part, Source, raised, spanned, table

NOT_CONTENT = ["head", "script", "style", "template", "rt", "rp", "nav"]
MENU = re.compile(r"menu|nav|breadcrumb|sidebar|header|footer|aside|toolbar", re.IGNORECASE)
NOT_TEXT = {"img": "images", "svg": "images", "canvas": "images", "video": "videos", "audio": "sound"}
NOT_TEXT |= {"math": "equations", "iframe": "frames", "object": "embedded files", "embed": "embedded files"}
DEEPEST = 150  # tags that are never closed nest without end, and Python's stack has one
MOST_CELLS = 2_000_000  # in one table, once its merged cells are spread out


def read(source: Source) -> Iterator[Part]:
    check_size(source.name, len(source.data), limits.MARKUP_BYTES)
    yield Part(markdown(decode(source.data, source.name, source.warn), source))


def markdown(html: str, source: Source, css: str = "") -> str:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        page = BeautifulSoup(html, "lxml")
    title = one_line(page.title.get_text()) if page.title and page.title.find_parent("head") else ""
    css += "".join(tag.get_text() for tag in page.find_all("style") if tag.get("media") != "print")
    has_all_styles = not page.find("link", rel="stylesheet")
    for tag in [*page.find_all(NOT_CONTENT), *page.find_all(role=("navigation", "search", "menu"))]:
        tag.extract()
    apply_styles(page, css, source, has_all_styles)
    for tag in page.find_all(_is_menu):
        tag.extract()
    for tag in page.find_all(list(NOT_TEXT)):
        description = tag.get("alt") or tag.get("alttext")
        if tag.name != "math" or not description:
            source.left_out.add(NOT_TEXT[tag.name])
        tag.replace_with(f" ({tag.name.replace('img', 'image')}: {description}) " if description else "")
    _fill_in(page)
    text = _Converter(
        heading_style="atx",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        # Marks of emphasis inside a sentence would keep a quotation from matching it.
        strip=["a", "b", "strong", "i", "em"],
    ).convert_soup(page)
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.split("\n"))).strip()
    text = re.sub(r"(?<=[^~\s])~~~~(?=[^~\s])", "", text)
    return f"# {title}\n\n{text}" if title and text and not page.h1 else text


def _fill_in(page: BeautifulSoup) -> None:
    """What a browser shows of a form, and of a list in letters or Roman numerals."""
    for tag in page.find_all("input"):
        if (kind := str(tag.get("type", "text")).lower()) in ("checkbox", "radio"):
            tag.replace_with("[x] " if tag.has_attr("checked") else "[ ] ")
        elif kind not in ("hidden", "password", "submit", "button", "reset"):
            tag.replace_with(f" {tag.get('value', '')} ")
    for tag in page.find_all("option", selected=True):
        tag.append(" (selected)")
    for tag in page.find_all("ol", type=list("aAiI")):
        first = int(start) if (start := str(tag.get("start"))).isdecimal() and len(start) < 4 else 1
        for number, item in enumerate(tag.find_all("li", recursive=False), max(1, first)):
            item.insert(0, f"{numeral(number, str(tag['type']))}. ")
        tag.name = "ul"


def _is_menu(tag: Tag) -> bool:
    """Named like one, and nearly all links: a restaurant's menu stays."""
    if tag.name in ("html", "body") or not MENU.search(f"{tag.name} {tag.get('id')} {tag.get('class')}"):
        return False
    if re.fullmatch(r"h\d|t[dhr]", tag.name) or tag.find(["h1", "table"]):
        return False
    linked = [len("".join(link.get_text().split())) for link in tag.find_all(["a", "button", "label"])]
    return len(linked) > 1 and sum(linked) > 0.7 * len("".join(tag.get_text().split()))


class _Converter(MarkdownConverter):
    depth = 0

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        if self.depth > DEEPEST:
            return "\n" + node.get_text("\n") + "\n"
        self.depth += 1
        if node.name == "table":
            text = f"\n\n{self._table(node, parent_tags or set())}\n\n"
        else:
            text = super().process_tag(node, parent_tags)  # pyright: ignore[reportAttributeAccessIssue]
        self.depth -= 1
        return text

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return raised(text)

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text} "

    convert_th = convert_tr = convert_button = convert_option = convert_td

    def _table(self, tag: Tag, parents: set[str]) -> str:
        """markdownify's own tables shift the cells beside a `rowspan`, and break on a table in a cell."""
        own = [part for part in tag.find_all(["tr", "td", "th"]) if part.find_parent("table") is tag]
        rows: list[list[Tag]] = [[]]
        for part in own:
            if part.name == "tr":
                rows.append([])
            else:
                rows[-1].append(part)
        rows = [row for row in rows if row]
        if "_inline" in parents:  # it lies in a cell
            texts = ([one_line(self.process_tag(cell.extract(), parents)) for cell in row] for row in rows)
            text = "; ".join(", ".join(filter(None, row)) for row in texts)
            return f"{tag.get_text(' ')} {text}"
        if (
            max(map(len, rows), default=0) < 2
            or (len(rows) == 1 and (tag.find("table") or len(tag.get_text()) > 300))
            or tag.get("role") == "presentation"
            or (not tag.th and tag.find(["h1", "h2"]) and tag.find("table"))
        ):  # it lays a page out
            for part in [tag, *own]:
                part.name = "div"
            return self.process_tag(tag, parents)
        grid: list[dict[int, str]] = [{} for _ in rows]
        cells = 0
        for at, row in enumerate(rows):
            column = 0
            for cell in row:
                while column in grid[at]:
                    column += 1
                text = one_line(self.process_tag(cell.extract(), parents))
                wide, below = _span(cell, "colspan"), grid[at : at + _span(cell, "rowspan")]
                cells += wide * len(below)
                if max(cells, (column + wide) * len(rows)) > MOST_CELLS:
                    raise ValueError(f"a table has over {MOST_CELLS:,} cells")
                banner = len(row) == 1 and column == 0
                for line in below:
                    line |= dict.fromkeys(range(column, column + wide), "" if banner else spanned(text))
                    line[column] = spanned(text)
                grid[at][column] = text
        tag.name = "div"  # what is left is the caption, and any text that strayed between the cells
        lines = [[line.get(column, "") for column in range(max(line) + 1)] for line in grid]
        return f"{self.process_tag(tag, parents).strip()}\n\n{table(lines)}"


def _span(cell: Tag, name: str) -> int:
    value = str(cell.get(name)).strip()
    return min(max(int(value), 1), 1000) if value.isdecimal() else 1
