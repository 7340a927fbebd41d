import tracemalloc

import numpy as np
import pytest

from benchmarks.text_graph import assert_same, edges, plain_edges
from finloom.forecast.stance.graph import pmi
from finloom.forecast.stance.graph.maps import topic_map
from finloom.forecast.stance.graph.text_graph import text_graph

COINS = ["bitcoin halving miners hash", "miners hash bitcoin wallet", "wallet halving bitcoin miners"]
OIL = ["crude barrels opec rigs", "opec rigs crude brent", "brent barrels crude opec"]


@pytest.mark.parametrize("window", [2, 5, 20])
def test_edges_are_those_of_plain_loops(window, monkeypatch):
    monkeypatch.setattr(pmi, "PLACES_A_PASS", 97)
    random = np.random.default_rng(window)
    texts = [[f"w{i}" for i in random.zipf(1.4, length) % 80] for length in [0, 1, 19, 20, 21, 0, 300, 4, 60, 5, 0]]
    plain = plain_edges(texts, window)
    assert len(plain[1]) > 50
    assert_same(edges(texts, window), plain)


def test_memory_follows_the_edges_and_not_the_vocabulary():
    tracemalloc.start()
    found = pmi.positive_pmi(np.arange(200_000), np.arange(0, 200_001, 2), 200_000, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.nnz == 100_000 and peak < 50e6


@pytest.fixture(scope="module")
def graph():
    found = [{"double top": "short"}, {"doji": None}, {}, {"failed double top": "long"}, {}, {}]
    return text_graph(COINS + OIL, ["Bearish", "Bullish", "other"] * 2, found, topics=2, window=20)


def test_patterns_lead_to_the_labels_that_they_imply(graph):
    nodes, edges = graph
    implied = zip(*edges["pattern", "position"].nonzero(), strict=True)
    assert {nodes.patterns[i]: nodes.positions[j] for i, j in implied} == {
        "double top": "Bearish",
        "failed double top": "Bullish",
        "long": "Bullish",
        "short": "Bearish",
    }


def test_topics_join_documents_words_and_patterns(graph):
    nodes, edges = graph
    of_documents, of_words, of_patterns = (edges[name, "topic"].argmax(1) for name in ("document", "word", "pattern"))
    coins = of_documents[0]
    assert of_documents.tolist() == [coins] * 3 + [1 - coins] * 3
    assert [of_words[nodes.vocabulary.words.index(word)] for word in ("bitcoin", "opec")] == [coins, 1 - coins]
    assert of_patterns[nodes.patterns.index("failed double top")] == 1 - coins


def test_a_new_report_joins_only_nodes_from_training(graph):
    nodes, _ = graph
    joined = nodes.edges_of(["Bitcoin, ether"], [{"bull flag": "long", "spinning top": None}])
    assert [nodes.vocabulary.words[i] for i in joined["document", "word"].indices] == ["bitcoin"]
    assert [nodes.patterns[i] for i in joined["document", "pattern"].indices] == ["long"]


def test_the_map_of_topics_parts_two_subjects():
    across = topic_map(COINS + OIL, COINS + OIL)[:, 0]
    assert len(set(across[:3] > 0)) == 1 and set(across[3:] > 0) == {across[0] < 0}
    assert topic_map(["a", "b"], ["c"]).tolist() == [[0, 0]]
