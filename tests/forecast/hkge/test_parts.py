import numpy as np
import pandas as pd
import pytest

pytest.importorskip("torch", reason="needs the extra `neural`")

import torch
from sklearn.metrics import ndcg_score

from finloom.forecast.ranking.hkge.graph import NEIGHBOURS, Graph, Vocabulary
from finloom.forecast.ranking.hkge.losses import LOSSES, ndcg
from finloom.forecast.ranking.hkge.sequence import Transformer
from finloom.forecast.ranking.hkge.training import split


def test_the_transformer_equals_the_last_position_of_pytorchs_layer():
    model, windows = Transformer(channels=5, days=7, size=12, heads=3), torch.randn(9, 7, 5)
    torch.nn.init.normal_(model.layer.self_attn.in_proj_bias)
    torch.testing.assert_close(model(windows), model.layer(model.embed(windows) + model.positions)[:, -1])


def day(scores, returns, padding=0):
    columns = scores, returns, (-returns).argsort().argsort().float(), torch.ones(len(scores), dtype=bool)
    return [torch.nn.functional.pad(column, (0, padding))[None] for column in columns]


def test_approximate_ndcg_is_exact_for_scores_far_apart():
    scores, returns = 10.0 * torch.randperm(30), torch.randn(30)
    gains = returns.argsort().argsort() + 1
    assert 1 - ndcg(*day(scores, returns)).item() == pytest.approx(ndcg_score(gains[None], scores[None]), abs=1e-5)


@pytest.mark.parametrize("loss", LOSSES.values())
def test_a_loss_prefers_the_right_order_and_ignores_padding(loss):
    returns = torch.linspace(-1, 1, 20)
    assert loss(*day(returns, returns)) < loss(*day(0 * returns, returns)) < loss(*day(-returns, returns))
    torch.testing.assert_close(loss(*day(returns, returns, padding=9)), loss(*day(returns, returns)))


@pytest.mark.parametrize("horizon", [1, 5, 20])
def test_no_return_is_in_both_a_training_and_a_validation_outcome(horizon):
    learning, validation = split(np.arange(100, 500), horizon)
    assert validation.tolist() == list(range(450, 500))
    assert learning[-1] + horizon == validation[0]


def test_a_node_hears_from_every_stock_but_only_from_its_latest_other_neighbours():
    heads = [f"n{i:02}" for i in range(30)]
    constant = {"relation": "owns", "tail": "z", "head_type": "person", "tail_type": "place", "until": 99}
    facts = pd.DataFrame({"head": heads, "day": range(30), "along": True, "against": False} | constant)
    facts, companies = facts.assign(month=0, day_of_month=0, hour=0), pd.Series(heads[:2])
    graph = Graph(facts, companies, Vocabulary.of(facts, companies))
    assert sorted(graph.on(20, graph.company)[0]) == [0, 1, *range(21 - NEIGHBOURS, 21)]
    assert len(graph.on(20, np.array([30]))[0]) == 21  # a stock hears from more
