"""The best model: a rule for quiet days and a release's jump, corrected by regressions on tables and on text."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases, State
from finloom.forecast.risk.additions import added, fit_addition
from finloom.forecast.risk.outcomes import HORIZONS, Floats, answer
from finloom.forecast.risk.rule import Rule
from finloom.forecast.risk.tails import tail_of
from finloom.forecast.risk.tracking import MAY_REACT, tracking

TABLES = ("prices", "earnings", "vix", "sector")
SHARED = ("market_", "vix_", "jump_of_others")  # the same for all of a day's cases, so they are seen far less often
NOISE = {1: 2.0, 3: 4.0, 7: 1.7, 15: 1.2, 30: 1.0}  # the penalty grows with that of the outcome
MEAN_MOVE = 0.75  # in deviations
WILDEST = 8.0  # mean moves; one beyond it counts as no more
# Value at risk and shortfall in deviations, for a quiet day, one that may react and one that will, before any case.
TAILS, TAIL_CASES = np.array([[1.55, 2.3], [1.6, 2.6], [1.55, 2.3]]), 200
SURE = (MAY_REACT, 0.85)


def _features(cases: Cases) -> pd.DataFrame:
    names = [name for group in TABLES for name in cases.groups.get(group, ()) if not name.startswith("past_")]
    return cases.features[names].astype(float)


def _design(rule: Rule, plain: Floats, horizon: int) -> Floats:
    """Each feature has one weight always, one more as far as a release fills the days, and one just after a release."""
    filled = rule.next_reacts if horizon == 1 else np.prod(rule.release(horizon), axis=0)
    always = 1 - filled / 2 if horizon == 1 else np.ones(len(plain))
    return np.hstack([plain * share[:, None] for share in (always, 0.7 * filled, 0.35 * rule.just_reacted)])


@dataclass
class Ensemble:
    """Ridge regressions correct the `Rule`, and so fall back on it where cases are few.

    The next day's scale is fitted to the size of its move, by a gamma regression, since a twentieth of the cases is too
    few to fit a quantile to. Value at risk is a multiple of that scale, tracked by its breaches up to each origin.
    Text comes last, as `additions`; with a `text_penalty` it is let in whether or not it has earned that.
    """

    penalty: float = 150.0
    shared: float = 2.0
    text_penalty: float | None = None
    tracks: bool = True

    def _plain(self, cases: Cases) -> Floats:
        values = np.nan_to_num(_features(cases).to_numpy() - self._centre).clip(-3, 3)
        return np.column_stack([np.ones(len(cases)), values])

    def fit(self, cases: Cases) -> Self:
        assert cases.outcome is not None
        rule, features = Rule(cases), _features(cases)
        self._centre = features.mean().fillna(0).to_numpy()
        plain, crowd = self._plain(cases), len(cases) / cases.keys["origin"].dt.floor("7D").nunique()
        extra = [0, *(self.shared * crowd * name.startswith(SHARED) for name in features.columns)]
        ridge = np.diag(np.tile(self.penalty + np.array(extra), 3))
        errors, weights = np.asarray(cases.target) - rule.log_vols(), []
        for horizon, left in zip(HORIZONS, errors.T, strict=True):
            table = _design(rule, plain, horizon)
            weights.append(np.linalg.solve(table.T @ table + NOISE[horizon] * ridge, table.T @ left))
            left -= table @ weights[-1]
        self._weights, self._additions = np.array(weights), {}
        for group, names in cases.groups.items():
            if group not in TABLES and names:
                self._additions[group] = fit_addition(cases.features[names], errors, self.text_penalty)
                errors -= added(cases.features[names], self._additions[group])
        losses = -cases.outcome["return"].to_numpy() / np.exp(rule.next_day() + self._text(cases)[:, 0])
        self._fit_tails(rule, _design(rule, plain, 1), losses, NOISE[1] * ridge)
        return self

    def _fit_tails(self, rule: Rule, table: Floats, losses: Floats, ridge: Floats) -> None:
        sizes, self._scale = np.minimum(abs(losses) / MEAN_MOVE, WILDEST), np.zeros(table.shape[1])
        inverse = np.linalg.inv(table.T @ table + ridge)
        for _ in range(4):  # Fisher's scoring
            misses = np.minimum(sizes * np.exp(-table @ self._scale), WILDEST) - 1
            self._scale += inverse @ (table.T @ misses - ridge @ self._scale)
        scaled, sorts, self._tails = (
            losses * np.exp(-table @ self._scale),
            np.digitize(rule.next_reacts, SURE),
            TAILS.copy(),
        )
        for sort in np.unique(sorts):
            own = scaled[sorts == sort]
            self._tails[sort] = np.average([tail_of(own), TAILS[sort]], axis=0, weights=[len(own), TAIL_CASES])

    def _text(self, cases: Cases) -> Floats:
        parts = (added(cases.features[cases.groups[group]], addition) for group, addition in self._additions.items())
        return sum(parts, np.zeros((len(cases), len(HORIZONS))))

    def _fitted(self, cases: Cases) -> pd.DataFrame:
        rule, plain, text = Rule(cases), self._plain(cases), self._text(cases)
        learned = [_design(rule, plain, h) @ weights for h, weights in zip(HORIZONS, self._weights, strict=True)]
        scale = np.exp(rule.next_day() + text[:, 0] + _design(rule, plain, 1) @ self._scale)
        losses = self._tails[np.digitize(rule.next_reacts, SURE)].T * scale
        return answer(rule.log_vols() + np.column_stack(learned) + text, *losses)

    def predict(self, cases: Cases) -> pd.DataFrame:
        return tracking(self._fitted, cases) if self.tracks else self._fitted(cases)

    def state(self) -> State:
        arrays = {"centre": self._centre, "weights": self._weights, "scale": self._scale, "tails": self._tails}
        return {**arrays, **{f"added_{group}": addition for group, addition in self._additions.items()}}

    def restore(self, state: State) -> None:
        arrays = {name: np.asarray(values) for name, values in state.items()}
        self._centre, self._weights, self._scale, self._tails = (
            arrays.pop(n) for n in ("centre", "weights", "scale", "tails")
        )
        self._additions = {name.removeprefix("added_"): addition for name, addition in arrays.items()}
