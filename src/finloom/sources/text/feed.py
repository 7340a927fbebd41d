"""RSS and Atom, with EDGAR's feeds of filings."""

import io
import re
from collections.abc import Iterator
from typing import Any

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import checked, checked_text
from finloom.sources.text.content import has_own_encoding, whole_bytes, whole_text
from finloom.sources.text.dating import assume_date, dateline, latest, stated_time
from finloom.sources.text.markup import parse_html, prose, with_title
from finloom.sources.text.page import host_of
from finloom.sources.times import date_in_path

LIMIT = (50, "a feed")
FEED = re.compile(r"\s*(?>(?s:<!--.*?-->)\s*|<[?!][^>]*>\s*|\]>\s*)*<(?:rss|feed|rdf:RDF)\b")
CLOSED = re.compile(rb"</(?:rss|feed|rdf:RDF)\s*>")
LONG_ENTITY = re.compile(rb"<!ENTITY[^>]{200}")
ACCESSION = re.compile(r"urn:tag:sec\.gov,\d+:accession-number=([\d-]+)")
FILER = re.compile(r".+? - (?P<name>.+) \((?P<cik>\d{10})\) \((?:Filer|Issuer|Subject)\)")


def _words(detail: Any) -> str:
    if not detail or "html" not in detail["type"]:
        return detail["value"].strip() if detail else ""
    return prose(parse_html(detail["value"]))


def _entry(entry: dict[str, Any], source: str, file: File, options: SourceOptions) -> Document:
    title = " ".join(_words(entry.get("title_detail")).split()) or None
    contents = [part for part in entry.get("content", []) if part["type"] != "text/xml"]
    text = with_title(title, max(map(_words, [*contents, entry.get("summary_detail")]), key=len))
    if not text:
        raise InputError("it has no text.")
    # feedparser's own dates take a time with no zone for UTC, which can be early.
    # It makes a dictionary of an unknown tag's attributes, even under one of these names.
    given = (entry.get(name) for name in ("published", "updated"))
    stamps = {words: stated_time(words) for words in given if words and isinstance(words, str)}
    if unread := [words for words, stamp in stamps.items() if not stamp]:
        raise InputError(f"{unread[0][:40]!r} is not a whole date.")
    document = Document(checked_text(text), source, latest(stamps.values(), options.market_zone), title=title)
    document.id, document.url, document.author = (entry.get(name) or None for name in ("id", "link", "author"))
    document.genre = "news"
    if accession := ACCESSION.fullmatch(document.id or ""):
        document.id, document.genre = accession[1], "filing"
        if filer := FILER.fullmatch(title or ""):
            document.cik, document.company = int(filer["cik"]), filer["name"]
    return document if stamps else assume_date(document, path=date_in_path(file.trail), line=dateline(text))


def read_feed(file: File, options: SourceOptions) -> Iterator[Document | Problem]:
    import feedparser

    headers = {}
    if not has_own_encoding(file, options):
        content = checked(whole_text(file, options, *LIMIT)).encode()
        headers["content-type"] = "application/xml; charset=utf-8"
    else:
        content = whole_bytes(file, *LIMIT)
    if LONG_ENTITY.search(content):
        raise InputError("it declares long XML entities, which no feed needs and which could fill the memory.")
    # Given anything but a stream, feedparser may take it for an address to fetch or a file to open.
    stream = io.BytesIO(content.lstrip())
    parsed = feedparser.parse(stream, response_headers=headers, sanitize_html=False, resolve_relative_uris=False)
    if not parsed.get("version") and not parsed.entries:
        raise InputError("it is not an RSS or Atom feed, and no other XML is read.")
    source = host_of(parsed.feed.get("link")) or host_of(parsed.feed.get("id")) or file.name
    is_whole = CLOSED.search(content)
    for number, entry in enumerate(parsed.entries if is_whole else parsed.entries[:-1], 1):
        try:
            yield _entry(dict(entry.items()), source, file, options)
        except InputError as error:
            yield Problem(file.place, None, f"entry {number}: {error}")
    if not is_whole:
        raise InputError("the feed is cut short, so its last entry was left out.")
