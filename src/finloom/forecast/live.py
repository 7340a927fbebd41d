"""Forecast now, with the model that an evaluation would use at this origin."""

from collections.abc import Sequence

import pandas as pd

from finloom.forecast.fits import Fits
from finloom.forecast.plan import Plan
from finloom.forecast.walkforward import WalkForward
from finloom.schema.errors import NotEnoughData
from finloom.store.view import View


def forecast(view: View, plan: Plan, about: Sequence[str], reasons: bool) -> pd.DataFrame:
    """The frame's `attrs` has the `model` that was used, whether a `saved` fit was, and `notes`."""
    dataset, rows = plan.task.live(view, plan.inputs, about)
    if not rows.any():
        raise NotEnoughData(f"The store holds no case of {plan.task.name} to forecast by then.")
    fits = Fits(view, reuse_saved=True)
    walk = WalkForward(view, plan, dataset, fits)
    outputs, chosen = walk.outputs(plan.models, plan.inputs, rows)
    name, model = chosen[-1]
    cases = walk.seen(plan.inputs, int(dataset.fold[rows].max())).rows(rows)
    frame = plan.task.present(view, model, cases, outputs, about, reasons).reset_index(drop=True)
    frame.attrs = {"model": name, "saved": fits.reused, "notes": [*dataset.notes, *frame.attrs.get("notes", ())]}
    return frame
