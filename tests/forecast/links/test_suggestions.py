import json

import pandas as pd
import pytest

import finloom
from finloom.schema.errors import InputError, NotEnoughData, UsageError

FACTS = """
Acme,supplies,Bolt,2021-01-04,actual
Acme,supplies,Crane,2021-01-04,actual
Dyna,supplies,Bolt,2021-01-12,actual
Dyna,supplies,Crane,2021-01-12,actual
Dyna,supplies,Edge,2021-01-13,actual
Dyna,operates_in,France,2021-01-13,actual
Acme,supplies,Flint,2021-01-19,actual
Acme,supplies,Flint,2021-01-26,denied
Acme,acquires,Grove,2021-01-26,rumoured
Grove,collaborates_with,Acme,2021-01-27,actual
Dyna,acquires,Grove,2021-01-27,planned
Ann Lee,works_for,Acme,2021-01-27,actual
Hale,supplies,Bolt,2021-02-03,actual
Dyna,collaborates_with,Reuters,2021-01-27,actual
Dyna,acquires,Iris,2021-01-27,actual
"""


@pytest.fixture(scope="module")
def chain(build):
    rows = [line.split(",") for line in FACTS.strip().splitlines()]
    facts = pd.DataFrame(rows, columns=["subject", "relation", "object", "published_at", "status"])
    return build(facts=facts.assign(evidence=[f"Sentence {number}." for number in range(len(facts))]))


def links_of(frame):
    return {(row.subject, row.relation, row.object): row for row in frame.itertuples()}


def test_a_peers_customer_is_suggested_with_its_path_and_sentences(chain):
    first = chain.forecast("links", "acme", relation="supplies", unstated=True).query("subject == 'Acme'").iloc[0]
    found = links_of(chain.forecast("links", "acme", relation="supplies"))
    edge = found["Acme", "supplies", "Edge"]
    assert first["link"] == edge.link == "unstated" and found["Acme", "supplies", "Bolt"].link == "repeated"
    assert edge.path == "Acme supplies Crane; Dyna supplies Crane; Dyna supplies Edge"
    assert edge.evidence.endswith("Sentence 3. (facts.csv, 2021-01-12) | Sentence 4. (facts.csv, 2021-01-13)")


def test_suppliers_are_sought_too_and_a_newcomer_gets_an_answer(chain):
    found = links_of(chain.forecast("links", "Crane", "Hale", top=10))
    assert found["Hale", "supplies", "Crane"].link == "unstated"
    assert found["Dyna", "supplies", "Crane"].link == "repeated"
    assert not {"France", "Ann Lee", "Reuters"} & {name for link in found for name in link}
    assert ("Crane", "supplies", "Edge") in found and ("Crane", "supplies", "Dyna") not in found
    assert ("Hale", "acquires", "Edge") in found and ("Hale", "acquires", "Iris") not in found


def test_what_was_denied_or_only_rumoured_is_left_out_unless_asked_for(chain):
    found = links_of(chain.forecast("links", "Acme", top=10))
    assert not {("Acme", "supplies", "Flint"), ("Acme", "acquires", "Grove")} & set(found)
    assert found["Acme", "collaborates_with", "Grove"].link == "repeated"
    assert not any(f"Sentence {number}." in row.evidence for row in found.values() for number in (6, 7, 8))
    assert ("Acme", "supplies", "Flint") in links_of(chain.forecast("links", "Acme", as_of="2021-01-25"))
    rumours = chain.forecast("links", "Acme", include="rumoured", relation="acquires (rumoured)")
    assert links_of(rumours)["Acme", "acquires (rumoured)", "Grove"].link == "repeated"


def test_a_forecast_equals_the_evaluation_at_its_origin(traded):
    tested = finloom.evaluate(traded, "links", test_from="2021-05-16", relation="Lends_To").predictions
    live = traded.forecast(
        "links", *tested["subject"][:8], as_of="2021-05-09", relation="Lends_To", top=200, reasons=False
    )
    both = tested.merge(live, on=["origin", "subject", "relation", "object"])
    assert len(both) >= 4 and both["rank_x"].equals(both["rank_y"])
    assert live.attrs["saved"] and live.groupby("subject")["score"].sum().between(0.5, 1).all()


