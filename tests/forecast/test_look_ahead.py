"""Delete or scramble all that is known after t, and no score with an origin up to t changes."""

from dataclasses import replace

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import finloom
from finloom.forecast.ranking import task as ranking
from finloom.forecast.ranking.hkge import VARIANTS

CLOSE = pd.Timestamp("2021-02-10 16:00")  # that evening's news already comes too late
MODELS = ["auto", *(name for name in ranking.Ranking().models if name not in VARIANTS)]  # see test_hkge.py for those


@pytest.fixture(scope="module")
def other_futures(build, markets):
    real, other = (vars(market) for market in markets[:2])
    past = {name: table[table["date"] <= CLOSE] for name, table in real.items()}
    scrambled = {name: pd.concat([past[name], table[table["date"] > CLOSE]]) for name, table in other.items()}
    return build(**past), build(**scrambled)


def predictions(store, model, horizon=5):
    options = {"test_from": "2020-11-02", "test_to": CLOSE, "model": model, "horizon": horizon}
    return finloom.evaluate(store, "ranking", **options).predictions


@pytest.mark.parametrize("model", MODELS)
def test_a_forecast_is_the_same_whatever_came_after(planted, other_futures, model):
    made = planted.forecast("ranking", as_of=CLOSE, model=model)
    assert made["score"].nunique() > 3
    for store in other_futures:
        assert_frame_equal(made, store.forecast("ranking", as_of=CLOSE, model=model), check_exact=True)


@pytest.mark.parametrize(("model", "horizon"), [("auto", 5), ("lightgbm", 1), ("lightgbm", 20)])
def test_an_evaluation_is_the_same_whatever_came_after(planted, other_futures, model, horizon):
    """An evaluation reads the whole store at once, so it is not the view alone that protects it."""
    made = predictions(planted, model, horizon)
    for store in other_futures:
        assert_frame_equal(made, predictions(store, model, horizon), check_exact=True)


def test_a_forecast_equals_the_evaluation_at_its_origin(planted):
    tested = predictions(planted, "lightgbm")
    live = planted.forecast("ranking", as_of="2020-12-13", model="lightgbm").sort_values("ticker", ignore_index=True)
    assert live["origin"][0] == pd.Timestamp("2020-12-11T21:00Z")
    assert_frame_equal(live, tested[tested["origin"] == live["origin"][0]].reset_index(drop=True), check_exact=True)


@pytest.mark.parametrize("leak", ["tomorrow's return", "links from later texts"])
def test_the_comparison_catches_a_leak(planted, other_futures, monkeypatch, leak):
    if leak == "tomorrow's return":
        honest = ranking.price_features
        monkeypatch.setattr(ranking, "price_features", lambda panel: honest(panel) | {"x": panel.returns.shift(-1)})
    else:
        monkeypatch.setattr(ranking, "replace", lambda view, **_: replace(view, dated_links=False))
    assert not predictions(planted, "lightgbm").equals(predictions(other_futures[0], "lightgbm"))


def test_a_users_model_sees_only_settled_outcomes_and_one_origin_at_a_time(planted):
    seen = []

    class Spy:
        def fit(self, cases):
            self.last = cases.keys["origin"].max()

        def predict(self, cases):
            [origin] = cases.keys["origin"].unique()
            seen.append((len(pd.bdate_range(self.last.date(), origin.date())) - 1, cases.target))
            return cases.features["return_1"]

    predictions(planted, Spy(), horizon=20)
    assert min(gap for gap, _ in seen) == 20
    assert all(target is None for _, target in seen)
