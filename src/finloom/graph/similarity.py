"""Entities with similar neighbourhoods, in one network or across two.

TraCER proposes a test of isomorphism, which real neighbourhoods almost never pass. Here they are compared by degrees:
by the neighbours that they share, and by their shape, which is how many edges of each kind they have.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from finloom.graph.entities import Entities, singular
from finloom.graph.facts import Floats, Ints, coded
from finloom.schema.names import name_key

SHAPE_WEIGHT, MOST_NAMED = 0.2, 5
# These are described rather than named, so that "desktop computers" has something in common with "computer".
DESCRIBED = ("product", "sector")


class Bags:
    """Each node's words, weighted by TF-IDF. Words, unlike numbers, mean the same in another network."""

    def __init__(self, nodes: Ints, words: pa.Array, size: int) -> None:
        self.words, self.codes = coded(pa.chunked_array([words]))
        self._counts = csr_array((np.ones(len(nodes)), (nodes, self.codes)), (size, len(self.words))).log1p()
        # The last is for a word that no node has.
        holders = np.bincount(self._counts.indices, minlength=len(self.words) + 1)
        self._rarity = np.log1p(len(np.unique(nodes)) / holders.clip(1))
        self._lengths = np.sqrt(self._counts**2 @ self._rarity[:-1] ** 2)

    def weights(self, home: "Bags", node: Ints) -> Floats:
        """The node of `home` as a unit vector over these words."""
        row = home._counts[node]
        places = pc.index_in(home.words.take(row.indices), self.words).fill_null(len(self.words)).to_numpy()
        weights = row.data * self._rarity[places]
        return np.bincount(places, weights / np.linalg.norm(weights), len(self._rarity))[:-1].astype(float)

    def cosines(self, weights: Floats) -> Floats:
        return np.asarray(self._counts @ (weights * self._rarity[:-1]) / self._lengths.clip(1e-9))


class Profiles:
    """From every edge given both ways, with the words for its role."""

    def __init__(self, near: Ints, roles: pa.Array, far: Ints, entities: Entities) -> None:
        self._near, self._far, self._entities = near, far, entities
        neighbours, place = np.unique(far, return_inverse=True)
        columns = (column.take(neighbours).to_pylist() for column in (entities.names, entities.types))
        tokens = [
            (singular(name_key(name, kind)).split() if kind in DESCRIBED else []) or [name_key(name)]
            for name, kind in zip(*columns, strict=True)
        ]
        listed = pa.array(tokens, pa.list_(pa.string())).take(place)
        self._edge = pc.list_parent_indices(listed).to_numpy()
        join = pc.binary_join_element_wise
        self._shared = Bags(near[self._edge], join(roles.take(self._edge), listed.flatten(), " "), len(entities))
        self._shape = Bags(near, join(roles, entities.types.fill_null("").take(far), " "), len(entities))

    def most_like(self, home: "Profiles", asked: Ints, count: int) -> tuple[Ints, dict[str, Floats], Ints, list[str]]:
        """The nodes most like `asked` of `home`, their scores, the most telling edge of each, and what they share."""
        weights = self._shared.weights(home._shared, asked)
        shared, shape = self._shared.cosines(weights), self._shape.cosines(self._shape.weights(home._shape, asked))
        score = (1 - SHAPE_WEIGHT) * shared + SHAPE_WEIGHT * shape
        if home is self:
            score[asked] = 0
        kind = home._entities.types[asked[0]].as_py() if len(asked) else None
        nodes = np.flatnonzero((score > 0) & self._entities.may_be(kind))
        nodes = nodes[np.argsort(-score[nodes].round(12), kind="stable")[:count]]
        entries = np.flatnonzero(np.isin(self._near[self._edge], nodes))
        telling: dict[int, list[tuple[int, float]]] = {node: [] for node in nodes.tolist()}
        for entry in entries[np.argsort(-weights[self._shared.codes[entries]], kind="stable")]:
            telling[self._near[self._edge[entry]]].append((self._edge[entry], weights[self._shared.codes[entry]]))
        names = [
            dict.fromkeys(self._entities.names[self._far[edge]].as_py() for edge, weight in edges if weight > 0)
            for edges in telling.values()
        ]
        scores = {"score": score[nodes].round(4), "shared": shared[nodes].round(4), "shape": shape[nodes].round(4)}
        best = np.array([edges[0][0] for edges in telling.values()], int)
        return nodes, scores, best, ["; ".join(list(shared)[:MOST_NAMED]) for shared in names]
