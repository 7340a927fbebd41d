"""Intervals on any statistic of a series whose neighbours are alike, by a circular block bootstrap."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Arrays whose last axis is the periods, and what is left of them once that axis is reduced.
Tallies = Mapping[str, NDArray[np.float64]]
Metrics = dict[str, Any]

DRAWS = 1000
LEAST_BLOCKS = 4
# The values that a metric can take, by a pattern of its name.
LIMITS = {
    r"drawdown|turnover|breaches|calibration_error": (0, 1),
    r"accuracy.*|precision|recall|macro_f1|f1_.*|ndcg|mrr.*|hits_.*": (0, 1),
    r"mse.*|pinball|brier|log_loss": (0, np.inf),
    r"mcc|ic|rank_ic": (-1, 1),
    r".*airr": (-1, np.inf),
}
UNLIMITED = (-np.inf, np.inf)


@dataclass(frozen=True)
class Estimate:
    """A statistic and its bootstrap draws. Series of one length get the same draws, so differences are paired."""

    value: float
    draws: NDArray[np.float64]
    blocks: int
    limits: tuple[float, float] = UNLIMITED

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.value - other.value, self.draws - other.draws, self.blocks)

    @property
    def interval(self) -> tuple[float, float]:
        """95%, or NaNs under four blocks. Few blocks give too small a spread, so it is widened by Student's t."""
        from scipy.special import stdtrit

        draws = self.draws[np.isfinite(self.draws)]
        if self.blocks < LEAST_BLOCKS or len(draws) < DRAWS / 2:
            return np.nan, np.nan
        margin = float(stdtrit(self.blocks - 1, 0.975) * draws.std() * np.sqrt(self.blocks / (self.blocks - 1)))
        return float(max(self.value - margin, self.limits[0])), float(min(self.value + margin, self.limits[1]))


def _limits(metric: str) -> tuple[float, float]:
    return next((limits for pattern, limits in LIMITS.items() if re.fullmatch(pattern, metric)), UNLIMITED)


def estimates(tallies: pd.DataFrame, metrics: Callable[[Tallies], Metrics], block: int) -> dict[str, Estimate]:
    """Each metric of `tallies`, which has one row a period, in order of time."""
    periods = len(tallies)
    starts = np.random.default_rng(0).integers(periods, size=(DRAWS, -(-periods // block), 1))
    drawn = (starts + np.arange(block)).reshape(DRAWS, -1)[:, :periods] % periods
    order = np.vstack([np.arange(periods), drawn])
    with np.errstate(divide="ignore", invalid="ignore"):
        found = metrics({str(name): column.to_numpy(float)[order] for name, column in tallies.items()})
    return {
        name: Estimate(float(values[0]), values[1:], periods // block, _limits(name)) for name, values in found.items()
    }
