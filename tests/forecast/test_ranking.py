import json
import re
import threading
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn.linear_model import Ridge
from sklearn.metrics import ndcg_score

import finloom
from finloom.forecast.ranking import neighbours
from finloom.forecast.ranking.boosted import Boosted
from finloom.forecast.ranking.panel import Panel
from finloom.forecast.ranking.scoring import daily_tallies, ranking_metrics
from finloom.forecast.ranking.task import Ranking

TEST = {"test_from": "2020-11-02", "horizon": 1, "refit": 200}
PRICES = {"features": "prices", "model": "ridge"}


@pytest.fixture(scope="module")
def found(planted):
    return finloom.evaluate(planted, "ranking", **TEST)


@pytest.fixture(scope="module")
def bars():
    """Six stocks with opens. F stops trading on day 140."""
    random = np.random.default_rng(0)
    days, tickers = pd.bdate_range("2020-01-06", periods=160, name="date"), pd.Index(list("ABCDEF"), name="ticker")
    closes = pd.DataFrame(50 * np.exp(random.normal(0, 0.02, (160, 6)).cumsum(0)), days, tickers)
    closes.iloc[140:, 5] = np.nan
    closes.iloc[137:140, 5] *= 0.8
    opens = closes * np.exp(random.normal(0, 0.01, closes.shape))
    table = pd.concat({"open": opens.stack(), "close": closes.stack()}, axis=1).dropna().reset_index()
    table = table.assign(
        high=table[["open", "close"]].max(axis=1) + 0.1, low=table[["open", "close"]].min(axis=1) - 0.1
    )
    return SimpleNamespace(opens=opens, closes=closes, table=table.assign(volume=random.integers(1, 99, len(table))))


@pytest.fixture(scope="module")
def traded(build, bars):
    return build(prices=bars.table)


def test_an_effect_planted_in_the_text_is_found_and_prices_alone_miss_it(found):
    rank_ic = found.table.set_index("model")["rank_ic"]
    assert rank_ic["auto"] > 0.15 and rank_ic.filter(like="on prices").abs().max() < 0.08
    assert "improved the forecast" in found.verdict
    assert list(found.predictions.columns) == ["origin", "ticker", "score"]


def test_a_forecast_long_after_the_last_price_says_so(planted):
    def notes(as_of):
        return " ".join(planted.forecast("ranking", as_of=as_of, model="reversal", reasons=False).attrs["notes"])

    assert "stale" in notes("2024-01-02") and "stale" not in notes("2020-12-20")


def test_a_forecast_equals_the_evaluation_reuses_its_fit_and_says_why(planted, found, markets, monkeypatch):
    monkeypatch.delattr(Boosted, "fit")
    live = planted.forecast("ranking", as_of="2020-12-20", horizon=1, refit=200)
    tested = found.predictions[found.predictions["origin"] == pd.Timestamp("2020-12-18T21:00Z")]
    assert live.attrs["saved"] and dict(live[["ticker", "score"]].values) == dict(tested[["ticker", "score"]].values)
    news = markets[0].news.set_index("date").loc[[pd.Timestamp("2020-12-17 17:00")], "text"]
    for sentence in news:
        _, verb, name, _ = sentence.split()
        row = live.set_index("ticker").loc[name[:4].upper() + "X"]
        assert row["reasons"][0].startswith("ratings_today " + "+-"[verb == "downgraded"])
        assert row["evidence"][0] == f"[{row['reasons'][0]}] 2020-12-17: {sentence}"


def test_a_saved_fit_outlives_later_rows_but_not_earlier_ones_or_damage(bars, store, write):
    def ingest(name, rows):
        store.ingest(write(name, rows.to_csv(index=False)))

    def forecast():
        return store.forecast("ranking", "a", reasons=False, **PRICES)

    table = bars.table[bars.table["ticker"] != "E"]
    ingest("old.csv", table[table["date"] < "2020-07-10"])
    assert not forecast().attrs["saved"]
    ingest("new.csv", table[table["date"].between("2020-07-09", "2020-07-15")])
    kept = forecast()
    assert kept.attrs["saved"] and list(kept["ticker"]) == ["A"]
    [file] = store.database.path.parent.glob(".*.models/*.safetensors")
    file.write_bytes(file.read_bytes()[:-4] + b"oops")
    assert forecast().equals(kept)
    ingest("more.csv", bars.table[(bars.table["ticker"] == "E") & (bars.table["date"] <= "2020-07-15")])
    assert not forecast().attrs["saved"]
    store.forget("more.csv")
    assert not file.parent.exists()


