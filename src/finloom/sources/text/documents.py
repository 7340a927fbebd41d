"""Rows as documents, with what is known of the CMIN and StockNet layouts."""

import html
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import pyarrow as pa

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem, Stamp, Table
from finloom.schema.names import name_key, ticker_key
from finloom.sources.columns import MISSING, find_columns
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Row, as_words, checked_text
from finloom.sources.times import TWITTER, AmbiguousDate, TimeReader, date_in_path

CMIN_HEADLINES = ("text", "created_at")
CMIN_STORIES = ("date", "time", "ticker", "name", "title", "summary", "link")
DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d")
DATE_COLUMN = re.compile("dat|time|day|publish|creat|releas|when", re.IGNORECASE)
TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d")
TICKER_LIST = re.compile(r"[^,;|\[\]'\"]+")
NO_TICKER = ("N-A", "#N-A", "NULL", "NONE", "NAN", "-")  # NA is one


def _tickers(value: Any) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else TICKER_LIST.findall(as_words(value) or "")
    tickers = (ticker_key(words) for item in listed if (words := as_words(item)))
    return tuple(dict.fromkeys(ticker for ticker in tickers if ticker not in NO_TICKER))


def _text(cells: dict[str, Any], title: str | None) -> str:
    value = cells.get("text")
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        value = " ".join(value)
    if isinstance(value, dict | list):
        raise InputError("its text is a JSON structure, not a string.")
    text = "" if value is None or value != value else str(value)
    if title and not text.startswith(title):
        text = f"{title}\n\n{text}" if text.strip() else title
    if not text:
        raise InputError("it has no text.")
    return checked_text(text)


class _DocumentReader:
    def __init__(self, file: File, options: SourceOptions) -> None:
        self._file, self._options = file, options
        self._time = TimeReader(options.date_format)
        self.companies: set[tuple[str, str]] = set()

    def _published(self, cells: dict[str, Any]) -> Stamp | None:
        given = (as_words(cells.get(name)) or "" for name in ("published_at", "time"))
        day, time = ("" if words.casefold() in MISSING else words for words in given)
        stamp = self._time(day) if day else None
        if not time or (stamp and stamp.at.time() != datetime.min.time()):
            return stamp
        return self._time(f"{stamp.at.date()} {time}" if stamp and TIME_OF_DAY.match(time) else time)

    def __call__(self, row: Row) -> Document:
        header = tuple(row.cells)
        cells = {
            ours: row.cells[theirs] for ours, theirs in find_columns(header, "documents", self._options.columns).items()
        }
        words = {
            name: as_words(cells[name]) for name in ("id", "title", "url", "author", "label", "genre") if name in cells
        }
        source = as_words(cells.get("source")) or self._file.name
        document = Document(
            _text(cells, words.get("title")), source, self._published(cells), tickers=_tickers(cells.get("ticker"))
        )
        # A column of dates that was not recognised may well be later than the date in the path.
        if not document.published and not DATE_COLUMN.search(" ".join(header)):
            document.published = date_in_path(self._file.trail)
            document.dated_by = "path" if document.published else None
        for name, value in words.items():
            setattr(document, name, value.casefold() if value and name == "genre" else value)
        is_cmin = header == CMIN_STORIES or (set(header) == {*CMIN_HEADLINES} and isinstance(cells["text"], list))
        is_tweet = "created_at" in header and TWITTER.fullmatch(str(row.cells["created_at"]))
        if is_tweet:
            document.text, document.source, document.genre = html.unescape(document.text), "twitter", "post"
        elif is_cmin:
            document.zone, document.source, document.genre = "UTC", "cmin", "news"
        if (is_cmin or is_tweet) and DAY_FILE.fullmatch(self._file.name):
            document.tickers = (ticker_key(self._file.folder),)
        if header == CMIN_STORIES and document.tickers and (company := as_words(row.cells["name"])):
            self.companies.add((document.tickers[0], company))
        return document


def read_documents(
    file: File, rows: Iterable[Row | Problem], options: SourceOptions
) -> Iterator[Document | Table | Problem]:
    read = _DocumentReader(file, options)
    # Rows wait, in order, from the first whose date is ambiguous until a later row settles it.
    waiting: list[Row] = []

    def attempt(row: Row) -> tuple[Document | Problem, bool]:
        """What the row gives, and whether a later row could still change that."""
        try:
            return read(row), False
        except InputError as error:
            return Problem(file.place, row.number, str(error)), isinstance(error, AmbiguousDate)

    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        result, is_open = attempt(row)
        if not (waiting or is_open):
            yield result
            continue
        waiting.append(row)
        if not attempt(waiting[0])[1]:
            yield from (attempt(held)[0] for held in waiting)
            waiting.clear()
    yield from (attempt(held)[0] for held in waiting)
    if read.companies:
        listed = [{"ticker": ticker, "name": name, "key": name_key(name)} for ticker, name in sorted(read.companies)]
        yield Table("companies", pa.Table.from_pylist(listed))
