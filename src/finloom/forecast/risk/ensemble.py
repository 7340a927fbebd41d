"""The best model: a rule for quiet days and a release's jump, corrected by a regression and by trees."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases, State
from finloom.forecast.risk.baselines import need_prices, sampling_bias
from finloom.forecast.risk.outcomes import HORIZONS, Floats, answer
from finloom.forecast.risk.release_features import JUMP
from finloom.forecast.risk.tails import tail_of


class _Tables:
    def __init__(self, cases: Cases) -> None:
        need_prices(cases)
        self.features = cases.features.astype(float)
        self.usual = self.features["usual"].to_numpy()
        self.excess = self.column("jump", self.usual + np.log(JUMP)) - self.usual
        levels = [name for name in self.features.columns if name.startswith("past_") or name in ("usual", "jump")]
        self.features[levels] = self.features[levels].sub(self.usual, axis=0)

    def column(self, name: str, default: Floats | float = 0.0) -> Floats:
        return self.features[name].to_numpy() if name in self.features else np.broadcast_to(default, len(self.usual))

    def rule(self, horizon: int) -> Floats:
        lift = np.log1p(np.exp(2 * self.excess) / horizon * 0.6) / 2
        return np.asarray(self.usual + (self.column(f"release_{horizon}") + self.column(f"due_{horizon}")) * lift)

    def linear(self, horizon: int) -> Floats:
        plain = np.column_stack([np.ones(len(self.usual)), np.nan_to_num(self.features.to_numpy())])
        return np.hstack([plain, plain * self.column(f"release_{horizon}")[:, None]])


@dataclass
class Ensemble:
    penalty: float = 50.0

    def fit(self, cases: Cases) -> Self:
        assert cases.outcome is not None
        tables, weights = _Tables(cases), []
        for horizon, bias, target in zip(HORIZONS, sampling_bias(), np.asarray(cases.target).T, strict=True):
            table, left = tables.linear(horizon), target - tables.rule(horizon) - bias
            weights.append(np.linalg.solve(table.T @ table + self.penalty * np.eye(table.shape[1]), table.T @ left))
        self._weights = np.array(weights)
        self._tail = np.array(tail_of(-cases.outcome["return"].to_numpy() / np.exp(tables.rule(1))))
        return self

    def predict(self, cases: Cases) -> pd.DataFrame:
        tables = _Tables(cases)
        found = [
            tables.rule(h) + tables.linear(h) @ weights for h, weights in zip(HORIZONS, self._weights, strict=True)
        ]
        return answer(np.column_stack(found) + sampling_bias(), *(self._tail[:, None] * np.exp(tables.rule(1))))

    def state(self) -> State:
        return {"weights": self._weights, "tail": self._tail}

    def restore(self, state: State) -> None:
        self._weights, self._tail = np.asarray(state["weights"]), np.asarray(state["tail"])
