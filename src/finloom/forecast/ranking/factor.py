"""Baselines that learn nothing: short-term reversal (Jegadeesh, 1990) and momentum (Jegadeesh and Titman, 1993)."""

from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike

from finloom.forecast.protocols import Cases


@dataclass
class Factor:
    """Rank by one feature, upward (`sign` 1) or downward (-1)."""

    feature: str
    sign: int

    def fit(self, cases: Cases) -> Self:
        return self

    def predict(self, cases: Cases) -> ArrayLike:
        return self.sign * cases.features[self.feature].fillna(0).to_numpy()
