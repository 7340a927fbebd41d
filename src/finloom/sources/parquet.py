"""Parquet, a batch at a time."""

from collections.abc import Iterator

import pyarrow as pa

from finloom.schema.errors import InputError
from finloom.sources.files import File
from finloom.sources.kinds import recognise
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Block, Row


def read_rows(file: File, options: SourceOptions) -> Iterator[Row | Block]:
    from pyarrow.parquet import ParquetFile

    try:
        opened = ParquetFile(file.seekable())
        names = ["" if name == "__index_level_0__" else name for name in opened.schema_arrow.names]  # pandas's
        if recognise(tuple(names), options.columns, options.kind, file.name) != "documents":
            if len(table := opened.read()):
                yield Block(range(1, len(table) + 1), dict(zip(names, table.columns, strict=True)))
            return
        for number, cells in enumerate((row for batch in opened.iter_batches(4096) for row in batch.to_pylist()), 1):
            yield Row(number, cells)
    except pa.ArrowException as error:
        raise InputError(f"it is not a readable Parquet file ({error}).") from None
