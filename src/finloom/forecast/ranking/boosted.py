"""Gradient-boosted trees (LightGBM; Ke et al., 2017)."""

from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

from finloom.forecast.boosting import REPEATABLE
from finloom.forecast.fits import digest_of
from finloom.forecast.protocols import Cases, State

FEW_CASES = 50_000  # under this, threads cost more than they save
# On prices, the ensemble's trees are also the baseline's. They are grown once, and kept while a model holds them.
_GROWN: WeakValueDictionary[str, Any] = WeakValueDictionary()


@dataclass
class Boosted:
    """Returns are nearly all noise, so leaves are large and steps short, and the trees grow only as the cases do."""

    trees: int = 300
    learning_rate: float = 0.03
    seed: int = 0

    def fit(self, cases: Cases) -> Self:
        import lightgbm

        settings = {
            "learning_rate": self.learning_rate * min(1, max(0.5, len(cases) / 400_000)),
            "num_leaves": int(np.clip(len(cases) ** 0.5 / 18, 6, 63)),
            "min_data_in_leaf": int(np.clip(len(cases) / 200, 20, 400)),
            "feature_fraction": 0.3,
            "lambda_l2": 10.0,
            "max_bin": 63,
            "seed": self.seed,
            "num_threads": int(len(cases) < FEW_CASES),
            **REPEATABLE,
        }
        key = digest_of(repr(self), cases)
        self._booster = _GROWN[key] = _GROWN.get(key) or lightgbm.train(
            settings, lightgbm.Dataset(cases.features.to_numpy(), cases.target), self.trees
        )
        return self

    def predict(self, cases: Cases) -> np.ndarray:
        return np.asarray(self._booster.predict(cases.features.to_numpy(), num_threads=int(len(cases) < FEW_CASES)))

    def state(self) -> State:
        return {"trees": self._booster.model_to_string()}

    def restore(self, state: State) -> None:
        import lightgbm

        self._booster = lightgbm.Booster(model_str=str(state["trees"]))
