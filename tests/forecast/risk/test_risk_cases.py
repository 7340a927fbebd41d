"""Which cases there are, their outcomes, and where a release falls from each."""

import numpy as np
import pandas as pd
import pytest

import finloom
from finloom.forecast.risk.releases import past_moves
from finloom.forecast.risk.task import Risk

ZONE = "America/New_York"


def asked(view, origin, inputs=Risk.plain_inputs):
    dataset = Risk(origin=origin).dataset(view, inputs)
    rows = dataset.cases.keys.join([dataset.cases.features, dataset.outcome])[dataset.dated.notna()]
    return rows.assign(at=rows["origin"].dt.tz_convert(ZONE).dt.strftime("%Y-%m-%d %H:%M"))


@pytest.fixture(scope="module")
def odd_days(build, releases):
    """Releases around Good Friday (2020-04-10), on a half day, twice over, at noon, and announced only as it came."""
    rows = [
        ("MARLX", "2020-04-13", "pre", None),
        ("QUILX", "2020-04-09", "post", None),
        ("VERLX", "2020-04-11", None, None),
        ("TAMBX", "2020-11-27", "post", None),
        ("OSKIX", "2020-06-09", None, None),
        ("OSKIX", "2020-06-10", "pre", None),
        ("BRAYX", "2020-06-09", "12:00", "2020-06-09 12:00"),
    ]
    return build(
        prices=releases.prices, earnings=pd.DataFrame(rows, columns=["ticker", "date", "release_time", "announced_at"])
    )


def test_origins_around_holidays_and_odd_releases(odd_days):
    before, after = (asked(odd_days, origin).set_index("ticker") for origin in ("before", "after"))
    assert len(before) == len(after) == 6
    assert before["at"].to_dict() == {
        **dict.fromkeys(["MARLX", "QUILX", "VERLX"], "2020-04-09 16:00"),
        **dict.fromkeys(["OSKIX", "BRAYX"], "2020-06-08 16:00"),
        "TAMBX": "2020-11-27 13:00",
    }
    assert after["at"]["VERLX"] == "2020-04-11 23:59" and after["at"]["MARLX"] == "2020-04-13 23:59"
    sure = {"MARLX": 0, "QUILX": 1, "VERLX": 1, "TAMBX": 1, "BRAYX": 0}
    assert after["release_1"].drop("OSKIX").to_dict() == sure
    assert before["release_1"].drop("OSKIX").eq(1).all()
    assert before.loc["OSKIX", ["release_1", "release_3"]].tolist() == [0.5, 1]


def test_a_release_counts_only_once_it_is_known(odd_days):
    days = asked(odd_days, "daily").set_index(["ticker", "at"])
    assert days["release_7"]["MARLX"]["2020-04-03 23:59":"2020-04-13 23:59"].tolist() == [0, 1, 1, 1, 1, 0]
    assert days["release_3"]["MARLX"]["2020-04-06 23:59":"2020-04-07 23:59"].tolist() == [0, 1]
    assert not days["release_30"]["BRAYX"].any()


def test_outcomes_are_those_of_the_days_after_the_origin(releasing, releases):
    returns = releases.prices.pivot(index="date", columns="ticker", values="close").pct_change()
    for case in pd.concat([asked(releasing, "before"), asked(releasing, "after")]).itertuples():
        ahead = returns[case.ticker][returns.index > case.at[:10]]
        for days in (3, 7, 15, 30):
            expected = np.log(ahead[:days].std(ddof=0)) if len(ahead) >= days else np.nan
            assert getattr(case, f"log_vol_{days}") == pytest.approx(expected, nan_ok=True)


def test_a_call_is_an_event_unless_the_table_has_it(releasing, releases):
    cases = asked(releasing, "after")
    assert len(cases) == len(releases.calls) and cases["release_1"][cases["ticker"] == "BRAYX"].eq(1).all()
    moves = past_moves(releasing).merge(releases.calls[["ticker"]].drop_duplicates())
    assert len(moves) == len(cases) and moves["move"].abs().mean() > 3 * releasing.prices()["return"].abs().mean()


def test_a_call_is_timed_by_its_start_though_it_is_known_only_later(build, releases):
    """2020-11-27 closes at 13:00."""
    starts = {
        "MARLX": ("2020-06-09 15:00", "pre"),
        "QUILX": ("2020-06-09 16:30", "post"),
        "VERLX": ("2020-11-27 12:00", "pre"),
        "TAMBX": ("2020-06-09 16:00", "post"),
        "OSKIX": ("2020-06-09", "unknown"),
    }
    rows = [(ticker, at, "call", f"Revenue at {ticker} rose.") for ticker, (at, _) in starts.items()]
    store = build(prices=releases.prices, calls=pd.DataFrame(rows, columns=["ticker", "published_at", "genre", "text"]))
    timings = past_moves(store).set_index("ticker")["release_time"].to_dict()
    assert timings == {ticker: timing for ticker, (_, timing) in starts.items()}
    assert asked(store, "before").set_index("ticker")["at"]["MARLX"] == "2020-06-08 16:00"
    assert store.as_of("2020-06-09 16:00").calls("MARLX").empty


def test_unknown_timing_is_learned_from_earlier_releases(build, releases):
    untimed = build(prices=releases.prices, earnings=releases.earnings.drop(columns="release_time"))
    last = asked(untimed, "before").groupby("ticker")["release_1"].last()
    assert last[["MARLX", "VERLX", "OSKIX"]].min() > 0.9 and last[["QUILX", "TAMBX"]].max() < 0.1


def test_the_context_stops_at_each_origin(releasing):
    cases = Risk().dataset(releasing, list(Risk.inputs)).cases
    cases = cases.rows(np.asarray((cases.keys["ticker"] == "QUILX") & (cases.keys["kind"] != "day")))
    calls, kinds = cases.context.calls(cases), cases.keys["kind"]
    assert calls["age"][kinds == "after"].eq(0).all() and calls["age"][kinds == "before"].dropna().eq(63).all()
    assert cases.features["call_weight"][kinds == "after"].eq(1).all()
    for row in (2, 3):
        then = releasing.as_of(cases.keys["origin"].iloc[row])
        assert cases.context.returns(cases, 5)[row] == pytest.approx(then.prices("QUILX")["return"][-5:].tolist())
        assert cases.context.vix(cases, 3)[row].tolist() == then.series("vix")["value"][-3:].tolist()


def test_a_store_with_only_one_stocks_closes_is_tested_on_every_day(build, releases):
    store = build(prices=releases.prices.query("ticker == 'MARLX'").drop(columns="volume"))
    result = finloom.evaluate(store, "risk", test_from="2021-06-01")
    assert "every day is an origin" in result.summary() and len(result.predictions) == 4 * 67
    with pytest.raises(finloom.NotEnoughData, match="--origin daily"):
        finloom.evaluate(store, "risk", test_from="2021-06-01", origin="before")
    with pytest.raises(finloom.NotEnoughData, match="64 trading days"):
        store.forecast("risk", as_of="2020-03-02")
