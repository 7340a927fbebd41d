"""Parquet, a batch at a time."""

from collections.abc import Iterator

import pyarrow as pa

from finloom.schema.errors import InputError
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Row


def read_rows(file: File, options: SourceOptions) -> Iterator[Row]:
    from pyarrow.parquet import ParquetFile

    try:
        batches = ParquetFile(file.seekable()).iter_batches(4096)
        for number, cells in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield Row(number, cells)
    except pa.ArrowException as error:
        raise InputError(f"it is not a readable Parquet file ({error}).") from None
