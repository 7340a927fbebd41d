"""The facts to foresee, each at the origin before its step, and questions that have no answer yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd

from finloom.forecast.links.history import History
from finloom.forecast.links.steps import Step
from finloom.forecast.protocols import Cases, Dataset

KEYS = ["origin", "subject", "relation", "object", "known_at", "subject_id", "object_id", "backward"]
KINDS = ("repeated", "new", "unseen")
FOLDS_A_DOUBLING = 3  # a model is fitted anew whenever the cases have grown by about a quarter


@dataclass(frozen=True)
class Timeline:
    history: History
    step: Step
    zone: str

    def origin_at(self, instant: datetime | pd.Timestamp) -> pd.Timestamp:
        """The last origin at or before the instant."""
        number = self.step.number(pd.DatetimeIndex([instant]) + pd.Timedelta(1, "us"), self.zone)
        return self.step.end(number - 1, self.zone)[0]

    def latest_origin(self, instant: datetime) -> pd.Timestamp:
        """The end of the last fact's step or, while that is running, the instant itself."""
        end = self.step.end(self.step.number(self.history.known_at[-1:], self.zone), self.zone)[0]
        return min(end, pd.Timestamp(instant))

    @cached_property
    def foreseen(self) -> pd.DataFrame:
        """Each row of a table is a case. What texts say is one for each step, however often they say it."""
        history, facts = self.history, self.history.facts
        number = self.step.number(history.known_at, self.zone)
        origin = self.step.end(number - 1, self.zone)
        subject, relation, target = history.triples.T
        mutual = facts["symmetric"].to_numpy(bool) & (subject > target)
        link = [np.where(mutual, target, subject), relation, np.where(mutual, subject, target)]
        steps = pd.Series(number).groupby(link)
        known = history.known_at.searchsorted(origin, "right")
        entities = np.r_[0, np.maximum.accumulate(np.maximum(subject, target)) + 1][known]
        cases = facts.assign(
            origin=origin,
            backward=False,
            settled_at=self.step.end(number, self.zone),
            kind=np.select([steps.transform("min") < number, target < entities], KINDS[:2], KINDS[2]),
            is_subject_known=subject < entities,
        )
        is_retold = (steps.diff() == 0) & (facts["basis"] != "table")
        return cases[facts["foreseen"] & ~is_retold & (known > 0)]

    def dataset(self, inputs: Sequence[str], relation: str | None, asked: pd.DataFrame | None = None) -> Dataset:
        """`asked` are further keys, with no `known_at`, that are neither learned from nor scored.

        With a `relation`, all are learned from, but only its facts can be chosen for a test.
        """
        cases = self.foreseen
        if asked is not None:
            cases = pd.concat([cases, asked.assign(is_subject_known=True)]).sort_values("origin", kind="stable")
        cases = cases.reset_index(drop=True)
        known = pd.DatetimeIndex(self.foreseen["known_at"]).searchsorted(pd.DatetimeIndex(cases["origin"]), "right")
        return Dataset(
            Cases(cases[KEYS], cases[[]], {name: [] for name in inputs}, lambda origin, _: self.history.at(origin)),
            np.floor(FOLDS_A_DOUBLING * np.log2(1 + known)).astype(np.int64),
            cases[["object_id"]].where(cases["known_at"].notna()),
            cases["settled_at"],
            {name: cases["is_subject_known"].to_numpy(bool) | (name == "names") for name in inputs},
            dated=cases["known_at"].where((cases["relation"] == relation) | (relation is None)),
            hindsight=cases[["kind"]],
        )
