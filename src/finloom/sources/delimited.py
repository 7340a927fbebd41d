"""CSV and its relatives, whatever the delimiter, and with any title rows above the header."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from itertools import islice

from finloom.schema.inputs import Problem
from finloom.sources.columns import recognise
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import LONGEST_TEXT, Row

DELIMITERS = ",\t;|"
TITLE_ROWS = 20


def find_header(head: str, options: SourceOptions, title_rows: int = TITLE_ROWS) -> tuple[int, str] | None:
    """The index and delimiter of the first line that names the columns of a known kind."""
    lines = list(islice(io.StringIO(head, newline=None), title_rows + 4))
    for index, line in enumerate(lines[: title_rows + 1]):
        splits = [(tuple(next(csv.reader([line], delimiter=delimiter), ())), delimiter) for delimiter in DELIMITERS]
        header, delimiter = max(splits, key=lambda split: len(split[0]))
        is_title = len(header) == 1 and any(d in later for later in lines[index + 1 : index + 4] for d in "\t;")
        if not is_title and recognise(header, options.columns, options.kind):
            return index, delimiter
    return None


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


def read_rows(file: File, options: SourceOptions) -> Iterator[Row | Problem]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_TEXT))
    head = file.head(options.encoding)
    skipped, delimiter = find_header(head, options) or (0, max(DELIMITERS, key=head.partition("\n")[0].count))
    header: list[str] = []
    levels: dict[str, list[str]] = {}
    for line, cells in _records(islice(file.text(options.encoding), skipped, None), delimiter, skipped + 1):
        if cells is None:
            yield Problem(file.place, line, "a quotation mark is unmatched.")
        elif not any(map(str.strip, cells)) or cells == header:
            continue
        elif not header:
            header, levels = cells, {cells[0]: cells}
        elif any(cells[len(header) :]) or (len(cells) < len(header) and any(header[len(cells) :])):
            yield Problem(file.place, line, f"it has {len(cells)} fields where the header has {len(header)}.")
        elif line == skipped + 2 and {header[0], cells[0]} == {"Price", "Ticker"}:
            levels[cells[0]] = cells
        elif len(levels) == 1:
            yield Row(line, dict(zip(header, cells, strict=False)))
        elif any(cells[1:]):
            yield from _yfinance_rows(line, cells, levels["Price"], levels["Ticker"])
