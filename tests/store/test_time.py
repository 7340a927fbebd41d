from datetime import UTC, datetime

import pandas as pd
import pytest

import finloom

DEAL = "Marlow Corp has acquired Quill Inc."


def known(view):
    return [f"{instant:%Y-%m-%d %H:%M}" for instant in view.documents()["known_at"]]


@pytest.mark.parametrize(
    ("market", "published", "options", "instant"),
    [
        ("XNYS", "2021-03-10T09:00:00+01:00", {"tz": "Asia/Tokyo"}, "2021-03-10 08:00"),
        ("XNYS", "2021-03-10", {}, "2021-03-11 04:59"),
        ("XNYS", "2021-03-14", {}, "2021-03-15 03:59"),
        ("XNYS", "2021-03-10 00:00:00", {}, "2021-03-11 04:59"),
        ("XNYS", "2021-03-10 09:00", {}, "2021-03-10 14:00"),
        ("XNYS", "2021-11-07 01:30", {}, "2021-11-07 06:30"),
        ("XNSE", "2021-03-10 09:00", {}, "2021-03-10 09:00"),
        ("XNYS", "2021-03-10 09:00", {"tz": "Asia/Tokyo"}, "2021-03-10 00:00"),
        ("XNYS", "2021-03-10 09:00", {"known_at": "2000-01-01"}, "2021-03-10 14:00"),
    ],
)
def test_when_in_doubt_later(tmp_path, write, market, published, options, instant):
    store = finloom.open(tmp_path / "a.finloom", market=market)
    store.ingest(write("a.jsonl", [{"text": DEAL, "published_at": published}]), **options)
    assert known(store) == [instant]


def test_a_view_holds_its_own_instant_and_says_what_comes_later(store, write, caplog):
    store.ingest(write("a.jsonl", [{"text": DEAL, "published_at": "2021-03-10T15:00:00Z"}]))
    assert len(store.as_of("2021-03-10T15:00:00Z").facts("Marlow")) == 1
    assert store.as_of("2021-03-10T14:59:59Z").facts("Marlow").empty
    assert "1 are known only later" in caplog.text
    assert store.as_of("2021-03-01").as_of("2022-01-01").documents().empty


def test_undated_text_is_known_from_ingestion_until_it_is_corrected(store, write):
    path, before = write("a.txt", DEAL), datetime.now(UTC)
    assert "first ingested" in store.ingest(path).assumptions[0]
    [first] = store.documents()["known_at"]
    store.ingest(path)
    assert before <= first == store.documents()["known_at"].item()
    for day in ("2019-01-10", "2020-01-10"):
        assert "backdated" in store.ingest(path, known_at=f"{day}T12:00Z").assumptions[0]
        assert known(store) == [f"{day} 12:00"]


def test_a_zone_given_later_corrects_the_same_row(store, write):
    path = write("a.jsonl", [{"text": DEAL, "published_at": "2021-03-10 09:00"}])
    store.ingest(path)
    store.ingest(path, tz="UTC")
    assert known(store) == ["2021-03-10 09:00"]


def test_a_period_is_resolved_for_each_sighting(store, write):
    text = "Marlow Corp's revenue rose 5% last year."
    store.ingest(write("a.jsonl", [{"text": text, "published_at": day} for day in ("2020-02-03", "2021-02-03")]))
    assert [day.year for day in store.facts()["period_to"]] == [2019, 2020]


def test_a_bar_is_known_at_its_close(store, write):
    store.ingest(write("A.csv", "date,close\n2020-11-25,10\n2020-11-27,11\n"))
    assert [len(store.as_of(f"2020-11-27 {time}").prices()) for time in ("12:59", "13:00")] == [1, 2]


def test_a_statement_is_known_when_published_and_a_restatement_leaves_it(store, write):
    store.ingest(write("A.csv", "period_end,published_at,revenue\n2020-12-31,,5\n2020-12-31,2021-06-01,6\n"))
    values = [
        list(store.as_of(day).sql("FROM fundamentals")["value"]) for day in ("2021-03-30", "2021-03-31", "2021-06-01")
    ]
    assert values == [[], [5], [5, 6]]


def test_prices_downloaded_again_after_a_split_make_no_crash(store, write):
    store.ingest(write("old/A.csv", "date,close\n2021-03-15,100\n2021-03-16,102\n"))
    store.ingest(write("new/A.csv", "date,close\n2021-03-16,51\n2021-03-17,51.51\n"))
    store.ingest(write("newer/A.csv", "date,close\n2021-03-18,25\n"))
    assert list(store.prices("A")["return"]) == pytest.approx([float("nan"), 0.02, 0.01, float("nan")], nan_ok=True)


@pytest.mark.parametrize("table", ["facts", "documents", "mentions", "entities", "aliases", "prices", "fundamentals"])
def test_no_table_shows_a_later_row(demo_store, table):
    cut = pd.Timestamp("2022-03-01T15:00Z")
    assert demo_store.as_of(cut).sql(f"FROM {table}")["known_at"].max() <= cut
    assert demo_store.sql(f"FROM {table}").shape[0] >= demo_store.as_of(cut).sql(f"FROM {table}").shape[0] > 0


def test_quarters_follow_a_fiscal_year_that_a_list_gives_and_are_edges_too(store, write):
    store.ingest(
        write("a.jsonl", [{"text": "Marlow Corp's first quarter revenue rose 5%.", "published_at": "2021-01-27"}])
    )
    assert store.facts()["period_to"].isna().all()
    store.ingest(write("list.csv", "ticker,name,fiscal_year_end\nMRLW,Marlow Corp,0926\n"))
    edges = store.edges(periods=True)
    assert list(zip(edges["relation"], edges["object_id"], strict=True)) == [
        ("increases", "concept:revenue"),
        ("increases:revenue", "period:2020-10-01/2020-12-31"),
    ]


def test_a_row_that_two_lists_share_is_dated_with_each(store, write):
    store.ingest(write("old.csv", "ticker,sector\nA,Tech\nB,Tech\n"), known_at="2018-01-01")
    store.ingest(write("new.csv", "ticker,sector\nA,Tech\nB,Media\n"), known_at="2021-01-01")
    assert list(store.as_of("2019-01-01").companies()["ticker"]) == ["A", "B"]
