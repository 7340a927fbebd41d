"""A whole table held as columns of text, and its columns read as numbers, dates and tickers."""

import math
import os
import re
from collections.abc import Callable, Iterable
from datetime import date, time
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finloom.schema.errors import InputError
from finloom.schema.inputs import Problem, Stamp
from finloom.schema.names import ticker_key
from finloom.sources.columns import MISSING, SETTINGS, find_columns
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Row, as_words
from finloom.sources.times import AmbiguousDate, TimeReader

CHUNK = 50_000
DECORATION = re.compile(r"[\s$€£¥₹'’]")
POINT = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})?(\.\d*)?([eE][-+]?\d+)?")
COMMA = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)?(,\d*)?([eE][-+]?\d+)?")
TICKER_FILE = re.compile(r"([A-Za-z0-9^][A-Za-z0-9.=&-]{0,13}?)(?:_data| ?\(\d+\))?")


def _bare(words: str) -> str:
    return re.sub(r"^\((.*)\)$", r"-\1", DECORATION.sub("", words).replace("−", "-"))


class Sheet:
    """A cell that cannot be read marks its row as a problem; `finish` leaves those rows out."""

    def __init__(self, file: File, kind: str, rows: Iterable[Row | Problem], options: SourceOptions) -> None:
        self.file, self.problems = file, list[Problem]()
        self._time, self._market_zone = TimeReader(options.date_format), ZoneInfo(options.market_zone)
        self._numbers: list[int | None] = []
        self._bad: set[int] = set()
        chunks, remaining = [], iter(rows)
        while chunk := list(islice(remaining, CHUNK)):
            self.problems += [row for row in chunk if isinstance(row, Problem)]
            good = [row for row in chunk if isinstance(row, Row)]
            names = dict.fromkeys(name for row in good for name in row.cells)
            chunks.append(
                pa.table({name.encode(errors="replace").decode(): self._column(good, name) for name in names})
            )
            self._numbers += [row.number for row in good]
        self.cells = pa.concat_tables(chunks, promote_options="default")
        self.columns = find_columns(tuple(self.cells.column_names), kind, options.columns)

    def _column(self, rows: list[Row], name: str) -> pa.Array:
        values = [row.cells.get(name) for row in rows]
        try:
            return pc.utf8_trim_whitespace(pa.array(values, pa.string()))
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
        for index in np.flatnonzero(pc.fill_null(where, False)).tolist():
            self._reject(index, self._numbers[index], cause)

    def raw(self, column: str) -> pa.Array:
        """A column by Finloom's name for it or, failing that, the file's; all nulls if there is none."""
        name = self.columns.get(column, column)
        return (
            self.cells[name].combine_chunks()
            if name in self.cells.column_names
            else pa.nulls(len(self.cells), pa.string())
        )

    def convert(
        self, column: str, read: Callable[[str], Any], to: pa.DataType, missing: frozenset[str] = MISSING
    ) -> pa.Array:
        """Read each distinct value once."""
        encoded = self.raw(column).dictionary_encode()
        values, failures = [], {}
        for index, words in enumerate(encoded.dictionary.to_pylist()):
            try:
                values.append(None if words.casefold() in missing else read(words))
            except AmbiguousDate:
                raise
            except InputError as error:
                values.append(None)
                failures[index] = f"{self.columns.get(column, column)}: {error}"
        if failures:
            for row, index in enumerate(encoded.indices.to_pylist()):
                if index in failures:
                    self._reject(row, self._numbers[row], failures[index])
        return pa.array(values, to).take(encoded.indices)

    def words(self, column: str) -> pa.Array:
        return self.convert(column, str, pa.string())

    def tickers(self) -> pa.Array:
        """The ticker column, in which NA is a ticker, or the file's name."""
        is_name = self.columns.get("ticker", "").casefold() == "name"  # a ticker in some files, but not with a space
        if "ticker" in self.columns and not (is_name and pc.any(pc.match_substring(self.raw("ticker"), " ")).as_py()):
            return self.convert("ticker", ticker_key, pa.string(), missing=frozenset([""]))
        named = TICKER_FILE.fullmatch(os.path.splitext(self.file.name)[0])
        if not named or named[1].casefold() in SETTINGS["generic_names"]:
            raise InputError(
                "it has no ticker column, and its name is not a ticker. Rename it or pass --column ticker=NAME."
            )
        return pa.repeat(ticker_key(named[1]), len(self.cells))

    def times(self, column: str, read: Callable[[Stamp], Any], to: pa.DataType) -> pa.Array:
        try:
            return self.convert(column, lambda words: read(self._time(words)), to)
        except AmbiguousDate:
            for words in self.raw(column).drop_null().unique().to_pylist():  # a later row may show the order
                try:
                    self._time(words)
                except InputError:
                    continue
            return self.convert(column, lambda words: read(self._time(words)), to)

    def days(self, column: str) -> pa.Array:
        """Midnight is the day written. Any other instant is on the market's day: 15:00 UTC is Tokyo's next."""

        def day(stamp: Stamp) -> date:
            is_instant = stamp.at.tzinfo and stamp.at.time() != time.min
            return (stamp.at.astimezone(self._market_zone) if is_instant else stamp.at).date()

        return self.times(column, day, pa.date32())

    def numbers(self, columns: list[str]) -> dict[str, pa.Array]:
        """Columns of numbers, which together show whether the file's decimal sign is the point or the comma."""
        has_comma = any(pc.any(pc.match_substring(self.raw(column), ",")).as_py() for column in columns)
        pattern = POINT
        if has_comma:
            seen = [_bare(words) for column in columns for words in self.raw(column).drop_null().unique().to_pylist()]
            votes = sum(bool(COMMA.fullmatch(words)) - bool(POINT.fullmatch(words)) for words in seen)
            # One comma before three digits, as in 1,234, fits both; several, as in 1,234,567, fit only the point.
            if not votes and (
                unclear := next((words for words in seen if "," in words and POINT.fullmatch(words)), None)
            ):
                raise InputError(
                    f"the comma in {unclear} could mark thousands or decimals. Save it with decimal points."
                )
            pattern = COMMA if votes > 0 else POINT

        def read(words: str) -> float:
            bare = _bare(words)
            try:
                value = float(bare.replace(",", "") if pattern is POINT else bare.replace(".", "").replace(",", "."))
            except ValueError:
                value = math.nan
            if not (pattern.fullmatch(bare) and math.isfinite(value)):
                raise InputError(f"{words[:40]!r} is not a number.")
            return value

        def column_of(name: str) -> pa.Array:
            if not has_comma:
                try:
                    plain = pc.cast(self.raw(name), pa.float64())
                    if pc.all(pc.is_finite(plain), min_count=0).as_py():
                        return plain
                except pa.ArrowInvalid:
                    pass
            return self.convert(name, read, pa.float64())

        return {name: column_of(name) for name in columns}

    def finish(self, columns: dict[str, pa.Array]) -> pa.Table:
        keep = np.ones(len(self.cells), np.bool_)
        keep[list(self._bad)] = False
        self.problems.sort(key=lambda problem: problem.row or 0)
        return pa.table(columns).filter(keep)
