"""The graph of the training reports, and the edges that join any other report to it."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from finloom.forecast.protocols import State
from finloom.forecast.stance.graph.pmi import positive_pmi
from finloom.forecast.stance.graph.topics import fit_topics, topic_shares
from finloom.forecast.stance.graph.vocabulary import Vocabulary
from finloom.forecast.stance.phrases import side_of, tokens

Kind = tuple[str, str]
"""The types of an edge's target and source."""
Edges = dict[Kind, csr_array]
"""Weights, with a row for each target."""
Found = Mapping[str, str | None]
"""The patterns in a report, each with the side that it implies."""

MOST_WORDS = 30_000
NEIGHBOURS = 16
TOPICS_EACH = 3
SIDES = ("long", "short")


def strongest(matrix: Any, most: int) -> csr_array:
    """Only the `most` largest entries of each row."""
    matrix = csr_array(matrix, copy=True)
    for row in np.flatnonzero(np.diff(matrix.indptr) > most):
        weights = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        weights[np.argpartition(-weights, most)[most:]] = 0
    matrix.eliminate_zeros()
    return matrix


def _ones(rows: Sequence[Collection[str | None]], names: Sequence[str]) -> csr_array:
    """Which of the names each row holds."""
    places = {name: place for place, name in enumerate(names)}
    columns = [sorted({places[name] for name in row if name in places}) for row in rows]
    flat = np.array([column for row in columns for column in row], int)
    return csr_array((np.ones(len(flat)), flat, np.cumsum([0, *map(len, columns)])), (len(rows), len(names)))


@dataclass(frozen=True)
class Nodes:
    """The nodes that reports share, all from the training reports.

    Among the patterns is one named after each side. It stands for any pattern of that side that training never saw.
    """

    vocabulary: Vocabulary
    topics: NDArray[np.float64]
    patterns: list[str]
    positions: list[str]

    def edges_of(self, texts: Sequence[str], found: Sequence[Found]) -> Edges:
        """What each report hears from. Its row depends on no other report."""
        return self.into_documents(self.vocabulary.tfidf(*self.vocabulary.ids([*map(tokens, texts)])), found)

    def into_documents(self, tfidf: csr_array, found: Sequence[Found]) -> Edges:
        seen = set(self.patterns)
        patterns = [[name if name in seen else side for name, side in each.items()] for each in found]
        return {
            ("document", "word"): tfidf,
            ("document", "topic"): strongest(topic_shares(tfidf, self.topics), TOPICS_EACH),
            ("document", "pattern"): _ones(patterns, self.patterns),
        }

    def state(self) -> State:
        names = json.dumps([self.vocabulary.words, self.patterns, self.positions])
        return {"names": names, "idf": self.vocabulary.idf, "topics": self.topics}

    @classmethod
    def restored(cls, state: Mapping[str, Any]) -> Self:
        words, patterns, positions = json.loads(state["names"])
        return cls(Vocabulary(words, state["idf"]), state["topics"], patterns, positions)


def text_graph(
    texts: Sequence[str], labels: Sequence[str], found: Sequence[Found], *, topics: int, window: int, seed: int = 0
) -> tuple[Nodes, Edges]:
    """Every kind of edge, in both directions. A word hears only from the words of highest PMI with it."""
    split = [*map(tokens, texts)]
    vocabulary = Vocabulary.of(split, MOST_WORDS)
    ids, bounds = vocabulary.ids(split)
    tfidf, pmi = vocabulary.tfidf(ids, bounds), positive_pmi(ids, bounds, len(vocabulary.words), window)
    implies = {name: side for each in found for name, side in each.items()} | {side: side for side in SIDES}
    nodes = Nodes(vocabulary, fit_topics(tfidf, topics, seed), sorted(implies), sorted(set(labels)))
    implied = [
        [label for label in nodes.positions if implies[name] and side_of(label) == implies[name]]
        for name in nodes.patterns
    ]
    edges = nodes.into_documents(tfidf, found)
    edges |= {
        ("document", "position"): _ones([[label] for label in labels], nodes.positions),
        ("word", "topic"): strongest(nodes.topics.T, TOPICS_EACH),
        ("pattern", "topic"): strongest(edges["document", "pattern"].T @ edges["document", "topic"], TOPICS_EACH),
        ("pattern", "position"): _ones(implied, nodes.positions),
    }
    edges |= {(source, target): matrix.T.tocsr() for (target, source), matrix in edges.items()}
    return nodes, edges | {("word", "word"): strongest(pmi + pmi.T, NEIGHBOURS)}
