"""The facts known at an origin, as integer arrays: all that a model of links may see."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Codes = NDArray[np.int64]
Scores = NDArray[np.float32]


@dataclass(frozen=True)
class Questions:
    """Codes of subjects and directed relations, -1 for those not seen yet, with the subjects' names."""

    subject: Codes
    relation: Codes
    names: NDArray[np.object_]

    def __len__(self) -> int:
        return len(self.subject)

    def __getitem__(self, rows: slice | Codes) -> "Questions":
        return Questions(self.subject[rows], self.relation[rows], self.names[rows])


@dataclass(frozen=True)
class History:
    """`triples` has a row of (subject, relation, object) for each of the `facts`, oldest first.

    A code is a position in `entities` or `relations`. Both are in order of first appearance, so an earlier history is
    the start of a later one, and no code depends on the future.
    """

    facts: pd.DataFrame
    entities: pd.DataFrame
    """`name` and `type` as first seen, by id."""
    relations: pd.DataFrame
    """By name: whether each is `symmetric`, and whether its subjects are asked for too (`both_ways`)."""
    triples: Codes
    origin: pd.Timestamp
    step_days: float

    @classmethod
    def of(cls, facts: pd.DataFrame, step_days: float) -> Self:
        """From the rows of `facts.linking_facts`."""
        ends = {
            name: facts[[f"subject{suffix}", f"object{suffix}"]].to_numpy().ravel()
            for name, suffix in (("id", "_id"), ("name", ""), ("type", "_type"))
        }
        entities = pd.DataFrame(ends).drop_duplicates("id").set_index("id").fillna({"type": ""})
        relations = facts.drop_duplicates("relation").set_index("relation")[["symmetric", "both_ways"]]
        subject, target = entities.index.get_indexer(pd.Index(ends["id"])).reshape(-1, 2).T
        triples = np.column_stack([subject, relations.index.get_indexer(pd.Index(facts["relation"])), target])
        return cls(facts, entities, relations, triples, facts["known_at"].max(), step_days)

    @cached_property
    def known_at(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.facts["known_at"])

    def at(self, origin: pd.Timestamp) -> Self:
        """An earlier history, or this one grown older."""
        triples = self.triples[: self.known_at.searchsorted(origin, "right")]
        return replace(
            self,
            entities=self.entities.iloc[: triples[:, ::2].max(initial=-1) + 1],
            relations=self.relations.iloc[: triples[:, 1].max(initial=-1) + 1],
            triples=triples,
            facts=self.facts.iloc[: len(triples)],
            origin=origin,
        )

    @cached_property
    def ages(self) -> NDArray[np.float64]:
        """Each fact's age in steps. Days are rounded, so that a change of the clocks is no change of age."""
        return np.asarray(np.round((self.origin - self.known_at) / pd.Timedelta(days=1)) / self.step_days)

    @cached_property
    def directed(self) -> tuple[Codes, NDArray[np.float64]]:
        """Every fact from both ends, with its age. Relation r is 2r from its subject and 2r + 1 from its object."""
        mutual = self.relations["symmetric"].to_numpy(bool)[self.triples[:, 1]]
        forward = np.concatenate([self.triples, self.triples[mutual, ::-1]]) * [1, 2, 1]
        ages = np.concatenate([self.ages, self.ages[mutual]])
        return np.concatenate([forward, forward[:, ::-1] + [0, 1, 0]]), np.concatenate([ages, ages])

    def codes(self, ids: pd.Series) -> Codes:
        return self.entities.index.get_indexer(pd.Index(ids))

    def questions(self, keys: pd.DataFrame) -> Questions:
        relation = self.relations.index.get_indexer(pd.Index(keys["relation"]))
        directed = np.where(relation < 0, -1, 2 * relation + keys["backward"].to_numpy(int))
        return Questions(self.codes(keys["subject_id"]), directed, keys["subject"].to_numpy(object))

    def both_ways(self, keys: pd.DataFrame) -> pd.Series:
        return keys["relation"].isin(self.relations.index[self.relations["both_ways"]])

    def lessons(self, keys: pd.DataFrame) -> tuple[Questions, Codes, Codes]:
        """The distinct questions of these facts, and for each fact with a known object its question and that object.

        A relation that is asked both ways teaches from both ends.
        """
        turned = keys[self.both_ways(keys)]
        turned = turned.assign(
            subject=turned["object"], subject_id=turned["object_id"], object_id=turned["subject_id"], backward=True
        )
        keys = pd.concat([keys, turned])
        keys = keys[self.codes(keys["object_id"]) >= 0]
        asked, question = distinct_questions(keys)
        return self.questions(asked), question, self.codes(keys["object_id"])


def distinct_questions(keys: pd.DataFrame) -> tuple[pd.DataFrame, Codes]:
    """The questions of these cases, without their answers, and which of them each case asks."""
    columns = ["origin", "subject", "subject_id", "relation", "backward"]
    question = keys.groupby(columns, sort=False).ngroup().to_numpy().astype(np.int64)
    return keys[columns].drop_duplicates().reset_index(drop=True), question
