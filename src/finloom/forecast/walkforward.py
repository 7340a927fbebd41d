"""Fit on the past and predict the next fold, again and again. Evaluations, forecasts and audits all come from here."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from finloom.cluster.connection import Cluster
from finloom.forecast.fits import Fits, stamp
from finloom.forecast.intervals import Estimate, estimates
from finloom.forecast.models import is_built_in
from finloom.forecast.plan import Plan
from finloom.forecast.protocols import Cases, Dataset, Maker, Mask, Model
from finloom.forecast.spread import spread
from finloom.forecast.task import Task
from finloom.schema.errors import FinloomError, InputError, NotEnoughData
from finloom.store.view import View


def lead(task: Task, one: Mapping[str, Estimate], other: Mapping[str, Estimate], metric: str = "") -> Estimate:
    """How much better one model is than another, by default on the first metric."""
    metric = metric or next(iter(one))
    return other[metric] - one[metric] if metric in task.lower_is_better else one[metric] - other[metric]


@contextmanager
def _blamed(name: str, model: Model) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_built_in(model) or isinstance(error, FinloomError):
            raise
        raise InputError(f"The model {name} failed: {type(error).__name__}: {error}") from error


class WalkForward:
    """A fold's model learns only from the outcomes of earlier folds that were settled at its own first origin."""

    def __init__(self, view: View, plan: Plan, dataset: Dataset, fits: Fits, cluster: Cluster | None = None) -> None:
        self.plan, self.task, self.dataset, self._fits = plan, plan.task, dataset, fits
        self._stamp, self._map = stamp(view, plan.task), partial(spread, cluster, view.database) if cluster else map
        self._origins = pd.DatetimeIndex(dataset.cases.keys["origin"])
        self._folds: list[int] = np.unique(dataset.fold).tolist()
        self._models: dict[tuple[str, tuple[str, ...], int, int], Model] = {}
        self._choices: dict[tuple[tuple[str, ...], int], str] = {}

    def __getstate__(self) -> dict[str, object]:
        """What another machine needs to run a fold."""
        local = {"plan": replace(self.plan, progress=None), "_fits": Fits(), "_models": {}, "_map": map}
        return vars(self) | local

    def _start(self, fold: int) -> pd.Timestamp:
        return self._origins[self.dataset.fold >= fold].min()

    def _settled(self, fold: int) -> Mask:
        dataset = self.dataset
        return np.asarray((dataset.settled_at <= self._start(fold)) & dataset.known & (dataset.fold < fold))

    def _past(self, fold: int) -> Mask:
        settled = self._settled(fold) & (True if self.dataset.teaches is None else self.dataset.teaches)
        if self.plan.window and settled.any():
            first = self._origins[settled].unique().sort_values()[-self.plan.window :][0]
            return settled & (self._origins >= first)
        return settled

    def _shortfall(self, fold: int) -> str | None:
        past = self._past(fold)
        return self.task.shortfall(self.dataset.cases.keys[past], self.dataset.outcome[past])

    def check_history(self, fold: int) -> None:
        if shortfall := self._shortfall(fold):
            ready = next((later for later in self._folds if later > fold and not self._shortfall(later)), None)
            remedy = "Ingest a longer history"
            if ready is not None:
                dated = self._origins if self.dataset.dated is None else pd.DatetimeIndex(self.dataset.dated)
                remedy = f"Start on {dated[self.dataset.fold >= ready].min():%Y-%m-%d} or later"
            raise NotEnoughData(f"The fold from {self._start(fold):%Y-%m-%d} {shortfall}. {remedy}.")

    def ready_starts(self) -> list[pd.Timestamp]:
        """The first origin of each fold that a model can be fitted for."""
        return [self._start(fold) for fold in self._folds if not self._shortfall(fold)]

    def seen(self, inputs: Sequence[str], fold: int) -> Cases:
        """The cases, less any input that covered none of those that the fold's model learns from."""
        past, covered = self._past(fold), self.dataset.covered
        useful = [name for name in inputs if name in self.task.plain_inputs or covered[name][past].any()]
        if past.any() and not useful:
            raise NotEnoughData(
                f"No case before {self._start(fold):%Y-%m-%d} has any of {', '.join(inputs)}. "
                f"Use more groups of features, or {self.task.inputs[inputs[0]]}"
            )
        return self.dataset.cases.only(useful if past.any() else inputs)

    def fitted(self, name: str, make: Maker, inputs: Sequence[str], fold: int, seed: int = 0) -> Model:
        cases = self.seen(inputs, fold)
        key = (name, tuple(cases.groups), fold, seed)
        if key not in self._models:
            self.check_history(fold)
            if self.plan.progress:
                self.plan.progress(f"{name} from {self._start(fold):%Y-%m-%d}")
            past, model = replace(cases, outcome=self.dataset.outcome).rows(self._past(fold)), make()
            assert past.outcome is not None
            past = replace(past, target=self.task.target(past.keys, past.outcome))
            with _blamed(name, model):
                if seed and hasattr(model, "seed"):
                    model.seed = (model.seed or 0) + seed
                self._models[key] = self._fits.fitted(name, model, past, self._stamp)
        return self._models[key]

    def predict(self, name: str, model: Model, cases: Cases) -> pd.DataFrame:
        """A user's model gets one origin a call, or it could read an origin's outcome from the next one's features."""
        origins = cases.keys["origin"]
        parts = [cases] if is_built_in(model) else (cases.rows(np.asarray(origins == o)) for o in origins.unique())
        answers = []
        for part in parts:
            with _blamed(name, model):
                answer = self.task.predict(model, part)
            finite = np.isfinite(answer.select_dtypes("number").to_numpy(float)).all(axis=1).sum()
            if not finite == len(answer) == len(part):
                raise InputError(
                    f"The model {name} gave {finite:,} finite answers for {len(part):,} cases. "
                    "It must give one for each; features can be NaN."
                )
            answers.append(answer.set_axis(part.keys.index))
        return pd.concat(answers).loc[cases.keys.index]

    def tally(self, outputs: pd.DataFrame) -> pd.DataFrame:
        """One row a period, from those of the outputs whose outcome is known."""
        dataset, keys = self.dataset, self.dataset.cases.keys
        rows = keys.index.isin(outputs.index) & dataset.known
        outcome = dataset.outcome[rows]
        if dataset.hindsight is not None:
            outcome = outcome.join(dataset.hindsight[rows])
        return self.task.tally(keys[rows], outcome, outputs.loc[outcome.index]).groupby(level=0).sum()

    def measure(self, tallies: pd.DataFrame) -> dict[str, Estimate]:
        return estimates(tallies, self.task.metrics, self.task.block)

    def _choose(self, models: Mapping[str, Maker], inputs: Sequence[str], start: int) -> str:
        """The first model, unless another beat it in the run of folds before `start` by more than chance explains.

        Each is fitted once, at the start of that run. To follow whichever is merely ahead would be to chase noise.
        """
        first, *others = models
        span = self.task.validation_folds
        earlier = [f for f in self._folds if start - span <= f < start and not self._shortfall(f)]
        rows = np.isin(self.dataset.fold, earlier) & self._settled(start)
        if not rows.any():
            return first
        cases = self.seen(inputs, earlier[0]).rows(rows)
        records = {
            name: self.measure(self.tally(self.predict(name, self.fitted(name, make, inputs, earlier[0]), cases)))
            for name, make in models.items()
        }
        leads = {name: lead(self.task, records[name], records[first]) for name in others}
        clear = [name for name in others if leads[name].interval[0] > 0]
        return max(clear, key=lambda name: leads[name].value, default=first)

    def _names(self, models: Mapping[str, Maker], inputs: Sequence[str], folds: list[int]) -> list[str]:
        """The model for each fold."""
        if len(models) == 1:
            return [*models] * len(folds)
        keys = [(tuple(inputs), fold - fold % self.task.validation_folds) for fold in folds]
        new = [key for key in dict.fromkeys(keys) if key not in self._choices]
        self._choices |= zip(new, self._map(lambda key: self._choose(models, *key), new), strict=True)
        return [self._choices[key] for key in keys]

    def outputs(
        self, models: Mapping[str, Maker], inputs: Sequence[str], rows: Mask, seed: int = 0
    ) -> tuple[pd.DataFrame, list[tuple[str, Model]]]:
        """Outputs for the chosen rows, and the model that gave each fold's."""

        def run(choice: tuple[str, int]) -> tuple[pd.DataFrame, Model]:
            name, fold = choice
            model = self.fitted(name, models[name], inputs, fold, seed)
            return self.predict(name, model, self.seen(inputs, fold).rows(rows & (self.dataset.fold == fold))), model

        folds = np.unique(self.dataset.fold[rows]).tolist()
        names = self._names(models, inputs, folds)
        parts, fitted = zip(*self._map(run, list(zip(names, folds, strict=True))), strict=True)
        return pd.concat(parts).loc[self.dataset.cases.keys.index[rows]], list(zip(names, fitted, strict=True))
