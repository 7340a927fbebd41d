"""Turn what a user calls a model into one: a built-in's name, `package.module:Name`, or an object."""

import copy
import importlib
import os
import sys
from dataclasses import dataclass
from typing import Any, Self

from finloom.forecast.protocols import Cases, Maker, Model
from finloom.forecast.task import Task
from finloom.schema.errors import FinloomError, UsageError, check_choice


@dataclass
class Estimator:
    """A scikit-learn estimator on the numeric features. Most refuse missing values, so these become 0.

    A classifier of two classes gives the probability of the second.
    """

    estimator: Any
    seed: int = 0

    def reseed(self) -> None:
        settings = self.estimator.get_params()
        # The first seed leaves a user's own alone. One left unset would make every run differ.
        self.estimator.set_params(
            **{
                name: self.seed + (value or 0)
                for name, value in settings.items()
                if name.endswith("random_state") and isinstance(value, int | None)
            }
        )

    def fit(self, cases: Cases) -> Self:
        self.reseed()
        self.estimator.fit(cases.features.select_dtypes("number").fillna(0), cases.target)
        return self

    def predict(self, cases: Cases) -> Any:
        features = cases.features.select_dtypes("number").fillna(0)
        if len(getattr(self.estimator, "classes_", ())) == 2 and hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(features)[:, 1]
        return self.estimator.predict(features)


class Lazy:
    """A built-in model, `package.module:Name`, that needs an extra. It is imported only when it is asked for."""

    def __init__(self, path: str, extra: str, **settings: object) -> None:
        self.path, self.extra, self.settings = path, extra, settings

    def __call__(self) -> Model:
        module, _, name = self.path.partition(":")
        try:
            model: Model = getattr(importlib.import_module(module), name)(**self.settings)
        except ModuleNotFoundError as error:
            raise FinloomError(f"This model needs {error.name}: pip install '.[{self.extra}]'") from None
        return model


def is_built_in(model: object) -> bool:
    return type(model).__module__.startswith("finloom.") and not hasattr(model, "estimator")


def _imported(path: str) -> object:
    module, _, name = path.partition(":")
    sys.path.append(os.getcwd())  # a console script does not look in the working folder by itself
    try:
        return getattr(importlib.import_module(module), name)
    except Exception as error:
        raise UsageError(f"The model {path!r} cannot be imported: {error}.") from None
    finally:
        sys.path.remove(os.getcwd())


def candidates(task: Task, model: object) -> dict[str, Maker]:
    """The models to choose among, by name: several for `auto`, else one."""
    if isinstance(model, str) and ":" not in model:
        check_choice("model", model, ["auto", *task.models])
        makers = {name: task.models[name] for name in (task.auto if model == "auto" else [model])}
        for make in makers.values():
            make()  # a missing extra is reported before the work
        return makers
    found = _imported(model) if isinstance(model, str) else model
    try:
        instance = found() if isinstance(found, type) else found
    except Exception as error:
        raise UsageError(f"The model {model} cannot be made with no arguments: {error}.") from error
    name = type(instance).__name__
    if not isinstance(instance, Model):
        raise UsageError(f"{name} is not a model: it needs the methods fit and predict.")
    if name in task.models:
        name = f"your {name}"
    if hasattr(instance, "__sklearn_tags__"):
        from sklearn.base import clone

        return {name: lambda: task.adapt(clone(instance))}
    try:
        copy.deepcopy(instance)
    except Exception as error:
        raise UsageError(
            f"Each fold needs a copy of the model {name}, which cannot be made: {error}. "
            "Open files and connections in fit."
        ) from error
    return {name: lambda: copy.deepcopy(instance)}
