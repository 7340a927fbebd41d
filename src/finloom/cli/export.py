"""`finloom export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from finloom.cli import network, options
from finloom.cli.options import DEFAULT_STORE
from finloom.cli.queries import open_view


def export(
    path: Annotated[Path, Argument(help="A file ending in .parquet, .csv, .graphml or .ttl, or a folder.")],
    form: Annotated[str | None, Option("--format", help="parquet, csv, graphml, neo4j or rdf.")] = None,
    facts: Annotated[
        bool, Option("--facts", help="Write every fact as it was stated, not the edges that hold.")
    ] = False,
    concepts: Annotated[bool, Option("--concepts", help="Also write edges to concepts, such as revenue.")] = False,
    planned: network.Planned = False,
    relations: network.Relations = None,
    since: network.Since = None,
    as_of: options.AsOf = None,
    store: options.StorePath = DEFAULT_STORE,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that exist. Never a store.")] = False,
) -> None:
    """Write the network as Parquet, CSV, GraphML, Neo4j import files or RDF, and print the names of the files."""
    chosen = {
        "planned": planned,
        "through": ["concept"] * concepts,
        "relations": network.listed(relations),
        "since": since,
    }
    print(*open_view(store, as_of).export(path, form, facts=facts, overwrite=overwrite, **chosen), sep="\n")
