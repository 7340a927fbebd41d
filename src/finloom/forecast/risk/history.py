"""What a model of risk can read beyond the table of features: `cases.context`."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases
from finloom.forecast.risk.holder import ASSUMED
from finloom.forecast.risk.outcomes import Floats, Numbers, windows
from finloom.forecast.risk.sources import Sources
from finloom.forecast.risk.tracking import LAG
from finloom.store.view import View


def latest_calls(sources: Sources, rows: pd.DataFrame) -> pd.DataFrame:
    """For each of the rows, the last call known at its origin: `text_id`, `known_at`, and `age` in trading days."""
    asked = rows[["origin", "column", "day"]].reset_index(drop=True).sort_values("origin", kind="stable")
    calls = sources.calls[["known_at", "column", "text_id"]].astype({"text_id": "Int64"})
    calls = calls.astype({"known_at": asked["origin"].dtype}).sort_values(["known_at", "text_id"])
    calls["held"] = sources.dates.searchsorted(sources.date_of(calls["known_at"]), "right") - 1
    found = pd.merge_asof(asked, calls, left_on="origin", right_on="known_at", by="column").set_axis(asked.index)
    found["age"] = found["day"] - found["held"]
    return found[["text_id", "known_at", "age"]].sort_index().set_axis(rows.index)


@dataclass(frozen=True)
class History:
    """The store up to `instant`. Each method gives one row a case, as known at that case's own origin.

    `memo` is shared by all the histories of one evaluation, for work that several folds need.
    """

    _sources: Sources
    _rows: pd.DataFrame
    _cases: Cases
    memo: dict[Any, Any] = field(repr=False)
    instant: pd.Timestamp
    inputs: list[str]

    @property
    def view(self) -> View:
        return self._sources.view.as_of(self.instant)

    @property
    def closes(self) -> pd.DatetimeIndex:
        closes = self._sources.panel.closes
        return closes[closes <= self.instant]

    @property
    def daily(self) -> pd.DataFrame:
        """Simple returns, days by securities."""
        return self._sources.daily[: len(self.closes)]

    @property
    def securities(self) -> pd.DataFrame:
        return self._sources.panel.securities

    def place(self, cases: Cases) -> tuple[Numbers, Numbers]:
        """Each case's day and column in `daily`."""
        rows = self._rows.loc[cases.keys.index]
        return rows["day"].to_numpy(), rows["column"].to_numpy()

    def earlier(self) -> Cases:
        """Those that models learn from whose next day's `return` is known by the last origin, one a stock and day."""
        rows = self._rows[self._rows["teaches"] & (self._rows["day"] + LAG < len(self.closes))]
        rows = rows.drop_duplicates(["day", "column"]).sort_values("day", kind="stable")
        returns = pd.Series(self.daily.to_numpy()[rows["day"] + 1, rows["column"]], rows.index, name="return").dropna()
        cases = self._cases.only(self.inputs)
        keys, features = cases.keys.loc[returns.index], cases.features.loc[returns.index]
        context_at = partial(History, self._sources, self._rows, self._cases, self.memo)
        return replace(cases, keys=keys, features=features, outcome=returns.to_frame(), context_at=context_at)

    def assumed(self, cases: Cases) -> pd.DataFrame:
        """In a live forecast, the release that each case assumes and the age of its last price."""
        return self._rows.loc[cases.keys.index, ASSUMED].astype({"reacts": bool, "price_age": int})

    def returns(self, cases: Cases, days: int) -> Floats:
        """Cases by days: simple returns up to the origin's day, oldest first, and NaN where there is none."""
        return windows(self.daily.to_numpy(), *self.place(cases), range(1 - days, 1))

    def vix(self, cases: Cases, days: int) -> Floats:
        """Cases by days: the latest levels of VIX, oldest first, or NaN."""
        if "vix" not in self.inputs or (vix := self._sources.vix).empty:
            return np.full((len(cases), days), np.nan)
        last = vix.index.searchsorted(pd.DatetimeIndex(cases.keys["origin"]), "right") - 1
        return windows(vix.to_numpy()[:, None], last, np.zeros_like(last), range(1 - days, 1))

    def calls(self, cases: Cases) -> pd.DataFrame:
        """The latest call's `text_id`, `known_at` and `age` in trading days, or nothing."""
        found = latest_calls(self._sources, self._rows.loc[cases.keys.index])
        return found if "calls" in self.inputs else found[:0].reindex(found.index)
