"""Read text without a store."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date
from os import PathLike
from typing import Any

from finloom.ingest import extract as extraction
from finloom.reader.reader import read_texts
from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem, describe_problems
from finloom.sources.files import Walk
from finloom.sources.options import SourceOptions
from finloom.sources.rows import checked_text
from finloom.sources.times import TimeReader


def extract(
    *paths: str | PathLike[str],
    kind: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    progress: Callable[[float, int], None] | None = None,
    problems: list[Problem] | None = None,
) -> Iterator[dict[str, Any]]:
    """Each document of the files with its mentions and facts, as `finloom extract --format jsonl` prints them.

    Rows that cannot be read are appended to `problems`. With no such list, they raise an error after the last document.
    """
    walk, options = Walk(paths), SourceOptions(kind, columns or {}, date_format, encoding)

    def documents() -> Iterator[dict[str, Any]]:
        found = [] if problems is None else problems
        yield from extraction.extract(walk, options, found, workers=workers, progress=progress)
        if found and problems is None:
            raise InputError(describe_problems(found))

    return documents()


def read(text: str, *, published_at: str | date | None = None) -> dict[str, Any]:
    """The mentions and facts of one text. `published_at` gives "last quarter" its dates."""
    document = Document(checked_text(text), "", None if published_at is None else TimeReader(None)(published_at))
    return extraction.describe(document, read_texts([document.text])[0])
