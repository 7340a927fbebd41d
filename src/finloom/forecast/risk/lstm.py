"""The recurrent baselines of RiskLabs, which read nothing but a stock's latest returns."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from finloom.forecast.protocols import Cases
from finloom.forecast.risk.baselines import need_prices
from finloom.forecast.risk.learning import Learner, head
from finloom.forecast.risk.outcomes import HORIZONS, Floats, windows

DAYS, SIZE = 30, 32
USUAL_MOVE, LEAST_MOVE = 0.01, 0.001


def sizes(returns: Floats) -> Floats:
    """A single day's log volatility, near 0 on a usual day."""
    return np.log((np.abs(returns) + LEAST_MOVE) / USUAL_MOVE)


@dataclass(frozen=True)
class Returns:
    values: Floats
    shapes: dict[str, int] = field(default_factory=dict)


class Network(nn.Module):
    def __init__(self, attends: bool) -> None:
        super().__init__()
        self.lstm = nn.LSTM(3, SIZE, batch_first=True)
        self.query = nn.Linear(SIZE, SIZE, bias=False) if attends else None
        self.head = nn.Sequential(nn.Linear(SIZE * (1 + attends), SIZE), head(SIZE, 2 * len(HORIZONS) + 1))

    def adapt(self, inputs: Returns) -> None:
        """Returns have a scale of their own."""

    def prepare(self, inputs: Returns) -> Tensor:
        channels = [sizes(inputs.values), np.tanh(inputs.values / (3 * USUAL_MOVE)), np.isnan(inputs.values)]
        return torch.tensor(np.nan_to_num(np.stack(channels, axis=2))).to(self.lstm.weight_ih_l0)

    def forward(self, days: Tensor, rows: Tensor) -> Tensor:
        states = self.lstm(days[rows])[0]
        last = states[:, -1]
        if self.query is not None:
            shares = (states @ self.query(last)[:, :, None]).softmax(1)
            last = torch.cat([last, (shares * states).sum(1)], 1)
        return self.head(last)


@dataclass
class Lstm(Learner):
    """An LSTM (Gers et al., 2000) over 30 days. Its value at risk is a multiple of its shortest volatility."""

    learning_rate: float = 0.005
    patience: int = 6

    def inputs(self, cases: Cases) -> Returns:
        need_prices(cases)
        return Returns(cases.context.returns(cases, DAYS))

    def network(self, shapes: dict[str, int]) -> Network:
        return Network(attends=False)

    def second_targets(self, cases: Cases, scale: Floats) -> Floats:
        """The size of the last return of each horizon, where that is known."""
        day, column = cases.context.place(cases)
        ahead = windows(cases.context.daily.to_numpy(), day, column, range(1, max(HORIZONS) + 1))
        return sizes(ahead[:, np.subtract(HORIZONS, 1)])

    def second_loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return ((outputs[:, -len(HORIZONS) :] - targets.nan_to_num()) * targets.isfinite()).square().mean()


@dataclass
class AttentionLstm(Lstm):
    """With attention over the days (Luong et al., 2015), and single days' volatilities as a second task."""

    loss_weights: tuple[float, ...] = (0.9, 0.6, 0.3)

    def network(self, shapes: dict[str, int]) -> Network:
        return Network(attends=True)
