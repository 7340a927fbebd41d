"""Edges arranged for walking, and the hubs that walks keep out of."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from finloom.graph.edges import Edges
from finloom.graph.entities import Entities
from finloom.graph.facts import Facts, Ints, Mask
from finloom.graph.rules import HUBS


def _is_named(given: pa.Array, names: Collection[str]) -> Mask:
    pattern = rf"^(the )?({'|'.join(map(re.escape, names))})(\.com|,? (news|inc|ltd|l\.?p|investment|research)\.?)*$"
    return np.asarray(pc.match_substring_regex(given, pattern, ignore_case=True))


class Adjacency:
    """`hubs` has each node's kind of hub, or null. Those of a kind in `through` are walked like any other node.

    An organization is a broker, a regulator or an exchange on the edges where it acts as one, and on all its edges if
    those are most of the ones that it has with organizations.
    """

    def __init__(self, facts: Facts, edges: Edges, entities: Entities, through: Collection[str]) -> None:
        self.size, self.edges = len(entities), edges
        self._ends = np.stack([edges.subject, edges.object])
        self._shut = np.zeros(self._ends.shape, bool)
        is_organization = entities.of_type("organization")
        dealings = self._count(self._ends[:, is_organization[self._ends].all(axis=0)])
        kinds, is_shut = np.full(self.size, -1), np.zeros(self.size, bool)
        for number, (name, hub) in enumerate(HUBS.items()):
            is_hub = entities.of_type(hub.type) if hub.type else np.zeros(self.size, bool)
            if hub.subject_of or hub.object_of:
                acts = np.stack([facts.of(hub.subject_of, edges.fact), facts.of(hub.object_of, edges.fact)])
                is_hub |= 2 * self._count(self._ends[acts]) > dealings
                self._shut |= acts & (name not in through)
            if hub.names:
                is_hub[is_organization] |= _is_named(entities.names.filter(is_organization), hub.names)
            kinds[is_hub] = number
            is_shut |= is_hub & (name not in through)
        self._shut |= is_shut[self._ends]
        self.hubs = pa.array(list(HUBS)).take(pa.array(kinds, mask=kinds < 0))
        self._is_clear: Mask = ~(self._shut[0] | self._shut[1])
        self._hub_edges = self._count(self._ends[self._shut])
        self.degree = self._count(self._ends)
        # A row for each node, which holds the place in `_ends` of each edge's far end.
        self._incidence = csr_array(
            (np.ones(self._ends.size, bool), (self._ends[::-1].ravel(), np.arange(self._ends.size))),
            (self.size, self._ends.size),
        )

    def _count(self, nodes: Ints) -> Ints:
        return np.bincount(nodes.ravel(), minlength=self.size)

    def around(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Every edge of the nodes, and the node at its far end."""
        starts, ends = self._incidence.indptr[nodes], self._incidence.indptr[nodes + 1]
        sizes = ends - starts  # SciPy's own slicing takes longer to start than this does to end
        places = self._incidence.indices[np.arange(sizes.sum()) + np.repeat(ends - sizes.cumsum(), sizes)]
        return places % max(len(self.edges), 1), self._ends.ravel()[places]

    def is_open(self, asked: Ints, edges: Ints | None = None) -> Mask:
        """Whether the edges keep clear of hubs, other than those asked about."""
        edges = np.arange(len(self.edges)) if edges is None else edges
        is_open = self._is_clear[edges]
        if (self._hub_edges[asked] > 0).any():
            doubtful = edges[~is_open]
            is_open[~is_open] = ~(self._shut[:, doubtful] & ~np.isin(self._ends[:, doubtful], asked)).any(axis=0)
        return is_open

    def levels(self, start: Ints, hops: int, asked: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For each hop, the nodes first reached at it over open edges, and the best supported edge to each."""
        seen = np.zeros(self.size, bool)
        frontier, seen[start] = start, True
        for _ in range(hops):
            edges, nodes = self.around(frontier)
            is_new = ~seen[nodes] & self.is_open(asked, edges)
            best = np.full(self.size, len(self.edges))
            np.minimum.at(best, nodes[is_new], edges[is_new])
            frontier = np.flatnonzero(best < len(self.edges))
            if not len(frontier):
                return
            seen[frontier] = True
            yield frontier, best[frontier]

    def joining(self, chosen: Ints | Mask) -> csr_array:
        """The symmetric matrix with a 1 for each pair that one of the edges joins."""
        ends = self._ends[:, chosen].astype(np.int32)
        matrix = csr_array((np.ones(ends.size), (ends.ravel(), ends[::-1].ravel())), (self.size, self.size))
        matrix.data[:] = 1
        return matrix

    @cached_property
    def matrix(self) -> csr_array:
        """The network without its hubs, directions or weights: how often a tie is in the news is not its strength."""
        return self.joining(self._is_clear)
