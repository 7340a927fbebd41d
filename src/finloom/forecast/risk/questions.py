"""Which cases there are: a stock, an origin, and where the next release falls from there."""

import zlib

import numpy as np
import pandas as pd

from finloom.forecast.risk.outcomes import windows
from finloom.forecast.risk.releases import LONGEST_BREAK
from finloom.forecast.risk.sources import Sources

WARM_UP = 20  # returns that a stock needs before it has a forecast
SAMPLED = 10  # stocks a day that models learn ordinary days from
LOOKED_AT = 3  # releases ahead, of which the first that is known counts


def eligible(sources: Sources) -> np.ndarray:
    return np.asarray(sources.panel.has_bar & (sources.daily.notna().cumsum() >= WARM_UP))


def _at_releases(sources: Sources, releases: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Past the last bar, the calendar says whether that bar is the origin's."""
    dates, last = sources.dates, len(sources.dates) - 1
    date = releases["date"].to_numpy("datetime64[D]")
    beyond = releases["first"].to_numpy("datetime64[D]") if kind == "before" else date + np.timedelta64(1, "D")
    day = dates.searchsorted(beyond) - 1
    origin = sources.panel.closes[day] if kind == "before" else sources.end_of(date)
    is_last = (day < last) | (sources.sessions_between(dates[day], beyond) == 0)
    known = origin <= sources.now
    rows = pd.DataFrame({"origin": origin, "day": day, "column": releases["column"], "own": releases.index})
    kept: np.ndarray = (day >= 0) & is_last & known & (beyond - dates[day] <= LONGEST_BREAK)
    return rows[kept].assign(kind=kind, teaches=True)


def _ordinary(sources: Sources, ready: np.ndarray, every_day: bool) -> pd.DataFrame:
    """A stock's turn to be learned from comes round by its name, so that later listings change nothing."""
    names = np.array([zlib.crc32(name.encode()) for name in sources.panel.securities["security"]])
    strides = np.clip(ready.sum(axis=1) // SAMPLED, 1, 63)[:, None]
    sampled = (np.arange(len(ready))[:, None] + names) % strides == 0
    day, column = np.nonzero(ready if every_day else ready & sampled)
    origin = sources.end_of(sources.dates)[day]
    rows = pd.DataFrame({"origin": origin, "day": day, "column": column, "own": -1, "kind": "day"})
    return rows.assign(teaches=sampled[day, column])[origin <= sources.now]


def scheduled(sources: Sources, releases: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Add the `release` that is known and may have moved the origin's day or is yet to come, or -1.

    `steps` counts the trading days to the first that can react to it, and `unsure` says that the next may instead.
    """
    date, column, own = sources.dates[rows["day"]], rows["column"].to_numpy(), rows["own"].to_numpy()
    if releases.empty:
        return rows.assign(release=-1, steps=np.nan, unsure=False)
    first, owners = releases["first"].to_numpy("datetime64[D]"), releases["column"].to_numpy()
    # A release on a weekend is reacted to on the next day with bars, so it is current since the bar before.
    since = np.where(rows["day"] > 0, sources.dates[rows["day"] - 1] + np.timedelta64(1, "D"), date)
    nearest = (owners * 2**20 + first.astype(int)).searchsorted(column * 2**20 + since.astype(int))
    known_at, origin = (times.to_numpy("datetime64[us]") for times in (releases["known_at"], rows["origin"]))
    release = np.full(len(rows), -1)
    for ahead in reversed(range(LOOKED_AT)):
        tried = np.minimum(nearest + ahead, len(releases) - 1)
        is_known = (nearest + ahead == tried) & (owners[tried] == column) & (known_at[tried] <= origin)
        release = np.where(is_known, tried, release)
    release = np.where(own >= 0, own, release)
    between = np.where(own >= 0, 0, sources.sessions_between(date, first[release]))
    steps = np.where(release < 0, np.nan, np.where(first[release] > date, between + 1, 0))
    return rows.assign(release=release, steps=steps, unsure=releases["unsure"].to_numpy()[release] & (release >= 0))


def questions(sources: Sources, releases: pd.DataFrame, every_day: bool) -> pd.DataFrame:
    """Cases of every `kind`, each with its `origin`, `day` and `column`, and whether it `teaches` models."""
    ready = eligible(sources)
    parts = [_at_releases(sources, releases, kind) for kind in ("before", "after")]
    rows = pd.concat([*parts, _ordinary(sources, ready, every_day)], ignore_index=True)
    rows = rows[windows(ready, rows["day"].to_numpy(), rows["column"].to_numpy(), range(1))[:, 0] == 1]
    return scheduled(sources, releases, rows)
