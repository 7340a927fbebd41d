"""Baselines that learn nothing: short-term reversal (Jegadeesh, 1990) and momentum (Jegadeesh and Titman, 1993)."""

from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike

from finloom.forecast.protocols import Cases
from finloom.schema.errors import UsageError


@dataclass
class Factor:
    """Rank by one feature, upward (`sign` 1) or downward (-1)."""

    feature: str
    sign: int

    def fit(self, cases: Cases) -> Self:
        if self.feature not in cases.features:
            raise UsageError("reversal and momentum rank by prices, which --features or --without left out.")
        return self

    def predict(self, cases: Cases) -> ArrayLike:
        return self.sign * cases.features[self.feature].fillna(0).to_numpy()
