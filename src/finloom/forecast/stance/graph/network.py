"""HinSAGE: GraphSAGE with a weight matrix for each type of node and for each kind of edge."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from finloom.forecast.neural.sparse import Pattern
from finloom.forecast.stance.graph.text_graph import Kind

States = dict[str, Tensor]
"""For each type of node, a row a node."""
LABELS = ("document", "position")
LAYERS = 2


class Aggregator:
    """Gathers each node's neighbours by one kind of edge, as their weighted mean."""

    def __init__(self, kind: Kind, matrix: csr_array, like: Tensor) -> None:
        rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        self._pattern = Pattern(rows, matrix.indices, matrix.shape, like.device)
        # TF-IDF rows have unit length already. A mean would mute a long report.
        weights = matrix.data if kind == ("document", "word") else matrix.data / matrix.sum(axis=1)[rows]
        self._shares, self._weights = torch.as_tensor(weights).to(like), torch.as_tensor(matrix.data).to(like)

    def __call__(self, states: Tensor) -> Tensor:
        return self._pattern.times(states, self._shares)

    def among(self, states: Tensor, known: Tensor) -> Tensor:
        """Only from the `known` sources. It shrinks towards 0, so that a word seen once says little."""
        return self._pattern.times(states * known, self._weights) / (self._pattern.times(known, self._weights) + 1)


@dataclass(frozen=True)
class Graph:
    features: States
    edges: Mapping[Kind, Aggregator]


class Layer(nn.Module):
    """A node's own state beside the sum of what it hears by each kind of edge, added to the state that it had."""

    def __init__(self, types: Collection[str], kinds: Collection[Kind], size: int) -> None:
        super().__init__()
        self.own = nn.ModuleDict({name: nn.Linear(size, size // 2) for name in types})
        self.heard = nn.ModuleDict({"_".join(kind): nn.Linear(size, size // 2, bias=False) for kind in kinds})

    def forward(self, target: str, state: Tensor, messages: States) -> Tensor:
        own = self.own[target](state)
        heard = sum((self.heard[f"{target}_{source}"](mean) for source, mean in messages.items()), 0 * own)
        return state + nn.functional.elu(torch.cat([own, heard], 1))


class Network(nn.Module):
    """`shapes` has each type's number of nodes and of features. With position nodes it predicts links to them."""

    def __init__(self, shapes: Mapping[str, tuple[int, int]], kinds: Collection[Kind], classes: int, size: int) -> None:
        super().__init__()
        self.start = nn.ModuleDict({name: nn.Linear(width, size, bias=False) for name, (_, width) in shapes.items()})
        if "pattern" in shapes:
            nn.init.zeros_(self.start["pattern"].weight)  # one that is never trained brings only its implication
        self.offsets = nn.Parameter(torch.zeros(shapes.get("word", (0, 0))[0], size))
        """What each word learns beyond its pretrained vector."""
        self.layers = nn.ModuleList(Layer(shapes, [k for k in kinds if k != LABELS], size) for _ in range(LAYERS))
        self.head = nn.Linear(size, classes)

    def first(self, graph: Graph) -> States:
        states = {name: self.start[name](features) for name, features in graph.features.items()}
        return states | ({"word": states["word"] + self.offsets} if "word" in states else {})

    def spread(self, graph: Graph, states: States, known: Tensor, last: Collection[str] = LABELS) -> list[States]:
        """The states before each layer and, for the types in `last`, after the last one.

        `known` is a column, 1 for the documents that take part. Any other is in the place of a new report: it hears
        its neighbours, none hears it, and its edge to a position carries nothing in either direction.
        """
        if LABELS in graph.edges:
            positions = graph.edges[LABELS](states["position"])
            usual = (known * positions).sum(0) / known.sum().clamp(min=1)
            states = states | {"document": states["document"] + known * (positions - usual)}
        found = [states]
        for layer in self.layers:
            states, after = found[-1], {}
            for name in (name for name in states if len(found) < LAYERS or name in last):
                messages = {
                    source: mean.among(states[source], known) if source == "document" else mean(states[source])
                    for (target, source), mean in graph.edges.items()
                    if target == name and (target, source) != LABELS
                }
                after[name] = layer(name, states[name], messages)
            found.append(after)
        return found

    def embed(self, vectors: Tensor, messages: list[States]) -> Tensor:
        """The last states of new reports, from what they hear before each layer."""
        state = self.start["document"](vectors)
        for layer, heard in zip(self.layers, messages, strict=True):
            state = layer("document", state, heard)
        return state

    def logits(self, last: States) -> Tensor:
        weights = last.get("position", self.head.weight)
        return nn.functional.linear(last["document"], weights, self.head.bias)
