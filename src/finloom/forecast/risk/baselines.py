"""The plain answers. Those that learn do so for each kind of case apart, and so allow for a release on average."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import digamma, ndtri

from finloom.forecast.models import Estimator
from finloom.forecast.protocols import Cases
from finloom.forecast.risk.outcomes import HORIZONS, TAIL, Floats, answer
from finloom.forecast.risk.tails import Tails, alike
from finloom.schema.errors import UsageError

NORMAL_VAR = -float(ndtri(TAIL))
NORMAL_ES = float(np.exp(-(NORMAL_VAR**2) / 2) / np.sqrt(2 * np.pi) / TAIL)


def need_prices(cases: Cases) -> None:
    if "prices" not in cases.groups:
        raise UsageError("This model of risk needs the group of features prices. Add it to --features.")


def _past(cases: Cases) -> Floats:
    need_prices(cases)
    return cases.features[[f"past_{horizon}" for horizon in HORIZONS]].to_numpy(float)


@dataclass
class Past:
    """The next days will be like as many before them, and returns are normal."""

    def fit(self, cases: Cases) -> Self:
        return self

    def predict(self, cases: Cases) -> pd.DataFrame:
        past = _past(cases)
        return answer(past, NORMAL_VAR * np.exp(past[:, -1]), NORMAL_ES * np.exp(past[:, -1]))


@dataclass
class Historical:
    """Historical simulation: the next days are drawn from the stock's last `days`."""

    days: int = 250

    def fit(self, cases: Cases) -> Self:
        return self

    def predict(self, cases: Cases) -> pd.DataFrame:
        losses = np.sort(-cases.context.returns(cases, self.days))  # unknown ones go last
        counts = np.isfinite(losses).sum(axis=1).clip(1)
        bound = np.fmax(losses[np.arange(len(cases)), np.ceil((1 - TAIL) * counts).astype(int) - 1], 1e-4)
        beyond = np.nansum(np.maximum(losses - bound[:, None], 0), axis=1) / counts / TAIL
        spread = np.fmax(np.ma.masked_invalid(losses).std(axis=1).filled(np.nan), 1e-4)
        return answer(np.log(spread)[:, None] + sampling_bias(), bound, bound + beyond)


def sampling_bias() -> Floats:
    """For each horizon, the mean log of the population deviation of that many standard normal returns."""
    days = np.array(HORIZONS)
    return np.asarray((digamma((days - 1) / 2) - np.log(days / 2)) / 2)


@dataclass
class Constant:
    """One answer for all stocks: the mean log volatility and the quantile of the losses in the training cases."""

    def fit(self, cases: Cases) -> Self:
        target = np.asarray(cases.target)
        self._means = pd.DataFrame({kind: target[rows].mean(axis=0) for kind, rows in alike(cases).items()})
        self._tails = Tails.of(cases, 1.0)
        return self

    def predict(self, cases: Cases) -> pd.DataFrame:
        return self._tails.answer(cases, self._means[cases.keys["kind"]].T, 1.0)


@dataclass
class EarlierCalls(Constant):
    """The mean of the same company's earlier outcomes (Yu, Liu and He, 2024), or of all if it has none."""

    def fit(self, cases: Cases) -> Self:
        super().fit(cases)
        self._own = pd.DataFrame(cases.target).groupby([cases.keys["company"], cases.keys["kind"]]).mean()
        self._tails = Tails.of(cases, np.exp(self._log_vols(cases)[:, 1]))
        return self

    def _log_vols(self, cases: Cases) -> Floats:
        own = self._own.reindex(pd.MultiIndex.from_frame(cases.keys[["company", "kind"]])).to_numpy()
        return np.where(np.isnan(own), self._means[cases.keys["kind"]].T, own)

    def predict(self, cases: Cases) -> pd.DataFrame:
        log_vols = self._log_vols(cases)
        return self._tails.answer(cases, log_vols, np.exp(log_vols[:, 1]))


@dataclass
class Har:
    """Heterogeneous autoregression (Corsi, 2009): regress future log volatility on its trailing values.

    Logs are used because realised volatility is close to log-normal. The slight penalty matters only with few cases.
    """

    penalty: float = 1.0

    def fit(self, cases: Cases) -> Self:
        past, target, self._weights = _past(cases), np.asarray(cases.target), {}
        for kind, rows in alike(cases).items():
            centre, level = past[rows].mean(axis=0), target[rows].mean(axis=0)
            table = past[rows] - centre
            slopes = np.linalg.solve(table.T @ table + self.penalty * np.eye(len(centre)), table.T @ target[rows])
            self._weights[kind] = level - centre @ slopes, slopes
        self._tails = Tails.of(cases, np.exp(self._log_vols(cases)[:, 0]))
        return self

    def _log_vols(self, cases: Cases) -> Floats:
        past = _past(cases)
        log_vols = np.empty_like(past)
        for kind, (level, slopes) in self._weights.items():
            rows = np.asarray(cases.keys["kind"] == kind)
            log_vols[rows] = level + past[rows] @ slopes
        return log_vols

    def predict(self, cases: Cases) -> pd.DataFrame:
        log_vols = self._log_vols(cases)
        return self._tails.answer(cases, log_vols, np.exp(log_vols[:, 0]))


@dataclass
class Regressor:
    """A scikit-learn regressor for each horizon. Its value at risk is a multiple of its shortest volatility."""

    estimator: Any
    seed: int = 0

    def fit(self, cases: Cases) -> Self:
        from sklearn.base import clone

        targets = pd.DataFrame(cases.target).items()
        self._fitted = [Estimator(clone(self.estimator), self.seed).fit(replace(cases, target=y)) for _, y in targets]
        self._tails = Tails.of(cases, np.exp(self._fitted[0].predict(cases)))
        return self

    def predict(self, cases: Cases) -> pd.DataFrame:
        log_vols = np.column_stack([model.predict(cases) for model in self._fitted])
        return self._tails.answer(cases, log_vols, np.exp(log_vols[:, 0]))
