"""The stocks that are ranked on each day."""

import numpy as np
import pandas as pd

from finloom.forecast.ranking.panel import Panel
from finloom.schema.errors import NotEnoughData, check_choice
from finloom.store.view import View

WARM_UP = 20  # returns that a stock needs before it is ranked
LEAST_STOCKS = 5


def _members(view: View, panel: Panel, index: str) -> np.ndarray:
    spells = view.membership()
    if spells.empty:
        raise NotEnoughData(f"--universe {index} needs a table of index members by date, and the store has none.")
    named = spells[spells["index"].str.casefold() == index.casefold()]
    if named.empty:
        check_choice("universe", index, spells["index"].unique())
    named = named.merge(panel.securities[["security", "column"]], on="security")
    members = np.zeros(panel.returns.shape, bool)
    days = panel.first_day(named["known_at"]), panel.end_day(named["left_at"])
    for column, day, until in zip(named["column"], *days, strict=True):
        members[day:until, column] = True
    return members


def ranked(view: View, panel: Panel, index: str | None) -> pd.DataFrame:
    """Those with a bar that day and some history and, given an index, in it that day. The future plays no part."""
    chosen = panel.has_bar & (panel.returns.notna().cumsum() >= WARM_UP)
    if index is not None:
        chosen &= _members(view, panel, index)
    counts = chosen.sum(axis=1)
    if counts.max() < LEAST_STOCKS:
        among = "" if index is None else f" in {index}"
        raise NotEnoughData(
            f"A ranking needs {LEAST_STOCKS} stocks{among} with over {WARM_UP} days of prices each, and no day has "
            f"more than {counts.max()}. The store has {chosen.shape[1]} stocks over {len(chosen)} days."
        )
    return chosen.mul(counts >= LEAST_STOCKS, axis=0)
