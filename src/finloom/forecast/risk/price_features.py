"""How much a stock and its market have been moving by each close, leaving out the days that reacted to a release.

Volatilities are logarithms. All but `usual` and the `past` ones are relative to `usual`, so that 0 says nothing.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from finloom.forecast.risk.outcomes import trailing_volatilities
from finloom.forecast.risk.sources import Sources

Matrices = Iterator[tuple[str, pd.DataFrame]]

HALF_LIVES = (1, 4, 15, 60, 250)
USUAL = {4: 0.2, 15: 0.3, 60: 0.3, 250: 0.2}
FLOOR = 2e-4  # so that a price that stands still has a logarithm
PER_MOVE, PER_RANGE = np.sqrt(np.pi / 2), np.sqrt(np.pi / 8)  # a normal deviation, from the mean move or range
QUARTER, YEAR = 63, 252
YOUNG = 40  # days


def log(values: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(np.log(values.to_numpy()))


def smooth(values: pd.DataFrame, half_life: float) -> pd.DataFrame:
    return values.ewm(halflife=half_life).mean()


def everywhere(series: pd.Series, like: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(np.broadcast_to(series.to_numpy()[:, None], like.shape), copy=False)


class Activity:
    """Days by securities. Absolute moves stand in for squares, as one wild day sways them less."""

    def __init__(self, sources: Sources, reacted: np.ndarray) -> None:
        self.panel, self.daily, self.reacted = sources.panel, sources.daily, reacted
        self.moves = self.panel.returns.abs() * PER_MOVE
        self.ranges = self.panel.ranges.where(self.panel.ranges > 0) * PER_RANGE
        self.levels = {life: log(smooth(self.moves.mask(reacted), life) + FLOOR) for life in HALF_LIVES}
        self.usual = pd.DataFrame(np.sum([share * self.levels[life] for life, share in USUAL.items()], axis=0))

    @cached_property
    def spans(self) -> pd.DataFrame:
        """Each day's volatility from its range and the gap at its open (Parkinson, 1980), which is far less noisy."""
        return pd.DataFrame(np.hypot(self.ranges, (self.panel.returns + self.panel.opens).fillna(0) * PER_MOVE))

    @cached_property
    def volumes(self) -> pd.DataFrame:
        """The log of each day's turnover over that of the weeks before."""
        turnover = log(self.panel.turnover.where(self.panel.turnover > 0))
        return turnover - smooth(turnover.mask(self.reacted), 30).shift()

    @cached_property
    def stir(self) -> pd.DataFrame:
        """How unusual each day was, by its move, its range and its volume. An ordinary day has about 0."""
        before = self.usual.shift()
        move = log(self.moves / np.exp(before) + 1) - 0.6
        parts = np.stack([move, log(self.spans) - before, 1.5 * self.volumes])
        return pd.DataFrame(np.nansum(parts, axis=0) / np.isfinite(parts).sum(axis=0).clip(1)).where(move.notna())


def _today(activity: Activity) -> Matrices:
    yield "stir", activity.stir
    yield "today_move", log(activity.moves / activity.usual.transform(np.exp) + 0.5)
    yield "today_range", log(activity.ranges) - activity.usual
    yield "today_volume", activity.volumes


def _own(activity: Activity) -> Matrices:
    usual, quiet = activity.usual, ~activity.reacted
    yield "usual", usual
    for horizon, past in trailing_volatilities(activity.daily, complete=False):
        yield f"past_{horizon}", past.fillna(usual)
    for life, level in activity.levels.items():
        yield f"moves_{life}", level - usual
        yield f"ranges_{life}", log(smooth(activity.spans.where(quiet), life) + FLOOR).fillna(level) - usual
    yield "intraday", log(smooth(activity.ranges.where(quiet), 10) + FLOOR) - usual
    yield "squares", log(smooth(activity.panel.returns**2, 120) + FLOOR**2) / 2 - usual
    peaks = activity.panel.levels.rolling(YEAR, min_periods=1).max()
    yield "drawdown", ((peaks - activity.panel.levels) / usual.transform(np.exp) / YEAR**0.5).clip(0, 3)
    for life in (1, 5):
        yield f"volume_{life}", smooth(activity.volumes.where(quiet), life)
    for days in (5, 21, 126):
        yield f"return_{days}", (activity.panel.trailing(days) / usual.transform(np.exp) / days**0.5).clip(-3, 3)
    # Releases come round each quarter, so their traces a quarter and a year ago tell of those that no table lists.
    unexplained = activity.stir.where(quiet).clip(lower=0.5) - 0.5
    for horizon in (3, 7, 30):
        spikes = unexplained.rolling(horizon + 2, min_periods=1).max()
        echoes = [
            spikes.shift(lag - horizon - 1).fillna(0).to_numpy() for lag in (QUARTER, 2 * QUARTER, YEAR, 2 * YEAR)
        ]
        yield f"echo_{horizon}", pd.DataFrame(np.mean(echoes, axis=0))


def _market(activity: Activity) -> Matrices:
    """Another stock's release may be known only after the close, so what rests on those is of the day before."""
    usual, returns = activity.usual, activity.panel.returns.mean(axis=1).to_frame()
    for life in (4, 15, 60):
        gaps = (activity.levels[life] - activity.levels[250]).where(activity.panel.has_bar)
        yield f"market_{life}", everywhere(gaps.mean(axis=1).shift(), usual)
    yield "market_stir", everywhere(activity.stir.median(axis=1), usual)
    scale = smooth(returns.abs(), 120)[0] + FLOOR
    for days in (3, 21):
        yield (
            f"market_return_{days}",
            everywhere((returns[0].rolling(days).sum() / scale / days**0.5).clip(-4, 4), usual),
        )
    over_market = usual - everywhere(usual.where(activity.panel.has_bar).mean(axis=1).shift(), usual)
    yield "over_market", over_market
    # The shorter a history, the more of its difference from the others is chance.
    youth = YOUNG / (YOUNG + activity.daily.notna().cumsum())
    yield "youth", youth
    yield "youth_over_market", 2 * youth * over_market
    size = log(smooth(activity.panel.turnover.where(activity.panel.turnover > 0), 30)).where(activity.panel.has_bar)
    yield "size", size.sub(size.median(axis=1), axis=0) / 3


def price_features(activity: Activity) -> Matrices:
    yield from _today(activity)
    yield from _own(activity)
    yield from _market(activity)


def vix_features(vix: pd.Series, origins: pd.Series) -> pd.DataFrame:
    """VIX against its own past. A level more than a week old counts as missing."""
    level = np.log(vix)
    table = pd.DataFrame({f"vix_{life}": level - level.ewm(halflife=life).mean() for life in (3, 20, 250)}, vix.index)
    found = table.reindex(pd.DatetimeIndex(origins), method="ffill", tolerance=pd.Timedelta(days=7))
    return found.set_axis(origins.index)
