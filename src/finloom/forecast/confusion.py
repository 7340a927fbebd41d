"""Tallies and pooled metrics for tasks that predict a class."""

import numpy as np
import pandas as pd

from finloom.forecast.intervals import Metrics, Tallies


def class_tallies(truth: pd.Series, predicted: pd.Series) -> pd.DataFrame:
    """One row a case: for each class, whether the case is of it, was said to be, and both."""
    tallies: dict[str, np.ndarray] = {}
    for label in sorted({*truth, *predicted}):
        actual, said = np.asarray(truth == label), np.asarray(predicted == label)
        tallies |= {f"is:{label}": actual, f"said:{label}": said, f"hit:{label}": actual & said}
    return pd.DataFrame(tallies, truth.index)


def class_metrics(tallies: Tallies) -> Metrics:
    """`mcc`, `accuracy`, `macro_f1` and each class's `f1_LABEL`, over all cases at once."""
    labels = [name.removeprefix("is:") for name in tallies if name.startswith("is:")]
    actual, said, hits = (
        np.array([tallies[f"{kind}:{label}"].sum(-1) for label in labels]) for kind in ("is", "said", "hit")
    )
    cases = actual.sum(0)
    scale = np.sqrt((cases**2 - (said**2).sum(0)) * (cases**2 - (actual**2).sum(0)))
    f1 = 2 * hits / np.maximum(actual + said, 1)
    return {
        "mcc": (hits.sum(0) * cases - (actual * said).sum(0)) / np.maximum(scale, 1),
        "accuracy": hits.sum(0) / cases,
        "macro_f1": f1.sum(0) / (actual + said > 0).sum(0),
        **{f"f1_{label}": values for label, values in zip(labels, f1, strict=True)},
    }
