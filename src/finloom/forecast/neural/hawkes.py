"""A heterogeneous Hawkes process over the events (head, relation, tail, time) of a graph, after STOCKnowledge.

With z = LeakyReLU(W e) for an entity's embedding e, the log intensity of (h, r, t) at a time is

    -|z_h + e_r - z_t|^2  +  gamma_1 <S_h, z_t * g_r>  +  gamma_2 <T_t, z_h * g_r>

S_h sums exp(-decay_r' * age) * z_t' * v_r' over the head's latest events (h, r', t'), and T_t does so over the tail's
(h', r', t). The paper leaves the form of these two excitations open; as inner products they score every tail with one
matrix product. Its base rate is the distance itself, which is negated here so that a likely event scores high.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, leaky_relu

from finloom.forecast.neural.sparse import Indices

HEAD, TAIL = 0, 2  # columns of a triple


class Events:
    """Rows of (head, relation, tail) with their times, best in units in which excitement fades over about ten.

    A question at some time sees, for each node, its latest `memory` events from strictly before then.
    """

    def __init__(self, triples: Indices, times: ArrayLike, memory: int = 16) -> None:
        self.triples, self.times, self.memory = np.asarray(triples, np.int64), np.asarray(times, np.float64), memory
        self._instants, rank = np.unique(self.times, return_inverse=True)
        keys = {end: self.triples[:, end] * (len(self._instants) + 1) + rank for end in (HEAD, TAIL)}
        self._order = {end: np.argsort(key, kind="stable") for end, key in keys.items()}
        self._keys = {end: key[self._order[end]] for end, key in keys.items()}

    def latest(self, nodes: Indices, end: int, time: float) -> tuple[Indices, Indices]:
        """Pairs of a position in `nodes` and an event that has that node at this `end`."""
        base = nodes.astype(np.int64) * (len(self._instants) + 1)
        stop = self._keys[end].searchsorted(base + self._instants.searchsorted(time))
        counts = np.minimum(stop - self._keys[end].searchsorted(base), self.memory)
        owner = np.arange(len(nodes)).repeat(counts)
        return owner, self._order[end][np.arange(len(owner)) + (stop - counts.cumsum())[owner]]

    def batches(self, size: int, random: np.random.Generator) -> Iterator[tuple[Indices, float]]:
        """Every event once, in random order, as triples that share a time."""
        order = random.permutation(len(self.times))
        order = order[np.argsort(self.times[order], kind="stable")]
        moments = np.split(order, self.times[order].searchsorted(self._instants[1:]))
        parts = [rows[start : start + size] for rows in moments for start in range(0, len(rows), size)]
        for part in random.permutation(len(parts)):
            yield self.triples[parts[part]], self.times[parts[part][0]]


class Hawkes(nn.Module):
    """`nodes.weight` and `relations.weight` are the embeddings."""

    def __init__(self, nodes: int, relations: int, size: int = 128) -> None:
        super().__init__()
        self.nodes = nn.Embedding.from_pretrained(torch.randn(nodes, size) / size**0.5, freeze=False)
        self.relations = nn.Embedding.from_pretrained(torch.zeros(relations, size), freeze=False)
        self.project = nn.Linear(size, size, bias=False)
        self.asked = nn.Embedding.from_pretrained(torch.ones(relations, size), freeze=False)  # g
        self.past = nn.Embedding.from_pretrained(torch.ones(relations, size), freeze=False)  # v
        self.log_decay = nn.Parameter(torch.full((relations,), -2.0))
        self.gamma = nn.Parameter(torch.ones(2))

    def _tensor(self, values: NDArray[np.generic]) -> Tensor:
        return torch.tensor(values, device=self.gamma.device)

    def _points(self, nodes: Indices) -> Tensor:
        distinct, place = np.unique(nodes, return_inverse=True)
        return leaky_relu(self.project(self.nodes(self._tensor(distinct))), 0.2).index_select(0, self._tensor(place))

    def _states(self, events: Events, nodes: Indices, end: int, time: float) -> tuple[Tensor, Tensor]:
        """Each node's z, and its S or T."""
        owner, event = events.latest(nodes, end, time)
        triples, ages = events.triples[event], self._tensor((time - events.times[event]).astype(np.float32))
        own, others = self._points(np.concatenate([nodes, triples[:, TAIL - end]])).split([len(nodes), len(event)])
        relation = self._tensor(triples[:, 1])
        faded = torch.exp(-self.log_decay.exp().index_select(0, relation) * ages)
        traces = others * self.past.weight.index_select(0, relation) * faded[:, None]
        return own, torch.zeros_like(own).index_add(0, self._tensor(owner), traces)

    def forward(
        self, events: Events, heads: Indices, relations: Indices, time: float, tails: Indices | None = None
    ) -> Tensor:
        """Log intensities at `time`: a row for each head and its relation, and a column for each tail (default all)."""
        tails = np.arange(self.nodes.num_embeddings) if tails is None else tails
        head, of_head = self._states(events, heads, HEAD, time)
        tail, of_tail = self._states(events, tails, TAIL, time)
        relation = self._tensor(relations)
        moved, gate = head + self.relations(relation), self.asked(relation)
        return (
            (2 * moved + self.gamma[0] * of_head * gate) @ tail.T
            + (self.gamma[1] * head * gate) @ of_tail.T
            - moved.square().sum(1, keepdim=True)
            - tail.square().sum(1)
        )

    def loss(self, events: Events, triples: Indices, time: float, rivals: Indices) -> Tensor:
        """The cross-entropy of each true tail against the tails `rivals`."""
        true, place = np.unique(triples[:, TAIL], return_inverse=True)
        scores = self(events, triples[:, HEAD], triples[:, 1], time, np.concatenate([true, rivals]))
        others = scores[:, len(true) :].masked_fill(self._tensor(triples[:, TAIL, None] == rivals), -torch.inf)
        logits = torch.cat([scores.gather(1, self._tensor(place[:, None])), others], 1)
        return cross_entropy(logits, self._tensor(np.zeros(len(triples), np.int64)))

    def fit(
        self,
        events: Events,
        *,
        epochs: int = 3,
        most_steps: int | None = None,
        batch: int = 512,
        rivals: int = 256,
        learning_rate: float = 0.005,
        seed: int = 0,
    ) -> Self:
        """A step takes events of one time, so round times to a day or a week."""
        random = np.random.default_rng(seed)
        optimiser = torch.optim.Adam(self.parameters(), learning_rate, fused=True)
        nodes = self.nodes.num_embeddings
        steps = (step for _ in range(epochs) for step in events.batches(batch, random))
        for triples, time in islice(steps, most_steps):
            optimiser.zero_grad()
            self.loss(events, triples, time, random.choice(nodes, min(rivals, nodes), replace=False)).backward()
            optimiser.step()
        return self
