"""TA-HKGE as a ranking model. docs/hkge.md lists where it departs from its paper, and why."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch

from finloom.forecast.neural.hawkes import Events, Hawkes
from finloom.forecast.neural.runtime import arrays_of, choose_device, restore_arrays, seeded
from finloom.forecast.protocols import Cases, State
from finloom.forecast.ranking.hkge import PARTS
from finloom.forecast.ranking.hkge.batches import Days
from finloom.forecast.ranking.hkge.graph import Indices, Vocabulary
from finloom.forecast.ranking.hkge.history import History
from finloom.forecast.ranking.hkge.losses import LOSSES
from finloom.forecast.ranking.hkge.network import HAWKES_SIZE, Network
from finloom.forecast.ranking.hkge.training import Training, split
from finloom.schema.errors import NotEnoughData, UsageError, check_choice

HAWKES_STEPS = 300
NEED_FACTS = {"hawkes", "attention", "translation"}


@dataclass
class Hkge:
    """`without` names the parts to switch off. After a fit, `record` has each epoch's validation correlation."""

    without: tuple[str, ...] = ()
    epochs: int = 20
    patience: int = 4
    learning_rate: float = 0.003
    device: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        self.without = (self.without,) if isinstance(self.without, str) else tuple(self.without)
        for part in self.without:
            check_choice("part of hkge", part, PARTS)
        if set(LOSSES) <= set(self.without):
            raise UsageError(f"hkge needs at least one of the losses {', '.join(LOSSES)}.")
        if self.epochs < 1:
            raise UsageError("hkge needs at least one epoch.")
        choose_device(self.device)

    def _days(self, cases: Cases) -> Days:
        return Days(cases, self._vocabulary, "attention" in self._network.parts, self._network.readout.device)

    def _embed_events(self, triples: Indices, days: pd.Series) -> None:
        """Fit the Hawkes process, and give the network its embeddings, scaled to a mean square norm of one."""
        network, vocabulary = self._network, self._vocabulary
        hawkes = Hawkes(len(vocabulary.entities), len(vocabulary.relations), HAWKES_SIZE).to(network.readout.device)
        hawkes.fit(
            Events(triples, days.to_numpy(), 8), epochs=1, most_steps=HAWKES_STEPS, batch=256, rivals=64, seed=self.seed
        )
        nodes, relations = (table.weight.detach() for table in (hawkes.nodes, hawkes.relations))
        nodes, relations = (rows / rows.square().sum(1).mean().sqrt().clamp(min=1e-6) for rows in (nodes, relations))
        seen = np.setdiff1d(triples[:, ::2], 0)
        network.hawkes_nodes[seen] = nodes[seen]
        network.hawkes_relations.copy_(torch.cat([relations, -relations]))

    def prepare(self, cases: Cases) -> tuple[Training, Indices, Indices]:
        """All that comes before the first epoch, with the days to learn from and those to stop by."""
        history: History = cases.context
        places = history.places.loc[cases.keys.index]
        learning, validation = split(np.unique(places["day"]), history.horizon)
        if not len(learning):
            raise NotEnoughData(f"hkge needs at least {2 * history.horizon + 1} settled origins to learn from.")
        # The validation days meet unknown entities just as the days after them will.
        facts = history.facts[(history.facts["day"] <= learning[-1]) & (history.facts["until"] > learning[0])]
        columns = places["column"][places["day"] <= learning[-1]].unique()
        self._vocabulary = Vocabulary.of(facts, pd.Series(history.companies[columns]))

        parts = set(PARTS) - set(self.without) - (NEED_FACTS if facts.empty else set())
        parts -= set() if "prices" in cases.groups else {"transformer"}
        parts -= set() if {"entities", "attention"} <= parts else {"translation"}
        device = choose_device(self.device)
        self._network = Network(self._vocabulary, sorted(parts)).to(device)
        triples = self._vocabulary.triples(facts)
        if "hawkes" in parts:
            with seeded(self.seed, device):
                self._embed_events(triples, facts["day"])
        timed = np.vstack([triples.T, facts[["month", "day_of_month", "hour"]].to_numpy(np.int64).T])
        assert cases.outcome is not None
        returns = cases.outcome.iloc[:, 0].to_numpy()
        timed_facts = torch.as_tensor(timed, device=device)
        return (
            Training(self._network, self._days(cases), returns, timed_facts, self.learning_rate),
            learning,
            validation,
        )

    def fit(self, cases: Cases) -> Self:
        with seeded(self.seed, choose_device(self.device)):
            training, learning, validation = self.prepare(cases)
            self.record = training.run(learning, validation, self.epochs, self.patience)
        return self

    def predict(self, cases: Cases) -> np.ndarray:
        """One origin at a time: the rounding of a matrix product depends on what else is in its batch."""
        days, network = self._days(cases), self._network.eval()
        with torch.no_grad():
            scores = [network(days.batch([rows]), days.windows(rows)) for rows in days.rows]
        return np.asarray(torch.cat([day - day.mean() for day in scores]).cpu())

    def state(self) -> State:
        settings = {"vocabulary": asdict(self._vocabulary), "parts": self._network.parts, "record": self.record}
        return {**arrays_of(self._network), "settings": json.dumps(settings)}

    def restore(self, state: State) -> None:
        settings = json.loads(str(state["settings"]))
        self._vocabulary, self.record = Vocabulary(**settings["vocabulary"]), settings["record"]
        with seeded(self.seed):
            self._network = Network(self._vocabulary, settings["parts"]).to(choose_device(self.device))
        restore_arrays(self._network, state)
