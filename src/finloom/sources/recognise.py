"""Choose a file's format and kind, and read it."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem, Table
from finloom.sources import delimited, jsons, parquet
from finloom.sources.columns import SPELLINGS, find_columns, squeeze
from finloom.sources.files import File
from finloom.sources.kinds import NEEDS, recognise
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Block, Row
from finloom.sources.tables import READERS, Sheet, hypergraph, neo4j
from finloom.sources.text import TEXT_SUFFIXES, read_documents, read_plain, text_reader

Format = Callable[[File, SourceOptions], Iterator[Row | Block | Problem]]
FORMATS: dict[str, Format] = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], delimited.read_rows),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], jsons.read_rows),
    **dict.fromkeys([".parquet", ".pq"], parquet.read_rows),
}
COLUMN_NAME = re.compile(r"\s*(\S+( \S+){0,2}(?<![.!?]))?\s*")
ROWS_TO_RECOGNISE = 1000


def _format(file: File, options: SourceOptions) -> Format | None:
    """None for plain text."""
    if known := FORMATS.get(file.suffix):
        return known
    if file.suffix == ".txt" or not file.suffix or options.kind:
        head = file.head(options.encoding)
        if head.lstrip().startswith('{"'):
            return jsons.read_rows
        if head.startswith(hypergraph.HEADER):
            return hypergraph.read_rows
        # Spreadsheets save tables as .txt. A first line of prose has long "column names".
        layout = delimited.find_layout(file, options, title_rows=0)
        is_table = layout.kind and len(layout.header) > 1 and all(map(COLUMN_NAME.fullmatch, layout.header))
        if is_table or options.kind not in (None, "documents"):
            return delimited.read_rows
        if file.suffix == ".txt" or options.kind:
            return None
    known_suffixes = ", ".join([*FORMATS, ".xlsx", *TEXT_SUFFIXES])
    raise InputError(f"its kind is unknown. Finloom reads {known_suffixes}, or pass --kind.")


def _unknown(header: tuple[str, ...], told: str | None) -> InputError:
    columns = ", ".join(map(repr, header[:12]))
    if told:
        needs = " and ".join(need.replace("|", " or ") for need in NEEDS[told])
        return InputError(f"{told} need the columns {needs}, and it has {columns}. Name them with --column.")
    return InputError(f"its kind is unknown from the columns {columns}. Pass --kind and --column.")


def read_file(file: File, options: SourceOptions) -> Iterator[Document | Table | Problem]:
    if not file.stream.peek(1):
        raise InputError("the file is empty.")
    read_text = text_reader(file, options)
    if read_text or not (read_rows := _format(file, options)):
        yield from (read_text or read_plain)(file, options)
        return
    if read_rows is delimited.read_rows:
        layout = delimited.find_layout(file, options)
        title, rows = "".join(layout.title), delimited.read_rows(file, options, layout)
    else:
        title, rows = "", read_rows(file, options)
    # Rows of JSON need not have the same keys, so one bad row at the top must not decide the kind.
    top: list[Row | Block | Problem] = []
    kind, header = None, None
    for row in islice(rows, ROWS_TO_RECOGNISE):
        top.append(row)
        if not isinstance(row, Problem):
            header = tuple(row.cells)
            if neo4j.is_record(row.cells):
                yield from neo4j.read_graph(file, chain(top, rows), options)
                return
            if kind := recognise(header, options.columns, options.kind, file.name):
                break
    if not top:
        raise InputError("it has no rows.")
    if header is None:
        yield from (row for row in top if isinstance(row, Problem))
        if len(top) == ROWS_TO_RECOGNISE:
            raise InputError(f"none of its first {ROWS_TO_RECOGNISE:,} rows can be read, so the rest were not tried.")
        return
    if kind is None:
        raise _unknown(header, options.kind)
    for ours, theirs in options.columns.items():
        if ours in SPELLINGS[kind] and squeeze(find_columns(header, kind, options.columns).get(ours, "")) != squeeze(
            theirs
        ):
            raise InputError(f"it has no column {theirs!r}, which --column names as {ours}.")
    if kind == "documents":
        yield from read_documents(file, (row for row in chain(top, rows) if not isinstance(row, Block)), options)
    else:
        sheet = Sheet(file, kind, chain(top, rows), options, title)
        yield from READERS[kind](sheet)
        yield from sorted(sheet.problems, key=lambda problem: problem.row or 0)
