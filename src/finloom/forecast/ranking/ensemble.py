"""Trees and a ridge regression, blended, turned into expected returns and hedged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from finloom.forecast.protocols import Cases, State
from finloom.forecast.ranking.boosted import Boosted
from finloom.forecast.ranking.ridge import Ridge
from finloom.forecast.ranking.risk import unexplained

STOCKS_A_HEDGE = 50  # in a small market, a hedge would take out much of the signal too


@dataclass
class Ensemble:
    """The target was divided by the root of volatility, so the blend is multiplied by it again.

    Then each day's scores lose their tilt toward beta, volatility, the peers' last move and momentum. Such a tilt is
    one bet shared by many stocks, which adds more to the swings of the IC than to its mean.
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
        tilts = cases.features[["beta", "volatility", "peer_move", "momentum"]].fillna(0)
        beta, volatility, peers, momentum = tilts.to_numpy(float).T
        exposures = np.column_stack([beta, np.exp(volatility), peers * np.exp(volatility), momentum])
        for rows in cases.keys.groupby("origin").indices.values():
            expected = (scores[rows] - scores[rows].mean()) * np.exp(volatility[rows] / 2)
            scores[rows] = unexplained(expected, exposures[rows, : len(rows) // STOCKS_A_HEDGE])
        return scores

    def state(self) -> State:
        return self._trees.state() | self._ridge.state()

    def restore(self, state: State) -> None:
        self._trees, self._ridge = Boosted(), Ridge()
        self._trees.restore(state)
        self._ridge.restore(state)
