"""A relational graph convolution (Schlichtkrull et al., 2018) with FintechKG's edge features.

A relation's matrix multiplies only the nodes that the relation reaches, not every node of the graph.
"""

from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from finloom.forecast.neural.sparse import Device, Indices, Pattern, by_group


class Snapshot:
    """A graph's edges, arranged once for every layer and epoch. Messages run from `source` to `target`.

    `features` has a row for each edge. A node takes the mean of each relation's messages, or else their sum.
    """

    def __init__(
        self,
        source: Indices,
        relation: Indices,
        target: Indices,
        nodes: int,
        features: ArrayLike | None = None,
        *,
        mean: bool = True,
        device: Device = "cpu",
    ) -> None:
        key = relation.astype(np.int64) * nodes + target
        order = np.argsort(key, kind="stable")
        # An inbox is a relation and a node that it reaches.
        inboxes, inbox, counts = np.unique(key[order], return_inverse=True, return_counts=True)
        relations, sizes = np.unique(inboxes // nodes, return_counts=True)
        self.relations, self.sizes = torch.as_tensor(relations, device=device), sizes.tolist()
        self.weights = torch.as_tensor(1 / counts[inbox], dtype=torch.float32, device=device) if mean else None
        self.collect = Pattern(inbox, source[order], (len(inboxes), nodes), device)
        by_node = np.argsort(inboxes % nodes, kind="stable")
        self.deliver = Pattern(inboxes[by_node] % nodes, by_node, (nodes, len(inboxes)), device)
        self.features = None
        if features is not None:
            values = torch.tensor(np.asarray(features, np.float32), device=device)
            self.features = Pattern(inbox, order, (len(inboxes), len(order)), device).times(values, self.weights)

    @classmethod
    def both_ways(
        cls, triples: Indices, nodes: int, relations: int, features: ArrayLike | None = None, device: Device = "cpu"
    ) -> Self:
        """From rows of (head, relation, tail), adding the inverse of relation r as `relations` + r."""
        edges = np.concatenate([triples, triples[:, ::-1] + [0, relations, 0]]).astype(np.int64)
        twice = None if features is None else np.concatenate([features, features])
        return cls(edges[:, 0], edges[:, 1], edges[:, 2], nodes, twice, device=device)


def _glorot(*shape: int) -> nn.Parameter:
    bound = (6 / max(1, shape[-2] + shape[-1])) ** 0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


class RgcnLayer(nn.Module):
    """Gives `size_out` columns from the nodes, as PyG's RGCNConv does, and then `edge_out` from the edge features.

    With `bases`, each relation's matrix is a mix of that many shared ones.
    """

    def __init__(
        self, size_in: int, size_out: int, relations: int, *, edge_in: int = 0, edge_out: int = 0, bases: int = 0
    ) -> None:
        super().__init__()
        self.weight = _glorot(bases or relations, size_in, size_out)
        self.mix = _glorot(relations, bases) if bases else None
        self.edge_weight = _glorot(relations, edge_in, edge_out) if edge_out else None
        self.root = _glorot(size_in, size_out)
        self.bias = nn.Parameter(torch.zeros(size_out))

    def forward(self, nodes: Tensor, graph: Snapshot) -> Tensor:
        out = torch.addmm(self.bias, nodes, self.root)
        if not graph.sizes:
            return out if self.edge_weight is None else nn.functional.pad(out, (0, self.edge_weight.shape[2]))
        if self.mix is None:
            weights = self.weight.index_select(0, graph.relations)
        else:
            weights = torch.tensordot(self.mix[graph.relations], self.weight, 1)
        out = out + graph.deliver.times(by_group(graph.collect.times(nodes, graph.weights), graph.sizes, weights))
        if self.edge_weight is None:
            return out
        from_edges = by_group(graph.features, graph.sizes, self.edge_weight[graph.relations])
        return torch.cat([out, graph.deliver.times(from_edges)], 1)


class Rgcn(nn.Module):
    """Learned entity vectors, two convolutions and a DistMult decoder, for snapshots made by `Snapshot.both_ways`.

    A state is `size` wide. If edges have `edge_in` features, they fill `edge_out` of its columns.
    """

    def __init__(
        self,
        nodes: int,
        relations: int,
        size: int = 100,
        *,
        layers: int = 2,
        edge_in: int = 0,
        edge_out: int = 4,
        bases: int = 0,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        edge_out = edge_out if edge_in else 0
        self.nodes = nn.Parameter(torch.randn(nodes, size) / size**0.5)
        self.relations = _glorot(relations, size)
        self.layers = nn.ModuleList(
            RgcnLayer(size, size - edge_out, 2 * relations, edge_in=edge_in, edge_out=edge_out, bases=bases)
            for _ in range(layers)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, graph: Snapshot, inputs: Tensor | None = None) -> Tensor:
        """A state for each node. `inputs` replaces the learned vectors, as for a graph of only some of the nodes."""
        states = self.layers[0](self.nodes if inputs is None else inputs, graph)
        for layer in self.layers[1:]:
            states = layer(self.dropout(states.relu()), graph)
        return states

    def relation_scores(self, heads: Tensor, tails: Tensor) -> Tensor:
        """Logits of every relation between pairs of states: (pairs, relations)."""
        return (heads * tails) @ self.relations.T

    def tail_scores(self, heads: Tensor, relation: Tensor, tails: Tensor) -> Tensor:
        """Logits of each of the states `tails` for each head's state and relation: (heads, tails)."""
        return (heads * self.relations.index_select(0, relation)) @ tails.T
