"""What the Transformer reads of each day: its bar and the usual technical indicators, none of them a price level."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.forecast.ranking.panel import Panel

CHANNELS = 12


def channels(panel: Panel) -> NDArray[np.float32]:
    """Days by securities by channels, 0 where unknown. All but the first are ranks among that day's securities."""

    def smooth(values: pd.DataFrame, span: int) -> pd.DataFrame:
        return values.ewm(span=span, min_periods=2).mean()

    returns, level = panel.returns, panel.levels.where(panel.has_bar)
    volatility = smooth(returns**2, 20) ** 0.5
    macd = smooth(level, 12) - smooth(level, 26)
    indicators = [
        returns,
        panel.opens,
        panel.highs,
        panel.lows,
        panel.turnover / smooth(panel.turnover, 20),
        volatility,
        level - smooth(level, 5),
        (level - smooth(level, 20)) / volatility,  # the place within Bollinger's bands
        macd,
        macd - smooth(macd, 9),
        smooth(returns.clip(lower=0), 27) / smooth(returns.abs(), 27),  # Wilder's 14-day relative strength
    ]
    stack = np.zeros((*returns.shape, CHANNELS), np.float32)
    stack[:, :, 0] = (returns / volatility).fillna(0)
    for channel, values in enumerate(indicators, 1):
        values = values.where(panel.has_bar)
        stack[:, :, channel] = (((values.rank(axis=1) - 0.5).div(values.count(axis=1), axis=0) - 0.5) * 12**0.5).fillna(
            0
        )
    return stack
