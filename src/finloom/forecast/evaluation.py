"""Set a model beside its task's baselines on the same cases, and say whether the graph and the text added anything."""

from collections import Counter
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from finloom.cluster.connection import Cluster
from finloom.forecast.fits import Fits
from finloom.forecast.intervals import Estimate
from finloom.forecast.plan import Plan
from finloom.forecast.protocols import Mask
from finloom.forecast.result import Evaluation
from finloom.forecast.task import Run, Task
from finloom.forecast.verdict import LEAST_COVERAGE, plain_name, standing, verdict
from finloom.forecast.walkforward import WalkForward, lead
from finloom.schema.errors import NotEnoughData
from finloom.store.view import View

EXCEPTIONS = (
    "The pretrained reader, the ontology and the names in company lists are used at every date; "
    "all else only from when it was known."
)


def _test_rows(walk: WalkForward, start: datetime, end: datetime) -> Mask:
    dataset = walk.dataset
    dated = dataset.cases.keys["origin"] if dataset.dated is None else dataset.dated
    rows = np.asarray((dated >= start) & (dated <= end))
    if not dataset.known.any():
        raise NotEnoughData("No case in the store has a known outcome yet. Ingest a longer history.")
    if not (rows & dataset.known).any():
        walk.check_history(int(dataset.fold.max()))  # if even the last fold has too little, no other period would do
        scored = dated[dataset.known]
        raise NotEnoughData(
            f"No case in the test period has a known outcome. Those that have one run from {scored.min():%Y-%m-%d} to "
            f"{scored.max():%Y-%m-%d}; choose --test-from well inside them."
        )
    return rows


def _intervals(task: Task, measured: dict[str, dict[str, Estimate]]) -> pd.DataFrame:
    tested, rows = next(iter(measured.values())), []
    for name, metrics in measured.items():
        for metric, own in metrics.items():
            ahead = None if metrics is tested or metric not in tested else lead(task, tested, metrics, metric)
            compared = (ahead.value, *ahead.interval) if ahead else (np.nan,) * 3
            rows.append((name, metric, own.value, *own.interval, *compared))
    return pd.DataFrame(rows, columns=["model", "metric", "value", "low", "high", "lead", "lead_low", "lead_high"])


def _without_backdated(
    view: View, plan: Plan, fits: Fits, keys: pd.DataFrame, cluster: Cluster | None
) -> pd.DataFrame | None:
    """The outputs for the same cases from a view with no backdated row, if it still has those cases."""
    strict = replace(view, with_backdated=False)
    try:
        dataset = plan.task.dataset(strict, plan.all_inputs)
        rows = pd.MultiIndex.from_frame(dataset.cases.keys).isin(pd.MultiIndex.from_frame(keys))
        if not dataset.cases.keys[rows].reset_index(drop=True).equals(keys.reset_index(drop=True)):
            return None
        walk = WalkForward(strict, plan, dataset, fits, cluster)
        return walk.outputs(plan.models, plan.inputs, rows)[0].set_axis(keys.index)
    except NotEnoughData:
        return None


def evaluate(
    view: View, plan: Plan, period: tuple[datetime, datetime], seeds: int = 1, cluster: Cluster | None = None
) -> Evaluation:
    task, fits = plan.task, Fits(view)
    dataset = task.dataset(view, plan.all_inputs)
    walk = WalkForward(view, plan, dataset, fits, cluster)
    rows = _test_rows(walk, *period)
    keys = dataset.cases.keys[rows]
    coverage = {name: float(dataset.covered[name][rows].mean()) for name in plan.inputs}
    unseen: dict[str, list[str]] = {}
    for name in (name for name, share in coverage.items() if share < LEAST_COVERAGE):
        unseen.setdefault(task.inputs[name], []).append(name)
    notes = [f"Could not see {', '.join(names)}: {remedy}" for remedy, names in unseen.items()]

    tested, chosen = walk.outputs(plan.models, plan.inputs, rows)
    outputs = {plan.name: tested}
    # What the text adds is judged on one model, with and without it. `auto` would mix in its luck at choosing.
    learner, make = next(iter(plan.models.items()))
    rivals = {name: task.models[name] for name in task.baselines if name != plan.name}
    if any(share for name, share in coverage.items() if name not in task.plain_inputs):
        outputs[learner] = tested if len(plan.models) == 1 else walk.outputs({learner: make}, plan.inputs, rows)[0]
        rivals = {learner: make} | rivals
    for name, maker in rivals.items():
        outputs[plain_name(task, name)] = walk.outputs({name: maker}, task.plain_inputs, rows)[0]
    if view.has_backdated():
        if (strict := _without_backdated(view, plan, fits, keys, cluster)) is None:
            notes.append("These cases rest on backdated rows, so no result can be shown without those.")
        else:
            outputs[f"{plan.name} without backdated rows"] = strict
    if plan.name == "auto":
        counts = ", ".join(f"{name} in {n}" for name, n in Counter(name for name, _ in chosen).items())
        notes.append(f"auto chose {counts} of {len(chosen)} folds.")

    tallies = {name: walk.tally(values) for name, values in outputs.items()}
    measured = {name: walk.measure(values) for name, values in tallies.items()}
    reruns = (walk.measure(walk.tally(walk.outputs(plan.models, plan.inputs, rows, s)[0])) for s in range(1, seeds))
    by_seed = [{name: metric.value for name, metric in run.items()} for run in (measured[plan.name], *reruns)]
    run = Run(view, dataset, rows, outputs, tallies, chosen[-1][1])
    return Evaluation(
        task=task.name,
        model=plan.name,
        predictions=task.publish(keys, tested).reset_index(drop=True),
        intervals=_intervals(task, measured),
        seeds=pd.DataFrame(by_seed).rename_axis("seed"),
        coverage=coverage,
        standing=standing(task, measured),
        verdict=verdict(plan, learner, outputs, measured, coverage),
        remarks=task.remarks(run),
        notes=[*notes, *dataset.notes, *view.assumptions(), EXCEPTIONS],
        plan=plan,
        run=run,
    )
