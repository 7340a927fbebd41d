import shutil
from dataclasses import replace

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import finloom
from finloom.graph import archive
from finloom.store.mirror import Mirror, pinned
from finloom.store.replica import Replica

DEAL = "Marlow Corp has acquired Quill Inc for $2 billion."
# Marlow has no ticker, then AAA, then a tied vote, then BBB. Tamber is AAA too, for a while.
TEXTS = {
    "2020-01-06T10:00Z": DEAL,
    "2020-01-07T10:00Z": f"{DEAL} The shares were halted.",
    "2020-01-08T10:00Z": "Tamber Inc has acquired Quill Inc.",
    "2020-01-09T10:00Z": "RT @wire: Tamber Inc has acquired Quill Inc today",
    "2020-01-10T10:00Z": "RT @news: Marlow Corp has acquired Quill Inc",
    "2020-02-03T10:00Z": "Marlow Corp (NYSE: AAA) said that revenue rose 5% last quarter.",
    "2020-02-10T10:00Z": "Tamber Inc (NYSE: AAA) supplies Oskin Corp.",
    "2020-03-02T10:00Z": "Marlow Corp (NYSE: BBB) competes with Oskin Corp.",
    "2020-03-04T10:00Z": f"{DEAL} It was all in cash.",
    "2020-03-05T10:00Z": "Oskin Corp competes with Marlow Corp (NYSE: BBB).",
    "2020-04-06T10:00Z": "Quillix Inc supplies Oskin Corp.",
}
DATES = ["2020-01-07T09:59Z", "2020-01-31", "2020-02-03T10:00Z", "2020-02-28", "2020-03-04", "2020-04-30", "2021-01-01"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store = finloom.open(tmp_path_factory.mktemp("replica") / "market.finloom")
    store.ingest(
        pd.DataFrame({"published_at": TEXTS.keys(), "text": TEXTS.values()}),
        pd.DataFrame(
            [("OSK", "Oskin Corp", "2019-01-01", "2020-02-29"), ("OSKN", "Oskin Corp", "2020-03-01", None)],
            columns=["ticker", "name", "valid_from", "valid_to"],
        ),
        pd.DataFrame([{"subject": "BBB", "relation": "owns", "object": "Quill", "published_at": "2020-01-02"}]),
        pd.DataFrame({"ticker": "AAA", "date": ["2020-01-30", "2020-01-31", "2020-02-03"], "close": [10, 11, 12]}),
        pd.DataFrame({"index": ["Top"], "ticker": "OSK", "start_date": "2020-01-02", "end_date": "2020-02-20"}),
    )
    store.merge("Quillix", "organization:quill")
    store.ingest(pd.DataFrame([{"published_at": "2020-05-04", "text": "Quill Inc (NYSE: QLL) supplies Oskin Corp."}]))
    return store


@pytest.fixture(scope="module")
def prepared(original):
    replica = Replica(original.database)
    replica.prepare()
    return replace(original, source=lambda: replica)


@pytest.mark.parametrize("day", DATES)
def test_a_replica_answers_as_the_store_does(original, prepared, day):
    one, other = original.as_of(day), prepared.as_of(day)
    assert_frame_equal(every := one.facts(), other.facts())
    for entity in {*every["subject_id"], *every["object_id"]}:
        about = every[(every["subject_id"] == entity) | (every["object_id"] == entity)]
        assert other.facts(entity).to_csv(index=False) == about.to_csv(index=False)
    for call, words in [("claims", "Marlow"), ("documents", "AAA"), ("search", "q"), ("prices", "AAA")]:
        assert_frame_equal(getattr(one, call)(words), getattr(other, call)(words))
    assert one.entity("Marlow") == other.entity("Marlow")


@pytest.mark.parametrize("day", DATES[::2])
def test_a_replica_counts_as_the_store_does(original, prepared, day):
    assert original.as_of(day).info() == prepared.as_of(day).info()


def test_an_archive_gives_the_network_of_each_date(original, tmp_path, monkeypatch):
    store = finloom.open(shutil.copy(original.database.path, tmp_path))
    (replica := Replica(store.database)).prepare()
    every = archive.Archive(quick := pinned(store, replica))

    def compare(day):
        one, other = store.as_of(day).network(), finloom.Network(quick.as_of(day), read=every.read)
        for call in ("nodes", "edges", "ended"):
            assert_frame_equal(getattr(one, call)(), getattr(other, call)())
        assert_frame_equal(one.neighbours("Quill Inc"), other.neighbours("Quill Inc"))

    compare(DATES[1])  # the ready-made fact linked otherwise then, so the archive lacks it
    store.reject(store.facts(relation="owns")["fact_id"].item())
    assert replica.catch_up()
    monkeypatch.delattr(archive, "read_facts")
    for day in DATES:
        compare(day)


def test_no_answer_uses_a_later_alias(prepared):
    def first_buyer(day):
        return prepared.as_of(day).facts("Marlow", relation="acquires")["subject_id"][0]

    unlinked = "organization:marlow"
    assert list(map(first_buyer, DATES[1:6])) == [unlinked, "ticker:AAA", "ticker:AAA", unlinked, "ticker:BBB"]
    assert prepared.as_of(DATES[1]).search("marl")["ticker"].isna().all()
    assert prepared.entity(unlinked)["entity"] == "ticker:BBB"


def test_a_later_alias_can_make_a_retweet_a_copy(prepared):
    def sources(day):
        return list(prepared.as_of(day).claims("Quill", relation="acquires")["sources"])

    assert (sources("2020-01-31"), sources("2020-02-28")) == ([1, 1], [2])


def test_a_mirror_is_never_behind(original, tmp_path, write):
    store = finloom.open(shutil.copy(original.database.path, tmp_path))
    mirror = Mirror(store.database)
    mirror.settled.wait()
    quick, first = replace(store, source=mirror.source), mirror.current()
    store.reject(fact_id := store.facts("QLL")["fact_id"][0])
    assert fact_id not in set(quick.facts("QLL")["fact_id"])
    assert mirror.current() is first and first.is_prepared
    store.link("Marlow", "ZZZ")
    assert len(quick.facts("ZZZ"))
    mirror.copied()
    store.ingest(path := write("a.jsonl", [{"text": "Brill Corp supplies Oskin Corp.", "date": "2020-01-06"}]))
    assert len(quick.facts("Brill")) == 1
    mirror.copied()
    store.forget(path)
    assert quick.facts("Brill").empty
    mirror.close()