def test_text_about_another_market_adds_nothing(build, markets):
    store = build(prices=markets[0].prices, news=markets[1].news)
    assert "added nothing" in finloom.evaluate(store, "ranking", model=Ridge(), **TEST).verdict


def test_news_after_the_close_cannot_be_traded_at_that_close(build, markets):
    store = build(**vars(markets[2]))
    assert abs(finloom.evaluate(store, "ranking", model="ridge", **TEST).table["rank_ic"][0]) < 0.08


def test_the_text_is_not_tested_without_any_or_by_a_model_that_ignores_it(traded, planted):
    absent = finloom.evaluate(traded, "ranking", test_from="2020-07-06")
    assert "not tested" in absent.verdict and re.search("Could not see events, tone.*: ingest dated", absent.summary())
    assert "reversal does not use them" in finloom.evaluate(planted, "ranking", model="reversal", **TEST).verdict


def test_backdated_rows_are_shown_with_and_without(demo_store):
    options = {"test_from": "2023-04-10", "model": "ridge", "features": "prices,sector"}
    result = finloom.evaluate(demo_store, "ranking", **options)
    rank_ic = result.table.set_index("model")["rank_ic"]
    assert result.coverage["sector"] == 1
    assert rank_ic["ridge"] != rank_ic["ridge without backdated rows"] == rank_ic["ridge on prices"]


def test_the_portfolio_equals_one_kept_by_hand(traded, bars):
    """It buys F too, which stops trading and is sold at its last close."""
    period = {"test_from": "2020-07-06", "test_to": "2020-07-31"}
    result = finloom.evaluate(traded, "ranking", **period, horizon=5, top=3, cost=25, model="reversal")
    prices, last = bars.opens.fillna(bars.closes.ffill()), bars.closes.ffill()
    held, net, same_close = [set()] * 5, [], []
    for origin, scores in result.predictions.groupby("origin"):
        day = bars.closes.index.get_loc(pd.Timestamp(origin.date()))
        held.append(set(top := list(scores.nlargest(3, "score")["ticker"])))
        net.append((prices.iloc[day + 6] / prices.iloc[day + 1] - 1)[top].mean() - 0.005 * len(held[-1] - held[-6]) / 3)
        same_close.append((last.iloc[day + 5] / last.iloc[day] - 1)[top].mean())
    assert any("F" in names for names in held[12:])
    assert list(result.by_period["net"]) == pytest.approx(net)
    assert list(result.by_period["same_close"]) == pytest.approx(same_close)
    row = result.table.iloc[0]
    assert row["sharpe"] == pytest.approx(np.mean(net) / np.std(net) * (252 / 5) ** 0.5)
    assert row["airr"] == pytest.approx(np.prod(np.add(net, 1)) ** (252 / 5 / len(net)) - 1)


def test_a_days_metrics_equal_plain_ones():
    scores, returns = np.random.default_rng(0).normal(size=(2, 20))
    cases = pd.DataFrame({"origin": 0, "column": range(20), "score": scores, "return": returns, "traded": 0.0})
    [day] = daily_tallies(cases, 1, 5, 0).itertuples()
    assert (day.rank_ic, day.ic) == pytest.approx((spearmanr(scores, returns)[0], pearsonr(scores, returns)[0]))
    assert day.ndcg == pytest.approx(ndcg_score([returns.argsort().argsort() + 0.5], [scores], k=5))
    assert day.accuracy == len({*scores.argsort()[-5:]} & {*returns.argsort()[-5:]}) / 5
    assert day.quantile_5 == pytest.approx(returns[scores.argsort()[-4:]].mean())
    tallies = dict.fromkeys(day._fields, np.array([-0.1, 0.5, -0.2, -0.5, 0.1]))
    assert ranking_metrics(tallies, 1)["drawdown"] == pytest.approx(0.6)


def test_the_level_of_a_price_changes_no_feature(build, bars, traded):
    scale = bars.table["ticker"].map(ord) - 60
    scaled = build(prices=bars.table.assign(**{c: bars.table[c] * scale for c in ("open", "high", "low", "close")}))
    one, other = (Ranking().dataset(store, ["prices"]).cases.features for store in (traded, scaled))
    np.testing.assert_allclose(one, other, atol=1e-4)


