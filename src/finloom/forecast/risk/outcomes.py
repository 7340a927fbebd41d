"""What is forecast, and what then happened."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

HORIZONS = (3, 7, 15, 30)
LOG_VOLS = [f"log_vol_{horizon}" for horizon in HORIZONS]
OUTPUTS = (*LOG_VOLS, "var_95")
TAIL = 0.05
SHORTFALL = 1.5  # expected shortfall over value at risk under Student's t with four degrees of freedom
LEAST_VOLATILITY = 1e-5  # under this, the price did not move at all


def windows(daily: Floats, day: Numbers, column: Numbers, steps: range) -> Floats:
    """Each case's values at these steps from its day, and NaN beyond the data."""
    days = day[:, None] + np.asarray(steps)
    return np.where((days >= 0) & (days < len(daily)), daily[days.clip(0, len(daily) - 1), column[:, None]], np.nan)


def trailing_volatilities(daily: pd.DataFrame, complete: bool = True) -> Iterator[tuple[int, pd.DataFrame]]:
    """For each horizon, the log of the population standard deviation of the simple returns up to each day."""
    for horizon in HORIZONS:
        spread = daily.rolling(horizon, min_periods=horizon if complete else 2).std(ddof=0)
        yield horizon, spread.where(spread > LEAST_VOLATILITY).transform(np.log)


def outcomes(daily: pd.DataFrame, day: Numbers, column: Numbers) -> pd.DataFrame:
    """The next day's `return` and each horizon's log volatility. A window with an unknown return has none."""
    found = {"return": windows(daily.to_numpy(), day, column, range(1, 2))[:, 0]}
    for name, (horizon, trailing) in zip(LOG_VOLS, trailing_volatilities(daily), strict=True):
        found[name] = windows(trailing.to_numpy(), day, column, range(horizon, horizon + 1))[:, 0]
    return pd.DataFrame(found)


def answer(log_vols: ArrayLike, var_95: ArrayLike, es_95: ArrayLike | None = None) -> pd.DataFrame:
    """A model's outputs, from its log volatilities (cases by horizons) and its losses as positive fractions."""
    frame = pd.DataFrame(np.asarray(log_vols, float), columns=LOG_VOLS)
    frame["var_95"] = np.broadcast_to(np.asarray(var_95, float), len(frame))
    frame["es_95"] = SHORTFALL * frame["var_95"] if es_95 is None else np.broadcast_to(np.asarray(es_95), len(frame))
    return frame
