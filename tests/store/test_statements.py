import json

import pytest


def minutes(instants):
    return [f"{instant.tz_convert('America/New_York'):%Y-%m-%d %H:%M}" for instant in instants]


def companyfacts(**tags):
    """Each figure is (start, end, filed, value)."""
    facts = {
        tag: {"units": {"USD": [dict(zip(("start", "end", "filed", "val"), row, strict=True)) for row in rows]}}
        for tag, rows in tags.items()
    }
    return json.dumps({"cik": 7, "entityName": "MARLOW CORP", "facts": {"us-gaap": facts}})


def test_a_statement_is_known_at_the_next_earnings_release_and_results_not_before(store, write):
    earnings = "ticker,date,release_time,eps,eps_estimate\nA,2020-04-03,pre,,\n"
    earnings += "A,2020-04-28,pre,2,1.5\nA,2020-07-30,post,1,1.5\n"
    store.ingest(
        write("earnings.csv", earnings),
        write("more.csv", "Ticker,Earnings_Date\nA,2020-04-28\n"),
        write("A.csv", "period_end,revenue\n2020-03-31,5\n2020-06-30,6\n2020-09-30,7\n"),
    )
    assert minutes(store.fundamentals()["known_at"]) == ["2020-04-28 09:30", "2020-07-30 23:59", "2020-12-29 23:59"]
    before = store.as_of("2020-07-30 16:00")
    assert before.earnings()["eps"].fillna(0).tolist() == [0, 2, 0]
    assert (list(before.facts("A")["relation"]), list(store.facts("A")["relation"])) == (["beats"], ["beats", "misses"])
    assert len(store.as_of("2020-07-22").earnings()) == 2


def test_a_fourth_quarter_is_the_year_less_nine_months_and_a_restatement_leaves_the_first_figure(store, write):
    facts = companyfacts(
        SalesRevenueNet=[("2019-02-01", "2019-10-31", "2019-12-05", 70)],
        Revenues=[
            ("2019-02-01", "2020-01-31", "2020-03-20", 100),
            ("2019-02-01", "2019-10-31", "2020-12-04", 71),
            ("2019-02-01", "2020-01-31", "2021-03-19", 103),
            ("2019-02-01", "2020-01-31", "2022-03-18", 103),
        ],
    )
    quarters = "ticker,period_end,period,revenue\n" + "".join(
        f"B,2019-{end},{label},{value}\n"
        for end, label, value in [("03-31", "Q1", 1), ("06-30", "Q2", 2), ("09-30", "Q3", 3), ("12-31", "FY", 10)]
    )
    store.ingest(
        write("facts.json", facts), write("b.csv", quarters), write("list.csv", "ticker,name\nMRLW,Marlow Corp\n")
    )

    def figures(view, ticker):
        return view.fundamentals(ticker, ["revenue"])[["months", "value"]].values.tolist()

    assert figures(store.as_of("2020-03-19"), "MRLW") == [[9, 70]]
    assert figures(store.as_of("2020-03-20"), "MRLW") == [[3, 30], [9, 70], [12, 100]]
    assert figures(store, "MRLW") == [[3, 30], [3, 32], [9, 70], [9, 71], [12, 100], [12, 103]]
    assert figures(store, "B") == [[3, 1], [3, 2], [3, 3], [3, 4], [12, 10]]


