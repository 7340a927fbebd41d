"""The graph in consecutive snapshots, and an RGCN that learns to tell the relation between two entities."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from finloom.forecast.neural.rgcn import Rgcn, Snapshot
from finloom.forecast.revenue.statements import Ints

SPAN = pd.Timedelta(days=122)  # of a snapshot: the paper's four months
TRIPLE = ["subject_id", "relation", "object_id"]
EDGE_FEATURES = 4
MOST_RELATIONS = 100


def snapshots(facts: pd.DataFrame, end: pd.Timestamp, count: int) -> list[pd.DataFrame]:
    """The facts of each of the stretches up to `end`, oldest first."""
    ago = (end - facts["known_at"]) // SPAN
    return [facts[ago == back] for back in reversed(range(count))]


def _change(figures: object) -> float:
    changes = (
        (f["value"] for f in figures if f["role"] == "change" and f["unit"] == "%") if isinstance(figures, list) else ()
    )
    return float(np.tanh(next(iter(changes), 0) / 25))


def _edges(facts: pd.DataFrame) -> pd.DataFrame:
    """One row a triple, with how often it was said, how surely, whether as done, and the size of any change."""
    rows = facts[TRIPLE].assign(
        confidence=facts["confidence"].astype(float).fillna(1),
        actual=facts["status"] == "actual",
        change=facts["figures"].map(_change).astype(float),
    )
    grouped = rows.groupby(TRIPLE)
    return grouped.mean().assign(said=np.log1p(grouped.size()) / 3).reset_index()


def _types(facts: pd.DataFrame) -> pd.Series:
    """The type of each mention, by its entity's id."""
    ends = (facts[f"{end}_type"].fillna("").set_axis(facts[f"{end}_id"]) for end in ("subject", "object"))
    return pd.Series(pd.concat(ends))


class Graph:
    """An entity that training saw once or never takes its type's vector, and is told apart by its edges alone."""

    def __init__(self, windows: Sequence[pd.DataFrame], size: int, device: torch.device) -> None:
        facts, self._device = pd.concat(windows), device
        types = _types(facts)
        counts = types.groupby(level=0).size()
        self._nodes = pd.Index(["", *sorted(set(types) - {""}), *counts.index[counts > 1]]).unique()
        common = facts.groupby("relation").size().sort_values(ascending=False, kind="stable").index[:MOST_RELATIONS]
        self._relations = pd.Index(["", *common])
        relations = len(self._relations)
        self._network = Rgcn(len(self._nodes), relations, size, edge_in=EDGE_FEATURES, bases=min(8, relations)).to(
            device
        )

    def _arranged(self, windows: Sequence[pd.DataFrame]) -> tuple[pd.Index, Tensor, list[tuple[Ints, np.ndarray]]]:
        """The windows' entities, their rows among the learned vectors, and each window's triples and features."""
        types = _types(pd.concat(windows)).groupby(level=0).first()
        own, shared = self._nodes.get_indexer(types.index), self._nodes.get_indexer(pd.Index(types)).clip(0)
        arranged = []
        for edges in map(_edges, windows):
            heads, tails = (types.index.get_indexer(pd.Index(edges[end])) for end in ("subject_id", "object_id"))
            triples = np.column_stack([heads, self._relation_rows(edges["relation"]), tails])
            arranged.append((triples, edges.drop(columns=TRIPLE).to_numpy(np.float32)))
        return types.index, torch.as_tensor(np.where(own >= 0, own, shared), device=self._device), arranged

    def _relation_rows(self, relations: pd.Series) -> Ints:
        return np.asarray(self._relations.get_indexer(pd.Index(relations)).clip(0), np.int64)

    def _states(self, rows: Tensor, triples: Ints, features: np.ndarray) -> Tensor:
        graph = Snapshot.both_ways(triples, len(rows), len(self._relations), features, self._device)
        states: Tensor = self._network(graph, self._network.nodes.index_select(0, rows))
        return states

    def train(self, windows: Sequence[pd.DataFrame], epochs: int, random: np.random.Generator) -> None:
        """The paper's settings. Half of a snapshot's edges pass messages, and the rest have their relations told."""
        network, prepared = self._network, [self._arranged([window]) for window in windows if len(window)]
        optimiser = torch.optim.Adam(network.parameters(), lr=1e-2)
        for _ in range(epochs):
            for _, rows, [(triples, features)] in prepared:
                shown, hidden = np.array_split(random.permutation(len(triples)), [len(triples) // 2])
                states = self._states(rows, triples[shown], features[shown])
                heads, relations, tails = torch.as_tensor(triples[hidden], device=self._device).T
                scores = network.relation_scores(states.index_select(0, heads), states.index_select(0, tails))
                size = states.square().mean() + network.relations.square().mean()
                optimiser.zero_grad()
                (nn.functional.cross_entropy(scores, relations) + 1e-2 * size).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
        network.eval().requires_grad_(False)

    def sequences(self, windows: Sequence[pd.DataFrame], entities: pd.Index) -> Tensor:
        """The state in each window of entities that some window holds: (entities, windows, size)."""
        held, rows, arranged = self._arranged(windows)
        wanted = torch.as_tensor(held.get_indexer(entities), device=self._device)
        return torch.stack([self._states(rows, *edges)[wanted] for edges in arranged], 1)

    def relation_vectors(self, relations: pd.Series) -> Tensor:
        return self._network.relations[torch.as_tensor(self._relation_rows(relations), device=self._device)]
