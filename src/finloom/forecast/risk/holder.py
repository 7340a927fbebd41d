"""The holder's question: the risk of the next trading day, and of the day that will react to a scheduled release."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases
from finloom.forecast.risk.questions import WARM_UP, eligible, scheduled
from finloom.forecast.risk.releases import SAME_RELEASE, placed, timing_of
from finloom.forecast.risk.sources import Sources
from finloom.schema.clock import When
from finloom.schema.errors import InputError, NotEnoughData, UsageError
from finloom.schema.names import ticker_key

ASSUMED = ["var_day", "reacts", "event", "release_time", "price_date", "price_age"]
WHEN = {"pre": "before the open", "post": "after the close", "unknown": "at an unknown time"}
STILL_TRADING = 5  # trading days within which a stock has a bar
NAMED = 10  # the most stocks that each get a sentence
DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class Asked:
    origin: str | None
    event: When | None
    release_time: str | None


def _latest(sources: Sources, about: Sequence[str]) -> pd.DataFrame:
    """The last bar of each stock asked about, or else of all that still trade."""
    has_bar = sources.panel.has_bar.to_numpy()
    day, column = len(has_bar) - 1 - has_bar[::-1].argmax(axis=0), np.arange(has_bar.shape[1])
    day, column = day[has_bar[day, column]], column[has_bar[day, column]]
    rows = pd.DataFrame({"day": day, "column": column, "ticker": sources.panel.ticker(day, column)})
    rows = rows.assign(ready=eligible(sources)[day, column]).sort_values("day").drop_duplicates("ticker", keep="last")
    if not about:
        return rows[rows["ready"] & (rows["day"] >= len(has_bar) - STILL_TRADING)]
    for ticker in about:
        if not len(own := rows[rows["ticker"] == ticker_key(ticker)]):
            raise InputError(f"The store has no prices of a common stock {ticker} known by then. Ingest them first.")
        if not own["ready"].all():
            raise NotEnoughData(f"{ticker} has under {WARM_UP} daily returns known by then. Ingest a longer history.")
    return rows[rows["ticker"].isin([ticker_key(ticker) for ticker in about])]


def _given(sources: Sources, releases: pd.DataFrame, stocks: pd.DataFrame, asked: Asked) -> pd.DataFrame:
    """The release of `--event`, for each stock. With no time given, it has that of the store's row for that day."""
    assert asked.event is not None
    market = sources.view.market
    instant = market.instant(asked.event)
    # Midnight is how pandas writes a bare date.
    is_bare = instant in (market.instant(market.day(instant), start_of_day=start) for start in (True, False))
    given = asked.release_time or (None if is_bare else str(timing_of(market, [instant])[0]))
    day, last = np.datetime64(market.day(instant)), sources.dates[stocks["day"].max()]
    if day < last - SAME_RELEASE * DAY:
        raise UsageError(
            f"--event {day} is before the last price, of {last}. Pass --as-of to ask about a past release."
        )
    if day > sources.sessions[-3]:
        raise UsageError(f"--event {day} is too far ahead: it must be within a year or so.")
    stored = releases[releases["date"] == day].set_index("column")["timing"]
    timing = [given or stored.get(column, "unknown") for column in stocks["column"]]
    now = sources.now
    rows = stocks[["column"]].assign(
        date=day, timing=timing, known_at=now, released_at=sources.end_of(np.array([day]))[0]
    )
    return placed(sources, rows).sort_values("column", ignore_index=True)


def _cases(sources: Sources, stock: Any, asked: Asked, today: date) -> Iterator[dict[str, Any]]:
    """With unknown timing either day may react, and a holder is exposed on both, so each is taken to."""
    last, now, sessions = sources.dates[stock.day], sources.now, sources.sessions
    has_event = stock.release >= 0
    event = np.datetime64(stock.date, "D") if has_event else last
    steps = [int(stock.steps) + late for late in range(1 + stock.unsure)] if has_event else []
    steps, ahead = [step for step in steps if step >= 1], sessions[sessions.searchsorted(last, "right") :]
    is_over = has_event and event < ahead[0] and (not steps or stock.released_at <= now)
    kind = "after" if is_over and asked.origin != "before" else "before" if 1 in steps else "day"
    kind = "day" if asked.origin == "daily" else kind
    end = sources.end_of(np.array([max(event, last) if kind == "after" else last]))[0]
    common = {
        "day": stock.day,
        "column": stock.column,
        "event": event.item() if has_event else None,
        "release_time": stock.timing if has_event else None,
        "price_date": last.item(),
        "price_age": (today - last.item()).days,
    }
    if asked.origin != "before" or not steps or 1 in steps:
        origin = sources.panel.closes[stock.day] if kind == "before" else min(end, now)
        reacts = 1 in steps and not (stock.unsure and asked.origin in ("after", "daily"))
        schedule = {"steps": 1, "unsure": False} if reacts else {"steps": stock.steps, "unsure": stock.unsure}
        yield common | schedule | {"origin": origin, "kind": kind, "var_day": ahead[0].item(), "reacts": reacts}
    for step in (step for step in steps if step > 1 and asked.origin in (None, "before")):
        eve, reaction = ahead[step - 2].item(), ahead[step - 1].item()
        schedule = {"steps": 1, "unsure": False, "kind": "before", "reacts": True}
        yield common | schedule | {"origin": eve, "var_day": reaction}


