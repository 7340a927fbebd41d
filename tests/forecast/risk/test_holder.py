"""`finloom forecast risk`. MARLX releases before the open of 2021-05-12, and QUILX after the close of 2021-05-17."""

import json
from datetime import date

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import finloom

COLUMNS = ["origin", "ticker", "horizon", "log_vol", "var_95"]


@pytest.fixture
def ask(releasing):
    def ask(*tickers, store=releasing, **options):
        frame = store.forecast("risk", *tickers, features="prices,earnings", **options)
        days = frame[frame["horizon"] == 3]
        return days.set_index(days["var_day"].astype(str)), " ".join(frame.attrs["notes"])

    return ask


@pytest.mark.parametrize(
    ("origin", "ticker", "as_of"),
    [("before", "MARLX", "2021-05-11"), ("after", "MARLX", "2021-05-12"), ("before", "QUILX", "2021-05-17 16:00")],
)
def test_a_forecast_equals_the_evaluations_answer(releasing, origin, ticker, as_of):
    period = {"test_from": as_of[:10], "test_to": as_of[:10], "origin": origin}
    tested = finloom.evaluate(releasing, "risk", **period).predictions
    assert_frame_equal(releasing.forecast("risk", ticker, as_of=as_of)[COLUMNS], tested[COLUMNS])


def test_a_scheduled_release_gets_rows_of_its_own(ask):
    days, said = ask("quilx", as_of="2021-05-15")
    assert days["reacts"].to_dict() == {"2021-05-17": False, "2021-05-18": True}
    assert days["var_95"].iloc[1] > 2.5 * days["var_95"].iloc[0]
    assert days["origin"].iloc[1] == pd.Timestamp("2021-05-17 20:00Z")
    assert "a release on 2021-05-17 after the close (from the store)" in said and "2021-05-14, 1 day old" in said
    assert ask("QUILX", as_of="2021-05-15", origin="before")[0].index.tolist() == ["2021-05-18"]


def test_an_event_raises_the_risk_even_in_a_store_that_has_seen_none(ask, build, releases):
    options = {"store": build(prices=releases.prices.query("ticker == 'VERLX'")), "as_of": "2021-07-01"}
    quiet, said = ask("VERLX", **options)
    assert "none is assumed" in said
    unsure, said = ask("VERLX", event="2021-07-02", **options)
    assert unsure.index.tolist() == ["2021-07-02", "2021-07-06"] and "either 2021-07-02 or 2021-07-06" in said
    assert unsure["var_95"].min() > 2 * quiet["var_95"].item()
    early, late = (ask("VERLX", event=date(2021, 7, 2), release_time=time, **options)[0] for time in ("pre", "post"))
    assert early["reacts"].to_dict() == {"2021-07-02": True}
    assert late["reacts"].to_dict() == {"2021-07-02": False, "2021-07-06": True}
    assert late["log_vol"].iloc[0] > quiet["log_vol"].item() + 0.3
    assert ask("VERLX", event="2021-07-01", **options)[0]["reacts"].to_dict() == {"2021-07-02": True}
    weighed, said = ask("VERLX", event="2021-07-02", origin="daily", **options)
    assert quiet["var_95"].item() < weighed["var_95"].item() < unsure["var_95"].min() and "their chance" in said
    assert "knows nothing of releases" in ask("VERLX", event="2021-07-02", model="past", **options)[1]


def test_an_events_own_time_of_day_counts(ask):
    def timing(event):
        return ask("VERLX", as_of="2021-07-01", event=event)[0]["release_time"].iloc[0]

    # The day after Thanksgiving closes at one.
    events = ["2021-07-02T16:30", "2021-07-02T14:00", "2021-11-26T14:00", pd.Timestamp("2021-07-02")]
    assert [timing(event) for event in events] == ["post", "pre", "post", "unknown"]


def test_an_event_says_what_it_hides_or_that_it_is_past(ask):
    said = ask("MARLX", as_of="2021-05-11", event="2021-08-11")[1]
    assert "the store has a release on 2021-05-12, which is left out" in said
    assert "left out" not in ask("MARLX", as_of="2021-05-11", event="2021-05-12")[1]
    assert "--event is past" in ask("MARLX", as_of="2021-05-14", event="2021-05-11")[1]


def test_a_release_that_is_due_is_warned_of_and_an_undated_call_is_none(ask, build, releases):
    undated = releases.calls.drop(columns="published_at")[:1]
    store = build(prices=releases.prices, earnings=releases.earnings, calls=undated)
    assert "a release of MARLX is due" in ask("MARLX", store=store, as_of="2021-04-30")[1]
    assert ask("MARLX", store=store)[0]["event"].isna().all()


def test_stale_prices_are_said_to_be(ask):
    days, said = ask("MARLX", as_of="2024-03-01", event="2024-03-05", release_time="pre")
    assert days["price_age"].eq(911).all() and "stale" in said and days["reacts"]["2024-03-05"]


@pytest.mark.parametrize(
    ("tickers", "options", "words"),
    [
        (["NOPE"], {}, "no prices of a common stock NOPE"),
        ([], {"event": "2021-05-20"}, "needs the ticker"),
        (["MARLX"], {"event": "2020-05-20"}, "Pass --as-of"),
        (["MARLX"], {"event": "2201-05-20"}, "within"),
        (["MARLX"], {"event": "2021-06-18", "without": "earnings"}, "group of features earnings"),
        (["MARLX"], {"event": "next week"}, "not a date"),
        (["MARLX"], {"release_time": "post"}, "Pass --event"),
        (["MARLX"], {"release_time": "noon"}, "pre"),
    ],
)
def test_what_cannot_be_answered_says_why(releasing, tickers, options, words):
    with pytest.raises(finloom.FinloomError, match=words):
        releasing.forecast("risk", *tickers, as_of="2021-06-15", **options)


def test_the_commands_run_on_the_demo(demo_store, run, tmp_path):
    common = ["risk", "--store", demo_store.database.path, "--without", "graph"]
    done = run("forecast", *common, "HLCY", "--as-of", "2023-04-24", "--format", "json")
    assert "a release on 2023-04-25 after the close" in done.stderr
    assert [row["reacts"] for row in json.loads(done.stdout)] == [False] * 4 + [True] * 4
    outputs = ["--predictions", "out.csv", "--report", "out.html"]
    assert "Kupiec" in run("evaluate", *common, "--test-from", "2023-01-01", "--origin", "before", *outputs).stdout
    assert pd.read_csv(tmp_path / "out.csv").columns[:5].tolist() == COLUMNS
    assert "Christoffersen p" in (tmp_path / "out.html").read_text(encoding="utf-8")
