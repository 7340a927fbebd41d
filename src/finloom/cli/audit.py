"""`finloom audit`."""

from typing import Annotated, Any

from typer import Exit, Option

import finloom
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format
from finloom.cli.output import fitting_status, note, print_frame
from finloom.cli.task_options import Features, ModelName, TaskName, Window, Without, with_task_options


@with_task_options
def audit(
    task: TaskName,
    model: ModelName = "auto",
    as_of: Annotated[
        list[str] | None, Option(metavar="T", help="Where the future starts. Default: an early and a late fold.")
    ] = None,
    features: Features = None,
    without: Without = None,
    window: Window = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
    **task_options: Any,
) -> None:
    """Rerun a model with the future removed and scrambled. If a forecast changes, name it and exit with 1."""
    with fitting_status() as progress:
        result = finloom.audit(
            finloom.open(store, create=False),
            task,
            model=model,
            as_of=as_of or (),
            features=features or (),
            without=without or (),
            window=window,
            progress=progress,
            **task_options,
        )
    if form is Format.TABLE:
        print(result.summary())
    else:
        print_frame(result.table, form)
        note(result.summary())
    raise Exit(0 if result.passed else 1)
