import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, f1_score, matthews_corrcoef, precision_score

import finloom
from finloom.forecast.revenue import ensemble
from finloom.forecast.revenue.task import Revenue
from finloom.schema.errors import FinloomError

PERIOD = {"test_from": "2018-01-01", "test_to": "2020-12-31"}


@pytest.fixture(scope="module")
def result(reporting):
    return finloom.evaluate(reporting, "revenue", **PERIOD)


def test_guidance_that_gives_the_answer_away_is_found(result):
    mcc = result.table.set_index("model")["mcc"]
    assert mcc["auto"] > mcc["ensemble on tables"] + 0.1 and mcc["always_up on tables"] == 0
    gain = result.intervals.set_index(["model", "metric"]).loc["ensemble on tables", "brier"]
    assert gain["lead_low"] > 0
    assert min(result.coverage[name] for name in ("guidance", "macro", "peers", "sector")) == 1
    assert 0 < result.coverage["prices"] < 0.3 < result.coverage["network"]


def test_the_metrics_agree_with_scikit_learn(result, reporting):
    assert list(result.predictions) == ["origin", "ticker", "period_end", "p_up"] and len(result.predictions) == 144
    revenue = reporting.fundamentals(concepts="revenue").set_index(["ticker", "period_end"])["value"]
    went_up = revenue.groupby("ticker").diff(4) > 0
    up, p_up = (
        went_up[pd.MultiIndex.from_frame(result.predictions[["ticker", "period_end"]])],
        result.predictions["p_up"],
    )
    assert result.table.loc[0, ["mcc", "f1_down", "precision", "brier"]].tolist() == pytest.approx(
        [
            matthews_corrcoef(up, p_up > 0.5),
            f1_score(up, p_up > 0.5, pos_label=False),
            precision_score(up, p_up > 0.5, average="macro"),
            brier_score_loss(up, p_up),
        ]
    )


def test_a_forecast_equals_the_evaluation_and_shows_its_facts(result, reporting):
    live = reporting.forecast("revenue", as_of="2019-06-23").set_index("ticker")
    tested = result.predictions[result.predictions["period_end"].astype(str) == "2019-06-30"].set_index("ticker")
    assert live.loc[tested.index, "p_up"].tolist() == pytest.approx(tested["p_up"].tolist(), abs=1e-9)
    # A year that ends in January has its origin still to come, and is asked now.
    assert len(live) == 12 and str(live.loc["MARLX", "period_end"]) == "2019-07-31"
    assert live["origin"].nunique() == 1
    evidence = "\n".join(live.loc["QUILX", "evidence"])
    assert "2019-04-26: QUILX's revenue to 2019-03-31 was" in evidence and "to 2018-06-30 was" in evidence
    assert "[guidance] 2019-05-21: Quill Corp (QUILX) expects revenue of $" in evidence


def test_the_commands(reporting, run, tmp_path):
    store = ["--store", reporting.database.name, "--concept", "Net income", "--ahead", 1, "--without", "graph"]
    rows = pd.read_csv(io.StringIO(run("forecast", "revenue", "QUILX", *store, "--format", "csv").stdout))
    assert rows[["ticker", "period_end"]].to_numpy().tolist() == [["QUILX", "2021-06-30"]]
    run("evaluate", "revenue", *store, "--test-from", "2020-07-01", "--report", "report.html")
    assert "Calibration" in (tmp_path / "report.html").read_text()


def test_trees_are_saved_and_do_not_look_ahead(reporting, monkeypatch):
    monkeypatch.setattr(ensemble, "LEAST_FOR_TREES", 100)
    options = {"as_of": "2020-03-24", "model": "ensemble", "features": "statements,peers"}
    first, second = (reporting.forecast("revenue", reasons=False, **options) for _ in range(2))
    assert second.attrs["saved"] and second.equals(first)
    assert finloom.audit(reporting, "revenue", **options).passed


def test_probabilities_are_calibrated_and_the_seasons_beat_repeating(store, write):
    random, ends = np.random.default_rng(1), pd.date_range("2012", periods=32, freq="QE")
    swings = random.uniform(0.01, 0.1, 150)
    moves = (random.standard_t(4, (32, 150)) * swings).cumsum(0) + np.tile(random.normal(0, 0.2, (4, 150)), (8, 1))
    table = pd.DataFrame(np.exp(moves + 15), ends, [f"T{n}" for n in range(150)]).stack()
    table = table.rename_axis(["period_end", "ticker"]).reset_index(name="revenue")
    store.ingest(table.assign(published_at=table["period_end"] + pd.Timedelta(days=30)))
    result = finloom.evaluate(store, "revenue", test_from="2019-01-01", test_to="2019-12-31", features="statements")
    brier = result.table.set_index("model")["brier"]
    assert brier["auto"] < brier["lightgbm on tables"] and brier["auto"] < brier["repeat on tables"]
    assert float(result.remarks[-1].split("off by ")[1].split()[0]) < 0.06


