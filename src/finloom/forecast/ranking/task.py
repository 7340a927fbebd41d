"""The ranking task: its options, its cases and how they are judged."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.intervals import Metrics, Tallies
from finloom.forecast.models import Lazy
from finloom.forecast.protocols import Cases, Dataset, Maker, Mask, Model
from finloom.forecast.ranking import outcomes, universe
from finloom.forecast.ranking.boosted import Boosted
from finloom.forecast.ranking.charts import ranking_charts
from finloom.forecast.ranking.ensemble import Ensemble
from finloom.forecast.ranking.factor import Factor
from finloom.forecast.ranking.graph_features import graph_features
from finloom.forecast.ranking.hkge import VARIANTS
from finloom.forecast.ranking.hkge.history import Histories
from finloom.forecast.ranking.knowledge import Knowledge
from finloom.forecast.ranking.neighbours import NEIGHBOURS
from finloom.forecast.ranking.panel import Panel
from finloom.forecast.ranking.price_features import price_features
from finloom.forecast.ranking.ridge import Ridge
from finloom.forecast.ranking.risk import Risk
from finloom.forecast.ranking.scoring import YEAR, daily_tallies, ranking_metrics
from finloom.forecast.task import Run, Task
from finloom.schema.errors import InputError, UsageError, check_choice
from finloom.schema.names import ticker_key
from finloom.store.view import View

STALE = 5  # days, more than any long weekend
LINK = "ingest dated text about these companies, and a company list so that its names link to tickers."


def _notes(panel: Panel, ranked: pd.DataFrame) -> list[str]:
    notes = []
    if unknown := int((ranked.shift(fill_value=False) & panel.has_bar & panel.returns.isna()).sum().sum()):
        notes.append(
            f"{unknown:,} daily returns are unknown, as after a jump of split size. Cases that span one are not "
            "scored. Ingest splits or adjusted prices."
        )
    if not (ranked.any() & ~panel.has_bar.tail(20).any()).any():
        notes.append("No stock stops trading. If these are the survivors of a larger list, returns are overstated.")
    if (ranked & panel.opens.isna()).sum().sum() > 0.01 * ranked.sum().sum():
        notes.append("Where a bar has no open, the portfolio trades at that day's close.")
    return notes


@dataclass(frozen=True)
class Ranking(Task):
    """The outcome is the return from the origin's close to the close `horizon` trading days later.

    `universe` names an index whose members of each day are ranked. A model is fitted every `refit` trading days. The
    portfolio holds the `top` stocks and pays `cost` basis points on each purchase and sale.
    """

    horizon: int = 5
    universe: str | None = None
    refit: int = 63
    top: int = 5
    cost: float = 10.0
    device: str = "cpu"

    name: ClassVar = "ranking"
    outputs: ClassVar = ("score",)
    auto: ClassVar = ("ensemble", "reversal", "momentum")
    baselines: ClassVar = ("lightgbm", "ridge", "reversal", "momentum")
    plain_inputs: ClassVar = ("prices",)
    inputs: ClassVar = {
        "prices": "ingest daily prices.",
        **dict.fromkeys(["events", "tone", *NEIGHBOURS], LINK),
        "stance": "ingest analyses, or posts of which some are labelled long and short.",
        "sector": "ingest a company list with sectors, with --known-at if it has no date.",
    }
    lower_is_better: ClassVar = ("drawdown", "turnover")
    headline: ClassVar = 7
    least_history: ClassVar = 80

    def __post_init__(self) -> None:
        if not all(isinstance(count, int | np.integer) for count in (self.horizon, self.top, self.refit)):
            raise UsageError("horizon, top and refit must be whole numbers.")
        check_choice("horizon", str(self.horizon), ["1", "5", "20"])
        if self.top < 1 or self.refit < 1 or not 0 <= self.cost <= 1000:
            raise UsageError("--top and --refit must be 1 or more, and --cost from 0 to 1,000 basis points.")

    @property
    def models(self) -> Mapping[str, Maker]:
        return {
            "ensemble": Ensemble,
            "lightgbm": Boosted,
            "ridge": Ridge,
            "reversal": partial(Factor, "return_5", -1),
            "momentum": partial(Factor, "momentum", 1),
            **{
                name: Lazy("finloom.forecast.ranking.hkge.model:Hkge", "neural", without=parts, device=self.device)
                for name, parts in VARIANTS.items()
            },
        }

    @property
    def block(self) -> int:
        return max(10, 2 * self.horizon)

    def dataset(self, view: View, inputs: Sequence[str]) -> Dataset:
        panel = Panel.of(view.prices())
        risk, ranked = Risk(panel), universe.ranked(view, panel, self.universe)
        day, column = np.nonzero(ranked.to_numpy())
        knowledge = Knowledge(replace(view, dated_links=True))
        features: dict[str, np.ndarray] = {}
        groups: dict[str, list[str]] = {name: [] for name in inputs}
        covered = {name: np.full(len(day), name == "prices") for name in inputs}

        def of_cases(matrix: pd.DataFrame) -> np.ndarray:
            return np.asarray(matrix.to_numpy()[day, column])

        def add(group: str, matrices: Iterable[tuple[str, pd.DataFrame]]) -> None:
            for name, matrix in matrices:
                features[name] = of_cases(matrix).astype(np.float32)
                groups[group].append(name)

        if "prices" in inputs:
            add("prices", price_features(risk))
        for group, (matrices, reach) in graph_features(knowledge, risk, inputs):
            add(group, matrices.items())
            covered[group] = of_cases(reach)
        table = np.array(list(features.values()), np.float32).reshape(-1, len(day)).T
        returns = outcomes.returns_ahead(panel, self.horizon).where(ranked)
        return Dataset(
            Cases(
                pd.DataFrame({"origin": panel.closes[day], "ticker": panel.ticker(day, column)}),
                pd.DataFrame(table, columns=list(features), copy=False),
                groups,
                Histories(knowledge, panel, pd.DataFrame({"day": day, "column": column}), self.horizon),
            ),
            day // self.refit,
            pd.DataFrame(
                {"return": of_cases(returns), "surprise": of_cases(outcomes.surprises(risk, returns, self.horizon))}
            ),
            pd.Series(panel.closes).shift(-self.horizon).iloc[day].reset_index(drop=True),
            covered,
            hindsight=pd.DataFrame(
                {"traded": of_cases(outcomes.traded_returns(panel, self.horizon)), "column": column}
            ),
            notes=_notes(panel, ranked),
        )

    def can_choose(self, model: str, inputs: Sequence[str]) -> bool:
        return "prices" in inputs or model == "ensemble"

    def target(self, keys: pd.DataFrame, outcome: pd.DataFrame) -> pd.Series:
        return outcome["surprise"]

    def shortfall(self, keys: pd.DataFrame, outcome: pd.DataFrame) -> str | None:
        days = universe.WARM_UP + self.least_history + self.horizon
        short = super().shortfall(keys, outcome)
        return short and f"{short}, which takes {-(-days // self.refit) * self.refit + 1} trading days of prices"

    def tally(self, keys: pd.DataFrame, outcome: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        return daily_tallies(outcome.join([keys["origin"], outputs]), self.horizon, self.top, self.cost / 10_000)

    def metrics(self, tallies: Tallies) -> Metrics:
        return ranking_metrics(tallies, self.horizon)

    def remarks(self, run: Run) -> list[str]:
        found = self.metrics({str(name): sums.to_numpy() for name, sums in next(iter(run.tallies.values())).items()})
        cases = run.dataset.cases.keys[run.rows].join(next(iter(run.outputs.values())))
        scores = cases.groupby("origin")["score"]
        picks, days = cases.index[scores.rank("first", ascending=False) <= self.top], scores.ngroups
        tied = cases["origin"][picks][scores.rank("max", ascending=False)[picks] > self.top].nunique()
        whole = int((scores.size() <= self.top).sum())
        lost = int((~run.dataset.known & run.dataset.settled_at.notna())[picks].sum())
        sharpe, papers_sharpe = (
            f"{found[name]:.2f}" if np.isfinite(found[name]) else "unknown" for name in ("sharpe", "same_close_sharpe")
        )
        passed_over = f"{lost:,} of its picks had an unknown return, maybe a real crash, and the next best stood in."
        return [
            f"The top {self.top}, traded at the next open with costs of {self.cost:g} basis points each way, returned "
            f"{found['airr']:+.1%} a year (Sharpe {sharpe}, drawdown {found['drawdown']:.0%}, turnover "
            f"{found['turnover']:.0%}); all stocks in equal parts returned {found['market_airr']:+.1%}. The papers' "
            f"measure, at the same close and free of costs, which nobody can earn, is {found['same_close_airr']:+.1%} "
            f"(Sharpe {papers_sharpe}).",
            *[f"The test is only {days} days long, so annual figures say little."] * (days < YEAR / 2),
            *[passed_over] * (lost > 0),
            *[f"On {whole:,} of {days:,} days the portfolio held every ranked stock. Lower --top."] * (whole > 0),
            *[f"On {tied:,} of {days:,} days equal scores left some picks arbitrary."] * (tied > 0),
        ]

    def charts(self, run: Run) -> list[Chart]:
        return ranking_charts(run, self.horizon, self.top)

    def live(self, view: View, inputs: Sequence[str], about: Sequence[str]) -> tuple[Dataset, Mask]:
        """All stocks are scored even if few are asked about, as a score is a place among the others."""
        dataset, rows = super().live(view, inputs, ())
        keys = dataset.cases.keys[rows]
        if absent := [ticker for ticker in about if ticker_key(ticker) not in set(keys["ticker"])]:
            raise InputError(
                f"{absent[0]} is not among the {len(keys):,} stocks ranked on {keys['origin'].max():%Y-%m-%d}. "
                f"A stock needs a bar that day and {universe.WARM_UP} before it."
            )
        age = (view.instant - keys["origin"].max()).days if len(keys) else 0
        stale = f"The prices are stale: this ranking is of their last close, {age:,} days before. Ingest newer prices."
        return replace(dataset, notes=[stale] * (age > STALE)), rows

    def present(
        self, view: View, model: Model, cases: Cases, outputs: pd.DataFrame, about: Sequence[str], reasons: bool
    ) -> pd.DataFrame:
        frame = self.publish(cases.keys, outputs).reset_index(drop=True)
        if reasons:
            from finloom.forecast.ranking import reasons as why

            moved = why.effects(self, model, cases, frame["score"].to_numpy())
            frame = frame.join(why.reasons(cases, moved))
        if about:
            frame = frame[frame["ticker"].isin([ticker_key(ticker) for ticker in about])]
        return frame.sort_values("score", ascending=False, kind="stable")
