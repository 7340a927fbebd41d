"""The revenue task: its cases, its labels and what it says of a run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.intervals import Metrics, Tallies
from finloom.forecast.models import Estimator, Lazy
from finloom.forecast.protocols import Cases, Dataset, Maker, Mask, Model
from finloom.forecast.revenue import scores
from finloom.forecast.revenue.baselines import AlwaysUp, Boosted, Repeat
from finloom.forecast.revenue.cases import awaited, cautions, dataset_of
from finloom.forecast.revenue.ensemble import Ensemble
from finloom.forecast.revenue.fintechkg import PROJECTIONS, VARIANTS
from finloom.forecast.revenue.reasons import explained
from finloom.forecast.revenue.sources import Sources
from finloom.forecast.task import Run, Task
from finloom.schema.errors import InputError, UsageError, check_choice
from finloom.store.view import View

MONTHS = {"quarter": 3, "half": 6, "year": 12}
LEAST_CASES = 12
TEXT = ("guidance", "events", "tone", "network")
LINK = "ingest dated news, filings or calls about these companies, and a company list so that names link to tickers."


@dataclass(frozen=True)
class Revenue(Task):
    """A week before a `period` ends: will its `concept`, or that of `ahead` periods later, be above a year before?

    `encoder`, `projection`, `snapshots` and `device` are settings of the FintechKG models.
    """

    concept: str = "revenue"
    period: str = "quarter"
    ahead: int = 0
    encoder: str = "reader"
    projection: str = "none"
    snapshots: int = 3
    device: str = "cpu"

    name: ClassVar = "revenue"
    outputs: ClassVar = ("p_up",)
    auto: ClassVar = ("ensemble", "repeat")
    baselines: ClassVar = ("lightgbm", "repeat", "always_up")
    plain_inputs: ClassVar = ("statements", "peers", "macro", "prices", "earnings")
    plain_words: ClassVar = "tables"
    inputs: ClassVar = {
        "statements": "ingest statements.",
        "peers": "ingest the statements of more companies.",
        "macro": "ingest macro series.",
        "prices": "ingest daily prices.",
        "earnings": "ingest earnings dates with eps and eps_estimate.",
        **dict.fromkeys(TEXT, LINK),
        "sector": "ingest a company list with sectors, with --known-at if it has no date.",
    }
    lower_is_better: ClassVar = ("brier", "log_loss")
    headline: ClassVar = 6

    def __post_init__(self) -> None:
        check_choice("period", self.period, MONTHS)
        check_choice("projection", self.projection, PROJECTIONS)
        if self.ahead not in range((most := 36 // MONTHS[self.period]) + 1):
            raise UsageError(f"--ahead must be from 0 to {most} periods (three years), not {self.ahead}.")
        if self.snapshots not in range(1, 13):
            raise UsageError(f"--snapshots must be from 1 to 12, not {self.snapshots}.")

    @property
    def models(self) -> Mapping[str, Maker]:
        settings = {name: getattr(self, name) for name in ("encoder", "projection", "snapshots", "device")}
        path = "finloom.forecast.revenue.fintechkg.model:FintechKg"
        paper = {name: Lazy(path, "neural", **parts, **settings) for name, parts in VARIANTS.items()}
        return {"ensemble": Ensemble, "lightgbm": Boosted, "repeat": Repeat, "always_up": AlwaysUp, **paper}

    @property
    def block(self) -> int:
        return max(1 if self.period == "year" else 2, 2 * self.ahead)

    def _sources(self, view: View, *, early: bool) -> Sources:
        concept = "_".join(re.findall(r"[^\W_]+", self.concept.casefold()))
        return Sources(view, concept, MONTHS[self.period], self.ahead, early=early)

    def dataset(self, view: View, inputs: Sequence[str]) -> Dataset:
        return dataset_of(self._sources(view, early=False), inputs)

    def shortfall(self, keys: pd.DataFrame, outcome: pd.DataFrame) -> str | None:
        if len(keys) >= LEAST_CASES:
            return None
        return (
            f"has too few published {self.period}s with the figure of a year before to learn from: {len(keys)}, "
            f"and a model needs {LEAST_CASES} from all companies together"
        )

    def predict(self, model: Model, cases: Cases) -> pd.DataFrame:
        answer = super().predict(model, cases)
        if not isinstance(model, Estimator) and (odd := answer["p_up"][(answer["p_up"] - 0.5).abs() > 0.5]).size:
            raise InputError(f"A model of revenue must give probabilities from 0 to 1, but gave {odd.iloc[0]:g}.")
        return answer.clip(0, 1)

    def tally(self, keys: pd.DataFrame, outcome: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        """By the calendar's quarters, halves or years. An end in a month's first week counts for the month before."""
        months, ends = MONTHS[self.period], pd.to_datetime(keys["period_end"]) - pd.Timedelta(days=7)
        periods = ends.to_numpy().astype("datetime64[M]").astype(np.int64) // months + 1
        last_days = (periods * months).astype("datetime64[M]").astype("datetime64[D]") - 1
        return scores.tallies(outcome["up"], outputs["p_up"]).set_axis(pd.DatetimeIndex(last_days, name="period"))

    def metrics(self, tallies: Tallies) -> Metrics:
        return scores.metrics(tallies)

    def publish(self, keys: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        return keys.drop(columns="company").join(outputs)

    def live(self, view: View, inputs: Sequence[str], about: Sequence[str]) -> tuple[Dataset, Mask]:
        sources = self._sources(view, early=True)
        return dataset_of(sources, inputs), awaited(sources, about)

    def present(
        self, view: View, model: Model, cases: Cases, outputs: pd.DataFrame, about: Sequence[str], reasons: bool
    ) -> pd.DataFrame:
        rows = self.publish(cases.keys, outputs)
        if reasons:
            rows = rows.join(explained(cases, lambda changed: self.predict(model, changed)["p_up"].to_numpy()))
        rows = rows.sort_values(["p_up", "ticker"], ascending=[False, True])
        rows.attrs["notes"] = cautions(cases)
        return rows

    def remarks(self, run: Run) -> list[str]:
        return [*scores.gain_with_text(self, run, TEXT), scores.calibrated(run)]

    def charts(self, run: Run) -> list[Chart]:
        return scores.charts(run)
