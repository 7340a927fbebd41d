from collections import Counter
from datetime import date

import pandas as pd
import pytest

import finloom
from finloom.sources.kinds import recognise


@pytest.mark.parametrize(
    "content",
    [
        "Date,Open,Close,Adj Close,Volume\n2021-03-15,1,1234.5,1200,10\n"
        "2021-03-16,null,null,null,null\n2021-03-17,1,1240.25,1206,20\n",
        "Price,Close,Adj Close\nTicker,BRK-B,BRK-B\nDate,,\n2021-03-15,1234.5,1200\n2021-03-17,1240.25,1206\n",
        "Date,Name,Close,Adj Close\n2021-03-15,Berkshire Inc,1234.5,1200\n2021-03-17,Berkshire Inc,1240.25,1206\n",
        "date;close;adj_close;volume\n17.03.2021;1.240,25;1206;20\n15.03.2021;1.234,5;1200;10\n",
        'Date,Close/Last,Adj Close,Volume\n03/15/2021,"$1,234.50",1200,10\n03/17/2021,"$1,240.25",1206,20\n',
        "Date,Close,Adj Close,Volume\n2021-03-15 00:00:00+09:00,1234.5,1200,10\n"
        "2021-03-17 00:00:00+09:00,1240.25,1206,20\n",
    ],
)
def test_bars_read_the_same_however_they_were_saved(load, write, content):
    found = load(write("brk.b.csv", content))
    assert sorted((r["ticker"], r["date"], r["close"], r["prior_adj_close"]) for r in found.rows) == [
        ("BRK-B", date(2021, 3, 15), 1234.5, None),
        ("BRK-B", date(2021, 3, 17), 1240.25, 1200),
    ]
    assert found.problems == []


def test_tickers_stay_text(load, write):
    rows = load(write("prices.csv", "date,ticker,close\n2021-03-15,NA,1\n2021-03-15,TRUE,1\n2021-03-15,0700,1\n")).rows
    assert [row["ticker"] for row in rows] == ["NA", "TRUE", "0700"]


