"""Gradient-boosted trees (LightGBM; Ke et al., 2017)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from finloom.forecast.protocols import Cases


@dataclass
class Boosted:
    """Regress a stock's rank of return on its features.

    Returns are nearly all noise, so the trees are small, their leaves large and their steps short.
    """

    trees: int = 300
    learning_rate: float = 0.015
    leaves: int = 8
    seed: int = 0

    def fit(self, cases: Cases) -> Self:
        import lightgbm

        settings = {
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": max(20, len(cases) // 200),
            "feature_fraction": 0.5,
            "lambda_l2": 10.0,
            "max_bin": 31,
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }
        self._booster = lightgbm.train(settings, lightgbm.Dataset(cases.features.to_numpy(), cases.target), self.trees)
        return self

    def predict(self, cases: Cases) -> ArrayLike:
        return np.asarray(self._booster.predict(cases.features.to_numpy()))
