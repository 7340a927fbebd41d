"""A whole table held as columns, and its columns read as numbers, dates and tickers."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, time
from functools import partial
from itertools import chain, islice
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from finloom.schema.errors import InputError
from finloom.schema.inputs import Problem, Stamp, Table
from finloom.schema.names import ticker_key
from finloom.sources.columns import MISSING, WORDS, find_columns
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Block, Row, as_words
from finloom.sources.tables.numbers import LARGEST, has_decimal_comma, read_number
from finloom.sources.times import AmbiguousDate, TimeReader, date_in_path

CHUNK = 50_000
STATED = pa.struct({"stated_at": pa.timestamp("us"), "in_utc": pa.bool_(), "date_only": pa.bool_()})
TICKER_CELL = re.compile(r"[\w^.#@][\w ^.=&/:+!*$#@()-]{0,31}")
FILE_WORD = rf"(?i:{'|'.join(WORDS['file_words'])})"
TICKER_FILE = re.compile(
    rf"(?:(?:NSE|NYSE|(?![A-Z]{{1,4}}[-_ ]){FILE_WORD})[-_ ])*([A-Za-z0-9^][A-Za-z0-9.=&-]{{0,13}}?)(?:\.us)?"
    rf"(?:[-_ ]+(?:{FILE_WORD}|\d+[dDyY]|us_d|\d\d[-\d]{{2,}})| ?\(\d+\))*"
)


def _ticker(words: str) -> str:
    if not TICKER_CELL.fullmatch(ticker := ticker_key(words).removesuffix(".US")):
        raise InputError(f"{words[:40]!r} is not a ticker.")
    return ticker


def ticker_in_name(file: File, zone: str) -> str | None:
    """The ticker that a file is named after or, as in AAPL/prices.csv, its folder. DATA and FLOW are tickers.

    A long word that is not in capitals is none, except in India, whose tickers are such words.
    """
    folder = file.folder if file.folder.isupper() else ""
    for name in (folder,) if folder and file.stem.isdigit() else (file.stem, folder):
        found = TICKER_FILE.fullmatch(re.sub(r"_([A-C])\b", r"-\1", name))
        if found and not date_in_path(found[1]) and not (found[1].isdigit() and found[1] != name):
            is_word = re.fullmatch(FILE_WORD, found[1]) and not (found[1].isupper() and len(found[1]) <= 4)
            is_long = len(found[1]) > 5 and found[1].isalnum() and not found[1].isupper() and zone != "Asia/Kolkata"
            if not is_word and not is_long and found[1] != "DataFrame":
                return ticker_key(found[1])
    return None


class Sheet:
    """A cell that cannot be read marks its row as a problem; `finish` leaves those rows out."""

    def __init__(
        self, file: File, kind: str, rows: Iterable[Row | Block | Problem], options: SourceOptions, title: str = ""
    ) -> None:
        self.file, self.options, self.title, self.problems = file, options, title, list[Problem]()
        self.notes: list[str] = []
        self.read_time, self._market_zone = TimeReader(options.date_format), ZoneInfo(options.market_zone)
        self._bad: set[int] = set()
        self._numbers: Sequence[int | None]
        remaining = iter(rows)
        if isinstance(first := next(remaining), Block):
            self._numbers, self.cells = first.numbers, pa.table(first.cells)
        else:
            self.cells = self._gather(chain([first], remaining))
        self.header = tuple(self.cells.column_names)
        self.columns = find_columns(self.header, kind, options.columns)

    def __len__(self) -> int:
        return len(self.cells)

    def _gather(self, rows: Iterable[Row | Block | Problem]) -> pa.Table:
        numbers: list[int | None] = []
        self._numbers, chunks = numbers, []
        while chunk := list(islice(rows, CHUNK)):
            self.problems += [row for row in chunk if isinstance(row, Problem)]
            good = [row for row in chunk if isinstance(row, Row)]
            names = dict.fromkeys(name for row in good for name in row.cells)
            chunks.append(pa.table({n.encode(errors="replace").decode(): self._column(good, n) for n in names}))
            numbers += [row.number for row in good]
        return pa.concat_tables(chunks, promote_options="default")

    def _column(self, rows: list[Row], name: str) -> pa.Array:
        values = [row.cells.get(name) for row in rows]
        try:
            return pa.array(values, pa.string())
        except (pa.ArrowException, UnicodeError):
            for index, (row, value) in enumerate(zip(rows, values, strict=True)):
                try:
                    values[index] = as_words(value)
                except InputError as error:
                    values[index] = None
                    self._reject(len(self._numbers) + index, row.number, str(error))
            return pa.array(values, pa.string())

    def _reject(self, index: int, number: int | None, cause: str) -> None:
        if index not in self._bad:
            self._bad.add(index)
            self.problems.append(Problem(self.file.place, number, cause))

    def reject(self, where: Any, cause: str) -> None:
        if pc.any(where).as_py():
            for index in np.flatnonzero(pc.fill_null(where, False)).tolist():
                self._reject(index, self._numbers[index], cause)

    def require(self, columns: dict[str, pa.Array], *names: str) -> None:
        for name in names:
            self.reject(pc.is_null(columns[name]), f"it has no {name}.")

    def others(self) -> list[str]:
        """The columns that the kind has no name for."""
        return [name for name in self.header if name.strip() and name not in self.columns.values()]

    def raw(self, column: str) -> pa.ChunkedArray:
        """A column by Finloom's name for it or, failing that, the file's; all nulls if there is none."""
        name = self.columns.get(column, column)
        return self.cells[name] if name in self.header else pa.chunked_array([pa.nulls(len(self), pa.string())])

    def distinct(self, column: str) -> tuple[list[str], pa.Array]:
        """A column's distinct values as words, and each row's index among them."""
        values = self.raw(column)
        if pa.types.is_nested(values.type):
            values = pa.chunked_array([list(map(as_words, values.to_pylist()))], pa.string())
        encoded = values.dictionary_encode().combine_chunks()
        return [words.strip() for words in encoded.dictionary.cast(pa.string()).to_pylist()], encoded.indices

    def convert(
        self, column: str, read: Callable[[str], Any], to: pa.DataType, missing: frozenset[str] = MISSING
    ) -> pa.Array:
        """Read each distinct value once."""
        if self.columns.get(column, column) not in self.header:
            return pa.nulls(len(self), to)
        distinct, indices = self.distinct(column)
        values, failures = [], {}
        for index, words in enumerate(distinct):
            try:
                values.append(None if words.casefold() in missing else read(words))
            except AmbiguousDate:
                raise
            except InputError as error:
                values.append(None)
                failures[index] = f"{self.columns.get(column, column) or column}: {error}"
        if failures:
            for row in np.flatnonzero(pc.is_in(indices, pa.array(failures, indices.type))).tolist():
                self._reject(row, self._numbers[row], failures[indices[row].as_py()])
        return pa.array(values, to).take(indices)

    def words(self, column: str) -> pa.Array:
        return self.convert(column, str, pa.string())

    def ticker_column(self, column: str) -> pa.Array:
        """NA is a ticker."""
        return self.convert(column, _ticker, pa.string(), missing=frozenset([""]))

    def tickers(self) -> pa.Array:
        """The ticker column; else --ticker; else the file's name."""
        is_name = self.columns.get("ticker", "").casefold() == "name"  # a ticker in some files, but not with a space
        if "ticker" in self.columns and not (is_name and any(" " in name for name in self.distinct("ticker")[0])):
            return self.ticker_column("ticker")
        ticker = (
            ticker_key(self.options.ticker)
            if self.options.ticker
            else ticker_in_name(self.file, self.options.market_zone)
        )
        if not ticker:
            raise InputError(
                "it has no ticker column, and its name is not a ticker. Pass --ticker or --column ticker=NAME."
            )
        self.notes.append(f"ticker {ticker}")
        return pa.repeat(ticker, len(self))

    def times(self, column: str, read: Callable[[Stamp], Any], to: pa.DataType) -> pa.Array:
        try:
            return self.convert(column, lambda words: read(self.read_time(words)), to)
        except AmbiguousDate:
            for words in self.distinct(column)[0]:  # a later row may show the order
                try:
                    self.read_time(words)
                except InputError:
                    continue
            return self.convert(column, lambda words: read(self.read_time(words)), to)

    def stated(self, column: str) -> dict[str, pa.Array]:
        """A time of publication, in the store's three columns."""
        return dict(zip(STATED.names, self.times(column, Stamp.columns, STATED).flatten(), strict=True))

    def local(self, stamp: Stamp) -> datetime:
        """Midnight is the day written. Any other instant is on the market's clock: 15:00 UTC is Tokyo's next day."""
        return stamp.at.astimezone(self._market_zone) if stamp.at.tzinfo and stamp.at.time() != time.min else stamp.at

    def days(self, column: str) -> pa.Array:
        return self.times(column, lambda stamp: self.local(stamp).date(), pa.date32())

    def numbers(self, columns: list[str]) -> dict[str, pa.Array]:
        """Columns of numbers, which together show whether the file's decimal sign is the point or the comma."""
        plain = {name: _plain_numbers(self.raw(name)) for name in columns}
        if all(values is not None for values in plain.values()):
            return plain
        odd = [words for name in columns if plain[name] is None for words in self.distinct(name)[0]]
        is_comma = any("," in words for words in odd) and has_decimal_comma(
            words for name in columns if pa.types.is_string(self.raw(name).type) for words in self.distinct(name)[0]
        )
        read = partial(read_number, decimal_comma=is_comma)
        return {
            name: self.convert(name, read, pa.float64()) if values is None or is_comma else values
            for name, values in plain.items()
        }

    def add(self, name: str, column: pa.Array) -> None:
        self.cells, self.header = self.cells.append_column(name, column), (*self.header, name)

    def stack(self, parts: list[dict[str, pa.Array]]) -> None:
        """Replace the cells by several sets of columns, one below another, each with a value for every row."""
        self._bad = {index + part * len(self) for index in self._bad for part in range(len(parts))}
        self._numbers = [*self._numbers] * len(parts)
        self.cells = pa.concat_tables(map(pa.table, parts), promote_options="permissive")
        self.header = tuple(self.cells.column_names)

    def kept(self) -> NDArray[np.bool_]:
        keep = np.ones(len(self), np.bool_)
        keep[list(self._bad)] = False
        return keep

    def finish(self, columns: dict[str, pa.Array]) -> pa.Table:
        return pa.table(columns).filter(self.kept()) if self._bad else pa.table(columns)

    def table(self, kind: str, rows: pa.Table) -> Table:
        named = [f"{ours} from {theirs!r}" for ours, theirs in self.columns.items() if ours != theirs.casefold()]
        return Table(kind, rows, (*named, *self.notes))


def _plain_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The numbers of a column in which each is as a program would write it, or absent."""
    try:
        try:
            values = pc.cast(column, pa.float64(), safe=False)
        except pa.ArrowInvalid:
            values = pc.cast(pc.if_else(pc.is_in(column, pa.array(["", "null"])), None, column), pa.float64())
    except pa.ArrowException:
        return None
    return values if pc.all(pc.less(pc.abs(values), LARGEST), min_count=0).as_py() else None