def test_years_and_balances(store, write):
    rows = [f"T{n},{year}-12-31,{100 + year % 7 * n},{year + n}" for n in range(6) for year in range(2008, 2020)]
    store.ingest(write("annual.csv", "\n".join(["ticker,period_end,revenue,assets", *rows])))
    with pytest.raises(FinloomError, match="periods of 12 months, but not of 3"):
        store.forecast("revenue")
    live = store.forecast("revenue", as_of="2019-12-24", period="year", concept="assets", ahead=1)
    assert set(live["period_end"].astype(str)) == {"2020-12-31"} and live["p_up"].min() > 0.5
    quarters = pd.date_range("2018", periods=7, freq="QE")
    rows = [f"{t},{end:%F},{25 + way * (end.year > 2018)}" for t, way in (("T1", 5), ("T2", -5)) for end in quarters]
    store.ingest(write("quarterly.csv", "\n".join(["ticker,period_end,revenue", *rows])))
    live = store.forecast("revenue", "T1", "T2", as_of="2019-12-24", period="year").set_index("ticker")
    assert live.loc["T1", "p_up"] > 0.8 and live.loc["T2", "p_up"] < 0.3
    assert live.loc["T2", "evidence"][0].endswith("on 2017-12-31. That is the figure to beat.")
    assert "[statements] The quarters published since are -20.0% on the year." in live.loc["T2", "evidence"]


def test_an_undated_statement_counts_from_day_90(store, write):
    rows = [f"A,{end:%F},{100 + n}" for n, end in enumerate(pd.date_range("2012", periods=24, freq="QE"))]
    store.ingest(write("statements.csv", "\n".join(["ticker,period_end,revenue", *rows])))
    live = store.forecast("revenue", as_of="2017-09-23")
    assert str(live.loc[0, "period_end"]) == "2017-09-30" and "to 2017-03-31 was" in live.loc[0, "evidence"][0]
    assert "day 90" in live.attrs["notes"][0]


def test_an_old_forecast_and_a_missing_ticker_are_noted(store, write):
    ends = pd.date_range("2012", periods=24, freq="QE")
    rows = [f"{t},{end:%F},{end + pd.Timedelta(days=30):%F},{100 + n}" for t in "AB" for n, end in enumerate(ends)]
    store.ingest(write("statements.csv", "\n".join(["ticker,period_end,published_at,revenue", *rows[:-8]])))
    options = {"as_of": "2017-09-23", "model": "repeat", "features": "statements"}
    assert not store.forecast("revenue", **options).attrs["notes"]
    [note] = store.forecast("revenue", "A", "B", **options).attrs["notes"]
    assert note.startswith("The statements of B stop long before")
    figures = [
        {"start": f"{end - pd.offsets.QuarterBegin(startingMonth=1):%F}", "end": f"{end:%F}", "val": 5}
        | {"filed": f"{end + pd.Timedelta(days=30):%F}", "form": "10-Q"}
        for end in ends
    ]
    facts = {"cik": 77, "entityName": "Cole Corp", "facts": {"us-gaap": {"Revenues": {"units": {"USD": figures}}}}}
    store.ingest(write("companyfacts.json", json.dumps(facts)))
    [note] = store.forecast("revenue", **options).attrs["notes"]
    assert note.startswith("No ticker is known for cik:77.")


def test_a_users_model(reporting):
    class Scores:
        def fit(self, cases):
            assert cases.context.facts["known_at"].max() <= cases.keys["origin"].max()

        def predict(self, cases):
            return np.full(len(cases), 7.0)

    assert reporting.forecast("revenue", model=LogisticRegression(), without="graph")["p_up"].between(0, 1).all()
    with pytest.raises(FinloomError, match="probabilities from 0 to 1, but gave 7"):
        reporting.forecast("revenue", model=Scores(), features="statements,events")


@pytest.mark.parametrize(
    ("about", "options", "message"),
    [
        ((), {"concept": "revenu"}, "has the concept 'revenu'. It has: revenue"),
        ((), {"as_of": "2010-01-01"}, r"no statements by then; [\d,]+ figures are known only later"),
        ((), {"as_of": "2014-07-01"}, "from a year before"),
        ((), {"as_of": "2015-03-24"}, "a model needs 12"),
        ((), {"ahead": -1}, "from 0 to 12"),
        ((), {"period": "month"}, "quarter"),
        (("NOPE",), {}, "no revenue of 'NOPE'"),
    ],
)
def test_what_cannot_be_forecast_is_explained(reporting, about, options, message):
    with pytest.raises(FinloomError, match=message):
        reporting.forecast("revenue", *about, features="statements", **options)


def test_guidance_must_be_for_the_period(store, write):
    ends = pd.date_range("2018", periods=8, freq="QE")
    rows = [f"{t},{end:%F},{end + pd.Timedelta(days=30):%F},50000000" for t in ("AAA", "BBB", "CCC") for end in ends]
    news = [
        ("2019-10-30", "Acme Corp (AAA) expects fourth-quarter revenue of $54 million to $56 million."),
        ("2019-10-30", "Bolt Corp (BBB) expects full-year revenue of $210 million."),
        ("2019-10-15", "Cole Corp (CCC) expects third-quarter revenue of $45 million."),
        ("2019-10-31", "Analysts expected Cole Corp (CCC) to post revenue of $49 million."),
    ]
    store.ingest(
        write("statements.csv", "\n".join(["ticker,period_end,published_at,revenue", *rows])),
        write("news.jsonl", [{"published_at": day, "text": text} for day, text in news]),
        workers=1,
    )
    cases = Revenue().dataset(store, ["guidance"]).cases
    last = cases.features[cases.keys["period_end"].astype(str) == "2019-12-31"]["guided_growth"]
    assert last.iloc[0] > 0.9 and last.iloc[1:].isna().all() and len(last) == 3
