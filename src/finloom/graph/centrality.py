"""How central each node is in a symmetric matrix of ones. Nodes without an edge score 0."""

import logging
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array, csr_array

from finloom.graph.facts import Floats, Ints

log = logging.getLogger("finloom")

DAMPING = 0.85
# Betweenness is exact while nodes times edges is within this, and is estimated from a sample of sources beyond it.
MOST_WORK, FEWEST_SOURCES = 100_000_000, 64
MOST_CELLS = 2_000_000


def degree(matrix: csr_array) -> Ints:
    return np.asarray(np.diff(matrix.indptr))


def pagerank(matrix: csr_array) -> Floats:
    degrees = degree(matrix)
    rank = anywhere = (degrees > 0) / max(int(np.count_nonzero(degrees)), 1)
    while True:
        before, rank = rank, DAMPING * (matrix @ (rank / degrees.clip(1))) + (1 - DAMPING) * anywhere
        if np.abs(rank - before).sum() < 1e-9:
            return np.asarray(rank)


def _dependencies(matrix: csr_array, sources: Ints) -> Floats:
    """Search from all the sources at once. Each level has a row for each source, with its counts of shortest paths."""
    shape, rows = (len(sources), matrix.shape[0]), np.arange(len(sources))
    seen, credit = np.zeros(shape, bool), np.zeros(shape)
    levels = [coo_array((np.ones(len(sources)), (rows, sources)), shape)]
    while levels[-1].nnz:
        seen[levels[-1].coords] = True
        reached = (levels[-1] @ matrix).tocoo()
        is_new = ~seen[reached.coords]
        levels.append(coo_array((reached.data[is_new], (reached.row[is_new], reached.col[is_new])), shape))
    for below, above in pairwise(levels[:0:-1]):
        passed = csr_array(((1 + credit[below.coords]) / below.data, below.coords), shape) @ matrix
        passed = passed.multiply(above.tocsr()).tocoo()
        credit[passed.coords] = passed.data
    return np.asarray(credit.sum(axis=0))


def betweenness(matrix: csr_array) -> Floats:
    """The share of the shortest paths between other nodes that pass through each (Brandes, 2001)."""
    nodes = np.flatnonzero(degree(matrix))
    if len(nodes) < 3:
        return np.zeros(matrix.shape[0])
    sources = np.random.default_rng(0).permutation(nodes)[: max(FEWEST_SOURCES, MOST_WORK // matrix.nnz)]
    if len(sources) < len(nodes):
        log.warning(f"Betweenness is estimated from the paths of {len(sources):,} of the {len(nodes):,} entities.")
    batches = np.array_split(sources, min(len(sources), 1 + len(sources) * matrix.shape[0] // MOST_CELLS))
    total = np.sum([_dependencies(matrix, batch) for batch in batches], axis=0)
    return np.asarray(total * len(nodes) / (len(sources) * (len(nodes) - 1) * (len(nodes) - 2)))


MEASURES: dict[str, Callable[[csr_array], Floats | Ints]] = {
    "pagerank": pagerank,
    "degree": degree,
    "betweenness": betweenness,
}
