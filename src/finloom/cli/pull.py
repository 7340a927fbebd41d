"""`finloom pull`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import finloom
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format
from finloom.cli.output import note, print_summary, reading_bar


def pull(
    kind: Annotated[str, Argument(help="companies, filings, fundamentals, prices or feeds.")],
    names: Annotated[
        list[str] | None, Argument(help="Tickers, CIKs or feeds' addresses. Default: those pulled before.")
    ] = None,
    store: options.StorePath = DEFAULT_STORE,
    contact: Annotated[
        str | None, Option(help="Your name and e-mail address, which the SEC requires. Default: FINLOOM_CONTACT.")
    ] = None,
    since: Annotated[
        str | None, Option(metavar="DAY", help="The first day. Default: a year of filings, and all prices.")
    ] = None,
    forms: Annotated[
        list[str] | None, Option("--form", help="A form to fetch. Default: 8-K, 10-Q, 10-K, 6-K, 20-F and 40-F.")
    ] = None,
    folder: Annotated[Path | None, Option(help="Where to save downloads. Default: beside the store.")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="A server to ask instead of the SEC or Yahoo.")] = None,
    market: Annotated[str | None, Option(help="A new store's exchange. Default: XNYS.")] = None,
    workers: options.Workers = None,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Fetch what is new from SEC EDGAR, Yahoo or feeds, and ingest it."""
    with reading_bar() as progress:
        summary = finloom.open(store, market=market).pull(
            kind,
            *(name for listed in names or [] for name in ([listed] if kind == "feeds" else listed.split(","))),
            contact=contact,
            since=since,
            forms=[name for listed in forms or [] for name in listed.split(",")],
            folder=folder,
            base_url=base_url,
            workers=workers,
            progress=progress,
            on_fetch=note,
        )
    problems = [*summary.problems, *(summary.ingest.problems if summary.ingest else [])]
    row = {
        "folder": summary.folder,
        "fetched": summary.fetched,
        "added": summary.ingest.added if summary.ingest else {},
        "problems": [problem._asdict() for problem in problems],
    }
    print_summary(summary, row, form)
    raise Exit(1 if problems else 0)
