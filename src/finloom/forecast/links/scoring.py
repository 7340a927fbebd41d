"""Put questions to a model, one origin at a time and without their answers, and rank the true objects."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.forecast.links.history import Codes, History, distinct_questions
from finloom.forecast.protocols import Cases, Model
from finloom.schema.errors import InputError

CELLS = 2**25  # questions times entities in one call


def scores_of(
    model: Model, cases: Cases, asked: pd.DataFrame, history: History
) -> Iterator[tuple[int, NDArray[np.floating]]]:
    """For questions of one origin, in parts: the first one's row, and a score for every entity known then."""
    entities = len(history.entities)
    together = max(1, CELLS // entities)
    for start in range(0, len(asked), together):
        keys = asked.iloc[start : start + together]
        part = replace(cases, keys=keys, features=keys[[]], context_at=lambda *_: history)
        scores = np.asarray(model.predict(part))
        if scores.shape != (len(keys), entities) or scores.dtype.kind not in "fiub" or not np.isfinite(scores).all():
            raise InputError(
                f"A model of links must give a finite score for each of the {len(keys):,} questions and each of the "
                f"{entities:,} entities in cases.context.entities. It gave {scores.dtype} of shape {scores.shape}."
            )
        yield start, scores


def mean_rank(scores: NDArray[np.floating], target: Codes | int) -> float:
    """Ties share the mean of their places."""
    own = scores[target]
    return float(np.count_nonzero(scores > own) + (np.count_nonzero(scores == own) + 1) / 2)


def ranks(model: Model, cases: Cases) -> pd.Series:
    """Among the entities known at the origin. An object that was not yet known comes after all of them."""
    found = pd.Series(np.nan, cases.keys.index)
    for origin, keys in cases.keys.groupby("origin"):
        history: History = cases.context.at(origin)
        asked, question = distinct_questions(keys)
        target, rank = history.codes(keys["object_id"]), np.full(len(keys), len(history.entities) + 1.0)
        for start, scores in scores_of(model, cases, asked, history):
            for case in np.flatnonzero((target >= 0) & (question >= start) & (question < start + len(scores))):
                rank[case] = mean_rank(scores[question[case] - start], target[case])
        found[keys.index] = rank
    return found
