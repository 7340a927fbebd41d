"""The edges that hold at an instant: one for each claim, with the facts that support it."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from finloom.graph.endings import HOLDS, Endings
from finloom.graph.facts import Facts, Ints, Mask, among, count_distinct, firsts
from finloom.graph.rules import ENDINGS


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


def _grouped(facts: Facts, rows: Ints, planned: Mask) -> Edges:
    keys, span = 2 * facts.claim[rows] + planned[rows], facts.recency.max(initial=0) + 1
    order = np.argsort(keys * span + facts.recency[rows], kind="stable")
    rows, is_first = rows[order], firsts(keys[order])
    groups, is_last = np.cumsum(is_first) - 1, np.roll(is_first, -1)
    # Two sentences of one text are one source, and so is one sentence in two texts.
    sources = np.minimum(*(count_distinct(groups, hashes[rows]) for hashes in (facts.origin, facts.sentence)))
    last, first = rows[is_last], rows[is_first]
    # A plan that is retold after it was carried out is no second edge.
    kept = np.flatnonzero(firsts(facts.claim[last]))
    kept = kept[np.argsort(-(sources[kept] * span + facts.recency[last[kept]]))]
    last = last[kept]
    return Edges(
        last, facts.subject[last], facts.object[last], facts.claim[last], planned[last], sources[kept], first[kept]
    )


def holding(facts: Facts, endings: Endings) -> Edges:
    done = endings.status["actual"] & facts.of(ENDINGS)
    rows = np.flatnonzero(endings.stated & (endings.cause == HOLDS) & ~done & (facts.subject != facts.object))
    return _grouped(facts, rows, endings.status["planned"])


def lapsed(facts: Facts, endings: Endings) -> Edges:
    """The claims that were stated, and of whose facts none holds."""
    rows = np.flatnonzero(endings.stated & (endings.cause != HOLDS))
    rows = rows[~among(facts.claim[rows], facts.claim[endings.stated & (endings.cause == HOLDS)])]
    return _grouped(facts, rows, endings.status["planned"])
