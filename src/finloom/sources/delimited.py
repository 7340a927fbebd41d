"""CSV and its relatives, whatever the delimiter, and with any title rows above the header."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from finloom.schema.inputs import Problem
from finloom.sources.columns import find_columns
from finloom.sources.files import File
from finloom.sources.kinds import recognise
from finloom.sources.options import SourceOptions
from finloom.sources.rows import LONGEST_TEXT, Block, Row
from finloom.sources.tables.prices import NUMBERS

DELIMITERS = ",\t;|"
TITLE_ROWS = 20
NUMBER = re.compile(r"-?[\d.,]+")


class Layout(NamedTuple):
    """`title` holds the lines above the header."""

    title: list[str]
    delimiter: str
    header: list[str]
    kind: str | None


def find_layout(file: File, options: SourceOptions, title_rows: int = TITLE_ROWS) -> Layout:
    """The header is the first line that names the columns of a known kind or, failing that, the first of all."""
    lines = list(islice(io.StringIO(file.head(options.encoding), newline=None), title_rows + 4))

    def split(index: int) -> Layout:
        splits = [(next(csv.reader([lines[index]], delimiter=mark), []), mark) for mark in DELIMITERS]
        header, delimiter = max(splits, key=lambda split: len(split[0]))
        below = "".join(lines[index + 1 : index + 4])
        is_alone = sum(bool(name.strip()) for name in header) < 2
        is_title = is_alone and (len(header) > 2 or "\t" in below or ";" in below)
        is_title |= index > 0 and any(map(NUMBER.fullmatch, header))  # a row of data that happens to hold our words
        # yfinance's first row is "Price" and the fields, or "Ticker" and the tickers.
        is_yfinance = {header[0], below.partition(delimiter)[0]} == {"Price", "Ticker"} if header else False
        kind = None if is_title else recognise(tuple(header), options.columns, options.kind, file.name)
        kind = "prices" if is_yfinance else kind
        return Layout(lines[:index], delimiter, header, kind)

    layouts = map(split, range(min(len(lines), title_rows + 1)))
    return next((layout for layout in layouts if layout.kind), None) or split(0) if lines else Layout([], ",", [], None)


def _block(content: bytes, layout: Layout, encoding: str, numeric: list[str]) -> Block | None:
    """The whole table, if each of its lines is a regular row. Any other is read row by row, to name what is wrong."""
    from pyarrow import csv as arrow_csv

    names, first = layout.header, len(layout.title) + 2
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(skip_rows=first - 1, column_names=names, encoding=encoding),
            arrow_csv.ParseOptions(delimiter=layout.delimiter),
            arrow_csv.ConvertOptions(
                column_types={name: pa.float64() if name in numeric else pa.string() for name in names},
                null_values=["", "null"],
            ),
        )
    except (pa.ArrowInvalid, UnicodeError):
        return _block(content, layout, encoding, []) if numeric else None
    lines = content.count(b"\n") + (not content.endswith(b"\n"))
    # A blank row, a header repeated and yfinance's further header rows all show in the first column.
    if len(table) != lines - first + 1 or {"", names[0], "Ticker", "Price"} & set(table[0].unique().to_pylist()):
        return None
    return Block(range(first, lines + 1), dict(zip(names, table.columns, strict=True))) if len(table) else None


def _records(text: Iterator[str], delimiter: str, line: int) -> Iterator[tuple[int, list[str] | None]]:
    """Each record with its first line's number, or None for a line with an unmatched quotation mark.

    Such a mark takes in the lines after it, so those are read again.
    """
    again: deque[str] = deque()
    taken: list[str] = []

    def lines() -> Iterator[str]:
        while next_line := again.popleft() if again else next(text, ""):
            taken.append(next_line)
            yield next_line

    while True:
        try:
            for cells in csv.reader(lines(), delimiter=delimiter, strict=True):
                yield line, cells
                line += len(taken)
                taken.clear()
            return
        except csv.Error:
            # Tab-separated files are often written with no quoting at all, so there the mark is only a character.
            yield line, taken[0].rstrip("\n").split("\t") if delimiter == "\t" else None
            again.extendleft(reversed(taken[1:]))
            line += 1
            taken.clear()


def _yfinance_rows(line: int, cells: list[str], fields: list[str], tickers: list[str]) -> Iterator[Row]:
    """yfinance saves three header rows, and a set of columns for each ticker."""
    for wanted in dict.fromkeys(tickers[1:]):
        own = {field: cell for field, ticker, cell in zip(fields, tickers, cells, strict=False) if ticker == wanted}
        yield Row(line, {"date": cells[0], "ticker": wanted, **own})


def read_rows(file: File, options: SourceOptions, layout: Layout | None = None) -> Iterator[Row | Block | Problem]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_TEXT))
    layout = layout or find_layout(file, options)
    if layout.kind not in (None, "documents"):
        content = file.content()
        found = find_columns(tuple(layout.header), "prices", options.columns) if layout.kind == "prices" else {}
        numeric = [found[name] for name in NUMBERS if name in found and found[name] != layout.header[0]]
        if block := _block(content, layout, file.encoding or options.encoding or "utf8", numeric):
            yield block
            return
        file = replace(file, stream=io.BufferedReader(io.BytesIO(content)))
    skipped = len(layout.title)
    header: list[str] = []
    levels: dict[str, list[str]] = {}
    last_column: set[str | None] = set()
    numbered = None  # R and pandas can save row numbers with no name above them
    for line, cells in _records(islice(file.text(options.encoding), skipped, None), layout.delimiter, skipped + 1):
        if cells is None:
            yield Problem(file.place, line, "a quotation mark is unmatched.")
            continue
        if not any(map(str.strip, cells)) or cells == header:
            continue
        if not header:
            header, levels = cells, {cells[0]: cells}
            continue
        if numbered is None:
            numbered = len(cells) == len(header) + 1 and cells[0] in ("0", "1") and bool(cells[-1])
            numbered &= layout.kind != "documents"
        cells = cells[numbered:]
        # Lists are typed by hand. A surplus field shifted nothing if the last column has one of its usual values.
        if layout.kind == "companies" and (len(cells) <= len(header) or cells[len(header) - 1] in last_column):
            cells = (cells + [""] * len(header))[: len(header)]
            last_column.add(cells[-1] or None)
        if any(cells[len(header) :]) or (len(cells) < len(header) and any(header[len(cells) :])):
            yield Problem(file.place, line, f"it has {len(cells)} fields where the header has {len(header)}.")
        elif len(levels) == 1 and line <= skipped + 2 and {header[0], cells[0]} == {"Price", "Ticker"}:
            levels[cells[0]] = cells
        elif len(levels) == 1:
            yield Row(line, dict(zip(header, cells, strict=False)))
        elif any(cells[1:]):
            yield from _yfinance_rows(line, cells, levels["Price"], levels["Ticker"])
