import json

import pandas as pd
import pytest

import finloom


def said(answer):
    return (answer["subject"] + " " + answer["relation"] + " " + answer["object"]).tolist()


def test_related_gives_each_edge_with_its_proof(network):
    [edge] = network.related("mill", "ORN").to_dict("records")
    assert (edge["relation"], edge["sources"], edge["source"]) == ("supplies", 2, "paper")
    assert (edge["first_seen"].day, edge["known_at"].day, edge["evidence"][:15]) == (2, 3, "3 Mill supplies")
    found = network.related("Vega", "Orion")
    assert dict(zip(found["relation"], found["status"], strict=True)) == {
        "collaborates_with": "actual",
        "acquires": "planned",
    }


def test_related_falls_back_on_paths_and_shows_no_dead_deal(network, caplog):
    assert said(network.related("Mine", "Quarry"))[:2] == ["Mine supplies Mill", "Quarry supplies Mill"]
    assert said(network.related("Mill", "Quarry")) == ["Quarry supplies Mill"]
    assert network.related("Orion", "Lyra").empty
    assert "rumoured, denied or ended: 1." in caplog.text


def test_the_other_four_questions(network):
    assert sorted(network.makers("cars")["entity"]) == ["Orion", "Vega"]
    assert network.makers("car")["entity"].tolist() == ["Vega", "Orion"]
    assert network.makers("Battery")["entity"].tolist() == ["Vega"]
    assert network.buyers("car")["entity"].tolist() == ["Fleetco"]
    assert sorted(network.buyers("Chipco")["entity"]) == ["Orion", "Vega"]
    assert sorted(network.operators("Ohio")["entity"]) == ["Lyra", "Orion"]
    associates = network.associates("ORN")["entity"].tolist()
    assert (associates[0], sorted(associates[1:])) == ("Bo Ray", ["Chipco", "Mill", "Shop", "Vega"])


def test_plans_are_used_only_if_asked_for(market, network, caplog):
    assert network.makers("flying car").empty
    assert "only planned: 1" in caplog.text
    assert market.network(planned=True).makers("flying car")["status"].tolist() == ["planned"]
    assert said(market.network(planned=True, relations=["owns"]).edges()) == ["Shop acquires Kiosk"]


@pytest.mark.parametrize(("kind", "hub"), [("place", "Ohio"), ("broker", "Goldbank"), ("outlet", "Reuters")])
def test_hubs_are_passed_only_if_asked_for(market, network, kind, hub):
    assert network.paths("Orion", "Lyra").empty
    assert hub in " ".join(said(market.network(through=[kind]).paths("Orion", "Lyra", count=1)))
    assert len(network.paths(hub, "Lyra"))


def test_paths_are_shortest_first(network):
    found = network.paths("Quarry", "Shop")
    assert found.groupby("path").size().tolist() == [3, 3]
    # Mine has fewer edges than Orion.
    assert said(found)[:3] == ["Quarry supplies Mill", "Mine supplies Mill", "Shop supplies Mine"]
    assert network.paths("Quarry", "Shop", hops=2).empty


def test_neighbours_show_hubs_but_do_not_cross_them(network):
    found = network.neighbours("Orion").groupby("hop")["entity"].agg(set)
    assert found[1] == {"Mill", "Chipco", "Shop", "Vega", "Bo Ray", "Electric Cars", "Ohio", "Goldbank"}
    assert found[2] == {"Mine", "Quarry", "Kiosk", "Fleetco", "car", "batteries"}


def test_exposure_follows_the_chain_each_way(network):
    found = network.exposure("Orion", hops=2)
    assert sorted(found[["side", "tier", "entity", "share"]].itertuples(index=False, name=None)) == [
        *(("customer", 1, "Shop", 1), ("customer", 2, "Mine", 1)),
        *(("supplier", 1, "Chipco", 0.5), ("supplier", 1, "Mill", 0.5)),
        *(("supplier", 2, "Mine", 0.25), ("supplier", 2, "Quarry", 0.25)),
    ]


def test_changes_give_the_fact_that_brought_each(network):
    found = network.changes("2020-03-08")
    assert sorted(zip(found["change"], said(found), found["because"], found["changed_at"].dt.day, strict=True)) == [
        ("began", "Orion appoints Bo Ray", "", 9),
        ("called off", "Mill acquires Quarry", "denied", 8),
        ("completed", "Shop acquires Kiosk", "", 8),
        ("ended", "Ann Lee works_for Orion", "parts_with", 9),
    ]
    assert network.changes("2020-03-08", "Ann Lee")["evidence"].str.startswith("9 Orion parts").tolist() == [True]


def test_later_facts_change_no_answer(market, store_of):
    facts = market.as_of("2020-03-05").facts().rename(columns={"known_at": "published_at"})
    columns = ["subject", "relation", "object", "status", "evidence", "source", "subject_ticker", "object_ticker"]
    cut = store_of(facts[[*columns, "published_at"]].iloc[::-1])
    whole, part = (view.as_of("2020-03-05").network(planned=True) for view in (market, cut))
    for ask in (finloom.Network.central, finloom.Network.communities, finloom.Network.nodes):
        pd.testing.assert_frame_equal(ask(whole), ask(part))
    assert sorted(said(whole.edges())) == sorted(said(part.edges()))
    assert "Ann Lee" in whole.associates("Orion")["entity"].tolist()


