import random

import pytest

import finloom
from finloom.graph.categories import cluster_pairs


def test_pairs_with_like_contexts_fall_together():
    draw = random.Random(0).choice
    contexts = {
        "maker": ["builds", "designs"],
        "good": ["gadget", "device"],
        "buyer": ["orders", "rents"],
        "fuel": ["oil", "gas"],
    }
    sentences = [[draw(words), f"{kind}{n}", draw(words)] for kind, words in contexts.items() for n in range(8)] * 200
    pairs = [(f"{one}{n}", f"{other}{n}") for one, other in (("maker", "good"), ("buyer", "fuel")) for n in range(8)]
    labels, _ = cluster_pairs(sentences, pairs, 2)
    assert len(set(labels[:8])) == len(set(labels[8:])) == 1
    assert labels[0] != labels[8]


def test_clusters_are_the_same_on_each_run_so_a_user_can_name_them(demo_store):
    plain, named = (finloom.categorise(demo_store, names=names) for names in (None, {1: "rivals"}))
    assert plain.drop(columns="category").equals(named.drop(columns="category"))
    assert set(named["category"]) == {"cluster 0", "rivals"}


def test_too_few_pairs_are_refused(store):
    with pytest.raises(finloom.NotEnoughData, match="need 10 pairs"):
        finloom.categorise(store)
