"""Intervals on any statistic of a series whose neighbours are alike, by a circular block bootstrap."""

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


@dataclass(frozen=True)
class Estimate:
    """A statistic and its bootstrap draws. Series of one length get the same draws, so differences are paired."""

    value: float
    draws: NDArray[np.float64]
    blocks: int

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
        return self.value - margin, self.value + margin


def estimates(tallies: pd.DataFrame, metrics: Callable[[Tallies], Metrics], block: int) -> dict[str, Estimate]:
    """Each metric of `tallies`, which has one row a period, in order of time."""
    periods = len(tallies)
    starts = np.random.default_rng(0).integers(periods, size=(DRAWS, -(-periods // block), 1))
    drawn = (starts + np.arange(block)).reshape(DRAWS, -1)[:, :periods] % periods
    order = np.vstack([np.arange(periods), drawn])
    with np.errstate(divide="ignore", invalid="ignore"):
        found = metrics({str(name): column.to_numpy(float)[order] for name, column in tallies.items()})
    return {name: Estimate(float(values[0]), values[1:], periods // block) for name, values in found.items()}
