"""What a company's own statements say: its growth, its seasons, the base that it must beat, and its other lines."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from finloom.forecast.revenue.statements import Floats, Ints, Statements

Features = dict[str, Floats]
YEARS = 5  # of seasons to compare with
LAGS = 10
UNITLESS = ["steps", "swing", "share_up", "seasonal_votes"]  # every other feature is a difference of `levels`
USUAL_SWING = 0.06  # a quarter's change in growth, for a company with no record of its own


def quietly(statistic: Callable[..., Any], values: Floats) -> Floats:
    """A statistic of each row, which is NaN for an empty one."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.asarray(statistic(values, axis=1))


def unit_of(figures: Floats) -> Floats:
    """For each row, the size below which `levels` stops being a logarithm. It is tiny unless a figure nears zero."""
    size = np.nan_to_num(quietly(np.nanmean, np.abs(figures)))
    is_positive = quietly(np.nanmin, figures) > 0
    return np.where(size > 0, size * np.where(is_positive, 1e-3, 0.5), 1.0)


def levels(figures: Floats, unit: Floats) -> Floats:
    """Differences of these are log growth, yet a loss or a zero has one too."""
    return np.asarray(np.arcsinh(figures.T / unit).T)


class Track:
    """Each row's levels from its last known period backward, and its growth on the year."""

    def __init__(self, statements: Statements, code: Ints, last: Ints, at: Any) -> None:
        self.year = year = statements.per_year
        figures = statements.own.back(code, last, at, max(YEARS * year + 3, LAGS + year))
        self.unit, self.is_logarithm = unit_of(figures), quietly(np.nanmin, figures) > 0
        self.levels = levels(figures, self.unit)
        self.growth = self.levels[:, :-year] - self.levels[:, year:]
        changes = np.abs(np.diff(self.growth[:, :13]))
        count = np.isfinite(changes).sum(1)
        own = np.nan_to_num(quietly(np.nanmedian, changes) + quietly(np.nanmean, changes)) / 2
        self.swing: Floats = (count * own + USUAL_SWING) / (count + 1)
        """How much the company's growth usually changes from one period to the next."""

    def level(self, back: Any) -> Floats:
        """NaN for a period not yet known, or too old."""
        back, count = np.broadcast_to(back, len(self.levels)), self.levels.shape[1]
        return np.where(
            (back >= 0) & (back < count), self.levels[np.arange(len(back)), back.clip(0, count - 1)], np.nan
        )

    def surprise(self, back: int) -> Floats:
        """A period's move from the one before, beyond that usual for its season."""
        moves = self.levels[:, back:-1] - self.levels[:, back + 1 :]
        return np.asarray(moves[:, 0] - quietly(np.nanmedian, moves[:, self.year :: self.year]))

    def projections(self, steps: Ints, start: int = 0) -> Floats:
        """Growth on the year after `steps` more periods, if they go as the same ones did 1, 2, ... years before.

        `start` sets out from that many periods before the last, which may have been unusual.
        """

        def reached(step: Ints, years: int) -> Floats:
            move = self.level(years * self.year - step) - self.level(years * self.year + start)
            return np.where(step > 0, self.levels[:, start] + move, self.level(-step))

        return np.array([reached(steps, k) - reached(steps - self.year, k) for k in range(1, YEARS + 1)]).T


def own_features(track: Track, steps: Ints) -> Features:
    year, growth, projected = track.year, track.growth, track.projections(steps)
    base = year - steps  # how far back the year-ago period lies
    seasonal = quietly(np.nanmedian, projected)
    trend = quietly(np.nanmedian, growth[:, :16])
    earlier = [track.projections(steps, start) for start in (1, 2)]
    return {
        "steps": steps.astype(float),
        "swing": track.swing,
        **{f"growth_{lag + 1}": growth[:, lag] for lag in range(LAGS)},
        "seasonal": seasonal,
        "seasonal_mean": quietly(np.nanmean, projected[:, :3]),
        "seasonal_before": quietly(np.nanmedian, projected[:, 1:]),
        "seasonal_2": projected[:, 1],
        "seasonal_from_prior": quietly(np.nanmedian, earlier[0]),
        "seasonal_from_all": quietly(np.nanmedian, np.hstack([projected, projected, *earlier])),
        "seasonal_votes": quietly(np.nanmean, np.tanh(np.hstack([projected, earlier[0]]) / track.swing[:, None])),
        "seasonal_spread": quietly(np.nanstd, projected),
        "over_base": track.levels[:, 0] - track.level(base),
        "base_growth": track.level(base) - track.level(base + year),
        "base_bump": track.level(base) - (track.level(base - 1) + track.level(base + 1)) / 2,
        "trend": trend,
        "last_move": track.levels[:, 0] - track.levels[:, 1],
        "last_surprise": track.surprise(0),
        "prior_surprise": track.surprise(1),
        "share_up": quietly(np.nanmean, np.sign(growth[:, :12])),
    }


def line_features(statements: Statements, asked: pd.DataFrame, name: str, spellings: list[str]) -> Features:
    """Another line's growth on the year, since the period to beat, and over the last period against a year before."""
    code, last, at, slot = (asked[column].to_numpy() for column in ("code", "last", "at", "slot"))
    year = statements.per_year
    figures = np.full((len(asked), year + 2), np.nan)
    for line in (statements.lines[s] for s in spellings if s in statements.lines and s != statements.concept):
        figures = np.where(np.isnan(figures[:, :1]), line.back(code, last, at, year + 2), figures)
    level = levels(figures, unit_of(figures))
    base = level[np.arange(len(asked)), (year - slot + last).clip(0)]
    return {
        f"{name}_growth": level[:, 0] - level[:, year],
        f"{name}_over_base": level[:, 0] - base,
        f"{name}_move": level[:, 0] - level[:, 1],
        f"{name}_turn": level[:, 0] - level[:, 1] - level[:, year] + level[:, year + 1],
    }


def quarter_features(statements: Statements, asked: pd.DataFrame) -> Features:
    """Growth on the year of the quarters published since the last whole period: of all together, and of the latest."""
    so_far, latest = np.full((2, len(asked)), np.nan)
    if (quarters := statements.quarters) is not None:
        code = quarters.codes(statements.companies)[asked["code"]]
        at, count = asked["at"].to_numpy(), statements.months // 3
        since = statements.own.ends[statements.own.row(asked["code"].to_numpy(), asked["last"].to_numpy(), at)]
        figures = quarters.own.back(code.clip(0), quarters.slot(code, since) + count, at, count + 4)
        figures[code < 0] = np.nan
        now, before = (
            np.where(np.isnan(figures[:, :-4] + figures[:, 4:]), np.nan, f) for f in (figures[:, :-4], figures[:, 4:])
        )
        unit, newest = unit_of(figures), (np.arange(len(asked)), np.isfinite(now).argmax(1))
        so_far = levels(quietly(np.nanmean, now), unit) - levels(quietly(np.nanmean, before), unit)
        latest = levels(now[newest], unit) - levels(before[newest], unit)
    return {"so_far": so_far, "latest_quarter": latest}
