"""A short list of likely objects for each question, and the features that a ranker orders it by."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from finloom.forecast.links.counts import Counts, rows_of, shares
from finloom.forecast.links.history import Codes, History, Questions, Scores
from finloom.forecast.links.latent import Latent
from finloom.forecast.links.names import Names
from finloom.forecast.links.paths import Paths

LISTED = 100
CELLS = 2**20  # questions times entities in one pass
# The prior is a mixture of suggestions. Those not named here are only features.
MIXTURE = {
    "repeats": 0.2,
    "neighbours": 0.1,
    "popularity": 0.15,
    "rules": 0.2,
    "two_hops": 0.05,
    "neighbours_answers": 0.1,
    "similar_subjects_answers": 0.15,
    "similar_questions_answers": 0.05,
    "shared_words": 0.005,
    "namesakes_answers": 0.05,
    "namesakes_neighbours": 0.05,
}


@dataclass(frozen=True)
class Shortlist:
    """For the questions from `start`: the `prior` of every entity, and the `best` entities by it, in order."""

    start: int
    asked: Questions
    suggested: dict[str, Scores]
    prior: Scores
    best: Codes


class Candidates:
    """`inputs` are the task's groups of features."""

    def __init__(self, history: History, inputs: Collection[str]) -> None:
        self.inputs, self.counts = inputs, Counts(history)
        self._answers, self._walk = shares(self.counts.answers(), 0.5), shares(self.counts.neighbours(), 0.5)
        self._sources: list[Paths | Names] = []
        if "paths" in inputs or "names" in inputs:
            self._paths = Paths(self.counts)
        if "paths" in inputs:
            self._latent = Latent(self._paths)
            self._sources.append(self._paths)
        if "names" in inputs:
            self._sources.append(Names(self._paths))

    def _suggested(self, asked: Questions) -> dict[str, Scores]:
        found = {name: rows.toarray() for source in self._sources for name, rows in source.suggestions(asked)}
        if "counts" in self.inputs:
            found["repeats"] = rows_of(self._answers, self.counts.role_of(asked)).toarray()
            found["neighbours"] = rows_of(self._walk, asked.subject).toarray()
        return found | {"popularity": self.counts.popular.of(asked)}

    def shortlists(self, questions: Questions) -> Iterator[Shortlist]:
        listed, together = min(LISTED, self.counts.size), max(64, CELLS // self.counts.size)
        for start in range(0, len(questions), together):
            asked = questions[start : start + together]
            suggested = self._suggested(asked)
            prior = np.full((len(asked), self.counts.size), 1e-12, np.float32)
            for name in (name for name in MIXTURE if name in suggested):
                prior += MIXTURE[name] * suggested[name]
            best = np.sort(np.argpartition(-prior, listed - 1)[:, :listed])
            order = np.argsort(-np.take_along_axis(prior, best, 1), kind="stable")
            yield Shortlist(start, asked, suggested, prior, np.take_along_axis(best, order, 1))

    def features(self, shortlist: Shortlist, row: Codes, target: Codes) -> pd.DataFrame:
        """For the entities `target`, each as an answer to the shortlist's question at `row`."""
        asked, prior = shortlist.asked, shortlist.prior[row, target]
        listed = np.take_along_axis(shortlist.prior, shortlist.best, 1)
        found = {"prior": prior, "prior_share": prior / listed.sum(1)[row], "prior_of_best": prior / listed[row, 0]}
        for name, values in shortlist.suggested.items():
            found[name] = values[row, target]
            if name != "popularity":
                found[f"{name}_lift"] = found[name] / shortlist.suggested["popularity"][row, target]
            found[f"{name}_of_best"] = found[name] / (np.take_along_axis(values, shortlist.best, 1).max(1)[row] + 1e-9)
        if "counts" in self.inputs:
            found.update(self.counts.features(asked, row, target))
        if "paths" in self.inputs:
            found.update(self._paths.features(asked, row, target))
            found.update(self._latent.features(asked, row, target))
        return pd.DataFrame(np.array(list(found.values()), np.float32).T, columns=list(found), copy=False)
