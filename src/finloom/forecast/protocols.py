"""What a task and a model must be to take part in an evaluation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from finloom.store.view import View

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Cases:
    """The questions of a task, one row each, oldest first.

    `keys` says which question a row is, and always has `origin`. `features` holds only what was known at that origin,
    and `groups` names its columns by their input. `target` is given to `fit` alone.
    """

    keys: pd.DataFrame
    features: pd.DataFrame
    groups: Mapping[str, list[str]]
    target: pd.Series | None = None

    def __len__(self) -> int:
        return len(self.keys)

    def rows(self, mask: Mask) -> Self:
        return replace(self, keys=self.keys[mask], features=self.features[mask])

    def only(self, groups: list[str]) -> Self:
        kept = {name: columns for name, columns in self.groups.items() if name in groups}
        return replace(
            self, features=self.features[[column for columns in kept.values() for column in columns]], groups=kept
        )


@dataclass(frozen=True)
class Dataset:
    """Cases with what a model must not see when it predicts.

    Each array has one value a case. `fold` numbers stretches of origins from the start of the data, `outcome` is what
    then happened (NaN if it has not yet), and `settled_at` is when it became known. `covered` says, for each group of
    features, which cases its input had anything to say about.
    """

    cases: Cases
    fold: NDArray[np.int64]
    outcome: NDArray[np.float64]
    settled_at: pd.Series
    covered: Mapping[str, Mask]


@runtime_checkable
class Model(Protocol):
    """Each fold fits a fresh copy of the model."""

    def fit(self, cases: Cases) -> Any: ...

    def predict(self, cases: Cases) -> ArrayLike: ...


class Task(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def models(self) -> Mapping[str, Callable[[], Model]]:
        """The built-in models. `auto` chooses among them, and takes the first until it has a record to go by."""

    @property
    def baselines(self) -> tuple[str, ...]:
        """The models to set beside the one tested. They see only `plain_inputs`."""

    @property
    def plain_inputs(self) -> list[str]: ...

    @property
    def remedies(self) -> Mapping[str, str]:
        """For each group of features, what a user whose store lacks it can do."""

    @property
    def least_history(self) -> int:
        """The fewest origins with settled outcomes that a model may be fitted on."""

    @property
    def overlap(self) -> int:
        """How many origins in a row share part of their outcome."""

    def dataset(self, view: View, inputs: list[str]) -> Dataset: ...

    def target(self, keys: pd.DataFrame, outcome: NDArray[np.float64]) -> pd.Series:
        """What models learn, from settled outcomes."""

    def metrics(self, keys: pd.DataFrame, outcome: NDArray[np.float64], scores: NDArray[np.float64]) -> pd.DataFrame:
        """One row an origin. Higher is better, and the first column decides."""