def test_an_empty_network_answers_with_nothing_and_says_why(market, caplog):
    early = market.as_of("2020-01-01").network()
    answers = [early.neighbours("Mine"), early.related("Mine", "Mill"), early.similar("Mine"), early.exposure("Mine")]
    answers += [early.makers("car"), early.central("betweenness"), early.communities(), early.changes("2019-01-01")]
    assert all(answer.empty and len(answer.columns) for answer in [*answers, early.guess_types(), early.edges()])
    assert "Facts about 'Mine' that are known only later: 2." in caplog.text


@pytest.mark.parametrize("words", ["$orn", "ORION INC.", "ticker:ORN", "the Orion Company"])
def test_an_entity_has_many_spellings(network, words):
    assert said(network.exposure(words)) == said(network.exposure("Orion"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("Chipko", "Nearest: Chipco"),
        ("Delta", "could be: Delta Air .*; Delta Apparel"),
        ("Jordan", r"could be: Jordan \(person:jordan\); Jordan \(place:jordan\)"),
        (" ", "empty"),
    ],
)
def test_an_unknown_or_ambiguous_entity_gets_names(network, words, message):
    with pytest.raises(finloom.InputError, match=message):
        network.neighbours(words)


def test_a_question_settles_the_type(network, caplog):
    assert network.operators("Jordan")["entity"].tolist() == ["Fleetco"]
    assert "not Jordan (person:jordan)" in caplog.text
    assert network.neighbours("societe generale").empty


def test_bad_options_are_refused(market, network):
    for ask, message in [
        (lambda: market.network(through="city"), "Choose from: concept, place"),
        (lambda: market.network(relations=["buys"]), "Unknown relation"),
        (lambda: network.neighbours("Mine", hops=0), "from 1 to 8"),
        (lambda: network.paths("ORN", "Orion"), "one entity"),
        (lambda: network.central("fame"), "pagerank"),
    ]:
        with pytest.raises(finloom.UsageError, match=message):
            ask()


def test_the_command(market, store_of, run):
    store = ("--store", market.database.path)
    rows = json.loads(run("network", "associates", "ORN", "--as-of", "2020-03-05", "--format", "json", *store).stdout)
    assert (rows[0]["entity"], rows[0]["known_at"]) == ("Ann Lee", "2020-03-01T15:00:00Z")
    assert "Orion (planned) acquires Vega" in run("network", "related", "Orion", "Vega", *store).stdout
    assert "called off" in run("network", "changes", "--since", "2020-03-08", *store).stdout
    assert "Orion" in run("network", "communities", *store).stdout
    abroad = store_of("1 Tara produces small_cars; 1 Tara produces battery; 1 Indus produces steel")
    found = run("network", "similar", "Vega", "--among", abroad.database.path, "--format", "csv", *store).stdout
    assert [line.split(",")[0] for line in found.splitlines()] == ["entity", "Tara", "Indus"]
    assert "Nearest: Chipco" in run("network", "exposure", "Chipko", *store, status=1).stderr
    assert "--since" in run("network", "changes", *store, status=2).stderr


def test_a_ticker_means_its_holder_of_the_day(store, write):
    listed = "ticker,name,valid_from,valid_to\nXY,Oldco,2000-01-01,2010-12-31\nXY,Newco,2015-01-01,\n"
    facts = "subject,relation,object,published_at\nOldco,supplies,Ash,2005-01-01\nNewco,supplies,Elm,2016-01-01\n"
    store.ingest(write("list.csv", listed), write("facts.csv", facts))
    customers = [store.as_of(day).network().exposure("XY")["entity"].tolist() for day in ("2009-01-01", "2020-01-01")]
    assert customers == [["Ash"], ["Elm"]]


def test_an_empty_answer_says_what_was_left_out(market, network, caplog):
    assert market.network(since="2020-04-01").changes("2020-04-01").empty and "--since" not in caplog.text
    assert market.network(since="2020-03-08").buyers("Mill").empty and "--since leaves out" in caplog.text
    assert market.network(relations=["owns"]).buyers("Mill").empty and "relations were used: owns." in caplog.text
    assert network.neighbours("Ann Lee").empty
    assert "Facts about 'Ann Lee' that are rumoured, denied or ended: 1." in caplog.text


def test_buying_some_shares_is_not_shown_as_a_takeover(store_of, run):
    store = store_of("1 Fund acquires Orion evidence=8,075_Shares_in_Orion_Acquired_by_Fund; 1 Vega acquires Lyra")
    assert store.network().edges().set_index("subject")["partial"].to_dict() == {"Fund": True, "Vega": False}
    shown = run("network", "changes", "--since", "2020-01-01", "--store", store.database.name).stdout
    assert "(in part)" in shown and shown.count("(in") == 1
