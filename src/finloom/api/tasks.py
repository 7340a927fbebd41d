"""Evaluate a task on a store."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from finloom.forecast import evaluation
from finloom.forecast.plan import Plan, Progress
from finloom.forecast.ranking.task import Ranking
from finloom.forecast.result import Evaluation
from finloom.forecast.task import Task
from finloom.schema.clock import When
from finloom.schema.errors import UsageError, check_choice
from finloom.store.view import View

TASKS: dict[str, type[Task]] = {
    "ranking": Ranking,
}


class Result(Evaluation):
    """The outcome of `finloom.evaluate`. See `summary()`, `table`, `intervals` and `predictions`."""


def task_named(name: str, options: dict[str, Any]) -> Task:
    """An option of None is left at the task's default."""
    check_choice("task", name, TASKS)
    kind: Any = TASKS[name]
    given = {option: value for option, value in options.items() if value is not None}
    own = [field.name for field in fields(kind)]
    if foreign := [option for option in given if option not in own]:
        raise UsageError(f"{name} has no option {foreign[0]!r}. Its options are: {', '.join(own) or 'none'}.")
    task: Task = kind(**given)
    return task


def evaluate(
    store: View,
    task: str,
    *,
    test_from: When,
    test_to: When | None = None,
    model: object = "auto",
    features: Sequence[str] = (),
    without: Sequence[str] = (),
    window: int | None = None,
    seeds: int = 1,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Walk forward over the cases from `test_from` to `test_to`, beside the task's baselines.

    `model` is a built-in's name, `package.module:Name`, a scikit-learn estimator or any `finloom.Model`. `features`
    keeps groups of features and `without` leaves them out; "graph" is all but the task's plain inputs. With a `window`,
    each fit sees only that many of the latest origins. `seeds` repeats the tested model. `progress` is told of each
    fit. `options` are the task's own, such as `horizon`.
    """
    start = store.market.instant(test_from, start_of_day=True)
    end = store.instant if test_to is None else store.market.instant(test_to)
    if test_to is not None and end < start:
        raise UsageError(f"The test period ends ({test_to}) before it starts ({test_from}).")
    if seeds < 1:
        raise UsageError(f"seeds must be 1 or more, not {seeds}.")
    plan = Plan.of(task_named(task, options), model, features, without, window, progress)
    return Result(**vars(evaluation.evaluate(store, plan, (start, end), seeds)))