def test_trends_compare_like_periods_and_are_known_with_the_later_figure(store, write):
    years = "period_end,published_at,revenue\n2015-09-26,2015-10-27,50\n"
    years += "2017-09-30,2017-11-02,100\n2018-09-29,2018-11-01,90\n"
    summary = store.ingest(
        write("annual/A.csv", years),
        write("quarterly/A.csv", "period_end,revenue\n2016-09-24,10\n2017-09-30,20\n"),
        write("B.csv", "period_end,revenue\n2016-12-31,5000\n2017-12-31,6\n"),
        write("C.csv", "period_end,net_income,eps\n2013-12-31,70,7\n2014-12-31,80,1.1\n"),
    )
    found = store.facts("A")
    assert found[["relation", "predicate", "holds"]].values.tolist() == [
        ["increases", "sharply on the year", "interval"],
        ["decreases", "on the year", "interval"],
        ["increases", "over 3 years", "interval"],
    ]
    assert minutes(found["known_at"]) == ["2017-12-29 23:59", "2018-11-01 23:59", "2018-11-01 23:59"]
    assert {figure["role"]: figure["value"] for figure in found["figures"][1]} == {
        "level": 90,
        "previous": 100,
        "change": 10,
    }
    assert found["evidence"][1] == "revenue for the 12 months to 2018-09-29 was 90, against 100 a year before."
    # Thousands against millions, and earnings per share across a split, are no fall.
    assert store.facts(relation="decreases")["subject"].tolist() == ["A"]
    assert "--scale" in summary.findings[0] and "B 2017-12-31" in summary.findings[0]


def test_a_macro_figure_is_known_only_after_its_period_and_a_lag(store, write):
    months = "".join(f"{2019 + month // 12}-{month % 12 + 1:02}-01,{4 + month // 12}\n" for month in range(13))
    store.ingest(
        write("UNRATE.csv", "date,value\n" + months),
        write("fred.csv", "observation_date,DGS10\n2020-01-01,.\n2020-01-02,1.9\n2020-01-03,1.8\n"),
        write("vix-daily.csv", "DATE,OPEN,CLOSE\n2020-01-02,1,12\n2020-01-03,1,14\n"),
    )
    last = store.series().groupby("name")["known_at"].max()
    assert minutes(last[["DGS10", "UNRATE", "VIX"]]) == ["2020-01-06 23:59", "2020-03-16 23:59", "2020-01-03 23:59"]
    assert store.facts("unemployment")[["relation", "known_at"]].values.tolist() == [["increases", last["UNRATE"]]]
    assert store.prices().empty


def test_real_companyfacts(store, data):
    store.ingest(data / "sec-edgar-samples/companyfacts-snowflake.json.xz")
    revenue = store.fundamentals("Snowflake", ["revenue"]).query("months == 3")
    [fourth] = revenue[revenue["period_end"].astype(str) == "2024-01-31"].itertuples()
    assert (fourth.value, minutes([fourth.known_at])) == (pytest.approx(774.699e6), ["2024-03-26 23:59"])


def test_a_release_is_never_known_before_its_time(store, write):
    rows = {
        "A,2020-01-28T05:00:00.000Z,post": "23:59",
        "B,2020-01-28 12:00,post": "23:59",
        "C,2020-01-28,1:30 PM PT": "16:30",
        "D,2020-01-28,00:00:00": "23:59",
        "E,2020-01-28,8 AM": "08:00",
        "F,2020-01-28 16:00:00-05:00,": "16:00",
    }
    store.ingest(write("a.csv", "\n".join(["ticker,date,release_time", *rows])))
    released = store.earnings()["released_at"]
    assert [words[-5:] for words in minutes(released)] == list(rows.values())
    assert released.iloc[-1] > store.market.instant("2020-01-28 16:00")


def test_what_is_doubtful_neither_dates_nor_makes_a_figure(store, write):
    restated = [("2019-01-01", "2019-09-30", "2019-11-05", 60), ("2019-01-01", "2019-12-31", "2020-02-20", 100)]
    store.ingest(
        write("facts.json", companyfacts(Revenues=[*restated, ("2019-01-01", "2019-12-31", "2021-02-20", 70)])),
        write("vendor.csv", "cik,period_end,period,revenue\n7,2019-12-31,Full Year,70\n"),
        write("earnings.csv", "ticker,date,eps,eps_estimate\nC,2020-01-21,,1\nC,2020-02-20,1,1\n"),
        write("C.csv", "period_end,revenue\n2019-12-31,5\n"),
    )
    found = store.as_of("2020-12-31").fundamentals()
    assert found[["months", "value"]].values.tolist() == [[3, 40], [9, 60], [12, 100], [3, 5]]
    assert minutes(found["known_at"])[-1] == "2020-02-20 23:59"
    assert store.fundamentals().query("is_derived")["value"].tolist() == [40]
