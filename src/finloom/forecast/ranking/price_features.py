"""What the bars say at each close. Moves are in units of the stock's own volatility unless they are called returns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from finloom.forecast.ranking.risk import Risk, smooth

Features = Iterator[tuple[str, pd.DataFrame]]


def relative(values: pd.DataFrame) -> pd.DataFrame:
    """Less the day's mean, or a tree would learn to tell the days apart."""
    return values.sub(values.mean(axis=1), axis=0)


def _habit(signal: pd.DataFrame, then: pd.DataFrame) -> pd.DataFrame:
    """The slope with which `then` has followed `signal` a day later, for each stock."""
    before = signal.shift()
    return smooth(before * then, 120) / (smooth(before**2, 120) + 1e-6)


def _trends(risk: Risk) -> Features:
    panel, volatility = risk.panel, risk.volatility
    yield "return_1", panel.returns
    yield "return_5", relative(panel.trailing(5))
    yield "momentum", relative(panel.trailing(100).shift(20))
    yield "move_1", risk.moves
    for days in (20, 60):
        yield f"move_{days}", relative(panel.trailing(days) / volatility)
    yield "below_year_high", (panel.levels.rolling(250, min_periods=1).max() - panel.levels) / volatility
    yield "best_day_20", risk.moves.rolling(20, min_periods=5).max()
    yield "worst_day_20", risk.moves.rolling(20, min_periods=5).min()
    yield "volatility", relative(volatility.transform(np.log))
    yield "volatility_change", smooth(panel.returns**2, 4) ** 0.5 / volatility - 1
    yield "beta", risk.beta - 1


def _bars(risk: Risk) -> Features:
    """A close far from the day's other prices is often a last trade at the bid or the ask, which then reverts."""
    panel, volatility, own = risk.panel, risk.volatility, risk.parts["own"]
    above_middle = -(panel.highs + panel.lows) / 2
    stretch = above_middle / volatility
    yield "intraday_move", -panel.opens / volatility
    yield "overnight_move", (panel.returns + panel.opens) / volatility
    yield "close_location", above_middle / panel.ranges.where(panel.ranges > 0)
    yield "close_over_middle", above_middle
    yield "close_stretch", stretch
    yield "close_stretch_5", smooth(stretch, 3)
    yield "below_high", panel.highs / volatility
    yield "above_low", -panel.lows / volatility
    yield "range", panel.ranges / volatility
    yield "range_20", smooth(panel.ranges, 20) / volatility
    habit = _habit(stretch.clip(-3, 3), own)
    yield "close_habit", habit
    yield "close_rebound", habit * stretch.clip(-3, 3)
    # Signs of thin trading that need no level of price or volume.
    at_extreme = (panel.highs * panel.lows == 0).where(panel.ranges.notna()).astype(float)
    yield "closes_at_extreme", smooth(at_extreme, 40)
    turnover = panel.turnover.where(panel.turnover > 0).transform(np.log)
    surprise = turnover - smooth(turnover, 20).shift()
    yield "volume_surprise", surprise
    yield "volume_surprise_5", smooth(surprise, 3)
    yield "volume_noise", smooth(turnover.diff().abs(), 40)
    yield "own_move_on_volume", own * surprise.clip(-2, 2)


def _against_others(risk: Risk) -> Features:
    own, peers = risk.parts["own"], risk.parts["peers"]
    gap = risk.moves - peers
    yield "own_move", own
    yield "own_return", own * risk.volatility
    yield "own_move_5", smooth(own, 2)
    yield "own_move_20", smooth(own, 10)
    yield "own_volatility", smooth(own**2, 30) ** 0.5
    yield "own_rebound", _habit(own, own) * own
    yield "peer_move", peers
    yield "peer_gap", gap
    yield "peer_gap_5", smooth(gap, 2)
    yield "peer_gap_rebound", _habit(gap, gap) * gap
    yield "peer_likeness", risk.parts["likeness"]
    yield "shared_variance", risk.parts["shared"]
    market = (own * 0).add(risk.market / (risk.market.pow(2).ewm(halflife=30).mean() ** 0.5 + 1e-6), axis=0)
    yield "market_lag", _habit(market, own) * market


def price_features(risk: Risk) -> Features:
    """One at a time, so that a large market's matrices need not all be in memory."""
    for part in (_trends, _bars, _against_others):
        yield from part(risk)
