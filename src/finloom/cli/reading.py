"""`finloom ingest`, `reread` and `extract`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, Any

from typer import Exit, Option

import finloom
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format, column_names
from finloom.cli.output import Row, as_json, csv_saver, note, print_rows, reading_bar
from finloom.schema.inputs import Problem, describe_problems
from finloom.sources.files import existing

FACT_COLUMNS = ["id", "subject", "relation", "object", "status", "confidence", "figures", "period", "evidence"]


def ingest(
    paths: options.Paths,
    store: options.StorePath = DEFAULT_STORE,
    kind: options.Kind = None,
    columns: options.Columns = None,
    tz: Annotated[str | None, Option(help="The zone of times that have none, as in America/New_York.")] = None,
    known_at: Annotated[str | None, Option(metavar="T", help="When rows with no date became public.")] = None,
    market: Annotated[str | None, Option(help="A new store's exchange. Default: XNYS.")] = None,
    date_format: options.DateFormat = None,
    encoding: options.Encoding = None,
    ontology: options.OntologyFile = None,
    entity_model: options.EntityModel = None,
    workers: options.Workers = None,
    unread: options.Unread = None,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Read files into the store. Running it again adds only what is new."""
    save_unread, names = csv_saver(unread), column_names(columns)
    paths = [existing(path) for path in paths]  # now, or a mistyped path would leave an empty store behind
    with reading_bar() as progress:
        summary = finloom.open(store, market=market).ingest(
            *paths,
            kind=kind,
            columns=names,
            tz=tz,
            known_at=known_at,
            date_format=date_format,
            encoding=encoding,
            ontology=ontology,
            entity_model=entity_model,
            workers=workers,
            progress=progress,
        )
    problems = [problem._asdict() for problem in summary.problems]
    save_unread(problems, Problem._fields)
    row = asdict(summary) | {"problems": problems}
    if form is Format.CSV:
        print_rows([row], list(row), form)
    else:
        print(summary if form is Format.TABLE else as_json(row))
    raise Exit(1 if problems else 0)


def reread(
    store: options.StorePath = DEFAULT_STORE,
    ontology: options.OntologyFile = None,
    entity_model: options.EntityModel = None,
    workers: options.Workers = None,
) -> None:
    """Read again the stored texts that another version of the reader, or another ontology, read."""
    with reading_bar() as progress:
        opened = finloom.open(store, create=False)
        count = opened.reread(ontology=ontology, entity_model=entity_model, workers=workers, progress=progress)
    print(f"Read {count:,} texts again.")


def _fact_rows(document: dict[str, Any], form: Format) -> Iterator[Row]:
    for fact in document["facts"]:
        names = {end: fact[end] and fact[end]["name"] for end in ("subject", "object")}
        row = fact | names | {"id": document["id"], "evidence": document["text"][fact["start"] : fact["end"]]}
        if form is Format.TABLE:
            row["figures"] = [f"{f['role']} {f['value']:,.10g} {f['unit'] or ''}".strip() for f in fact["figures"]]
            row["period"] = fact["period"] and "{from} to {to}".format(**fact["period"])
        yield row


def extract(
    paths: options.Paths,
    kind: options.Kind = None,
    columns: options.Columns = None,
    date_format: options.DateFormat = None,
    encoding: options.Encoding = None,
    ontology: options.OntologyFile = None,
    entity_model: options.EntityModel = None,
    workers: options.Workers = None,
    unread: options.Unread = None,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Print the facts in text, touching no store. JSON has one object a document; a table or CSV one row a fact."""
    save_unread, problems = csv_saver(unread), list[Problem]()
    with reading_bar() as progress:
        documents = finloom.extract(
            *paths,
            kind=kind,
            columns=column_names(columns),
            date_format=date_format,
            encoding=encoding,
            ontology=ontology,
            entity_model=entity_model,
            workers=workers,
            progress=progress,
            problems=problems,
        )
        is_flat = form in (Format.TABLE, Format.CSV)
        rows = (row for document in documents for row in _fact_rows(document, form)) if is_flat else documents
        if form is Format.TABLE:
            rows = iter(list(rows))  # drawn below, once the bar has gone
        else:
            print_rows(rows, FACT_COLUMNS, form)
    if form is Format.TABLE:
        print_rows(rows, FACT_COLUMNS, form)
    save_unread([problem._asdict() for problem in problems], Problem._fields)
    if problems:
        note(describe_problems(problems))
        raise Exit(1)
