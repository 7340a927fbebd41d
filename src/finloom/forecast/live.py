"""Forecast now, with the model that an evaluation would use at this origin."""

from collections.abc import Sequence

import pandas as pd

from finloom.forecast.fits import Fits
from finloom.forecast.plan import Plan
from finloom.forecast.walkforward import WalkForward
from finloom.schema.errors import NotEnoughData
from finloom.store.view import View


def forecast(view: View, plan: Plan, about: Sequence[str], reasons: bool) -> pd.DataFrame:
    """The frame's `attrs` has the `model` that was used, whether a `saved` fit was, `notes` and what was `unread`.

    A task may add `details`, the columns that are too wide for a printed table, and `exact`, those not to round.
    """
    dataset, rows = plan.task.live(view, plan.inputs, about)
    if not rows.any():
        raise NotEnoughData(f"The store holds no case of {plan.task.name} to forecast by then.")
    fits = Fits(view, reuse_saved=True)
    walk = WalkForward(view, plan, dataset, fits)
    if stand_in := plan.task.stand_in(plan.name, dataset):
        name, model, *notes = stand_in
        cases = dataset.cases.rows(rows)
        outputs = walk.predict(name, model, cases)
    else:
        outputs, chosen = walk.outputs(plan.models, plan.inputs, rows)
        (name, model), notes = chosen[-1], []
        cases = walk.seen(plan.inputs, int(dataset.fold[rows].max())).rows(rows)
    frame = plan.task.present(view, model, cases, outputs, about, reasons).reset_index(drop=True)
    notes = [*notes, *dataset.notes, *frame.attrs.get("notes", ())]
    frame.attrs |= {"model": name, "saved": fits.reused, "notes": notes, "unread": list(dataset.unread)}
    return frame