def test_a_universe_holds_each_days_members(bars, store, write):
    spells = "".join(f"{ticker},2019-01-02,\n" for ticker in "ABCF") + "D,2020-03-02,\nE,2019-01-02,2020-07-08\n"
    members = write("dow.csv", "index,ticker,start_date,end_date\n" + re.sub(r"(?m)^(?=\w)", "DOW,", spells))
    store.ingest(members, write("prices.csv", bars.table.to_csv(index=False)))
    keys = Ranking(universe="dow").dataset(store, ["prices"]).cases.keys
    spans = keys["origin"].dt.strftime("%m-%d").groupby(keys["ticker"]).agg(["min", "max"])
    assert (spans["min"]["D"], spans["max"]["E"], spans["max"]["F"]) == ("03-02", "07-07", "07-17")
    with pytest.raises(finloom.UsageError, match="Choose from: DOW"):
        store.forecast("ranking", universe="ftse")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"test_from": "2020-02-01"}, finloom.NotEnoughData, "needs 80, which takes 127 .* Start on 2020-06-30"),
        ({"test_from": "2030-01-01"}, finloom.NotEnoughData, "have one run from"),
        ({"universe": "dow"}, finloom.NotEnoughData, "index members"),
        ({"features": "tone"}, finloom.NotEnoughData, "has any of tone"),
        ({"horizon": 3}, finloom.UsageError, "1, 5, 20"),
        ({"horizon": "5"}, finloom.UsageError, "whole numbers"),
        ({"model": type("Broken", (), {"__init__": lambda _: 1 / 0})}, finloom.UsageError, "division by zero"),
        ({"model": SimpleNamespace(fit=id, predict=id, lock=threading.Lock())}, finloom.UsageError, "needs a copy"),
        ({"cost": -1}, finloom.UsageError, "basis points"),
        ({"model": "oracle"}, finloom.UsageError, "lightgbm"),
        ({"model": "no.such:Model"}, finloom.UsageError, "cannot be imported"),
        ({"model": object()}, finloom.UsageError, "fit and predict"),
        ({"model": "sklearn.linear_model:LogisticRegression"}, finloom.InputError, "failed"),
        ({"model": SimpleNamespace(fit=id, predict=lambda cases: [np.nan] * 6)}, finloom.InputError, "0 finite"),
        ({"without": ["luck"]}, finloom.UsageError, "events"),
    ],
)
def test_an_impossible_evaluation_says_what_is_needed(traded, options, error, message):
    with pytest.raises(error, match=message):
        finloom.evaluate(traded, "ranking", **{"test_from": "2020-07-06", "features": "prices"} | options)


@pytest.mark.parametrize(
    "labelled",
    [
        lambda scores, keys: scores.sort_values(),
        lambda scores, keys: scores.set_axis(keys["ticker"]).sort_values(),
        lambda scores, keys: keys.assign(score=scores).sort_values("score", ignore_index=True),
    ],
)
def test_a_labelled_answer_may_come_in_any_order(traded, labelled):
    model = SimpleNamespace(fit=id, predict=lambda cases: labelled(-cases.features["return_5"], cases.keys))
    mine, plain = (traded.forecast("ranking", model=m, features="prices", reasons=False) for m in (model, "reversal"))
    pd.testing.assert_frame_equal(mine, plain)


def test_what_a_model_prints_stays_out_of_the_results(traded, run):
    options = ["--model", "lightgbm:LGBMRegressor", "--features", "prices", "--format", "json", "--no-reasons"]
    done = run("forecast", "ranking", "--store", traded.database.name, *options)
    assert len(json.loads(done.stdout)) == 5 and "[LightGBM]" in done.stderr


def test_the_report_does_not_overwrite_the_predictions(run):
    options = ["--test-from", "2020-07-06", "--predictions", "out", "--report", "./out"]
    assert "the same file" in run("evaluate", "ranking", *options, status=2).stderr


def test_auto_runs_without_prices_and_claims_no_gain_over_them(planted):
    result = finloom.evaluate(planted, "ranking", test_from="2021-04-01", horizon=1, features="events")
    assert "add was not tested, as the model ran without prices" in result.verdict
    assert result.table["rank_ic"][0] > 0.1


