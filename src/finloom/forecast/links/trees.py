"""Gradient-boosted trees (LightGBM; Ke et al., 2017) that correct the log odds of a short list."""

from typing import Any, Self

import numpy as np

from finloom.forecast.boosting import REPEATABLE
from finloom.forecast.links.examples import Examples, Floats
from finloom.forecast.links.history import Scores
from finloom.forecast.protocols import State

SETTINGS = {
    "metric": "none",
    "learning_rate": 0.2,
    "num_leaves": 31,
    "extra_trees": True,  # the odds are smooth in the features, and random splits fit less noise
    "min_sum_hessian_in_leaf": 10.0,
    "feature_fraction": 0.3,
    "feature_pre_filter": False,
    "lambda_l2": 50.0,
    "max_bin": 63,
    **REPEATABLE,
}


class Trees:
    def __init__(self, state: State) -> None:
        import lightgbm

        self.state, self._booster = state, lightgbm.Booster(model_str=str(state["booster"]))

    @classmethod
    def fit(cls, taught: Examples, held: Examples, trees: int, seed: int) -> Self:
        import lightgbm

        def gradients(corrections: Floats, _: Any) -> tuple[Floats, Floats]:
            chances = taught.chances(corrections)
            return taught.facts * chances - taught.hits, taught.facts * chances * (1 - chances)

        data = lightgbm.Dataset(taught.features.to_numpy())
        booster = lightgbm.train(
            SETTINGS | {"objective": gradients, "seed": seed},
            data,
            trees,
            [data.create_valid(held.features.to_numpy())],
            feval=lambda corrections, _: ("loss", held.loss(corrections), False),
            callbacks=[lightgbm.early_stopping(20, verbose=False)],
        )
        return cls({"booster": booster.model_to_string()})

    def corrections(self, lists: Scores) -> Floats:
        """From questions by candidates by features."""
        return np.reshape(self._booster.predict(lists.reshape(-1, lists.shape[2]), raw_score=True), lists.shape[:2])
