import numpy as np
import pandas as pd
import pytest

from finloom.forecast.links.examples import Examples
from finloom.forecast.links.perceptron import Perceptron, backward, forward


def test_the_gradient_equals_finite_differences():
    random = np.random.default_rng(0)
    shapes = {"first": (3, 4), "first_bias": 4, "second": (4, 5), "second_bias": 5, "last": 5}
    weights = {name: random.normal(size=shape) for name, shape in shapes.items()}
    inputs, errors = random.normal(size=(9, 3)), random.normal(size=9)
    first, second, outputs = forward(weights, inputs)
    for name, gradient in backward(weights, inputs, first, second, errors).items():
        nudge = 1e-7 * random.normal(size=shapes[name])
        moved = forward(weights | {name: weights[name] + nudge}, inputs)[2]
        assert (moved - outputs) @ errors == pytest.approx((gradient * nudge).sum(), rel=1e-4)


def test_it_learns_a_signal_and_keeps_the_prior_if_the_held_questions_disagree():
    signal = np.random.default_rng(0).random((200, 5), np.float32)

    def examples(true):
        features = pd.DataFrame({"prior_share": np.float32(0.2), "signal": signal.ravel()})
        return Examples(features, np.arange(200).repeat(5), np.eye(5)[true].ravel(), np.ones(1000), 1.0)

    highest, lowest = examples(signal.argmax(1)), examples(signal.argmin(1))
    lists = highest.features.to_numpy().reshape(200, 5, 2)
    assert (Perceptron.fit(highest, highest, 3, 0).corrections(lists).argmax(1) == signal.argmax(1)).mean() > 0.95
    assert not Perceptron.fit(highest, lowest, 3, 0).corrections(lists).any()
