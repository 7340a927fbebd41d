"""SEC filings: a full submission, or one of its documents saved by itself."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import IO
from zoneinfo import ZoneInfo

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Stamp
from finloom.schema.names import ticker_key
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import checked, checked_text
from finloom.sources.text.content import MEGABYTE, check_size, whole_text
from finloom.sources.text.dating import DASH, DAY, TOP, assume_date, dateline, latest_day
from finloom.sources.text.markup import parse_html, prose, words_of
from finloom.sources.text.settings import WORDS
from finloom.sources.text.turns import find_turns
from finloom.sources.times import date_in_path

EASTERN = "America/New_York"
MEGABYTES, WHAT = 200, "one document of a filing"
SUBMISSION = re.compile(r"\s*(?:-----BEGIN PRIVACY-ENHANCED[^<]*)?<(?:SEC|IMS)-(?:DOCUMENT|HEADER)>")
EXHIBIT = re.compile(r"(?i:(?:\s*<(?:html|head|/head|body)>)*\s*(?:<DOCUMENT>\s*)?<TYPE>)")
INLINE_XBRL = "http://www.xbrl.org/2013/inlineXBRL"
COVER = re.compile(
    r"SECURITIES\s+AND\s+EXCHANGE\s+COMMISSION.{0,1500}?(?i:Washington,\s+D\.?\s?C).{0,3000}?FORM", re.DOTALL
)
SKIPPED = re.compile(WORDS["filings"]["skipped_types"])
NOT_PROSE = re.compile(r"\s*(?:<XML>|<PDF>|begin \d{3} )", re.IGNORECASE)
HTML = re.compile(r"<(?:html|body|div|p)\b", re.IGNORECASE)
TEXT_MARKUP = re.compile(r"<TABLE>.*?(?:</TABLE>|\Z)|<PAGE>[ \d]*|</?(?:TEXT|DOCUMENT|R|FN)>", re.DOTALL)
SIGNED = re.compile(r"duly\s+caused\s+this\b(.{0,1500})", re.DOTALL | re.IGNORECASE)
LISTING = r"\((?i:NYSE|Nasdaq)[\w ]{0,25}: ?([A-Z]{1,5}(?:[.-][A-Z])?)\)"
ANNOUNCER = re.compile(rf"{DASH} ?(?P<name>(?:[A-Z0-9][\w&.'’-]*,? ){{1,6}}){LISTING}")


def is_filing(head: str) -> bool:
    return bool(EXHIBIT.match(head) or INLINE_XBRL in head or ("og:title" not in head and COVER.search(head)))


def _field(name: str, text: str) -> str | None:
    found = re.search(rf"{name}[ \t]*([^\s<][^<\n]*)", text, re.IGNORECASE)
    return found[1].strip() if found else None


def _read(source: str, about: Document) -> Document:
    """A document's prose, with what its inline XBRL adds to what is known of the issuer."""
    wrapped = re.search("<TEXT>", source[:TOP], re.IGNORECASE)
    source = checked(source[wrapped.end() :] if wrapped else source)
    if NOT_PROSE.match(source):
        return replace(about, text="")
    if not HTML.search(source):
        return replace(about, text=checked_text(re.sub(r"\n\s*\n", "\n\n", TEXT_MARKUP.sub("\n", source)).strip()))
    root = parse_html(source)
    cover: dict[str, str] = {}
    for tag in root.iter("ix:nonnumeric"):
        if (name := tag.get("name", "")).startswith("dei:"):
            cover.setdefault(name[4:], words_of(tag))
    document = replace(about, text=checked_text(prose(root)))
    cik, symbol = cover.get("EntityCentralIndexKey", ""), cover.get("TradingSymbol", "")
    document.cik = about.cik or (int(cik) if cik.isdecimal() else None)
    document.company = about.company or cover.get("EntityRegistrantName")
    if re.fullmatch(r"[A-Z]{1,5}([./ -][A-Z])?", symbol) and symbol not in ("NONE", "N/A"):
        document.tickers = about.tickers or (ticker_key(symbol),)
    document.turns = find_turns(document.text) if "Operator" in document.text else ()
    return document


