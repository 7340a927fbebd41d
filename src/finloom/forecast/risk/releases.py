"""Earnings releases, from the earnings table and from stored calls, and the trading day that reacts to each."""

from datetime import datetime, time

import numpy as np
import pandas as pd

from finloom.forecast.risk.outcomes import windows
from finloom.forecast.risk.sources import Sources
from finloom.schema.clock import Market
from finloom.store.view import View

SAME_RELEASE = 5  # days within which two dates of one company are one release
LONGEST_BREAK = np.timedelta64(5, "D")  # between two trading days


def timing_of(market: Market, instants: pd.Series | list[datetime]) -> np.ndarray:
    """A release while the market is open moves that day's close, as one before the open does. Some days close early."""
    local = pd.DatetimeIndex(instants).tz_convert(market.zone)
    is_early = local.time < market.closes_at
    in_hours = is_early & (local.time > market.opens_at)
    is_early[in_hours] = local[in_hours].to_pydatetime() < np.array(market.closes(list(local[in_hours].date)))
    return np.where(local.time == time.max, "unknown", np.where(is_early, "pre", "post"))


def _listed(sources: Sources) -> pd.DataFrame:
    table, calls = sources.by_security(sources.earnings), sources.calls
    given = table["release_time"].to_numpy(object)
    scheduled = table[["column", "known_at", "released_at"]].assign(
        date=pd.to_datetime(table["date"]).to_numpy("datetime64[D]"),
        timing=np.where(pd.isna(given), timing_of(sources.view.market, table["released_at"]), given),
    )
    held = calls[["column", "known_at"]].assign(
        released_at=calls["known_at"],
        date=sources.date_of(calls["started_at"]),
        timing=timing_of(sources.view.market, calls["started_at"]),
    )
    rows = pd.concat([scheduled, held]).sort_values(["column", "date"], kind="stable", ignore_index=True)
    is_new = (rows["column"].diff() != 0) | (rows["date"].diff().dt.days > SAME_RELEASE)
    # The row known first stands for the release, so that a later one changes nothing.
    return rows.loc[rows["known_at"].groupby(is_new.cumsum()).idxmin()]


def placed(sources: Sources, rows: pd.DataFrame) -> pd.DataFrame:
    """Add the `first` date that can react, its `day`, and whether it is `unsure` if that day or the next will."""
    dates = rows["date"].to_numpy("datetime64[D]")
    first = dates + (rows["timing"] == "post").to_numpy().astype("timedelta64[D]")
    unsure = (rows["timing"] == "unknown").to_numpy() & np.isin(dates, sources.sessions)
    return rows.assign(first=first, day=sources.dates.searchsorted(first), unsure=unsure)


def releases(sources: Sources) -> pd.DataFrame:
    """One row a release and security, in order of `column` and `date`. Its `timing` is pre, post or unknown."""
    rows = placed(sources, _listed(sources))
    return rows[np.asarray(rows["first"] >= sources.dates[0])].reset_index(drop=True)


def reaction_days(sources: Sources, rows: pd.DataFrame) -> np.ndarray:
    """Days by securities: those that reacted to a release, or may have, as known by the end of each."""
    mask, ends = np.zeros(sources.daily.shape, bool), sources.end_of(sources.dates)
    known = ends.searchsorted(pd.DatetimeIndex(rows["known_at"]))
    for day in (rows["day"], rows["day"] + rows["unsure"]):
        kept = (day < len(mask)) & (known <= day)
        mask[day[kept], rows["column"][kept]] = True
    return mask


def past_moves(view: View) -> pd.DataFrame:
    """The return of the day that reacted to each release; with unknown timing, the larger of the two that may have."""
    sources = Sources(view, ())
    rows = releases(sources)
    day, column = rows["day"].to_numpy(), rows["column"].to_numpy()
    first, second = windows(sources.daily.to_numpy(), day, column, range(2)).T
    moves = pd.DataFrame(
        {
            "company": sources.panel.securities["company"].to_numpy()[column],
            "date": rows["date"].dt.date,
            "release_time": rows["timing"],
            "move": np.where(rows["unsure"] & ~(abs(first) >= abs(second)), second, first),
        }
    ).dropna()
    moves.insert(1, "ticker", sources.panel.ticker(day[moves.index], column[moves.index]))
    return pd.DataFrame(moves).reset_index(drop=True)
