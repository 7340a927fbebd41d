import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the extra `neural`")
pytest.importorskip("torch_geometric")

import torch

from benchmarks.stock_layers import as_rgcn_conv
from finloom.forecast.neural.rgcn import Rgcn, RgcnLayer, Snapshot
from finloom.forecast.neural.runtime import seeded

RANDOM = np.random.default_rng(0)
# Relation 2 and nodes 25 and up have no edges, and some edges repeat.
SOURCE, RELATION, TARGET = RANDOM.integers(25, size=300), RANDOM.choice([0, 1, 3], 300), RANDOM.integers(25, size=300)


@pytest.mark.parametrize(("mean", "bases"), [(True, 0), (False, 0), (True, 2)])
def test_outputs_and_gradients_equal_those_of_pyg(mean, bases):
    ours = RgcnLayer(6, 5, 4, bases=bases)
    torch.nn.init.normal_(ours.bias)
    theirs = as_rgcn_conv(ours, "mean" if mean else "sum")
    nodes = torch.randn(30, 6, requires_grad=True)
    got = ours(nodes, Snapshot(SOURCE, RELATION, TARGET, 30, mean=mean))
    expected = theirs(nodes, torch.tensor(np.stack([SOURCE, TARGET])), torch.tensor(RELATION))
    torch.testing.assert_close(got, expected, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        torch.autograd.grad(got.square().mean(), [nodes, ours.weight]),
        torch.autograd.grad(expected.square().mean(), [nodes, theirs.weight]),
        atol=1e-4,
        rtol=1e-4,
    )


def test_edge_features_follow_the_papers_sum():
    layer, features = RgcnLayer(6, 5, 4, edge_in=3, edge_out=2), torch.randn(300, 3)
    nodes = torch.randn(30, 6)
    expected = torch.cat([nodes @ layer.root, torch.zeros(30, 2)], 1)
    for source, relation, target, edge in zip(SOURCE, RELATION, TARGET, features, strict=True):
        expected[target] += torch.cat([nodes[source] @ layer.weight[relation], edge @ layer.edge_weight[relation]])
    got = layer(nodes, Snapshot(SOURCE, RELATION, TARGET, 30, features, mean=False))
    torch.testing.assert_close(got, expected, atol=1e-4, rtol=1e-4)


def test_a_snapshot_may_be_empty():
    empty = Snapshot.both_ways(np.zeros((0, 3), int), 7, 2, np.zeros((0, 3)))
    assert Rgcn(7, 2, 10, edge_in=3)(empty).shape == (7, 10)


def test_it_learns_which_relation_joins_two_nodes():
    triples = np.stack([SOURCE, (SOURCE + TARGET) % 2, TARGET], axis=1)
    graph, (head, relation, tail) = Snapshot.both_ways(triples[:200], 30, 2), torch.tensor(triples).T
    with seeded(0):
        model = Rgcn(30, 2, 16, dropout=0)
    optimiser = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(60):
        states = model(graph)
        logits = model.relation_scores(states[head], states[tail])
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits[:200], relation[:200]).backward()
        optimiser.step()
    assert (logits.argmax(1) == relation)[200:].float().mean() > 0.9
    states = model(graph)
    torch.testing.assert_close(
        model.tail_scores(states[head], relation, states)[range(300), tail],
        model.relation_scores(states[head], states[tail])[range(300), relation],
        atol=1e-4,
        rtol=1e-4,
    )
