"""Train one network on the text graph, and calibrate it on the documents that it was not trained on."""

import copy
import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from finloom.forecast.stance.graph.network import Graph, Network

ASKED = 0.3  # the share of the documents that leave the graph at each step, to be classified as new ones are
LUCK, LEAST_TRUST = 2.0, 0.1  # the first is in nats, over all the held documents
PARTS = 6
JUDGED_EVERY, PATIENCE = 5, 20
MEAN_RATE = 0.15
RATE, WORD_RATE = 0.01, 10.0


def parts(codes: NDArray[np.int64], copies: NDArray[np.int64], seed: int) -> NDArray[np.int64]:
    """Deal each class evenly into `PARTS`. Documents with one number in `copies` stay together.

    Each class keeps one example out of them all, as -1, so that a class of one is always learned.
    """
    _, first = np.unique(copies, return_index=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(first)), codes[first]))
    dealt = order[1:][np.diff(codes[first][order]) == 0]
    part = np.full(len(first), -1)
    part[dealt] = np.arange(len(dealt)) % PARTS
    return part[copies]


def calibration(logits: Tensor, codes: Tensor) -> tuple[float, float]:
    """The factor on the logits that gives the least loss, and that loss.

    The labels are smoothed by one example, spread over the classes, so that a few right answers give no certainty.
    """
    count, classes = logits.shape
    factors = torch.logspace(-2, 1, 46).to(logits)
    truth = (count * torch.eye(classes).to(logits)[:, codes] + 1 / classes) / (count + 1)
    losses = -((factors[:, None, None] * logits.T.contiguous()).log_softmax(1) * truth).sum(1).mean(1)
    return factors[losses.argmin()].item(), losses.min().item()


def train(network: Network, graph: Graph, codes: Tensor, copies: Tensor, held: Tensor, epochs: int) -> float:
    """Keep the weights that did best on the `held` documents, and give the factor that calibrates the logits."""
    weights = [weight for weight in network.parameters() if weight is not network.offsets]
    optimisers = [
        torch.optim.AdamW(weights, RATE),
        # Adam would move a word seen twice as far as one seen everywhere, and so learn the training set by heart.
        torch.optim.SGD([network.offsets], min(WORD_RATE, len(codes) / 100), momentum=0.9),
    ]

    def logits(of: Network, known: Tensor) -> Tensor:
        return of.logits(of.spread(graph, of.first(graph), known[:, None].float())[-1])

    # Single steps are noisy, so what is judged and kept is a running mean of their weights.
    mean = copy.deepcopy(network).requires_grad_(False)
    least, best, best_step = np.inf, mean.state_dict(), 0
    for step in range(1, epochs + 1):
        asked = (torch.rand(len(codes)) < ASKED).to(held)[copies] & ~held
        if asked.any():
            network.zero_grad()
            torch.nn.functional.cross_entropy(logits(network, ~asked & ~held)[asked], codes[asked]).backward()
            for optimiser in optimisers:
                optimiser.step()
        for kept, weight in zip(mean.parameters(), network.parameters(), strict=True):
            kept.lerp_(weight.detach(), max(1 / step, MEAN_RATE))
        if held.any() and (step % JUDGED_EVERY == 0 or step == epochs):
            if (loss := calibration(logits(mean, ~held)[held], codes[held])[1]) < least:
                least, best, best_step = loss, copy.deepcopy(mean.state_dict()), step
            elif step - best_step >= PATIENCE:
                break
    network.load_state_dict(best)
    if not held.any():
        return LEAST_TRUST
    with torch.no_grad():
        scores = logits(network, ~held)[held]
    factor, loss = calibration(scores, codes[held])
    # The best of many steps beats chance a little on noise too. Only what it gains beyond that is believed.
    gain = len(copies[held].unique()) * (math.log(scores.shape[1]) - loss)
    return factor * max(1 - LUCK / max(gain, LUCK), LEAST_TRUST)
