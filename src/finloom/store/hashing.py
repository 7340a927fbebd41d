"""Ids of source rows. DuckDB's quick hash may change between its versions, and its md5 is too slow for prices."""

from hashlib import blake2b

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ids = NDArray[np.uint64]


def _of_words(words: str) -> bytes:
    return blake2b(words.encode(), digest_size=8).digest()


def _bits(column: pa.ChunkedArray) -> Ids:
    """Eight bytes for each value; what stands for a null does not matter."""
    if pa.types.is_string(column.type):
        encoded = column.dictionary_encode().combine_chunks()
        digests = np.frombuffer(b"".join(map(_of_words, encoded.dictionary.to_pylist())), "<u8")
        return np.asarray(digests[encoded.indices.fill_null(0).to_numpy()])
    values = column.combine_chunks()
    values = values.view(pa.int32()) if pa.types.is_date32(values.type) else values
    values = values.view(pa.int64()) if values.type.bit_width == 64 else values.cast(pa.int64())
    return np.asarray((values.fill_null(0) if values.null_count else values).to_numpy().view(np.uint64))


def row_ids(table: str, rows: pa.Table) -> Ids:
    """A 64-bit hash of each row. Null cells leave it as it is, so a column added later changes no id."""
    ids = np.full(len(rows), int.from_bytes(_of_words(table)), np.uint64)
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if column.null_count < len(rows):
            # The finaliser of SplitMix64, in which every bit of the input changes half of the output's.
            mixed = _bits(column) + np.uint64(int.from_bytes(_of_words(name)))
            for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
                mixed ^= mixed >> np.uint64(shift)
                mixed *= np.uint64(factor)
            mixed ^= mixed >> np.uint64(31)
            ids += mixed * column.is_valid().to_numpy() if column.null_count else mixed
    return ids
