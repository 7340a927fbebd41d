import re

import pytest

import finloom
from finloom.graph.entities import Entities
from finloom.graph.facts import Facts
from finloom.graph.rules import RULES
from finloom.graph.wordings import Wordings
from finloom.schema.ontology import ontology
from finloom.store.network import network_facts

# What was said, and the edges that hold at the end. Capital letters stand for entities of the case's own.
CASES = {
    "a rumour is no deal": ("1 A acquires B status=rumoured; 1 A supplies B status=forecast", ""),
    "a denial is no deal": ("1 A acquires B status=denied", ""),
    "a plan is not ownership": ("1 C owns B; 2 A acquires B status=planned", "C owns B; A planned acquires B"),
    "a plan is completed": ("1 A acquires B status=planned; 2 A acquires B", "A acquires B"),
    "a plan is retold": ("2 A acquires B; 3 A acquires B status=planned", "A acquires B"),
    "a plan outlives a rumour": (
        "1 A acquires B status=planned; 2 A acquires B status=rumoured",
        "A planned acquires B",
    ),
    "a deal is called off": ("1 A acquires B status=planned; 2 A acquires B status=denied", ""),
    "in the same breath": ("1 A acquires B status=planned; 1 A acquires B status=denied", ""),
    "in other words": ("1 A acquires B status=planned; 2 B merges_with A status=denied", ""),
    "a stake outlives a bid": ("1 A owns B; 2 A acquires B status=denied", "A owns B"),
    "a rival wins": ("1 A acquires B status=planned; 2 C acquires B", "C acquires B"),
    "a sale": ("1 A owns B; 1 A acquires B; 1 A owns C; 2 A divests B", "A owns C"),
    "a planned sale": ("1 A owns B; 2 A divests B status=planned", "A owns B; A planned divests B"),
    "a rumoured sale": ("1 A owns B; 2 A divests B status=rumoured", "A owns B"),
    "a sale taken back": ("1 A owns B; 2 A divests B; 3 A divests B status=denied", "A owns B"),
    "a partial sale": ("1 A owns B; 2 A divests B evidence=It_cut_its_stake_to_18_pct", "A owns B"),
    "a trim": ("1 A owns B; 2 A divests B evidence=It_trims_them", "A owns B"),
    "some shares sold": ("1 A owns B; 2 A divests B evidence=It_sold_some_of_those_shares", "A owns B"),
    "bought back": ("1 A owns B; 2 A divests B; 3 A acquires B", "A acquires B"),
    "a new owner": ("1 A owns B; 2 A acquires B; 3 A acquires B; 4 C acquires B", "C acquires B"),
    "the same owner": ("1 A owns B; 2 A acquires B", "A owns B; A acquires B"),
    "a minority buyer": ("1 A owns B; 2 C acquires B evidence=It_bought_10%_of_it", "A owns B; C acquires B"),
    "a buyer of shares": ("1 A owns B; 2 C acquires B evidence=8,075_Shares_in_it_Bought", "A owns B; C acquires B"),
    "a second holder": ("1 A owns B; 2 C owns B", "A owns B; C owns B"),
    "joint buyers": ("1 A acquires B; 1 C acquires B", "A acquires B; C acquires B"),
    "a unit buys": ("1 A owns C; 1 A acquires B; 2 C acquires B", "A owns C; A acquires B; C acquires B"),
    "a takeover undone": ("1 A owns B; 2 C acquires B; 3 C acquires B status=denied", "A owns B"),
    "old news": ("1 A owns B; 2 C acquires B valid_from=1999-01-01", "A owns B; C acquires B"),
    "a history": ("1 A acquires B valid_from=2015-01-01; 1 A divests B valid_from=2010-01-01", "A acquires B"),
    "a departure": ("1 P works_for A; 1 A appoints P; 1 P works_for B; 2 A parts_with P", "P works_for B"),
    "a return": ("1 P works_for A; 2 A parts_with P; 3 A appoints P", "A appoints P"),
    "a new sector": ("1 A in_sector S; 2 A in_sector S; 3 A in_sector T", "A in_sector T"),
    "either way round": ("1 A collaborates_with B; 2 B collaborates_with A status=denied", ""),
    "one way round": ("1 A supplies B; 2 B supplies A status=denied", "A supplies B"),
    "rivals merge": ("1 A competes_with B; 2 B acquires A", "B acquires A"),
    "a change of mind": ("1 A upgrades B; 2 A downgrades B", "A downgrades B"),
    "a spell runs out": ("1 A supplies B valid_to=2020-03-05; 1 A supplies C valid_to=2020-04-05", "A supplies C"),
    "a spell is closed": ("1 A supplies B; 9 A supplies B valid_to=2020-03-05", ""),
    "a spell is renewed": ("1 A supplies B valid_to=2020-03-05; 2 A supplies B valid_to=2021-03-05", "A supplies B"),
    "a spell is to come": ("1 A supplies B valid_from=2020-06-01", "A planned supplies B"),
    "a user's relation": ("1 A lends B; 1 A lends C; 2 A lends B status=denied", "A lends C"),
}


