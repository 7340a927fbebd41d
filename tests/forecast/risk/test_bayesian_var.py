import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import finloom
from finloom.forecast.risk.bayesian_var.gibbs import Prior, sample
from finloom.forecast.risk.bayesian_var.regressions import Regressions, trailing_of
from finloom.forecast.risk.outcomes import HORIZONS


@pytest.fixture(scope="module")
def rows():
    """A constant, two regressors that go together, and y."""
    random = np.random.default_rng(0)
    x = np.column_stack([np.ones(25), random.normal(size=(25, 2)) @ [[1, 0.9], [0, 0.4]]])
    return np.column_stack([x, x @ [1, 2, -1] + random.normal(0, 0.5, 25)])


def drawn(rows, prior):
    posterior = sample((rows.T @ rows)[None, None], prior, chains=4, draws=5000)
    return posterior.coefficients.reshape(3, -1), posterior.variances.ravel()


def test_a_flat_prior_gives_students_posterior(rows):
    x, y = rows[:, :-1], rows[:, -1]
    best, (squares,), *_ = np.linalg.lstsq(x, y)
    variance = (0.3 + squares / 2) / (2 + (25 - 3) / 2 - 1)
    coefficients, variances = drawn(rows, Prior(np.zeros(3), np.full(3, 1e3), 2, 0.3))
    assert coefficients.mean(axis=1) == pytest.approx(best, abs=0.01)
    assert np.diag(np.cov(coefficients)) == pytest.approx(variance * np.diag(np.linalg.inv(x.T @ x)), rel=0.04)
    assert variances.mean() == pytest.approx(variance, rel=0.015)


def test_a_known_variance_gives_the_normal_posterior(rows):
    x, y, prior = rows[:, :-1], rows[:, -1], Prior(np.array([0, 1, 0.5]), np.array([1, 0.1, 0.2]), 1e8, 0.25e8)
    covariance = np.linalg.inv(x.T @ x / 0.25 + np.diag(prior.spreads**-2))
    coefficients, _ = drawn(rows, prior)
    mean = covariance @ (x.T @ y / 0.25 + prior.means / prior.spreads**2)
    assert coefficients.mean(axis=1) == pytest.approx(mean, abs=0.004)
    assert np.cov(coefficients) == pytest.approx(covariance, abs=4e-4)


def test_an_equation_has_only_the_days_whose_horizon_has_passed():
    returns = np.random.default_rng(0).normal(0, 0.01, 200)
    found = Regressions.of(trailing_of(pd.DataFrame(returns))[0], np.array([150]), window=40)
    for horizon, products in zip(HORIZONS, found.products[0], strict=True):
        days = range(150 - horizon - 39, 150 - horizon + 1)
        spreads = [
            [*(returns[d - h + 1 : d + 1].std() for h in HORIZONS), returns[d + 1 :][:horizon].std()] for d in days
        ]
        table = np.column_stack([np.ones(40), np.log(spreads) - found.level])
        assert products == pytest.approx(table.T @ table / horizon)


def test_rolling_forecasts_are_those_made_on_the_day_and_their_intervals_hold(planted):
    result = finloom.volatility(planted, "verlx", days=250, draws=200)
    then = finloom.volatility(planted.as_of("2021-01-15"), "VERLX", days=0, draws=200).forecast
    assert_frame_equal(result.rolling.merge(then[["origin", "horizon"]]).drop(columns="actual"), then, atol=1e-9)
    assert result.errors["origins"].tolist() == [250] * 4 and result.errors["covered"].min() > 0.9
    assert result.errors["mse"].mean() < 0.6 * result.errors["mse_past"].mean()
    assert result.forecast["log_vol"].iloc[-1] == pytest.approx(np.log(0.012), abs=0.2)


def test_the_printed_terms_give_the_forecast(planted):
    result = finloom.volatility(planted, "VERLX", days=0)
    terms = result.posterior["mean"].to_numpy().reshape(4, 6)
    assert terms[:, 0] + terms[:, 1:5] @ result.forecast["past"] == pytest.approx(result.forecast["log_vol"])
    assert result.posterior["r_hat"].max() < 1.01 and "chains agree" in result.summary()
    assert "too short" in finloom.volatility(planted, "VERLX", days=0, chains=2, draws=100).summary()


def test_the_model_forecasts_as_the_rolling_var_does(releasing):
    view = releasing.as_of("2021-06-01")
    alone = finloom.volatility(view, "VERLX", days=0).forecast["log_vol"]
    model = releasing.forecast("risk", "VERLX", model="bayesian-var", as_of="2021-06-01")["log_vol"][:4]
    assert model.to_numpy() == pytest.approx(alone, abs=0.06)


def test_refusals(planted):
    with pytest.raises(finloom.NotEnoughData, match="NOPE has 0 daily returns"):
        finloom.volatility(planted, "NOPE")
    with pytest.raises(finloom.UsageError, match="--chains must be"):
        finloom.volatility(planted, "VERLX", chains=1)


def test_the_command(planted, run, tmp_path):
    options = "--table", "errors", "--format", "json", "--days", 5, "--report", "v.html"
    done = run("volatility", "VERLX", "--store", planted.database.path, *options)
    assert [(row["horizon"], row["origins"]) for row in json.loads(done.stdout)] == [(h, 5) for h in HORIZONS]
    assert "R-hat" in done.stderr and "The next 30 days" in (tmp_path / "v.html").read_text(encoding="utf-8")
