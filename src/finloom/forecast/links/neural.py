"""The shared RGCN and Hawkes process as models of links."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from finloom.forecast.links.counts import Counts, fading, shares
from finloom.forecast.links.examples import latest_steps
from finloom.forecast.links.history import Codes, History, Questions, Scores
from finloom.forecast.neural.hawkes import Events, Hawkes
from finloom.forecast.neural.rgcn import Rgcn, Snapshot
from finloom.forecast.neural.runtime import arrays_of, choose_device, restore_arrays, seeded
from finloom.forecast.protocols import Cases, State
from finloom.schema.errors import NotEnoughData

BLOCK = 64  # questions are scored this many at a time, padded, so that no sum depends on how many are asked


@dataclass
class _Embedded(ABC):
    """A vector for each entity and directed relation known in training, and a last one of each for all others."""

    epochs: int = 3
    size: int = 64
    learning_rate: float = 0.01
    device: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        choose_device(self.device)

    @abstractmethod
    def _network(self, entities: int, relations: int) -> nn.Module: ...

    @abstractmethod
    def _scores(self, cases: Cases) -> Scores: ...

    def _build(self, entities: int, relations: int) -> None:
        self._entities, self._relations = entities, relations
        with seeded(self.seed):
            self._net = self._network(entities + 1, relations + 1).to(choose_device(self.device))

    def _start(self, cases: Cases) -> History:
        if not len(cases):
            raise NotEnoughData("This model needs an earlier step to learn from. Start later, or use --model auto.")
        history: History = cases.context
        self._build(len(history.entities), 2 * len(history.relations))
        return history

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, device=choose_device(self.device))

    def _known(self, relation: Codes) -> Codes:
        return np.where((relation < 0) | (relation >= self._relations), self._relations, relation)

    def _padded(self, asked: Questions) -> tuple[Codes, Codes]:
        """Subjects and relations, a row for each block."""
        shape = (-(-len(asked) // BLOCK), BLOCK)
        return np.resize(asked.subject, shape), np.resize(self._known(asked.relation), shape)

    def predict(self, cases: Cases) -> Scores:
        self._net.eval()
        with torch.no_grad():
            return self._scores(cases)

    def state(self) -> State:
        return {**arrays_of(self._net), "sizes": json.dumps([self._entities, self._relations])}

    def restore(self, state: State) -> None:
        self._build(*json.loads(str(state["sizes"])))
        restore_arrays(self._net, state)


@dataclass
class RgcnLinks(_Embedded):
    """Convolve the facts of the last `window` steps, with their ages as edge features, and decode by DistMult.

    In training some entities get the shared vector, so that it can stand for one first seen later, which is then told
    by its neighbours alone. An object's score also has the log of its popularity, since a mean of messages is blind to
    their number.
    """

    window: int = 8
    steps: int = 52
    rivals: int = 1024

    def _network(self, entities: int, relations: int) -> nn.Module:
        return Rgcn(entities, relations, self.size, edge_in=2, bases=min(8, relations))

    def _states(self, history: History, hidden: Codes) -> Tensor:
        """A row for each entity, and a last one for a subject not yet seen."""
        edges, ages = history.directed
        edges, ages = edges[ages < self.window], ages[ages < self.window]
        nodes, features = len(history.entities) + 1, np.column_stack([np.ones(len(ages)), fading(ages)])
        graph = Snapshot(
            edges[:, 0], self._known(edges[:, 1]), edges[:, 2], nodes, features, device=self._tensor(hidden).device
        )
        vector = np.minimum(np.arange(nodes), self._entities)
        vector[np.r_[hidden, -1]] = self._entities
        return self._net(graph, self._net.nodes.index_select(0, self._tensor(vector)))

    def fit(self, cases: Cases) -> Self:
        self._start(cases)
        random, optimiser = (
            np.random.default_rng(self.seed),
            torch.optim.Adam(self._net.parameters(), self.learning_rate),
        )
        steps = [
            (history, Counts(history).popular, *history.lessons(keys))
            for history, keys in latest_steps(cases, 200_000, self.steps)
        ]
        with seeded(self.seed, choose_device(self.device)):
            for step in np.concatenate([random.permutation(len(steps)) for _ in range(self.epochs)]):
                history, popular, asked, question, answer = steps[step]
                if not len(answer):
                    continue
                entities = len(history.entities)
                states = self._states(history, np.flatnonzero(random.random(entities) < 0.1))
                tails = np.union1d(answer, random.choice(entities, min(self.rivals, entities), replace=False))
                # A rival drawn at random stands for the many that were not.
                weight = np.where(np.isin(tails, answer), 1, max(1, entities / self.rivals))
                scores = self._net.tail_scores(
                    states.index_select(0, self._tensor(asked.subject % len(states))),
                    self._tensor(self._known(asked.relation)),
                    states.index_select(0, self._tensor(tails)),
                ) + self._tensor(np.log(popular.of(asked)[:, tails] * weight, dtype=np.float32))
                loss = nn.functional.cross_entropy(
                    scores.index_select(0, self._tensor(question)), self._tensor(tails.searchsorted(answer))
                )
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
        return self

    def _scores(self, cases: Cases) -> Scores:
        asked, states = cases.context.questions(cases.keys), self._states(cases.context, np.zeros(0, int))
        blocks = [
            self._net.tail_scores(states[self._tensor(subject)], self._tensor(relation), states[:-1])
            for subject, relation in zip(*self._padded(asked), strict=True)
        ]
        return np.asarray(
            torch.cat(blocks)[: len(asked)].cpu().numpy() + np.log(Counts(cases.context).popular.of(asked))
        )


@dataclass
class HawkesLinks(_Embedded):
    """An object's score is the log intensity of its event in the next step.

    An entity first seen after training gets the mean vector of its older neighbours.
    """

    epochs: int = 2
    memory: int = 16
    most_steps: int = 1000

    def _network(self, entities: int, relations: int) -> nn.Module:
        return Hawkes(entities, relations, self.size)

    def _events(self, history: History) -> Events:
        """The origin is at time 1, and a fact at minus its age in whole steps."""
        edges, ages = history.directed
        is_asked = (edges[:, 1] % 2 == 0) | history.relations["both_ways"].to_numpy(bool)[edges[:, 1] // 2]
        edges, ages = edges[is_asked], ages[is_asked]
        return Events(
            np.column_stack([edges[:, 0], self._known(edges[:, 1]), edges[:, 2]]), -np.floor(ages), self.memory
        )

    def fit(self, cases: Cases) -> Self:
        history = self._start(cases)
        self._net.fit(
            self._events(history),
            epochs=self.epochs,
            most_steps=self.most_steps,
            learning_rate=self.learning_rate,
            seed=self.seed,
        )
        return self

    def _scores(self, cases: Cases) -> Scores:
        history, learned = cases.context, self._net.nodes
        vectors = learned.weight[: self._entities].cpu().numpy()
        newcomers = shares(Counts(history).neighbours()[self._entities :, : self._entities]) @ vectors
        vectors = np.concatenate([vectors, newcomers, np.zeros_like(vectors[:1])])
        asked, events, tails = history.questions(cases.keys), self._events(history), np.arange(len(history.entities))
        self._net.nodes = nn.Embedding.from_pretrained(self._tensor(vectors))
        try:
            blocks = [
                self._net(events, subject % len(vectors), relation, 1.0, tails)
                for subject, relation in zip(*self._padded(asked), strict=True)
            ]
        finally:
            self._net.nodes = learned
        return np.asarray(torch.cat(blocks)[: len(asked)].cpu().numpy())
