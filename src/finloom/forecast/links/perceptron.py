"""A perceptron of two hidden layers that corrects the log odds of a short list.

It is written in NumPy because the default model may need no extra, and scikit-learn's has no loss over lists.
"""

from typing import Any, Self

import numpy as np

from finloom.forecast.links.examples import Examples, Floats, softmax
from finloom.forecast.links.history import Scores
from finloom.forecast.protocols import State

WIDTHS = (128, 64)
BATCH = 64  # questions
LEARNING_RATE, DECAY = 0.003, 0.1
Weights = dict[str, Any]


def _scales(features: Scores) -> Weights:
    """Counts and shares span many orders of size, so each is read on a log scale above its lower quartile."""
    unit = np.array([np.quantile(row[row > 0], 0.25) if (row > 0).any() else 1 for row in np.abs(features.T)])
    logs = np.arcsinh(features / unit)
    return {"unit": unit, "mean": logs.mean(0), "spread": np.maximum(logs.std(0), 0.05)}


def _inputs(weights: Weights, features: Scores) -> Scores:
    return np.asarray((np.arcsinh(features / weights["unit"]) - weights["mean"]) / weights["spread"], order="C")


def forward(weights: Weights, inputs: Scores) -> tuple[Scores, Scores, Scores]:
    first = np.maximum(inputs @ weights["first"] + weights["first_bias"], 0)
    second = np.maximum(first @ weights["second"] + weights["second_bias"], 0)
    return first, second, (second * weights["last"]).sum(-1)


def backward(weights: Weights, inputs: Scores, first: Scores, second: Scores, errors: Scores) -> Weights:
    """The gradient of each weight, from that of each output."""
    upper = errors[:, None] * weights["last"] * (second > 0)
    lower = upper @ weights["second"].T * (first > 0)
    return {
        "first": inputs.T @ lower,
        "first_bias": lower.sum(0),
        "second": first.T @ upper,
        "second_bias": upper.sum(0),
        "last": errors @ second,
    }


def _initial(features: int, random: np.random.Generator) -> Weights:
    """The last layer is zero, so training starts from the prior."""
    weights = {"last": np.zeros(WIDTHS[1])}
    for name, shape in (("first", (features, WIDTHS[0])), ("second", WIDTHS)):
        weights |= {name: random.uniform(-1, 1, shape) / shape[0] ** 0.5, f"{name}_bias": np.zeros(shape[1])}
    return weights


class Perceptron:
    def __init__(self, state: State) -> None:
        self.state = state

    @classmethod
    def fit(cls, taught: Examples, held: Examples, epochs: int, seed: int) -> Self:
        """By AdamW with a falling rate. It keeps the epoch that did best on the held questions, or none."""
        random, features = np.random.default_rng(seed), taught.features.to_numpy()
        weights = _initial(features.shape[1], random) | _scales(features[:: 1 + len(features) // 20_000])
        weights = {name: values.astype(np.float32) for name, values in weights.items()}
        inputs, held_inputs = _inputs(weights, features), _inputs(weights, held.features.to_numpy())
        lists = np.split(np.arange(len(inputs)), np.flatnonzero(np.diff(taught.question)) + 1)
        batches = max(len(lists) // BATCH, min(len(lists), 20))
        means, squares = dict.fromkeys(weights, 0.0), dict.fromkeys(weights, 0.0)
        best, least = dict(weights), held.loss(np.zeros(len(held_inputs)))
        for epoch in range(epochs):
            for step, batch in enumerate(np.array_split(random.permutation(len(lists)), batches), epoch * batches):
                rows = np.concatenate([lists[question] for question in batch])
                first, second, corrections = forward(weights, some := inputs[rows])
                chances = softmax(taught.start[rows] + corrections, taught.question[rows])
                errors = ((taught.facts[rows] * chances - taught.hits[rows]) / len(batch)).astype(np.float32)
                rate = LEARNING_RATE * (1 - step / (epochs * batches))
                for name, gradient in backward(weights, some, first, second, errors).items():
                    means[name] = 0.9 * means[name] + 0.1 * gradient
                    squares[name] = 0.999 * squares[name] + 0.001 * gradient**2
                    size = (squares[name] / (1 - 0.999 ** (step + 1))) ** 0.5 + 1e-8
                    weights[name] = weights[name] * (1 - rate * DECAY) - rate * means[name] / size
            if (loss := held.loss(forward(weights, held_inputs)[2].astype(float))) < least:
                best, least = dict(weights), loss
        return cls(best)

    def corrections(self, lists: Scores) -> Floats:
        """From questions by candidates by features. Each list is a product of its own, whatever else is asked."""
        return forward(self.state, _inputs(self.state, lists))[2].astype(float)