def _accepted(header: str) -> Stamp | None:
    if _field("CONFORMED SUBMISSION TYPE:", header) in WORDS["filings"]["withheld_forms"]:
        return None
    at, day = _field("<ACCEPTANCE-DATETIME>", header), _field("FILED AS OF DATE:", header)
    try:
        if at and not at.endswith("000000"):
            return Stamp(datetime.strptime(at, "%Y%m%d%H%M%S").replace(tzinfo=ZoneInfo(EASTERN)))
        return Stamp(datetime.strptime(day, "%Y%m%d"), date_only=True) if day else None
    except ValueError:
        raise InputError(f"the time in its header, {at or day!r}, is not a date.") from None


def _about(header: str) -> Document:
    # In a holder's report on another company, it is the holder who speaks.
    party = re.search(r"^(?:FILER|FILED BY|ISSUER):.*", header, re.MULTILINE | re.DOTALL)
    cik, name = (_field(key, party[0] if party else header) for key in ("CENTRAL INDEX KEY:", "CONFORMED NAME:"))
    about = Document("", "sec.gov", _accepted(header), EASTERN, _field("ACCESSION NUMBER:", header), genre="filing")
    about.cik = int(cik) if cik and cik.isdecimal() else None
    about.company = name and re.sub(r"\s*[/\\]\w{2,3}[/\\]?$", "", checked(name))  # the state, as in "/DE/"
    if about.cik and about.id:
        about.url = f"https://www.sec.gov/Archives/edgar/data/{about.cik}/{about.id}.txt"
    return about


def _parts(text: IO[str]) -> Iterator[tuple[str, str]]:
    """The header, then each document that may hold prose, with its type. The others are never held in memory."""
    kind, lines, size, is_open = "", list[str](), 0, True
    for line in chain(iter(lambda: text.readline(MEGABYTE), ""), ["<DOCUMENT>"]):
        if line.startswith("<DOCUMENT>"):
            if is_open and kind:
                raise InputError(f"the submission is cut short in its {kind}, which was left out.")
            if is_open:
                yield "", "".join(lines)
            kind, lines, size, is_open = "document", [], 0, True
        elif line.startswith("</DOCUMENT>"):
            is_open = False
            if not SKIPPED.fullmatch(kind):
                yield kind, "".join(lines)
        elif line.startswith("<TYPE>") and kind == "document":
            kind = line.removeprefix("<TYPE>").strip().upper()
        elif not SKIPPED.fullmatch(kind):
            lines.append(line)
            check_size(size := size + len(line), MEGABYTES, WHAT)


def read_submission(file: File, options: SourceOptions) -> Iterator[Document]:
    parts = _parts(file.text(options.encoding))
    about, count = _about(next(parts)[1]), 0
    for count, (kind, source) in enumerate(parts, 1):
        document = _read(source, about)
        about.tickers = document.tickers
        document.title = f"{about.company} {kind}" if about.company else kind
        if count > 1:
            document.id = f"{about.id}/{kind}"
        if document.text:
            yield document
    if not count:
        raise InputError("the submission has a header but no document.")


def read_filing(file: File, options: SourceOptions) -> Iterator[Document]:
    """One document by itself has no acceptance time, so it is dated by its signature or, if a release, its dateline."""
    source = whole_text(file, options, MEGABYTES, WHAT)
    kind = (_field("<TYPE>", source[:TOP]) or "").upper()
    if SKIPPED.fullmatch(kind):
        return
    document = _read(source, Document("", "sec.gov", zone=EASTERN, id=os.path.splitext(file.name)[0], genre="filing"))
    if not (text := document.text):
        raise InputError("it has no prose.")
    line = None
    if kind.startswith("EX-99"):
        line = dateline(text)
        if len(set(re.findall(LISTING, text))) == 1 and (announcer := ANNOUNCER.search(text, 0, TOP)):
            document.company, document.tickers = announcer["name"].strip(", "), (ticker_key(announcer[2]),)
    elif not kind.startswith("EX-"):  # a contract is signed long before it is filed
        line = latest_day(day for signature in SIGNED.findall(text) for day in re.findall(DAY, signature))
    # A filing's name holds the end of its period, as in tsla-20220930.htm, so a path can only make its date later.
    yield assume_date(document, path=line and date_in_path(file.trail), line=line)
