"""What a stock's own bars say at each close."""

import pandas as pd

from finloom.forecast.ranking.panel import Panel


def trailing_return(panel: Panel, days: int) -> pd.DataFrame:
    return panel.returns.rolling(days, min_periods=max(1, days * 3 // 4)).sum()


def price_features(panel: Panel) -> dict[str, pd.DataFrame]:
    def mean(values: pd.DataFrame, days: int) -> pd.DataFrame:
        return values.rolling(days, min_periods=days // 2).mean()

    usual_turnover = mean(panel.turnover, 60).where(lambda turnover: turnover > 0)
    return {
        **{f"return_{days}": trailing_return(panel, days) for days in (1, 5, 20, 60)},
        "momentum": trailing_return(panel, 100).shift(20),
        **{f"volatility_{days}": mean(panel.returns**2, days) for days in (10, 60)},
        "best_day_20": panel.returns.rolling(20, min_periods=10).max(),
        "worst_day_20": panel.returns.rolling(20, min_periods=10).min(),
        "range_5": mean(panel.ranges, 5),
        "turnover_1": panel.turnover / usual_turnover,
        "turnover_5": mean(panel.turnover, 5) / usual_turnover,
    }
