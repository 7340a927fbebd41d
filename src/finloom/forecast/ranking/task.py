"""The ranking task: its cases, its labels and its metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from finloom.forecast.models import Lazy
from finloom.forecast.protocols import Cases, Dataset, Maker, Model
from finloom.forecast.ranking.boosted import Boosted
from finloom.forecast.ranking.factor import Factor
from finloom.forecast.ranking.graph_features import NEIGHBOURS, graph_features
from finloom.forecast.ranking.hkge import VARIANTS
from finloom.forecast.ranking.hkge.history import Histories
from finloom.forecast.ranking.panel import Panel
from finloom.forecast.ranking.price_features import price_features
from finloom.forecast.task import Task
from finloom.schema.errors import NotEnoughData, check_choice
from finloom.store.view import View

FOLD = 63  # trading days between fits
WARM_UP = 20  # returns that a stock needs before it is ranked
LEAST_STOCKS = 5
LINK = "ingest dated text about these companies, and a company list so that its names link to tickers."


def _centred_ranks(values: pd.DataFrame) -> pd.DataFrame:
    """Each day's values as ranks from -0.5 to 0.5, so that no feature depends on levels or on other days."""
    ranks = values.rank(axis=1) - 0.5
    return ranks.div(values.count(axis=1), axis=0) - 0.5


def _correlation(one: pd.Series, other: pd.Series, origin: pd.Series) -> pd.Series:
    one, other = (values - values.groupby(origin).transform("mean") for values in (one, other))
    sums = pd.DataFrame({"both": one * other, "one": one**2, "other": other**2}).groupby(origin).sum()
    scale = (sums["one"] * sums["other"]) ** 0.5
    return (sums["both"] / scale.where(scale > 1e-20)).fillna(0.0)  # equal scores order nothing


@dataclass(frozen=True)
class Ranking(Task):
    """The outcome is the return from the origin's close to the close `horizon` trading days later."""

    horizon: int = 5
    device: str = "cpu"

    name: ClassVar = "ranking"
    outputs: ClassVar = ("score",)
    auto: ClassVar = ("lightgbm", "reversal", "momentum")
    baselines: ClassVar = ("lightgbm", "reversal", "momentum")
    plain_inputs: ClassVar = ("prices",)
    inputs: ClassVar = {
        "prices": "ingest daily prices.",
        **dict.fromkeys(["events", "tone", *NEIGHBOURS], LINK),
        "sector": "ingest a company list with sectors, with --known-at if it has no date.",
    }
    least_history: ClassVar = 80

    def __post_init__(self) -> None:
        check_choice("horizon", str(self.horizon), ["1", "5", "20"])

    @property
    def models(self) -> Mapping[str, Maker]:
        return {
            "lightgbm": Boosted,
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

    def _outcomes(self, panel: Panel) -> pd.DataFrame:
        """A stock that stops trading keeps the return to its last bar. An unknown return gives no outcome."""
        ahead = [panel.returns.shift(-days) for days in range(1, self.horizon + 1)]
        total = pd.DataFrame(np.nansum(ahead, axis=0))
        counted = sum(returns.notna().astype(int) for returns in ahead)
        bars = panel.has_bar.astype(int).rolling(self.horizon).sum().shift(-self.horizon)
        return total.transform(np.expm1).where((bars > 0) & (bars == counted))

    def dataset(self, view: View, inputs: Sequence[str]) -> Dataset:
        panel = Panel.of(view.prices())
        ranked = panel.has_bar & (panel.returns.notna().cumsum() >= WARM_UP)
        ranked = ranked.mul(ranked.sum(axis=1) >= LEAST_STOCKS, axis=0)
        day, column = np.nonzero(ranked.to_numpy())
        if not len(day):
            raise NotEnoughData(
                f"A ranking needs {LEAST_STOCKS} stocks with over {WARM_UP} days of prices each; the store has "
                f"{ranked.shape[1]} stocks over {len(ranked)} days."
            )
        groups = {"prices": (price_features(panel), ranked)} | graph_features(
            replace(view, dated_links=True), panel, list(inputs)
        )
        features = {
            name: _centred_ranks(values.astype(np.float32).where(ranked)).to_numpy(np.float32)[day, column]
            for group, _ in groups.values()
            for name, values in group.items()
        }
        keys = pd.DataFrame({"origin": panel.closes[day], "ticker": panel.securities["ticker"].to_numpy()[column]})
        histories = Histories(view, panel, pd.DataFrame({"day": day, "column": column}), self.horizon)
        columns = {name: list(group) for name, (group, _) in groups.items()}
        return Dataset(
            Cases(keys, pd.DataFrame(features), columns, histories.at),
            day // FOLD,
            pd.DataFrame({"return": self._outcomes(panel).to_numpy()[day, column]}),
            pd.Series(panel.closes).shift(-self.horizon).iloc[day].reset_index(drop=True),
            {name: covered.to_numpy()[day, column] for name, (_, covered) in groups.items()},
        )

    def target(self, keys: pd.DataFrame, outcome: pd.DataFrame) -> pd.Series:
        """The rank of each stock's return among its day's, from -0.5 to 0.5."""
        by_day = outcome.iloc[:, 0].groupby(keys["origin"])
        return (by_day.rank() - 0.5) / by_day.transform("count") - 0.5

    def tally(self, keys: pd.DataFrame, outcome: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        """Spearman's and Pearson's correlation of score with return, and the top fifth's return less the bottom's."""
        origin, returns, scored = keys["origin"], outcome["return"], outputs["score"]
        place = self.target(keys, outputs)
        top, bottom = (returns.where(side).groupby(origin).mean() for side in (place >= 0.3, place <= -0.3))
        return pd.DataFrame(
            {
                "rank_ic": _correlation(place, self.target(keys, outcome), origin),
                "ic": _correlation(scored, returns, origin),
                "spread": (top - bottom).fillna(0.0),
                "cases": 1,
            }
        )

    def present(
        self, view: View, model: Model, cases: Cases, outputs: pd.DataFrame, about: Sequence[str], reasons: bool
    ) -> pd.DataFrame:
        return self.publish(cases.keys, outputs).sort_values("score", ascending=False, kind="stable")
