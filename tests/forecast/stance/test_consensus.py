import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import finloom
from finloom.forecast.stance.assets import asset_key, assets_of


@pytest.mark.parametrize(
    ("written", "key"),
    [
        *(
            (each, "BTC-USD")
            for each in ["btc/usdt", "BINANCE:BTCUSDT", "BTC.X", "BYBIT:BTCUSDT.P", "XBTUSD", "$BTC", "BTCBUSD"]
        ),
        *[
            ("BTCUSD", "BTC-USD"),
            ("BNBUSD", "BNB-USD"),
            ("ETHBTC", "ETH-BTC"),
            ("FX:EURUSD", "EUR-USD"),
            ("EURUSD=X", "EUR-USD"),
        ],
        *[("GBTC", "GBTC"), ("brk.b", "BRK-B"), ("NSE:TCS", "NSE:TCS"), ("ETH", "ETH")],
    ],
)
def test_an_asset_has_one_key(written, key):
    assert asset_key(written) == key


def test_cashtags_stand_in_for_missing_tags():
    assert assets_of([], "$eth.x and $AAPL. $5 on $BTC/USDT") == ["ETH-USD", "AAPL", "BTC-USD"]
    assert assets_of(["TSLA"], "$AAPL") == ["TSLA"]


def test_a_day_is_the_same_whatever_came_later(reported):
    days = reported.consensus()
    assert len(days) == 150 and days["model"].iloc[[0, -1]].tolist() == ["rules", "ensemble"]
    assert_frame_equal(reported.as_of("2020-08-15").consensus(), days[:76])
    coin = days[(days["asset"] == "BTC-USD") & (days["known_at"] >= "2020-09-01")].reset_index(drop=True)
    assert_frame_equal(reported.consensus("btcusdt", since="2020-09-01"), coin)
    assert pd.DatetimeIndex(coin["date"]).day_of_week.max() > 4


def test_a_days_own_labels_do_not_reach_it(build, reports, reported):
    flipped = reports["label"].mask(reports.index >= 100, "short")
    days, real = build(reports=reports.assign(label=flipped)).consensus(), reported.consensus()
    assert_frame_equal(days[:101], real[:101])
    assert not days.equals(real)


def test_the_command_joins_spellings_and_passes_over_news_and_reposts(run, write):
    rows = [("BTC/USDT", "Going long, bull flag", "post"), ("BTC.X", "going long, bull flag", "post")]
    rows += [("BINANCE:BTCUSDT", "Buying the dip", None), ("BTCUSD", "Bitcoin crashes", "news")]
    posts = [{"ticker": t, "text": text, "genre": genre, "published_at": "2021-01-03"} for t, text, genre in rows]
    run("ingest", write("posts.jsonl", posts))
    done = run("consensus", "BTCUSD", "--format", "json")
    [day] = json.loads(done.stdout)
    assert (day["date"], day["asset"], day["documents"]) == ("2021-01-03", "BTC-USD", 2) and day["consensus"] > 0.3
    assert "sentiment alone" in done.stderr and "No post or analysis about AAPL" in run("consensus", "AAPL").stderr


def test_ranking_learns_from_the_consensus_and_passes_its_audit(build, markets):
    """The posts' words are in no list, so only a trained model can read them. The stocks move the next day."""
    news, tickers = markets[2].news, markets[2].prices["ticker"].unique()
    rated = news[news["text"].str.contains("graded")].sort_values("date").reset_index(drop=True)
    is_up = rated["text"].str.contains("upgraded")
    posts = pd.DataFrame(
        {
            "published_at": rated["date"] - pd.Timedelta(hours=2),
            "ticker": rated["text"].str.split().str[2].str[:4].str.upper() + "X",
            "text": np.where(is_up, "zib ", "zob ") + rated.index.astype(str),
            "label": pd.Series(np.where(is_up, "Bullish", "Bearish")).where(rated.index % 3 == 0),
        }
    )
    assert set(posts["ticker"]) == set(tickers)
    store, options = (
        build(posts=posts, prices=markets[2].prices),
        {"model": "ridge", "features": "prices,stance", "horizon": 1},
    )
    assert "improved the forecast" in finloom.evaluate(store, "ranking", test_from="2021-01-05", **options).verdict
    assert finloom.audit(store, "ranking", as_of="2020-09-25 16:00", **options).passed
