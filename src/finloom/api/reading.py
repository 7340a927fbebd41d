"""Read text without a store."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date
from os import PathLike
from typing import Any

from finloom.ingest import extract as extraction
from finloom.ingest.pool import ReaderPool
from finloom.reader.reader import PLAIN, read_texts
from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem, describe_problems
from finloom.schema.ontology import load_extension
from finloom.schema.records import ReaderSettings
from finloom.sources.files import Walk
from finloom.sources.options import SourceOptions
from finloom.sources.rows import checked_text
from finloom.sources.times import TimeReader


def reader_settings(
    current: ReaderSettings, ontology: str | PathLike[str] | None, entity_model: str | None
) -> ReaderSettings:
    """The settings with what the user gave: None leaves one as it is, and "" clears it."""
    extension = current.extension if ontology is None else load_extension(ontology) if ontology else ""
    settings = ReaderSettings(extension, current.entity_model if entity_model is None else entity_model)
    if entity_model:
        read_texts([], settings)  # a model that cannot be loaded is refused before it is kept
    return settings


def extract(
    *paths: str | PathLike[str],
    kind: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    ontology: str | PathLike[str] | None = None,
    entity_model: str | None = None,
    workers: int | None = None,
    progress: Callable[[float, int], None] | None = None,
    problems: list[Problem] | None = None,
) -> Iterator[dict[str, Any]]:
    """Each document of the files with its mentions and facts, as `finloom extract --format jsonl` prints them.

    Rows that cannot be read are appended to `problems`. With no such list, they raise an error after the last document.
    """
    walk, options = Walk(paths), SourceOptions(kind, columns or {}, date_format, encoding)
    pool = ReaderPool(reader_settings(PLAIN, ontology, entity_model), workers)

    def documents() -> Iterator[dict[str, Any]]:
        found = [] if problems is None else problems
        yield from extraction.extract(walk, options, found, pool=pool, progress=progress)
        if found and problems is None:
            raise InputError(describe_problems(found))

    return documents()


def read(
    text: str,
    *,
    published_at: str | date | None = None,
    ontology: str | PathLike[str] | None = None,
    entity_model: str | None = None,
) -> dict[str, Any]:
    """The mentions and facts of one text. `published_at` gives "last quarter" its dates."""
    document = Document(checked_text(text), "", None if published_at is None else TimeReader(None)(published_at))
    return extraction.describe(document, read_texts([document.text], reader_settings(PLAIN, ontology, entity_model))[0])
