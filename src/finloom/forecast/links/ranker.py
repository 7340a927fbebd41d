"""Gradient-boosted trees (LightGBM; Ke et al., 2017) that reorder each question's short list."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.forecast.links.candidates import Candidates
from finloom.forecast.links.examples import Examples
from finloom.forecast.links.history import Scores
from finloom.forecast.protocols import Cases, Mask, State

Floats = NDArray[np.float64]
HELD_OUT = 8  # every eighth question tells when to stop
LEAST_FACTS = 100  # with fewer on the short lists, the prior is left as it is


def reordered(cases: Cases, chances: Callable[[pd.DataFrame, int], Floats]) -> Scores:
    """Scores of all entities. `chances` are positive, a row for each short list; the rest follow by their prior."""
    candidates, parts = Candidates(cases.context, cases.groups), []
    for shortlist in candidates.shortlists(cases.context.questions(cases.keys)):
        row, best = np.arange(len(shortlist.best))[:, None], shortlist.best
        listed = np.maximum(
            chances(candidates.features(shortlist, row.repeat(best.shape[1]), best.ravel()), len(best)), 1e-12
        )
        scores = shortlist.prior * (0.5 * listed.min(1, keepdims=True) / shortlist.prior[row, best[:, -1:]]).astype(
            np.float32
        )
        scores[row, best] = listed
        parts.append(scores)
    return np.concatenate(parts)


class _Softmax:
    """The cross-entropy of each question's true objects against its short list."""

    def __init__(self, examples: Examples, rows: Mask) -> None:
        self.question = np.unique(examples.question[rows], return_inverse=True)[1]
        self.hits, self.weight = examples.hits[rows], examples.weight[rows]
        self.facts = np.bincount(self.question, self.hits)[self.question]

    def _chances(self, scores: Floats) -> Floats:
        odds = np.exp(scores) * self.weight
        return np.asarray(odds / np.bincount(self.question, odds)[self.question])

    def gradients(self, scores: Floats, _: Any) -> tuple[Floats, Floats]:
        chances = self._chances(scores)
        return self.facts * chances - self.hits, self.facts * chances * (1 - chances)

    def loss(self, scores: Floats, _: Any) -> tuple[str, float, bool]:
        return "loss", float(-(self.hits * np.log(self._chances(scores))).sum() / self.hits.sum()), False


@dataclass
class Ranker:
    """A score is the chance that a fact with this subject and relation, if one comes, has this object.

    The trees correct the log of the prior, so a small store gets the prior and not noise. They learn from the latest
    `facts` facts within `steps` steps. No feature names an entity, so a new one is ranked like any other.
    """

    trees: int = 400
    learning_rate: float = 0.08
    leaves: int = 31
    facts: int = 40_000
    steps: int = 100
    seed: int = 0

    def fit(self, cases: Cases) -> Self:
        return self.learn(Examples.of(cases, self.facts, self.steps, self.seed))

    def learn(self, examples: Examples) -> Self:
        import lightgbm

        self._listed_share, self._booster = examples.listed_share, None
        held = np.unique(examples.question, return_inverse=True)[1] % HELD_OUT == HELD_OUT - 1
        if examples.hits.sum() < LEAST_FACTS or not held.any():
            return self
        features, start = examples.features.to_numpy(), np.log(examples.features["prior_share"].to_numpy(float))
        settings = {
            "objective": _Softmax(examples, ~held).gradients,
            "metric": "none",
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "min_sum_hessian_in_leaf": 10.0,
            "feature_fraction": 0.3,
            "feature_pre_filter": False,
            "lambda_l2": 50.0,
            "max_bin": 63,
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }
        taught = lightgbm.Dataset(
            features[~held], init_score=start[~held], feature_name=list(examples.features.columns)
        )
        self._booster = lightgbm.train(
            settings,
            taught,
            self.trees,
            [taught.create_valid(features[held], init_score=start[held])],
            feval=_Softmax(examples, held).loss,
            callbacks=[lightgbm.early_stopping(25, verbose=False)],
        )
        return self

    def _chances(self, features: pd.DataFrame, questions: int) -> Floats:
        odds = features["prior_share"].to_numpy(float)
        if self._booster:
            odds = odds * np.exp(np.asarray(self._booster.predict(features.to_numpy(), raw_score=True)))
        lists = odds.reshape(questions, -1)
        return np.asarray(self._listed_share * lists / lists.sum(1, keepdims=True))

    def predict(self, cases: Cases) -> Scores:
        return reordered(cases, self._chances)

    def state(self) -> State:
        return {
            "trees": self._booster.model_to_string() if self._booster else "",
            "listed": np.array([self._listed_share]),
        }

    def restore(self, state: State) -> None:
        import lightgbm

        self._listed_share = float(state["listed"][0])
        self._booster = lightgbm.Booster(model_str=str(state["trees"])) if state["trees"] else None
