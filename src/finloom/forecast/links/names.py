"""Objects that names suggest. "Jerome H. Powell" may be new to the graph, but his links will be Jerome Powell's."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from finloom.forecast.links.counts import shares, with_values
from finloom.forecast.links.history import Questions
from finloom.forecast.links.paths import Paths, Suggestion, nearest, unit_rows

COLUMNS = 2**20  # words are hashed, so there is no vocabulary to be learned from later names
STEM = 5


@lru_cache(maxsize=2**18)
def _stems(name: str) -> tuple[int, ...]:
    words = re.findall(r"[^\W_]+", name.casefold().replace(".", ""))
    return tuple(sorted({crc32(word[:STEM].encode()) % COLUMNS for word in words}))


def _words(names: Iterable[str]) -> csr_array:
    stems = [_stems(name) for name in names]
    columns, starts = np.fromiter(chain.from_iterable(stems), np.int64), np.cumsum([0, *map(len, stems)])
    return csr_array((np.ones(len(columns), np.float32), columns, starts), (len(stems), COLUMNS))


class Names:
    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        words = _words(paths.counts.history.entities["name"].tolist())
        self._uses = np.bincount(words.indices, minlength=COLUMNS)
        self._known = self._weighted(words)
        self._columns = self._known.T.tocsr()

    def _weighted(self, words: csr_array) -> csr_array:
        return unit_rows(with_values(words, np.log1p(self.paths.counts.size / (self._uses[words.indices] + 1))))

    def alike(self, asked: Questions) -> csr_array:
        return nearest(self._weighted(_words(asked.names)) @ self._columns, asked.subject)

    def suggestions(self, asked: Questions) -> Iterator[Suggestion]:
        alike = self.alike(asked)
        yield "shared_words", alike
        # The more is known of a namesake, the more it has to tell.
        known = np.log1p(np.diff(self.paths.neighbours.indptr))
        namesakes = shares(with_values(alike, alike.data**2 * known[alike.indices]), 0.1)
        yield "namesakes_answers", self.paths.their_answers(namesakes, asked)
        yield "namesakes_neighbours", namesakes @ self.paths.walk