def own(words, case):
    return re.sub(r"\b[A-Z]\b", rf"\g<0>{list(CASES).index(case)}", words)


@pytest.fixture(scope="module")
def cases(store_of):
    return store_of(";".join(own(said, case) for case, (said, _) in CASES.items()))


@pytest.fixture(scope="module")
def edges(cases):
    return cases.as_of("2020-03-20").network(planned=True).edges()


@pytest.mark.parametrize("case", CASES)
def test_what_holds(edges, case):
    mine = edges[edges["subject"].str[1:] == str(list(CASES).index(case))]
    found = [f"{e.subject} {'planned ' * (e.status == 'planned')}{e.relation} {e.object}" for e in mine.itertuples()]
    assert sorted(found) == sorted(filter(None, own(CASES[case][1], case).split("; ")))


def test_support_starts_again_after_an_ending(store_of):
    store = store_of("1 A owns B; 2 A owns B; 3 A divests B; 4 A owns B")
    seen = [store.as_of(f"2020-03-0{day}").network().edges() for day in (2, 3, 4)]
    assert [list(zip(e["sources"], e["first_seen"].dt.day, strict=True)) for e in seen] == [[(2, 1)], [], [(1, 4)]]


def test_every_relation_has_its_rule():
    relations = ontology().relations
    assert set(RULES) == set(relations)
    assert {ending.relation for rule in RULES.values() for ending in rule.ended_by} <= set(relations)


def test_texts_and_lists(store, write):
    supplies, agreed = (
        "Wexler Tools Inc supplies Dray Motors Corp",
        "Orion Pharma Inc agreed to acquire Kestrel Labs Inc",
    )
    texts = [
        (1, "wire", f"{supplies}."),
        (2, "blog", f"{supplies}."),
        (3, "paper", f"{supplies} with brakes."),
        (1, "wire", "Orion Pharma Inc acquired Kestrel Labs Inc."),
        (2, "wire", f"{agreed} for $40 million."),
        (3, "paper", f"{agreed} in a cash deal."),
    ]
    store.ingest(
        write("news.jsonl", [{"published_at": f"2020-03-0{d}T15:00Z", "source": s, "text": t} for d, s, t in texts]),
        write("2020-01-01.csv", "ticker,name,sector,industry\nWEX,Wexler Tools,Industrials,Machinery\n"),
        write("2020-02-01.csv", "ticker,name,sector,industry\nWEX,Wexler Tools,Technology,Machinery\n"),
        workers=1,
    )
    network = store.network(relations=["supplies", "in_sector", "acquires"])
    around = network.neighbours("WEX")
    assert sorted(around["object"]) == ["Dray Motors Corp", "Machinery", "Technology"]
    # The copy is no second source.
    assert around.loc[0, ["sources", "source", "evidence"]].tolist() == [2, "paper", texts[2][2]]
    assert network.related("Orion Pharma", "Kestrel Labs")["status"].tolist() == ["planned"]


def trade_in_quill(store, write):
    texts = [
        (1, "Marlow Corp owns a stake in Quill Inc (NYSE: QLL)."),
        (1, "Oskin Corp owns a stake in Quill Inc."),
        (2, "Tamber Corp bought Quill Inc."),
        (3, "Verlane Corp agreed to acquire Quill Inc."),
        (4, "Verlane Corp has acquired Quill Inc."),
    ]
    store.ingest(write("news.jsonl", [{"date": f"2020-03-0{day}", "text": text} for day, text in texts]), workers=1)


def test_only_an_announced_takeover_buys_out_the_holders_of_a_traded_company(store, write):
    trade_in_quill(store, write)
    holders = [set(store.as_of(f"2020-03-0{day}").network(relations=["owns"]).edges()["subject"]) for day in (2, 4)]
    assert holders == [{"Marlow Corp", "Oskin Corp", "Tamber Corp"}, {"Verlane Corp"}]


def test_changes_are_dated_by_what_brought_them(cases):
    found = cases.as_of("2020-03-20").network().changes("2020-03-03")
    told = {(row.subject, row.change, row.because, row.changed_at.day) for row in found.itertuples()}
    assert (own("A", "a sale taken back"), "restored", "", 3) in told
    assert (own("A", "a new owner"), "ended", "acquires", 4) in told
    # The end of 5 March in New York.
    assert (own("A", "a spell runs out"), "ended", "expired", 6) in told


def test_of_two_endings_at_once_the_same_counts_in_any_order_of_rows(store_of):
    store = store_of("1 A owns B; 1 A owns C; 2 C acquires B; 2 D acquires B")
    table, listed = network_facts(store, concepts=False, whole=False)

    def edges(rows):
        facts = Facts(table.take(rows), ())
        read = facts, Entities(facts.entities, Wordings.of(facts), listed)
        return finloom.Network(store, read=lambda view, concepts: read).edges()

    assert edges([0, 1, 2, 3]).equals(edges([3, 2, 1, 0]))
