"""A trained network with the states of the shared nodes, which is all that a new report needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from finloom.forecast.neural.runtime import arrays_of, restore_arrays
from finloom.forecast.stance.graph.network import LAYERS, Aggregator, Graph, Network, States
from finloom.forecast.stance.graph.text_graph import Edges


@dataclass
class Member:
    """It answers in double precision, so that the size of a batch leaves no trace in a report's probabilities."""

    network: Network
    shared: list[States]
    factor: float

    def __post_init__(self) -> None:
        self.network.cpu().double().requires_grad_(False)
        self.shared = [{name: state.cpu().double() for name, state in states.items()} for states in self.shared]

    @classmethod
    def of(cls, network: Network, graph: Graph, factor: float) -> Self:
        """Every training document now takes part, those held out too."""
        with torch.no_grad():
            found = network.spread(graph, network.first(graph), torch.ones_like(graph.features["document"][:, :1]))
        return cls(network, [{k: v for k, v in states.items() if k != "document"} for states in found], factor)

    def _heard(self, edges: Edges, like: Tensor) -> list[States]:
        means = {kind[1]: Aggregator(kind, matrix, like) for kind, matrix in edges.items()}
        return [{name: means[name](states[name]) for name in means if name in states} for states in self.shared[:-1]]

    def _logits(self, states: Tensor) -> Tensor:
        return self.factor * self.network.logits(self.shared[-1] | {"document": states})

    def embed(self, vectors: Tensor, edges: Edges) -> Tensor:
        return self.network.embed(vectors, self._heard(edges, vectors))

    def logits(self, vectors: Tensor, edges: Edges) -> Tensor:
        return self._logits(self.embed(vectors, edges))

    def support(self, vectors: Tensor, edges: Edges, codes: Tensor) -> NDArray[np.float64]:
        """For each edge from a word, its weight times the gradient of the log-odds of its report's class."""
        heard, words = self._heard(edges, vectors), edges["document", "word"].tocoo()
        messages = [states["word"].requires_grad_() for states in heard]
        logits = self._logits(self.network.embed(vectors, heard))
        chosen = torch.nn.functional.one_hot(codes, logits.shape[1]).bool()
        odds = logits[chosen] - logits.masked_fill(chosen, -torch.inf).logsumexp(1)
        pulls = zip(torch.autograd.grad(odds.sum(), messages), self.shared, strict=False)
        return np.asarray(
            words.data * sum((p.numpy()[words.row] * s["word"].numpy()[words.col]).sum(1) for p, s in pulls)
        )

    def state(self) -> dict[str, NDArray[Any]]:
        shared = {
            f"{i}:{name}": state.numpy() for i, states in enumerate(self.shared) for name, state in states.items()
        }
        # They were trained in single precision, so nothing is lost.
        arrays = {name: array.astype(np.float32) for name, array in (arrays_of(self.network) | shared).items()}
        return arrays | {"factor": np.array([self.factor])}

    @classmethod
    def restored(cls, network: Network, state: Mapping[str, Any]) -> Self:
        restore_arrays(network, state)
        shared = [
            {name: torch.tensor(state[f"{i}:{name}"]) for name in network.start if f"{i}:{name}" in state}
            for i in range(LAYERS + 1)
        ]
        return cls(network, shared, float(state["factor"][0]))
