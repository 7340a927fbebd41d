"""Pointwise mutual information of words within a sliding window."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.sparse import csr_array, triu

Ints = NDArray[np.integer]
PLACES_A_PASS = 1 << 18


def positive_pmi(words: Ints, bounds: Ints, size: int, window: int = 20) -> csr_array:
    """log p(i, j) / (p(i) p(j)) where it is above 0, for i < j. Each p is the share of windows that hold those words.

    `words` has the ids, below `size`, of all texts end to end, and text `t` runs from `bounds[t]` to `bounds[t + 1]`.
    A text shorter than `window` is one window.

    No window is ever built. A place stands for its word in a run of windows, those that hold no earlier copy of it,
    so two places share as many windows as their runs overlap. That takes `window` steps a place, not its square.
    """
    lengths, places = np.diff(bounds), np.arange(len(words))
    starts = bounds[:-1]
    order = np.argsort(words, kind="stable")
    copy = np.full(len(words), -1)
    copy[order[1:]] = np.where(words[order[1:]] == words[order[:-1]], order[:-1], -1)
    first = np.maximum(np.maximum(places - window, copy) + 1, np.repeat(starts, lengths))
    end = np.minimum(places, np.repeat(starts + np.maximum(lengths - window, 0), lengths)) + 1

    together = _shared_windows(words, first.astype(np.int32), end.astype(np.int32), size, window)
    alone = np.bincount(words, np.maximum(end - first, 0), size)
    windows = np.maximum(lengths[lengths > 0] - window + 1, 1).sum()
    ratio = together.data * float(windows) / (np.repeat(alone, np.diff(together.indptr)) * alone[together.indices])
    together.data = np.log(np.maximum(ratio, 1, out=ratio), out=ratio).astype(np.float32)
    together.eliminate_zeros()
    return together


def _shared_windows(words: Ints, first: Ints, end: Ints, size: int, window: int) -> csr_array:
    """For i < j, the windows that hold both. Each place's run of windows is from `first` to before `end`."""
    later_words, later_first = (
        sliding_window_view(np.pad(values, (0, window), constant_values=fill)[1:], window - 1)
        for values, fill in ((words.astype(np.int32), 0), (first, len(words)))
    )
    total = csr_array((size, size), dtype=np.int32)
    for start in range(0, len(words), PLACES_A_PASS):
        at = slice(start, min(start + PLACES_A_PASS, len(words)))
        count = at.stop - at.start
        # A later place's run never ends sooner, and one in a later text starts after this one has ended.
        shared = np.maximum(end[at, None] - np.maximum(first[at, None], later_first[at]), 0)
        rows = np.arange(count + 1, dtype=np.int32)
        follow = csr_array((shared.ravel(), later_words[at].ravel(), rows * (window - 1)), (count, size))
        holds = csr_array((np.ones(count, np.int32), words[at].astype(np.int32), rows), (count, size))
        total += holds.T.tocsr() @ follow
    return triu(total + total.T, 1, "csr")
