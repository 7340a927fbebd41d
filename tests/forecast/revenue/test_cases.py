"""Which questions are asked, and how they are answered."""

import numpy as np
import pandas as pd
import pytest

from finloom.forecast.revenue.questions import answers, questions
from finloom.forecast.revenue.statements import Statements
from finloom.forecast.revenue.task import Revenue

ZONE = "America/New_York"
QUARTERS = pd.date_range("2015", periods=12, freq="QE")
# Costco's quarters have 12, 12, 12 and 16 weeks, and its 2017 had a 53rd.
COSTCO = pd.Timestamp("2013-09-01") + pd.to_timedelta(np.cumsum([12, 12, 12, 16] * 3 + [12, 12, 12, 17, 12, 12]), "W")


def figures(ends, values=None, lag=30):
    ends = pd.DatetimeIndex(ends)
    known_at = (ends + pd.Timedelta(days=lag)).tz_localize("UTC")
    values = np.arange(len(ends)) + 100.0 if values is None else values
    return pd.DataFrame({"period_end": ends.date, "value": values, "known_at": known_at})


def cases(*tables, ahead=0, until="2030"):
    until, rows = pd.Timestamp(until, tz="UTC"), pd.concat(tables).assign(company="A", concept="revenue")
    rows = rows.assign(currency=rows.get("currency"))
    statements = Statements(rows[rows["known_at"] <= until], "revenue", 3)
    asked = questions(statements, ahead, ZONE, until)
    origin = pd.to_datetime(asked["at"], unit="us", utc=True).dt.tz_convert(ZONE).dt.strftime("%Y-%m-%d %H:%M")
    found = answers(statements, asked).assign(origin=origin, steps=asked["slot"] - asked["last"])
    return found.set_index(pd.to_datetime(asked["end"], unit="D").dt.strftime("%Y-%m-%d"))


def test_the_origin_is_the_end_of_the_day_a_week_before():
    found = cases(figures(QUARTERS))
    assert found.index[0] == "2016-03-31"
    assert found.loc["2016-03-31", ["origin", "figure", "year_ago"]].tolist() == ["2016-03-24 23:59", 104, 100]
    assert found.loc["2016-03-31", "known_at"] == pd.Timestamp("2016-04-30", tz="UTC")
    assert list(found.index[found["figure"].isna()]) == ["2018-03-31", "2018-06-30", "2018-09-30"]


@pytest.mark.parametrize("ends", [QUARTERS, COSTCO, QUARTERS.delete([5, 6])], ids=["months", "weeks", "gaps"])
@pytest.mark.parametrize("lag", [18, 90])
def test_a_case_is_the_same_without_all_that_comes_later(ends, lag):
    whole = cases(figures(ends, lag=lag))
    for end, origin in whole["origin"].items():
        then = cases(figures(ends, lag=lag), until=f"{pd.Timestamp(origin) + pd.Timedelta(hours=6)}")
        assert then[["origin", "steps"]].equals(whole.loc[:end, ["origin", "steps"]])


def test_ends_counted_in_weeks_are_foreseen_but_for_a_53rd():
    found = cases(figures(COSTCO, lag=18)).dropna()
    assert list((COSTCO[4:] - pd.to_datetime(found.index)).days[4:]) == [0] * 7 + [7, 0, 0]
    assert len(found) == len(COSTCO) - 4


def test_a_rounded_end_is_the_same_period_as_the_exact_one():
    rounded = figures(COSTCO + pd.offsets.MonthEnd(0) - pd.to_timedelta(30 * (COSTCO.day < 5), "D"), lag=5)
    rounded["period_end"] = (
        pd.to_datetime(rounded["period_end"]) - pd.Timedelta(days=5) + pd.offsets.MonthEnd(0)
    ).dt.date
    both = cases(rounded, figures(COSTCO, np.arange(18) + 500.0, lag=60)).dropna()
    assert list(both.index) == list(cases(rounded).dropna().index)
    assert list(both["figure"]) == list(range(104, 118))


def test_a_label_is_the_first_figure_against_the_year_ago_one_as_it_then_stood():
    comparative = figures(["2015-06-30"], [90.0], lag=366 + 30)
    later = figures(["2016-06-30", "2015-06-30"], [1.0, 999.0], lag=500)
    found = cases(figures(QUARTERS), comparative, later)
    assert found.loc["2016-06-30", ["figure", "year_ago"]].tolist() == [105, 90]


def test_a_new_fiscal_calendar_is_not_compared_with_the_old():
    found = cases(figures([*QUARTERS[:6], *pd.date_range("2016-10", periods=6, freq="QE-JAN")])).dropna()
    assert list(found.index) == ["2016-03-31", "2016-06-30", "2017-10-31", "2018-01-31"]


def test_figures_in_another_currency_or_scale_are_not_compared():
    euros, thousands = figures(QUARTERS[4:8]).assign(currency="EUR"), figures(QUARTERS[8:], [0.1, 0.1, 0.1, 90])
    found = cases(figures(QUARTERS[:4]).assign(currency="USD"), euros, thousands).dropna()
    assert list(found.index) == ["2017-12-31"]


def test_ahead_moves_the_period_and_not_the_origin():
    found = cases(figures(QUARTERS), ahead=4)
    assert found.loc["2017-03-31", ["origin", "figure", "year_ago"]].tolist() == ["2016-03-24 23:59", 108, 104]


def test_features_take_a_restatement_only_once_it_is_out(store, write):
    rows = [f"A,{end:%F},{end + pd.Timedelta(days=30):%F},100" for end in QUARTERS] + ["A,2015-09-30,2017-01-10,50"]
    store.ingest(write("statements.csv", "\n".join(["ticker,period_end,published_at,revenue", *rows])))
    dataset = Revenue().dataset(store, ["statements"])
    features = dataset.cases.features.set_index(dataset.cases.keys["period_end"].astype(str))
    assert features.loc["2016-12-31", "growth_1"] == 0
    assert features.loc["2017-03-31", "growth_2"] == pytest.approx(np.log(2), abs=1e-4)
    assert dataset.outcome["up"].max() == 0  # equal is not above
