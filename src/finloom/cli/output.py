"""Results to standard output, progress and notes to standard error. Users' text stays text in every format."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from finloom.api.plain import Row, as_json, plain, rows_of
from finloom.cli.options import Format
from finloom.schema.errors import InputError
from finloom.schema.spreadsheets import FORMULA_STARTS

if TYPE_CHECKING:
    from pandas import DataFrame

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")
PIPED_WIDTH = 160


def note(message: str) -> None:
    print(CONTROL.sub(" ", message), file=sys.stderr)


def write_csv(rows: Iterable[Row], columns: Sequence[str], file: TextIO) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. A label or id such as -1 is none."""

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return "'" + value if value.startswith(FORMULA_STARTS) and not NEGATIVE.fullmatch(value) else value
        return as_json(value) if isinstance(value, list | dict) else plain(value)

    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([cell(row[column]) for column in columns] for row in rows)


def check_writable(path: Path | None, what: str) -> None:
    """Refuse a bad path before the work."""
    if path and (path.is_dir() or not path.parent.is_dir() or path.suffix == ".finloom"):
        raise InputError(f"{path}: {what} cannot be written there.")


def csv_saver(path: Path | None) -> Callable[[Iterable[Row], Sequence[str]], None]:
    """A function that saves rows to the path, if there is one."""
    check_writable(path, "a CSV file")
    if path and path.suffix.lower() in (".parquet", ".xlsx", ".json", ".jsonl"):
        raise InputError(f"{path}: these rows are saved as CSV. Name a .csv file.")

    def save(rows: Iterable[Row], columns: Sequence[str]) -> None:
        if path:
            with path.open("w", encoding="utf-8", newline="") as file:
                write_csv(rows, columns, file)

    return save


def print_table(rows: Iterable[Row], columns: Sequence[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        if isinstance(value, datetime) and value == value:
            return Text(f"{value:%Y-%m-%d %H:%M}" + "Z" * bool(value.tzinfo))
        bare = plain(value)
        words = (
            ", ".join(map(str, bare)) if isinstance(bare, list) else f"{bare:.10g}" if isinstance(bare, float) else bare
        )
        return Text("" if words is None else " ".join(CONTROL.sub(" ", str(words)).split()))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    cells = [[cell(row[column]) for column in columns] for row in rows]
    for index, column in enumerate(columns):
        table.add_column(
            Text(column), overflow="fold", no_wrap=all(len(row[index]) <= 17 for row in cells) and len(columns) < 9
        )
    for row in cells:
        table.add_row(*row)
    Console(width=None if sys.stdout.isatty() else PIPED_WIDTH).print(table)


def print_rows(rows: Iterable[Row], columns: Sequence[str], form: Format) -> None:
    if form is Format.TABLE:
        print_table(rows, columns)
    elif form is Format.CSV:
        write_csv(rows, columns, sys.stdout)
    elif form is Format.JSONL:
        sys.stdout.writelines(as_json(row) + "\n" for row in rows)
    else:
        sys.stdout.write("[")
        sys.stdout.writelines(("\n" if index == 0 else ",\n") + as_json(row) for index, row in enumerate(rows))
        sys.stdout.write("\n]\n")


def print_summary(summary: object, row: Row, form: Format) -> None:
    """In words for a table, and otherwise as one row."""
    if form is Format.CSV:
        print_rows([row], list(row), form)
    else:
        print(summary if form is Format.TABLE else as_json(row))


def print_frame(frame: "DataFrame", form: Format, limit: int | None = None) -> None:
    if form is Format.TABLE and limit and (total := frame.attrs.get("total", len(frame))) > limit:
        note(f"Showing {limit:,} of {total:,} rows. Use --limit, or another --format for all.")
        frame = frame.head(limit)
    if form is not Format.TABLE or len(frame):
        print_rows(rows_of(frame), [str(name) for name in frame.columns], form)


@contextmanager
def reading_bar() -> Iterator[Callable[[float, int], None]]:
    """A progress bar on a terminal; in a log, a line for each tenth."""
    from rich.console import Console
    from rich.progress import Progress

    console, logged = Console(stderr=True), 0
    with Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=1.0)

        def advance(share: float, documents: int) -> None:
            nonlocal logged
            bar.update(task, completed=share, description=f"Reading, {documents:,} documents")
            if not console.is_terminal and logged < int(share * 10) < 10:
                logged = int(share * 10)
                note(f"Reading: {share:.0%}, {documents:,} documents")

        yield advance


@contextmanager
def fitting_status(first: str = "Building features") -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.text import Text

    # What a user's model prints, as LightGBM's estimators do, must not end up among the results.
    with redirect_stdout(sys.stderr), Console(stderr=True).status(first) as status:
        yield lambda what: status.update(Text(f"Fitting {what}"))
