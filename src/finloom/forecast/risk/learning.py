"""How the neural models of risk are trained: as corrections to a regression, for as long as validation says."""

import copy
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from finloom.forecast.neural.runtime import arrays_of, choose_device, restore_arrays, seeded
from finloom.forecast.protocols import Cases, Mask, State
from finloom.forecast.risk.outcomes import HORIZONS, Floats
from finloom.forecast.risk.tails import Tails
from finloom.forecast.risk.tracking import tracking
from finloom.schema.errors import UsageError

MOST_CASES = 8000
LEAST_BATCH, MOST_STEPS = 32, 50  # cases a step, and steps an epoch
PREDICTED_AT_ONCE = 512
PURGE = pd.Timedelta(days=45)  # the longest horizon, on the calendar
KINDS = ("before", "after", "day")


def standard(values: Floats, centre: Floats, spread: Floats) -> Floats:
    """What is missing, or never varied in training, becomes 0."""
    return np.nan_to_num((values - centre) / np.where(spread > 1e-9, spread, np.inf)).clip(-5, 5)


def moments(values: Floats) -> Floats:
    """Each column's mean and standard deviation."""
    known = np.isfinite(values)
    counts = known.sum(axis=0).clip(1)
    means = values.sum(axis=0, where=known) / counts
    return np.stack([means, np.sqrt(np.square(values - means).sum(axis=0, where=known) / counts)])


@dataclass(frozen=True)
class Start:
    """A ridge regression of log volatility on the kind of case and on some features. It is a network's first answer."""

    columns: list[str]
    moments: list[list[float]]
    weights: list[list[float]]

    @classmethod
    def of(cls, cases: Cases, columns: list[str]) -> Self:
        scaling = moments(cases.features[columns].to_numpy(float)).tolist()
        table = cls(columns, scaling, []).table(cases)
        penalties = np.diag([0, *[1] * len(KINDS), *[2 * len(columns)] * len(columns)])
        weights = np.linalg.solve(table.T @ table + penalties, table.T @ np.asarray(cases.target))
        return cls(columns, scaling, weights.tolist())

    def table(self, cases: Cases) -> Floats:
        features = standard(cases.features[self.columns].to_numpy(float), *np.array(self.moments))
        return np.column_stack([np.ones(len(cases)), *(cases.keys["kind"] == kind for kind in KINDS), features])

    def log_vols(self, cases: Cases) -> Floats:
        return np.asarray(self.table(cases) @ np.array(self.weights))


class Choice(NamedTuple):
    """What validation chose. `trust` is the share of the network's corrections to volatility that held there."""

    score: float
    weight: float
    epochs: int
    trust: float


def head(size: int, outputs: int) -> nn.Module:
    """It starts at zero, and so leaves the regression's answer as it is."""
    last = nn.Linear(size, outputs)
    for weights in last.parameters():
        nn.init.zeros_(weights)
    return nn.Sequential(nn.ReLU(), nn.Dropout(0.2), last)


