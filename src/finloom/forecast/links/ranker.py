"""Reorder each question's short list by what earlier questions have taught."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from finloom.forecast.links.candidates import Candidates
from finloom.forecast.links.examples import Examples, Floats
from finloom.forecast.links.history import Scores
from finloom.forecast.links.perceptron import Perceptron
from finloom.forecast.links.trees import Trees
from finloom.forecast.protocols import Cases, State

HELD_OUT = 8  # every eighth question tells when to stop
LEAST_FACTS = 100  # with fewer on the short lists, the prior is left as it is


def reordered(cases: Cases, chances: Callable[[pd.DataFrame, int], Floats]) -> Scores:
    """Scores of all entities. `chances` are positive, a row for each short list; the rest follow by their prior."""
    candidates, parts = Candidates(cases.context, cases.groups), []
    for shortlist in candidates.shortlists(cases.context.questions(cases.keys)):
        row, best = np.arange(len(shortlist.best))[:, None], shortlist.best
        listed = np.maximum(
            chances(candidates.features(shortlist, *np.indices(best.shape).reshape(2, -1)), len(best)), 1e-12
        )
        scores = shortlist.prior * (0.5 * listed.min(1, keepdims=True) / shortlist.prior[row, best[:, -1:]]).astype(
            np.float32
        )
        scores[row, best] = listed
        parts.append(scores)
    return np.concatenate(parts)


@dataclass
class Ranker:
    """A score is the chance that a fact with this subject and relation, if one comes, has this object.

    Up to `trees` trees and a perceptron trained for `epochs` each correct the log of the prior, so a small store gets
    the prior and not noise. Their mean is taken, and either may be 0. They learn from the latest `facts` facts within
    `steps` steps. No feature names an entity, so a new one is ranked like any other.
    """

    trees: int = 170
    epochs: int = 5
    facts: int = 40_000
    steps: int = 100
    seed: int = 0

    def fit(self, cases: Cases) -> Self:
        examples = Examples.of(cases, self.facts, self.steps, self.seed)
        self._listed_share = examples.listed_share
        self._learners: list[Trees | Perceptron] = []
        is_held = np.unique(examples.question, return_inverse=True)[1] % HELD_OUT == HELD_OUT - 1
        if examples.hits.sum() >= LEAST_FACTS and is_held.any():
            taught, held = examples.rows(~is_held), examples.rows(is_held)
            if self.trees:
                self._learners.append(Trees.fit(taught, held, self.trees, self.seed))
            if self.epochs:
                self._learners.append(Perceptron.fit(taught, held, self.epochs, self.seed))
        return self

    @property
    def has_learned(self) -> bool:
        return bool(self._learners)

    def _chances(self, features: pd.DataFrame, questions: int) -> Floats:
        lists = features.to_numpy().reshape(questions, -1, features.shape[1])
        scores = np.log(features["prior_share"].to_numpy(float)).reshape(questions, -1)
        for learner in self._learners:
            scores += learner.corrections(lists) / len(self._learners)
        odds = np.exp(scores - scores.max(1, keepdims=True))
        return np.asarray(self._listed_share * odds / odds.sum(1, keepdims=True))

    def predict(self, cases: Cases) -> Scores:
        return reordered(cases, self._chances)

    def state(self) -> State:
        learned = {name: value for learner in self._learners for name, value in learner.state.items()}
        return learned | {"listed": np.array([self._listed_share])}

    def restore(self, state: State) -> None:
        self._listed_share, self._learners = float(state["listed"][0]), []
        if "booster" in state:
            self._learners.append(Trees(state))
        if "last" in state:
            self._learners.append(Perceptron(state))
