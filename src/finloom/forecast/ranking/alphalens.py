"""Scores and features in the shape that alphalens-reloaded takes."""

import numpy as np
import pandas as pd

from finloom.forecast.ranking.panel import Panel
from finloom.forecast.task import Run
from finloom.schema.errors import check_choice


def for_alphalens(run: Run, entry: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Factors by (date, asset), and total-return prices by date.

    Alphalens trades at the price in the row of a factor's own date, so for `next-open` that row holds the next open.
    """
    check_choice("entry", entry, ["next-open", "same-close"])
    panel, dataset = Panel.of(run.view.prices()), run.dataset
    assert dataset.hindsight is not None
    dates = pd.DatetimeIndex(panel.closes.tz_convert(run.view.market.zone).date, name="date").as_unit("ns")
    day = panel.first_day(dataset.cases.keys["origin"][run.rows])
    column = dataset.hindsight["column"][run.rows].to_numpy()
    held = np.unique(column)
    assets = pd.Series(panel.ticker(np.full(len(held), -1), held), held)
    # A renamed stock stays one asset, and a ticker that changed hands gives two.
    assets = assets.mask(
        assets.duplicated(keep=False), assets + "#" + (assets.groupby(assets).cumcount() + 1).astype(str)
    )
    factors = next(iter(run.outputs.values())).join(dataset.cases.features[run.rows].astype(float))
    index = pd.MultiIndex.from_arrays([dates[day], assets[column]], names=["date", "asset"])
    levels = panel.levels if entry == "same-close" else panel.open_levels.shift(-1)
    prices = levels[held].transform(np.exp).set_axis(dates).set_axis(pd.Index(assets, name="asset"), axis=1)
    return factors.set_axis(index), prices.iloc[day.min() :].dropna(how="all")
