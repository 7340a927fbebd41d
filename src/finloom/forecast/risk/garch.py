"""GARCH(1,1) (Bollerslev, 1986) and its variants, fitted to each stock by `arch`."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from finloom.forecast.protocols import Cases
from finloom.forecast.risk.baselines import NORMAL_ES, NORMAL_VAR, sampling_bias
from finloom.forecast.risk.outcomes import HORIZONS, TAIL, Floats, answer
from finloom.forecast.risk.questions import WARM_UP

REFIT, LEAST_DAYS, MOST_DAYS = 252, 120, 1000
RISKMETRICS = np.array([1e-4, 0.06, 0.94])
# arch would take these bounds from the whole series, and so from the future. Returns are in percent.
VARIANCES = (1e-4, 1e4)


def student_tail(degrees: float) -> tuple[float, float]:
    """Value at risk and expected shortfall of Student's t with a variance of 1."""
    from scipy.stats import t

    bound, scale = -float(stdtrit(degrees, TAIL)), np.sqrt((degrees - 2) / degrees)
    return scale * bound, scale * t.pdf(bound, degrees) * (degrees + bound**2) / (degrees - 1) / TAIL


@dataclass
class Garch:
    """Each stock is fitted once a year, on up to four years. With under half a year, or no fit, it gets RiskMetrics'.

    `asymmetric` adds the term of GJR-GARCH, or of EGARCH, for falls. It knows nothing of releases.
    """

    process: Literal["garch", "egarch"] = "garch"
    asymmetric: bool = False
    errors: Literal["normal", "t"] = "normal"

    def fit(self, cases: Cases) -> Self:
        return self

    def _estimate(self, percents: Floats) -> tuple[Any, Floats, tuple[float, float]]:
        from arch.univariate import GARCH, arch_model

        if len(percents) >= LEAST_DAYS and (spread := percents.std()) > 0.01:
            model = arch_model(percents, mean="zero", vol=self.process, o=int(self.asymmetric), dist=self.errors)
            count, is_plain = model.volatility.num_params, self == Garch()
            with warnings.catch_warnings(action="ignore"):
                # A start saves the plain model its search over a grid, which takes as long as the fit.
                start = np.array([0.1 * spread**2, 0.08, 0.82]) if is_plain else None
                found = model.fit(disp="off", show_warning=False, starting_values=start)
            if found.convergence_flag == 0:
                values = found.params.to_numpy()
                tail = student_tail(values[-1]) if self.errors == "t" else (NORMAL_VAR, NORMAL_ES)
                return model.volatility, values[:count], tail
        return GARCH(), RISKMETRICS, (NORMAL_VAR, NORMAL_ES)

    def predict(self, cases: Cases) -> pd.DataFrame:
        history = cases.context
        daily, (day, column) = 100 * history.daily.to_numpy(), history.place(cases)
        paths, tails = np.empty((len(cases), max(HORIZONS))), np.empty((len(cases), 2))
        for rows in pd.Series(day).groupby([column, day // REFIT]).indices.values():
            stock, year = column[rows[0]], day[rows[0]] // REFIT
            days = np.flatnonzero(np.isfinite(daily[:, stock]))
            percents = daily[days, stock]
            if (key := (repr(self), stock, year)) not in history.memo:
                history.memo[key] = self._estimate(percents[days < year * REFIT][-MOST_DAYS:])
            process, values, tails[rows] = history.memo[key]
            # One more day gives the variance that follows the last.
            variances, first = np.empty(len(percents) + 1), process.backcast(percents[:WARM_UP] + 1e-6)
            process.compute_variance(
                values, np.append(percents, 0), variances, first, np.tile(VARIANCES, (len(variances), 1))
            )
            paths[rows] = _ahead(variances[days.searchsorted(day[rows], "right")], values, process.name == "EGARCH")
        means = (paths.cumsum(axis=1) / np.arange(1, max(HORIZONS) + 1))[:, np.array(HORIZONS) - 1]
        return answer(np.log(means / 1e4) / 2 + sampling_bias(), *(tails.T * np.sqrt(paths[:, 0]) / 100))


def _ahead(first: Floats, values: Floats, in_logs: bool) -> Floats:
    """Cases by days: the expected variance or, for EGARCH, that of the expected logarithm."""
    constant, size, *falls, last = values
    persistence = last if in_logs else size + sum(falls) / 2 + last
    powers = persistence ** np.arange(max(HORIZONS))
    paths = np.outer(np.log(first) if in_logs else first, powers) + constant * (powers.cumsum() - powers)
    return np.asarray(np.exp(paths.clip(-20, 20)) if in_logs else paths).clip(*VARIANCES)
