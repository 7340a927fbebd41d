"""Evaluate or audit a task on a store, or study its events."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import date
from typing import Any

from pandas import DataFrame

from finloom.api.results import Result, Study, Volatility
from finloom.cluster.connection import connect
from finloom.forecast import audit as auditing
from finloom.forecast import evaluation
from finloom.forecast.links.task import Links
from finloom.forecast.plan import Plan, Progress
from finloom.forecast.ranking import study as studying
from finloom.forecast.ranking.task import Ranking
from finloom.forecast.revenue.task import Revenue
from finloom.forecast.risk.bayesian_var.rolling import Settings, rolling_var
from finloom.forecast.risk.task import Risk
from finloom.forecast.stance.task import Stance
from finloom.forecast.task import Task
from finloom.schema.clock import When
from finloom.schema.errors import UsageError, check_choice
from finloom.store.view import View

TASKS: dict[str, type[Task]] = {
    "ranking": Ranking,
    "links": Links,
    "revenue": Revenue,
    "risk": Risk,
    "stance": Stance,
}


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
    cluster: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Walk forward over the cases from `test_from` to `test_to`, beside the task's baselines.

    `model` is a built-in's name, `package.module:Name`, a scikit-learn estimator or any `finloom.Model`. `features`
    keeps groups of features and `without` leaves them out; "graph" is all but the task's plain inputs. With a `window`,
    each fit sees only that many of the latest origins. `seeds` repeats the tested model. `progress` is told of each
    fit. `options` are the task's own, such as `horizon`. `cluster` is the address of a Ray cluster to run the folds on.
    """
    start = store.market.instant(test_from, start_of_day=True)
    end = store.instant if test_to is None else store.market.instant(test_to)
    if test_to is not None and end < start:
        raise UsageError(f"The test period ends ({test_to}) before it starts ({test_from}).")
    if seeds < 1:
        raise UsageError(f"seeds must be 1 or more, not {seeds}.")
    plan = Plan.of(task_named(task, options), model, features, without, window, progress)
    with connect(cluster) as joined:
        return Result(**vars(evaluation.evaluate(store, plan, (start, end), seeds, joined)))


def audit(
    store: View,
    task: str,
    *,
    model: object = "auto",
    as_of: When | Sequence[When] = (),
    features: Sequence[str] = (),
    without: Sequence[str] = (),
    window: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> auditing.Audit:
    """Rerun a model, or a list of them, with all that is known after `as_of` removed and then scrambled.

    By default the cuts are the starts of an early and a late fold. For the rest, see `finloom.evaluate`.
    """
    chosen = task_named(task, options)
    models = model if isinstance(model, list | tuple) and model else [model]

    def plans() -> list[Plan]:
        return [Plan.of(chosen, each, features, without, window, progress) for each in models]

    cuts = [store.market.instant(when) for when in ([as_of] if isinstance(as_of, str | date) else as_of)]
    return auditing.audit(store, plans, cuts)


def stance(
    *paths: Any, features: Sequence[str] = (), without: Sequence[str] = (), reasons: bool = True, **options: Any
) -> DataFrame:
    """Label the reports in files or DataFrames long, short or education, with no store and no training.

    `store.forecast("stance", *paths)` learns from the store's labels instead. Both take the same `options`.
    """
    task = task_named("stance", options)
    assert isinstance(task, Stance)
    return task.without_store(paths, Plan.of(task, "rules", features, without).inputs, reasons)


def study(
    store: View,
    relation: str,
    *,
    concept: str | None = None,
    status: str | None = None,
    side: str | None = None,
    neighbours: str | None = None,
    before: int = 5,
    after: int = 20,
    since: When | None = None,
) -> Study:
    """Abnormal returns from `before` trading days before the facts of a relation to `after` days after them.

    `side` is the end of the fact to follow: by default its subject, but whoever is rated or sued. `neighbours` follows
    that company's suppliers, customers, competitors, partners or sector instead.
    """
    question = studying.Question(relation, concept, status, side, neighbours, before, after)
    start = None if since is None else store.market.instant(since, start_of_day=True)
    return Study(**vars(studying.study(store, question, start)))


def volatility(
    store: View, ticker: str, *, days: int = 100, window: int = 250, chains: int = 4, draws: int = 2000, seed: int = 0
) -> Volatility:
    """A stock's Bayesian VAR of log volatility, fitted on `window` days for its last bar and for earlier ones.

    Of those, the latest `days` whose horizon has passed are scored.
    """
    return Volatility(**vars(rolling_var(store, ticker, Settings(days, window, chains, draws, seed))))
