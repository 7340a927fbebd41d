"""The Bayesian VAR as a model of risk."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases
from finloom.forecast.risk.baselines import need_prices
from finloom.forecast.risk.bayesian_var.gibbs import sample
from finloom.forecast.risk.bayesian_var.regressions import PRIOR, WINDOW, Regressions, trailing_of
from finloom.forecast.risk.outcomes import HORIZONS, Floats
from finloom.forecast.risk.tails import Tails
from finloom.forecast.risk.tracking import tracking

AT_ONCE = 200  # cases; more would spill out of the processor's cache
FOR_TAILS = 6000  # of the latest training cases


@dataclass
class BayesianVar:
    """Each case has a posterior of its own, from its stock's latest `window` days. Only the tails are pooled.

    The value at risk tracks its own breaches between fits.
    """

    window: int = WINDOW
    chains: int = 4
    draws: int = 100
    seed: int = 0

    def _log_vols(self, cases: Cases) -> Floats:
        need_prices(cases)
        day, column = cases.context.place(cases)
        columns, stock = np.unique(column, return_inverse=True)
        trailing, order = trailing_of(cases.context.daily[columns]), np.argsort(stock, kind="stable")
        stocks = [vars(Regressions.of(own, day[stock == i], self.window)).values() for i, own in enumerate(trailing)]
        arrays = [np.concatenate(parts) for parts in zip(*stocks, strict=True)]
        log_vols = np.empty((len(day), len(HORIZONS)))
        for start in range(0, len(day), AT_ONCE):
            some = Regressions(*(array[start : start + AT_ONCE] for array in arrays))
            posterior = sample(some.products, PRIOR, self.chains, self.draws, self.seed)
            log_vols[order[start : start + AT_ONCE]] = some.means(posterior).mean(axis=2)
        return log_vols

    def fit(self, cases: Cases) -> Self:
        cases = cases.rows(np.arange(len(cases)) >= len(cases) - FOR_TAILS)
        self._tails = Tails.of(cases, np.exp(self._log_vols(cases)[:, 0]))
        self._last_learned = cases.keys["origin"].max()
        return self

    def predict(self, cases: Cases) -> pd.DataFrame:
        return tracking(self._fitted, cases, self._last_learned)

    def _fitted(self, cases: Cases) -> pd.DataFrame:
        log_vols = self._log_vols(cases)
        return self._tails.answer(cases, log_vols, np.exp(log_vols[:, 0]))
