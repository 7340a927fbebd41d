"""Trees and a ridge regression, blended, turned into expected returns and hedged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from finloom.forecast.protocols import Cases, State
from finloom.forecast.ranking.boosted import Boosted
from finloom.forecast.ranking.ridge import Ridge
from finloom.forecast.ranking.risk import STOCKS_A_FACTOR, unexplained


@dataclass
class Ensemble:
    """The target was divided by the root of volatility, so the blend is multiplied by it again.

    Then each day's scores lose their tilt toward beta and volatility. Such a tilt is a bet on the market's next move,
    which adds more to the swings of the IC than to its mean.
    """

    trees: int = 300
    seed: int = 0

    def fit(self, cases: Cases) -> Self:
        self._trees, self._ridge = Boosted(self.trees, seed=self.seed).fit(cases), Ridge().fit(cases)
        return self

    def predict(self, cases: Cases) -> np.ndarray:
        scores: np.ndarray = 0.8 * self._trees.predict(cases) + 0.2 * self._ridge.predict(cases)
        if "prices" not in cases.groups:
            return scores
        beta, volatility = cases.features[["beta", "volatility"]].fillna(0).to_numpy(float).T
        exposures = np.column_stack([beta, np.exp(volatility)])
        for rows in cases.keys.groupby("origin").indices.values():
            expected = (scores[rows] - scores[rows].mean()) * np.exp(volatility[rows] / 2)
            scores[rows] = unexplained(expected, exposures[rows, : len(rows) // STOCKS_A_FACTOR])
        return scores

    def state(self) -> State:
        return self._trees.state() | self._ridge.state()

    def restore(self, state: State) -> None:
        self._trees, self._ridge = Boosted(), Ridge()
        self._trees.restore(state)
        self._ridge.restore(state)
