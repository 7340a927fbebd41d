"""Set a model beside its task's baselines on the same cases, and say whether the graph and the text added anything."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from finloom.forecast.intervals import block_interval
from finloom.forecast.models import Maker
from finloom.forecast.protocols import Dataset, Task
from finloom.forecast.result import Result
from finloom.forecast.walkforward import WalkForward
from finloom.schema.errors import NotEnoughData
from finloom.store.view import View

LEAST_COVERAGE = 0.05
LEAST_BLOCK = 10
EXCEPTIONS = (
    "The pretrained reader, the ontology and the names in company lists are used at every date; "
    "all else only from when it was known."
)


def _lead(task: Task, one: pd.DataFrame, other: pd.DataFrame) -> dict[str, float]:
    """How far one model is ahead of another on the first metric, with the interval."""
    lead = (one.iloc[:, 0] - other.iloc[:, 0]).to_numpy()
    low, high = block_interval(lead, max(LEAST_BLOCK, 2 * task.overlap))
    return {"lead": float(lead.mean()), "low": low, "high": high}


def _table(task: Task, metrics: dict[str, pd.DataFrame]) -> pd.DataFrame:
    tested, *others = metrics
    means = pd.DataFrame({name: by_origin.mean() for name, by_origin in metrics.items()}).T
    leads = pd.DataFrame([_lead(task, metrics[tested], metrics[name]) for name in others], others)
    return means.join(leads).reset_index(names="model")


def _verdict(task: Task, learner: str, metrics: dict[str, pd.DataFrame], coverage: dict[str, float]) -> str:
    extra = [share for name, share in coverage.items() if name not in task.plain_inputs]
    untested = "The graph and the text were not tested:"
    if not extra:
        return f"{untested} their features were left out."
    if max(extra) < LEAST_COVERAGE:
        return f"{untested} they cover under {LEAST_COVERAGE:.0%} of the test cases."
    seeing, blind = metrics[learner], metrics[_plain_name(task, learner)]
    if seeing.equals(blind):
        return f"{untested} {learner} does not use them. Try --model {next(iter(task.models))}."
    lead, low, high = _lead(task, seeing, blind).values()
    if np.isnan(low):
        return f"{untested} an interval needs a longer test period."
    change = (
        f"{learner} with them against without: {seeing.columns[0]} {lead:+.4f}, 95% interval {low:+.4f} to {high:+.4f}"
    )
    effect = "improved the forecast" if low > 0 else "made the forecast worse" if high < 0 else None
    return f"The graph and the text {effect or 'added nothing that chance would not explain'} ({change})."


def _plain_name(task: Task, model: str) -> str:
    return f"{model} on {', '.join(task.plain_inputs)}"


def _test_rows(dataset: Dataset, start: datetime, end: datetime) -> np.ndarray:
    origins = dataset.cases.keys["origin"]
    rows = np.asarray((origins >= start) & (origins <= end))
    if not (rows & ~np.isnan(dataset.outcome)).any():
        raise NotEnoughData(
            f"No case in the test period has a known outcome. The store's origins run from {origins.min():%Y-%m-%d} to "
            f"{origins.max():%Y-%m-%d}; choose --test-from well inside them."
        )
    return rows


def evaluate(
    view: View,
    task: Task,
    models: dict[str, Maker],
    inputs: list[str],
    period: tuple[datetime, datetime],
    on_fit: Callable[[str], None] | None,
) -> Result:
    dataset = task.dataset(view, inputs)
    rows = _test_rows(dataset, *period)
    keys, outcome = dataset.cases.keys[rows], dataset.outcome[rows]
    walk = WalkForward(task, dataset, on_fit)
    name = next(iter(models)) if len(models) == 1 else "auto"

    tested, chosen = walk.scores(models, inputs, rows)
    scores = {name: tested}
    # What the text adds is judged on one model, with and without it. `auto` would mix in its luck at choosing.
    learner, make = next(iter(models.items()))
    rivals = {baseline: task.models[baseline] for baseline in task.baselines if baseline != name}
    if inputs != task.plain_inputs:
        scores[learner] = walk.scores({learner: make}, inputs, rows)[0]
        rivals = {learner: make} | rivals
    for rival, maker in rivals.items():
        scores[_plain_name(task, rival)] = walk.scores({rival: maker}, task.plain_inputs, rows)[0]
    if view.has_backdated():
        strict = WalkForward(task, task.dataset(replace(view, with_backdated=False), inputs), on_fit)
        scores[f"{name} without backdated rows"] = strict.scores(models, inputs, rows)[0]

    known = ~np.isnan(outcome)
    metrics = {label: task.metrics(keys[known], outcome[known], values[known]) for label, values in scores.items()}
    coverage = {group: float(dataset.covered[group][rows].mean()) for group in inputs}
    notes = [
        f"Could not see {group}: {task.remedies[group]}" for group, share in coverage.items() if share < LEAST_COVERAGE
    ]
    if name == "auto":
        notes.append(
            "auto chose " + ", ".join(f"{m} in {n}" for m, n in Counter(chosen).items()) + f" of {len(chosen)} folds."
        )
    return Result(
        task.name,
        name,
        keys.assign(score=tested).reset_index(drop=True),
        _table(task, metrics),
        metrics[name],
        coverage,
        _verdict(task, learner, metrics, coverage),
        [*notes, *view.assumptions(), EXCEPTIONS],
    )


def forecast(
    view: View, task: Task, models: dict[str, Maker], inputs: list[str], on_fit: Callable[[str], None] | None
) -> pd.DataFrame:
    """Scores at the view's last origin: the same that an evaluation gives there."""
    dataset = task.dataset(view, inputs)
    keys = dataset.cases.keys
    rows = np.asarray(keys["origin"] == keys["origin"].max())
    scores, chosen = WalkForward(task, dataset, on_fit).scores(models, inputs, rows)
    frame = keys[rows].assign(score=scores).sort_values("score", ascending=False, kind="stable", ignore_index=True)
    frame.attrs["model"] = chosen[0]
    return frame
