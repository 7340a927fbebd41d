"""A view's facts as arrays of numbers, beside the table that holds their words."""

from collections.abc import Collection, Iterable
from copy import copy
from datetime import datetime
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from finloom.graph.rules import RULES
from finloom.schema.ontology import STATUSES

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
INSTANT = pa.timestamp("us", "UTC")
NEVER = np.iinfo(np.int64).max
SMALL_KEYS = 2**20
PROVENANCE = ("known_at", "evidence", "source", "url", "fact_id")


def microseconds(instant: datetime) -> int:
    return int(pa.scalar(instant, INSTANT).value)


def is_in(words: pa.Array, wanted: Iterable[str]) -> Mask:
    return np.asarray(pc.is_in(words, pa.array(wanted, pa.string())))


def among(keys: Ints, others: Ints) -> Mask:
    """`np.isin` by a table of small keys or else by hashing, which is several times as fast for large ones."""
    if max(keys.max(initial=0), others.max(initial=0)) >= SMALL_KEYS:
        return np.asarray(pc.is_in(pa.array(keys), pa.array(others)))
    is_given = np.zeros(SMALL_KEYS, bool)
    is_given[others] = True
    return is_given[keys]


def coded(words: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The distinct words, sorted so that nothing depends on the order of rows, and the number of each row's."""
    encoded = words.fill_null("").dictionary_encode().combine_chunks()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    return encoded.dictionary.take(order), np.argsort(order)[encoded.indices.to_numpy()]


def firsts(keys: Ints) -> Mask:
    """The first of each run of equal keys."""
    return np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)]


def count_distinct(groups: Ints, hashes: Ints, least: int = 0) -> Ints:
    """How many different hashes each group has, for at `least` so many groups."""
    mixed = np.sort((groups.astype(np.uint64) << np.uint64(34)) | (hashes >> np.uint64(30)))
    return np.bincount((mixed[firsts(mixed)] >> np.uint64(34)).astype(np.int64), minlength=least)


def _times(column: pa.ChunkedArray) -> Ints:
    return np.asarray(column.cast(pa.int64()).fill_null(NEVER))


def both_ends(table: pa.Table, suffix: str) -> pa.ChunkedArray:
    """A column of the subjects, followed by that of the objects."""
    subjects, objects = (table[end + suffix] for end in ("subject", "object"))
    return pa.chunked_array(subjects.chunks + objects.chunks, subjects.type)


class Facts:
    """`table` is as `store.network.network_facts` gives it, and `symmetric` names the relations with no direction.

    `subject` and `object` are places in `entities`, and `relation` in `relations`. Times are microseconds: `known`, and
    `at`, which is earlier for a done event or a spell that gives its own date. `claim` is one number for all the facts
    with the same subject, relation and object, and `recency` rises with `known` and has no ties. A `partial` fact has
    a sentence that tells of only a part, such as a stake.
    """

    def __init__(self, table: pa.Table, symmetric: Collection[str]) -> None:
        self._table, self._rows = table, np.arange(len(table))
        # Taking a few rows from a column of many chunks costs as much as copying it.
        self._words = table.select([*PROVENANCE, "predicate"]).combine_chunks()
        self.entities, ends = coded(both_ends(table, "_id"))
        self.subject, self.object = np.split(ends, 2)
        names, self.relation = coded(table["relation"])
        self.relations: list[str] = names.to_pylist()
        self.symmetric, self.is_symmetric = tuple(symmetric), self.of(symmetric)
        self._status = np.asarray(pc.index_in(table["status"], pa.array(STATUSES)).fill_null(-1), np.int8)
        self.is_text, self.is_listed = (is_in(table["basis"], [basis]) for basis in ("text", "table"))
        self.object_has_ticker = np.asarray(table["object_ticker"].is_valid())
        self.origin, self.sentence = (table[name].to_numpy() for name in ("origin", "sentence"))
        self.known, self.starts, self.until = (_times(table[name]) for name in ("known_at", "starts_at", "holds_until"))
        self.at = np.minimum(self.known, np.minimum(self.starts, _times(table["happened_at"])))
        pairs = np.where(self.is_symmetric, self.pairs(self._rows, "either"), self.pairs(self._rows))
        self.claim = np.unique(pairs * len(self.relations) + self.relation, return_inverse=True)[1]
        self.recency = np.empty(len(table), np.int64)
        self.recency[np.lexsort((self.claim, table["tiebreak"].to_numpy(), self.known))] = self._rows
        self.partial = np.zeros(len(table), bool)
        for name, rule in RULES.items():
            if rule.partial and len(own := np.flatnonzero(self.of([name]))):
                said = pc.replace_substring_regex(self._words["evidence"].take(own), r"\s+", " ")
                self.partial[own] = pc.match_substring_regex(said, rule.partial, ignore_case=True).fill_null(False)

    def __len__(self) -> int:
        return len(self._rows)

    def take(self, rows: Ints, until: pa.ChunkedArray) -> tuple[Self, Ints]:
        """Some of the facts, which hold `until` then, and each entity's new number. No word is looked at again."""
        part = copy(self)
        vars(part).update({name: each[rows] for name, each in vars(self).items() if isinstance(each, np.ndarray)})
        is_left = np.zeros(len(self.entities), bool)
        is_left[part.subject] = is_left[part.object] = True
        nodes = np.cumsum(is_left) - 1
        part.entities, part.subject, part.object = (
            self.entities.filter(is_left),
            nodes[part.subject],
            nodes[part.object],
        )
        part.until = _times(until)
        return part, nodes

    @property
    def table(self) -> pa.Table:
        is_whole = np.array_equal(self._rows, np.arange(len(self._table)))
        return self._table if is_whole else self._table.take(self._rows)

    def words(self, rows: Ints, columns: Collection[str] = PROVENANCE) -> pa.Table:
        return self._words.select(columns).take(self._rows[rows])

    def of(self, relations: Collection[str], rows: Ints | slice = slice(None)) -> Mask:
        return np.array([name in relations for name in self.relations], bool)[self.relation[rows]]

    def has_status(self, status: str) -> Mask:
        return np.asarray(self._status == STATUSES.index(status))

    def pairs(self, rows: Ints, match: str = "same") -> Ints:
        """One number for both ends: in their order, `reversed`, or the same `either` way."""
        one, other = self.subject[rows], self.object[rows]
        forward, backward = one * len(self.entities) + other, other * len(self.entities) + one
        return np.minimum(forward, backward) if match == "either" else backward if match == "reversed" else forward
