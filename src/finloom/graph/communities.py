"""Communities by Louvain's method (Blondel and others, 2008), moving many nodes at once so that it runs on arrays."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from finloom.graph.facts import Ints, firsts

BATCHES, MOST_SWEEPS = 16, 20
SETTLED = 0.002  # the share of nodes that may still be moving


def _membership(labels: Ints, width: int) -> csr_array:
    return csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), (len(labels), width))


def _moved(matrix: csr_array, labels: Ints, resolution: float, random: np.random.Generator) -> Ints:
    """Move each node to the neighbouring community that gains the most modularity, until few still move."""
    size, strength = len(labels), matrix.sum(axis=1)
    cost = resolution * strength / strength.sum()
    others = matrix - csr_array((matrix.diagonal(), (np.arange(size),) * 2), matrix.shape)
    batches = [(nodes, others[nodes]) for nodes in np.array_split(random.permutation(size), BATCHES)]
    for _ in range(MOST_SWEEPS):
        restless = 0
        for nodes, rows in batches:
            totals, own = np.bincount(labels, strength, size), labels[nodes]
            ties = rows @ _membership(labels, size)
            row = np.repeat(np.arange(len(nodes)), np.diff(ties.indptr))
            is_own = ties.indices == own[row]
            staying = np.bincount(row, ties.data * is_own, len(nodes)) - cost[nodes] * (totals[own] - strength[nodes])
            gain = ties.data - cost[nodes][row] * totals[ties.indices] - staying[row]
            best = np.full(len(nodes), 1e-9)
            np.maximum.at(best, row, gain)
            moves = np.flatnonzero((gain == best[row]) & ~is_own)
            moves = moves[firsts(row[moves])]
            restless += len(moves)
            # Two neighbours that both moved could swap places for ever.
            moves = moves[random.random(len(moves)) < 0.9]
            labels[nodes[row[moves]]] = ties.indices[moves]
        if restless <= SETTLED * size:
            break
    return labels


def _connected(matrix: csr_array, labels: Ints) -> Ints:
    """Split each community into its connected parts, and number them from 0."""
    inside = matrix.copy()
    inside.data *= np.repeat(labels, np.diff(matrix.indptr)) == labels[matrix.indices]
    inside.eliminate_zeros()
    return np.asarray(connected_components(inside, directed=False)[1])


def louvain(matrix: csr_array, resolution: float = 1.0) -> Ints:
    """A community for each node of a symmetric matrix. The same matrix always gives the same ones."""
    random = np.random.default_rng(0)

    def improved(level: csr_array) -> Ints:
        labels = _connected(level, _moved(level, np.arange(level.shape[0]), resolution, random))
        if labels.max() + 1 == len(labels):
            return labels
        members = _membership(labels, labels.max() + 1)
        return _moved(level, improved((members.T @ level @ members).tocsr())[labels], resolution, random)

    return _connected(matrix, improved(matrix)) if matrix.nnz else np.arange(matrix.shape[0])
