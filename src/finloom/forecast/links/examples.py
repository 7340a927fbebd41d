"""What a ranker learns from: past questions, each with its short list as it stood at its own origin."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.forecast.links.candidates import Candidates
from finloom.forecast.links.history import Codes, History
from finloom.forecast.protocols import Cases, Mask

ALWAYS_KEPT = 8  # of a short list; further down, a wrong answer is kept with a chance of this over its place
Floats = NDArray[np.float64]


def softmax(scores: Floats, question: Codes) -> Floats:
    odds = np.exp(np.clip(scores, -60, 60))
    return np.asarray(odds / np.bincount(question, odds)[question])


def latest_steps(cases: Cases, facts: int, steps: int) -> Iterator[tuple[History, pd.DataFrame]]:
    """The history and the cases at each origin, latest first, until either limit is reached."""
    for origin, keys in list(cases.keys.groupby("origin"))[: -steps - 1 : -1]:
        if facts <= 0:
            return
        yield cases.context.at(origin), keys if len(keys) <= facts else keys.sample(facts, random_state=0)
        facts -= len(keys)


@dataclass(frozen=True)
class Examples:
    """One row a candidate, in order of `question`. It was the object of `hits` facts, and stands for `weight` rows."""

    features: pd.DataFrame
    question: Codes
    hits: Floats
    weight: Floats
    listed_share: float
    """How many of the facts had their object on the short list."""

    @classmethod
    def of(cls, cases: Cases, facts: int, steps: int, seed: int) -> Self:
        random = np.random.default_rng(seed)
        features, labels, questions, total = [], [], 0, 0
        for history, keys in latest_steps(cases, facts, steps):
            asked, question, answer = history.lessons(keys)
            total += len(keys) + int(history.both_ways(keys).sum())
            candidates = Candidates(history, cases.groups)
            for shortlist in candidates.shortlists(asked):
                row = question - shortlist.start
                here = (row >= 0) & (row < len(shortlist.asked))
                fact, place = np.nonzero(shortlist.best[row[here]] == answer[here, None])
                hits = np.zeros(shortlist.best.shape)
                np.add.at(hits, (row[here][fact], place), 1)
                chance = np.where(hits > 0, 1, np.minimum(1, ALWAYS_KEPT / np.arange(1, len(hits.T) + 1)))
                row, place = np.nonzero((random.random(hits.shape) < chance) & hits.any(1, keepdims=True))
                features.append(candidates.features(shortlist, row, place))
                labels.append((questions + row, hits[row, place], 1 / chance[row, place]))
                questions += len(hits)
        if not labels:
            return cls(pd.DataFrame(), np.zeros(0, int), np.zeros(0), np.zeros(0), 1.0)
        question, hits, weight = map(np.concatenate, zip(*labels, strict=True))
        return cls(pd.concat(features, ignore_index=True), question, hits, weight, (hits.sum() + 1) / (total + 2))

    def rows(self, mask: Mask) -> Self:
        return replace(self, **{name: getattr(self, name)[mask] for name in ("features", "question", "hits", "weight")})

    @cached_property
    def start(self) -> Floats:
        """The log odds that a model corrects."""
        return np.asarray(np.log(self.features["prior_share"].to_numpy(float) * self.weight))

    @cached_property
    def facts(self) -> Floats:
        """The hits of each row's question."""
        return np.asarray(np.bincount(self.question, self.hits)[self.question], float)

    def chances(self, corrections: Floats) -> Floats:
        return softmax(self.start + corrections, self.question)

    def loss(self, corrections: Floats) -> float:
        """The cross-entropy of the true objects against their short lists."""
        return float(-(self.hits * np.log(self.chances(corrections))).sum() / self.hits.sum())