@pytest.mark.parametrize(
    ("about", "options", "error", "words"),
    [
        ("Acmee", {}, InputError, "Nearest: Acme"),
        ("Hale", {"as_of": "2021-01-31"}, NotEnoughData, "No link of 'Hale' is known by then"),
        ("France", {"relation": "supplies"}, UsageError, "of the type place"),
        ("Acme", {"include": "gossip"}, UsageError, "Choose from: concepts"),
        ("Acme", {"as_of": "2020-01-01"}, NotEnoughData, "no link between entities"),
    ],
)
def test_a_question_with_no_answer_says_why(chain, about, options, error, words):
    with pytest.raises(error, match=words):
        chain.forecast("links", about, **options)


def test_the_command_suggests_links_from_news_and_concepts_only_on_request(demo_store, run):
    found = run("forecast", "links", "--store", demo_store.database.path, "--format", "json").stdout
    rows = pd.DataFrame(json.loads(found))
    texts = " ".join(demo_store.documents()["text"])
    assert {"repeated", "unstated"} <= set(rows["link"]) and "increases" not in " ".join(rows["path"])
    assert all(
        said.rsplit(" (", 1)[0] in texts for row in rows["evidence"] for said in row.split(" | ") if "list" not in said
    )
    assert "revenue" in set(demo_store.forecast("links", relation="increases", model="recency")["object"])


def test_a_name_that_got_its_ticker_late_is_one_entity_in_the_list(build):
    news = {
        "2021-01-04": "Marlow Corp supplies parts to Quill Corp.",
        "2021-01-12": "Verlane Corp supplies parts to Quill Corp.",
        "2021-01-20": "Tamber Corp supplies parts to Quill Corp (NYSE: QUIL).",
    }
    store = build(news=pd.DataFrame({"date": list(news), "text": list(news.values())}))
    assert store.facts(relation="supplies")["object_id"].tolist() == ["ticker:QUIL"] * 3
    found = store.forecast("links", "Marlow", relation="supplies")
    assert found[found["object"].str.startswith("Quill")]["link"].tolist() == ["repeated"]


def test_a_deal_that_was_called_off_is_no_reason_for_another_link(build):
    facts = pd.DataFrame(
        {"subject": "Acme", "relation": "supplies", "object": "Bolt", "status": ["planned", "planned", "denied"]}
    )
    store = build(facts=facts.assign(published_at=["2021-01-04", "2021-01-12", "2021-01-20"]))
    assert store.forecast("links", "Bolt", as_of="2021-01-19")["path"].str.contains("Acme supplies").all()
    assert store.forecast("links", "Bolt")["path"].tolist() == ["No path"]


def test_a_graph_with_no_dates_still_gets_suggestions(build):
    store = build(facts=pd.DataFrame({"subject": list("AABBBC"), "relation": "Sells_To", "object": list("xyxyzw")}))
    found = store.forecast("links", "A", unstated=True)
    assert found["object"][0] == "z" and "scores are rough" in found.attrs["notes"][-1]


@pytest.mark.parametrize(
    ("about", "options", "message"),
    [
        ((), {"as_of": "2020-01-01"}, "by then. Facts that are known only later: 15"),
        (("Hale",), {"as_of": "2021-01-20"}, "by then. Facts that are known only later: 1"),
        ((), {"relation": "owns"}, "No fact of owns counts by then"),
        ((), {"relation": "acquires", "as_of": "2021-01-26"}, "need --include"),
    ],
)
def test_what_is_missing_only_at_the_date_is_told_from_a_mistake(chain, about, options, message):
    with pytest.raises(NotEnoughData, match=message):
        chain.forecast("links", *about, **options)
