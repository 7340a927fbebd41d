"""Closeness that no short path shows: in a low-rank picture of the graph, and in the steps when two entities appear."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from finloom.forecast.links.counts import Counts, Feature, rows_of, scaled, with_values
from finloom.forecast.links.history import Codes, Questions, Scores
from finloom.forecast.links.paths import Paths

SIZE, ROUNDS = 32, 3
STEPS = 64


def _unit(rows: np.ndarray) -> Scores:
    return np.asarray(rows / np.sqrt(np.square(rows).sum(1, keepdims=True) + 1e-12), np.float32)


def _vectors(links: csr_array) -> Scores:
    """Entities that have like columns get like vectors, by a few rounds of subspace iteration."""
    links = with_values(links, np.sqrt(links.data))
    links = with_values(links, links.data * (links.sum(axis=0)[links.indices] + 3) ** -0.5)
    links = scaled(links, (links.sum(axis=1) + 1) ** -0.5)
    basis = np.random.default_rng(0).standard_normal((links.shape[1], SIZE), np.float32)
    for _ in range(ROUNDS):
        basis = links.T @ (links @ basis)
        spread, axes = np.linalg.eigh((basis.T @ basis).astype(float))
        basis = basis @ (axes / np.sqrt(np.maximum(spread, 1e-6 * spread[-1]))).astype(np.float32)
    return _unit(basis)


def _appearances(counts: Counts) -> csr_array:
    edges, ages = counts.history.directed
    is_recent = ages < STEPS
    places = (edges[is_recent, 0], ages[is_recent].astype(int))
    return csr_array((np.ones(len(places[0]), np.float32), places), (counts.size, STEPS))


class Latent:
    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self._entities, self._objects = _vectors(paths.neighbours), _vectors(paths.answers)
        seen = np.sqrt(_appearances(paths.counts).toarray())
        self._rhythm = _unit(seen - seen.sum(1, keepdims=True) * seen.sum(0) / (seen.sum() + 1e-9))

    def features(self, asked: Questions, row: Codes, target: Codes) -> Iterator[Feature]:
        paths, is_known = self.paths, (asked.subject >= 0)[:, None]
        walk, answers = rows_of(paths.walk, asked.subject), rows_of(paths.answer_shares, paths.counts.role_of(asked))
        for name, own, theirs in (
            ("latent_subject", self._entities[asked.subject] * is_known, self._entities),
            ("latent_neighbours", walk @ self._entities, self._entities),
            ("latent_answers", answers @ self._objects, self._objects),
            ("latent_neighbours_as_objects", walk @ self._objects, self._objects),
            ("rhythm", self._rhythm[asked.subject] * is_known, self._rhythm),
        ):
            yield name, (own[row] * theirs[target]).sum(1)
