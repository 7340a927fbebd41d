"""The prose of an HTML document that has no boilerplate, such as a filing or a feed's summary."""

import re
from typing import Any

BLOCKS = frozenset(
    {"p", "div", "li", "tr", "td", "th", "table", "pre", "blockquote", "center", "hr", "dt", "dd"}
    | {f"h{level}" for level in range(1, 7)}
)
UNSEEN = frozenset({"head", "title", "script", "style", "noscript", "ix:header"})
HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
NUMBER = re.compile(r"[\s$€£¥(+–—-]*\d[\d,.]*[\s)%]*")
RAISED = re.compile(r"vertical-align\s*:\s*(?:super|top)|\btop\s*:\s*-", re.IGNORECASE)
NOTE_MARK = re.compile(r"[(\[]?\d\d?(?:, ?\d)*[)\]]?")
DECLARATION = re.compile(r"<\?xml[^>]*>")
BREAK = "\0"  # no parsed text holds it
SENTENCE_WORDS = 8


def parse_html(source: str) -> Any:
    from lxml import etree

    # Filings leave hundreds of <font> tags open, and the usual limit on depth would drop the rest in silence.
    parser = etree.HTMLParser(huge_tree=True, remove_comments=True, remove_pis=True, encoding="utf-8")
    root = etree.fromstring(DECLARATION.sub("", source).encode() or b" ", parser)
    return etree.Element("html") if root is None else root


def words_of(element: Any) -> str:
    return " ".join("".join(element.itertext()).split())


def _drop_figures(table: Any) -> None:
    """Empty a table of figures, but for whole sentences such as footnotes. A table that lays out prose is left."""
    rows = [[(cell, words) for cell in row.iter("td", "th") if (words := words_of(cell))] for row in table.iter("tr")]
    # A number in the first cell is a bullet.
    has_figures = [any(NUMBER.fullmatch(words) for _, words in row[1:]) for row in rows]
    for row, is_figures in zip(rows, has_figures, strict=True) if any(has_figures) else ():
        for cell, words in row:
            if is_figures or len(words.split()) < SENTENCE_WORDS or not words.endswith("."):
                cell.clear()


def _is_unseen(element: Any) -> bool:
    """Also true of a footnote's raised number, which would become a digit of the figure before it."""
    style = element.get("style", "")
    if element.tag == "sup" or (element.tag in ("font", "span") and RAISED.search(style)):
        return bool(NOTE_MARK.fullmatch(words_of(element)))
    return element.tag in UNSEEN or bool(HIDDEN.search(style))


def prose(root: Any) -> str:
    """Paragraphs with blank lines between them. The tree loses its tables of figures."""
    from lxml import etree

    for table in list(root.iter("table")):
        if table.find(".//table") is None:
            _drop_figures(table)
    pieces: list[str] = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in BLOCKS:
            pieces.append(BREAK)
        if event == "end":
            pieces.append(element.tail or "")
        elif _is_unseen(element):
            walk.skip_subtree()
        elif element.tag == "br":
            pieces.append(BREAK)
        elif element.text:
            pieces.append(re.sub(r"\n\s*\n", BREAK, element.text) if element.tag == "pre" else element.text)
    paragraphs = (" ".join(paragraph.split()) for paragraph in "".join(pieces).replace("\u200b", "").split(BREAK))
    return "\n\n".join(filter(None, paragraphs))


def with_title(title: str | None, text: str) -> str:
    if not title or text.startswith(title):
        return text
    return f"{title}\n\n{text}" if text.strip() else title