def test_bad_bars_are_named_and_left_out(load, write):
    lines = [
        "2021-03-15,10",
        "2021-03-16,ten",
        "never,10",
        "2021-03-18,-1",
        "2021-03-19,5",
        "2021-03-19,6",
        "2021-03-22,inf",
    ]
    found = load(write("A.csv", "\n".join(["date,close", *lines])))
    assert ([row["close"] for row in found.rows], [p.row for p in found.problems]) == ([10], [3, 4, 5, 6, 7, 8])


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("A.csv", "date,close\n03/04/2021,1\n11/12/2021,2\n", "--date-format"),
        ("A.csv", "date;close\n2021-03-15;1,234\n", "thousands or decimals"),
        ("prices.csv", "date,close\n2021-03-15,1\n", "--column ticker"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_remedy(load, write, name, content, remedy):
    found = load(write(name, content))
    assert (found.rows, remedy in found.problems[0].cause) == ([], True)


def test_a_company_list(load, write):
    [row] = load(
        write("list.tsv", "Sector\tSymbol\tCompany\tCIK\tDescription\nEnergy\t$XOM\tExxon Inc.\t0000034088\tOil\n")
    ).rows
    assert (row["ticker"], row["name"], row["cik"], row["sector"]) == ("XOM", "Exxon Inc.", 34088, "Energy")


def test_statements_give_a_row_a_figure_and_refuse_look_ahead(load, write):
    found = load(
        write(
            "A.csv", "period_end,published_at,currency,Net Income\n2021-03-31,,USD,(5)\n2021-06-30,2021-06-01,USD,7\n"
        )
    )
    assert [(row["concept"], row["value"]) for row in found.rows] == [("net_income", -5)]
    assert "look-ahead" in found.problems[0].cause


def test_statements_with_a_row_a_figure_and_with_figures_that_are_not_plain(load, write):
    [row] = load(write("A.csv", "period_end,fiscal_year,concept,value\n2021-03-31,2021,EPS,2\n")).rows
    assert (row["concept"], row["value"]) == ("eps", 2)
    found = load(write("B.csv", "period_end,revenue\n2021-03-31,1.2B\n2021-06-30,1.2 bags\n"))
    assert ([row["value"] for row in found.rows], "is not a number" in found.problems[0].cause) == ([1.2e9], True)


@pytest.mark.parametrize(
    "content", ["cik_str,ticker,title\n1,A,Marlow\n", "symbol,name,sector,summary\nA,Marlow,Oil,Big\n"]
)
def test_a_list_with_columns_that_documents_also_have(load, write, content):
    assert [row["name"] for row in load(write("list.csv", content)).rows] == ["Marlow"]


def test_a_bar_stamped_in_utc_has_the_markets_date(load, write):
    [row] = load(write("A.csv", "date,close\n2020-03-01 15:00:00+00:00,1\n"), market_zone="Asia/Tokyo").rows
    assert row["date"] == date(2020, 3, 2)


BARS = [("AAA", date(2021, 3, 15), 10.5), ("AAA", date(2021, 3, 16), 11.0), ("NA", date(2021, 3, 16), 1234.5)]
LONG = pd.DataFrame(BARS, columns=["Symbol", "Date", "Close"])
WIDE = LONG.pivot(index="Date", columns="Symbol", values="Close").set_axis(pd.to_datetime(["2021-03-15", "2021-03-16"]))
YFINANCE = pd.concat({"Close": WIDE, "Volume": WIDE * 0 + 5}, axis=1, names=["Price", "Ticker"]).rename_axis("Date")


def bars(found):
    assert found.problems == []
    return sorted((row["ticker"], row["date"], row["close"]) for row in found.rows)


@pytest.mark.parametrize("frame", [LONG, WIDE, YFINANCE, YFINANCE.swaplevel(axis=1)], ids=range(4))
def test_prices_long_and_wide_as_a_frame_or_csv(load, tmp_path, frame):
    frame.to_csv(tmp_path / "a.csv")
    assert bars(load(frame)) == bars(load(tmp_path / "a.csv")) == BARS


@pytest.mark.parametrize("frame", [LONG, WIDE], ids=["long", "wide"])
def test_prices_as_excel_parquet_and_json(load, tmp_path, frame):
    frame.to_excel(tmp_path / "a.xlsx", startrow=2, index=frame is WIDE)
    frame.to_parquet(tmp_path / "a.parquet")
    for orient in ["columns", "index", "split", *["records"] * (frame is LONG)]:
        frame.to_json(tmp_path / f"{orient[0]}.json", orient=orient, date_format="iso")
    for path in tmp_path.iterdir():
        assert bars(load(path)) == BARS, path.name


def test_a_workbook_with_a_sheet_for_each_ticker(load, tmp_path):
    with pd.ExcelWriter(tmp_path / "prices.xlsx") as book:
        for ticker, rows in LONG.groupby("Symbol"):
            rows[["Date", "Close"]].to_excel(book, sheet_name=ticker, index=False)
    assert bars(load(tmp_path / "prices.xlsx")) == BARS


@pytest.mark.parametrize(
    ("name", "ticker"),
    [
        ("NASDAQ_AABA_30Y.csv", "AABA"),
        ("NASDAQ_CASH_30Y.csv", "CASH"),
        ("FLOW-cash-flow-annual.csv", "FLOW"),
        ("BAJAJ-AUTO.csv", "BAJAJ-AUTO"),
        ("brk.b-balance-sheet-annual.csv", "BRK-B"),
        ("Quote-Equity-INFY-EQ-01-01-2020-to-01-01-2021.csv", "INFY"),
        ("0700.HK (1).csv", "0700.HK"),
        ("MSFT/prices.csv", "MSFT"),
        ("DATA.csv", "DATA"),
        ("HistoricalData_1712345678901.csv", "GIVEN"),
    ],
)
def test_the_ticker_in_a_files_name(load, write, name, ticker):
    path = write(name, "date,close\n2021-03-15,1\n")
    if ticker == "GIVEN":
        assert "--ticker" in load(path).problems[0].cause
    assert load(path, ticker="given" if ticker == "GIVEN" else None).rows[0]["ticker"] == ticker


def test_a_wide_table_of_something_else_is_not_taken_for_closes(load, tmp_path):
    WIDE.to_csv(tmp_path / "volumes.csv")
    assert "--kind prices" in load(tmp_path / "volumes.csv").problems[0].cause


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("A.csv", "period_end,Total Revenue,EPS\n2020-12-31,5000000,2\n", {}),
        ("A.csv", "period_end,Revenue ($ millions),EPS\n2020-12-31,5,2\n", {}),
        (
            "A.csv",
            '"Marlow Corp (in thousands, except per share)",,\n,,\nperiod_end,revenue,eps\n2020-12-31,5000,2\n',
            {},
        ),
        ("A.csv", "period_end,unit,revenue,eps\n2020-12-31,millions,5,2\n", {}),
        ("A.csv", "period_end,revenue,eps\n2020-12-31,5,2\n", {"scale": "millions"}),
        ("A.csv", "period_end,revenue,eps\n2020-12-31,5M,2\n", {"scale": "thousands"}),
        ("A.csv", "USD in millions,2020-12-31,2019-12-31\nRevenue,5,\nDiluted EPS,2,\n", {}),
        ("A-financial_statements-annual.csv", ",revenue,cost-goods-sold,eps\n2020-12-31,5.00000,,2\n", {}),
    ],
)
def test_figures_are_in_units_however_their_scale_is_given(load, write, name, content, options):
    found = load(write(name, content), **options)
    figures = {(row["ticker"], row["period_end"].year, row["concept"], row["value"]) for row in found.rows}
    assert (figures, found.problems) == ({("A", 2020, "revenue", 5e6), ("A", 2020, "eps", 2)}, [])


