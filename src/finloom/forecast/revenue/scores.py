"""The metrics of a probability of going up, and what an evaluation and its report say of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.confusion import class_metrics, class_tallies
from finloom.forecast.intervals import Metrics, Tallies, estimates
from finloom.forecast.protocols import Mask
from finloom.forecast.task import Run, Task
from finloom.forecast.verdict import plain_name

CLASSES = ("up", "down")


def direction(is_up: pd.Series) -> pd.Series:
    return pd.Series(np.where(is_up, *CLASSES), is_up.index)


def tallies(up: pd.Series, p_up: pd.Series) -> pd.DataFrame:
    """One row a case."""
    counts = class_tallies(direction(up > 0), direction(p_up > 0.5))
    counts = counts.reindex(columns=[f"{k}:{c}" for c in CLASSES for k in ("is", "said", "hit")], fill_value=False)
    given = p_up.where(up > 0, 1 - p_up).clip(lower=1e-6)
    return counts.assign(brier=(p_up - up) ** 2, log_loss=-np.log(given), cases=1)


def metrics(sums: Tallies) -> Metrics:
    """Precision and recall are means over the two classes, as in the paper."""
    total = {name: values.sum(-1) for name, values in sums.items()}
    return {
        **class_metrics(sums),
        **{name: total[name] / total["cases"] for name in ("brier", "log_loss")},
        **{
            name: sum(total[f"hit:{c}"] / np.maximum(total[f"{of}:{c}"], 1) for c in CLASSES) / 2
            for name, of in (("precision", "said"), ("recall", "is"))
        },
    }


def calibration(up: pd.Series, p_up: pd.Series) -> pd.DataFrame:
    """For each tenth of the scale: the mean probability `said`, the share that `went up`, and the `cases`."""
    bins = pd.DataFrame({"said": p_up, "went up": up}).groupby((p_up * 10).clip(upper=9).astype(int).to_numpy())
    return bins.mean().assign(cases=bins.size())


def _scored(run: Run) -> tuple[pd.Series, pd.Series]:
    up = run.dataset.outcome["up"][run.rows & run.dataset.known]
    return up, next(iter(run.outputs.values()))["p_up"].loc[up.index]


def calibrated(run: Run) -> str:
    up, p_up = _scored(run)
    table = calibration(up, p_up)
    error = np.average((table["said"] - table["went up"]).abs(), weights=table["cases"])
    return (
        f"Of the {len(up):,} cases with an outcome, {up.mean():.1%} went up. In bins of a tenth, the probabilities "
        f"were off by {error:.3f} on average."
    )


def gain_with_text(task: Task, run: Run, groups: Sequence[str]) -> list[str]:
    """The verdict is over all cases, which hides what text adds where it covers only a few companies."""
    dataset, scored = run.dataset, run.rows & run.dataset.known
    rows = scored & np.any([dataset.covered.get(group, scored & False) for group in groups], axis=0)
    return gain_on(task, run, rows) if 0 < rows.sum() < 0.9 * scored.sum() else []


def gain_on(task: Task, run: Run, rows: Mask) -> list[str]:
    """What the inputs beyond the plain ones added on these scored cases, if that can be told."""
    dataset, name = run.dataset, next((name for name in run.outputs if plain_name(task, name) in run.outputs), "")
    if not name:
        return []
    keys, outcome = dataset.cases.keys[rows], dataset.outcome[rows]
    both = (task.tally(keys, outcome, run.outputs[each].loc[keys.index]) for each in (name, plain_name(task, name)))
    full, plain = (estimates(sums.groupby(level=0).sum(), metrics, task.block) for sums in both)
    changes = []
    for metric in ("mcc", "brier"):
        low, high = (full[metric] - plain[metric]).interval
        if np.isnan(low):
            return []
        changes.append(
            f"{metric} from {plain[metric].value:.4f} to {full[metric].value:.4f} "
            f"(95% interval of the change {low:+.4f} to {high:+.4f})"
        )
    return [f"On the {len(keys):,} cases that have text, the graph and the text took {' and '.join(changes)}."]


def charts(run: Run) -> list[Chart]:
    up, p_up = _scored(run)
    table = calibration(up, p_up)
    right = pd.DataFrame({name: (t["hit:up"] + t["hit:down"]) / t["cases"] for name, t in run.tallies.items()})
    confusion = pd.crosstab(direction(up > 0), direction(p_up > 0.5), rownames=["went"], colnames=["said"])
    return [
        Chart("Accuracy by period", "line", right, "period ending", "accuracy", percent=True),
        Chart(
            "Calibration",
            "line",
            table[["went up", "said"]].set_axis(table["said"].round(3).to_numpy()),
            "probability of up",
            "share",
            "The two lines meet where the probabilities can be taken at their word.",
            percent=True,
        ),
        Chart("Confusion", "heatmap", confusion, "said", "went"),
    ]
