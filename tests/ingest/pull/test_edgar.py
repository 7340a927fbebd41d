import json
import lzma
from functools import partial

import pandas as pd
import pytest

import finloom
from finloom.schema.errors import UsageError

CONTACT = "Zoë Lind zoe@example.com"
SUBMISSIONS = "/submissions/CIK0000000077.json"
NEW, OLD, OLDEST, INSIDER = (f"0000000077-2{digit}-00000{digit}" for digit in (4, 3, 0, 5))


def address(accession):
    return f"/Archives/edgar/data/77/{accession}.txt"


def page(*filings):
    return dict(zip(("accessionNumber", "filingDate", "form"), zip(*filings, strict=True), strict=True))


def submission(accession, day):
    return (
        f"<SEC-DOCUMENT>\n<SEC-HEADER>\n<ACCEPTANCE-DATETIME>{day}163000\nACCESSION NUMBER: {accession}\n"
        "FILER:\nCOMPANY CONFORMED NAME: Halden Optics\nCENTRAL INDEX KEY: 77\n</SEC-HEADER>\n"
        f"<DOCUMENT>\n<TYPE>8-K\n<TEXT>\nWe filed this on {day}.\n</TEXT>\n</DOCUMENT>\n</SEC-DOCUMENT>\n"
    )


@pytest.fixture
def pull(server, store, hurried):
    older = [{"name": "CIK0000000077-submissions-001.json", "filingFrom": "2020-01-02", "filingTo": "2020-07-01"}]
    recent = page((INSIDER, "2024-02-01", "4"), (NEW, "2024-01-25", "8-K"), (OLD, "2023-07-03", "8-K/A"))
    company = {"cik": "77", "name": "Halden Optics", "tickers": ["HLDN"], "exchanges": ["NYSE"]}
    company |= {"sic": "3827", "sicDescription": "Optical Instruments", "fiscalYearEnd": "0630", "formerNames": []}
    server.pages |= {
        "/files/company_tickers.json": {"0": {"cik_str": 77, "ticker": "HLDN", "title": "Halden Optics"}},
        SUBMISSIONS: company | {"filings": {"recent": recent, "files": older}},
        "/submissions/CIK0000000077-submissions-001.json": page((OLDEST, "2020-07-01", "8-K")),
        address(NEW): submission(NEW, "20240125"),
        address(OLD): submission(OLD, "20230703"),
        address(OLDEST): submission(OLDEST, "20200701"),
    }
    return partial(store.pull, contact=CONTACT, base_url=server.url, workers=1)


def filings_asked(server):
    return [request.path for request in server.requests if request.path.startswith("/Archives")]


def test_only_what_is_new_is_fetched_and_old_pages_only_when_needed(server, store, pull):
    pull("filings", "hldn", since="2023-01-01")
    known = store.documents().set_index("id")["known_at"].to_dict()
    assert known == {NEW: pd.Timestamp("2024-01-25 21:30Z"), OLD: pd.Timestamp("2023-07-03 20:30Z")}
    assert len(server.requests) == 4
    assert all(request.headers["User-Agent"].startswith("Zoe Lind zoe@example.com ") for request in server.requests)

    server.requests.clear()
    again = pull("filings")
    assert (again.fetched, again.ingest, [request.status for request in server.requests]) == ([], None, [304, 304])

    pull("filings", "CIK77", since="2020-01-01")
    assert (filings_asked(server), len(store.documents())) == ([address(OLDEST)], 3)


def test_a_refused_pull_stops_keeps_what_it_has_and_goes_on_later(server, store, pull):
    server.faults[address(OLD)] = [(403, {})]
    [problem] = pull("filings", "HLDN", "MORE", since="2020-01-01").problems
    assert "403" in problem.cause and "1 more" in problem.cause
    assert list(store.documents()["id"]) == [NEW]
    server.requests.clear()
    pull("filings", "HLDN")
    assert (filings_asked(server), len(store.documents())) == ([address(OLD), address(OLDEST)], 3)


