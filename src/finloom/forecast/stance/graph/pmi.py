"""Pointwise mutual information of words within a sliding window."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Ints = NDArray[np.integer]
PLACES_A_PASS = 1 << 16


def positive_pmi(words: Ints, bounds: Ints, size: int, window: int = 20) -> csr_array:
    """log p(i, j) / (p(i) p(j)) where it is above 0, for i < j. Each p is the share of windows that hold those words.

    `words` has the ids, below `size`, of all texts end to end, and text `t` runs from `bounds[t]` to `bounds[t + 1]`.
    A text shorter than `window` is one window.

    No window is ever built. A place stands for its word in a run of windows, those that hold no earlier copy of it,
    so two places share as many windows as their runs overlap. That takes `window` steps a place, not its square.
    """
    starts, lengths, places = bounds[:-1], np.diff(bounds), np.arange(len(words))
    by_word, order = np.divmod(np.sort(words * np.int64(len(words)) + places), max(len(words), 1))
    copy = np.full(len(words), -1)
    copy[order[1:]] = np.where(by_word[1:] == by_word[:-1], order[:-1], -1)
    first = np.maximum(np.maximum(places - window, copy) + 1, np.repeat(starts, lengths))
    end = np.minimum(places, np.repeat(starts + np.maximum(lengths - window, 0), lengths)) + 1

    runs = np.array([words, first, end], np.int32).compress(first < end, axis=1)
    together = _shared_windows(runs, 0, runs.shape[1], size, window)
    alone = np.bincount(words, np.maximum(end - first, 0), size)
    windows = np.maximum(lengths[lengths > 0] - window + 1, 1).sum()
    ratio = together.data * float(windows) / (np.repeat(alone, np.diff(together.indptr)) * alone[together.indices])
    together.data = np.log(np.maximum(ratio, 1, out=ratio), out=ratio).astype(np.float32)
    together.eliminate_zeros()
    return together


def _shared_windows(runs: Ints, start: int, stop: int, size: int, window: int) -> csr_array:
    """For i < j, the windows that hold both, from the pairs whose earlier place is from `start` to before `stop`.

    The rows of `runs` are each place's word, its first window and the one after its last.
    """
    if stop - start > PLACES_A_PASS:
        half = (start + stop) // 2
        return _shared_windows(runs, start, half, size, window) + _shared_windows(runs, half, stop, size, window)
    # Two words and their count are packed into one number, since a plain sort is the fastest way to group them.
    word_bits, count_bits, keys = size.bit_length(), window.bit_length(), []
    for step in range(1, window):
        later, later_first, _ = runs[:, start + step : stop + step]
        word, first, end = runs[:, start : start + len(later)]
        # A later place's run never ends sooner, and one in a later text starts after this one has ended.
        shared = end - np.maximum(first, later_first)
        pairs = np.minimum(word, later).astype(np.int64) << word_bits | np.maximum(word, later)
        keys.append((pairs << count_bits | shared)[shared > 0])
    packed = np.concatenate(keys)
    packed.sort()
    pairs = packed >> count_bits
    last = np.flatnonzero(np.append(pairs[1:] != pairs[:-1], len(pairs) > 0))
    packed &= (1 << count_bits) - 1
    counts, pairs = np.diff(packed.cumsum(out=packed)[last], prepend=0), pairs[last]
    rows = np.searchsorted(pairs, np.arange(size + 1) << word_bits)
    columns = pairs & (1 << word_bits) - 1
    return csr_array((counts.astype(np.int32), columns.astype(np.int32), rows.astype(np.int32)), (size, size))
