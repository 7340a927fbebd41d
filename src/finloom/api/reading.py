"""Read text without a store."""

import logging
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from os import PathLike
from typing import Any

from finloom.ingest import extract as extraction
from finloom.ingest.pool import ReaderPool
from finloom.ingest.preview import describe_files
from finloom.reader.reader import PLAIN, read_texts
from finloom.schema.clock import DEFAULT_MARKET, Market
from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem, describe_problems
from finloom.schema.ontology import load_extension
from finloom.schema.records import ReaderSettings
from finloom.sources.options import SourceOptions
from finloom.sources.rows import checked_text
from finloom.sources.times import TimeReader
from finloom.sources.walk import Input, Walk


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
    *paths: Input,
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


def preview(
    *paths: Input,
    kind: str | None = None,
    columns: Mapping[str, str] | None = None,
    ticker: str | None = None,
    scale: str | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    market: str | None = None,
    problems: list[Problem] | None = None,
) -> list[dict[str, Any]]:
    """How `Store.ingest` would understand each file, with nothing read by the model or stored.

    Each kind of row in each file gives `file`, `kind`, `rows`, the `first` and `last` date, `tickers` and `notes`.
    What cannot be read is appended to `problems`, or else logged.
    """
    zone = Market.named(market or DEFAULT_MARKET).zone
    options = SourceOptions(kind, columns or {}, date_format, encoding, zone, ticker, scale)
    found = [] if problems is None else problems
    files = describe_files(Walk(paths), options, found)
    if found and problems is None:
        logging.getLogger("finloom").warning(describe_problems(found))
    return files


def read(
    text: str,
    *,
    published_at: str | date | None = None,
    ontology: str | PathLike[str] | None = None,
    entity_model: str | None = None,
) -> dict[str, Any]:
    """The mentions and facts of one text. `published_at` gives "last quarter" its dates."""
    return read_with(reader_settings(PLAIN, ontology, entity_model), text, published_at)


def read_with(settings: ReaderSettings, text: str, published_at: str | date | None) -> dict[str, Any]:
    document = Document(checked_text(text), "", None if published_at is None else TimeReader(None)(published_at))
    return extraction.describe(document, read_texts([document.text], settings)[0])