def test_files_reach_the_store_after_an_interruption_and_after_it_is_made_anew(server, store, pull):
    def interrupt(message):
        if OLD in message:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pull("filings", "HLDN", since="2023-01-01", on_fetch=interrupt)
    server.requests.clear()
    for _ in range(2):
        store = finloom.open(store.database.path)
        assert store.documents().empty
        pull("filings")
        assert (filings_asked(server), len(store.documents())) == ([], 2)
        store.database.path.unlink()


def test_an_error_page_is_not_saved_and_a_wrong_ticker_is_not_remembered(server, store, pull):
    whole, server.pages[address(NEW)] = server.pages[address(NEW)], "<html>Down for maintenance</html>"
    summary = pull("filings", "NOPE", "HLDN", since="2023-01-01")
    assert [problem.file for problem in summary.problems] == ["NOPE", NEW]
    server.pages[address(NEW)] = whole
    assert (pull("filings").problems, len(store.documents())) == ([], 2)
    server.pages[SUBMISSIONS] = "<html></html>"
    assert "not the JSON" in pull("filings").problems[0].cause


@pytest.mark.parametrize("contact", [None, "Zoe Lind", "zoe@example.com\0"])
def test_nothing_is_sent_without_a_contact(server, pull, contact):
    with pytest.raises(UsageError, match="--contact"):
        pull("companies", contact=contact)
    assert server.requests == []


def test_the_command(server, pull, run, monkeypatch):
    monkeypatch.setenv("FINLOOM_CONTACT", CONTACT)
    arguments = ["--since", "2024-01-01", "--form", "8-k", "--base-url", server.url, "--format", "json"]
    summary = json.loads(run("pull", "filings", "HLDN,NOPE", *arguments, status=1).stdout)
    assert (summary["added"]["texts"], [problem["file"] for problem in summary["problems"]]) == (1, ["NOPE"])
    assert summary["folder"].endswith("market.downloads")


def test_a_replay_of_real_files(server, store, pull, data):
    samples = data / "sec-edgar-samples"
    tickers, tesla, snowflake = (
        lzma.decompress((samples / f"{name}.json.xz").read_bytes())
        for name in ("company_tickers", "submissions-tesla", "companyfacts-snowflake")
    )
    # The samples hold the list of one company's filings and the filings of others, so these two lists are made up.
    lists = {
        cik: json.loads(tesla) | {"cik": str(cik), "name": name, "tickers": [ticker], "formerNames": []}
        for cik, name, ticker in [(1173313, "ABVC BIOPHARMA, INC.", "ABVC"), (1640147, "Snowflake Inc.", "SNOW")]
    }
    lists[1173313]["filings"] = {"recent": page(("0001213900-25-032135", "2025-04-15", "8-K")), "files": []}
    server.pages |= {f"/submissions/CIK{cik:010}.json": listed for cik, listed in lists.items()} | {
        "/files/company_tickers.json": tickers,
        "/submissions/CIK0001318605.json": tesla,
        "/api/xbrl/companyfacts/CIK0001640147.json": snowflake,
        "/Archives/edgar/data/1173313/0001213900-25-032135.txt": (samples / "0001213900-25-032135.txt").read_bytes(),
    }
    pull("filings", "TSLA", since="2022-10-01", forms=["10-Q"])
    assert filings_asked(server) == ["/Archives/edgar/data/1318605/0000950170-22-019867.txt"]
    summaries = [pull("filings", "ABVC", since="2025-01-01"), pull("fundamentals", "SNOW")]
    assert [summary.problems + summary.ingest.problems for summary in summaries] == [[], []]
    assert len(store.fundamentals("SNOW", ["revenue"])) > 10
    assert {"SNOW", "TSLA", "AAPL"} <= set(store.companies()["ticker"])
    assert list(store.documents()["known_at"]) == [pd.Timestamp("2025-04-15 20:30:25Z")] * 2
