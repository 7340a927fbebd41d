import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the extra `neural`")

import torch

from finloom.forecast.neural.hawkes import Events, Hawkes
from finloom.forecast.neural.runtime import seeded


def plain_intensity(model, events, head, relation, tail, time):
    def z(node):
        return torch.nn.functional.leaky_relu(model.project.weight @ model.nodes.weight[node], 0.2)

    total = -((z(head) + model.relations.weight[relation] - z(tail)) ** 2).sum()
    past = sorted((row for row in zip(events.times, events.triples, strict=True) if row[0] < time), key=lambda r: r[0])
    of_head = [(when, r, t) for when, (h, r, t) in past if h == head][-events.memory :]
    of_tail = [(when, r, h) for when, (h, r, t) in past if t == tail][-events.memory :]
    for gamma, history, other in zip(model.gamma, (of_head, of_tail), (tail, head), strict=True):
        for when, r, neighbour in history:
            likeness = (z(neighbour) * model.past.weight[r] * z(other) * model.asked.weight[relation]).sum()
            total += gamma * likeness * torch.exp(-model.log_decay[r].exp() * (time - when))
    return total


@pytest.mark.parametrize("time", [0, 3, 7.5, 30])
def test_the_intensity_equals_a_plain_loop(time):
    random = np.random.default_rng(0)
    events = Events(random.integers([7, 3, 7], size=(80, 3)), random.integers(12, size=80), memory=4)
    model = Hawkes(8, 3, size=5).requires_grad_(False)
    for parameter in model.parameters():
        parameter.normal_(std=0.7)
    heads, relations = np.array([0, 3, 3, 7]), np.array([2, 0, 1, 1])
    expected = torch.tensor(
        [
            [plain_intensity(model, events, head, relation, tail, time) for tail in range(8)]
            for head, relation in zip(heads, relations, strict=True)
        ]
    )
    torch.testing.assert_close(model(events, heads, relations, time), expected, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(model(events, heads, relations, time, np.array([5, 1])), expected[:, [5, 1]])


def test_excitation_follows_partners_that_changed_after_training():
    random = np.random.default_rng(0)
    partners = random.integers(20, 40, (7, 20)).repeat(10, axis=0)  # each head takes a new one every ten steps
    time, head = np.indices(partners.shape).reshape(2, -1)
    triples = np.stack([head, 0 * head, partners.ravel()], axis=1)
    with seeded(0):
        model = Hawkes(40, 1, size=32).fit(Events(triples[time < 60], time[time < 60], 4), learning_rate=0.02)

    def hits(events):
        return (model(events, head[:20], 0 * head[:20], 66).argmax(1).numpy() == partners[66]).mean()

    assert hits(Events(triples, time, 4)) > 0.8
    assert hits(Events(triples[:0], time[:0])) < 0.3
