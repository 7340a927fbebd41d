"""Prices as matrices of trading days by securities, and dated rows placed on them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from finloom.schema.errors import NotEnoughData

USUAL_DAYS = 5
WILD = 0.7  # an open, high or low whose logarithm is this far from the close's is a misprint


@dataclass(frozen=True)
class Panel:
    """Each matrix has a row for each trading day, numbered from 0, and NaN where a stock has none.

    All are ratios or feed only ratios, so later splits and dividends change nothing. `returns` is the logarithm of
    close over close, and `opens`, `highs` and `lows` those of each over the day's close. `securities` gives each
    `column` its `security` and `company`; `ticker_of` numbers each bar's ticker among `tickers`.
    """

    closes: pd.DatetimeIndex
    returns: pd.DataFrame
    opens: pd.DataFrame
    highs: pd.DataFrame
    lows: pd.DataFrame
    turnover: pd.DataFrame
    ticker_of: pd.DataFrame
    tickers: pd.Index
    securities: pd.DataFrame

    @classmethod
    def of(cls, bars: pd.DataFrame) -> Self:
        """Indexes and preferred shares are left out, as news of a company barely moves them."""
        bars = bars if bars["is_common"].all() else bars[bars["is_common"]]
        if bars.empty:
            raise NotEnoughData("The store has no prices known by then. Ingest daily prices first.")
        # A day on which only a few of the usual securities trade, such as a coin's Sunday, is not the market's.
        traded = bars["known_at"].value_counts().sort_index()
        closes = pd.DatetimeIndex(traded.index[traded >= traded.rolling(USUAL_DAYS, min_periods=1).max() / 2])
        day = closes.searchsorted(pd.DatetimeIndex(bars["known_at"]))
        on_day = bars["known_at"].isin(closes).to_numpy()
        holders = bars.groupby(["security", "company"])
        column, securities = holders.ngroup().to_numpy(), holders.size().index.to_frame(index=False)
        place = day[on_day], column[on_day]

        def matrix(values: pd.Series | np.ndarray) -> pd.DataFrame:
            filled = np.full((len(closes), len(securities)), np.nan)
            filled[place] = np.asarray(values, float)[on_day]
            return pd.DataFrame(filled)

        def over_close(name: str) -> pd.DataFrame:
            ratios = (bars[name].where(bars[name] > 0) / bars["close"]).transform(np.log)
            return matrix(ratios.where(ratios.abs() < WILD))

        returns = bars["return"].transform(np.log1p)
        if not on_day.all():
            returns = returns.groupby(day * len(securities) + column).cumsum(skipna=False)
        ticker_of, tickers = pd.factorize(bars["ticker"])
        return cls(
            closes,
            matrix(returns),
            opens=over_close("open"),
            highs=over_close("high"),
            lows=over_close("low"),
            turnover=matrix(bars["volume"] * bars["close"]),
            ticker_of=matrix(ticker_of),
            tickers=tickers,
            securities=securities.assign(column=securities.index),
        )

    @cached_property
    def has_bar(self) -> pd.DataFrame:
        return self.ticker_of.notna()

    @cached_property
    def ranges(self) -> pd.DataFrame:
        return self.highs - self.lows

    @cached_property
    def levels(self) -> pd.DataFrame:
        """The running sum of returns, in which one that is unknown counts as 0."""
        return self.returns.fillna(0).cumsum()

    @cached_property
    def open_levels(self) -> pd.DataFrame:
        """The levels at each open. Where there is none, the day's close or the last before it stands in."""
        return self.levels + self.opens.where(self.returns.notna()).fillna(0)

    def trailing(self, days: int) -> pd.DataFrame:
        return (self.levels - self.levels.shift(days, fill_value=0)).where(self.has_bar)

    def ticker(self, day: np.ndarray, column: np.ndarray) -> pd.Index:
        """Each security's ticker at its last bar up to that day."""
        return self.tickers.take(self.ticker_of.ffill().to_numpy()[day, column].astype(int))

    def first_day(self, known_at: pd.Series) -> np.ndarray:
        """The first day whose close could use a row; news after the close belongs to the next day."""
        return np.asarray(self.closes.searchsorted(pd.DatetimeIndex(known_at).as_unit(self.closes.unit)))

    def end_day(self, ends_at: pd.Series) -> np.ndarray:
        """The first day at whose close something no longer holds. With no end, that is after the last."""
        return np.where(ends_at.isna(), len(self.closes), self.first_day(ends_at))

    def place(self, rows: pd.DataFrame, company: str) -> pd.DataFrame:
        """Add each row's `day`, and the `column` of each security of its company."""
        dated = rows.assign(day=self.first_day(rows["known_at"]))
        placed = dated.merge(self.securities[["company", "column"]].set_axis([company, "column"], axis=1), on=company)
        return placed[placed["day"] < len(self.closes)]

    def total(self, placed: pd.DataFrame, weights: pd.Series | float = 1.0) -> pd.DataFrame:
        totals = np.zeros(self.returns.shape)
        np.add.at(totals, (placed["day"], placed["column"]), weights)
        return pd.DataFrame(totals)
