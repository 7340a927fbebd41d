"""HinSAGE on a graph of the reports, their words, topics, price patterns and positions. See docs/hinsage.md."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from finloom.forecast.encoders import encode_together, encoder
from finloom.forecast.neural.runtime import choose_device, seeded
from finloom.forecast.protocols import Cases, State
from finloom.forecast.stance.cases import coded, wording
from finloom.forecast.stance.graph import NODES
from finloom.forecast.stance.graph.infomax import pretrain
from finloom.forecast.stance.graph.member import Member
from finloom.forecast.stance.graph.network import Aggregator, Graph, Network
from finloom.forecast.stance.graph.text_graph import Edges, Found, Nodes, text_graph
from finloom.forecast.stance.graph.training import PARTS, parts, train
from finloom.forecast.stance.patterns import Patterns, load_patterns
from finloom.forecast.stance.vectors import vectors
from finloom.schema.errors import UsageError, check_choice

INFOMAX_EPOCHS = 30
WORDS_SHOWN = 5


def _scaling(rows: NDArray[Any]) -> NDArray[np.float64]:
    """What to take from the vectors and then divide them by, for features that vary alike and rows of length 1."""
    spread = rows.std(axis=0, dtype=float)
    return np.stack([rows.mean(axis=0, dtype=float), (spread + 0.01 * spread.mean() + 1e-6) * rows.shape[1] ** 0.5])


@dataclass
class HinSage:
    """The mean logits of `members` networks, each stopped and calibrated on another sixth of the training reports.

    `link` adds the position nodes and predicts a report's edge to one; without it the report's node is classified.
    `nodes` are the other types of node to keep, and `infomax` first trains each network without labels.
    """

    link: bool = True
    infomax: bool = False
    nodes: tuple[str, ...] = NODES
    patterns: Patterns = field(default_factory=lambda: load_patterns(None))
    encoder: str = "reader"
    topics: int = 20
    window: int = 20
    size: int = 64
    members: int = 3
    epochs: int = 200
    device: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        for name in self.nodes:
            check_choice("type of node", name, NODES)
        if not 1 <= self.members <= PARTS or self.size < 2 or self.size % 2 or self.window < 2:
            raise UsageError(f"HinSAGE needs 1 to {PARTS} members, an even size and a window of 2 words or more.")
        choose_device(self.device)
        encoder(self.encoder, self.device)

    def text_vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return vectors(texts, self.encoder, self.device)

    def word_vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """The reader's vectors depend on no batch, so they are remembered from fold to fold."""
        return vectors(words) if self.encoder == "reader" else encode_together(words, self.encoder, self.device)

    def _found(self, cases: Cases) -> list[Found]:
        return [{match.node: match.implies for match in self.patterns.find(text)} for text in cases.features["text"]]

    def _graph(self, cases: Cases) -> Graph:
        texts, (classes, codes) = list(cases.features["text"]), coded(cases)
        labels, found = [classes[code] for code in codes], self._found(cases)
        self._nodes, edges = text_graph(texts, labels, found, topics=self.topics, window=self.window, seed=self.seed)
        rows, words = self.text_vectors(texts), self._nodes.vocabulary.words
        counts = {"topic": len(self._nodes.topics), "pattern": len(self._nodes.patterns)}
        counts["position"] = len(classes) * self.link
        # A type that is left out keeps its idle weights, so that an ablation starts and draws as the whole model does.
        shapes = {"document": rows.shape, "word": (len(words), rows.shape[1])} | {k: (n, n) for k, n in counts.items()}
        shapes = {name: shape for name, shape in shapes.items() if shape[0]}
        self._layout = json.dumps([shapes, [kind for kind in edges if set(kind) <= set(shapes)]])

        used = shapes.keys() & {"position", *self.nodes} - (set() if "patterns" in cases.groups else {"pattern"})
        self._scaling = _scaling(rows)
        features = {"document": (rows - self._scaling[0]) / self._scaling[1]}
        if "word" in used:
            mean, spread = _scaling(rows := self.word_vectors(words))
            features["word"] = (rows - mean) / spread
        features |= {name: np.eye(count) for name, count in counts.items() if name in used}
        device = choose_device(self.device)
        tensors = {name: torch.tensor(rows, dtype=torch.float32, device=device) for name, rows in features.items()}
        kept = {kind: matrix for kind, matrix in edges.items() if set(kind) <= set(features)}
        return Graph(tensors, {kind: Aggregator(kind, matrix, tensors["document"]) for kind, matrix in kept.items()})

    def _network(self) -> Network:
        shapes, kinds = json.loads(self._layout)
        return Network(shapes, [tuple(kind) for kind in kinds], len(self._nodes.positions), self.size)

    def fit(self, cases: Cases) -> Self:
        graph, codes, device = self._graph(cases), coded(cases)[1], choose_device(self.device)
        # A repost would hand a report its own label, so copies enter and leave the graph together.
        copies = pd.factorize(cases.features["text"].map(wording))[0]
        part, self._members = parts(codes, copies, self.seed), []
        with seeded(self.seed, device):
            for member in range(self.members):
                network = self._network().to(device)
                if self.infomax:
                    pretrain(network, graph, min(self.epochs, INFOMAX_EPOCHS))
                labels, groups, held = (torch.tensor(each, device=device) for each in (codes, copies, part == member))
                self._members.append(
                    Member.of(network, graph, train(network, graph, labels, groups, held, self.epochs))
                )
        return self

    def _joined(self, cases: Cases) -> tuple[torch.Tensor, Edges]:
        texts = list(cases.features["text"])
        rows = self.text_vectors(texts).reshape(-1, self._scaling.shape[1])
        edges = self._nodes.edges_of(texts, self._found(cases))
        return torch.tensor((rows - self._scaling[0]) / self._scaling[1]), edges

    def predict(self, cases: Cases) -> pd.DataFrame:
        rows, edges = self._joined(cases)
        logits = torch.stack([member.logits(rows, edges) for member in self._members]).mean(0)
        return pd.DataFrame(logits.softmax(1).numpy(), columns=self._nodes.positions)

    def embed(self, cases: Cases) -> NDArray[np.float64]:
        """Each report's last states, those of the members side by side."""
        rows, edges = self._joined(cases)
        return np.hstack([member.embed(rows, edges).numpy() for member in self._members])

    def words(self, cases: Cases, labels: Sequence[str]) -> list[list[str]]:
        """For each report, the words whose edges most support its label."""
        if "word" not in self._members[0].shared[0]:
            return [[] for _ in labels]
        rows, edges = self._joined(cases)
        codes = torch.tensor([self._nodes.positions.index(label) for label in labels], dtype=torch.long)
        support = np.sum([member.support(rows, edges, codes) for member in self._members], axis=0)
        tfidf, words, found = edges["document", "word"], self._nodes.vocabulary.words, []
        for start, end in zip(tfidf.indptr, tfidf.indptr[1:], strict=False):
            ranked = start + np.argsort(-support[start:end])[:WORDS_SHOWN]
            found.append([words[tfidf.indices[edge]] for edge in ranked if support[edge] > 0])
        return found

    def state(self) -> State:
        members = {f"{i}/{name}": array for i, each in enumerate(self._members) for name, array in each.state().items()}
        return {"layout": self._layout, "scaling": self._scaling, **self._nodes.state(), **members}

    def restore(self, state: State) -> None:
        self._nodes, self._layout, self._scaling = (
            Nodes.restored(state),
            str(state["layout"]),
            np.asarray(state["scaling"]),
        )
        with seeded(self.seed):
            self._members = [
                Member.restored(self._network(), {name.removeprefix(f"{i}/"): value for name, value in state.items()})
                for i in range(self.members)
            ]
