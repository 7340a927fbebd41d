"""Several days as one input to the network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from finloom.forecast.neural.heat import Hop, plan_hops
from finloom.forecast.neural.sparse import Device
from finloom.forecast.protocols import Cases
from finloom.forecast.ranking.hkge.graph import Graph, Indices, Vocabulary
from finloom.forecast.ranking.hkge.history import History

WINDOW = 20
LAYERS = 2


@dataclass(frozen=True)
class Neighbourhood:
    """What can reach the stocks. The first inputs are the stocks' companies, day by day, and so are the outputs."""

    entities: Tensor
    types: Tensor
    kinds: Tensor
    """Rows of relation, age, month, day and hour."""
    hops: list[Hop]
    company: Tensor
    """Each stock's place among the companies."""
    classes: Tensor
    """How many of the stocks each company has."""

    def __len__(self) -> int:
        return sum(len(hop.target) for hop in self.hops)


@dataclass(frozen=True)
class Batch:
    """`rows` are the cases, day by day, and `present` lays them out as a matrix of days by stocks."""

    rows: Indices
    present: Tensor
    entities: Tensor
    around: Neighbourhood | None


class Days:
    """The cases of each origin, with their windows of prices and their graph."""

    def __init__(self, cases: Cases, vocabulary: Vocabulary, with_graph: bool, device: Device) -> None:
        history: History = cases.context
        places = history.places.loc[cases.keys.index]
        self.day, self._column = places["day"].to_numpy(), places["column"].to_numpy()
        self.rows = np.split(np.arange(len(cases)), np.flatnonzero(np.diff(self.day)) + 1)
        self._channels, self._device, self._kinds = history.channels, device, vocabulary.kinds
        companies = pd.Series(history.companies)
        self._entity = vocabulary.entity(companies)
        self.graph = Graph(history.facts, companies, vocabulary) if with_graph else None

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self._device)

    def windows(self, rows: Indices) -> Tensor:
        """A ranked stock has at least a window of days behind it."""
        return self._tensor(self._channels[self.day[rows, None] + np.arange(1 - WINDOW, 1), self._column[rows, None]])

    def snapshot(self, graph: Graph, rows: Indices) -> tuple[Indices, Indices]:
        """The node of each of one origin's cases, and that day's edges."""
        nodes = graph.company[self._column[rows]]
        return nodes, graph.on(self.day[rows[0]], nodes)

    def _around(self, graph: Graph, origins: Sequence[Indices]) -> Neighbourhood:
        size = len(graph.types)
        snapshots = [self.snapshot(graph, rows) for rows in origins]
        stocks = np.concatenate([nodes + copy * size for copy, (nodes, _) in enumerate(snapshots, 1)])
        shift = np.array([[size], [0], [size]])
        edges = np.hstack([edges + copy * shift for copy, (_, edges) in enumerate(snapshots, 1)])
        wanted, company, classes = np.unique(stocks, return_inverse=True, return_counts=True)
        # Copy 0 has no edges. It lends its input to all nodes but the stocks, whose input is the day's own.
        types, same_as = np.tile(graph.types, len(origins) + 1), np.tile(np.arange(size), len(origins) + 1)
        types[wanted], same_as[wanted] = 0, wanted
        inputs, kinds, hops = plan_hops(tuple(edges), types, wanted, LAYERS, same_as=same_as, device=self._device)
        parts = graph.entity[inputs % size], types[inputs], np.stack(np.unravel_index(kinds, self._kinds))
        entities, input_types, fields = map(self._tensor, parts)
        return Neighbourhood(entities, input_types, fields, hops, self._tensor(company), self._tensor(classes))

    def batch(self, origins: Sequence[Indices]) -> Batch:
        rows, counts = np.concatenate(origins), np.array([len(rows) for rows in origins])
        return Batch(
            rows,
            self._tensor(np.arange(counts.max()) < counts[:, None]),
            self._tensor(self._entity[self._column[rows]]),
            self._around(self.graph, origins) if self.graph else None,
        )
