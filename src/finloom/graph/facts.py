"""A view's facts as arrays of numbers, beside the table that holds their words."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
INSTANT = pa.timestamp("us", "UTC")
NEVER = np.iinfo(np.int64).max


def microseconds(instant: datetime) -> int:
    return int(pa.scalar(instant, INSTANT).value)


def is_in(words: pa.Array, wanted: Iterable[str]) -> Mask:
    return np.asarray(pc.is_in(words, pa.array(wanted, pa.string())))


def among(keys: Ints, others: Ints) -> Mask:
    """`np.isin` by hashing, which is several times as fast for large keys."""
    return np.asarray(pc.is_in(pa.array(keys), pa.array(others)))


def coded(words: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The distinct words, sorted so that nothing depends on the order of rows, and the number of each row's."""
    encoded = words.fill_null("").dictionary_encode().combine_chunks()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    return encoded.dictionary.take(order), np.argsort(order)[encoded.indices.to_numpy()]


def firsts(keys: Ints) -> Mask:
    """The first of each run of equal keys."""
    return np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)]


class Facts:
    """`table` is as `store.network.network_facts` gives it, and `symmetric` names the relations with no direction.

    `subject` and `object` are places in `entities`, and `relation` in `relations`. Times are microseconds: `known`, and
    `at`, which is earlier for a done event or a spell that gives its own date.
    """

    def __init__(self, table: pa.Table, symmetric: Collection[str]) -> None:
        self.table = table
        # Taking a few rows from a column of many chunks costs as much as copying it.
        self.provenance = table.select(["known_at", "evidence", "source", "url", "fact_id"]).combine_chunks()
        self.entities, ends = coded(self.both_ends("_id"))
        self.subject, self.object = np.split(ends, 2)
        names, self.relation = coded(table["relation"])
        self.relations: list[str] = names.to_pylist()
        self.symmetric, self.is_symmetric = tuple(symmetric), self.of(symmetric)
        self.known, self.starts, self.until = map(self._times, ("known_at", "starts_at", "holds_until"))
        self.at = np.minimum(self.known, np.minimum(self.starts, self._times("happened_at")))

    def _times(self, column: str) -> Ints:
        return np.asarray(self.table[column].cast(pa.int64()).fill_null(NEVER))

    def both_ends(self, suffix: str) -> pa.ChunkedArray:
        """A column of the subjects, followed by that of the objects."""
        subjects, objects = (self.table[end + suffix] for end in ("subject", "object"))
        return pa.chunked_array(subjects.chunks + objects.chunks, subjects.type)

    def of(self, relations: Collection[str], rows: Ints | slice = slice(None)) -> Mask:
        return np.array([name in relations for name in self.relations], bool)[self.relation[rows]]

    def has_status(self, status: str) -> Mask:
        return is_in(self.table["status"], [status])

    def pairs(self, rows: Ints, match: str = "same") -> Ints:
        """One number for both ends: in their order, `reversed`, or the same `either` way."""
        one, other = self.subject[rows], self.object[rows]
        forward, backward = one * len(self.entities) + other, other * len(self.entities) + one
        return np.minimum(forward, backward) if match == "either" else backward if match == "reversed" else forward

    def claims(self) -> Ints:
        """One number for all the facts that have the same subject, relation and object."""
        rows = np.arange(len(self.table))
        pairs = np.where(self.is_symmetric, self.pairs(rows, "either"), self.pairs(rows))
        return np.asarray(pairs * len(self.relations) + self.relation)
