"""Keep a value at risk breached one time in twenty: adaptive conformal inference (Gibbs and Candès, 2021).

A fit is months old, and losses on releases run hot or cold for quarters on end, in all stocks at once.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases, Mask
from finloom.forecast.risk.outcomes import TAIL, Floats, Numbers

MAY_REACT = 0.15  # the chance from which a day is tracked with those that react to a release
STEPS = {True: 0.04, False: 0.004}  # on such days, and on quiet ones
RUN_UP = pd.Timedelta(days=365)  # before a fit's last case, for a model that is slow to forecast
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


def _may_react(cases: Cases) -> Mask:
    chance = cases.features.get("release_1", np.zeros(len(cases)))
    return np.asarray(chance >= MAY_REACT)


def tracking(
    fitted: Callable[[Cases], pd.DataFrame], cases: Cases, last_learned: pd.Timestamp | None = None
) -> pd.DataFrame:
    """The `fitted` answer, with its losses scaled by how it would have done up to each origin.

    That record is of all earlier cases, or else starts a year before `last_learned`.
    """
    answer, reacts = fitted(cases), _may_react(cases)
    if not (history := cases.context):
        return answer
    earlier = history.earlier()
    is_recent = last_learned is None or np.asarray(earlier.keys["origin"] >= last_learned - RUN_UP)
    for sort in np.unique(reacts):
        if len(own := earlier.rows((_may_react(earlier) == sort) & is_recent)):
            lost = -own.outcome["return"].to_numpy() / fitted(own)["var_95"].to_numpy()
            factors = tracked(history.place(own)[0], lost, STEPS[sort], history.place(cases)[0][reacts == sort])
            answer.loc[reacts == sort, ["var_95", "es_95"]] *= factors[:, None]
    return answer
