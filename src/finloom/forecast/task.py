"""What a task must say, and may say, to take part in evaluations, forecasts, audits and reports."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.intervals import Metrics, Tallies
from finloom.forecast.protocols import Cases, Dataset, Maker, Mask, Model
from finloom.schema.errors import UsageError
from finloom.store.view import View


@dataclass(frozen=True)
class Run:
    """An evaluation's test `rows`, with outputs and tallies by row of its table. The tested model comes first."""

    view: View
    dataset: Dataset
    rows: Mask
    outputs: Mapping[str, pd.DataFrame]
    tallies: Mapping[str, pd.DataFrame]
    model: Model
    """The tested model, as fitted for the last fold."""


def in_case_order(answer: pd.Series | pd.DataFrame, keys: pd.DataFrame) -> pd.Series | pd.DataFrame:
    """An answer labelled by the cases' index, or by a key such as the ticker, may come in any order."""
    given = [(answer.index, keys.index), *((answer.index, pd.Index(keys[name])) for name in keys)]
    if isinstance(answer, pd.DataFrame):
        given[:0] = [(pd.Index(answer[name]), pd.Index(keys[name])) for name in keys if name in answer]
    for labels, wanted in given:
        if len(labels) == len(wanted) and labels.is_unique and wanted.is_unique:
            places = labels.get_indexer(wanted)
            if (places >= 0).all():
                return answer.iloc[places]
    return answer


class Task(ABC):
    """A task is a frozen dataclass whose fields are its options. docs/evaluation.md shows how to add one."""

    name: ClassVar[str]
    outputs: ClassVar[tuple[str, ...]]
    """The columns that a model predicts."""
    auto: ClassVar[tuple[str, ...]]
    """The quick models, needing no extra, that `auto` chooses among. It keeps the first unless one clearly beats it."""
    baselines: ClassVar[tuple[str, ...]]
    """The models to set beside the one tested. They see only `plain_inputs`."""
    inputs: ClassVar[Mapping[str, str]]
    """Each group of features, with what a user whose store lacks it can do."""
    plain_inputs: ClassVar[tuple[str, ...]]
    """The inputs that are neither graph nor text."""
    plain_words: ClassVar[str] = ""
    """What the table calls those, if they are too many to list."""
    further_words: ClassVar[str] = "the graph and the text"
    """What the verdict calls the other inputs."""
    needs_plain_inputs: ClassVar[bool] = False
    """True if no model can do without them."""
    lower_is_better: ClassVar[tuple[str, ...]] = ()
    headline: ClassVar[int] = 8
    """How many of the metrics the printed summary shows."""
    least_history: ClassVar[int] = 1
    """The fewest origins with settled outcomes that a model may be fitted on."""
    validation_folds: ClassVar[int] = 4
    """`auto` chooses anew after this many folds, by their record."""
    cases_known_at_origin: ClassVar[bool] = True
    """False if it takes later rows to tell that a case exists. An audit then compares the cases that remain."""

    @property
    @abstractmethod
    def models(self) -> Mapping[str, Maker]:
        """Every built-in model. List one that needs an extra through `models.Lazy`."""

    @property
    @abstractmethod
    def block(self) -> int:
        """How many periods of `tally` in a row the bootstrap keeps together: at least twice as many as overlap."""

    @abstractmethod
    def dataset(self, view: View, inputs: Sequence[str]) -> Dataset:
        """Every case in the view, with these groups of features, each as known at the case's origin."""

    @abstractmethod
    def tally(self, keys: pd.DataFrame, outcome: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        """Numbers that can be added up, such as errors or counts, indexed by period. A period's rows are summed."""

    def metrics(self, tallies: Tallies) -> Metrics:
        """Reduce the last axis of the tallies, their periods, to each metric. The first metric decides.

        By default, each tally's sum over that of the tally `cases`.
        """
        return {name: sums.sum(-1) / tallies["cases"].sum(-1) for name, sums in tallies.items() if name != "cases"}

    def can_choose(self, model: str, inputs: Sequence[str]) -> bool:
        """Whether `auto` may try one of its models with only these inputs."""
        return True

    def target(self, keys: pd.DataFrame, outcome: pd.DataFrame) -> pd.Series | pd.DataFrame:
        """What plain models and scikit-learn estimators learn, from settled outcomes."""
        return outcome.iloc[:, 0]

    def shortfall(self, keys: pd.DataFrame, outcome: pd.DataFrame) -> str | None:
        """Why these settled cases are too few to fit a model, if they are."""
        origins = keys["origin"].nunique()
        if origins >= self.least_history:
            return None
        return f"has {origins} settled origins before it, and a model needs {self.least_history}"

    def predict(self, model: Model, cases: Cases) -> pd.DataFrame:
        """A model's answer as the task's outputs, one row a case."""
        answer = model.predict(cases)
        if isinstance(answer, pd.Series | pd.DataFrame):
            answer = in_case_order(answer, cases.keys)
        if isinstance(answer, pd.DataFrame) and set(self.outputs) <= set(answer.columns):
            answer = answer[list(self.outputs)]
        return pd.DataFrame(np.asarray(answer, float).reshape(-1, len(self.outputs)), columns=list(self.outputs))

    def adapt(self, estimator: Any) -> Model:
        """Make a model of a scikit-learn estimator."""
        from finloom.forecast.models import Estimator

        return Estimator(estimator)

    def publish(self, keys: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        """The rows of `--predictions`."""
        return keys.join(outputs)

    def live(self, view: View, inputs: Sequence[str], about: Sequence[str]) -> tuple[Dataset, Mask]:
        """The cases of `finloom forecast TASK [ABOUT]...`, all in one fold. By default, those of the last origin."""
        if about:
            raise UsageError(f"A forecast of {self.name} takes no further arguments, but got {about[0]!r}.")
        dataset = self.dataset(view, inputs)
        origins = dataset.cases.keys["origin"]
        return dataset, np.asarray(origins == origins.max())

    def stand_in(self, model: str, dataset: Dataset) -> tuple[str, Model, str] | None:
        """If a live forecast has too little to fit this model on: one that needs no fit, its name and a note."""
        return None

    def present(
        self, view: View, model: Model, cases: Cases, outputs: pd.DataFrame, about: Sequence[str], reasons: bool
    ) -> pd.DataFrame:
        """The rows of a live forecast, in the order to read them and, if `reasons`, with columns that say why."""
        return self.publish(cases.keys, outputs)

    def audited(self, view: View, inputs: Sequence[str], cut: datetime, built: Dataset | None) -> tuple[Dataset, Mask]:
        """The cases whose outputs must not change with what comes after `cut`: those up to it, in its fold.

        The view is not cut, so that the audit tests the same code as an evaluation runs. `built` is its dataset,
        if that is at hand.
        """
        dataset = built or self.dataset(view, inputs)
        before = np.asarray(dataset.cases.keys["origin"] <= cut)
        return dataset, before & (dataset.fold == dataset.fold[before].max(initial=-1))

    def remarks(self, run: Run) -> list[str]:
        """Sentences to print after an evaluation's verdict."""
        return []

    def charts(self, run: Run) -> list[Chart]:
        """The report's charts and further tables. It is called only if a report is wanted."""
        return []
