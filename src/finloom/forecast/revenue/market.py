"""What the economy and the market say: macro series, a stock's return and its last earnings surprise."""

import numpy as np
import pandas as pd

from finloom.forecast.revenue.history import Features, levels, quietly, unit_of
from finloom.forecast.revenue.peers import LIMIT, RECORD, Field, standardised
from finloom.forecast.revenue.questions import DAY
from finloom.forecast.revenue.signals import SIGNALS
from finloom.forecast.revenue.statements import Floats, Ints, Statements, instants

RETURN_DAYS = (91, 182, 365)
SQUEEZE = 3
STALE_BAR, STALE_SERIES = 10, 400  # days


class Economy:
    """A macro series counts for a company as far as the two have moved together."""

    def __init__(self, series: pd.DataFrame, statements: Statements) -> None:
        self._step = int(statements.length * DAY)
        self._series: dict[str, tuple[Ints, Floats]] = {}
        self._kinds: dict[str, str] = {}
        kinds = {concept: kind for kind, concepts in SIGNALS["macro"].items() for concept in concepts}
        for name, rows in series.sort_values(["known_at", "date"], kind="stable").groupby("name"):
            dates = pd.to_datetime(rows["date"])
            newest = rows[dates == dates.cummax()]  # a revision of an older figure is not the latest reading
            self._series[str(name)] = instants(newest["known_at"]), newest["value"].to_numpy(float)
            self._kinds[str(name)] = kinds.get(rows["concept"].iloc[0], "macro_other")

    def _readings(self, name: str, at: int) -> tuple[Ints, Floats]:
        """The series as it stood at `at` and at each whole period before, and since when."""
        (known_at, values), moments = self._series[name], at - self._step * np.arange(RECORD + 2)
        row = np.searchsorted(known_at, moments, "right") - 1
        return known_at[row], np.where((row >= 0) & (moments - known_at[row] < STALE_SERIES * DAY), values[row], np.nan)

    def reading(self, name: str, at: int) -> tuple[pd.Timestamp, float, float]:
        known_at, values = self._readings(name, at)
        return pd.Timestamp(known_at[0], unit="us", tz="UTC"), values[0], values[1]

    def pulls(self, field: Field) -> pd.DataFrame:
        """For each case and series: how unusual the series' last move is, times the company's exposure to it."""
        readings = np.array([self._readings(name, field.at)[1] for name in self._series]).reshape(-1, RECORD + 2)
        moves = -np.diff(levels(readings, unit_of(readings)))
        moves -= quietly(np.nanmedian, moves)[:, None]
        moves = (moves / (quietly(np.nanmean, np.abs(moves[:, 1:]))[:, None] + 1e-12)).clip(-LIMIT, LIMIT)
        own, is_reporting = field.record[:, -RECORD:] @ standardised(moves[:, 1:]).T, np.isfinite(field.turn)
        # Twenty periods tell little, so a company's exposure is drawn halfway to that of all.
        exposure = (own[field.codes] + own[is_reporting].sum(0) / max(1, is_reporting.sum())) / 2
        return pd.DataFrame(exposure * moves[:, 0], field.rows, list(self._series))

    def features(self, field: Field) -> Features:
        pulls, kinds = self.pulls(field).to_numpy(float), np.array(list(self._kinds.values()), str)
        return {
            kind: LIMIT * quietly(np.nanmean, pulls[:, kinds == kind]) for kind in (*SIGNALS["macro"], "macro_other")
        }


def _as_of(asked: pd.DataFrame, rows: pd.DataFrame, days_before: int, stale: float) -> pd.DataFrame:
    """For each case, its company's last row by then."""
    left = asked[["code"]].assign(at=asked["at"] - days_before * DAY)
    return pd.merge_asof(left, rows.sort_values("at", kind="stable"), on="at", by="code", tolerance=int(stale * DAY))


def price_features(prices: pd.DataFrame, statements: Statements, asked: pd.DataFrame) -> Features:
    """Log returns beyond the mean stock's, squeezed into -1 to 1. Two classes of shares give their mean."""
    bars = prices[prices["is_common"] & prices["return"].notna()]
    bars = pd.DataFrame(
        {"code": statements.codes(bars["company"]), "at": instants(bars["known_at"]), "move": np.log1p(bars["return"])}
    )
    bars["move"] -= bars.groupby("at")["move"].transform("mean")
    bars = bars[bars["code"] >= 0].groupby(["code", "at"], as_index=False).mean()
    bars["move"] = bars.groupby("code")["move"].cumsum()
    now, *before = (_as_of(asked, bars, span, STALE_BAR)["move"].to_numpy(float) for span in (0, *RETURN_DAYS))
    return {f"return_{span}": np.tanh(SQUEEZE * (now - then)) for span, then in zip(RETURN_DAYS, before, strict=True)}


def earnings_features(earnings: pd.DataFrame, statements: Statements, asked: pd.DataFrame) -> Features:
    """The last release's earnings per share against its estimate, from -1 to 1."""
    told = earnings.dropna(subset=["eps", "eps_estimate"])
    surprise = (told["eps"] - told["eps_estimate"]) / (told["eps_estimate"].abs() + 0.1)
    rows = pd.DataFrame(
        {"code": statements.codes(told["company"]), "at": instants(told["released_at"]), "size": np.tanh(5 * surprise)}
    )
    return {"eps_surprise": _as_of(asked, rows, 0, 120)["size"].to_numpy(float)}
