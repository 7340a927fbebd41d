from math import nan

import pytest

import finloom

RENAME = "old_ticker,new_ticker,date\nFB,META,2022-06-09\n"


def closes(*bars, ticker=None):
    return "date,close" + ",ticker" * bool(ticker) + "".join(f"\n{bar}" + f",{ticker}" * bool(ticker) for bar in bars)


def assert_returns(bars, expected):
    assert list(bars["return"]) == pytest.approx(expected, nan_ok=True)


def test_a_ticker_that_changes_hands_does_not_join_its_prices(store, write):
    listed = "ticker,name,valid_from,valid_to\nX,Marlow,,2021-03-16\nX,Quill,2021-03-17,\n"
    bars = closes("2021-03-15,10", "2021-03-16,11", "2021-03-17,12", "2021-03-18,15")
    store.ingest(write("list.csv", listed), write("X.csv", bars))
    assert_returns(store.prices(), [nan, 0.1, nan, 0.25])
    assert list(store.prices("X")["close"]) == [12, 15]
    assert list(store.as_of("2021-03-16").prices("X")["close"]) == [10, 11]


def test_a_renamed_company_stays_one_and_a_vendors_ticker_is_that_of_its_day(store, write):
    store.ingest(
        write("list.csv", "ticker,name\nFB,Facebook Inc\n"),
        write("today.csv", "ticker,name,cik\nMETA,Meta Platforms,1\nFB,Buffer Fund,2\n"),
        write("renames.csv", RENAME),
        write("FB.csv", closes("2022-06-07,100", "2022-06-08,101")),
        write("META.csv", closes("2021-07-01,15", "2022-06-09,102.01")),  # a fund had the ticker before
    )
    bars = store.prices("META")
    assert list(bars["ticker"]) == ["FB", "FB", "META"]
    assert_returns(bars, [nan, 0.01, nan])

    statement = write("statements.csv", "ticker,period_end,revenue\nMETA,2019-12-31,5\nLONE,2019-12-31,1\n")
    assert any("META" in finding and "--tickers-as-of" in finding for finding in store.ingest(statement).findings)
    assert store.fundamentals("Facebook").empty
    store.ingest(statement, tickers_as_of="2023-03-01")
    assert store.fundamentals("Facebook")[["ticker", "value"]].values.tolist() == [["FB", 5]]
    assert "LONE" in store.sql("FROM findings WHERE kind = 'joins nothing'")["ticker"].tolist()


def test_symbols_that_follow_one_another_in_one_file_are_one_security(store, write):
    rows = "Date,Symbol,Series,Close\n2011-06-27,OLDCO,EQ,10\n2011-06-28,NEWCO,EQ,13\n2011-06-28,NEWCO,BL,99\n"
    assert store.ingest(write("NEWCO.csv", rows)).problems == []
    assert_returns(store.prices("NEWCO"), [nan, 0.3])


def test_a_split_counts_once_and_a_jump_with_none_on_record_gives_no_return(store, write):
    days = ("2020-08-28", "2020-08-31", "2020-09-01")
    levels = {"RAW": (400, 102, 102), "ADJUSTED": (100, 102, 102), "SILENT": (400, 102, 102), "C-PJ": (1, 1, 1)}
    bars = [f"{day},{level},{ticker}" for ticker, own in levels.items() for day, level in zip(days, own, strict=True)]
    summary = store.ingest(
        write("prices.csv", "\n".join(["date,close,ticker", *bars])),
        write("splits.csv", "ticker,date,ratio\nRAW,2020-08-31,4\nADJUSTED,2020-08-31,4\n"),
        write("again.csv", "ticker,date,split_ratio,declared_date\nRAW,2020-08-31,4:1,2020-07-30\n"),
        write("CRASH.csv", "date,close,adj_close\n2020-08-28,100,90\n2020-08-31,50,45\n"),
    )
    found = dict(list(store.prices().groupby("ticker")))
    for ticker, move in {"RAW": 0.02, "ADJUSTED": 0.02, "SILENT": nan}.items():
        assert_returns(found[ticker], [nan, move, 0])
    assert_returns(found["CRASH"], [nan, -0.5])
    assert summary.findings[-1].startswith("1 moves") and "SILENT 2020-08-31" in summary.findings[-1]
    assert [ticker for ticker, bars in found.items() if bars["jump"].any()] == ["SILENT"]
    assert [ticker for ticker, bars in found.items() if not bars["is_common"].any()] == ["C-PJ"]
    assert list(store.as_of("2020-07-30").actions()["ticker"]) == ["RAW"]


def test_conflicting_bars_are_reported_and_settled_alike_in_any_order(tmp_path, write):
    paths = [
        write(f"{name}.csv", closes("2021-03-15,10", f"2021-03-16,{close}", ticker="A"))
        for name, close in (("one", 11), ("two", 12))
    ]
    for step in (1, -1):
        store = finloom.open(tmp_path / f"{step}.finloom")
        [finding] = [store.ingest(path).findings for path in paths[::step]][-1]
        assert "different closes" in finding and "A 2021-03-16" in finding
        assert_returns(store.prices(), [nan, 0.2])


def test_index_membership_does_not_show_when_it_will_end(store, write):
    store.ingest(write("sp500.csv", "ticker,start_date,end_date\nA,2015-03-02,2019-06-03\nB,2020-01-06,\n"))
    store.ingest(write("sp500 members.csv", "ticker,start_date,end_date\nA,2015-03-02,\n"))
    assert store.as_of("2019-01-01").membership()[["index", "ticker"]].values.tolist() == [["sp500", "A"]]
    assert store.as_of("2019-01-01").facts("A")["holds_until"].isna().all()
    assert store.membership()["left_at"].dt.year.fillna(0).tolist() == [2019, 0]


def test_only_files_of_a_single_day_are_joined_for_a_return(store, write):
    days = [
        write(f"{day}/prices.csv", closes(f"2021-03-{day},{close}", ticker="A")) for day, close in ((15, 10), (16, 11))
    ]
    old, new = closes("2021-03-15,10", "2021-03-16,11"), closes("2021-03-17,10", "2021-03-18,12")
    store.ingest(*days, write("old/B.csv", old), write("new/B.csv", new))
    assert_returns(store.prices(), [nan, 0.1, nan, 0.1, nan, 0.2])
