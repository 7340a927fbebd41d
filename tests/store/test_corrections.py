from pathlib import Path

import pytest

import finloom

INSURANCE = Path(__file__).parents[2] / "docs" / "examples" / "insurance.toml"
TEXTS = ["Marlow Corp (NYSE: AAA) has acquired Quill Inc.", "Marlow Corp reinsures Tamber Inc."]


@pytest.fixture
def news(store, write):
    path = write("a.jsonl", [{"text": text, "published_at": "2020-01-06"} for text in TEXTS])
    store.ingest(path)
    return path


def test_corrections_outlive_ingesting_and_reading_again(store, news):
    store.link("Quill", "qll")
    assert len(store.facts("QLL")) == 1
    [fact_id] = store.facts("QLL")["fact_id"]
    store.reject(fact_id)
    store.ingest(news)
    assert store.reread(ontology=INSURANCE) == 2
    assert store.facts("QLL").empty
    assert list(store.sql("FROM corrections")["kind"]) == ["link", "reject"]
    store.reject(fact_id, undo=True)
    assert list(store.facts("QLL")["fact_id"]) == [fact_id]


def test_a_link_can_be_removed_and_restored(store, news):
    store.link("Marlow Corp", None)
    assert store.facts("AAA").empty
    store.link("Marlow Corp", None, undo=True)
    assert not store.facts("AAA").empty


def test_an_unknown_fact_cannot_be_rejected(store, news):
    with pytest.raises(finloom.InputError, match="No fact has the id"):
        store.reject("abc")


def test_a_new_ontology_is_kept_and_old_texts_are_read_again_once(store, news, write, tmp_path):
    later = write("b.jsonl", [{"text": "Oskin Corp reinsures Tamber Inc.", "published_at": "2020-02-03"}])
    assert "2 texts were read by another reader" in str(store.ingest(later, ontology=INSURANCE))
    assert (store.reread(), store.reread()) == (2, 0)
    assert list(store.facts(relation="reinsures")["subject"]) == ["Marlow Corp", "Oskin Corp"]
    fresh = finloom.open(tmp_path / "fresh.finloom")
    fresh.ingest(later, news, ontology=INSURANCE)
    assert fresh.facts().equals(store.facts()) and fresh.sql("FROM mentions").equals(store.sql("FROM mentions"))


def test_unmapped_predicates_are_listed_but_are_not_facts(store, write):
    texts = [f"{name} Corp settles with Quill Inc" for name in ("Marlow", "Tamber")]
    store.ingest(write("a.jsonl", [{"text": text, "published_at": "2020-01-06"} for text in texts]))
    top = store.unmapped().iloc[0]
    assert (top["predicate"].startswith("settles"), top["texts"], top["evidence"]) == (True, 2, texts[0])
    assert store.as_of("2020-01-01").unmapped().empty
    assert "other" not in set(store.facts()["relation"])
