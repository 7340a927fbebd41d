"""A topic model of the reports: non-negative factors of their TF-IDF matrix."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]
ROUNDS = 30


def _improve(factor: Floats, product: Floats, gram: Floats) -> None:
    """One sweep of hierarchical alternating least squares. `factor` has a row a topic."""
    for topic, row in enumerate(factor):
        np.maximum(row + (product[topic] - gram[topic] @ factor) / max(gram[topic, topic], 1e-12), 0, out=row)


def fit_topics(tfidf: csr_array, count: int, seed: int = 0) -> Floats:
    """Each topic's weight on each word, in rows of unit length. Few documents or words give fewer topics."""
    count = min(count, *tfidf.shape)
    random = np.random.default_rng(seed)
    topics, amounts = 1e-3 * random.random((count, tfidf.shape[1])), np.zeros((count, tfidf.shape[0]))
    # Each topic starts as a few documents, since topics that all start alike are slow to part.
    drawn = random.permutation(tfidf.shape[0])[: 5 * count]
    for topic, row in enumerate(topics):
        row += tfidf[drawn[topic::count]].sum(axis=0)
    for _ in range(ROUNDS):
        _improve(amounts, (tfidf @ topics.T).T, topics @ topics.T)
        _improve(topics, amounts @ tfidf, amounts @ amounts.T)
    return np.asarray(topics / np.maximum(np.linalg.norm(topics, axis=1, keepdims=True), 1e-12))


def topic_shares(tfidf: csr_array, topics: Floats) -> Floats:
    """A row a document, adding up to 1, or 0 if no word is known.

    The sweeps are counted, not run until all documents settle, so that no document's shares depend on another's.
    """
    product, gram = (tfidf @ topics.T).T, topics @ topics.T
    amounts = np.zeros(product.shape)
    for _ in range(ROUNDS):
        _improve(amounts, product, gram)
    return np.asarray((amounts / np.maximum(amounts.sum(axis=0), 1e-12)).T)
