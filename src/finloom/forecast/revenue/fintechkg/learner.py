"""From facts' text and graph vectors to a probability: the LSTM, the hybrids, the projection and the regression."""

import copy
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from finloom.forecast.protocols import Mask
from finloom.forecast.revenue.statements import Floats

STRENGTHS = (1e-4, 1e-3, 1e-2, 1e-1)  # scikit-learn's C, to choose among
BATCH = 256


@dataclass(frozen=True)
class Sample:
    """Facts, each of which belongs to a `unit` that is predicted. `source` and `target` are rows of `sequences`."""

    unit: Tensor
    text: Tensor
    source: Tensor
    relation: Tensor
    target: Tensor
    sequences: Tensor
    """The RGCN's state of an entity in each snapshot: (entities, snapshots, size)."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The units of the parts must already differ."""
        starts = np.cumsum([0, *(len(part.sequences) for part in parts)])

        def stacked(name: str) -> Tensor:
            values = [getattr(part, name) for part in parts]
            return torch.cat(
                [v + at for v, at in zip(values, starts, strict=False)] if name in ("source", "target") else values
            )

        return cls(*map(stacked, cls.__dataclass_fields__))

    def pooled(self, values: Tensor) -> Tensor:
        """The mean over each unit's facts, by rising unit."""
        _, which, counts = torch.unique(self.unit, return_inverse=True, return_counts=True)
        return values.new_zeros(len(counts), values.shape[1]).index_add_(0, which, values) / counts[:, None]


def graph_vectors(kind: int, source: Tensor, relation: Tensor, target: Tensor) -> list[Tensor]:
    """RGCN Type 1 has both ends, each with the relation; Type 2 the three in turn; Type 3 their product."""
    return [[], [source, relation, target, relation], [source, relation, target], [source * relation * target]][kind]


def _train(network: nn.Module, loss: Callable[[Tensor], Tensor], held: Tensor, epochs: int) -> None:
    """Keep the epoch that did best on the units `held` back."""
    optimiser, rows = torch.optim.AdamW(network.parameters(), lr=1e-3), (~held).nonzero()[:, 0]
    best, least, stale = copy.deepcopy(network.state_dict()), np.inf, 0
    for _ in range(epochs):
        for batch in rows[torch.randperm(len(rows))].split(BATCH):
            optimiser.zero_grad()
            loss(batch).backward()
            optimiser.step()
        with torch.no_grad():
            checked = float(loss(held.nonzero()[:, 0]))
        if checked < least:
            best, least, stale = copy.deepcopy(network.state_dict()), checked, 0
        elif (stale := stale + 1) == 3:
            break
    network.load_state_dict(best)


@dataclass
class Learner:
    """`graph` and `temporal` are the types of the paper's Table 3, and 0 for none."""

    graph: int
    temporal: int
    projection: str = "none"
    epochs: int = 30
    memory: int = 204
    width: int = 1024

    def _remembered(self, sequences: Tensor) -> Tensor:
        last: Tensor = self._lstm(sequences)[0][:, -1]
        return last

    def _fit_lstm(self, sample: Sample, up: Tensor, held: Tensor) -> None:
        """As in the paper, a linear layer on its last state foresees the direction of the source."""
        self._lstm, head = nn.LSTM(sample.sequences.shape[2], self.memory, batch_first=True), nn.Linear(self.memory, 1)
        first = np.unique(sample.unit.cpu().numpy(), return_index=True)[1]
        sources = sample.sequences[sample.source[first]]

        def loss(rows: Tensor) -> Tensor:
            return binary_cross_entropy_with_logits(head(self._remembered(sources[rows]))[:, 0], up[rows])

        _train(nn.ModuleList([self._lstm, head]).to(up.device), loss, held, self.epochs)

    def vectors(self, sample: Sample) -> Tensor:
        """One row a unit, before any projection."""
        states = sample.sequences[:, -1]
        parts = [sample.text, *graph_vectors(self.graph, states[sample.source], sample.relation, states[sample.target])]
        if self.temporal:
            with torch.no_grad():
                remembered = self._remembered(sample.sequences)
            parts += [remembered[end] for end in (sample.source, sample.target)[: self.temporal]]
        return torch.cat([sample.pooled(part) for part in parts], 1)

    def _fit_projection(self, table: Tensor, up: Tensor, held: Tensor) -> None:
        """One layer over the joined vectors maps the text's and the graph's into a shared space."""
        size, rebuilds = table.shape[1], self.projection == "autoencoder"
        self._project = nn.Sequential(nn.Linear(size, self.width), *[nn.ReLU()] * (self.projection != "linear"))
        network = nn.Sequential(self._project, nn.Linear(self.width, size if rebuilds else 1)).to(table.device)

        def loss(rows: Tensor) -> Tensor:
            out = network(table[rows])
            return mse_loss(out, table[rows]) if rebuilds else binary_cross_entropy_with_logits(out[:, 0], up[rows])

        _train(network, loss, held, self.epochs)

    def _inputs(self, vectors: Tensor) -> np.ndarray:
        return np.asarray(self._project((vectors - self._mean) / self._spread).detach().cpu())

    def fit(self, sample: Sample, up: Floats, held: Mask) -> Self:
        """`up` and `held` have one entry a unit. Those held back stop each training and choose the penalty."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import log_loss

        labels, checks = (torch.tensor(values, device=sample.text.device) for values in (up.astype(np.float32), held))
        if self.temporal:
            self._fit_lstm(sample, labels, checks)
        vectors = self.vectors(sample)
        self._mean, self._spread, self._project = vectors.mean(0), vectors.std(0) + 1e-3, nn.Sequential()
        if self.projection != "none":
            self._fit_projection((vectors - self._mean) / self._spread, labels, checks)
        table, losses = self._inputs(vectors), {}
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regression = LogisticRegression(warm_start=True)
            for strength in STRENGTHS:
                regression.set_params(C=strength).fit(table[~held], up[~held])
                losses[strength] = log_loss(up[held], regression.predict_proba(table[held]), labels=[0, 1])
            self._regression = LogisticRegression(C=min(losses, key=losses.__getitem__)).fit(table, up)
        return self

    def predict(self, sample: Sample) -> Floats:
        return np.asarray(expit(self._regression.decision_function(self._inputs(self.vectors(sample)))), float)
