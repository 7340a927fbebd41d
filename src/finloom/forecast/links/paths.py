"""Objects that the graph suggests for a question: by rules, by paths, and by what similar subjects link to.

Every product here is sparse and row by row, so a question's answer cannot depend on what else is asked with it.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from finloom.forecast.links.counts import COUNT, QUICK, Counts, Feature, rows_of, scaled, shares, with_values
from finloom.forecast.links.history import Codes, Questions

NEAREST = 50
Suggestion = tuple[str, csr_array]


def unit_rows(matrix: csr_array) -> csr_array:
    return scaled(matrix, (with_values(matrix, matrix.data**2).sum(axis=1) + 1e-12) ** -0.5)


def _profiles(matrix: csr_array) -> csr_array:
    """Rows to compare by cosine, in which a column that many rows have counts for little."""
    rarity = np.log1p(matrix.shape[0] / np.bincount(matrix.indices)[matrix.indices])
    return unit_rows(with_values(matrix, np.sqrt(matrix.data) * rarity))


def nearest(similar: csr_array, own: Codes) -> csr_array:
    """Each row's `NEAREST` largest entries, squared, without the column `own`."""
    values = similar.data * (similar.indices != own.repeat(np.diff(similar.indptr)))
    for start, stop in zip(similar.indptr[:-1], similar.indptr[1:], strict=True):
        if stop - start > NEAREST:
            row = values[start:stop]
            row[row < np.partition(row, -NEAREST)[-NEAREST]] = 0
    kept = with_values(similar, values**2).copy()
    kept.eliminate_zeros()
    return kept


def _follows(seen: csr_array) -> np.ndarray:
    """From counts by (anything, relation): given one fact's relation, the chance of each for another in its row."""
    others = np.maximum(seen.sum(axis=1) - 1, 1)
    weighted = scaled(seen, 1 / others)
    together = (weighted.T @ seen).toarray() - np.diag(weighted.sum(axis=0))
    return np.asarray(np.maximum(together, 0) / (seen.sum(axis=0)[:, None] + 5), np.float32)


class Paths:
    def __init__(self, counts: Counts) -> None:
        self.counts = counts
        self.answers, self.neighbours = counts.answers(), counts.neighbours()
        self.answer_shares, self.walk = counts.answer_shares, counts.walk
        self.recent_walk = shares(counts.neighbours(QUICK), 0.5)
        self.entity_profiles, self.role_profiles = _profiles(self.neighbours), _profiles(self.answers)
        self._entity_columns, self._role_columns = self.entity_profiles.T.tocsr(), self.role_profiles.T.tocsr()
        pair = np.unique(counts.pairs.keys // 2, return_inverse=True)[1][counts.pairs.group]
        by_pair = csr_array((counts.triples.measures[COUNT], (pair, counts.relation)), (pair.max() + 1, counts.kinds))
        self.rules = np.pad(_follows(by_pair), ((0, 0), (0, 1)))  # the last column is for a new relation
        roles = (counts.role_entity, counts.role_relation)
        self._roles = csr_array((np.ones(len(roles[0])), (roles[0], np.arange(len(roles[0])))))
        by_entity = csr_array((counts.roles.measures[COUNT], roles), (counts.size, counts.kinds))
        self._fitness = np.pad(shares(by_entity) @ _follows(by_entity), ((0, 0), (0, 1)))

    def _by_rules(self, entities: csr_array, asked: Questions) -> csr_array:
        """From weights on entities to weights on their roles, by how often each relation goes with the one asked."""
        roles = entities @ self._roles
        relation = asked.relation.repeat(np.diff(roles.indptr))
        return with_values(roles, roles.data * self.rules[self.counts.role_relation[roles.indices], relation])

    def their_answers(self, entities: csr_array, asked: Questions) -> csr_array:
        """What these entities, weighted for each question, have linked to by its relation."""
        row = np.arange(len(asked)).repeat(np.diff(entities.indptr))
        role = self.counts.roles.find(self.counts.role_key(entities.indices.astype(np.int64), asked.relation[row]))
        weights = (entities.data[role >= 0], (row[role >= 0], role[role >= 0]))
        return csr_array(weights, (len(asked), self.answers.shape[0])) @ self.answer_shares

    def suggestions(self, asked: Questions) -> Iterator[Suggestion]:
        """Questions by entities. A row sums to 1 at most, and to less where the evidence is thin."""
        subjects, which = np.unique(asked.subject, return_inverse=True)
        own = csr_array((asked.subject >= 0, (np.arange(len(asked)), np.maximum(asked.subject, 0))))
        own.resize(len(asked), self.counts.size)
        yield "rules", shares(self._by_rules(own, asked) @ self.answers, 0.1)
        first = rows_of(self.walk, subjects)
        yield "two_hops", (first @ self.walk)[which]
        yield (
            "recent_two_hops",
            (nearest(rows_of(self.recent_walk, subjects), subjects).sqrt() @ self.recent_walk)[which],
        )
        yield "neighbours_answers", self.their_answers(first[which], asked)
        likeness = rows_of(self.entity_profiles, subjects) @ self._entity_columns
        similar = shares(nearest(likeness, subjects), 0.1)
        yield "similar_subjects_answers", self.their_answers(similar[which], asked)
        yield "similar_subjects_neighbours", (similar @ self.walk)[which]
        role = self.counts.role_of(asked)
        alike = nearest(rows_of(self.role_profiles, role) @ self._role_columns, role)
        yield "similar_questions_answers", shares(alike, 0.1) @ self.answer_shares
        yield "likeness", likeness[which]

    def features(self, asked: Questions, row: Codes, target: Codes) -> Iterator[Feature]:
        yield "fitness", self._fitness[target, np.where(asked.relation < 0, -1, asked.relation ^ 1)[row]]
        degrees = np.append(np.diff(self.neighbours.indptr), 0)
        yield "subject_degree", degrees[asked.subject[row]]
        yield "object_degree", degrees[target]
