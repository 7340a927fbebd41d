"""`finloom facts`, `documents`, `unmapped`, `categorise`, `info` and `sql`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import finloom
from finloom.api.plain import as_json
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format
from finloom.cli.output import note, print_frame, print_rows

CLAIM_COLUMNS = ["first_seen", "subject", "relation", "object", "status", "sources", "evidence", "fact_id"]
SNIPPET = 200
TYPICAL = 8


def open_view(store: Path, as_of: str | datetime | None) -> "finloom.View":
    opened = finloom.open(store, create=False)
    return opened if as_of is None else opened.as_of(as_of)


def facts(
    entity: options.Entity = None,
    relation: Annotated[str | None, Option(help="Only this relation, such as acquires.")] = None,
    status: Annotated[str | None, Option(help="Only actual, planned, forecast, rumoured or denied.")] = None,
    basis: Annotated[str | None, Option(help="Only text, table or derived (worked out from figures).")] = None,
    since: options.Since = None,
    as_of: options.AsOf = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
    limit: options.Limit = 50,
) -> None:
    """Facts, each with its sentence, its source and when it became known. The table groups repeats."""
    view = open_view(store, as_of)
    if form is Format.TABLE:
        claims = view.claims(entity, relation=relation, stated=status, basis=basis, since=since, limit=limit)
        print_frame(claims[CLAIM_COLUMNS], form, limit)
    else:
        print_frame(view.facts(entity, relation=relation, status=status, basis=basis, since=since), form)


def documents(
    entity: options.Entity = None,
    search: Annotated[str | None, Option(metavar="WORDS", help="Only texts that hold all these words.")] = None,
    since: options.Since = None,
    as_of: options.AsOf = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
    limit: options.Limit = 50,
) -> None:
    """Documents that mention an entity or are tagged with its ticker. The table starts with the newest."""
    view, is_table = open_view(store, as_of), form is Format.TABLE
    found = view.documents(entity, search=search, since=since, newest_first=is_table, limit=limit if is_table else None)
    if is_table:
        found = found[["known_at", "source", "tickers"]].assign(text=found["text"].str.slice(0, SNIPPET))
    print_frame(found, form, limit)


def unmapped(
    as_of: options.AsOf = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
    limit: options.Limit = 30,
) -> None:
    """The most frequent predicates that fit no relation: candidates for an ontology file."""
    print_frame(open_view(store, as_of).unmapped(), form, limit)


def categorise(
    clusters: Annotated[int, Option(min=2, help="How many groups to form.")] = 2,
    objects: Annotated[
        str, Option(help="Pair organizations with this type: organization, product, place or person.")
    ] = "organization",
    names: Annotated[
        list[str] | None, Option("--name", metavar="N=NAME", help="Name a cluster, as in 0=rivals.")
    ] = None,
    as_of: options.AsOf = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Group the pairs of names that share a sentence, with no labels. The table shows each group's most typical."""
    named = options.pairs("--name", "N=NAME, as in 0=rivals", names)
    found = finloom.categorise(open_view(store, as_of), clusters=clusters, objects=objects, names=named)
    print_frame(found.groupby("cluster").head(TYPICAL) if form is Format.TABLE else found, form)


def info(
    sources: Annotated[bool, Option("--sources", help="List the files that were ingested instead.")] = False,
    as_of: options.AsOf = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
    limit: options.Limit = 200,
) -> None:
    """What the store holds by kind and year, the dates that had to be assumed, and what looks wrong."""
    if sources:
        print_frame(open_view(store, as_of).sources(), form, limit)
        return
    found = open_view(store, as_of).info()
    if form in (Format.JSON, Format.JSONL):
        print(as_json(found, indent=1 if form is Format.JSON else None))
        return
    known, never = found["known"], dict.fromkeys(["first", "last", "names"])
    rows = [{"kind": kind, "count": count, **known.get(kind, never)} for kind, count in found["counts"].items()]
    print_rows(rows, ["kind", "count", *never], form)
    if form is Format.TABLE:
        years = sorted({year for held in known.values() for year in held["by_year"]})
        if years:
            print()
            by_year = ({"year": y} | {kind: held["by_year"].get(y) for kind, held in known.items()} for y in years)
            print_rows(by_year, ["year", *known], form)
        share = found["linked_share"]
        linked = [f"{share:.0%} of mentions of organizations are linked to a ticker."] if share else []
        print("", f"Market: {found['market']}.", *linked, *found["assumptions"], sep="\n")
        for finding in found["findings"]:
            note(finding)


def sql(
    query: Annotated[str, Argument(help="One SELECT, in DuckDB's dialect. SHOW TABLES lists the tables.")],
    as_of: options.AsOf = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
    limit: options.Limit = 200,
) -> None:
    """Query the view with read-only SQL."""
    print_frame(open_view(store, as_of).sql(query), form, limit)
