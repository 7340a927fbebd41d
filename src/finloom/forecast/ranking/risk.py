"""What stocks share: volatility, statistical factors and the most alike peers, each from the year before."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from finloom.forecast.ranking.panel import Panel

STEP, YEAR = 21, 250  # trading days between estimates, and in each
FACTORS, PEERS = 10, 10
STOCKS_A_FACTOR = 20  # with fewer, a factor would be one stock's own moves


def smooth(values: pd.DataFrame, half_life: float) -> pd.DataFrame:
    return values.ewm(halflife=half_life, min_periods=5).mean()


def unexplained(values: np.ndarray, exposures: np.ndarray) -> np.ndarray:
    """One day's values, less their mean and the part that those exposures explain."""
    known = np.column_stack([np.ones(len(values)), exposures])
    return np.asarray(values - known @ np.linalg.lstsq(known, values)[0])


@dataclass(frozen=True)
class Estimate:
    """The correlations of some `columns` that serve for some `days`, with those days' moves in the same units."""

    days: slice
    columns: np.ndarray
    scale: np.ndarray
    past: np.ndarray
    moves: np.ndarray
    variances: np.ndarray
    directions: np.ndarray

    @property
    def loadings(self) -> np.ndarray:
        factors = min(FACTORS, len(self.columns) // STOCKS_A_FACTOR, len(self.past) // 4)
        return np.asarray(self.directions[:, :factors] * np.sqrt(self.variances[:factors]))


@dataclass(frozen=True)
class Risk:
    panel: Panel

    @cached_property
    def volatility(self) -> pd.DataFrame:
        return smooth(self.panel.returns.clip(-0.15, 0.15) ** 2, 30) ** 0.5 + 1e-4

    @cached_property
    def moves(self) -> pd.DataFrame:
        """Returns in units of each stock's volatility."""
        return (self.panel.returns / self.volatility).clip(-5, 5)

    @cached_property
    def market(self) -> pd.Series:
        return self.panel.returns.clip(-0.1, 0.1).mean(axis=1)

    @cached_property
    def beta(self) -> pd.DataFrame:
        market = self.panel.returns.notna().mul(self.market, axis=0).where(self.panel.returns.notna())
        return smooth(self.panel.returns * market, 60) / (smooth(market**2, 60) + 1e-12)

    def _estimates(self) -> Iterator[Estimate]:
        known, moves = self.moves.notna().to_numpy(), self.moves.fillna(0).to_numpy()
        for start in range(STEP, len(moves), STEP):
            year = slice(max(0, start - YEAR), start)
            columns = np.flatnonzero((np.count_nonzero(moves[year], axis=0) >= 10) & known[start - 5 : start].any(0))
            if len(columns) > 1:
                past, days = moves[year, columns], slice(start, start + STEP)
                scale = np.sqrt((past**2).mean(0))
                past = past / scale / np.sqrt(len(past))
                # The days' covariance has the same spectrum as the stocks', and does not grow with the market.
                variances, vectors = np.linalg.eigh(past @ past.T)
                kept = np.flatnonzero(variances > 1e-8)[::-1]
                directions = past.T @ vectors[:, kept] / np.sqrt(variances[kept])
                yield Estimate(days, columns, scale, past, moves[days, columns] / scale, variances[kept], directions)

    @cached_property
    def estimates(self) -> list[Estimate]:
        return list(self._estimates())

    @cached_property
    def parts(self) -> dict[str, pd.DataFrame]:
        """Each day's `own` move (what a ridge regression on all other stocks leaves) and its `peers`' move.

        `likeness` is a stock's highest correlation with another, and `shared` the factors' part of its variance.
        """
        parts = {name: np.full(self.moves.shape, np.nan) for name in ("own", "peers", "likeness", "shared")}
        for each in self.estimates:
            shrunk = each.variances / (each.variances + max(1, 2 * len(each.columns) / len(each.past)))
            fitted = (each.moves @ each.directions * shrunk) @ each.directions.T
            own = (each.moves - fitted) / (1 - each.directions**2 @ shrunk)
            past = each.past.astype(np.float32)
            correlations = past.T @ past
            np.fill_diagonal(correlations, 0)
            count = min(PEERS, len(each.columns) - 1)
            peers = np.argpartition(correlations, -count, axis=1)[:, -count:]
            likeness = np.take_along_axis(correlations, peers, 1).clip(1e-3).astype(float)
            theirs = (each.moves[:, peers] * likeness**4).sum(2) / (likeness**4).sum(1)
            found = own * each.scale, theirs * each.scale, likeness.max(1), (each.loadings**2).sum(1)
            for matrix, values in zip(parts.values(), found, strict=True):
                matrix[each.days, each.columns] = values
        return {name: pd.DataFrame(matrix).where(self.moves.notna()) for name, matrix in parts.items()}

    def residuals(self, returns: pd.DataFrame) -> pd.DataFrame:
        """Each day's row of returns, less what the factors and volatility known at that day explain of it."""
        values, volatility = returns.to_numpy(), self.volatility.to_numpy()
        residuals = np.full(values.shape, np.nan)
        serving = {each.days.start: each for each in self.estimates}
        for start in range(0, len(values), STEP):
            loadings = np.zeros((values.shape[1], 0))
            if each := serving.get(start):
                loadings = np.ones((values.shape[1], each.loadings.shape[1] + 1))
                loadings[:, 1:] = 0
                loadings[each.columns, 1:] = each.loadings
            for day in range(start, min(start + STEP, len(values))):
                if len(present := np.flatnonzero(~np.isnan(values[day] + volatility[day]))):
                    exposures = loadings[present, : len(present) // STOCKS_A_FACTOR] * volatility[day, present, None]
                    residuals[day, present] = unexplained(values[day, present], exposures)
        return pd.DataFrame(residuals)
