"""The links task: its options, its models and its metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.links.cases import KEYS, KINDS, Timeline
from finloom.forecast.links.facts import LEFT_OUT, linking_facts, plain_relation
from finloom.forecast.links.history import History
from finloom.forecast.links.scoring import ranks
from finloom.forecast.links.steps import Step
from finloom.forecast.models import Lazy
from finloom.forecast.protocols import Cases, Dataset, Maker, Mask, Model
from finloom.forecast.task import Run, Task
from finloom.schema.errors import NotEnoughData, UsageError, check_choice
from finloom.store.view import View

PACKAGE = "finloom.forecast.links"
PROBES = 200


@dataclass(frozen=True)
class Links(Task):
    """The outcome is the object of a fact that becomes known in the `step` after the origin.

    The options that only choose what is shown stay out of the `repr`, so that they do not cost a new fit.
    """

    step: str | int = "week"
    include: str | Sequence[str] = ()
    relation: str | None = field(default=None, repr=False)
    top: int = field(default=3, repr=False)
    unstated: bool = field(default=False, repr=False)
    device: str = "cpu"

    name: ClassVar = "links"
    outputs: ClassVar = ("rank",)
    auto: ClassVar = ("ensemble",)
    baselines: ClassVar = ("recency", "popularity")
    plain_inputs: ClassVar = ("counts",)
    inputs: ClassVar = dict.fromkeys(
        ["counts", "paths", "names"], "ingest more dated news or facts about these entities."
    )

    def __post_init__(self) -> None:
        Step.named(self.step)
        for kind in self._included:
            check_choice("kind of fact to include", kind, LEFT_OUT)
        if self.top < 1:
            raise UsageError(f"top must be 1 or more, not {self.top}.")

    @property
    def _included(self) -> list[str]:
        given = [self.include] if isinstance(self.include, str) else self.include
        return [part.strip().replace("rumored", "rumoured") for words in given for part in words.split(",")]

    @property
    def models(self) -> Mapping[str, Maker]:
        from finloom.forecast.links.baselines import Popularity, Recency
        from finloom.forecast.links.ranker import Ranker

        return {
            "ensemble": Ranker,
            "lightgbm": partial(Ranker, epochs=0),
            "perceptron": partial(Ranker, trees=0),
            "recency": Recency,
            "popularity": Popularity,
            "rgcn": Lazy(f"{PACKAGE}.neural:RgcnLinks", "neural", device=self.device),
            "hawkes": Lazy(f"{PACKAGE}.neural:HawkesLinks", "neural", device=self.device),
        }

    @property
    def block(self) -> int:
        return 2

    def _timeline(self, view: View) -> Timeline:
        step = Step.named(self.step)
        history = History.of(linking_facts(view, self._included, self.relation), step.days)
        if self.relation is not None and self.relation not in history.relations.index:
            held = sorted(history.relations.index)
            if plain_relation(self.relation) in view.relations():
                raise NotEnoughData(
                    f"No fact of {self.relation} counts by then; rumoured, denied and forecast ones need --include. "
                    f"These relations have facts: {', '.join(held)}."
                )
            check_choice("relation", self.relation, held)
        return Timeline(history, step, view.market.zone)

    def dataset(self, view: View, inputs: Sequence[str]) -> Dataset:
        dataset = self._timeline(view).dataset(inputs, self.relation)
        if dataset.dated is None or dataset.dated.isna().all():
            raise NotEnoughData(
                f"No {self.relation or 'link'} becomes known after the first step ({self.step}), so there is nothing "
                "to foresee. Ingest facts of later dates, or give a shorter --step."
            )
        return dataset

    def shortfall(self, keys: pd.DataFrame, outcome: pd.DataFrame) -> str | None:
        """The default model needs no earlier step, so it also suggests links in a graph of one date."""
        return None

    def predict(self, model: Model, cases: Cases) -> pd.DataFrame:
        return ranks(model, cases).to_frame("rank")

    def adapt(self, estimator: Any) -> Model:
        from finloom.forecast.links.estimator import Reordering

        return Reordering(estimator)

    def publish(self, keys: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        return keys[KEYS[:4]].join(outputs).join(keys["known_at"])

    def tally(self, keys: pd.DataFrame, outcome: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
        rank = outputs["rank"]
        tallies = {"mrr": 1 / rank, **{f"hits_{top}": rank <= top for top in (1, 3, 10)}, "cases": 1}
        for kind in KINDS[:2]:
            tallies |= {f"mrr_{kind}": (outcome["kind"] == kind) / rank, kind: outcome["kind"] == kind}
        return pd.DataFrame(tallies).astype(float).set_index(keys["origin"])

    def metrics(self, tallies: Mapping[str, Any]) -> dict[str, Any]:
        sums = {name: values.sum(-1) for name, values in tallies.items()}
        overall = {name: sums[name] / sums["cases"] for name in ("mrr", "hits_1", "hits_3", "hits_10")}
        return overall | {f"mrr_{kind}": sums[f"mrr_{kind}"] / sums[kind] for kind in KINDS[:2]}

    def live(self, view: View, inputs: Sequence[str], about: Sequence[str]) -> tuple[Dataset, Mask]:
        from finloom.forecast.links.suggestions import questions

        timeline = self._timeline(view)
        history = timeline.history.at(timeline.latest_origin(view.instant))
        dataset = timeline.dataset(inputs, None, questions(view, history, about, self.relation))
        return dataset, ~dataset.known

    def present(
        self, view: View, model: Model, cases: Cases, outputs: pd.DataFrame, about: Sequence[str], reasons: bool
    ) -> pd.DataFrame:
        from finloom.forecast.links.suggestions import suggestions

        return suggestions(view, model, cases, top=self.top, unstated=self.unstated, reasons=reasons)

    def audited(self, view: View, inputs: Sequence[str], cut: datetime, built: Dataset | None) -> tuple[Dataset, Mask]:
        """The last origin's real cases come from the future that an audit changes, so it asks about earlier facts."""
        timeline = self._timeline(view)
        origin = timeline.origin_at(cut)
        probes = timeline.history.at(origin).facts.tail(PROBES).assign(origin=origin, backward=False)
        dataset = timeline.dataset(inputs, None, probes[KEYS].drop(columns="known_at"))
        in_fold = np.isin(dataset.fold, dataset.fold[~dataset.known])
        return dataset, in_fold & ~np.asarray(dataset.cases.keys["known_at"] > cut)

    def remarks(self, run: Run) -> list[str]:
        assert run.dataset.hindsight is not None
        repeated, new, unseen = (np.mean(run.dataset.hindsight["kind"][run.rows] == kind) for kind in KINDS)
        return [
            f"Of the facts to foresee, {repeated:.0%} repeated an earlier link, {new:.0%} were new links to a known "
            f"object, and {unseen:.0%} had an object never seen before, which ranks last. The step is {self.step}."
        ]

    def charts(self, run: Run) -> list[Chart]:
        relation = run.dataset.cases.keys["relation"][run.rows]
        by_step = pd.DataFrame({name: sums["mrr"] / sums["cases"] for name, sums in run.tallies.items()})
        reciprocal = pd.DataFrame({name: 1 / outputs["rank"] for name, outputs in run.outputs.items()})
        by_relation = relation.value_counts().to_frame("facts").join(reciprocal.groupby(relation).mean())
        return [
            Chart("Mean reciprocal rank at each origin", "line", by_step, x="origin", y="MRR"),
            Chart("Mean reciprocal rank of the commonest relations", "table", by_relation.head(30)),
        ]
