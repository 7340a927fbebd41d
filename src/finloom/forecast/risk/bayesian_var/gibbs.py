"""Gibbs sampling of many small linear regressions at once, from their sums of squares."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
WARM_UP = 20  # draws; each is all but independent of the one before


@dataclass(frozen=True)
class Prior:
    """Independent normal coefficients, and an inverse gamma with `shape` and `scale` for the variance of the errors."""

    means: Floats
    spreads: Floats
    shape: float
    scale: float


@dataclass(frozen=True)
class Posterior:
    """`coefficients` is (windows, equations, terms, chains, draws), and `variances` the same without the terms."""

    coefficients: Floats
    variances: Floats


def _gammas(shapes: Floats, size: tuple[int, int], seed: int) -> Floats:
    """(draws, windows, equations, chains). Windows with the same shape get the same numbers."""
    drawn = np.empty((size[0], *shapes.shape, size[1]))
    for equation, column in enumerate(shapes.T):
        for shape in np.unique(column):
            numbers = np.random.default_rng([seed, 1, equation]).standard_gamma(shape, size)
            drawn[:, column == shape, equation] = numbers[:, None]
    return drawn


def sample(products: Floats, prior: Prior, chains: int, draws: int, seed: int = 0) -> Posterior:
    """`products` is (windows, equations, terms + 1, terms + 1): Z'Z, where Z's columns are 1, the regressors and y.

    Along the eigenvectors of X'X, in units of the prior, the coefficients are independent given the variance. So no
    draw solves a system. All windows use the same random numbers, and none depends on what is sampled beside it.
    """
    terms, steps = len(prior.means), WARM_UP + draws
    change = np.diag([*prior.spreads, 1.0])
    change[:terms, terms] = -prior.means
    scaled = change.T @ products @ change
    sizes, axes = np.linalg.eigh(scaled[..., :terms, :terms])
    pulls = (axes * scaled[..., :terms, terms:]).sum(-2)
    # A copy for each chain, as NumPy is far quicker where it need not broadcast.
    sizes, pulls = (np.moveaxis(array, -1, 0)[..., None].repeat(chains, -1) for array in (sizes.clip(0), pulls))
    halves, rest = sizes / 2, (prior.scale + scaled[..., terms, terms, None] / 2).repeat(chains, -1)

    generator = np.random.default_rng([seed, 0])
    normals = generator.standard_normal((steps, terms, 1, products.shape[1], chains))
    gammas = _gammas(prior.shape + products[..., 0, 0] / 2, (steps, chains), seed)
    turned, variances = np.empty((steps, terms, *gammas.shape[1:])), np.empty(gammas.shape)
    variance = np.exp(generator.normal(0, 2, chains))  # the chains start far apart, or R-hat would say nothing
    for step in range(steps):
        total = sizes + variance
        turned[step] = drawn = (pulls + np.sqrt(variance * total) * normals[step]) / total
        variances[step] = variance = (rest + np.add.reduce((halves * drawn - pulls) * drawn)) / gammas[step]

    kept = turned[WARM_UP:].transpose(2, 3, 1, 4, 0)
    coefficients = (prior.spreads[:, None] * axes) @ kept.reshape(*kept.shape[:3], -1) + prior.means[:, None]
    return Posterior(coefficients.reshape(kept.shape), np.moveaxis(variances[WARM_UP:], 0, -1))
