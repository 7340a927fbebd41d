from pathlib import Path

import pytest

import finloom

INSURANCE = Path(__file__).parents[2] / "docs" / "examples" / "insurance.toml"


def triples(text, **options):
    facts = finloom.read(text, **options)["facts"]
    return {(f["subject"]["name"], f["relation"], f["object"]["name"], f["status"]) for f in facts}


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("Marlow Corp reinsured Quill Inc last year.", ("Marlow Corp", "reinsures", "Quill Inc", "actual")),
        ("Quill Inc is insured by Marlow Corp.", ("Marlow Corp", "insures", "Quill Inc", "actual")),
        ("Marlow Corp does not insure Quill Inc.", ("Marlow Corp", "insures", "Quill Inc", "denied")),
        ("Marlow Corp provides insurance for Quill Inc.", ("Marlow Corp", "insures", "Quill Inc", "actual")),
        ("Marlow Corp's GWP rose 9%.", ("Marlow Corp", "increases", "written_premiums", "actual")),
        ("Marlow Corp's combined ratio fell to 91%.", ("Marlow Corp", "decreases", "combined_ratio", "actual")),
        ("Marlow Corp offers cyber cover.", ("Marlow Corp", "produces", "cyber insurance", "actual")),
    ],
)
def test_a_users_file_adds_to_the_ontology_with_no_training(text, fact):
    assert fact in triples(text, ontology=INSURANCE) - triples(text)


@pytest.mark.parametrize("text", ["Marlow Corp met Quill Inc.", "Marlow Corp insures ships and has met Quill Inc."])
def test_other_words_between_two_names_add_nothing(text):
    assert triples(text, ontology=INSURANCE) == triples(text)


def test_units_sold_are_not_revenue():
    assert triples("Marlow Corp's same-store sales rose 2%.") == {
        ("Marlow Corp", "increases", "comparable_sales", "actual")
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[relations", "line 1"),
        ("[things]", "not one of the sections"),
        ('[relations]\nbans = { subject = ["organization"], object = ["product"] }', r"under \[relations.SCENARIO\]"),
        ('[relations.law]\nbans = { subject = ["state"], object = ["product"] }', "list of: organization"),
        ('[concepts]\nmine = ["revenue"]', "must be a new id"),
        ('[wording]\nbans = ["forbids"]', "neither a relation nor a concept"),
        ('[products]\ntea = "chai"', "must be a list"),
    ],
)
def test_a_bad_ontology_file_is_named_with_its_cause(write, content, cause):
    with pytest.raises(finloom.InputError, match=rf"mine\.toml: .*({cause}|end of document)"):
        finloom.read("Text.", ontology=write("mine.toml", content))


def test_a_hugging_face_model_replaces_the_names():
    pytest.importorskip("transformers", reason="needs the extra `neural`")
    from transformers import pipeline

    text, name = "Siemens has acquired Alstom, said Angela Merkel in Berlin. Then $NFLX fell.", "dslim/bert-base-NER"
    reading = finloom.read(text, entity_model=name)
    tag = pipeline("token-classification", model=name, aggregation_strategy="first")
    theirs = [
        found["word"]
        for part in text.replace(". ", ".|").split("|")
        for found in tag(part)
        if found["entity_group"] != "MISC"
    ]
    assert [text[m["start"] : m["end"]] for m in reading["mentions"]] == theirs
    assert reading["mentions"] != finloom.read(text)["mentions"]
    assert ("Siemens", "acquires", "Alstom", "actual") in triples(text, entity_model=name)


def test_a_phrase_that_shares_only_its_frame_is_not_the_users_relation():
    text = "Pemberlow Foods will provide pastries to every Yarlowick Coffee cafe."
    assert "reinsures" not in {fact[1] for fact in triples(text, ontology=INSURANCE)}
