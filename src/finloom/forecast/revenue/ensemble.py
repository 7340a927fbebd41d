"""The best model: trees and a logistic regression on the statements, then a calibration that weighs all else."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from finloom.forecast.boosting import REPEATABLE
from finloom.forecast.protocols import Cases, State
from finloom.forecast.revenue.history import UNITLESS
from finloom.forecast.revenue.statements import Floats

PARTS = 3
# These say much the same of many companies at once, so their cases count for less, and their weights are held tighter.
SHARED = ("peers", "macro", "sector")
LEAST_FOR_TREES = 1500  # cases
TREES = {
    "objective": "binary",
    "learning_rate": 0.1,
    "num_leaves": 12,
    "min_data_in_leaf": 30,
    "feature_fraction": 0.4,
    "extra_trees": True,
    "lambda_l2": 10.0,
    "max_bin": 63,
    **REPEATABLE,
}


def logistic(
    table: Floats, up: Floats, offset: Floats | float, penalty: Floats | float, worth: Floats | float = 1.0
) -> Floats:
    """Ridge logistic regression by Newton's method. scikit-learn's has no offset, so it cannot shrink toward a rule."""
    weights, ridge = np.zeros(table.shape[1]), np.diag(np.broadcast_to(penalty, table.shape[1]))
    for _ in range(30):
        p = expit(offset + table @ weights)
        scaled = table * np.sqrt(worth * p * (1 - p))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + ridge, table.T @ (worth * (up - p)) - ridge @ weights)
        weights += step / max(1.0, float(np.abs(table @ step).sum()) / max(1, len(up)))  # a full step can overshoot
        if np.abs(step).max() < 1e-3:
            break
    return weights


class _Tables:
    """The features as each part takes them. Growth counts in swings: 2% is a sure rise for a steady company only."""

    def __init__(self, cases: Cases) -> None:
        own = cases.features[cases.groups.get("statements", [])]
        self.outside = cases.features.drop(columns=own.columns).fillna(0).to_numpy(float)
        if own.columns.empty:
            self.linear, self.rule = np.ones((len(own), 1)), np.zeros(len(own))
            self.trees = self.linear
            return
        rates, swing = own.drop(columns=UNITLESS), own["swing"]
        swings = rates.div(swing, axis=0)
        middle = swings[["growth_1", "seasonal", "seasonal_from_all"]].mean(axis=1).fillna(swings["over_base"])
        if "so_far" in swings:  # the quarters already published all but settle the year now ending
            middle = (4 * swings["so_far"]).where(own["steps"] == 1).fillna(middle)
        plain = own[UNITLESS].assign(swing=np.log(swing / 0.05), steps=own["steps"] - 1, middle=np.tanh(middle / 4))
        self.rule = 2.5 * np.tanh(middle.fillna(0).to_numpy() / 2)
        self.trees = np.hstack([plain, swings, rates[["growth_1", "seasonal", "over_base", "trend"]]])
        near = np.tanh(swings[["growth_1", "growth_2", "seasonal", "seasonal_from_all", "trend", "over_base"]] / 2)
        late = near * (own[["steps"]].to_numpy() > 1)
        parts = (np.ones((len(own), 1)), plain, np.tanh(swings / 3), np.tanh(rates / 0.06), near, late)
        self.linear = np.nan_to_num(np.hstack(parts))


@dataclass
class Ensemble:
    """Fit both on two thirds of the companies, three times over, and calibrate on the thirds left out.

    The calibration is also where peers, markets and text enter, as additions to the log odds. An input that says
    nothing of a case then adds nothing, however many of the training cases it covered. A case's worth there halves in
    `half_life` years. With few cases there are no trees, and the regression stays near a rule: the mean of the last
    growth and the seasonal projections.
    """

    trees: int = 120
    penalty: float = 50.0
    half_life: float = 3.0
    seed: int = 0

    def _votes(self, tables: _Tables, part: int, rows: Any = slice(None)) -> Floats:
        linear = tables.rule[rows] + tables.linear[rows] @ self._linear[part]
        grown = self._boosters[part].predict(tables.trees[rows], raw_score=True) if self._boosters else linear
        return np.column_stack([(linear + grown) / 2, (grown - linear) / 2])

    def fit(self, cases: Cases) -> Self:
        tables, up = _Tables(cases), np.asarray(cases.target, float)
        companies = pd.factorize(cases.keys["company"], sort=True)[0]
        part_of = np.random.default_rng(self.seed).permutation(companies.max() + 1)[companies] % PARTS
        kept = [np.flatnonzero(part_of != part) for part in range(PARTS)]
        self._linear = np.array([logistic(tables.linear[k], up[k], tables.rule[k], self.penalty) for k in kept])
        self._boosters = []
        if len(cases) >= LEAST_FOR_TREES and "statements" in cases.groups:
            import lightgbm

            settings = TREES | {"seed": self.seed}
            binned = lightgbm.Dataset(tables.trees, up, params=settings)
            self._boosters = [lightgbm.train(settings, binned.subset(k.tolist()), self.trees) for k in kept]
        votes = np.zeros((len(cases), 2))
        for part in np.unique(part_of):
            votes[part_of == part] = self._votes(tables, part, part_of == part)
        table = np.column_stack([np.ones(len(cases)), votes, tables.outside])
        outside = [
            10.0 if g in SHARED else 1.0 for g, names in cases.groups.items() if g != "statements" for _ in names
        ]
        penalties = np.array([10.0, 30.0, 30.0, *outside])
        age = ((cases.keys["origin"].max() - cases.keys["origin"]).dt.days / 365).to_numpy()
        self._calibration = logistic(table, up, votes[:, 0], penalties, 0.5 ** (age / self.half_life))
        return self

    def predict(self, cases: Cases) -> Floats:
        tables = _Tables(cases)
        votes = np.mean([self._votes(tables, part) for part in range(PARTS)], axis=0)
        table = np.column_stack([np.ones(len(cases)), votes, tables.outside])
        return np.asarray(expit(votes[:, 0] + table @ self._calibration))

    def state(self) -> State:
        trees = {f"trees_{part}": booster.model_to_string() for part, booster in enumerate(self._boosters)}
        return {"linear": self._linear, "calibration": self._calibration, **trees}

    def restore(self, state: State) -> None:
        self._linear, self._calibration = np.asarray(state["linear"]), np.asarray(state["calibration"])
        self._boosters = []
        if "trees_0" in state:
            import lightgbm

            self._boosters = [lightgbm.Booster(model_str=str(state[f"trees_{part}"])) for part in range(PARTS)]
