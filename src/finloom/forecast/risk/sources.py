"""What the risk task reads from a view, each part once and only if it is needed."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.forecast.ranking.panel import Panel
from finloom.store.moment import END_OF_TIME
from finloom.store.view import View

Dates = NDArray[np.datetime64]
TICK = pd.Timedelta(microseconds=1)
AHEAD = timedelta(days=400)
STALEST = timedelta(days=30 * 365)


class Sources:
    """Days are numbered as in `panel`. `inputs` are the groups of features that may be used."""

    def __init__(self, view: View, inputs: Sequence[str], bars: pd.DataFrame | None = None) -> None:
        self.view, self.inputs = replace(view, dated_links=True, with_derived=False), inputs
        self.panel = Panel.of(view.prices() if bars is None else bars)
        self.daily = self.panel.returns.transform(np.expm1)
        self.now = pd.Timestamp(view.instant)
        self.dates = self.date_of(self.panel.closes)

    def date_of(self, instants: Any) -> Dates:
        local = pd.DatetimeIndex(instants).tz_convert(self.view.market.zone).tz_localize(None)
        return np.asarray(local.to_numpy(), "datetime64[D]")

    def end_of(self, dates: Dates) -> pd.DatetimeIndex:
        """The last instant of each day in the market's zone."""
        starts = pd.DatetimeIndex(dates + np.timedelta64(1, "D")).as_unit("us")
        local = starts.tz_localize(self.view.market.zone, np.zeros(len(dates), bool), "shift_forward")
        return local.tz_convert("UTC") - TICK

    @cached_property
    def sessions(self) -> Dates:
        """The exchange's calendar. Days ahead are counted on it, as the days that will have bars are not yet known."""
        last = self.dates[-1].item()
        if self.view.instant < END_OF_TIME:  # a live forecast may be asked long after the last bar
            last = min(self.view.instant.date(), last + STALEST)
        return np.array(self.view.market.sessions(self.dates[0].item(), last + AHEAD), "datetime64[D]")

    def sessions_between(self, after: Dates, before: Dates) -> NDArray[np.intp]:
        """How many lie strictly between the dates."""
        return np.asarray(self.sessions.searchsorted(before) - self.sessions.searchsorted(after, "right")).clip(0)

    def by_security(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A company's rows, once for each of its securities, with its `column`."""
        return rows.merge(self.panel.securities[["company", "column"]], on="company")

    @cached_property
    def earnings(self) -> pd.DataFrame:
        return self.view.earnings()

    @cached_property
    def calls(self) -> pd.DataFrame:
        """A call with no date is known from when it was ingested, which says nothing of when it was held."""
        calls = self.view.calls()
        return self.by_security(calls[calls["is_dated"]])

    @cached_property
    def vix(self) -> pd.Series:
        """Levels by the instant at which each became known. Of several such indexes, the one known first."""
        rows = self.view.series("vix").sort_values(["known_at", "date", "name"])
        rows = rows[(rows["value"] > 0) & rows["name"].isin(rows["name"][:1])].drop_duplicates("known_at", keep="last")
        return pd.Series(rows["value"].to_numpy(float), pd.DatetimeIndex(rows["known_at"]))
