"""What any model must beat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from finloom.forecast.boosting import REPEATABLE
from finloom.forecast.protocols import Cases, State
from finloom.forecast.revenue.statements import Floats
from finloom.schema.errors import UsageError


def share_up(up: Floats) -> float:
    return float((up.sum() + 1) / (len(up) + 2))


@dataclass
class AlwaysUp:
    """Say up, with the share of past cases that were."""

    def fit(self, cases: Cases) -> Self:
        self._up = max(0.501, share_up(np.asarray(cases.target)))
        return self

    def predict(self, cases: Cases) -> Floats:
        return np.full(len(cases), self._up)


@dataclass
class Repeat:
    """Repeat the last direction known, with the share of past cases in which that was right. With none, say up."""

    @staticmethod
    def _fell(cases: Cases) -> np.ndarray:
        return np.asarray(cases.features.reindex(columns=["growth_1"])["growth_1"] <= 0)

    def fit(self, cases: Cases) -> Self:
        up, fell = np.asarray(cases.target), self._fell(cases)
        self._after = min(0.499, share_up(up[fell])), max(0.501, share_up(up[~fell]))
        return self

    def predict(self, cases: Cases) -> Floats:
        return np.where(self._fell(cases), *self._after)


@dataclass
class Boosted:
    """LightGBM (Ke et al., 2017) on ten lags of growth on the year, and how many periods old they are."""

    trees: int = 100
    seed: int = 0

    @staticmethod
    def _table(cases: Cases) -> Floats:
        if "statements" not in cases.groups:
            raise UsageError("The model lightgbm needs the group of features `statements`.")
        return cases.features.filter(regex=r"^(growth_\d+|steps)$").to_numpy(float)

    def fit(self, cases: Cases) -> Self:
        import lightgbm

        settings = {"objective": "binary", "learning_rate": 0.05, "num_leaves": 15, "seed": self.seed, **REPEATABLE}
        self._booster = lightgbm.train(settings, lightgbm.Dataset(self._table(cases), cases.target), self.trees)
        return self

    def predict(self, cases: Cases) -> Floats:
        return np.asarray(self._booster.predict(self._table(cases)))

    def state(self) -> State:
        return {"trees": self._booster.model_to_string()}

    def restore(self, state: State) -> None:
        import lightgbm

        self._booster = lightgbm.Booster(model_str=str(state["trees"]))