@dataclass
class Learner(ABC):
    """The loss is a weight times the squared error plus the rest times a second loss, for the best of `loss_weights`.

    A network is built from a dict of shapes. It has `adapt(inputs)` to fit its scalers, `prepare(inputs)` to make
    tensors, and `forward(tensors, rows)`, whose first outputs are added to the log volatilities and whose fifth is
    added to the log of the value at risk. After a fit, `chosen` is a `Choice`. One that `tracks` scales its value at
    risk by its breaches up to each origin.
    """

    loss_weights: tuple[float, ...] = (1.0,)
    epochs: int = 30
    patience: int = 3
    learning_rate: float = 0.002
    device: str = "cpu"
    seed: int = 0
    tracks: bool = False

    def __post_init__(self) -> None:
        if self.epochs < 1 or not self.loss_weights or not all(0 < weight <= 1 for weight in self.loss_weights):
            raise UsageError("The model needs at least one epoch, and loss weights above 0 and at most 1.")
        choose_device(self.device)

    @abstractmethod
    def inputs(self, cases: Cases) -> Any:
        """What the network reads, with its `shapes`."""

    @abstractmethod
    def network(self, shapes: dict[str, int]) -> nn.Module: ...

    @abstractmethod
    def second_targets(self, cases: Cases, scale: Floats) -> Floats:
        """A row a case. `scale` is the regression's shortest volatility."""

    @abstractmethod
    def second_loss(self, outputs: Tensor, targets: Tensor) -> Tensor: ...

    def score(self, ratios: Tensor) -> float:
        """What validation goes by, from each loss over the regression's."""
        return float(ratios[0])

    def start_columns(self, cases: Cases) -> list[str]:
        return []

    def taught(self, cases: Cases) -> Mask:
        return np.arange(len(cases)) >= len(cases) - MOST_CASES

    def split(self, cases: Cases) -> tuple[Mask, Mask]:
        """The cases to learn from and the last fifth, to choose by. Unless too few remain, they share no day."""
        origins = cases.keys["origin"]
        validation = np.arange(len(cases)) >= 0.8 * len(cases)
        purged = np.asarray(origins + PURGE <= origins[validation].min())
        return purged if purged.sum() >= validation.sum() else ~validation, validation

    def _targets(self, cases: Cases, learning: Mask) -> list[Tensor]:
        log_vols = Start.of(cases.rows(learning), self.start_columns(cases)).log_vols(cases)
        targets = np.asarray(cases.target) - log_vols, self.second_targets(cases, np.exp(log_vols[:, 0]))
        return [torch.tensor(values, dtype=torch.float32, device=choose_device(self.device)) for values in targets]

    def _losses(self, outputs: Tensor, targets: list[Tensor], rows: Tensor, trust: float = 1.0) -> Tensor:
        squares = (trust * outputs[:, : len(HORIZONS)] - targets[0][rows]).square().mean()
        return torch.stack([squares, self.second_loss(outputs, targets[1][rows])])

    def _epochs(self, tensors: Any, targets: list[Tensor], learning: Mask, weight: float) -> Iterator[nn.Module]:
        """After each epoch, a moving average of the weights, as a single step is mostly noise."""
        network, rows = copy.deepcopy(self._network).train(), torch.tensor(np.flatnonzero(learning))
        average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.9)).eval()
        optimiser = torch.optim.AdamW(network.parameters(), self.learning_rate, fused=True)
        shares = targets[0].new_tensor([weight, 1 - weight])
        for _ in range(self.epochs):
            for batch in rows[torch.randperm(len(rows))].split(max(LEAST_BATCH, len(rows) // MOST_STEPS)):
                optimiser.zero_grad()
                (self._losses(network(tensors, batch), targets, batch) @ shares).backward()
                optimiser.step()
                average.update_parameters(network)
            yield average.module

    def _best(self, tensors: Any, cases: Cases, weight: float) -> Choice:
        learning, validation = self.split(cases)
        targets, rows = self._targets(cases, learning), torch.tensor(np.flatnonzero(validation))
        with torch.no_grad():
            first = self._losses(self._network.eval()(tensors, rows), targets, rows).clamp(min=1e-9)
        record = []
        with seeded(self.seed, choose_device(self.device)):
            for epochs, network in enumerate(self._epochs(tensors, targets, learning, weight), 1):
                with torch.no_grad():
                    outputs = network(tensors, rows)
                own = outputs[:, : len(HORIZONS)]
                trust = float(((own * targets[0][rows]).sum() / own.square().sum()).nan_to_num().clamp(0, 1))
                record.append(
                    Choice(self.score(self._losses(outputs, targets, rows, trust) / first), weight, epochs, trust)
                )
                if epochs - min(record).epochs >= self.patience:
                    break
        return min(record)

    def fit(self, cases: Cases) -> Self:
        """Choose the loss weight, the epochs and the trust, then train anew with the validation cases too."""
        cases, device = cases.rows(self.taught(cases)), choose_device(self.device)
        inputs, everything = self.inputs(cases), np.ones(len(cases), bool)
        with seeded(self.seed, device):
            self._shapes, self._network = inputs.shapes, self.network(inputs.shapes).to(device)
            self._network.adapt(inputs)
            tensors = self._network.prepare(inputs)
            self.chosen = min(self._best(tensors, cases, weight) for weight in self.loss_weights)
            run = self._epochs(tensors, self._targets(cases, everything), everything, self.chosen.weight)
            self._network = [next(run) for _ in range(self.chosen.epochs)][-1]
        self._start = Start.of(cases, self.start_columns(cases))
        self._tails = Tails.of(cases, self._forecast(cases, self._network, tensors)[1])
        self._last_learned = cases.keys["origin"].max()
        return self

    def _forecast(self, cases: Cases, network: nn.Module, tensors: Any) -> tuple[Floats, Floats]:
        with torch.no_grad():
            parts = [network(tensors, rows) for rows in torch.arange(len(cases)).split(PREDICTED_AT_ONCE)]
        outputs = np.asarray(torch.cat(parts).cpu())
        start = self._start.log_vols(cases)
        log_vols = start + self.chosen.trust * outputs[:, : len(HORIZONS)]
        return log_vols, np.exp(start[:, 0] + outputs[:, 0] + outputs[:, len(HORIZONS)])

    def predict(self, cases: Cases) -> pd.DataFrame:
        return tracking(self._fitted, cases, self._last_learned) if self.tracks else self._fitted(cases)

    def _fitted(self, cases: Cases) -> pd.DataFrame:
        """On the CPU in double precision, as in single a case's rounding depends on what else is in its batch."""
        network = copy.deepcopy(self._network).cpu().double().eval()
        return self._tails.answer(cases, *self._forecast(cases, network, network.prepare(self.inputs(cases))))

    def state(self) -> State:
        settings = [self._shapes, asdict(self._start), self._tails.multiples, self.chosen, str(self._last_learned)]
        return {**arrays_of(self._network), "settings": json.dumps(settings)}

    def restore(self, state: State) -> None:
        self._shapes, start, multiples, chosen, last_learned = json.loads(str(state["settings"]))
        self._last_learned = pd.Timestamp(last_learned)
        self._start, self._tails, self.chosen = Start(**start), Tails(multiples), Choice(*chosen)
        with seeded(self.seed):
            self._network = self.network(self._shapes)
        restore_arrays(self._network, state)
