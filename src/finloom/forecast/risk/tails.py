"""Value at risk and expected shortfall as multiples of a forecast of scale, read off the training cases."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from finloom.forecast.protocols import Cases
from finloom.forecast.risk.outcomes import TAIL, Floats, answer

LEAST_ALIKE = 40  # cases of one kind, under which a baseline learns from all kinds
LEAST_LOSS = 1e-4


def tail_of(losses: Floats) -> tuple[float, float]:
    """The loss that a twentieth of them exceed, and the mean of those."""
    bound = max(float(np.quantile(losses, 1 - TAIL, method="median_unbiased")), LEAST_LOSS)
    return bound, bound + float(np.maximum(losses - bound, 0).mean()) / TAIL


def alike(cases: Cases) -> dict[str, np.ndarray]:
    """For each kind of case, the training cases to learn it from."""
    masks = {kind: np.asarray(cases.keys["kind"] == kind) for kind in ("before", "after", "day")}
    return {kind: mask if mask.sum() >= LEAST_ALIKE else np.ones(len(cases), bool) for kind, mask in masks.items()}


@dataclass(frozen=True)
class Tails:
    """The two multiples for each kind of case."""

    multiples: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, cases: Cases, scale: ArrayLike) -> Self:
        assert cases.outcome is not None
        losses = -cases.outcome["return"].to_numpy() / np.asarray(scale)
        return cls({kind: tail_of(losses[rows]) for kind, rows in alike(cases).items()})

    def answer(self, cases: Cases, log_vols: ArrayLike, scale: ArrayLike) -> pd.DataFrame:
        var_95, es_95 = pd.DataFrame(self.multiples)[cases.keys["kind"]].to_numpy() * np.asarray(scale)
        return answer(log_vols, var_95, es_95)
