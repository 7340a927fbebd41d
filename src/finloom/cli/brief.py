"""`finloom brief`."""

from typing import Annotated

from typer import Argument, Option

from finloom.cli import options
from finloom.cli.call import page_width
from finloom.cli.options import DEFAULT_STORE, Format
from finloom.cli.output import check_writable, fitting_status, print_rows
from finloom.cli.queries import open_view
from finloom.cli.task_options import Report


def brief(
    tickers: Annotated[list[str], Argument(metavar="TICKER...", help="Tickers or names.")],
    as_of: options.AsOf = None,
    risk: Annotated[bool, Option(help="Forecast the risk.")] = True,
    event: Annotated[str | None, Option(metavar="DATE", help="The day of a release that the store lacks.")] = None,
    release_time: Annotated[str | None, Option(help="pre (before the open), post or unknown.")] = None,
    report: Report = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """One page a company: its last guidance, the facts since, peers' results, past earnings moves and the risk."""
    from finloom.report.brief import briefs_html
    from finloom.report.page import save_page

    check_writable(report, "a report")
    with fitting_status("Reading the store"):
        found = open_view(store, as_of).briefs(*tickers, risk=risk, event=event, release_time=release_time)
    if report:
        save_page(briefs_html(found), report)
    if form is Format.TABLE:
        print("\n\n\n".join(each.summary(page_width()) for each in found))
    else:
        rows = [each.to_dict() for each in found]
        print_rows(rows, list(rows[0]), form)
