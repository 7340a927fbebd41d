"""The four equations: each horizon's coming log volatility on the trailing ones of all four.

Volatilities are taken relative to the stock's `level`, so that one prior suits every stock.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from finloom.forecast.risk.bayesian_var.gibbs import Posterior, Prior
from finloom.forecast.risk.outcomes import HORIZONS, Floats, Numbers, trailing_volatilities

WINDOW = 250
# Half of a departure from the level lasts, and more of it the longer it has lasted. Chosen on the S&P 500 of 2014-15.
PRIOR = Prior(np.array([0.0, 0.05, 0.1, 0.15, 0.2]), np.array([1.0, 0.15, 0.15, 0.15, 0.15]), shape=2.0, scale=0.1)
STILL = np.log(1e-4)  # the level of a price that never moved


def trailing_of(daily: pd.DataFrame) -> Floats:
    """Securities by days by horizons."""
    return np.stack([trailing.to_numpy().T for _, trailing in trailing_volatilities(daily)], axis=2)


def ahead_of(trailing: Floats) -> Floats:
    """For one security: the volatility that follows each day is the trailing one of as many days later."""
    padded = np.vstack([trailing, np.full((max(HORIZONS), len(HORIZONS)), np.nan)])
    return np.column_stack([padded[days : days + len(trailing), i] for i, days in enumerate(HORIZONS)])


def _window_sums(rows: Floats, ends: Numbers, window: int) -> Floats:
    """The sums of the `window` rows before each end."""
    totals = np.concatenate([np.zeros_like(rows[:1]), rows.cumsum(axis=0)])
    return np.asarray(totals[ends.clip(0)] - totals[(ends - window).clip(0)])


@dataclass(frozen=True)
class Regressions:
    """A row for each origin: its `products` for the sampler, its own `regressors`, and its `level`."""

    products: Floats
    regressors: Floats
    level: Floats

    @classmethod
    def of(cls, trailing: Floats, days: Numbers, window: int = WINDOW) -> Self:
        """Each equation has the latest `window` days whose own horizon has passed by the origin's day.

        Neighbouring days share all but one of their returns, so a day counts as one over the horizon of an observation.
        """
        is_known = np.isfinite(trailing)
        total, count = (_window_sums(part, days + 1, window) for part in (np.nan_to_num(trailing), is_known * 1.0))
        means = np.where(count > 0, total / count.clip(1), np.nan)
        # The longest horizon that is known, as short windows understate a deviation.
        level = pd.DataFrame(means).ffill(axis=1).iloc[:, -1].fillna(STILL).to_numpy()
        centre = np.tile(np.eye(len(HORIZONS) + 2), (len(days), 1, 1))
        centre[:, 0, 1:] = -level[:, None]
        products = []
        for horizon, ahead in zip(HORIZONS, ahead_of(trailing).T, strict=True):
            rows = np.column_stack([np.ones(len(trailing)), trailing, ahead])
            rows[~np.isfinite(rows).all(axis=1)] = 0
            sums = _window_sums(rows[:, :, None] * rows[:, None], days + 1 - horizon, window)
            products.append(centre.mT @ sums @ centre / horizon)
        regressors = np.column_stack([np.ones(len(days)), np.nan_to_num(trailing[days] - level[:, None])])
        return cls(np.stack(products, axis=1), regressors, level)

    def means(self, posterior: Posterior) -> Floats:
        """Origins by horizons by draws of all chains: the expected log volatility under each draw."""
        coefficients = posterior.coefficients.reshape(*posterior.coefficients.shape[:3], -1)
        return np.asarray((self.regressors[:, None, None] @ coefficients)[:, :, 0] + self.level[:, None, None])
