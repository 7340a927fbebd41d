"""The stance task: its options, its cases and how they are judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import ClassVar

import numpy as np
import pandas as pd

from finloom.forecast.confusion import class_metrics, class_tallies
from finloom.forecast.intervals import Metrics, Tallies
from finloom.forecast.protocols import Cases, Dataset, Maker, Model
from finloom.forecast.stance import registry
from finloom.forecast.stance.baselines import Majority, Tfidf
from finloom.forecast.stance.cases import as_cases, folds, spelled_alike, too_few, wording
from finloom.forecast.stance.patterns import Patterns, load_patterns
from finloom.forecast.stance.vectors import Vectors
from finloom.forecast.task import Task
from finloom.schema.errors import NotEnoughData
from finloom.store.stances import labelled_reports
from finloom.store.view import View

GROWTH = 0.1
PERIODS = 200


@dataclass(frozen=True)
class Stance(Task):
    """A case is a labelled document, and its origin is its publication. `patterns` is a file of price patterns."""

    patterns: str | PathLike[str] | None = None
    encoder: str = "reader"
    device: str = "cpu"

    name: ClassVar = "stance"
    outputs: ClassVar = ("label",)
    auto: ClassVar = ("tfidf",)
    baselines: ClassVar = ("majority", "tfidf", "vectors")
    plain_inputs: ClassVar = ("words",)
    inputs: ClassVar = {
        "words": "ingest documents with a column `label`.",
        "patterns": "pass --patterns with those that your reports name.",
        "tone": "ingest texts that name companies.",
    }
    needs_plain_inputs: ClassVar = True
    headline: ClassVar = 3

    def __post_init__(self) -> None:
        load_patterns(self.patterns)

    @property
    def pattern_list(self) -> Patterns:
        return load_patterns(self.patterns)

    @property
    def models(self) -> Mapping[str, Maker]:
        return {
            "majority": Majority,
            "tfidf": Tfidf,
            "vectors": partial(Vectors, self.encoder, self.device),
            **registry.graph_models(self),
        }

    @property
    def block(self) -> int:
        return 5

    def dataset(self, view: View, inputs: Sequence[str]) -> Dataset:
        documents = labelled_reports(view)
        if documents.empty:
            raise NotEnoughData(f"The store has no labelled documents known by then: {self.inputs['words']}")
        words = documents["text"].map(wording)
        days = documents["known_at"].dt.tz_convert(view.market.zone).dt.date
        fold = pd.Series(folds(days, ~words.duplicated().to_numpy(), GROWTH))
        is_fresh = fold == fold.groupby(words).transform("first")
        documents = documents[is_fresh].reset_index(drop=True)
        return Dataset(
            as_cases(documents, inputs),
            fold[is_fresh].to_numpy(),
            spelled_alike(documents["label"]).to_frame(),
            documents["known_at"],
            {name: np.ones(len(documents), bool) for name in inputs},
        )

    def shortfall(self, keys: pd.DataFrame, outcome: pd.DataFrame) -> str | None:
        return (reason := too_few(outcome["label"])) and f"has {reason}"

    def predict(self, model: Model, cases: Cases) -> pd.DataFrame:
        answer: pd.DataFrame = model.predict(cases)
        return answer.add_prefix("p_").assign(label=answer.idxmax(axis=1))

    def tally(self, keys: pd.DataFrame, outcome: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        return class_tallies(outcome["label"], outputs["label"]).set_axis(np.arange(len(keys)) * PERIODS // len(keys))

    def metrics(self, tallies: Tallies) -> Metrics:
        found = class_metrics(tallies)
        return {"macro_f1": found["macro_f1"], **found}
