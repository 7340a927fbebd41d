"""Reports as points in a plane."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from finloom.forecast.stance.graph.text_graph import MOST_WORDS
from finloom.forecast.stance.graph.topics import fit_topics, topic_shares
from finloom.forecast.stance.graph.vocabulary import Vocabulary
from finloom.forecast.stance.phrases import tokens

TOPICS = 8  # fewer than the graph's, since a plane can hold only so many apart


def plane(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """The first two principal components."""
    centred = np.pad(points - points.mean(axis=0), ((0, 0), (0, 2)))
    return np.asarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1])


def topic_map(past: Sequence[str], shown: Sequence[str]) -> NDArray[np.float64]:
    """The `shown` texts by their shares in the topics of the `past` ones, at their Hellinger distances."""
    learned, drawn = [*map(tokens, past)], [*map(tokens, shown)]
    vocabulary = Vocabulary.of(learned, MOST_WORDS)
    topics = fit_topics(vocabulary.tfidf(*vocabulary.ids(learned)), TOPICS)
    return plane(np.sqrt(topic_shares(vocabulary.tfidf(*vocabulary.ids(drawn)), topics)))
