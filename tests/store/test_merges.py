import pytest

import finloom

TEXTS = {
    "2020-01-06": "Quillix Inc supplies Marlow Corp.",
    "2020-01-07": "Quill Inc competes with Tamber Inc.",
    "2020-01-08": "Marlow Corp (NYSE: AAA) appointed Jane Doe as chief executive.",
    "2020-01-09": "Tamber Inc appointed Jane Q. Smith as chief executive.",
    "2020-06-01": "Tamber Inc (NYSE: TMB) has offices in France.",
}


@pytest.fixture
def news(store, write):
    store.ingest(write("a.jsonl", [{"text": text, "date": day} for day, text in TEXTS.items()]))
    return store


def test_merges_chain_apply_at_every_date_and_can_be_undone(news):
    before, early = news.facts(), news.as_of("2020-02-01")
    assert news.merge("Quillix", "Quill") == {"entity": "organization:quillix", "into": "organization:quill"}
    assert list(early.facts("Quill")["relation"]) == ["supplies", "competes_with"]
    news.merge("Quill", "TMB")
    assert list(news.facts("TMB", relation="supplies")["subject"]) == ["Quillix Inc"]
    assert news.facts(relation="competes_with").empty
    news.merge("Quill", undo=True)
    news.merge("Quillix Inc", undo=True)
    assert news.facts().equals(before) and news.corrections().empty


def test_a_merged_name_follows_the_other_to_its_ticker(news, write):
    news.merge("Quillix", "Quill")
    news.ingest(write("b.jsonl", [{"text": "Quill Inc (NYSE: QLL) rose.", "date": "2020-09-01"}]))
    assert len(news.facts("QLL", relation="supplies")) == 1
    assert news.as_of("2020-08-01").facts("QLL").empty


def test_people_merge_but_not_with_companies_and_companies_with_tickers_do_not(news, run):
    assert "is now part of person:jane doe" in run("merge", "Jane Q. Smith", "Jane Doe").stderr
    assert len(news.facts("Jane Doe", relation="appoints")) == 2
    for one, other, words in [
        ("Jane Doe", "Quill", "cannot be merged"),
        ("AAA", "Quill", "Merge the other into it"),
        ("Jane Q. Smith", "Jane Doe", "one entity already"),
        ("Nobody", "Quill", "Nothing in the store"),
    ]:
        with pytest.raises(finloom.InputError, match=words):
            news.merge(one, other)
