"""The `finloom` command. Exit status 0 is success, 1 bad input and 2 bad usage."""

import atexit
import gc
import io
import logging
import sys
from typing import Annotated

import typer

from finloom.cli import corrections, demo, forecasts, network, queries, reading
from finloom.cli.audit import audit
from finloom.cli.brief import brief
from finloom.cli.call import call
from finloom.cli.export import export
from finloom.cli.output import note
from finloom.cli.pull import pull
from finloom.cli.serve import serve
from finloom.cli.study import study
from finloom.cli.volatility import volatility
from finloom.schema.errors import FinloomError, UsageError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    *(demo.demo, reading.ingest, pull, reading.extract, reading.reread),
    *(queries.facts, queries.documents, queries.info, queries.sql, queries.unmapped, queries.categorise),
    *(corrections.link, corrections.merge, corrections.reject, corrections.forget),
    *(forecasts.evaluate, forecasts.forecast, forecasts.consensus, audit, study, volatility),
):
    app.command()(command)
app.command()(call)
app.command()(brief)
app.command()(export)
app.command()(serve)
app.add_typer(network.app, name="network")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"finloom {version('finloom')}")
        raise typer.Exit


@app.callback()
def finloom(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Read financial text into a point-in-time knowledge graph, and forecast from it without look-ahead."""


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def main() -> None:
    # Looking for cycles among the libraries' objects, as they load and at exit, takes a sixth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.getLogger("finloom").addHandler(_Notes())
    try:
        app(prog_name="finloom")
    except (FinloomError, OSError) as error:
        note(f"finloom: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
