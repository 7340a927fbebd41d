"""Epochs of the four losses, stopped early on a purged tail of the training days."""

import copy
from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from finloom.forecast.ranking.hkge.batches import Batch, Days
from finloom.forecast.ranking.hkge.graph import Indices
from finloom.forecast.ranking.hkge.losses import LOSSES
from finloom.forecast.ranking.hkge.network import Network

VALIDATION_DAYS = 50
CASES_A_STEP, DAYS_A_STEP, FACTS_A_STEP = 2100, 8, 256
LEAST_STEPS = 300  # an effect that crosses two edges takes about half as many to show
KEPT_EDGES = 10_000_000  # about 700 MB; batches past these are arranged anew in each epoch


def split(days: Indices, horizon: int) -> tuple[Indices, Indices]:
    """Of these rising days, those to learn from and those to stop by. Their outcomes share no day's return."""
    validation = days[-min(VALIDATION_DAYS, max(1, len(days) // 5)) :]
    return days[days + horizon <= validation[0]], validation


class Training:
    """`returns` has one for each case, and `facts` the columns that `Network.translation` takes."""

    def __init__(self, network: Network, days: Days, returns: np.ndarray, facts: Tensor, learning_rate: float) -> None:
        self.network, self.days, self._facts = network, days, facts
        places = pd.Series(returns).groupby(days.day).rank(ascending=False) - 1
        self._outcomes = torch.tensor(np.stack([returns, places]), dtype=torch.float32, device=facts.device)
        self._optimiser = torch.optim.AdamW(network.parameters(), learning_rate, fused=True)
        self._kept: dict[int, Batch] = {}
        self._edges = 0

    def groups(self, days: Indices) -> list[list[Indices]]:
        """The cases of these days in batches, whose days lie far apart because neighbours share their outcomes."""
        origins = [rows for rows in self.days.rows if days[0] <= self.days.day[rows[0]] <= days[-1]]
        size = min(DAYS_A_STEP, max(1, CASES_A_STEP // max(map(len, origins))))
        count = -(-len(origins) // size)
        return [origins[start::count] for start in range(count)]

    def batch(self, group: Sequence[Indices]) -> Batch:
        batch = self._kept.get(group[0][0])
        if batch is None:
            batch = self.days.batch(group)
            self._edges += len(batch.around or ())
            if self._edges <= KEPT_EDGES:
                self._kept[group[0][0]] = batch
        return batch

    def _loss(self, batch: Batch) -> Tensor:
        network, present = self.network, batch.present
        columns = network(batch, self.days.windows(batch.rows)), *self._outcomes[:, batch.rows]
        scores, returns, places = (
            column.new_zeros(present.shape).masked_scatter(present, column) for column in columns
        )
        loss = sum(loss(scores, returns, places, present) for name, loss in LOSSES.items() if name in network.parts)
        if "translation" in network.parts:
            loss = loss + network.translation(self._facts[:, torch.randint(self._facts.shape[1], (FACTS_A_STEP,))])
        return loss

    def epoch(self, groups: Sequence[Sequence[Indices]]) -> Network:
        """Returns a network with the mean of the weights over the epoch's steps, each of which is mostly noise."""
        self.network.train()
        mean = copy.deepcopy(self.network)
        pairs = [(kept.data, own.data) for kept, own in zip(mean.parameters(), self.network.parameters(), strict=True)]
        for step, index in enumerate(torch.randperm(len(groups)).tolist(), 1):
            self._optimiser.zero_grad()
            self._loss(self.batch(groups[index])).backward()
            self._optimiser.step()
            for kept, own in pairs:
                kept.lerp_(own, 1 / step)
        mean.eval()
        return mean

    def correlation(self, network: Network, groups: Sequence[Sequence[Indices]]) -> float:
        """The mean over days of the correlation of the scores with the order of returns."""
        days = []
        with torch.no_grad():
            for group in groups:
                batch = self.batch(group)
                scores = network(batch, self.days.windows(batch.rows))
                pairs = torch.stack([scores, -self._outcomes[1, batch.rows]]).split([len(rows) for rows in group], 1)
                days += [torch.corrcoef(pair)[0, 1] for pair in pairs if pair.shape[1] > 1]
        return float(torch.stack(days).nan_to_num().mean()) if days else 0.0

    def run(self, learning: Indices, validation: Indices, epochs: int, patience: int) -> list[float]:
        """Leave the network with its best epoch's mean weights, and return each epoch's correlation."""
        groups, held_out, record, best = self.groups(learning), self.groups(validation), [], {}
        for epoch in range(epochs):
            mean = self.epoch(groups)
            record.append(self.correlation(mean, held_out))
            if np.argmax(record) == epoch:
                best = mean.state_dict()
            elif epoch - np.argmax(record) >= patience and (epoch + 1) * len(groups) >= LEAST_STEPS:
                break
        self.network.load_state_dict(best)
        return record
