"""Ridge regression on clipped, standardised features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from finloom.forecast.protocols import Cases, State

SAMPLE, CHUNK = 50_000, 100_000
FITTED = ("low", "high", "mean", "scale", "weights")


@dataclass
class Ridge:
    """`penalty` is for each case, and `prior_cases` adds as much as that many cases with nothing to learn from."""

    penalty: float = 0.02
    prior_cases: int = 2000

    def _standard(self, features: np.ndarray) -> np.ndarray:
        fitted = self._fitted
        # In place, since these copies would set an evaluation's peak of memory.
        standard: np.ndarray = features.clip(fitted["low"], fitted["high"])
        standard -= fitted["mean"]
        standard /= fitted["scale"]
        standard[np.isnan(standard)] = 0
        return standard

    def fit(self, cases: Cases) -> Self:
        features, target = cases.features.to_numpy(), np.asarray(cases.target)
        sample = cases.features.sample(min(SAMPLE, len(cases)), random_state=0).astype(float)
        low, high = (sample.quantile(share).fillna(0) for share in (0.002, 0.998))
        sample = sample.clip(low, high, axis=1)
        scale = sample.std().where(lambda deviation: deviation > 0).fillna(1)
        self._fitted = dict(zip(FITTED, map(np.asarray, (low, high, sample.mean().fillna(0), scale)), strict=False))
        gram, moments = np.eye(features.shape[1]) * (self.penalty * len(cases) + self.prior_cases), 0.0
        for start in range(0, len(cases), CHUNK):
            chunk = self._standard(features[start : start + CHUNK])
            gram, moments = gram + chunk.T @ chunk, moments + chunk.T @ target[start : start + CHUNK]
        self._fitted["weights"] = np.linalg.solve(gram, moments)
        return self

    def predict(self, cases: Cases) -> np.ndarray:
        # Summed by hand, as the rounding of a matrix product depends on what else is in its batch.
        return np.asarray(sum((self._standard(cases.features.to_numpy()) * self._fitted["weights"]).T))

    def state(self) -> State:
        return dict(self._fitted)

    def restore(self, state: State) -> None:
        self._fitted = {name: np.asarray(state[name]) for name in FITTED}
