"""A saved news page: its article, and the time that its own metadata gives."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document
from finloom.sources.columns import squeeze
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import checked, checked_text
from finloom.sources.text.content import has_own_encoding, whole_bytes, whole_text
from finloom.sources.text.dating import YEAR, latest, stated_time
from finloom.sources.text.markup import with_title, words_of
from finloom.sources.text.plain import finish
from finloom.sources.text.settings import WORDS

LIMIT = (50, "a web page")
PUBLISHED, MODIFIED = frozenset(WORDS["pages"]["published"]), frozenset(WORDS["pages"]["modified"])
ARTICLE_TYPE = re.compile("Article|Posting|Report|WebPage")
MOST_TIMES = 50


def host_of(url: str | None) -> str | None:
    try:
        return (urlsplit(url or "").hostname or "").removeprefix("www.") or None
    except ValueError:
        return None


def _linked_data(tree: Any) -> Iterator[dict[str, Any]]:
    """JSON-LD about the page itself. What is nested deeper is about videos and other stories."""
    for script in tree.iterfind(".//script[@type='application/ld+json']"):
        try:
            value = json.loads(script.text or "", strict=False)
        except (ValueError, RecursionError):
            continue
        for top in value if isinstance(value, list) else [value]:
            graph = top.get("@graph") if isinstance(top, dict) else None
            for node in [top, *(graph if isinstance(graph, list) else [])]:
                if isinstance(node, dict) and ARTICLE_TYPE.search(str(node.get("@type"))):
                    yield node


def _metadata(tree: Any) -> list[tuple[str, str]]:
    pairs = [
        (name, tag.get("content", ""))
        for tag in tree.iter("meta")
        for attribute in ("property", "name", "itemprop", "http-equiv")
        for name in tag.get(attribute, "").split()
    ]
    pairs += [pair for node in _linked_data(tree) for pair in node.items() if isinstance(pair[1], str)]
    # Only the first of each kind is the article's own.
    for name in ("datePublished", "dateModified"):
        pairs += [(name, at) for at in tree.xpath("//time[contains(@itemprop, $name)]/@datetime", name=name)[:1]]
    return [(squeeze(name.removeprefix("og:")), checked(value).strip()) for name, value in pairs if value.strip()]


def read_page(file: File, options: SourceOptions) -> Iterator[Document]:
    with warnings.catch_warnings(action="ignore"):  # about proxies, for downloads that are never made
        import trafilatura

    as_bytes = has_own_encoding(file, options)
    tree = trafilatura.load_html(whole_bytes(file, *LIMIT) if as_bytes else checked(whole_text(file, options, *LIMIT)))
    if tree is None:
        raise InputError("it is not a web page.")
    metadata = _metadata(tree)
    first = dict(reversed(metadata))
    headings = (words_of(tag) for name in ("h1", "title") for tag in tree.iter(name))
    title = first.get("title") or next(filter(None, headings), None)
    url = str(next(iter(tree.xpath("//link[@rel='canonical']/@href")), "")) or first.get("url")
    article = trafilatura.extract(tree, include_comments=False, include_tables=False)
    if not article:
        raise InputError("no article was found in it. If scripts draw the page, save it again once it has loaded.")
    text = checked_text(with_title(title, "\n\n".join(filter(str.strip, article.splitlines()))))
    document = Document(text, host_of(url) or file.name, title=title, url=url, author=first.get("author"), genre="news")
    # The words that were saved are those of the last revision, which may tell of what happened after the first.
    stated = [(name, value) for name, value in metadata if name in PUBLISHED or name in MODIFIED][:MOST_TIMES]
    stamps = {value: stated_time(value) for _, value in stated}
    document.published = latest(stamps.values(), options.market_zone)
    document = finish(document, file, options)
    if any(name in MODIFIED and not stamps[value] and YEAR.search(value) for name, value in stated):
        document.published = document.dated_by = None  # it was revised, and nothing says when
    yield document
