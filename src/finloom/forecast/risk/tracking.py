"""Keep a value at risk breached one time in twenty: adaptive conformal inference (Gibbs and Candès, 2021).

A fit is months old, and losses on releases run hot or cold for quarters on end, in all stocks at once.
"""

import numpy as np

from finloom.forecast.risk.outcomes import TAIL, Floats, Numbers

BOUNDS = (-0.5, 0.7)
CROWDING = 0.3  # a day's many breaches have much the same cause, and count for less
LAG = 2  # trading days: an outcome takes one, and a call may tell of its release only that evening


def tracked(days: Numbers, losses: Floats, step: float, asked: Numbers) -> Floats:
    """The factor for a value at risk on each `asked` day, from earlier `losses` as multiples of theirs, oldest first.

    Each breach raises its logarithm by nineteen twentieths of a `step`, and each case that held lowers it by one.
    """
    seen, starts = np.unique(days, return_index=True)
    path = [0.0]
    for own in np.split(losses, starts[1:]):
        excess = np.count_nonzero(own > np.exp(path[-1])) - TAIL * len(own)
        path.append(min(max(path[-1] + step * excess / (1 + CROWDING * step * len(own)), BOUNDS[0]), BOUNDS[1]))
    return np.asarray(np.exp(path)[seen.searchsorted(asked - LAG, "right")])
