"""Set a model beside its task's baselines on the same cases, and say whether the graph and the text added anything."""

from collections import Counter
from collections.abc import Callable, Hashable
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


def _compare(task: Task, metrics: dict[str, pd.DataFrame]) -> pd.DataFrame:
    tested = next(iter(metrics.values())).iloc[:, 0]
    rows: list[dict[Hashable, object]] = []
    for name, by_origin in metrics.items():
        lead = (tested - by_origin.iloc[:, 0]).to_numpy()
        low, high = block_interval(lead, max(LEAST_BLOCK, 2 * task.overlap))
        rows.append(
            {
                "model": name,
                **by_origin.mean().to_dict(),
                **({"lead": lead.mean(), "low": low, "high": high} if rows else {}),
            }
        )
    return pd.DataFrame(rows)


def _verdict(task: Task, table: pd.DataFrame, plain_name: str, coverage: dict[str, float]) -> str:
    extra = {name: share for name, share in coverage.items() if name not in task.plain_inputs}
    if not extra:
        return "The graph and the text were not tested: their features were left out."
    if max(extra.values()) < LEAST_COVERAGE:
        return f"The graph and the text were not tested: they cover under {LEAST_COVERAGE:.0%} of the test cases."
    row = table[table["model"] == plain_name].iloc[0]
    if np.isnan(row["low"]):
        return "The graph and the text were not tested: an interval needs a longer test period."
    change = f"{table.columns[1]} {row['lead']:+.4f}, 95% interval {row['low']:+.4f} to {row['high']:+.4f}"
    effect = "improved the forecast" if row["low"] > 0 else "made the forecast worse" if row["high"] < 0 else None
    return f"The graph and the text {effect or 'added nothing that chance would not explain'} ({change})."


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
    plain = task.plain_inputs
    plain_name = f"{name} on {', '.join(plain)}"

    tested, chosen = walk.scores(models, inputs, rows)
    scores = {name: tested}
    if inputs != plain:
        scores[plain_name] = walk.scores(models, plain, rows)[0]
    if view.has_backdated():
        strict = WalkForward(task, task.dataset(replace(view, with_backdated=False), inputs), on_fit)
        scores[f"{name} without backdated rows"] = strict.scores(models, inputs, rows)[0]
    for baseline in task.baselines:
        if baseline != name:
            scores[f"{baseline} on {', '.join(plain)}"] = walk.scores({baseline: task.models[baseline]}, plain, rows)[0]

    known = ~np.isnan(outcome)
    metrics = {label: task.metrics(keys[known], outcome[known], values[known]) for label, values in scores.items()}
    table = _compare(task, metrics)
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
        table,
        metrics[name],
        coverage,
        _verdict(task, table, plain_name, coverage),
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
