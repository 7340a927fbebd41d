"""A scikit-learn estimator in the ranker's place."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from finloom.forecast.links.examples import Examples, Floats
from finloom.forecast.links.history import Scores
from finloom.forecast.links.ranker import Ranker, reordered
from finloom.forecast.models import Estimator
from finloom.forecast.protocols import Cases
from finloom.schema.errors import NotEnoughData


@dataclass
class Reordering:
    """The estimator learns from the ranker's features whether a candidate is a true object."""

    estimator: Any
    seed: int = 0

    def fit(self, cases: Cases) -> Self:
        examples = Examples.of(cases, Ranker.facts, Ranker.steps, self.seed)
        if not examples.hits.any():
            raise NotEnoughData("No earlier fact has an object that was known before it. Start the test later.")
        self._fitted = Estimator(self.estimator, self.seed)
        self._fitted.fit(
            Cases(examples.features[[]], examples.features, {}, target=pd.Series(examples.hits > 0, dtype=int))
        )
        return self

    def _places(self, features: pd.DataFrame, questions: int) -> Floats:
        """An estimator's answers can be of any size or sign, so only their order is kept."""
        answers = np.reshape(self._fitted.predict(Cases(features[[]], features, {})), (questions, -1))
        return np.asarray(1 / pd.DataFrame(answers).rank(axis=1, ascending=False))

    def predict(self, cases: Cases) -> Scores:
        return reordered(cases, self._places)
