"""Prices as matrices of trading days by securities, and dated rows placed on them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from finloom.schema.errors import NotEnoughData

USUAL_DAYS = 5
PREFERRED = r".+-P[A-Z]?"


@dataclass(frozen=True)
class Panel:
    """Each matrix has a row for each trading day, numbered from 0, and NaN where a stock has none.

    Where a ticker has passed to another company, each holder has a column of its own. `securities` gives each
    `column` its `ticker` and `company`.
    """

    closes: pd.DatetimeIndex
    returns: pd.DataFrame
    turnover: pd.DataFrame
    ranges: pd.DataFrame
    has_bar: pd.DataFrame
    securities: pd.DataFrame

    @classmethod
    def of(cls, bars: pd.DataFrame) -> Self:
        """Returns are logarithmic. Preferred shares are left out, as news of a company barely moves them."""
        bars = bars[~bars["ticker"].str.fullmatch(PREFERRED)]
        if bars.empty:
            raise NotEnoughData("The store has no prices known by then. Ingest daily prices first.")
        # A day on which only a few of the usual securities trade, such as a coin's Sunday, is not the market's.
        traded = bars["known_at"].value_counts().sort_index()
        closes = pd.DatetimeIndex(traded.index[traded >= traded.rolling(USUAL_DAYS, min_periods=1).max() / 2])
        bars = bars[bars["known_at"] <= closes[-1]]
        day = closes.searchsorted(pd.DatetimeIndex(bars["known_at"]))
        on_day = bars["known_at"].isin(closes).to_numpy()
        holders = bars.groupby(["ticker", "company"])
        column, securities = holders.ngroup().to_numpy(), holders.size().index.to_frame(index=False)

        def matrix(values: pd.Series) -> pd.DataFrame:
            filled = np.full((len(closes), len(securities)), np.nan)
            filled[day[on_day], column[on_day]] = values[on_day]
            return pd.DataFrame(filled)

        return cls(
            closes,
            matrix(bars["return"].transform(np.log1p).groupby([day, column]).cumsum(skipna=False)),
            # Shares times price, and high over low, are the same whatever later splits did to the levels.
            matrix(bars["volume"] * bars["close"]),
            matrix(bars["high"] / bars["low"].where(bars["low"] > 0) - 1),
            matrix(bars["close"]).notna(),
            securities.assign(column=securities.index),
        )

    def first_day(self, known_at: pd.Series) -> np.ndarray:
        """The first day whose close could use a row; news after the close belongs to the next day."""
        return np.asarray(self.closes.searchsorted(pd.DatetimeIndex(known_at).as_unit(self.closes.unit)))

    def place(self, rows: pd.DataFrame, company: str) -> pd.DataFrame:
        """Add each row's `day`, and the `column` of each security of its company."""
        dated = rows.assign(day=self.first_day(rows["known_at"]))
        placed = dated.merge(self.securities.rename(columns={"company": company}), on=company)
        return placed[placed["day"] < len(self.closes)]

    def total(self, placed: pd.DataFrame, weights: pd.Series | float = 1.0) -> pd.DataFrame:
        totals = np.zeros(self.returns.shape)
        np.add.at(totals, (placed["day"], placed["column"]), weights)
        return pd.DataFrame(totals)