@pytest.mark.parametrize(
    "content",
    [
        "date,ticker,split_ratio\n2020-08-31,A,4:1\n",
        "Date,Stock Splits\n2020-08-31,4.0\n",
        "execution_date,split_from,split_to\n2020-08-31,1,4\n",
        "date,ticker,ratio,tofactor,forfactor\n2020-08-31,A,0.25,,\n",
        "Date,Close,Dividends,Stock Splits\n2020-08-28,5,0,0\n2020-08-31,5,0,4\n",
    ],
)
def test_a_split_is_new_shares_for_each_old_one(load, write, content):
    splits = [row for row in load(write("A.csv", content)).rows if "ratio" in row]
    assert [(row["ticker"], row["date"], row["ratio"]) for row in splits] == [("A", date(2020, 8, 31), 4)]


@pytest.mark.parametrize(
    ("folder", "counts"),
    [
        ("earnings-dates", {"earnings": 85_672}),
        ("fred-macro", {"macro figures": 23_574}),
        ("vix-daily", {"macro figures": 9_235}),
        ("sp500-membership", {"memberships": 1_152}),
        ("sp500-constituents/history/constituents-2012-12-27.csv", {"companies": 500}),
        ("us-dividends/AAPL-splits.csv", {"dividends and splits": 4}),
        ("kaggle-nyse-fundamentals/fundamentals.csv.xz", {"fundamentals": 132_240}),
        ("rsr-nasdaq/tickers-and-relations.tar.xz", {"companies": 1_026}),
        ("stocknowledge-static-graph/graph.jsonl.xz", {"ready-made facts": 7_116, "companies": 495}),
    ],
)
def test_public_tables_load_as_they_lie(data, folder, counts):
    found, problems = Counter(), []
    for file in finloom.preview(data / folder, problems=problems):
        found[file["kind"]] += file["rows"]
    assert (found, problems) == (counts, [])


@pytest.mark.parametrize(
    ("periods", "second", "step"),
    [
        (("2020", "2021"), date(2021, 1, 1), 365),
        (("2020Q1", "2020-Q2"), date(2020, 4, 1), 91),
        (("2020-01", "2020M02"), date(2020, 2, 1), 30),
    ],
)
def test_a_macro_series_dated_by_its_periods(load, write, periods, second, step):
    rows = load(write("cpi.csv", "date,value\n{},1\n{},2\n".format(*periods))).rows
    assert (rows[1]["date"], rows[1]["step"], rows[1]["concept"]) == (second, step, "consumer_prices")


@pytest.mark.parametrize(
    ("name", "header", "kind"),
    [
        ("a.csv", "DATE,DFF", "macro"),
        ("a.csv", "Date,AAPL,LOW,MSFT,^VIX", "prices"),
        ("a.csv", "date,ticker,headline,close", "documents"),
        ("a.csv", "ticker,date,revenue,price", "fundamentals"),
        ("a.csv", "date,ticker,side,quantity,price", None),
        ("a.csv", "ticker,name,cik,start_date,end_date", "companies"),
        ("sp500_members.csv", "ticker,name,start_date", "membership"),
        ("a.csv", "ticker,date,actual,estimate", "earnings"),
    ],
)
def test_a_header_tells_its_kind(name, header, kind):
    assert recognise(tuple(header.split(",")), {}, None, name) == kind


def test_shares_and_per_share_figures_keep_their_own_scale(load, write):
    title = '"In millions, except number of shares which are reflected in thousands and per share amounts",,,,\n'
    rows = load(write("A.csv", title + "period_end,Net sales,Diluted,Shares used,OPM %\n2020-12-31,5,1.4,7,25\n")).rows
    assert [row["value"] for row in rows] == [5e6, 1.4, 7e3, 25]


def test_a_monthly_series_filled_forward_stays_monthly_and_two_figures_for_a_date_are_refused(load, write):
    rows = load(write("macro.csv", "date,unemployment\n2020-04-01,14.7\n2020-04-02,14.7\n2020-04-03,14.7\n")).rows
    assert [(row["date"], row["step"]) for row in rows] == [(date(2020, 4, 1), 30)]
    found = load(write("macro_b.csv", "country,year,value\nUS,2019,2.3\nDE,2019,1.1\n"))
    assert (found.rows, "--column series" in found.problems[0].cause) == ([], True)
