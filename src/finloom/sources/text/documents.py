"""The rows of any table as documents, with what is known of the layouts of public sets and exports."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from finloom.schema.errors import InputError
from finloom.schema.inputs import ISSUER_GENRES, Document, Problem, Stamp, Table
from finloom.schema.names import name_key, ticker_key
from finloom.sources.columns import MISSING, find_columns, squeeze
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Row, as_words, checked_text
from finloom.sources.text import kaggle
from finloom.sources.text.dating import assume_date, dateline
from finloom.sources.text.markup import with_title
from finloom.sources.text.settings import WORDS
from finloom.sources.text.stocktwits import message_cells
from finloom.sources.text.tickers import listed_tickers
from finloom.sources.text.turns import find_turns
from finloom.sources.text.twitter import tweet_cells
from finloom.sources.times import DATE_COLUMN, TWITTER, AmbiguousDate, TimeReader, date_in_path, zone_named

CMIN_HEADLINES = {"text", "created_at"}
CMIN_STORIES = ("date", "time", "ticker", "name", "title", "summary", "link")
DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d")
TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d")
DETAILS = ("id", "title", "url", "author", "label")
NESTED = {"twitter": tweet_cells, "stocktwits": message_cells}


class _Layout(NamedTuple):
    source: str
    genre: str
    escaped: bool = False
    zone: str | None = None


TWEETS, CMIN = _Layout("twitter", "post", escaped=True), _Layout("cmin", "news", zone="UTC")


class _Header(NamedTuple):
    """What follows from a row's column names alone."""

    columns: dict[str, str]
    layout: _Layout | None
    may_hold_dates: bool
    is_transcript: bool
    is_kaggle: bool


@lru_cache(maxsize=1024)
def _understand(header: tuple[str, ...], overrides: tuple[tuple[str, str], ...]) -> _Header:
    columns, names = find_columns(header, "documents", dict(overrides)), set(map(squeeze, header))
    fits = (layout for layout in WORDS["layouts"] if any(map(names.issuperset, layout["columns"])))
    layout = next((_Layout(fit["source"], fit["genre"], fit["escaped"]) for fit in fits), None)
    return _Header(
        columns,
        CMIN if header == CMIN_STORIES else layout,
        bool(DATE_COLUMN.search(" ".join(header))),
        squeeze(columns.get("text", "")) == "transcript",
        names.issuperset(map(squeeze, kaggle.COLUMNS)) and "ticker" not in columns,
    )


def _text(value: Any, title: str | None) -> str:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        value = " ".join(value)
    if isinstance(value, dict | list):
        raise InputError("its text is a JSON structure, not a string.")
    if not (text := with_title(title, "" if value is None or value != value else str(value))):
        raise InputError("it has no text.")
    return checked_text(text)


class _DocumentReader:
    def __init__(self, file: File, options: SourceOptions) -> None:
        self._file, self._options, self._overrides = file, options, tuple(options.columns.items())
        self._time = TimeReader(options.date_format)
        self._tags: list[Callable[[str], list[str]] | None] = []
        self.companies: set[tuple[str, str]] = set()
        self.problems: list[Problem] = []

    def _published(self, cells: dict[str, Any]) -> Stamp | None:
        day, time = as_words(cells.get("published_at")) or "", as_words(cells.get("time")) or ""
        stamp = None if day.casefold() in MISSING else self._time(day)
        if time.casefold() in MISSING or (stamp and stamp.at.time() != datetime.min.time()):
            return stamp
        return self._time(f"{stamp.at.date()} {time}" if stamp and TIME_OF_DAY.match(time) else time)

    def _kaggle_tickers(self, number: str) -> list[str]:
        if not self._tags:
            lookup, self.problems = kaggle.tickers_by_tweet(self._file)
            self._tags.append(lookup)
        return self._tags[0](number) if self._tags[0] else []

    def _layout(self, header: _Header, row: dict[str, Any]) -> _Layout | None:
        if header.layout or "created_at" not in row:
            return header.layout
        if isinstance(row.get("text"), list) and row.keys() == CMIN_HEADLINES:
            return CMIN
        return TWEETS if TWITTER.fullmatch(str(row["created_at"])) else None

    def __call__(self, row: Row) -> Document:
        header = _understand(tuple(row.cells), self._overrides)
        layout, cells = self._layout(header, row.cells), {our: row.cells[its] for our, its in header.columns.items()}
        if layout and layout.source in NESTED:
            nested = NESTED[layout.source](row.cells)
            cells |= {name: value for name, value in nested.items() if name not in self._options.columns}
        if header.is_kaggle:
            cells["ticker"] = self._kaggle_tickers(as_words(cells.get("id")) or "")
        document = Document("", self._file.name, self._published(cells))
        for name in DETAILS:
            if name in cells:
                setattr(document, name, as_words(cells[name]))
        document.text = _text(cells.get("text"), document.title)
        document.tickers = listed_tickers(cells.get("ticker"), self._options.market_zone)
        if layout:
            self._apply(layout, document, row)
        else:
            document.source = as_words(cells.get("source")) or document.source
        if zone := as_words(cells.get("zone")):
            document.zone = zone_named(zone)
        if genre := as_words(cells.get("genre")) or ("call" if header.is_transcript else None):
            document.genre = genre.casefold()
        if document.genre in ISSUER_GENRES:
            cik, document.company = as_words(cells.get("cik")), as_words(cells.get("company"))
            document.cik = int(float(cik)) if cik and re.fullmatch(r"\d{1,10}(\.0)?", cik) else None
            document.turns = find_turns(document.text) if document.genre == "call" else ()
        # A column of dates that was not recognised may well be later than the date in the path.
        if not document.published and not header.may_hold_dates:
            line = None if document.genre == "post" else dateline(document.text)
            assume_date(document, path=date_in_path(self._file.trail), line=line)
        return document

    def _apply(self, layout: _Layout, document: Document, row: Row) -> None:
        document.source, document.genre, document.zone = layout.source, layout.genre, layout.zone
        if layout.escaped:
            document.text = html.unescape(document.text)
        # CMIN and StockNet have a file a day in a folder a ticker.
        if layout in (CMIN, TWEETS) and DAY_FILE.fullmatch(self._file.name):
            document.tickers = (ticker_key(self._file.folder),)
        if layout is CMIN and document.tickers and (company := as_words(row.cells.get("name"))):
            self.companies.add((document.tickers[0], company))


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
    yield from read.problems
    if read.companies:
        import pyarrow as pa

        listed = [{"ticker": ticker, "name": name, "key": name_key(name)} for ticker, name in sorted(read.companies)]
        yield Table("companies", pa.Table.from_pylist(listed))
