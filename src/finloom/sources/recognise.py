"""Choose a file's format and kind, and read it."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem, Table
from finloom.sources import delimited, jsonlines, parquet
from finloom.sources.columns import NEEDS, SPELLINGS, find_columns, recognise, squeeze
from finloom.sources.companies import read_companies
from finloom.sources.files import File
from finloom.sources.fundamentals import read_fundamentals
from finloom.sources.options import SourceOptions
from finloom.sources.prices import read_prices
from finloom.sources.rows import Row
from finloom.sources.sheet import Sheet
from finloom.sources.text import TEXT_SUFFIXES, read_documents, read_plain, text_reader

Format = Callable[[File, SourceOptions], Iterator[Row | Problem]]
FORMATS: dict[str, Format] = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], delimited.read_rows),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], jsonlines.read_rows),
    **dict.fromkeys([".parquet", ".pq"], parquet.read_rows),
}
COLUMN_NAME = re.compile(r"\s*(\S+( \S+){0,2}(?<![.!?]))?\s*")
ROWS_TO_RECOGNISE = 1000
TABLES = {"prices": read_prices, "companies": read_companies, "fundamentals": read_fundamentals}


def _format(file: File, options: SourceOptions) -> Format | None:
    """None for plain text."""
    if known := FORMATS.get(file.suffix):
        return known
    if file.suffix == ".txt" or not file.suffix or options.kind:
        head = file.head(options.encoding)
        if head.lstrip().startswith('{"'):
            return jsonlines.read_rows
        # Spreadsheets save tables as .txt. A first line of prose has long "column names".
        found, first = delimited.find_header(head, options, title_rows=0), head.partition("\n")[0]
        if found and found[1] in first and all(map(COLUMN_NAME.fullmatch, first.split(found[1]))):
            return delimited.read_rows
        if options.kind not in (None, "documents"):
            return delimited.read_rows
        if file.suffix == ".txt" or options.kind:
            return None
    raise InputError(f"its kind is unknown. Finloom reads {', '.join([*FORMATS, *TEXT_SUFFIXES])}, or pass --kind.")


def read_file(file: File, options: SourceOptions) -> Iterator[Document | Table | Problem]:
    if not file.stream.peek(1):
        raise InputError("the file is empty.")
    read_text = text_reader(file, options)
    if read_text or not (read_rows := _format(file, options)):
        yield from (read_text or read_plain)(file, options)
        return
    rows = read_rows(file, options)
    # Rows of JSON need not have the same keys, so one bad row at the top must not decide the kind.
    top: list[Row | Problem] = []
    kind = first = None
    for row in islice(rows, ROWS_TO_RECOGNISE):
        top.append(row)
        if isinstance(row, Row) and (kind := recognise(tuple((first := row).cells), options.columns, options.kind)):
            break
    if not top:
        raise InputError("it has no rows.")
    if first is None:
        yield from (row for row in top if isinstance(row, Problem))
        if len(top) == ROWS_TO_RECOGNISE:
            raise InputError(f"none of its first {ROWS_TO_RECOGNISE:,} rows can be read, so the rest were not tried.")
        return
    if kind is None:
        needs = "; ".join(f"{name} need {NEEDS[name]}" for name in ([options.kind] if options.kind else NEEDS))
        columns = ", ".join(map(repr, list(first.cells)[:12]))
        raise InputError(f"its kind is unknown from the columns {columns} ({needs}). Pass --kind and --column.")
    found = find_columns(tuple(first.cells), kind, options.columns)
    for ours, theirs in options.columns.items():
        if first.number and ours in SPELLINGS[kind] and squeeze(found.get(ours, "")) != squeeze(theirs):
            raise InputError(f"it has no column {theirs!r}, which --column names as {ours}.")
    if kind == "documents":
        yield from read_documents(file, chain(top, rows), options)
    else:
        sheet = Sheet(file, kind, chain(top, rows), options)
        yield Table(kind, TABLES[kind](sheet))
        yield from sheet.problems
