"""FintechKG's forecaster: text vectors, an RGCN over snapshots and an LSTM, under a logistic regression.

The paper scores each tweet. Here a case is a company's period, and has the mean of its facts' vectors, so that a
company much talked of counts once.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch

from finloom.forecast.encoders import encoder
from finloom.forecast.neural.runtime import choose_device, seeded
from finloom.forecast.protocols import Cases
from finloom.forecast.revenue.baselines import share_up
from finloom.forecast.revenue.fintechkg.graph import Graph, snapshots
from finloom.forecast.revenue.fintechkg.learner import Learner, Sample
from finloom.forecast.revenue.sources import Context
from finloom.forecast.revenue.statements import Floats

HELD = 0.25  # the latest share of the cases, which the networks do not train on


@dataclass
class FintechKg:
    """A case's facts are the latest `sentences` of the last snapshot that have its company as their subject.

    A case with none gets the share of past cases that went up, as all do until some with text have gone each way.
    """

    graph: int = 1
    temporal: int = 1
    encoder: str = "reader"
    projection: str = "none"
    width: int = 1024
    snapshots: int = 3
    size: int = 100
    sentences: int = 50
    epochs: int = 30
    device: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        choose_device(self.device)
        encoder(self.encoder, self.device)

    def trained_graph(self, context: Context) -> Graph:
        """It learns from no label, so every hybrid of one fold shares it."""
        key = ("graph", context.instant, self.snapshots, self.size, self.epochs, self.device, self.seed)
        if key not in context.memory:
            device, windows = (
                choose_device(self.device),
                snapshots(context.facts, context.facts["known_at"].max(), self.snapshots),
            )
            with seeded(self.seed, device):
                context.memory[key] = graph = Graph(windows, self.size, device)
                graph.train(windows, self.epochs, np.random.default_rng(self.seed))
        return context.memory[key]  # type: ignore[no-any-return]

    def _told(self, context: Context, keys: pd.DataFrame) -> dict[pd.Timestamp, pd.DataFrame]:
        """For each origin, the facts of its cases, each with the position of its case as `unit`."""
        units, found = keys[["origin", "company"]].assign(unit=np.arange(len(keys))), {}
        facts = context.facts[context.facts["object_type"] != "period"]
        for origin in units["origin"].unique():
            told = snapshots(facts, origin, 1)[0].merge(
                units[units["origin"] == origin], left_on="subject_id", right_on="company"
            )
            if len(told):
                found[origin] = told.groupby("unit").tail(self.sentences)
        return found

    def _sample(self, context: Context, graph: Graph, origin: pd.Timestamp, told: pd.DataFrame) -> Sample:
        device, embed = choose_device(self.device), encoder(self.encoder, self.device)
        vectors = context.memory.setdefault(("text", self.encoder), {})
        sentences = told["evidence"].fillna(told["subject_id"] + " " + told["relation"] + " " + told["object_id"])
        vectors |= {sentence: embed(sentence) for sentence in set(sentences) - vectors.keys()}
        ends, entities = pd.factorize(pd.concat([told["subject_id"], told["object_id"]]))
        source, target = torch.as_tensor(ends, device=device).chunk(2)
        return Sample(
            torch.tensor(told["unit"].to_numpy(), device=device),
            torch.as_tensor(np.stack([vectors[sentence] for sentence in sentences]), device=device),
            source,
            graph.relation_vectors(told["relation"]),
            target,
            graph.sequences(snapshots(context.facts, origin, self.snapshots), pd.Index(entities)),
        )

    def sample(self, cases: Cases, graph: Graph) -> Sample:
        """The facts of all these cases, each with the graph of its own origin."""
        told = self._told(cases.context, cases.keys)
        return Sample.joined([self._sample(cases.context, graph, *each) for each in told.items()])

    def learner(self) -> Learner:
        return Learner(self.graph, self.temporal, self.projection, self.epochs, width=self.width)

    def fit(self, cases: Cases) -> Self:
        up, self._learner = np.asarray(cases.target, float), None
        self._usual = share_up(up)
        units = np.unique([unit for told in self._told(cases.context, cases.keys).values() for unit in told["unit"]])
        held = np.arange(len(units)) >= int(len(units) * (1 - HELD))
        if len(set(up[units[~held].astype(int)])) == 2:
            self._graph = self.trained_graph(cases.context)
            with seeded(self.seed, choose_device(self.device)):
                self._learner = self.learner().fit(self.sample(cases, self._graph), up[units], held)
        return self

    def predict(self, cases: Cases) -> Floats:
        """One origin at a time, so that not even the rounding of an answer depends on later cases."""
        p_up = np.full(len(cases), self._usual)
        if self._learner:
            for origin, told in self._told(cases.context, cases.keys).items():
                p_up[np.unique(told["unit"])] = self._learner.predict(
                    self._sample(cases.context, self._graph, origin, told)
                )
        return p_up
