"""Rerun a model with the future removed and scrambled. No forecast up to the cut may change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from finloom.forecast.fits import Fits
from finloom.forecast.plan import Plan
from finloom.forecast.protocols import Dataset
from finloom.forecast.walkforward import WalkForward
from finloom.schema.errors import InputError, NotEnoughData
from finloom.store.futures import FUTURES, other_future
from finloom.store.view import View

TOLERANCE = 1e-6  # as a share of an output's spread over the cases
Plans = Callable[[], Sequence[Plan]]
Forecasts = dict[str, pd.DataFrame]


@dataclass(frozen=True, repr=False, eq=False)
class Audit:
    table: pd.DataFrame
    """For each `model`, `cut` and `future`: the `cases` compared, how many `changed`, and the `first` that did."""

    @property
    def passed(self) -> bool:
        return not self.table["changed"].any()

    def summary(self) -> str:
        lines = []
        for model, rows in self.table.groupby("model", sort=False):
            if rows["changed"].any():
                row = rows[rows["changed"] > 0].iloc[0]
                lines.append(
                    f"{model} FAILED: with all after {row['cut']:%Y-%m-%d %H:%M} UTC {row['future']}, "
                    f"{row['changed']:,} of {row['cases']:,} forecasts changed. The first is {row['first']}."
                )
            else:
                cuts = " or ".join(f"{cut:%Y-%m-%d %H:%M}" for cut in rows["cut"].unique())
                lines.append(
                    f"{model} passed: none of {rows.groupby('cut')['cases'].max().sum():,} forecasts changed with all "
                    f"after {cuts} UTC removed or scrambled."
                )
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.summary()


def _default_cuts(view: View, plan: Plan, dataset: Dataset) -> list[datetime]:
    """The first origins of an early and a late fold.

    Only at a fold's first origin does a label that reaches into the fold show, and only at an origin itself a feature
    that looks one step ahead.
    """
    starts = WalkForward(view, plan, dataset, Fits()).ready_starts()
    if not (starts := [start for start in starts if start < dataset.cases.keys["origin"].max()]):
        raise NotEnoughData(
            "An audit needs a fold that a model can be fitted for, and later cases. Ingest more history."
        )
    return sorted({starts[len(starts) // 3], starts[-1 - len(starts) // 5]})


def _checked_cuts(dataset: Dataset, cuts: Sequence[datetime]) -> Sequence[datetime]:
    """With no future to change, any model would pass."""
    origins = dataset.cases.keys["origin"]
    if max(cuts) >= origins.max():
        raise NotEnoughData(
            f"No case comes after {max(cuts):%Y-%m-%d %H:%M} UTC, so an audit there would prove nothing. "
            f"Choose an --as-of before {origins.max():%Y-%m-%d}."
        )
    return cuts


def _forecasts(view: View, plans: Sequence[Plan], cut: datetime, built: Dataset | None = None) -> Forecasts:
    """Each plan's outputs by their keys. Whole folds are predicted, as they are in an evaluation."""
    dataset, rows = plans[0].task.audited(view, plans[0].all_inputs, cut, built)
    if not rows.any():
        raise NotEnoughData(f"No case has an origin by {cut:%Y-%m-%d %H:%M} UTC. Choose a later --as-of.")
    keys, whole = dataset.cases.keys[rows], np.isin(dataset.fold, dataset.fold[rows])
    index = pd.MultiIndex.from_frame(keys.assign(copy=keys.groupby(list(keys), dropna=False).cumcount()))
    fits = Fits()
    found: Forecasts = {}
    for plan in plans:
        outputs, _ = WalkForward(view, plan, dataset, fits).outputs(plan.models, plan.inputs, whole)
        # Two settings of one estimator have one name.
        name = plan.name if plan.name not in found else f"{plan.name} ({len(found) + 1})"
        found[name] = outputs.loc[keys.index].set_axis(index)
    return found


def _real_forecasts(view: View, plans: Plans, cuts: Sequence[datetime]) -> list[tuple[datetime, Forecasts]]:
    """Those at each cut. One dataset serves them all, and is let go before the altered ones are built."""
    plan = plans()[0]
    dataset = plan.task.dataset(view, plan.all_inputs)
    cuts = _checked_cuts(dataset, cuts) if cuts else _default_cuts(view, plan, dataset)
    return [(cut, _forecasts(view, plans(), cut, dataset)) for cut in cuts]


def _compare(real: pd.DataFrame, other: pd.DataFrame, same_cases: bool) -> tuple[int, int, str | None]:
    """The number of cases, the number that changed, and the first of those in words."""
    one, two = real.align(other, "outer" if same_cases else "inner", axis=0)
    one, two = one.align(two, "outer", axis=1)
    differs = one.ne(two) & (one.notna() | two.notna())
    for name in one.select_dtypes("number"):
        spread = one[name].std()
        differs[name] &= ~((one[name] - two[name]).abs() <= TOLERANCE * (spread if spread > 0 else 1e-3))
    changed = differs.any(axis=1).to_numpy()
    if not changed.any():
        return len(one), 0, None
    row = np.flatnonzero(changed)[one.index.get_level_values("origin")[changed].argmin()]
    name = differs.iloc[row].idxmax()
    case = ", ".join(f"{key} {value}" for key, value in zip(one.index.names[:-1], one.index[row], strict=False))
    was, became = ("absent" if pd.isna(value) else value for value in (one[name].iloc[row], two[name].iloc[row]))
    return len(one), int(changed.sum()), f"{case}: its {name} was {was} and became {became}"


def audit(view: View, plans: Plans, cuts: Sequence[datetime]) -> Audit:
    """`plans` makes the models anew for each run, so that one that reads the store itself reads the altered copy."""
    rows, same_cases = [], plans()[0].task.cases_known_at_origin
    for cut, real in _real_forecasts(view, plans, cuts):
        again: Forecasts | None = None
        for future in FUTURES:
            with other_future(view, cut, future):
                try:
                    altered = _forecasts(view, plans(), cut)
                except NotEnoughData:
                    altered = {name: outputs[:0] for name, outputs in real.items()}
                except InputError as error:
                    raise InputError(
                        f"The audit FAILED: the model ran on the real store, but not with all after "
                        f"{cut:%Y-%m-%d %H:%M} UTC {future}, so it reads later rows. {error}"
                    ) from error
            for name, outputs in altered.items():
                cases, changed, first = _compare(real[name], outputs, same_cases)
                if changed and _compare(real[name], (again := again or _forecasts(view, plans(), cut))[name], True)[1]:
                    first = f"{first}. Two runs on the real store differ too, so fix the model's seed and audit again"
                rows.append((name, cut, future, cases, changed, first))
    table = pd.DataFrame(rows, columns=["model", "cut", "future", "cases", "changed", "first"])
    if not table["cases"].any():
        raise NotEnoughData("No case was left to compare once the future had changed. Choose another --as-of.")
    return Audit(table)
