"""Intervals on the mean of a series whose neighbours are alike."""

import numpy as np
from numpy.typing import NDArray

DRAWS = 2000
LEAST_BLOCKS = 4


def block_interval(values: NDArray[np.float64], block: int) -> tuple[float, float]:
    """The 95% interval from a circular block bootstrap, or NaNs for a series of under four blocks.

    With few blocks the bootstrap's spread is too small, so it is widened by Student's t for that many.
    """
    from scipy.stats import t

    blocks = len(values) // block
    if blocks < LEAST_BLOCKS:
        return np.nan, np.nan
    block_means = np.convolve(np.concatenate([values, values[: block - 1]]), np.ones(block) / block, "valid")
    draws = np.random.default_rng(0).choice(block_means, (DRAWS, blocks)).mean(axis=1)
    margin = t.ppf(0.975, blocks - 1) * draws.std() * np.sqrt(blocks / (blocks - 1))
    return float(values.mean() - margin), float(values.mean() + margin)
