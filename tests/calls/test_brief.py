import json

import pandas as pd
import pytest

import finloom
from finloom.api.demo import SAMPLE


def test_a_brief_has_every_part(run, demo_store, tmp_path):
    options = ["--store", demo_store.database.path, "--as-of", "2023-06-30", "--format", "json", "--report", "b.html"]
    halcyra, zembrel = json.loads(run("brief", "hlcy", "Zembrel", *options).stdout)
    assert halcyra["lacking"] == {} and set(zembrel["lacking"]) == {"guidance"}
    assert halcyra["guidance"][1]["text"] == "Raises FY 2023 revenue view to $4.3 billion to $4.5 billion."
    assert all(fact["known_at"] > halcyra["call"]["held_at"] and fact["evidence"] for fact in halcyra["facts"])
    relations = {fact["relation"] for fact in halcyra["facts"]}
    assert "appoints" in relations and "acquires" not in relations  # a deal of the year before is told again
    rival = halcyra["peers"][0]
    assert (rival["ticker"], rival["why"], rival["revenue_change"]) == (
        "ZMBL",
        "competitor",
        pytest.approx(859 / 884 - 1),
    )
    closes = pd.read_csv(SAMPLE / "prices.csv.xz", index_col=["ticker", "date"])["close"]["HLCY"]
    assert halcyra["moves"][0]["move"] == pytest.approx(closes["2023-04-26"] / closes["2023-04-25"] - 1)
    assert {row["var_day"] for row in halcyra["risk"] if row["reacts"]} == {"2023-07-26"}
    assert {row["ticker"] for row in zembrel["risk"]} == {"ZMBL"}
    page = (tmp_path / "b.html").read_text(encoding="utf-8")
    assert page.count("Past earnings moves") == 2 and "No call is known by then" in page


def test_a_brief_knows_nothing_later(demo_store):
    brief = demo_store.as_of("2023-04-25T15:00").brief("HLCY", risk=False)
    assert brief.guidance[0].text == "Sees Q1 revenue $1.00 billion to $1.04 billion."
    assert max(brief.facts["known_at"].max(), brief.peers["known_at"].max()) <= brief.as_of
    assert (str(brief.moves["date"][0]), str(brief.peers["period_end"][0])) == ("2023-01-25", "2022-12-31")


def test_parts_without_data_say_so(store, write):
    store.ingest(SAMPLE / "call-2023-04-25.txt")
    brief = store.brief("HLCY")
    assert brief.guidance and set(brief.lacking) == {"facts", "peers", "moves", "risk"}
    assert all(why in " ".join(brief.summary().split()) for why in brief.lacking.values())
    with pytest.raises(finloom.InputError, match="no company 'NONE'"):
        store.brief("NONE")


def test_peers_results_come_from_earnings_or_from_text(store, write):
    companies = write(
        "companies.csv", "ticker,name,sector\nMRLW,Marlow Corp,Tools\nQULL,Quill Inc,Tools\nTERN,Tern Inc,Tools"
    )
    earnings = write(
        "earnings.csv", "ticker,date,eps,eps_estimate\nQULL,2021-04-20,1.25,1.10\nQULL,2021-07-20,2.00,1.30"
    )
    story = {"text": "Tern Inc said its revenue rose 5% to $20 million.", "published_at": "2021-04-22"}
    store.ingest(companies, earnings, write("news.jsonl", [story]), known_at="2020-01-01")
    peers = store.as_of("2021-05-01").brief("MRLW").peers.set_index("ticker")
    assert (peers["eps"]["QULL"], peers["evidence"]["TERN"]) == (1.25, story["text"])


def test_a_company_named_twice_has_one_page(demo_store):
    assert len(demo_store.as_of("2023-06-30").briefs("HLCY", "hlcy", risk=False)) == 1
