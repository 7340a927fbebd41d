"""The stance task: its options, its cases and how they are judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from os import PathLike
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.intervals import Metrics, Tallies
from finloom.forecast.models import Lazy
from finloom.forecast.protocols import Cases, Dataset, Maker, Mask, Model
from finloom.forecast.stance import answers, registry, scores
from finloom.forecast.stance.baselines import Majority, Tfidf
from finloom.forecast.stance.cases import as_cases, as_dataset, days_of, too_few
from finloom.forecast.stance.charts import stance_charts
from finloom.forecast.stance.consensus import about_assets
from finloom.forecast.stance.ensemble import Ensemble
from finloom.forecast.stance.estimator import TextEstimator
from finloom.forecast.stance.levels import ROLES
from finloom.forecast.stance.patterns import Patterns, load_patterns
from finloom.forecast.stance.rules import Rules
from finloom.forecast.stance.signs import signs
from finloom.forecast.stance.vectors import Vectors
from finloom.forecast.task import Run, Task
from finloom.schema.errors import NotEnoughData, UsageError
from finloom.schema.records import ReaderSettings
from finloom.sources.options import SourceOptions
from finloom.store.stances import labelled_reports, opinions
from finloom.store.view import View

UNTRAINED = "These answers come from price patterns, cue words and the reader's sentiment alone, with no training."


@dataclass(frozen=True)
class Stance(Task):
    """A case is a labelled document, and its origin is its publication.

    `patterns` is a file of price patterns, and `pretrained` the encoder that the model `finetuned` starts from. A
    forecast reads its files with `columns`, `encoding` and `date_format`; with none, it labels the store's latest day
    of documents, on an `asset` if one is given.
    """

    patterns: str | PathLike[str] | None = None
    encoder: str = "reader"
    pretrained: str | None = None
    device: str = "cpu"
    asset: str | None = None
    columns: Mapping[str, str] | None = None
    encoding: str | None = None
    date_format: str | None = None

    name: ClassVar = "stance"
    outputs: ClassVar = ("label",)
    auto: ClassVar = ("ensemble",)
    baselines: ClassVar = ("majority", "tfidf", "vectors")
    plain_inputs: ClassVar = ("words",)
    inputs: ClassVar = {
        "words": "ingest documents with a column `label`.",
        "patterns": "pass --patterns with those that your reports name.",
        "tone": "ingest texts that name companies.",
    }
    further_words: ClassVar = "the patterns and the reader's tone"
    needs_plain_inputs: ClassVar = True
    lower_is_better: ClassVar = ("brier", "calibration_error")
    headline: ClassVar = 4

    def __post_init__(self) -> None:
        load_patterns(self.patterns)

    @property
    def pattern_list(self) -> Patterns:
        return load_patterns(self.patterns)

    @property
    def models(self) -> Mapping[str, Maker]:
        shared: dict[str, Any] = {"patterns": self.pattern_list, "encoder": self.encoder, "device": self.device}
        return {
            "ensemble": partial(Ensemble, **shared),
            "rules": partial(Rules, self.pattern_list),
            "majority": Majority,
            "tfidf": Tfidf,
            "vectors": partial(Vectors, self.encoder, self.device),
            "finetuned": Lazy(
                "finloom.forecast.stance.finetuned:Finetuned", "neural", pretrained=self.pretrained, **shared
            ),
            **registry.graph_models(self),
        }

    @property
    def block(self) -> int:
        return 5

    def dataset(self, view: View, inputs: Sequence[str]) -> Dataset:
        if self.asset is not None:
            raise UsageError("--asset is for a forecast. An evaluation takes every labelled document.")
        documents = labelled_reports(view)
        if reason := too_few(documents["label"].str.casefold()):
            raise NotEnoughData(f"The store has {reason}. To add some, {self.inputs['words']}")
        if len(days := days_of(view, documents).unique()) == 1:
            raise NotEnoughData(
                f"All {len(documents):,} labelled documents are known on one day, {days[0]}, so none "
                "comes before a test. Give them a column published_at, or ingest two files, each with its --known-at."
            )
        dataset = as_dataset(view, documents, inputs)
        if "patterns" in inputs:
            patterns = self.pattern_list
            has_signs = np.array([bool(signs(text, patterns)) for text in dataset.cases.features["text"]])
            return replace(dataset, covered={**dataset.covered, "patterns": has_signs})
        return dataset

    def shortfall(self, keys: pd.DataFrame, outcome: pd.DataFrame) -> str | None:
        return (reason := too_few(outcome["label"])) and f"has {reason}"

    def predict(self, model: Model, cases: Cases) -> pd.DataFrame:
        return scores.as_outputs(model.predict(cases), cases.keys)

    def adapt(self, estimator: Any) -> Model:
        return TextEstimator(estimator)

    def publish(self, keys: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        chances = scores.probabilities(outputs).add_prefix("p_")
        return pd.concat([keys["id"], outputs["label"], chances, keys.drop(columns="id")], axis=1)

    def tally(self, keys: pd.DataFrame, outcome: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        return scores.tallies(outcome["label"], outputs)

    def metrics(self, tallies: Tallies) -> Metrics:
        return scores.metrics(tallies)

    def charts(self, run: Run) -> list[Chart]:
        return stance_charts(self, run)

    def _read(self, about: Sequence[str], settings: ReaderSettings) -> tuple[pd.DataFrame, list[str]]:
        if self.asset is not None:
            raise UsageError("--asset chooses among the store's documents. Give it or a file, not both.")
        options = SourceOptions(None, self.columns or {}, self.date_format, self.encoding)
        documents, unread = answers.read_reports(about, options, settings)
        return documents, [unread] * bool(unread)

    def live(self, view: View, inputs: Sequence[str], about: Sequence[str]) -> tuple[Dataset, Mask]:
        """Files are labelled by a model that has learned from every labelled document of the view."""
        labelled, unread = labelled_reports(view), list[str]()
        if about:
            asked, unread = self._read(about, view.reader_settings())
            asked["known_at"] = pd.Timestamp(view.instant)
        else:
            asked = opinions(view)
            asked = asked if self.asset is None else about_assets(asked, self.asset)
            if asked.empty:
                raise NotEnoughData(
                    f"The store has no post or analysis{f' about {self.asset}' * bool(self.asset)} by then. "
                    "To label a file, run finloom forecast stance FILE."
                )
            asked = asked[(days := days_of(view, asked)) == days.max()]
            labelled = labelled[days_of(view, labelled) < days.max()]
        dataset = as_dataset(view, labelled, inputs, asked.drop(columns="label", errors="ignore"), refit=bool(about))
        return replace(dataset, unread=unread), ~dataset.known

    def stand_in(self, model: str, dataset: Dataset) -> tuple[str, Model, str] | None:
        reason = too_few(dataset.outcome["label"][dataset.fold < dataset.fold.max()].dropna())
        if reason and model in ("auto", "rules"):
            return "rules", Rules(self.pattern_list), f"The store has {reason}. {UNTRAINED}"
        return None

    def present(
        self, view: View | None, model: Model, cases: Cases, outputs: pd.DataFrame, about: Sequence[str], reasons: bool
    ) -> pd.DataFrame:
        frame = self.publish(cases.keys, outputs)
        why = [answers.explained(model, cases, outputs["label"].tolist(), self.pattern_list)] if reasons else []
        keys = list(cases.keys.columns.drop("id"))
        frame = pd.concat(
            [frame.drop(columns=keys), *why, answers.with_levels(cases.features["text"]), frame[keys]], axis=1
        )
        frame.attrs = {"details": ["levels", "text", *keys], "exact": ROLES}
        return frame

    def without_store(self, about: Sequence[str], inputs: Sequence[str], reasons: bool) -> pd.DataFrame:
        """Label files by the rules, with the `attrs` of a forecast."""
        documents, unread = self._read(about, ReaderSettings())
        cases, model = as_cases(documents.assign(known_at=datetime.now(UTC)), inputs), Rules(self.pattern_list)
        frame = self.present(None, model, cases, self.predict(model, cases), about, reasons)
        notes = [f"With no store, there are no labelled documents to learn from. {UNTRAINED}"]
        frame.attrs |= {"model": "rules", "saved": False, "notes": notes, "unread": unread}
        return frame
