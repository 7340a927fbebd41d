import subprocess
import sys

import duckdb
import pyarrow as pa
import pytest

import finloom
from finloom.api.demo import FIRST_DAY, SAMPLE
from finloom.ingest import pool
from finloom.reader.reader import read_texts
from finloom.schema.inputs import Document, Table
from finloom.store.writer import Batch, Writer
from tests.stores import assert_same


def test_order_repeats_batches_and_workers_change_nothing(store, demo_store, monkeypatch):
    monkeypatch.setattr(pool, "TASK", 2000)
    monkeypatch.setattr("finloom.ingest.stream.TASK", 2000)
    for path in sorted(SAMPLE.glob("[a-z]*.*"), reverse=True):
        store.ingest(path, known_at=FIRST_DAY, workers=2)
    again = store.ingest(SAMPLE, known_at=FIRST_DAY)
    assert not any(again.added.values())
    assert_same(store, demo_store)


def test_a_text_is_read_once_and_each_sighting_keeps_its_time_and_ticker(store, write):
    text, days = "Marlow Corp has acquired Quill Inc.", {"AAA": "2020-01-06", "BBB": "2020-01-06", "CCC": "2020-02-03"}
    added = store.ingest(write("a.jsonl", [{"text": text, "ticker": t, "date": day} for t, day in days.items()])).added
    assert (added["texts"], added["sightings"]) == (1, 3)
    assert list(store.documents()["tickers"]) == [["AAA", "BBB"], ["CCC"]]
    assert store.as_of("2020-01-31").documents("CCC").empty


def test_a_batch_is_committed_whole_or_not_at_all(store):
    document = Document("Marlow Corp has acquired Quill Inc.", "test")
    readings = {document.text_id: (document.text, read_texts([document.text])[0])}
    writer = Writer(store.database, reader="test")
    with pytest.raises(ValueError, match="no_such_column"):
        writer.commit(Batch([("a", document)], [("b", Table("prices", pa.table({"no_such_column": [1]})))], readings))
    assert writer.unread([document.text_id]) == {document.text_id}
    assert not any(store.info()["counts"].values())


def test_two_ingests_at_once_both_succeed(tmp_path, demo_store):
    command = [sys.executable, "-m", "finloom", "ingest", SAMPLE, "--known-at", FIRST_DAY]
    running = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in running] == [0, 0]
    assert_same(finloom.open(tmp_path / "market.finloom"), demo_store)


def test_a_store_from_a_newer_version_is_refused_and_left_alone(store):
    path = store.database.path
    with duckdb.connect(path) as connection:
        connection.execute("UPDATE meta SET format_version = 99")
    before = path.read_bytes()
    with pytest.raises(finloom.StoreError, match=r"market\.finloom: a newer Finloom .*format 99"):
        finloom.open(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["notes.finloom", "prices.csv"])
def test_another_file_is_not_taken_for_a_store(write, name):
    path = write(name, "date,close\n")
    with pytest.raises(finloom.StoreError, match=name):
        finloom.open(path)
    assert path.read_text() == "date,close\n"


def test_a_stores_market_is_fixed(store):
    with pytest.raises(finloom.StoreError, match="its market is XNYS"):
        finloom.open(store.database.path, market="XLON")
