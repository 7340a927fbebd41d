"""`finloom volatility`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

import finloom
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format
from finloom.cli.output import check_writable, note, print_frame
from finloom.cli.queries import open_view
from finloom.cli.task_options import Report


class Table(StrEnum):
    FORECAST = "forecast"
    ERRORS = "errors"
    POSTERIOR = "posterior"
    ROLLING = "rolling"


def volatility(
    ticker: Annotated[str, Argument(help="The stock.")],
    table: Annotated[Table | None, Option(help="Print only this. Formats other than table print the forecast.")] = None,
    days: Annotated[int, Option(help="Earlier days to forecast from and score.")] = 100,
    window: Annotated[int, Option(help="Trading days that each forecast is fitted on.")] = 250,
    chains: Annotated[int, Option(help="Chains of the Gibbs sampler.")] = 4,
    draws: Annotated[int, Option(help="Draws of each chain.")] = 2000,
    seed: int = 0,
    as_of: options.AsOf = None,
    report: Report = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Forecast a stock's volatility with intervals, by a Bayesian VAR."""
    check_writable(report, "a report")
    view = open_view(store, as_of)
    result = finloom.volatility(view, ticker, days=days, window=window, chains=chains, draws=draws, seed=seed)
    if report:
        result.to_html(report)
    if form is Format.TABLE and table is None:
        print(result.summary())
    else:
        print_frame(getattr(result, table or Table.FORECAST), form)
        note("\n".join(result.findings))
