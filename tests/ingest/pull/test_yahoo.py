from datetime import date, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from finloom.ingest.pull.yahoo import has_closed
from finloom.schema.clock import Market

pytest.importorskip("yfinance")
NEW_YORK = ZoneInfo("America/New_York")
CHART = "/v8/finance/chart/HLDN"


def opening(day):
    return int(datetime.fromisoformat(f"{day} 09:30").replace(tzinfo=NEW_YORK).timestamp())


def chart(closes, events=None):
    """The reply that yfinance's own parser takes."""

    def reply(query):
        bars = {opening(day): close for day, close in closes.items() if opening(day) >= int(query.get("period1", 0))}
        prices = list(bars.values())
        quote = dict.fromkeys(["open", "high", "low", "close"], prices) | {"volume": [100] * len(bars)}
        meta = {"instrumentType": "EQUITY", "exchangeTimezoneName": NEW_YORK.key, "currency": "USD", "priceHint": 2}
        result = {"meta": meta | {"validRanges": ["max"]}, "timestamp": list(bars), "events": events or {}}
        result["indicators"] = {"quote": [quote], "adjclose": [{"adjclose": prices}]}
        return {"chart": {"result": [result], "error": None}}

    return reply


@pytest.fixture
def pull(server, store):
    server.pages |= {"/": "", "/v1/test/getcrumb": "crumb"}
    return partial(store.pull, "prices", base_url=server.url)


def test_a_download_after_a_split_overlaps_and_makes_no_false_crash(server, store, pull):
    server.pages[CHART] = chart({"2024-02-01": 400, "2024-03-04": 400, "2024-03-05": 404})
    pull("HLDN")
    assert pull().fetched == []
    at = opening("2024-03-06")
    events = {
        "splits": {str(at): {"date": at, "numerator": 4, "denominator": 1, "splitRatio": "4:1"}},
        "dividends": {str(at): {"date": at, "amount": 0.25}},
    }
    server.pages[CHART] = chart({"2024-02-01": 100, "2024-03-04": 100, "2024-03-05": 101, "2024-03-06": 103.02}, events)
    summary = pull()
    assert summary.ingest.problems == []
    [file] = summary.fetched
    saved = pd.read_csv(file)
    assert list(saved["Date"]) == ["2024-03-04", "2024-03-05", "2024-03-06"]
    assert list(saved.iloc[-1][["Ticker", "Stock Splits", "Dividends"]]) == ["HLDN", 4, 0.25]
    assert len(list(file.parent.iterdir())) == 2
    assert list(store.prices("HLDN")["return"][1:]) == pytest.approx([0, 0.01, 0.02])


def test_an_earlier_start_goes_back_and_a_day_still_to_close_is_left_out(server, store, pull):
    tomorrow = datetime.now(NEW_YORK).date() + timedelta(days=1)
    server.pages[CHART] = chart({"2024-02-01": 10, "2024-03-04": 11, tomorrow: 12})
    pull("HLDN", since="2024-03-01")
    assert list(store.prices()["close"]) == [11]
    pull("HLDN", since="2024-01-01")
    assert list(store.prices()["close"]) == [10, 11]


def test_an_unknown_ticker_is_named_and_the_others_are_fetched(server, store, pull):
    server.pages[CHART] = chart({"2024-03-04": 11})
    server.pages["/v8/finance/chart/NOPE"] = {"chart": {"result": None, "error": {"description": "No data found"}}}
    assert [problem.file for problem in pull("NOPE", "GONE", "HLDN").problems] == ["NOPE", "GONE"]
    assert len(store.prices()) == 1


@pytest.mark.parametrize(
    ("ticker", "zone", "now", "closed"),
    [
        ("A", NEW_YORK, "2024-03-05T20:30Z", False),
        ("A", NEW_YORK, "2024-03-05T21:05Z", False),
        ("A", NEW_YORK, "2024-03-05T22:05Z", True),
        ("ES=F", NEW_YORK, "2024-03-05T22:05Z", False),
        ("BTC-USD", ZoneInfo("UTC"), "2024-03-05T23:00Z", False),
        ("BTC-USD", ZoneInfo("UTC"), "2024-03-06T00:01Z", True),
    ],
)
def test_when_a_day_has_closed(ticker, zone, now, closed):
    market = Market.named("XNYS")
    assert has_closed(date(2024, 3, 5), zone, ticker, market, datetime.fromisoformat(now)) is closed
