"""The models of risk and the tests of a value at risk."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import finloom
from finloom.forecast.protocols import Cases
from finloom.forecast.risk import backtests
from finloom.forecast.risk.baselines import sampling_bias
from finloom.forecast.risk.bayesian_var.model import BayesianVar
from finloom.forecast.risk.ensemble import Ensemble
from finloom.forecast.risk.garch import student_tail
from finloom.forecast.risk.outcomes import HORIZONS, LOG_VOLS
from finloom.forecast.risk.task import Risk
from finloom.forecast.risk.tracking import tracked

PERIOD = {"test_from": "2020-10-01", "origin": "before", "without": "graph"}


def test_the_ensemble_beats_baselines_that_know_of_no_release(releasing):
    table = finloom.evaluate(releasing, "risk", **PERIOD | {"origin": "daily"}).table.set_index("model")
    assert len(table) == 7 and table["mse"].idxmin() == table["pinball"].idxmin() == "auto"
    assert table["breaches"]["auto"] == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(("name", "options"), [("garch-t", {"dist": "t"}), ("gjr-garch", {"o": 1})])
def test_garch_forecasts_as_arch_does(releasing, name, options):
    from arch import arch_model

    cases = Risk(origin="daily").dataset(releasing, ["prices"]).cases
    case = cases.rows(np.asarray(cases.keys.index == cases.keys.index[cases.keys["ticker"] == "BRAYX"][-1]))
    percents = 100 * releasing.prices("BRAYX")["return"].dropna().to_numpy()
    fit = arch_model(percents, mean="zero", **options).fit(last_obs=251, disp="off")
    path = fit.forecast(horizon=30).variance.iloc[-1].to_numpy() / 1e4
    found = Risk().models[name]().predict(case).iloc[0]
    expected = [np.log(path[:days].mean()) / 2 for days in HORIZONS] + sampling_bias()
    assert found[LOG_VOLS].tolist() == pytest.approx(expected, abs=0.02)
    quantile = fit.model.distribution.ppf(0.05, fit.params[["nu"]] if "dist" in options else None)
    assert found["var_95"] == pytest.approx(-quantile * path[0] ** 0.5, rel=0.02)


def test_tails_and_bias_agree_with_simulation():
    random = np.random.default_rng(0)
    losses = np.sort(random.standard_t(6, 400_000) / 1.5**0.5)[-20_000:]
    assert student_tail(6) == pytest.approx((losses[0], losses.mean()), rel=0.01)
    spreads = [np.log(random.normal(size=(20_000, days)).std(axis=1)).mean() for days in HORIZONS]
    assert sampling_bias() == pytest.approx(spreads, abs=0.01)


def test_backtests_are_likelihood_ratios():
    breached = pd.Series(
        np.isin(np.arange(200), [10, 11, 12, 50, 51, 52, 53, 90, 130, 131, 170, 171, 172, 173, 174, 190])
    )
    counted = stats.power_divergence([16, 184], [10, 190], lambda_="log-likelihood")
    assert backtests.kupiec(breached) == pytest.approx(counted.pvalue)
    pairs = pd.crosstab(breached[:-1].to_numpy(), breached[1:].to_numpy())
    paired = stats.chi2_contingency(pairs, correction=False, lambda_="log-likelihood")
    assert backtests.christoffersen(breached, pd.Series("A", breached.index)) == pytest.approx(paired.pvalue)
    assert np.isnan(backtests.christoffersen(breached, pd.Series(breached.index)))
    assert backtests.pinball(pd.Series([-0.05, 0.01]), pd.Series([0.03, 0.03])).tolist() == pytest.approx(
        [0.019, 0.002]
    )


@pytest.mark.parametrize("effect", [0.0, 0.4])
def test_a_call_counts_only_if_it_tells_something_and_fades(effect):
    random = np.random.default_rng(0)
    calls = pd.DataFrame(random.normal(size=(900, 20))).add_prefix("call_").assign(call_weight=1.0)
    keys = pd.DataFrame({"origin": pd.date_range("2020", periods=900, tz="UTC"), "kind": "after"})
    target = pd.DataFrame(random.normal(-4, 0.3, (900, 4)) + effect * calls[["call_0"]].to_numpy(), columns=LOG_VOLS)
    groups = {"prices": ["usual"], "calls": list(calls)}
    cases = Cases(keys, calls.assign(usual=-4.0), groups, None, target.assign(**{"return": 0.01}), target)
    model, again = Ensemble().fit(cases), Ensemble()
    again.restore(model.state())
    fresh = model.predict(cases)
    assert again.predict(cases).equals(fresh)
    assert fresh["log_vol_7"].std() == pytest.approx(effect, abs=0.03 if effect else 1e-9)
    old = model.predict(replace(cases, features=cases.features.assign(call_weight=0.25)))
    assert old["log_vol_7"].std() == pytest.approx(fresh["log_vol_7"].std() / 4)


def test_tracking_follows_a_rise_in_losses_and_waits_for_each_outcome():
    days = np.arange(4000) // 8
    losses = np.random.default_rng(0).normal(size=4000) / 1.645 * np.where(days < 250, 1, 1.4)
    factors = tracked(days, losses, 0.04, days)
    assert (losses > 1)[2000:].mean() > 0.1 and (losses > factors)[2000:].mean() == pytest.approx(0.05, abs=0.007)
    changed = tracked(days, np.where(days >= 300, 9, losses), 0.04, days)
    assert days[changed != factors][0] == 302


def test_the_bayesian_vars_value_at_risk_rises_after_a_run_of_breaches(build, releases):
    """From the day of the fit on, every tenth day loses 8%, and the days between make it up."""
    step = releases.prices.groupby("ticker").cumcount()
    prices = releases.prices.assign(close=releases.prices["close"] * np.where(step > 190, 1.009 ** (step % 10), 1))
    dataset = Risk(origin="daily").dataset(build(prices=prices), ["prices"])
    cases = replace(dataset.cases, outcome=dataset.outcome, target=dataset.outcome[LOG_VOLS])
    model = BayesianVar(chains=2, draws=10).fit(cases.rows(dataset.teaches & (dataset.fold < 2)))
    last = cases.rows(np.asarray(cases.keys["origin"] == cases.keys["origin"].max()))
    ratios = model.predict(last) / model._fitted(last)
    assert ratios[["var_95", "es_95"]].gt(1.05).all(axis=None) and ratios[LOG_VOLS].eq(1).all(axis=None)


def test_a_users_models_are_taken_or_refused_with_the_cause(releasing):
    class Mine:
        def __init__(self, answer):
            self.answer = answer

        def fit(self, cases):
            pass

        def predict(self, cases):
            return [self.answer] * len(cases)

    period = PERIOD | {"test_from": "2021-08-01"}
    found = finloom.evaluate(releasing, "risk", model=Mine([-4, -3, -2, -1, 0.02]), **period).predictions
    assert found[["horizon", "log_vol", "es_95"]][:2].to_numpy().tolist() == [[3, -4, 0.03], [7, -3, 0.03]]
    for answer, words in ((-4, "log_vol_3, log_vol_7"), ([-4, -3, -2, -1, -0.02], "positive fraction")):
        with pytest.raises(finloom.InputError, match=words):
            finloom.evaluate(releasing, "risk", model=Mine(answer), **period)
    linear = pytest.importorskip("sklearn.linear_model")
    assert finloom.evaluate(releasing, "risk", model=linear.Ridge(), **period).predictions["var_95"].gt(0).all()
