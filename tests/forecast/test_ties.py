import pandas as pd
import pytest

import finloom
from finloom.forecast.ties import edges_with_ends
from tests.graph.conftest import rows
from tests.graph.test_endings import CASES, own, trade_in_quill

# The network looks back and takes an ending back, which would be hindsight here.
UNLIKE = {"a sale taken back", "a takeover undone"}


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    store = finloom.open(tmp_path_factory.mktemp("ties") / "market.finloom")
    store.ingest(pd.DataFrame(rows(";".join(own(CASES[case][0], case) for case in CASES if case not in UNLIKE))))
    return store


def holding(edges, instant):
    ties = edges[edges["holds"].ne("instant") & edges["status"].isin(["actual", "planned"])]
    ties = ties[(ties["known_at"] <= instant) & ~(ties["holds_until"] <= instant)]
    return set(ties[["subject_id", "relation", "object_id"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("day", [1, 2, 3, 6, 20])
def test_the_ties_of_each_day_are_those_of_its_network(said, day):
    edges, then = edges_with_ends(said), said.as_of(f"2020-03-{day:02}")
    lasting = holding(said.edges().assign(holds_until=then.instant + pd.Timedelta(days=1)), then.instant)
    network = then.network(planned=True).edges()[["subject_id", "relation", "object_id"]]
    assert holding(edges, then.instant) == lasting & set(network.itertuples(index=False, name=None))
    assert holding(edges, then.instant) == holding(edges_with_ends(then), then.instant)


def test_a_store_with_no_facts_has_no_ties(store):
    store.ingest(pd.DataFrame({"date": ["2020-01-02"], "ticker": "ZZA", "close": 1.0}))
    assert edges_with_ends(store).empty


def test_a_purchase_of_shares_ends_no_other_holding(store, write):
    trade_in_quill(store, write)
    ends = edges_with_ends(store).query("relation == 'owns'")["holds_until"]
    assert ends.tolist() == [store.as_of("2020-03-04").instant] * 2