def _sentence(ticker: str, rows: pd.DataFrame, asked: Asked) -> str:
    row = rows.iloc[0]
    age = {0: "", 1: ", 1 day old"}.get(row["price_age"], f", {row['price_age']:,} days old")
    price = f"The last price is of {row['price_date']}{age or ', the same day'}."
    if pd.isna(row["event"]) and asked.event:
        return f"{ticker}: the release of --event is past, and the last price has already reacted. {price}"
    if pd.isna(row["event"]):
        return f"{ticker}: no release is known to be scheduled, so none is assumed; --event DATE adds one. {price}"
    days = [str(day) for day in rows["var_day"][rows["reacts"]]]
    reaction = f"{days[0]} is taken as the day that reacts" if days else "its reaction is not on a day shown"
    if len(days) > 1:
        reaction = f"either {days[0]} or {days[1]} will react, so each has the VaR of a reaction day"
    elif not days and row["unsure"]:
        reaction = "that day and the next are each given their chance of reacting"
    elif not days and not row["steps"]:
        reaction = "the last price has already reacted"
    source = "--event" if asked.event else "the store"
    return f"{ticker}: a release on {row['event']} {WHEN[row['release_time']]} (from {source}); {reaction}. {price}"


def _replaced(sources: Sources, releases: pd.DataFrame, stocks: pd.DataFrame, event: When) -> list[str]:
    """The store's next release of each stock, where `--event` is on another day and so hides it."""
    coming = releases.merge(stocks[["column", "day", "ticker"]], on="column", suffixes=("", "_of_price"))
    coming = coming[coming["day"] + coming["unsure"] > coming["day_of_price"]].drop_duplicates("column")
    return [
        f"{ticker}: the store has a release on {day}, which is left out, as the one given stands for it."
        for ticker, day in zip(coming["ticker"], coming["date"].dt.date, strict=True)
        if day != sources.view.market.day(event)
    ]


def overdue(cases: Cases) -> list[str]:
    """A warning for the stocks whose habit says that a release is near, though none is scheduled."""
    if "due_15" not in cases.features or not len(tickers := cases.keys["ticker"][cases.features["due_15"] > 0.5]):
        return []
    named = ", ".join(tickers[:NAMED]) + f" and {len(tickers) - NAMED:,} more" * (len(tickers) > NAMED)
    return [
        f"By past dates, a release of {named} is due within three weeks. log_vol allows for that chance and var_95 "
        "does not: pass --event once you know the day."
    ]


def questions(
    sources: Sources, releases: pd.DataFrame, about: Sequence[str], asked: Asked
) -> tuple[pd.DataFrame, list[str]]:
    """The rows to forecast, with the columns `ASSUMED`, and those assumptions in words."""
    if asked.event and not about:
        raise UsageError(
            "--event needs the ticker whose release it is, as in `finloom forecast risk AAPL --event ...`."
        )
    if "earnings" not in sources.inputs:
        if asked.event:
            raise UsageError("--event needs the group of features earnings. Add it to --features.")
        releases = releases[:0]
    if (stocks := _latest(sources, about)).empty:
        raise NotEnoughData(f"A forecast of risk needs a stock with over {WARM_UP} days of prices. Ingest more.")
    replaced = _replaced(sources, releases, stocks, asked.event) if asked.event else []
    if asked.event:
        releases = _given(sources, releases, stocks, asked)
    elif asked.release_time:
        releases = placed(sources, releases.assign(timing=asked.release_time))
    today = sources.view.market.day(sources.view.instant)
    # After stale prices, a release that is long past is not the one that a holder asks about.
    is_bygone = (releases["date"] < np.datetime64(today) - SAME_RELEASE * DAY) & (not asked.event)
    releases = releases[~is_bygone & (releases["first"] <= sources.sessions[-3])].reset_index(drop=True)
    stocks = scheduled(sources, releases, stocks.assign(origin=sources.now, own=-1))
    stocks = stocks.join(releases[["date", "timing", "released_at"]], on="release")
    if asked.release_time and (stocks["release"] < 0).all() and not asked.event:
        raise UsageError("The store knows of no scheduled release for --release-time to time. Pass --event DATE too.")
    found: list[dict[str, Any]] = [
        case | {"ticker": s.ticker} for s in stocks.itertuples() for case in _cases(sources, s, asked, today)
    ]
    eves = sorted({case["origin"] for case in found if not isinstance(case["origin"], pd.Timestamp)})
    closes = dict(zip(eves, sources.view.market.closes(eves), strict=True))
    rows = pd.DataFrame([case | {"origin": closes.get(case["origin"], case["origin"])} for case in found])
    rows["origin"] = pd.to_datetime(rows["origin"], utc=True).dt.as_unit("us")
    if len(stocks) <= NAMED:
        notes = [_sentence(str(ticker), own, asked) for ticker, own in rows.groupby("ticker")]
    else:
        notes = [
            f"{int((stocks['release'] >= 0).sum()):,} of {len(stocks):,} stocks have a release, under `event`; for the "
            f"others none is assumed. The latest price is of {rows['price_date'].max()}."
        ]
    if (stale := rows["var_day"] < today).any():
        notes.append(
            f"The prices are stale: a forecast starts from its last one, and {rows['var_day'][stale].min()} has "
            "already passed. Ingest newer prices."
        )
    return rows.drop(columns="ticker").assign(asked=True, teaches=False), notes + replaced
