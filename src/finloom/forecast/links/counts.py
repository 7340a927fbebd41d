"""How often and how lately each triple, pair and entity has been seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from finloom.forecast.links.history import Codes, History, Questions, Scores

HALF_LIVES = (1, 4, 16, 64)  # in steps
MEASURES = (*(f"half_life_{steps}" for steps in HALF_LIVES), "count", "weight", "latest", "earliest")
QUICK, COUNT, WEIGHT, LATEST, EARLIEST = 1, 4, 5, 6, 7
NEVER = 1e5  # the age of what has not happened
Feature = tuple[str, NDArray[Any]]


def fading(ages: NDArray[np.float64]) -> NDArray[np.float64]:
    """A power law: last week counts most, yet last year still counts."""
    return (1 + ages) ** -0.6


class Tally:
    """The `MEASURES` of each distinct key. A key that is negative or was never seen has counts of zero."""

    def __init__(self, keys: Codes, measures: NDArray[Any]) -> None:
        """`measures` has a row for each of `MEASURES` and a column for each key, which may repeat."""
        self.keys, self.group = np.unique(keys, return_inverse=True)
        size = len(self.keys) + 1
        latest, earliest = np.full(size, NEVER), np.zeros(size)
        np.minimum.at(latest, self.group, measures[LATEST])
        np.maximum.at(earliest, self.group, measures[EARLIEST])
        self._all = np.stack([*(np.bincount(self.group, row, size) for row in measures[:LATEST]), latest, earliest])
        self.measures = self._all[:, :-1]

    def find(self, keys: Codes) -> Codes:
        if not len(self.keys):
            return np.full(len(keys), -1)
        place = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[place] == keys, place, -1)

    def __getitem__(self, keys: Codes) -> Scores:
        return self._all[:, self.find(keys)].astype(np.float32)


def shares(matrix: csr_array, smoothing: float = 0.0) -> csr_array:
    """Each row over its sum. `smoothing` is added to the sum, so that a thin row counts for less."""
    return scaled(matrix, 1 / (matrix.sum(axis=1) + smoothing + 1e-12))


def scaled(matrix: csr_array, by_row: NDArray[Any]) -> csr_array:
    return with_values(matrix, matrix.data * by_row.repeat(np.diff(matrix.indptr)))


def with_values(matrix: csr_array, values: NDArray[Any]) -> csr_array:
    return csr_array((values.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def rows_of(matrix: csr_array, rows: Codes) -> csr_array:
    """Row -1 is empty."""
    return scaled(matrix[np.maximum(rows, 0)], rows >= 0)


@dataclass(frozen=True)
class Popular:
    by_relation: csr_array
    overall: Scores

    def of(self, asked: Questions) -> Scores:
        """Each entity's share of the relation's objects, backed by its share of all facts."""
        relations, which = np.unique(asked.relation, return_inverse=True)
        return np.asarray(0.9 * rows_of(self.by_relation, relations).toarray() + 0.1 * self.overall)[which]


class Counts:
    """Tallies of a history. A role is an entity with a directed relation that leaves it: a question with answers."""

    def __init__(self, history: History) -> None:
        self.history, self.size, self.kinds = history, len(history.entities), 2 * len(history.relations)
        edges, ages = history.directed
        distinct, place = np.unique(ages, return_inverse=True)
        decays = [0.5 ** (distinct / steps) for steps in HALF_LIVES]
        measures = np.stack([*decays, np.ones_like(distinct), fading(distinct), distinct, distinct]).take(place, 1)
        self.triples = Tally(self.role_key(edges[:, 0], edges[:, 1]) * self.size + edges[:, 2], measures)
        role, self.object = np.divmod(self.triples.keys, self.size)
        self.subject, self.relation = np.divmod(role, self.kinds)
        self.roles = Tally(role, self.triples.measures)
        self.role_entity, self.role_relation = np.divmod(self.roles.keys, self.kinds)
        self.ends = Tally(2 * self.role_entity + self.role_relation % 2, self.roles.measures)
        self.relations = Tally(self.role_relation, self.roles.measures)

    @cached_property
    def pairs(self) -> Tally:
        """By subject, object and direction."""
        return Tally((self.subject * self.size + self.object) * 2 + self.relation % 2, self.triples.measures)

    def role_key(self, entity: Codes, relation: Codes) -> Codes:
        return np.where((entity < 0) | (relation < 0), -1, entity * self.kinds + relation)

    def role_of(self, asked: Questions) -> Codes:
        return self.roles.find(self.role_key(asked.subject, asked.relation))

    def answers(self, measure: int = WEIGHT) -> csr_array:
        """Roles by objects."""
        starts = self.roles.group.searchsorted(np.arange(len(self.roles.keys) + 1))
        values = self.triples.measures[measure].astype(np.float32)
        return csr_array((values, self.object, starts), (len(self.roles.keys), self.size))

    def neighbours(self, measure: int = WEIGHT) -> csr_array:
        """Entities by entities, over all relations and both directions."""
        values = self.pairs.measures[measure].astype(np.float32)
        return csr_array((values, np.divmod(self.pairs.keys // 2, self.size)), (self.size, self.size))

    @cached_property
    def answer_shares(self) -> csr_array:
        return shares(self.answers(), 0.5)

    @cached_property
    def walk(self) -> csr_array:
        return shares(self.neighbours(), 0.5)

    @cached_property
    def popular(self) -> Popular:
        weights = self.roles.measures[WEIGHT]
        by_relation = csr_array((weights, (self.role_relation ^ 1, self.role_entity)), (self.kinds, self.size))
        return Popular(shares(by_relation), (np.bincount(self.role_entity, weights) / weights.sum()).astype(np.float32))

    def features(self, asked: Questions, row: Codes, target: Codes) -> Iterator[Feature]:
        """For the entities `target`, each as an answer to the question at `row`."""
        subject, relation = asked.subject[row], asked.relation[row]
        pair, way = (subject * self.size + target) * 2, np.maximum(relation, 0) % 2
        role = self.role_key(asked.subject, asked.relation)
        found = {
            "triple": self.triples[role[row] * self.size + target],
            "pair": self.pairs[pair + way],
            "reverse": self.pairs[pair + 1 - way],
            "relation_object": self.roles[self.role_key(target, relation ^ 1)],
            "object": self.ends[2 * target + 1 - way],
            "object_as_subject": self.ends[2 * target + way],
            "subject_relation": self.roles[role][:, row],
            "subject": self.ends[2 * asked.subject + np.maximum(asked.relation, 0) % 2][:, row],
            "relation": self.relations[asked.relation][:, row],
        }
        found["either"] = found["pair"] + found["reverse"]
        for name, measures in {
            "triple": (0, 1, 2, 3, COUNT, LATEST, EARLIEST),
            "pair": (0, 1, 2, COUNT, LATEST, EARLIEST),
            "reverse": (2, COUNT, LATEST),
            "either": (0, 1, 3),
            "relation_object": (1, COUNT, LATEST),
            "object": (0, 1, 2, COUNT, LATEST, EARLIEST),
            "object_as_subject": (1, COUNT),
            "subject_relation": (1, COUNT, LATEST),
            "subject": (1, COUNT, LATEST),
        }.items():
            yield from ((f"{name}_{MEASURES[measure]}", found[name][measure]) for measure in measures)
        for part, whole, measures in (
            ("triple", "subject_relation", (1, WEIGHT)),
            ("triple", "pair", (COUNT,)),
            ("triple", "relation_object", (WEIGHT,)),
            ("pair", "subject", (1, WEIGHT)),
            ("pair", "object", (WEIGHT,)),
            ("relation_object", "relation", (0, 2, COUNT)),
            ("relation_object", "object", (COUNT,)),
        ):
            for measure in measures:
                yield f"{part}_of_{whole}_{MEASURES[measure]}", found[part][measure] / (found[whole][measure] + 0.5)
        for name in ("pair", "object"):
            yield f"{name}_trend", (found[name][QUICK] + 0.1) / (found[name][3] + 1)
        # Relations are told apart by how they behave, so that one first seen after training is no stranger.
        facts = np.bincount(self.relation, self.triples.measures[COUNT], self.kinds + 1) + 1
        yield "relation_novelty", (np.bincount(self.relation, minlength=self.kinds + 1) / facts)[relation]
        yield "relation_breadth", (np.bincount(self.role_relation ^ 1, minlength=self.kinds + 1) / facts)[relation]
        breadth = np.append(np.bincount(self.roles.group) / self.roles.measures[COUNT], 1)
        yield "subject_relation_novelty", breadth[self.role_of(asked)][row]
        yield "is_subject", subject == target
