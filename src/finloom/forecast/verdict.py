"""An evaluation's findings in plain words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from finloom.forecast.intervals import LEAST_BLOCKS, Estimate
from finloom.forecast.plan import Plan
from finloom.forecast.task import Task
from finloom.forecast.walkforward import lead

LEAST_COVERAGE = 0.05
Measured = Mapping[str, Mapping[str, Estimate]]


def plain_name(task: Task, model: str) -> str:
    return f"{model} on {task.plain_words or ', '.join(task.plain_inputs)}"


def standing(task: Task, measured: Measured) -> str:
    """The tested model's first metric, and which baselines it beat."""
    name, tested = next(iter(measured.items()))
    metric, own = next(iter(tested.items()))
    low, high = own.interval
    if np.isnan(low):
        return f"{name} has {metric} {own.value:.4f}; the test period is too short to tell that from chance."
    places: dict[str, list[str]] = {"It beat": [], "It lost to": [], "It cannot be told from": []}
    for baseline in task.baselines:
        if (rival := measured.get(plain_name(task, baseline))) is not None:
            least, most = lead(task, tested, rival).interval
            list(places.values())[0 if least > 0 else 1 if most < 0 else 2].append(baseline)
    compared = "".join(f" {words} {', '.join(names)}." for words, names in places.items() if names)
    return f"{name} has {metric} {own.value:.4f} (95% interval {low:.4f} to {high:.4f}).{compared}"


def verdict(
    plan: Plan, learner: str, outputs: Mapping[str, pd.DataFrame], measured: Measured, coverage: Mapping[str, float]
) -> str:
    """Whether one model did better with the inputs beyond the plain ones than without them."""
    task, subject = plan.task, plan.task.further_words.capitalize()
    untested = f"{subject} were not tested:"
    extra = {name: share for name, share in coverage.items() if name not in task.plain_inputs}
    if not extra:
        return f"{untested} their features were left out."
    if max(extra.values()) < LEAST_COVERAGE:
        remedy = task.inputs[next(iter(extra))]
        return f"{untested} they cover under {LEAST_COVERAGE:.0%} of the test cases. To test them, {remedy}"
    blind = plain_name(task, learner)
    if outputs[learner].equals(outputs[blind]):
        if learner in (task.auto[0], "auto"):
            return f"{untested} they cover too few of the cases before the test. Start it later, or ingest older text."
        return f"{untested} {learner} does not use them. Try --model {task.auto[0]}."
    gain = lead(task, measured[learner], measured[blind])
    low, high = gain.interval
    if np.isnan(low):
        return f"{untested} an interval needs a longer test, of {LEAST_BLOCKS * task.block} periods or more."
    left_out = [name for name in task.plain_inputs if name not in plan.inputs]
    effect = "improved the forecast" if low > 0 else "made the forecast worse" if high < 0 else None
    used = ", ".join(name for name, share in extra.items() if share >= LEAST_COVERAGE)
    figures = f"a gain of {gain.value:+.4f} in {next(iter(measured[learner]))}, 95% interval {low:+.4f} to {high:+.4f}"
    if len(left_out) == len(task.plain_inputs):
        return (
            f"What {task.further_words} add was not tested, as the model ran without {', '.join(left_out)} "
            f"({learner} on {used} alone against {blind}: {figures})."
        )
    return (
        f"{subject} {effect or 'added nothing that chance would not explain'} ({learner} with {used} "
        f"against without: {figures})."
    ) + f" Only the second of these had {', '.join(left_out)}." * bool(left_out)
