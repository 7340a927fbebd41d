"""Texts as TF-IDF rows of runs of words or of characters, which are hashed all at once."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.forecast.stance.phrases import tokens

BITS = 32  # of a run's hash
LONGEST = 20_000  # characters of a text that count
MIXER = np.uint64(0x9E3779B97F4A7C15)
LINK = re.compile(r"https?://\S+")
Units = NDArray[np.uint32]


@lru_cache(maxsize=200_000)
def _words(text: str) -> Units:
    plain = LINK.sub(" http ", html.unescape(text[:LONGEST]))
    return np.array([crc32(word.encode()) for word in ("<s>", *tokens(plain), "</s>")], np.uint32)


@lru_cache(maxsize=200_000)
def _characters(text: str) -> Units:
    plain = " ".join(LINK.sub(" http ", html.unescape(text[:LONGEST])).lower().replace("’", "'").split())
    return np.frombuffer(f" {plain} ".encode("utf-32-le"), np.uint32)


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values = (values + np.uint64(1)) * MIXER
    return values ^ (values >> np.uint64(29))


def _short(hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
    return ((hashes * MIXER) >> np.uint64(64 - BITS)).astype(np.int64)


@dataclass
class Ngrams:
    """Runs of 1 to `longest` units, `words` or `characters`. One counts if `least` training texts have it.

    With a `window`, so does each two units at most that far apart, in either order.
    """

    unit: str = "words"
    longest: int = 2
    least: int = 1
    window: int = 0

    def _runs(self, texts: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
        """Each distinct pair of a text and a run's hash, with its count."""
        units = [(_words if self.unit == "words" else _characters)(text) for text in texts]
        row = np.repeat(np.arange(len(units)), [len(each) for each in units])
        flat = np.concatenate(units).astype(np.uint64)
        hashes, pairs = np.zeros(len(flat), np.uint64), []

        def add(hashes: NDArray[np.uint64], gap: int) -> None:
            pairs.append((row[gap:] << BITS | _short(hashes))[row[gap:] == row[: len(hashes)]])

        for gap in range(min(self.longest, len(flat))):
            hashes = _mixed(hashes[: len(flat) - gap] + flat[gap:])
            add(hashes, gap)
        for gap in range(1, min(self.window + 1, len(flat))):
            add(_mixed(flat[gap:]) * _mixed(flat[:-gap]), gap)
        distinct, counts = np.unique(np.concatenate(pairs), return_counts=True)
        return distinct >> BITS, distinct & (2**BITS - 1), counts

    def fit_rows(self, texts: Sequence[str]) -> Any:
        runs = self._runs(texts)
        hashes, uses = np.unique(runs[1], return_counts=True)
        self.hashes = hashes[uses >= self.least]
        self.rarity = (1 + np.log((1 + len(texts)) / (1 + uses[uses >= self.least]))).astype(np.float32)
        return self._matrix(*runs, len(texts))

    def rows(self, texts: Sequence[str]) -> Any:
        return self._matrix(*self._runs(texts), len(texts))

    def weights_of(self, words: Sequence[str], weights: Any) -> Any:
        """What one use of each word adds to a score with these weights, but for the length of its text."""
        hashes = _short(_mixed(np.array([crc32(word.encode()) for word in words], np.uint64)))
        column = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        return (self.hashes[column] == hashes) * self.rarity[column] * weights[column]

    def restore(self, hashes: Any, rarity: Any) -> Self:
        self.hashes, self.rarity = hashes, rarity
        return self

    def _matrix(self, row: Any, hashes: Any, counts: Any, texts: int) -> Any:
        from scipy.sparse import csr_array

        column = pd.Index(self.hashes).get_indexer(hashes).astype(np.int32)
        row, counts, column = row[column >= 0], counts[column >= 0], column[column >= 0]
        values = (1 + np.log(counts, dtype=np.float32)) * self.rarity[column]
        values /= np.sqrt(np.bincount(row, values**2, texts)).astype(np.float32)[row]
        bounds = np.searchsorted(row, np.arange(texts + 1)).astype(np.int32)
        return csr_array((values, column, bounds), shape=(texts, len(self.hashes)))
