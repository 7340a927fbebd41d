"""Counting, with nothing to fit (compare Gastinger et al., 2024, on recurrency in temporal graphs)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from finloom.forecast.links.counts import Counts, rows_of
from finloom.forecast.links.history import Scores
from finloom.forecast.protocols import Cases


@dataclass
class Popularity:
    """The relation's most frequent objects of late, whoever the subject is."""

    def fit(self, cases: Cases) -> Self:
        return self

    def predict(self, cases: Cases) -> Scores:
        return Counts(cases.context).popular.of(cases.context.questions(cases.keys))


@dataclass
class Recency:
    """The subject's earlier objects, each fact fading by a power of its age, and then the popular ones.

    A fact with another relation, or the other way round, counts for `others` of one with the relation asked.
    """

    others: float = 0.1

    def fit(self, cases: Cases) -> Self:
        return self

    def predict(self, cases: Cases) -> Scores:
        counts, asked = Counts(cases.context), cases.context.questions(cases.keys)
        own = rows_of(counts.answers(), counts.role_of(asked)) + self.others * rows_of(
            counts.neighbours(), asked.subject
        )
        return np.asarray(own.toarray() + counts.popular.of(asked))
