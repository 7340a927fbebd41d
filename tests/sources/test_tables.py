from datetime import date

import pytest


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
    assert [(r["ticker"], r["date"], r["close"], r["prior_adj_close"]) for r in found.rows] == [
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
