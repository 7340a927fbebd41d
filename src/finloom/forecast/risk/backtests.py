"""Tests of a value at risk, from the cases in which the loss was greater."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, xlogy

from finloom.forecast.risk.outcomes import TAIL


def pinball(returns: pd.Series, var_95: pd.Series) -> pd.Series:
    """The quantile loss, which the true value at risk makes smallest."""
    margin = returns + var_95
    return margin * (TAIL - (margin < 0))


def _likelihood(breaches: int, cases: int, rate: float | None = None) -> float:
    rate = breaches / max(cases, 1) if rate is None else rate
    return float(xlogy(breaches, rate) + xlogy(cases - breaches, 1 - rate))


def kupiec(breached: pd.Series) -> float:
    """The p-value that a twentieth of such cases are breached (Kupiec, 1995)."""
    counts = int(breached.sum()), len(breached)
    return float(chdtrc(1, max(0.0, 2 * (_likelihood(*counts) - _likelihood(*counts, TAIL)))))


def christoffersen(breached: pd.Series, stocks: pd.Series) -> float:
    """The p-value that a breach makes one at the same stock's next case no more likely (Christoffersen, 1998).

    The cases are in order of time, and the pairs of all stocks are pooled. With no pair of each sort it is NaN.
    """
    before = breached.astype(float).groupby(stocks).shift()
    calm, after_breach = ((int(breached[before == state].sum()), int((before == state).sum())) for state in (0, 1))
    if not calm[1] or not after_breach[1]:
        return np.nan
    together = _likelihood(calm[0] + after_breach[0], calm[1] + after_breach[1])
    return float(chdtrc(1, max(0.0, 2 * (_likelihood(*calm) + _likelihood(*after_breach) - together))))


def backtest(keys: pd.DataFrame, returns: pd.Series, outputs: pd.DataFrame) -> dict[str, float]:
    breached = returns < -outputs["var_95"]
    return {
        "breached": breached.mean(),
        "Kupiec p": kupiec(breached),
        "Christoffersen p": christoffersen(breached, keys["ticker"]),
        "pinball": 100 * pinball(returns, outputs["var_95"]).mean(),
        "mean VaR": outputs["var_95"].mean(),
        "shortfall expected": outputs["es_95"][breached].mean(),
        "shortfall seen": -returns[breached].mean(),
    }
