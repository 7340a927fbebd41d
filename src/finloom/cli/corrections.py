"""`finloom link`, `merge`, `reject` and `forget`."""

from typing import Annotated

from typer import Argument, Option

import finloom
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format
from finloom.cli.output import note, print_rows
from finloom.schema.errors import UsageError
from finloom.schema.inputs import describe_counts

Undo = Annotated[bool, Option("--undo", help="Take the correction back.")]


def link(
    name: Annotated[str, Argument(help="An organization's name, as texts write it.")],
    ticker: Annotated[str | None, Argument(help="The ticker that it means.")] = None,
    none: Annotated[bool, Option("--none", help="The name means no listed company.")] = False,
    undo: Undo = False,
    store: options.StorePath = DEFAULT_STORE,
) -> None:
    """Correct which company a name means. The correction outlives re-ingestion and re-reading."""
    if [ticker is not None, none, undo].count(True) != 1:
        raise UsageError("Give one of a ticker, --none and --undo.")
    finloom.open(store, create=False).link(name, ticker, undo=undo)
    note(f"{name} is linked as before." if undo else f"{name} now means {ticker or 'no ticker'}.")


def merge(
    entity: Annotated[str, Argument(help="The name or id of an entity that has no ticker.")],
    into: Annotated[str | None, Argument(help="The ticker, name or id of the entity that it really is.")] = None,
    undo: Undo = False,
    store: options.StorePath = DEFAULT_STORE,
) -> None:
    """Make two entities one, at every date. The merge outlives re-ingestion and re-reading."""
    ids = finloom.open(store, create=False).merge(entity, into, undo=undo)
    note(f"{ids['entity']} is {'no longer' if undo else 'now'} part of {ids['into']}.")


def reject(
    fact_ids: Annotated[list[str], Argument(metavar="FACT_ID...", help="From `finloom facts`.")],
    undo: Undo = False,
    store: options.StorePath = DEFAULT_STORE,
) -> None:
    """Keep wrong facts out of every view. A rejection outlives re-ingestion and re-reading."""
    opened = finloom.open(store, create=False)
    for fact_id in fact_ids:
        opened.reject(fact_id, undo=undo)
        note(f"{fact_id} is {'restored' if undo else 'rejected'}.")


def forget(
    sources: Annotated[list[str], Argument(metavar="SOURCE...", help="A file, folder or archive, or a source's name.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Count what would go, and remove nothing.")] = False,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Remove a source and all that came from it. What another file also gave stays."""
    opened = finloom.open(store, create=False)
    rows = []
    for source in sources:
        counts = opened.forget(source, dry_run=dry_run)
        rows.append({"source": source, "removed": counts})
        if form is Format.TABLE:
            removed = describe_counts(counts) or "nothing, as other files gave the same rows"
            print(f"{source}: {'would remove' if dry_run else 'removed'} {removed}.")
    if form is not Format.TABLE:
        print_rows(rows, ["source", "removed"], form)
