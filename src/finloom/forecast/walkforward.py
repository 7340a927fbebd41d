"""Fit on the past and score the next fold, again and again. Evaluations and live forecasts both come from here."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.forecast.models import Maker
from finloom.forecast.protocols import Cases, Dataset, Mask, Model, Task
from finloom.schema.errors import InputError, NotEnoughData

Scores = NDArray[np.float64]
VALIDATION_FOLDS = 4


def _fitted(make: Maker, past: Cases) -> Model:
    model = make()
    model.fit(past)
    return model


def _users_scores(name: str, make: Maker, past: Cases, present: Cases) -> Scores:
    """One origin a call, or a model could read an origin's outcome from the next one's features."""
    origins = present.keys["origin"]
    try:
        model = _fitted(make, past)
        parts = [model.predict(present.rows(np.asarray(origins == origin))) for origin in origins.unique()]
        scores = np.concatenate([np.asarray(part, np.float64).ravel() for part in parts])
    except Exception as error:
        raise InputError(f"The model {name} failed: {type(error).__name__}: {error}") from error
    if len(scores) != len(present) or not np.isfinite(scores).all():
        raise InputError(
            f"The model {name} gave {np.isfinite(scores).sum():,} finite scores for {len(present):,} cases. "
            "It must give one for each; features can be NaN."
        )
    return scores


class WalkForward:
    """A fold's model learns only from outcomes that were settled at the fold's first origin."""

    def __init__(self, task: Task, dataset: Dataset, on_fit: Callable[[str], None] | None = None) -> None:
        self.task, self.dataset, self._on_fit = task, dataset, on_fit
        self._origins = pd.DatetimeIndex(dataset.cases.keys["origin"])
        self._scored: dict[tuple[str, tuple[str, ...], int], Scores] = {}

    def _start(self, fold: int) -> pd.Timestamp:
        return self._origins[int(self.dataset.fold.searchsorted(fold))]

    def _settled(self, fold: int) -> Mask:
        return np.asarray((self.dataset.settled_at <= self._start(fold)) & ~np.isnan(self.dataset.outcome))

    def _history(self, fold: int) -> int:
        return self._origins[self._settled(fold)].nunique()

    def _check_history(self, fold: int) -> None:
        if (history := self._history(fold)) < self.task.least_history:
            ready = next(
                (f for f in np.unique(self.dataset.fold).tolist() if self._history(f) >= self.task.least_history), None
            )
            remedy = "Ingest a longer history" if ready is None else f"Start on {self._start(ready):%Y-%m-%d} or later"
            raise NotEnoughData(
                f"The fold from {self._start(fold):%Y-%m-%d} has {history} settled origins before it, and a "
                f"model needs {self.task.least_history}. {remedy}."
            )

    def _fold_scores(self, name: str, make: Maker, inputs: list[str], fold: int) -> Scores:
        key = (name, tuple(inputs), fold)
        if key not in self._scored:
            if self._on_fit:
                self._on_fit(f"{name} from {self._start(fold):%Y-%m-%d}")
            cases, settled = self.dataset.cases.only(inputs), self._settled(fold)
            past, present = cases.rows(settled), cases.rows(self.dataset.fold == fold)
            past = replace(past, target=self.task.target(past.keys, self.dataset.outcome[settled]))
            if name in self.task.models:
                scores = np.asarray(_fitted(make, past).predict(present), np.float64)
            else:
                scores = _users_scores(name, make, past, present)
            self._scored[key] = scores
        return self._scored[key]

    def _choose(self, models: Mapping[str, Maker], inputs: list[str], fold: int) -> str:
        """The model with the best record on the folds before this one, as far as their outcomes were settled."""
        earlier = [f for f in np.unique(self.dataset.fold).tolist() if fold - VALIDATION_FOLDS <= f < fold]
        earlier = [f for f in earlier if len(models) > 1 and self._history(f) >= self.task.least_history]
        if not earlier:
            return next(iter(models))
        rows = np.isin(self.dataset.fold, earlier)
        judged = self._settled(fold) & rows

        def record(name: str) -> float:
            scores = np.concatenate([self._fold_scores(name, models[name], inputs, f) for f in earlier])[judged[rows]]
            return float(
                self.task.metrics(self.dataset.cases.keys[judged], self.dataset.outcome[judged], scores)
                .iloc[:, 0]
                .mean()
            )

        return max(models, key=record)

    def scores(self, models: Mapping[str, Maker], inputs: list[str], rows: Mask) -> tuple[Scores, list[str]]:
        """Scores for the chosen rows, and the name of the model that gave each fold's."""
        parts, chosen = [], []
        for fold in np.unique(self.dataset.fold[rows]).tolist():
            self._check_history(fold)
            chosen.append(self._choose(models, inputs, fold))
            parts.append(
                self._fold_scores(chosen[-1], models[chosen[-1]], inputs, fold)[rows[self.dataset.fold == fold]]
            )
        return np.concatenate(parts), chosen
