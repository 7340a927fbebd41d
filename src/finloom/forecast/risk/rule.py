"""The answer before anything is learned: a stock's quiet days, and the jump of a release if one may fall among them."""

import numpy as np

from finloom.forecast.protocols import Cases
from finloom.forecast.risk.baselines import need_prices, sampling_bias
from finloom.forecast.risk.outcomes import HORIZONS, Floats
from finloom.forecast.risk.release_features import JUMP

REVERSION = {1: 0.0, 3: 0.05, 7: 0.1, 15: 0.2, 30: 0.3}  # the way back to the long-run level, by horizon
BY_RANGES = 0.3
TYPICAL = 0.6  # of a jump's variance. Most are smaller than the mean, and the outcome is a logarithm.


class Rule:
    """All is in logarithms. It needs no release among the training cases to allow for one."""

    def __init__(self, cases: Cases) -> None:
        need_prices(cases)
        self._features, self.usual = cases.features, cases.features["usual"].to_numpy(float)
        self.jump = self.feature("jump") + np.log(JUMP) + self.usual
        self.next_reacts, self.just_reacted = self.feature("release_1"), self.feature("release_0")

    def feature(self, name: str) -> Floats:
        return np.asarray(np.nan_to_num(self._features[name]) if name in self._features else 0 * self.usual, float)

    def quiet(self, horizon: int) -> Floats:
        by_ranges = self.feature("ranges_15") - self.feature("moves_15")
        return np.asarray(self.usual + REVERSION[horizon] * self.feature("moves_250") + BY_RANGES * by_ranges)

    def release(self, horizon: int) -> tuple[Floats, Floats]:
        """The chance of a release in these days, and its share of their variance if there is one."""
        ratio = TYPICAL * np.exp(2 * (self.jump - self.usual))
        return self.feature(f"release_{horizon}") + self.feature(f"due_{horizon}"), ratio / (ratio + horizon)

    def log_vols(self) -> Floats:
        lifts = [-chance * np.log1p(-share) / 2 for chance, share in map(self.release, HORIZONS)]
        return np.column_stack([self.quiet(horizon) for horizon in HORIZONS]) + np.column_stack(lifts) + sampling_bias()

    def next_day(self) -> Floats:
        quiet = self.quiet(1)
        return np.asarray(quiet + np.log1p(self.next_reacts * np.expm1(np.maximum(self.jump - quiet, 0))))
