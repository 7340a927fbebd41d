"""Turn what a user calls a model into one: a built-in's name, `package.module:Name`, or an object."""

import copy
import importlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike

from finloom.forecast.protocols import Cases, Model, Task
from finloom.schema.errors import UsageError, check_choice

Maker = Callable[[], Model]


@dataclass
class Estimator:
    """A scikit-learn regressor. Most refuse missing values, so these become 0, the centre of every feature."""

    regressor: Any

    def fit(self, cases: Cases) -> Self:
        self.regressor.fit(cases.features.fillna(0), cases.target)
        return self

    def predict(self, cases: Cases) -> ArrayLike:
        scores: ArrayLike = self.regressor.predict(cases.features.fillna(0))
        return scores


def _imported(path: str) -> object:
    module, _, name = path.partition(":")
    sys.path.append(os.getcwd())  # a console script does not look in the working folder by itself
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise UsageError(f"The model {path!r} cannot be imported: {error}.") from None
    finally:
        sys.path.remove(os.getcwd())


def candidates(task: Task, model: object) -> dict[str, Maker]:
    """The models to choose among, by name: several for `auto`, else one."""
    if isinstance(model, str) and ":" not in model:
        check_choice("model", model, ["auto", *task.models])
        return dict(task.models) if model == "auto" else {model: task.models[model]}
    found = _imported(model) if isinstance(model, str) else model
    try:
        instance = found() if isinstance(found, type) else found
    except TypeError as error:
        raise UsageError(f"The model {model} cannot be made with no arguments: {error}.") from None
    if not isinstance(instance, Model):
        raise UsageError(f"{type(instance).__name__} is not a model: it needs the methods fit and predict.")
    if hasattr(instance, "__sklearn_tags__"):
        from sklearn.base import clone

        return {type(instance).__name__: lambda: Estimator(clone(instance))}
    return {type(instance).__name__: lambda: copy.deepcopy(instance)}
