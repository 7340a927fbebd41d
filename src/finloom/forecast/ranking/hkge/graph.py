"""The graph as it stood at each close, in the numbers that a fitted network knows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Indices = NDArray[np.int64]

TYPES = ("stock", "organization", "person", "place", "product", "concept", "sector", "other")
LEAST_FACTS = 3  # that an entity needs for a vector of its own
# By each relation, a node hears from all of the day's stocks and from this many of its latest other neighbours.
NEIGHBOURS, NEIGHBOURS_OF_STOCKS = 8, 32
# A kind of edge is a relation with its direction, an age in trading days, and a month, day and hour (0 if it has none).
AGES, CALENDAR = 6, (13, 32, 25)


@dataclass(frozen=True)
class Vocabulary:
    """What has a learned vector. Entity 0 stands for all others, and facts of other relations are left out."""

    entities: list[str]
    relations: list[str]

    @classmethod
    def of(cls, facts: pd.DataFrame, companies: pd.Series) -> Self:
        counts = pd.concat([facts["head"], facts["tail"]]).value_counts()
        entities = {*counts.index[counts >= LEAST_FACTS], *companies.unique()}
        return cls(["", *sorted(entities)], sorted(facts["relation"].unique()))

    def entity(self, names: pd.Series | pd.Index) -> Indices:
        return np.maximum(pd.Index(self.entities).get_indexer(pd.Index(names)), 0).astype(np.int64)

    def triples(self, facts: pd.DataFrame) -> Indices:
        relation = pd.Index(self.relations).get_indexer(pd.Index(facts["relation"]))
        return np.stack([self.entity(facts["head"]), relation, self.entity(facts["tail"])], axis=1)

    @property
    def kinds(self) -> tuple[int, ...]:
        return 2 * len(self.relations), AGES, *CALENDAR


class Graph:
    """Messages along and against each fact of `History.facts`.

    Nodes and edges are sorted by name, so later facts cannot change the order in which a day's numbers are added.
    """

    def __init__(self, facts: pd.DataFrame, companies: pd.Series, vocabulary: Vocabulary) -> None:
        facts = facts[facts["relation"].isin(vocabulary.relations)]
        names = pd.Index(pd.concat([facts["head"], facts["tail"], companies]).unique()).sort_values()
        self.company = names.get_indexer(pd.Index(companies))
        self.entity = vocabulary.entity(names)
        ends = np.stack([names.get_indexer(pd.Index(facts[end])) for end in ("head", "tail")])

        # The first fact about an entity gives its type.
        types = np.stack([pd.Index(TYPES).get_indexer(pd.Index(facts[f"{end}_type"])) for end in ("head", "tail")])
        nodes, first = np.unique(ends.T.ravel(), return_index=True)
        self.types = np.full(len(names), TYPES.index("other"))
        self.types[nodes] = types.T.ravel()[first] % len(TYPES)

        against, fact = np.nonzero(facts[["along", "against"]].to_numpy(bool).T)
        source, target = ends[against, fact], ends[1 - against, fact]
        relation = vocabulary.triples(facts)[fact, 1] + against * len(vocabulary.relations)
        day, until, *calendar = facts[["day", "until", "month", "day_of_month", "hour"]].to_numpy(np.int64)[fact].T
        order = np.lexsort([source, -day, relation, target])
        kind = np.ravel_multi_index([relation, 0 * relation, *calendar], vocabulary.kinds) if len(fact) else fact
        self._edges = np.stack([source, kind, target, target * vocabulary.kinds[0] + relation])[:, order]
        self._day, self._until = day[order].astype(np.int32), until[order].astype(np.int32)

    def on(self, day: int, stocks: Indices) -> Indices:
        """Rows of source, kind and target at a close at which the nodes `stocks` are ranked."""
        rows = np.flatnonzero((self._day <= day) & (day < self._until))
        edges = self._edges[:, rows]
        edges[1] += np.minimum(day - self._day[rows], AGES - 1) * np.prod(CALENDAR)
        from_stock, to_stock = np.isin(edges[[0, 2]], stocks, kind="table")
        other = np.flatnonzero(~from_stock)
        inbox, place = edges[3, other], np.arange(len(other))
        newer = place - np.maximum.accumulate(place * (np.diff(inbox, prepend=-1) > 0))
        return np.delete(edges[:3], other[newer >= np.where(to_stock[other], NEIGHBOURS_OF_STOCKS, NEIGHBOURS)], axis=1)
