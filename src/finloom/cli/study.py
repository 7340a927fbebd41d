"""`finloom study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import finloom
from finloom.api.plain import rows_of
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format
from finloom.cli.output import check_writable, csv_saver, note, print_frame
from finloom.cli.queries import open_view
from finloom.cli.task_options import Report


def study(
    relation: Annotated[str, Argument(help="The kind of fact, such as upgrades, beats or acquires.")],
    concept: Annotated[str | None, Option(help="Only facts about this concept, such as revenue.")] = None,
    status: Annotated[str | None, Option(help="Default: all but rumoured and denied.")] = None,
    side: Annotated[
        str | None,
        Option(help="Follow the fact's subject or object. Default: the subject, but whoever is rated or sued."),
    ] = None,
    neighbours: Annotated[
        str | None, Option(help="Follow its suppliers, customers, competitors, partners or sector instead.")
    ] = None,
    before: Annotated[int, Option(help="Trading days before the event.")] = 5,
    after: Annotated[int, Option(help="Trading days after the event.")] = 20,
    since: options.Since = None,
    as_of: options.AsOf = None,
    events: Annotated[Path | None, Option(metavar="OUT.csv", help="Save each event with its returns.")] = None,
    report: Report = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Show abnormal returns around facts of one kind, for the company or its neighbours."""
    save = csv_saver(events)
    check_writable(report, "a report")
    result = finloom.study(
        open_view(store, as_of),
        relation,
        concept=concept,
        status=status,
        side=side,
        neighbours=neighbours,
        before=before,
        after=after,
        since=since,
    )
    save(rows_of(result.events), list(result.events.columns))
    if report:
        result.to_html(report)
    if form is Format.TABLE:
        print(result.summary())
    else:
        print_frame(result.table, form)
        note("\n".join([*result.findings, *result.notes]))
