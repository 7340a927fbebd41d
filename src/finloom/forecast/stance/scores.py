"""How right a model's labels are, and how well its probabilities match what happens."""

from typing import Any

import numpy as np
import pandas as pd

from finloom.forecast.confusion import class_metrics, class_tallies
from finloom.forecast.intervals import Metrics, Tallies
from finloom.forecast.task import in_case_order

BINS = 10
PERIODS = 200  # runs of cases in order of time. Days would not do: some stores span a week and some a decade


def as_outputs(answer: Any, keys: pd.DataFrame) -> pd.DataFrame:
    """`label` and `p_LABEL` for each class, from a frame with a column a class, or from labels, which are certain."""
    if isinstance(answer, pd.Series | pd.DataFrame):
        answer = in_case_order(answer, keys).reset_index(drop=True)
    if isinstance(answer, pd.DataFrame):
        given = [name for name in answer if str(name).startswith("p_")]
        if given:
            answer = answer[given].rename(columns=lambda name: name.removeprefix("p_"))
        elif "label" in answer:
            answer = answer["label"]
    if not isinstance(answer, pd.DataFrame):
        if np.ndim(answer) != 1:
            raise ValueError("predict must give a label a case, or a DataFrame with a column for each class")
        answer = pd.get_dummies(pd.Series(list(answer)), dtype=float)
    if (answer < 0).any(axis=None):
        raise ValueError("a probability is negative")
    chances = answer.rename(columns=str).div(answer.sum(axis=1), axis=0)
    return pd.DataFrame({"label": chances.fillna(0).idxmax(axis=1)}).join(chances.add_prefix("p_"))


def probabilities(outputs: pd.DataFrame) -> pd.DataFrame:
    """A column a class. A class that a fold's model had not met has 0."""
    return outputs.filter(regex="^p_").fillna(0).rename(columns=lambda name: name.removeprefix("p_"))


def sureness(truth: pd.Series, outputs: pd.DataFrame) -> pd.DataFrame:
    """Each case's `said`, the probability of its answer, that probability's `bin`, and whether it was `right`."""
    said = probabilities(outputs).max(axis=1)
    return pd.DataFrame(
        {"said": said, "bin": (said * BINS).astype(int).clip(upper=BINS - 1), "right": truth == outputs["label"]}
    )


def tallies(truth: pd.Series, outputs: pd.DataFrame) -> pd.DataFrame:
    sure = sureness(truth, outputs)
    gaps = {f"gap:{each}": (sure["right"] - sure["said"]) * (sure["bin"] == each) for each in range(BINS)}
    errors = probabilities(outputs).sub(pd.get_dummies(truth, dtype=float), fill_value=0)
    found = class_tallies(truth, outputs["label"]).assign(cases=1, brier=(errors**2).sum(axis=1), **gaps)
    return found.set_axis(np.arange(len(truth)) * PERIODS // len(truth))


def metrics(sums: Tallies) -> Metrics:
    """`calibration_error` is the mean gap between how sure answers were and how often right, in ten bins."""
    found, cases = class_metrics(sums), sums["cases"].sum(-1)
    return {
        "macro_f1": found["macro_f1"],
        "accuracy": found["accuracy"],
        "brier": sums["brier"].sum(-1) / cases,
        "calibration_error": sum(abs(sums[f"gap:{each}"].sum(-1)) for each in range(BINS)) / cases,
        **found,
    }
