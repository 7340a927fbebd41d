"""What each stock did after each close."""

import numpy as np
import pandas as pd

from finloom.forecast.ranking.panel import Panel
from finloom.forecast.ranking.risk import Risk

LEAST_VOLATILITY = 0.003


def returns_ahead(panel: Panel, horizon: int) -> pd.DataFrame:
    """Close to close. A stock that stops trading keeps its return to its last bar; an unknown return gives none."""
    unknown = (panel.has_bar & panel.returns.isna()).cumsum()
    return (panel.levels.shift(-horizon) - panel.levels).transform(np.expm1).where(unknown.shift(-horizon) == unknown)


def traded_returns(panel: Panel, horizon: int) -> pd.DataFrame:
    """From the next open to that `horizon` days later, or the last close. With no bar, an order is not filled."""
    sold = pd.concat([panel.open_levels, *[panel.levels.tail(1)] * (horizon + 1)]).iloc[horizon + 1 :]
    sold = sold.reset_index(drop=True)
    filled = panel.has_bar.shift(-1, fill_value=False)
    return (sold - panel.open_levels.shift(-1)).transform(np.expm1).where(filled, 0.0)


def surprises(risk: Risk, returns: pd.DataFrame, horizon: int) -> pd.DataFrame:
    """The part of each return that is the stock's own, standardised by day and clipped.

    What the common factors do is most of a return's variance and cannot be foreseen, so it would only be noise to learn
    from. Dividing by the root of volatility lies between weighing all stocks alike and weighing all returns alike.
    """
    limit = 0.2 * horizon**0.5
    own = risk.residuals(returns.clip(-limit, limit)) / risk.volatility.clip(lower=LEAST_VOLATILITY) ** 0.5
    return own.div(own.std(axis=1) + 1e-9, axis=0).clip(-4, 4).fillna(0)
