"""The routines on arrays, each against NetworkX's plain one or a planted answer."""

import random
from itertools import islice

import networkx as nx
import numpy as np
import pytest

import finloom
from finloom.graph import centrality
from finloom.graph.communities import louvain

GRAPH = nx.disjoint_union_all([nx.powerlaw_cluster_graph(120, 2, 0.3, seed=1), nx.path_graph(5), nx.path_graph(2)])


@pytest.mark.parametrize(
    ("measure", "plain"),
    [
        ("pagerank", lambda graph: nx.pagerank(graph, tol=1e-12, max_iter=500)),
        ("betweenness", nx.betweenness_centrality),
    ],
)
def test_centrality(measure, plain, monkeypatch):
    monkeypatch.setattr(centrality, "MOST_CELLS", 5000)
    ours = centrality.MEASURES[measure](nx.to_scipy_sparse_array(GRAPH, dtype=float))
    np.testing.assert_allclose(ours, list(plain(GRAPH).values()), atol=1e-8)


def test_communities_are_as_good_as_networkx_finds():
    labels = louvain(nx.to_scipy_sparse_array(GRAPH, dtype=float))
    ours = [set(np.flatnonzero(labels == label).tolist()) for label in np.unique(labels)]
    theirs = nx.community.louvain_communities(GRAPH, seed=0)
    assert nx.community.modularity(GRAPH, ours) > nx.community.modularity(GRAPH, theirs) - 0.02
    caves = louvain(nx.to_scipy_sparse_array(nx.connected_caveman_graph(6, 7), dtype=float)).reshape(6, 7)
    assert len({tuple(cave) for cave in caves}) == len(np.unique(caves)) == 6


def test_paths_and_neighbours(store_of):
    network = store_of(";".join(f"1 N{one} supplies N{other}" for one, other in GRAPH.edges)).network()
    for one, other in [(3, 119), (50, 90), (0, 1), (120, 124)]:
        lengths = [len(path) - 1 for path in islice(nx.shortest_simple_paths(GRAPH, one, other), 8)]
        found = network.paths(f"N{one}", f"N{other}", hops=5, count=8)
        assert found.groupby("path").size().tolist() == [length for length in lengths if length <= 5]
        near = network.neighbours(f"N{one}", hops=3)
        hops = {f"N{node}": hop for node, hop in nx.single_source_shortest_path_length(GRAPH, one, 3).items() if hop}
        assert dict(zip(near["entity"], near["hop"], strict=True)) == hops


def test_similar_entities_share_rare_neighbours(network):
    best = network.similar("Vega").iloc[0]
    assert (best["entity"], best["object"] in best["in_common"] or best["subject"] in best["in_common"]) == (
        "Orion",
        True,
    )
    assert set(network.similar("Vega")["type"]) == {"organization"}


def test_types_are_guessed_from_walks(store_of, caplog):
    draw, kinds = random.Random(0).randrange, {"Firm": "organization", "Boss": "person", "Town": "place"}

    def fact(subject, relation, target):
        cells = {"relation": relation, "published_at": "2020-03-01"}
        for end, kind in (("subject", subject), ("object", target)):
            cells |= {end: f"{kind} {(number := draw(40))}", f"{end}_type": kinds[kind] if number >= 5 else None}
        return cells

    facts = [fact(*shape) for shape in [("Boss", "leads", "Firm"), ("Firm", "sits", "Town")] * 150]
    found = store_of(facts).network().guess_types()
    assert len(found) > 10
    assert (found["guess"] == found["entity"].str[:4].map(kinds)).all()
    assert "held out" in caplog.text
    with pytest.raises(finloom.NotEnoughData, match="subject_type"):
        store_of("1 A lends B").network().guess_types()
