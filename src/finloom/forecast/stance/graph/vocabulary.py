"""The words of the training reports, and any report's TF-IDF over them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    idf: NDArray[np.float64]

    @classmethod
    def of(cls, texts: Sequence[Sequence[str]], most: int | None = None, least_texts: int = 2) -> Self:
        """The `most` words that are in most texts, and in `least_texts` at least."""
        counts = Counter(chain.from_iterable(map(dict.fromkeys, texts)))
        kept = {word: count for word, count in counts.most_common(most) if count >= least_texts}
        return cls(list(kept), np.log((1 + len(texts)) / (1 + np.array(list(kept.values()), float))) + 1)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    def ids(self, texts: Sequence[Sequence[str]]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The ids of the known words end to end, and where each text starts and the last one ends."""
        ids = np.fromiter(map(self._ids.get, chain.from_iterable(texts), repeat(-1)), np.int32)
        known = np.flatnonzero(ids >= 0)
        return ids[known], np.searchsorted(known, np.cumsum([0, *map(len, texts)]))

    def tfidf(self, ids: NDArray[np.int32], bounds: NDArray[np.int64]) -> csr_array:
        """(1 + log count) times idf, in rows of unit length."""
        matrix = csr_array((np.ones(len(ids)), ids, bounds), (len(bounds) - 1, len(self.words)), copy=True)
        matrix.sum_duplicates()
        matrix.data = (1 + np.log(matrix.data)) * self.idf[matrix.indices]
        matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
        return matrix
