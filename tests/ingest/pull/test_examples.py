import pytest

import finloom
from tests.ingest.pull.test_edgar import CONTACT, page, submission
from tests.ingest.pull.test_feeds import feed
from tests.manual import commands, invoke


def test_the_manuals_commands(server, hurried, tmp_path, monkeypatch):
    pytest.importorskip("yfinance")
    from tests.ingest.pull.test_yahoo import chart

    listed = {}
    for cik, ticker in enumerate(["AAPL", "MSFT"], 77):
        accession, day = f"{cik:010}-24-000001", f"2024-01-{cik - 60}"
        figure = {"start": "2023-10-01", "end": "2023-12-31", "val": cik, "filed": day, "form": "10-Q"}
        company = {"cik": str(cik), "name": ticker, "tickers": [ticker], "exchanges": ["NYSE"], "formerNames": []}
        listed[str(len(listed))] = {"cik_str": cik, "ticker": ticker, "title": ticker}
        server.pages |= {
            f"/submissions/CIK{cik:010}.json": company | {"filings": {"recent": page((accession, day, "8-K"))}},
            f"/Archives/edgar/data/{cik}/{accession}.txt": submission(accession, day.replace("-", "")),
            f"/api/xbrl/companyfacts/CIK{cik:010}.json": {
                "cik": cik,
                "entityName": ticker,
                "facts": {"us-gaap": {"Revenues": {"units": {"USD": [figure]}}}},
            },
            f"/v8/finance/chart/{ticker}": chart({day: cik}),
        }
    server.pages |= {"/files/company_tickers.json": listed, "/news.rss": feed(15), "/": "", "/v1/test/getcrumb": "x"}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FINLOOM_CONTACT", CONTACT)
    for arguments in commands(r"^finloom pull"):
        local = [word.replace("https://example.com", server.url) for word in arguments]
        invoke([*local, "--workers", "1", *["--base-url", server.url] * ("feeds" not in local)])
    counts = finloom.open("market.finloom").info()["counts"]
    assert (counts["documents"], counts["fundamentals"], counts["prices"]) == (3, 2, 2)
