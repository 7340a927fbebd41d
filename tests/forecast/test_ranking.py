import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn.linear_model import Ridge

import finloom
from finloom.forecast.ranking.graph_features import graph_features
from finloom.forecast.ranking.panel import Panel
from finloom.forecast.ranking.task import Ranking

TEST = {"test_from": "2020-11-02", "horizon": 1}


@pytest.mark.parametrize("model", ["lightgbm", Ridge(), "sklearn.linear_model:Ridge"])
def test_an_effect_planted_in_the_text_is_found_and_prices_alone_miss_it(planted, model):
    result = finloom.evaluate(planted, "ranking", model=model, **TEST)
    with_text, without = result.table["rank_ic"][:2]
    assert with_text > 0.15 and abs(without) < 0.08
    assert "improved the forecast" in result.verdict
    assert list(result.predictions.columns) == ["origin", "ticker", "score"]


def test_text_about_another_market_adds_nothing(build, markets):
    store = build(prices=markets[0].prices, news=markets[1].news)
    assert "added nothing" in finloom.evaluate(store, "ranking", model="lightgbm", **TEST).verdict


def test_news_after_the_close_cannot_be_traded_at_that_close(build, markets):
    store = build(**vars(markets[2]))
    assert abs(finloom.evaluate(store, "ranking", model="lightgbm", **TEST).table["rank_ic"][0]) < 0.08


def test_leaving_the_graph_out_equals_having_no_text_and_neither_is_a_test_of_it(build, markets, planted):
    left_out = finloom.evaluate(planted, "ranking", model="lightgbm", without=["graph"], **TEST)
    absent = finloom.evaluate(build(prices=markets[0].prices), "ranking", model="lightgbm", **TEST)
    assert left_out.table["rank_ic"][0] == absent.table["rank_ic"][0]
    assert "not tested" in left_out.verdict and "not tested" in absent.verdict
    assert "Could not see events: ingest dated text" in absent.summary()


def test_backdated_rows_are_shown_with_and_without(demo_store):
    result = finloom.evaluate(demo_store, "ranking", test_from="2023-01-01", model=Ridge())
    assert result.coverage["sector"] == 1
    assert result.table.set_index("model").loc["Ridge without backdated rows", "lead"] != 0


def test_outcomes_and_metrics_equal_plain_ones(planted, markets):
    task = Ranking(5)
    dataset = task.dataset(planted, ["prices"])
    rows = (dataset.cases.keys["origin"] == pd.Timestamp("2020-12-11T21:00Z")).to_numpy()
    closes = markets[0].prices.pivot(index="date", columns="ticker", values="close")
    plain = (closes.loc["2020-12-18"] / closes.loc["2020-12-11"] - 1).dropna().to_numpy()
    assert dataset.outcome["return"][rows].to_numpy() == pytest.approx(plain)
    scores = np.random.default_rng(0).normal(size=len(plain))
    keys = dataset.cases.keys[rows]
    [metrics] = task.tally(keys, dataset.outcome[rows], pd.DataFrame({"score": scores}, keys.index)).itertuples()
    ordered = plain[scores.argsort()]
    assert (metrics.rank_ic, metrics.ic) == pytest.approx((spearmanr(scores, plain)[0], pearsonr(scores, plain)[0]))
    assert metrics.spread == pytest.approx(ordered[-2:].mean() - ordered[:2].mean())


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"test_from": "2020-02-01"}, finloom.NotEnoughData, "needs 80. Start on 2020-06-30"),
        ({"test_from": "2030-01-01"}, finloom.NotEnoughData, "have one run from"),
        ({**TEST, "horizon": 3}, finloom.UsageError, "1, 5, 20"),
        ({**TEST, "model": "oracle"}, finloom.UsageError, "lightgbm"),
        ({**TEST, "model": "no.such:Model"}, finloom.UsageError, "cannot be imported"),
        ({**TEST, "model": object()}, finloom.UsageError, "fit and predict"),
        ({**TEST, "without": ["luck"]}, finloom.UsageError, "events"),
    ],
)
def test_an_impossible_evaluation_says_what_is_needed(planted, options, error, message):
    with pytest.raises(error, match=message):
        finloom.evaluate(planted, "ranking", **options)


def test_a_store_with_no_prices_says_so(store):
    with pytest.raises(finloom.NotEnoughData, match="no prices"):
        store.forecast("ranking")


def test_the_verdict_never_credits_text_to_a_model_that_ignores_it(planted):
    assert "reversal does not use them" in finloom.evaluate(planted, "ranking", model="reversal", **TEST).verdict
    verdicts = {finloom.evaluate(planted, "ranking", model=model, **TEST).verdict for model in ("auto", "lightgbm")}
    assert len(verdicts) == 1


def test_a_series_that_trades_at_weekends_leaves_the_stocks_days_alone(build, markets, planted):
    coin = pd.DataFrame({"date": pd.date_range("2020-01-06", "2021-07-16"), "ticker": "BTC-USD"})
    store = build(prices=markets[0].prices, coin=coin.assign(close=1.01**coin.index))
    with_coin, without = Panel.of(store.prices()), Panel.of(planted.prices())
    assert with_coin.closes.equals(without.closes)
    column = with_coin.securities.query("ticker == 'BTC-USD'").index[0]
    assert list(np.exp(with_coin.returns[column][4:6])) == pytest.approx([1.01, 1.01**3])


def test_a_sector_holds_only_while_its_row_is_valid(markets, store, write):
    rows = "QUILX,Oil,,2020-06-30\nQUILX,Tech,2020-07-01,\nVERLX,Oil,,\nTAMBX,Tech,,\n"
    listed = write("list.csv", "ticker,name,sector,valid_from,valid_to\n" + re.sub(r"(\w+X),", r"\1,\1 Inc,", rows))
    store.ingest(listed, write("a.csv", markets[0].prices.to_csv(index=False)), known_at="2019-01-01")
    panel = Panel.of(store.prices())
    column = panel.securities.set_index("ticker")["column"]
    peers = graph_features(store, panel, ["sector"])["sector"][0]["sector_return_1"][column["QUILX"]]
    assert [peers[50], peers[200]] == [panel.returns[column["VERLX"]][50], panel.returns[column["TAMBX"]][200]]


class Silent:
    def fit(self, cases):
        pass

    def predict(self, cases):
        return np.full(len(cases), np.nan)


@pytest.mark.parametrize(
    ("model", "cause"), [(Silent(), "0 finite"), ("sklearn.linear_model:LogisticRegression", "failed")]
)
def test_a_model_that_gives_no_scores_is_not_scored(planted, model, cause):
    with pytest.raises(finloom.InputError, match=cause):
        finloom.evaluate(planted, "ranking", model=model, **TEST)
