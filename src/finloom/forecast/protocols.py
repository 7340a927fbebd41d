"""The questions of a task, and what a model must be to answer them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
State = dict[str, NDArray[Any] | str]


@dataclass(frozen=True)
class Cases:
    """Questions, one row each, oldest first. The frames share one index.

    `keys` says which question a row is, and always has `origin`. `features` holds numbers or text known at that origin,
    and `groups` names its columns by their input; a model may use only the inputs named there. `outcome` is what then
    happened and `target` is that in the form that a plain model learns. Both are given to `fit` alone.
    """

    keys: pd.DataFrame
    features: pd.DataFrame
    groups: Mapping[str, list[str]]
    context_at: Callable[[pd.Timestamp, list[str]], Any] | None = None
    outcome: pd.DataFrame | None = None
    target: pd.Series | pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def context(self) -> Any:
        """What a table cannot hold, such as sequences and the graph: these inputs, cut at these cases' last origin."""
        return self.context_at and self.context_at(self.keys["origin"].max(), list(self.groups))

    def rows(self, mask: Mask) -> Self:
        frames = {name: getattr(self, name) for name in ("keys", "features", "outcome", "target")}
        return replace(self, **{name: frame[mask] for name, frame in frames.items() if frame is not None})

    def only(self, groups: Sequence[str]) -> Self:
        kept = {name: columns for name, columns in self.groups.items() if name in groups}
        return replace(
            self, features=self.features[[column for columns in kept.values() for column in columns]], groups=kept
        )

    def silenced(self, group: str) -> Self:
        """As if one input said nothing. Its columns stay, blank, since a model was fitted with them."""
        others = {name: columns for name, columns in self.groups.items() if name != group}
        return replace(self, features=self.features.assign(**dict.fromkeys(self.groups[group], np.nan)), groups=others)


@dataclass(frozen=True)
class Dataset:
    """Cases with what a model must not see when it predicts. Each array and frame has one row a case."""

    cases: Cases
    fold: NDArray[np.int64]
    """Numbers stretches of origins, rising, from the start of the data. A model is fitted for each."""
    outcome: pd.DataFrame
    """What then happened. A case with nothing in the first column is predicted, but neither scored nor learned from."""
    settled_at: pd.Series
    """When all of the outcome became known."""
    covered: Mapping[str, Mask]
    """For each input, the cases that it had anything to say about."""
    dated: pd.Series | None = None
    """The instants that `--test-from` and `--test-to` select by, if not the origins."""
    hindsight: pd.DataFrame | None = None
    """Further columns of the outcome, which are scored but never learned from."""
    notes: Sequence[str] = ()
    """Assumptions to print with every result."""
    unread: Sequence[str] = ()
    """What could not be read of the files that a forecast was asked about."""
    teaches: Mask | None = None
    """The cases that models may learn from, if not all. One with no `dated` instant is there only for that."""

    @cached_property
    def known(self) -> Mask:
        return np.asarray(self.outcome.iloc[:, 0].notna())


@runtime_checkable
class Model(Protocol):
    """Each fold fits a fresh copy of the model. One with an attribute `seed` is given each of `--seeds` in turn."""

    def fit(self, cases: Cases) -> Any: ...

    def predict(self, cases: Cases) -> Any:
        """One row a case, with the task's outputs: an array or a DataFrame."""


@runtime_checkable
class Saveable(Protocol):
    """A built-in model whose fit is kept beside the store. It must be a dataclass: its `repr` tells its settings."""

    def state(self) -> State: ...

    def restore(self, state: State) -> None:
        """Make a fresh model predict as the one did that gave this state."""


Maker = Callable[[], Model]
