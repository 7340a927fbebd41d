"""`finloom ingest`, `reread` and `extract`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Annotated, Any

from typer import Exit, Option

import finloom
from finloom.api.plain import Row
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format, column_names
from finloom.cli.output import csv_saver, note, print_rows, print_summary, reading_bar
from finloom.schema.clock import DEFAULT_MARKET, Market
from finloom.schema.inputs import Problem, describe_problems
from finloom.sources.files import existing
from finloom.sources.options import SourceOptions

FACT_COLUMNS = ["id", "subject", "relation", "object", "status", "confidence", "figures", "period", "evidence"]
FILE_COLUMNS = ["file", "kind", "rows", "first", "last", "tickers", "notes"]
FILES_OF_A_KIND = 15


def _finish(problems: list[Problem], save: Callable[[Iterable[Row], Sequence[str]], None]) -> None:
    save([problem._asdict() for problem in problems], Problem._fields)
    if problems:
        note(describe_problems(problems))
        raise Exit(1)


def _print_files(files: list[Row], form: Format) -> None:
    if form is not Format.TABLE:
        print_rows(files, FILE_COLUMNS, form)
        return
    by_kind = defaultdict[str, list[Row]](list)
    for file in files:
        tickers = file["tickers"]
        by_kind[file["kind"]].append(file | {"tickers": tickers if len(tickers) < 4 else f"{len(tickers):,} tickers"})
    print_rows([file for alike in by_kind.values() for file in alike[:FILES_OF_A_KIND]], FILE_COLUMNS, form)
    for kind, alike in by_kind.items():
        rest = " (another --format lists them all)" * (len(alike) > FILES_OF_A_KIND)
        note(f"{kind}: {sum(file['rows'] for file in alike):,} rows in {len(alike):,} files{rest}.")
    note("Nothing was stored.")


def ingest(
    paths: options.Paths,
    store: options.StorePath = DEFAULT_STORE,
    kind: options.Kind = None,
    columns: options.Columns = None,
    tz: Annotated[str | None, Option(help="The zone of times that have none, as in America/New_York.")] = None,
    known_at: Annotated[str | None, Option(metavar="T", help="When rows with no date became public.")] = None,
    ticker: Annotated[str | None, Option(help="The ticker of files that name none.")] = None,
    tickers_as_of: Annotated[str | None, Option(metavar="D", help="The day whose tickers the tables use.")] = None,
    scale: Annotated[str | None, Option(help="The unit of statements that give none, as in millions.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show how each file is understood, and store nothing.")] = False,
    market: Annotated[str | None, Option(help="A new store's exchange. Default: XNYS.")] = None,
    date_format: options.DateFormat = None,
    encoding: options.Encoding = None,
    ontology: options.OntologyFile = None,
    entity_model: options.EntityModel = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    unread: options.Unread = None,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Read files into the store. Running it again adds only what is new."""
    from finloom.store.writer import Said

    save_unread = csv_saver(unread)
    # Checked now, or a slip would leave an empty store behind, with its market fixed.
    paths = [existing(path) for path in paths]
    reading: dict[str, Any] = {"kind": kind, "columns": column_names(columns), "ticker": ticker, "scale": scale}
    reading |= {"date_format": date_format, "encoding": encoding}
    SourceOptions(**reading)
    Said.of(Market.named(DEFAULT_MARKET), tz, known_at, tickers_as_of)
    if dry_run:
        found = list[Problem]()
        market = market or (finloom.open(store).market.code if store.exists() else None)
        _print_files(finloom.preview(*paths, market=market, problems=found, **reading), form)
        _finish(found, save_unread)
        return
    with reading_bar() as progress:
        summary = finloom.open(store, market=market).ingest(
            *paths,
            tz=tz,
            known_at=known_at,
            tickers_as_of=tickers_as_of,
            ontology=ontology,
            entity_model=entity_model,
            workers=workers,
            cluster=cluster,
            progress=progress,
            **reading,
        )
    problems = [problem._asdict() for problem in summary.problems]
    save_unread(problems, Problem._fields)
    row = asdict(summary) | {"problems": problems}
    print_summary(summary, row, form)
    raise Exit(1 if problems else 0)


def reread(
    store: options.StorePath = DEFAULT_STORE,
    ontology: options.OntologyFile = None,
    entity_model: options.EntityModel = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Read again the stored texts that another version of the reader, or another ontology, read."""
    with reading_bar() as progress:
        opened = finloom.open(store, create=False)
        count = opened.reread(
            ontology=ontology, entity_model=entity_model, workers=workers, cluster=cluster, progress=progress
        )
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
    _finish(problems, save_unread)
