"""Heterogeneous edge-enhanced graph attention (HEAT; Mo et al., 2021), with the outputs of PyG's HEATConv.

Both of its linear maps are sums of a part for each node and a part for the edge, so they are applied to the nodes and
to the distinct kinds of edge, and an edge itself costs only a few additions. Many days go through at once as one graph
with a copy of each node for each day, cut down to what can reach the nodes whose outputs are wanted.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from finloom.forecast.neural.sparse import Attention, Device, Indices, Pattern, by_group

SLOPE = 0.2


class Hop:
    """What one layer reads: inputs, sorted by their `types`, and edges from them to the inputs named in `outputs`.

    An edge has a `source` among the inputs, a `target` among the outputs and one of `kinds` kinds.
    """

    def __init__(
        self, types: Indices, outputs: Indices, edges: tuple[Indices, Indices, Indices], kinds: int, device: Device
    ) -> None:
        order = np.argsort(edges[2], kind="stable")
        source, kind, target = (part[order] for part in edges)
        inputs = len(types)
        self.sizes = np.bincount(types).tolist()
        self.outputs = torch.as_tensor(outputs, device=device)
        self.target = torch.as_tensor(target.astype(np.int32), device=device)
        self.starts = torch.as_tensor(target.searchsorted(np.arange(len(outputs) + 1)).astype(np.int32), device=device)
        # Both patterns read a table of the inputs and then the kinds; the second has the outputs after these.
        parts, rows = np.stack([source, inputs + kind, inputs + kinds + target], axis=1), np.arange(len(target))
        self.messages = Pattern(rows.repeat(2), parts[:, :2].ravel(), (len(rows), inputs + kinds), device)
        self.logits = Pattern(rows.repeat(3), parts.ravel(), (len(rows), inputs + kinds + len(outputs)), device)


def plan_hops(
    edges: tuple[Indices, Indices, Indices],
    types: Indices,
    wanted: Indices,
    layers: int,
    *,
    same_as: Indices | None = None,
    device: Device = "cpu",
) -> tuple[Indices, Indices, list[Hop]]:
    """The nodes and the kinds of edge to feed in, in order, and a hop for each layer. The last gives `wanted`.

    `edges` is (source, kind, target), `types` has each node's, and `wanted` has no repeats. `same_as` names for each
    node one with the same input, such as its copy on the first day, so that the first layer transforms it once.
    """
    kinds, kind = np.unique(edges[1], return_inverse=True)
    hops: list[Hop] = []
    for layer in reversed(range(layers)):
        place = np.full(len(types), -1)
        place[wanted] = np.arange(len(wanted))
        kept = place[edges[2]] >= 0
        source, target = edges[0][kept], place[edges[2][kept]]
        if layer == 0 and same_as is not None:
            source, wanted = same_as[source], same_as[wanted]
        needed = np.zeros(len(types), bool)
        needed[source] = needed[wanted] = True
        inputs = np.flatnonzero(needed)
        inputs = inputs[np.argsort(types[inputs], kind="stable")]
        place[inputs] = np.arange(len(inputs))
        hops.insert(0, Hop(types[inputs], place[wanted], (place[source], kind[kept], target), len(kinds), device))
        wanted = inputs
    return wanted, kinds, hops


class Heat(nn.Module):
    """One layer. Its output is `heads` times `size_out` wide."""

    def __init__(
        self, size_in: int, size_out: int, node_types: int, edge_types: int, edge_size: int, heads: int = 4
    ) -> None:
        super().__init__()
        bound = size_in**-0.5
        self.node_weight = nn.Parameter(torch.empty(node_types, size_in, size_out).uniform_(-bound, bound))
        self.node_bias = nn.Parameter(torch.zeros(node_types, size_out))
        self.edge_type = nn.Embedding(edge_types, size_out)
        self.edge_attribute = nn.Linear(edge_size, size_out, bias=False)
        self.attention = nn.Linear(4 * size_out, heads, bias=False)  # of target, source, edge type and attributes
        self.message = nn.Linear(2 * size_out, size_out)  # of source and attributes

    def forward(self, nodes: Tensor, edge_type: Tensor, edge_attributes: Tensor, hop: Hop) -> Tensor:
        """`nodes` has a row for each of the hop's inputs, and the next two a row for each kind of edge."""
        types_here = len(hop.sizes)
        nodes = by_group(nodes, hop.sizes, self.node_weight[:types_here], self.node_bias[:types_here])
        roots = nodes.index_select(0, hop.outputs)
        types, attributes = (
            leaky_relu(part, SLOPE) for part in (self.edge_type(edge_type), self.edge_attribute(edge_attributes))
        )

        of_target, of_source, of_type, of_attributes = self.attention.weight.T.chunk(4)
        logits = torch.cat([nodes @ of_source, types @ of_type + attributes @ of_attributes, roots @ of_target])
        logits = leaky_relu(hop.logits.times(logits), SLOPE)
        of_source, of_attributes = self.message.weight.T.chunk(2)
        messages = torch.cat([nodes @ of_source, torch.addmm(self.message.bias, attributes, of_attributes)])
        return (roots[:, None] + Attention.apply(hop.messages.times(messages), logits, hop.target, hop.starts)).flatten(
            1
        )
