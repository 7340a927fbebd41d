"""Random-walk embeddings, and the types that they suggest (TraCER, section 5.1).

Skip-gram on walks factorises their pointwise mutual information (Levy and Goldberg, 2014), so that is done directly.
Unlike the paper's, these walks also note the relations that they take: those say more of a type than neighbours do.
"""

import logging
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, hstack

from finloom.graph.facts import Floats, Ints, coded
from finloom.schema.errors import NotEnoughData

log = logging.getLogger("finloom")

WALKS, STEPS, WIDTH = 20, 3, 32
TREES, FEWEST_EXAMPLES, MOST_EXAMPLES = 60, 20, 50_000
SETTINGS = {"num_leaves": 15, "feature_fraction": 0.3, "max_bin": 31, "lambda_l2": 5, "learning_rate": 0.15}


def _information(counts: csr_array) -> csr_array:
    """Pointwise mutual information, softened to stay positive, in rows of unit length."""
    counts = counts.astype(np.float32)
    row = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    expected = counts.sum(axis=1)[row] * counts.sum(axis=0)[counts.indices] / counts.sum()
    counts.data = np.log1p(counts.data / expected)
    counts.data /= np.sqrt(np.bincount(row, counts.data**2))[row]
    return counts


def _factorised(matrix: csr_array, random: np.random.Generator) -> Floats:
    """The rows in their main directions, by randomised SVD (Halko and others, 2011)."""
    basis = random.standard_normal((matrix.shape[1], min(WIDTH + 8, *matrix.shape)), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
    rows = matrix @ basis
    return np.asarray(rows @ np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :WIDTH])


def embed(near: Ints, role: Ints, far: Ints, size: int) -> Floats:
    """A vector for each of `size` nodes, from every edge given both ways. A role is a relation and a direction."""
    random = np.random.default_rng(0)
    order = np.argsort(near, kind="stable")
    degree, roles = np.bincount(near, minlength=size), role.max() + 1
    offsets, origin = np.cumsum(degree) - degree, np.repeat(np.flatnonzero(degree), WALKS)

    def counted(rows: Ints, columns: Ints, width: int) -> csr_array:
        return csr_array((np.ones(len(rows), np.float32), (rows, columns)), (size, width))

    # The first step needs no sampling.
    taken, visited, here = [counted(near, role, roles)], counted(near[:0], far[:0], size), origin
    for step in range(STEPS):
        edges = order[offsets[here] + random.integers(degree[here])]
        here = far[edges].astype(np.intp)
        visited += counted(origin, here, size)
        if step:
            taken.append(counted(origin, role[edges], roles))
    parts = [_information(taken[0]), hstack([_information(part) for part in taken[1:]], "csr"), _information(visited)]
    return np.hstack([_factorised(part, random) for part in parts])


def classify(examples: Floats, labels: Ints, others: Floats) -> Floats:
    """For each of `others`, the probability of each label from 0 to the largest."""
    import lightgbm

    chosen = np.random.default_rng(0).permutation(len(labels))[:MOST_EXAMPLES]
    task = {"objective": "multiclass", "num_class": max(labels.max() + 1, 2), "min_data_in_leaf": 5}
    quiet = {"verbose": -1, "deterministic": True, "force_col_wise": True, "num_threads": 1}
    model = lightgbm.train(SETTINGS | task | quiet, lightgbm.Dataset(examples[chosen], labels[chosen]), TREES)
    return np.asarray(model.predict(others))


def guess_types(near: Ints, role: Ints, far: Ints, types: pa.Array) -> tuple[Ints, dict[str, Any]]:
    """The untyped nodes, the surest first, with their guesses. How well typed ones are guessed is logged."""
    nodes = np.unique(near)
    is_typed = np.asarray(types.is_valid())[nodes]
    typed, untyped = np.random.default_rng(0).permutation(nodes[is_typed]), nodes[~is_typed]
    if not len(untyped):
        return untyped, {"guess": types[:0], "probability": np.empty(0)}
    names, labels = coded(pa.chunked_array([types.take(typed)]))
    if len(typed) < FEWEST_EXAMPLES or len(names) < 2:
        raise NotEnoughData(
            f"Guessing takes {FEWEST_EXAMPLES} typed entities, of two types or more; the network has {len(typed)}, of "
            f"{len(names)}. Give some of the facts a subject_type and an object_type."
        )
    vectors, held_out = embed(near, role, far, len(types)), len(typed) // 5
    trial = classify(vectors[typed[held_out:]], labels[held_out:], vectors[typed[:held_out]]).argmax(axis=1)
    right, usual = (np.mean(labels[:held_out] == guess) for guess in (trial, np.bincount(labels[held_out:]).argmax()))
    log.warning(
        f"Of {held_out:,} typed entities that were held out, {right:.0%} were guessed right. The commonest type would "
        f"get {usual:.0%}."
    )
    chances = classify(vectors[typed], labels, vectors[untyped])
    order = np.argsort(-chances.max(axis=1), kind="stable")
    guesses = {"guess": names.take(chances.argmax(axis=1)[order]), "probability": chances.max(axis=1)[order].round(3)}
    return untyped[order], guesses
