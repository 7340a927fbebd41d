"""A short list of likely objects for each question, and the features that a ranker orders it by."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from finloom.forecast.links.counts import Counts, rows_of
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
    """For the questions from `start`: the `prior` of every entity, the `best` by it in order, and their suggestions."""

    start: int
    asked: Questions
    suggested: dict[str, Scores]
    prior: Scores
    best: Codes


class Candidates:
    """`inputs` are the task's groups of features."""

    def __init__(self, history: History, inputs: Collection[str]) -> None:
        self.inputs, self.counts = inputs, Counts(history)
        self._sources: list[Paths | Names] = []
        if "paths" in inputs or "names" in inputs:
            self._paths = Paths(self.counts)
        if "paths" in inputs:
            self._latent = Latent(self._paths)
            self._sources.append(self._paths)
        if "names" in inputs:
            self._sources.append(Names(self._paths))

    def _suggested(self, asked: Questions) -> dict[str, tuple[Codes, Scores]]:
        """Each suggestion's cells among questions by entities, and their values. Few cells have one."""
        found = {name: rows for source in self._sources for name, rows in source.suggestions(asked)}
        if "counts" in self.inputs:
            found["repeats"] = rows_of(self.counts.answer_shares, self.counts.role_of(asked))
            found["neighbours"] = rows_of(self.counts.walk, asked.subject)
        starts = np.arange(len(asked)) * self.counts.size
        return {name: (starts.repeat(np.diff(rows.indptr)) + rows.indices, rows.data) for name, rows in found.items()}

    def _shortlist(self, start: int, asked: Questions) -> Shortlist:
        suggested, popularity = self._suggested(asked), self.counts.popular.of(asked)
        prior, listed = np.full(popularity.shape, 1e-12, np.float32), min(LISTED, self.counts.size)
        for name, weight in MIXTURE.items():
            if name == "popularity":
                prior += weight * popularity
            elif name in suggested:
                np.add.at(prior.ravel(), suggested[name][0], weight * suggested[name][1])
        best = np.sort(np.argpartition(-prior, listed - 1)[:, :listed])
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(prior, best, 1), kind="stable"), 1)
        found, spread = {}, np.zeros_like(prior)
        for name, (cells, values) in suggested.items():
            spread.ravel()[cells] = values
            found[name] = np.take_along_axis(spread, best, 1)
            np.put_along_axis(spread, best, 0, 1)  # no other cell is ever read
        return Shortlist(start, asked, found | {"popularity": np.take_along_axis(popularity, best, 1)}, prior, best)

    def shortlists(self, questions: Questions) -> Iterator[Shortlist]:
        together = max(64, CELLS // self.counts.size)
        for start in range(0, len(questions), together):
            yield self._shortlist(start, questions[start : start + together])

    def features(self, shortlist: Shortlist, row: Codes, place: Codes) -> pd.DataFrame:
        """For the candidates at these places on the lists of the questions at `row`."""
        asked, target = shortlist.asked, shortlist.best[row, place]
        listed = np.take_along_axis(shortlist.prior, shortlist.best, 1)
        prior = listed[row, place]
        found = {"prior": prior, "prior_share": prior / listed.sum(1)[row], "prior_of_best": prior / listed[row, 0]}
        for name, values in shortlist.suggested.items():
            found[name] = values[row, place]
            if name != "popularity":
                found[f"{name}_lift"] = found[name] / shortlist.suggested["popularity"][row, place]
            found[f"{name}_of_best"] = found[name] / (values.max(1)[row] + 1e-9)
        if "counts" in self.inputs:
            found.update(self.counts.features(asked, row, target))
        if "paths" in self.inputs:
            found.update(self._paths.features(asked, row, target))
            found.update(self._latent.features(asked, row, target))
        return pd.DataFrame(np.array(list(found.values()), np.float32).T, columns=list(found), copy=False)
