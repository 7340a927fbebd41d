"""What a group of features from text adds to a forecast that is already made: nothing, unless held-out cases agree."""

import numpy as np
import pandas as pd

from finloom.forecast.risk.outcomes import Floats

PARTS = 4
PENALTIES = (3e4, 1e4, 3e3, 1e3, 300.0, 100.0, 30.0)
LEAST_CASES = 100
FADE = "call_weight"


def _table(features: pd.DataFrame, centre: Floats, spread: Floats) -> Floats:
    """What is missing adds nothing, and a call adds less as the days pass."""
    table = np.nan_to_num((features.to_numpy(float) - centre) / spread).clip(-3, 3)
    if FADE in features:
        table *= np.outer(features[FADE].fillna(0), features.columns != FADE)
    return np.asarray(table)


def added(features: pd.DataFrame, addition: Floats) -> Floats:
    return _table(features, addition[:, 0], addition[:, 1]) @ addition[:, 2:]


def fit_addition(features: pd.DataFrame, errors: Floats, forced: float | None = None) -> Floats:
    """A row a feature: its centre, its spread, and its ridge weight on each column of the errors.

    Unless one is `forced`, the penalty is chosen over stretches of time left out in turn, and a gain within a standard
    error counts as none.
    """
    centre, spread = features.mean().fillna(0).to_numpy(float), features.std().to_numpy(float)
    spread = np.where(spread > 1e-6, spread, np.inf)
    table = _table(features, centre, spread)
    weights: np.ndarray = np.zeros((len(centre), errors.shape[1]))
    if (covered := table.any(axis=1)).sum() >= LEAST_CASES:
        table, errors, ridge = table[covered], errors[covered], np.eye(len(centre))
        parts = list(zip(np.array_split(table, PARTS), np.array_split(errors, PARTS), strict=True))
        gram, moment, best = table.T @ table, table.T @ errors, 0.0
        rests = [(gram - x.T @ x, moment - x.T @ y) for x, y in parts]
        for penalty in [forced] if forced else PENALTIES:
            tried = (np.linalg.solve(rest + penalty * ridge, toward) for rest, toward in rests)
            guesses = np.vstack([x @ slopes for (x, _), slopes in zip(parts, tried, strict=True)])
            gains = (errors**2 - (errors - guesses) ** 2).mean(axis=1)
            if (gain := gains.mean() - gains.std() / len(gains) ** 0.5) > best or forced:
                best, weights = gain, np.linalg.solve(gram + penalty * ridge, moment)
    return np.column_stack([centre, spread, weights])
