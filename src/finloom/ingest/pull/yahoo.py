"""Daily bars, splits and dividends through yfinance."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from finloom.ingest.pull.client import Unavailable
from finloom.ingest.pull.folder import Folder, safe_name
from finloom.schema.clock import Market
from finloom.schema.errors import FinloomError, InputError

COLUMNS = ["Open", "High", "Low", "Close", "Adj Close", "Volume", "Dividends", "Stock Splits"]
OVERLAP = timedelta(days=10)
SETTLING = timedelta(hours=1)  # for the closing auction and delayed quotes


def _session(base_url: str | None) -> Any:
    from curl_cffi import requests

    class Session(requests.Session):  # type: ignore[misc]
        """Every request of yfinance goes through its session, so this can send them all to another server."""

        def request(self, method: str, url: str, **settings: Any) -> Any:
            if base_url:
                url = base_url + urlsplit(url)._replace(scheme="", netloc="").geturl()
            return super().request(method, url, **settings)

    return Session(impersonate="chrome")


def has_closed(day: date, zone: Any, ticker: str, market: Market, now: datetime) -> bool:
    """While a market is open, Yahoo gives the latest trade as the day's close."""
    today = now.astimezone(zone).date()
    # Only the hours of the store's own exchange are known. Futures and currencies, as in ES=F, trade on after them.
    if day != today or str(zone) != market.zone or "=" in ticker:
        return day < today
    return now >= market.closes([day])[0] + SETTLING


class Yahoo:
    def __init__(self, folder: Folder, market: Market, base_url: str | None) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                import yfinance
        except ImportError:
            raise FinloomError("Prices are fetched by yfinance: pip install '.[pull]'") from None
        self._library, self._session = yfinance, _session(base_url)
        self._folder, self._market = folder, market
        if base_url:  # what another server says must not stay in the user's own cache
            yfinance.set_tz_cache_location(str(folder.path / ".yfinance"))

    @contextmanager
    def _raising(self) -> Iterator[None]:
        """By default yfinance logs a failure and returns an empty table."""
        debug, errors = self._library.config.debug, self._library.exceptions
        before, debug.hide_exceptions = debug.hide_exceptions, False
        try:
            yield
        except errors.YFRateLimitError:
            raise Unavailable("Yahoo refuses more requests for now. Run it again later.") from None
        except (errors.YFException, ValueError, LookupError, TypeError) as error:
            raise InputError(f"Yahoo gave no prices ({error}).") from None
        except OSError as error:
            is_missing = getattr(getattr(error, "response", None), "status_code", None) == 404
            raise (InputError if is_missing else Unavailable)(f"Yahoo gave no prices ({error}).") from None
        finally:
            debug.hide_exceptions = before

    def pull(self, ticker: str, since: date | None, stored: tuple[date, date] | None, now: datetime) -> None:
        """`stored` is the first and last day that the store has.

        Yahoo adjusts old prices at each split and dividend, so only bars of one download compare. The overlap gives
        the first new day a bar before it in the same file.
        """
        place, asked = f"yahoo/{safe_name(ticker)}", self._folder.record["prices_from"]
        self._folder.versions(place)
        goes_back = stored and since and since < min(stored[0], date.fromisoformat(asked.get(ticker, "9999-01-01")))
        start = since if goes_back or not stored else stored[1] - OVERLAP
        span = {"start": str(start)} if start else {"period": "max"}
        with self._raising():
            bars = self._library.Ticker(ticker, self._session).history(**span, auto_adjust=False, timeout=30)
        bars = bars.reindex(columns=COLUMNS).dropna(subset="Close")
        if len(bars):
            zone, bars.index = bars.index.tz, bars.index.date
            bars = bars[[has_closed(day, zone, ticker, self._market, now) for day in bars.index]]
        if len(bars) and (not stored or bars.index[-1] > stored[1] or bars.index[0] < stored[0]):
            bars.insert(0, "Ticker", ticker)
            self._folder.save_version(place, "prices.csv", bars.to_csv(index_label="Date").encode())
        if start == since:
            asked[ticker] = str(since or date.min)
