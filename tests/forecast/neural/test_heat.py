import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the extra `neural`")
pytest.importorskip("torch_geometric")

import torch

from benchmarks.stock_layers import as_heat_conv
from finloom.forecast.neural.heat import Heat, plan_hops

NODES, DAYS, KINDS = 40, 3, 9


@pytest.mark.parametrize("edges_a_day", [0, 30, 400])
def test_days_at_once_equal_pyg_on_each_days_whole_graph(edges_a_day):
    random = np.random.default_rng(0)
    types, wanted = random.choice([0, 2], NODES), np.array([7, 3, 20, 11])
    source, kind, target = (random.integers(n, size=(DAYS, edges_a_day)) for n in (NODES, KINDS, NODES))
    layers = [Heat(6, 5, 4, 3, 7), Heat(20, 5, 4, 3, 7)]
    for layer in layers:
        torch.nn.init.normal_(layer.node_bias)
    nodes, attributes = torch.randn(NODES, 6, requires_grad=True), torch.randn(KINDS, 7, requires_grad=True)
    edge_type = torch.arange(KINDS) % 3

    expected = []
    for day in range(DAYS):
        states, ends = nodes, torch.tensor(np.stack([source[day], target[day]]))
        for layer in map(as_heat_conv, layers):
            states = layer(states, ends, torch.tensor(types), edge_type[kind[day]], attributes[kind[day]])
        expected.append(states[wanted])
    expected = torch.cat(expected)

    shift = NODES * np.arange(DAYS)[:, None]
    edges = (source + shift).ravel(), kind.ravel(), (target + shift).ravel()
    inputs, kinds, hops = plan_hops(
        edges, np.tile(types, DAYS), (wanted + shift).ravel(), 2, same_as=np.tile(np.arange(NODES), DAYS)
    )
    got = nodes[inputs]
    for layer, hop in zip(layers, hops, strict=True):
        got = layer(got, edge_type[kinds], attributes[kinds], hop)

    torch.testing.assert_close(got, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(out.square().sum(), [nodes, attributes]) for out in (got, expected))
    )


def test_huge_logits_do_not_overflow():
    layer = Heat(2, 2, 1, 1, 2)
    zeros = np.zeros(3, int)
    _, _, [hop] = plan_hops((np.arange(3), zeros, zeros), zeros, np.arange(3), 1)
    assert layer(1e4 * torch.randn(3, 2), torch.tensor([0]), torch.randn(1, 2), hop).isfinite().all()
