"""The risk task: its options, its cases and how they are judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from finloom.calls.endpoint import language_model
from finloom.forecast.charts import Chart
from finloom.forecast.intervals import Metrics, Tallies
from finloom.forecast.models import Lazy, is_built_in
from finloom.forecast.protocols import Cases, Dataset, Maker, Mask, Model
from finloom.forecast.risk import holder, scores
from finloom.forecast.risk.baselines import Constant, EarlierCalls, Har, Historical, Past, Regressor
from finloom.forecast.risk.bayesian_var.model import BayesianVar
from finloom.forecast.risk.cases import dataset_of, in_order
from finloom.forecast.risk.ensemble import Ensemble
from finloom.forecast.risk.garch import Garch
from finloom.forecast.risk.llm import AskedDirectly, Asking
from finloom.forecast.risk.outcomes import HORIZONS, LOG_VOLS, OUTPUTS, SHORTFALL
from finloom.forecast.risk.questions import WARM_UP, questions
from finloom.forecast.risk.releases import releases
from finloom.forecast.risk.risklabs import VARIANTS
from finloom.forecast.risk.sources import Sources
from finloom.forecast.task import Run, Task, in_case_order
from finloom.schema.clock import When
from finloom.schema.errors import InputError, NotEnoughData, UsageError, check_choice
from finloom.store.view import View

BASELINES = ("har", "earlier_calls", "garch", "historical", "past", "constant")
LEAST_CASES = 10
RISKLABS = "finloom.forecast.risk.risklabs.model:RiskLabs"
DATES = "ingest earnings dates, with release_time if you have it, or dated calls."


def _own_remarks(model: Model, cases: Cases) -> list[str]:
    return [model.remark(cases)] if is_built_in(model) and hasattr(model, "remark") else []


@dataclass(frozen=True)
class Risk(Task):
    """Log volatility over the trading days after the origin's day, and the 95% value at risk of the first of them.

    `origin` is `after` (the end of an event's day), `before` (the last close before a release) or `daily`. `event` and
    `release_time` schedule a release for a live forecast. A model is fitted every `refit` trading days.
    With `llm`, a server's address, a language model is a further baseline; see `finloom.LanguageModel` for the rest.
    """

    origin: str | None = None
    event: When | None = None
    release_time: str | None = None
    refit: int = 63
    encoder: str = "reader"
    device: str = "cpu"
    llm: str | None = None
    llm_model: str | None = None
    llm_key_env: str | None = None
    llm_budget: int | None = None

    name: ClassVar = "risk"
    outputs: ClassVar = OUTPUTS
    auto: ClassVar = ("ensemble",)
    plain_inputs: ClassVar = ("prices", "earnings", "vix", "sector")
    plain_words: ClassVar = "tables"
    inputs: ClassVar = {
        "prices": "ingest daily prices.",
        "earnings": DATES,
        "vix": "ingest the daily VIX.",
        "sector": "ingest a company list with sectors, with --known-at if it has no date.",
        "calls": "ingest dated transcripts of these companies' calls.",
        "news": "ingest dated text about these companies, and a company list so that its names link to tickers.",
    }
    lower_is_better: ClassVar = ("mse", *(f"mse_{horizon}" for horizon in HORIZONS), "pinball")
    cases_known_at_origin: ClassVar = False  # a call tells of its release only afterwards

    def __post_init__(self) -> None:
        check_choice("origin", self.origin or "after", ["after", "before", "daily"])
        check_choice("release time", self.release_time or "pre", ["pre", "post", "unknown"])
        if not isinstance(self.refit, int | np.integer) or self.refit < 1:
            raise UsageError("--refit must be a whole number, 1 or more.")

    @cached_property
    def _asking(self) -> Asking | None:
        model = language_model(self.llm, self.llm_model, self.llm_key_env, self.llm_budget)
        return Asking(model) if model else None

    @property
    def baselines(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*BASELINES, "llm") if self._asking else BASELINES

    @property
    def models(self) -> Mapping[str, Maker]:
        neural = {"encoder": self.encoder, "device": self.device}
        return {
            "ensemble": Ensemble,
            "ensemble-fixed": partial(Ensemble, tracks=False),
            "har": Har,
            "earlier_calls": EarlierCalls,
            "historical": Historical,
            "past": Past,
            "constant": Constant,
            "garch": Garch,
            "garch-t": partial(Garch, errors="t"),
            "gjr-garch": partial(Garch, asymmetric=True),
            "egarch": partial(Garch, "egarch", asymmetric=True),
            "bayesian-var": BayesianVar,
            "lstm": Lazy("finloom.forecast.risk.lstm:Lstm", "neural", device=self.device),
            "mt-lstm": Lazy("finloom.forecast.risk.lstm:AttentionLstm", "neural", device=self.device),
            **{name: Lazy(RISKLABS, "neural", without=parts, **neural) for name, parts in VARIANTS.items()},
            **({"llm": partial(AskedDirectly, self._asking)} if self._asking else {}),
        }

    @property
    def block(self) -> int:
        """Weeks: twice the mean horizon, and all of the longest."""
        return 6

    def dataset(self, view: View, inputs: Sequence[str]) -> Dataset:
        if self.event or self.release_time:
            raise UsageError("--event and --release-time are for `forecast`. To test on events, ingest their dates.")
        sources = Sources(view, inputs)
        known = releases(sources)
        rows, notes = questions(sources, known, self.origin == "daily"), []
        kind = {"daily": "day", None: "after"}.get(self.origin, self.origin)
        if len(rows) and not (rows["kind"] == kind).any():
            if self.origin:
                raise NotEnoughData(f"No release falls among the store's prices: {DATES} Or pass --origin daily.")
            rows, kind = questions(sources, known, True), "day"
            notes.append("No earnings date or call falls among the prices, so every day is an origin (--origin daily).")
        rows = in_order(rows.assign(asked=rows["kind"] == kind))
        if kind != "day" and (unsure := int((rows["asked"] & rows["unsure"]).sum())):
            notes.append(
                f"No time of day is known for {unsure:,} of the releases. Whether that day or the next reacts is "
                "judged from the company's earlier ones, and `before` is the close of the day before. Ingest "
                "release_time to be sure."
            )
        if unknown := int((sources.panel.has_bar & sources.daily.isna() & sources.daily.shift().notna()).sum().sum()):
            notes.append(
                f"{unknown:,} daily returns are unknown, as after a jump of split size, which may be a real crash. "
                "Windows that span one are not scored. Ingest splits or adjusted prices."
            )
        return replace(dataset_of(sources, known, rows, self.refit), notes=notes)

    def target(self, keys: pd.DataFrame, outcome: pd.DataFrame) -> pd.DataFrame:
        return outcome[LOG_VOLS]

    def shortfall(self, keys: pd.DataFrame, outcome: pd.DataFrame) -> str | None:
        if len(keys) >= LEAST_CASES:
            return None
        days = -(-(WARM_UP + LEAST_CASES + max(HORIZONS)) // self.refit) * self.refit + 1
        return (
            f"has {len(keys)} settled cases before it, and a model needs {LEAST_CASES}, "
            f"which takes {days} trading days of prices"
        )

    def adapt(self, estimator: Any) -> Model:
        return Regressor(estimator)

    def predict(self, model: Model, cases: Cases) -> pd.DataFrame:
        """A model that gives no expected shortfall gets that of a heavy tail. No loss is more than all."""
        answer = model.predict(cases)
        if not isinstance(answer, pd.DataFrame) or not set(OUTPUTS) <= set(answer.columns):
            if np.shape(answer)[1:] != (len(OUTPUTS),):
                raise InputError(f"A model of risk must give a row a case, with the columns {', '.join(OUTPUTS)}.")
            answer = pd.DataFrame(answer).set_axis(list(OUTPUTS), axis=1)
        answer = pd.DataFrame(in_case_order(answer, cases.keys)).reset_index(drop=True)
        if (answer["var_95"] < 0).any():
            raise InputError(f"var_95 is a loss as a positive fraction, but the model gave {answer['var_95'].min():g}.")
        losses = {"var_95": answer["var_95"], "es_95": answer.get("es_95", SHORTFALL * answer["var_95"])}
        return answer[LOG_VOLS].join(pd.DataFrame(losses).clip(upper=1)).astype(float)

    def tally(self, keys: pd.DataFrame, outcome: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        return scores.tallies(keys, outcome, outputs)

    def metrics(self, tallies: Tallies) -> Metrics:
        return scores.metrics(tallies)

    def publish(self, keys: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        """A row for each horizon, under the case's own label."""
        rows = keys[["origin", "ticker"]].join(outputs[["var_95", "es_95"]]).iloc[np.arange(len(keys)).repeat(4)]
        rows.insert(2, "horizon", np.tile(HORIZONS, len(keys)))
        rows.insert(3, "log_vol", outputs.loc[keys.index, LOG_VOLS].to_numpy().ravel())
        return rows

    def live(self, view: View, inputs: Sequence[str], about: Sequence[str]) -> tuple[Dataset, Mask]:
        sources = Sources(view, inputs)
        known = releases(sources)
        asked, notes = holder.questions(sources, known, about, holder.Asked(self.origin, self.event, self.release_time))
        rows = in_order(pd.concat([questions(sources, known, False).assign(asked=False), asked]))
        return replace(dataset_of(sources, known, rows, self.refit), notes=notes), rows["asked"].to_numpy(bool)

    def present(
        self, view: View, model: Model, cases: Cases, outputs: pd.DataFrame, about: Sequence[str], reasons: bool
    ) -> pd.DataFrame:
        rows = self.publish(cases.keys, outputs).join(cases.context.assumed(cases))
        rows = rows.sort_values(["ticker", "origin", "horizon"], kind="stable")
        asked = self._asking.remarks() if self._asking else []
        is_blind = isinstance(model, Garch | Historical | Past) and rows["event"].notna().any()
        blind = ["This model knows nothing of releases, so it does not allow for one. --model auto does."] * bool(
            is_blind
        )
        rows.attrs["notes"] = [*blind, *holder.overdue(cases), *_own_remarks(model, cases), *asked]
        return rows

    def remarks(self, run: Run) -> list[str]:
        asked = self._asking.remarks() if self._asking else []
        return [*scores.remarks(run), *asked, *_own_remarks(run.model, run.dataset.cases.rows(run.rows))]

    def charts(self, run: Run) -> list[Chart]:
        return scores.charts(run)
