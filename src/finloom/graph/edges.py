"""The edges that hold at an instant: one for each claim, with the facts that support it."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pyarrow as pa

from finloom.graph.endings import HOLDS, Endings
from finloom.graph.facts import Facts, Ints, Mask, firsts
from finloom.graph.rules import RULES


@dataclass(frozen=True)
class Edges:
    """The best supported come first. `fact` is the latest fact behind each, and `sources` counts independent ones."""

    fact: Ints
    subject: Ints
    object: Ints
    claim: Ints
    planned: Mask
    sources: Ints
    first_fact: Ints

    def __len__(self) -> int:
        return len(self.fact)

    def __getitem__(self, chosen: Ints | Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def touch(self, nodes: Ints) -> Mask:
        return np.isin(self.subject, nodes) | np.isin(self.object, nodes)

    @property
    def key(self) -> Ints:
        """What makes two edges of different dates the same."""
        return 2 * self.claim + self.planned


def _distinct(groups: Ints, hashes: pa.ChunkedArray) -> Ints:
    """How many different hashes each of the sorted groups has."""
    mixed = np.sort((groups.astype(np.uint64) << np.uint64(34)) | (hashes.to_numpy() >> np.uint64(30)))
    return np.bincount((mixed[firsts(mixed)] >> np.uint64(34)).astype(np.int64))


def holding(facts: Facts, endings: Endings) -> Edges:
    done = endings.status["actual"] & facts.of([name for name, rule in RULES.items() if rule.ending])
    rows = np.flatnonzero(endings.stated & (endings.cause == HOLDS) & ~done & (facts.subject != facts.object))
    rows = rows[np.lexsort((facts.table["tiebreak"].to_numpy()[rows], facts.known[rows]))]
    planned = endings.status["planned"]
    order = np.argsort(2 * endings.claim[rows] + planned[rows], kind="stable")
    rows, recency = rows[order], order
    is_first = firsts(2 * endings.claim[rows] + planned[rows])
    groups, is_last = np.cumsum(is_first) - 1, np.roll(is_first, -1)
    # Two sentences of one text are one source, and so is one sentence in two texts.
    sources = np.minimum(*(_distinct(groups, facts.table[name].take(rows)) for name in ("origin", "sentence")))
    last = rows[is_last]
    edges = Edges(
        last, facts.subject[last], facts.object[last], endings.claim[last], planned[last], sources, rows[is_first]
    )
    # A plan that is retold after it was carried out is no second edge.
    kept = np.flatnonzero(firsts(edges.claim))
    return edges[kept[np.argsort(-(sources * len(rows) + recency[is_last])[kept])]]