def test_picks_that_the_scores_did_not_make_are_pointed_out(traded):
    def remarks(model, top, last="2020-07-10"):
        options = {"test_from": "2020-07-06", "test_to": last, "features": "prices"}
        return " ".join(finloom.evaluate(traded, "ranking", model=model, top=top, **options).remarks)

    assert "On 5 of 5 days the portfolio held every" in remarks("reversal", 6)
    assert "On 5 of 5 days equal scores" in remarks(SimpleNamespace(fit=id, predict=lambda cases: [0] * 6), 2)
    assert "of 5 days" not in remarks("reversal", 2)
    assert "Sharpe unknown" in remarks("reversal", 2, "2020-07-06")


def test_a_history_too_short_for_any_test_says_how_much_is_needed(traded):
    with pytest.raises(finloom.NotEnoughData, match="takes 127 trading days"):
        finloom.evaluate(traded.as_of("2020-04-01"), "ranking", test_from="2020-06-01", features="prices")


def test_too_few_prices_or_stocks_say_so(store, bars, write):
    with pytest.raises(finloom.NotEnoughData, match="no prices"):
        store.forecast("ranking")
    store.ingest(write("prices.csv", bars.table.query("ticker < 'D'").to_csv(index=False)))
    with pytest.raises(finloom.NotEnoughData, match=r"needs 5 stocks .* more than 3"):
        store.forecast("ranking")


def test_a_series_that_trades_at_weekends_leaves_the_stocks_days_alone(build, bars, traded):
    coin = pd.DataFrame({"date": pd.date_range("2020-01-06", "2020-08-16"), "ticker": "BTC-USD"})
    store = build(prices=bars.table, coin=coin.assign(close=1.01**coin.index))
    with_coin, without = Panel.of(store.prices()), Panel.of(traded.prices())
    assert with_coin.closes.equals(without.closes)
    column = with_coin.securities.query("security == 'BTC-USD'").index[0]
    assert list(np.exp(with_coin.returns[column][4:6])) == pytest.approx([1.01, 1.01**3])


def test_a_sector_or_a_supplier_counts_only_while_it_holds(bars, store, write):
    rows = "A,Oil,,2020-04-30\nA,Tech,2020-05-01,\nB,Oil,,\nC,Tech,,\n"
    listed = write("list.csv", "ticker,name,sector,valid_from,valid_to\n" + re.sub(r"(?m)^(\w),", r"\1,\1x Inc,", rows))
    store.ingest(listed, write("a.csv", bars.table.to_csv(index=False)), known_at="2019-01-01")
    panel = Panel.of(store.prices())
    features, _ = neighbours.sector_features(panel, store.companies(), store.market.zone, {"x": panel.returns})
    assert list(features["sector_x"][0][[50, 120]]) == pytest.approx([panel.returns[1][50], panel.returns[2][120]])

    ties = pd.DataFrame([(0, 1, 10, 30), (0, 1, 20, 40), (0, 2, 25, 50)], columns=["column", "peer", "day", "until"])
    means = neighbours.neighbour_features(panel, "suppliers", ties, {"x": panel.returns})[0]["suppliers_x"][0]
    assert list(means.dropna().index) == list(range(10, 50))
    assert list(means[[27, 45]]) == pytest.approx([panel.returns.loc[27, [1, 2]].mean(), panel.returns[2][45]])


def test_alphalens_finds_the_same_rank_ic_and_returns(traded):
    alphalens = pytest.importorskip("alphalens", reason="alphalens-reloaded is not installed")
    result = finloom.evaluate(traded, "ranking", test_from="2020-07-06", test_to="2020-08-05", horizon=1, **PRICES)

    def clean(entry):
        factors, prices = result.to_alphalens(entry)
        return alphalens.utils.get_clean_factor_and_forward_returns(factors["score"], prices, periods=(1,), quantiles=2)

    rank_ic = alphalens.performance.factor_information_coefficient(clean("same-close"))["1D"].dropna()
    assert list(rank_ic) == pytest.approx(list(result.by_period["rank_ic"]))
    assert clean("next-open")["1D"].groupby("date").mean().iloc[0] == pytest.approx(result.by_period["market"].iloc[0])
