"""The names, types and tickers that facts give their ends, counted for each entity."""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from finloom.graph.facts import Facts, Ints, both_ends, coded, firsts


class Wording:
    """Each distinct pair of a `node` and a word, with its `uses`. Of a node's words, headlines' capitals come last."""

    def __init__(self, nodes: Ints, words: pa.ChunkedArray) -> None:
        self._words, codes = coded(words)
        self._changed: dict[Callable[[pa.Array], pa.Array], pa.Array] = {}
        size, is_given = len(self._words), np.asarray(words.is_valid())
        shouts = np.asarray(pc.utf8_is_upper(self._words))[codes]
        keys = ((2 * nodes + shouts) * size + codes)[is_given]
        places, pairs = pd.factorize(keys, sort=True)
        self.uses = np.bincount(places)
        self.node, self._shouts, self._word = pairs // size // 2, pairs // size % 2, pairs % size
        self._pair_of = np.full(len(nodes), len(pairs), np.int32)
        self._pair_of[is_given] = places

    def take(self, ends: Ints, nodes: Ints) -> Self:
        """Of only these ends of facts, whose `nodes` are numbered anew."""
        part, uses = copy(self), np.bincount(self._pair_of[ends], minlength=len(self.node) + 1)[:-1]
        used = np.flatnonzero(uses)
        part.uses, part._shouts, part._word = uses[used], self._shouts[used], self._word[used]
        part.node = nodes[self.node[used]]
        return part

    def words(self, change: Callable[[pa.Array], pa.Array] | None = None) -> pa.Array:
        """That of each pair. What `change` makes of the words is kept, also for any part that is taken."""
        if change and change not in self._changed:
            self._changed[change] = change(self._words)
        return (self._changed[change] if change else self._words).take(self._word)

    def commonest(self, count: int) -> pa.Array:
        """The word of each of `count` nodes, or null. Of equals, it is the first in the alphabet."""
        score, best = self.uses - self._shouts * 2**40, np.full(count, -(2**40))
        np.maximum.at(best, self.node, score)
        leaders = np.flatnonzero(score == best[self.node])
        leaders, places = leaders[firsts(self.node[leaders])], np.full(count, -1)
        places[self.node[leaders]] = self._word[leaders]
        return self._words.take(pa.array(places, mask=places < 0))


class Wordings(NamedTuple):
    names: Wording
    types: Wording
    tickers: Wording

    @classmethod
    def of(cls, facts: Facts) -> Self:
        nodes, table = np.r_[facts.subject, facts.object], facts.table
        return cls(*(Wording(nodes, both_ends(table, suffix)) for suffix in ("", "_type", "_ticker")))
