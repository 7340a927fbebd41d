import json
import random

import pytest

import finloom
from finloom.api.demo import SAMPLE
from finloom.reader.labels import CONCEPTS, RELATIONS
from finloom.reader.reader import Reader, read_texts
from finloom.reader.version import SHIPPED
from finloom.schema.ontology import ontology

STORIES = [json.loads(line)["text"] for line in (SAMPLE / "news.jsonl").read_text(encoding="utf-8").splitlines()]


def triples(text):
    facts = finloom.read(text)["facts"]
    return {(f["subject"] and f["subject"]["name"], f["relation"], f["object"]["name"], f["status"]) for f in facts}


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("Marlow Corp agreed to buy Quill Inc for $4 billion.", ("Marlow Corp", "acquires", "Quill Inc", "planned")),
        ("Quill Inc was acquired by Marlow Corp in 2015.", ("Marlow Corp", "acquires", "Quill Inc", "actual")),
        ("Marlow Corp denied that it will acquire Quill Inc.", ("Marlow Corp", "acquires", "Quill Inc", "denied")),
        ("Marlow Corp supplies batteries to Quill Inc.", ("Marlow Corp", "supplies", "Quill Inc", "actual")),
        ("Marlow Corp is based in Denver.", ("Marlow Corp", "operates_in", "Denver", "actual")),
        (
            "Ana Ruiz, president of Marlow Corp, declined to comment.",
            ("Ana Ruiz", "works_for", "Marlow Corp", "actual"),
        ),
        ("Marlow Corp said net sales fell 4%.", ("Marlow Corp", "decreases", "revenue", "actual")),
        ("Revenue fell 3%.", (None, "decreases", "revenue", "actual")),
    ],
)
def test_plain_sentences_give_their_fact(text, fact):
    assert fact in triples(text)


def test_figures_have_roles_and_the_fact_a_period():
    [fact] = finloom.read("Marlow Corp's revenue rose 12% to $56 million in 2019 from $50 million.")["facts"]
    assert [(f["role"], f["value"]) for f in fact["figures"]] == [("change", 12), ("level", 56e6), ("previous", 50e6)]
    assert fact["period"] == {"from": "2019-01-01", "to": "2019-12-31"}


def test_a_loss_is_a_negative_profit():
    [fact] = finloom.read("Marlow Corp reported a net loss of $3 million.")["facts"]
    assert (fact["object"]["name"], fact["figures"][0]["value"]) == ("net_income", -3e6)


def test_references_and_short_names_mean_the_full_name():
    text = "Marlow Tools Corp <MTC> met. The company has acquired Quill Inc for cash. Marlow is based in Ohio."
    facts = finloom.read(text)["facts"]
    assert {(f["subject"]["name"], f["subject"]["ticker"]) for f in facts} == {("Marlow Tools Corp", "MTC")}
    assert [text[f["subject"]["start"] : f["subject"]["end"]] for f in facts] == ["The company", "Marlow"]


def test_offsets_survive_links_and_emoji():
    text = "🚀🚀 https://example.com/a Marlow Corp (NYSE: MRLW) has acquired Quill Inc 🎉"
    [fact] = finloom.read(text)["facts"]
    assert [text[fact[end]["start"] : fact[end]["end"]] for end in ("subject", "object")] == [
        "Marlow Corp",
        "Quill Inc",
    ]


@pytest.mark.parametrize("filler", ["The meeting went on. " * 3000, "and so on, " * 3000 + ". ", "x" * 30_000 + ". "])
def test_a_long_document_is_read_to_its_end(filler):
    assert ("Marlow Corp", "acquires", "Quill Inc", "actual") in triples(
        filler + "\n\nMarlow Corp has acquired Quill Inc."
    )


def test_a_table_is_not_read_as_prose():
    assert (
        triples("Results\n\n    Shr 34 cts vs nine cts\n    Net profit 807,000 vs 2,858,000\n    Revs 5.1 mln vs 4 mln")
        == set()
    )


@pytest.mark.parametrize(
    "text", ["Der Umsatz von Siemens ist im Quartal um 5 Prozent gestiegen.", "苹果公司收购了一家初创公司。"]
)
def test_other_languages_are_not_read(text):
    reading = finloom.read(text)
    assert (reading["is_english"], reading["facts"]) == (False, [])


@pytest.mark.parametrize(
    "text", ["", " ", "\0\ufeff\u200b", "İİİ $5 İ", "$A " * 400, "1" * 900, "(" * 600, "a\u0301\u0301 5%"]
)
def test_odd_text_is_read_without_error(text):
    assert finloom.read(text)["text"] == text


def test_a_reading_does_not_depend_on_what_is_read_with_it(monkeypatch):
    shuffled = random.Random(0).sample(STORIES, len(STORIES))
    reader = Reader()
    together = dict(zip(shuffled, reader.read(shuffled), strict=True))
    remembered = [reader.read([story])[0] for story in STORIES]
    monkeypatch.setattr("finloom.reader.reader.REMEMBERED", 0)
    assert [together[story] for story in STORIES] == remembered == [reader.read([story])[0] for story in STORIES]


def test_every_fact_keeps_to_the_ontology_and_its_sentence():
    facts = [fact for reading in read_texts(STORIES) for fact in reading.facts]
    assert len(facts) > 200
    for fact in facts:
        assert ontology().relations[fact.relation].allows(fact.subject.type, fact.object.type)
        assert fact.subject.name != fact.object.name
        assert all(fact.start <= part.start < part.end <= fact.end for part in (fact.object, *fact.figures))


def test_the_shipped_model_matches_the_ontology_and_its_size_limit():
    card = json.loads((SHIPPED / "model.json").read_bytes())
    assert (card["relations"], card["concepts"]) == (list(RELATIONS), list(CONCEPTS))
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 40e6


def test_a_text_can_say_that_two_names_are_one():
    text = "Verlane Systems Inc, formerly known as Marlow Corp, met today. Marlow has acquired Quill Inc."
    assert triples(text) == {("Verlane Systems Inc", "acquires", "Quill Inc", "actual")}
