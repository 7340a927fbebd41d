"""`finloom evaluate` and `finloom forecast`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import finloom
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format, group_names
from finloom.cli.output import as_json, csv_saver, fitting_status, note, print_frame, rows_of


def evaluate(
    task: options.TaskName,
    test_from: Annotated[str, Option(metavar="D", help="The first origin to test.")],
    test_to: Annotated[str | None, Option(metavar="D", help="The last origin to test.")] = None,
    model: options.ModelName = "auto",
    horizon: options.Horizon = 5,
    without: options.Without = None,
    predictions: Annotated[Path | None, Option(metavar="OUT.csv", help="Save the score of every test case.")] = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Test a model walking forward, beside the baselines, and say whether the graph and the text added anything."""
    save = csv_saver(predictions)
    with fitting_status() as progress:
        result = finloom.evaluate(
            finloom.open(store, create=False),
            task,
            test_from=test_from,
            test_to=test_to,
            model=model,
            horizon=horizon,
            without=group_names(without),
            progress=progress,
        )
    save(rows_of(result.predictions), list(result.predictions.columns))
    if form is Format.TABLE:
        print(result.summary())
    elif form is Format.JSON:
        fields = {name: getattr(result, name) for name in ("task", "model", "verdict", "coverage", "notes")}
        print(as_json(fields | {"cases": len(result.predictions), "table": list(rows_of(result.table))}, indent=1))
    else:
        print_frame(result.table, form)
        note("\n".join([result.verdict, *result.notes]))


def forecast(
    task: options.TaskName,
    as_of: options.AsOf = None,
    model: options.ModelName = "auto",
    horizon: options.Horizon = 5,
    without: options.Without = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Forecast from the last close at or before --as-of, using only what was known at that close."""
    with fitting_status() as progress:
        scores = finloom.open(store, create=False).forecast(
            task, as_of=as_of, model=model, horizon=horizon, without=group_names(without), progress=progress
        )
    note(f"Model: {scores.attrs['model']}. Scores only order the stocks; `finloom evaluate` shows what they are worth.")
    print_frame(scores.round({"score": 4}) if form is Format.TABLE else scores, form)
