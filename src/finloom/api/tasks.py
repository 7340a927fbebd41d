"""Evaluate a task on a store."""

from collections.abc import Callable, Sequence

from finloom.forecast import evaluation
from finloom.forecast.models import Maker, candidates
from finloom.forecast.protocols import Task
from finloom.forecast.ranking.task import Ranking
from finloom.forecast.result import Result
from finloom.schema.clock import When
from finloom.schema.errors import UsageError, check_choice
from finloom.store.view import View

TASKS: dict[str, Callable[[int], Task]] = {"ranking": Ranking}


def prepare(name: str, model: object, horizon: int, without: Sequence[str]) -> tuple[Task, dict[str, Maker], list[str]]:
    """The task, the models to choose among, and the groups of features that they see."""
    check_choice("task", name, TASKS)
    task = TASKS[name](horizon)
    optional = [group for group in task.remedies if group not in task.plain_inputs]
    left_out = [without] if isinstance(without, str) else without
    for group in left_out:
        check_choice("group of features", group, ["graph", *optional])
    kept = [] if "graph" in left_out else [group for group in optional if group not in left_out]
    return task, candidates(task, model), [*task.plain_inputs, *kept]


def evaluate(
    store: View,
    task: str,
    *,
    test_from: When,
    test_to: When | None = None,
    model: object = "auto",
    horizon: int = 5,
    without: Sequence[str] = (),
    progress: Callable[[str], None] | None = None,
) -> Result:
    """Walk forward over the origins from `test_from` to `test_to`, beside the task's baselines.

    `model` is a built-in's name, `package.module:Name`, a scikit-learn regressor or any `finloom.Model`. `without`
    leaves out groups of features, or with "graph" all but prices. `progress` is told of each fit.
    """
    start = store.market.instant(test_from, start_of_day=True)
    end = store.instant if test_to is None else store.market.instant(test_to)
    if test_to is not None and end < start:
        raise UsageError(f"The test period ends ({test_to}) before it starts ({test_from}).")
    return evaluation.evaluate(store, *prepare(task, model, horizon, without), (start, end), progress)
