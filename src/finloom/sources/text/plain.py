"""A text file, which is one document."""

import os
from collections.abc import Iterator

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import LONGEST_TEXT, checked_text
from finloom.sources.text.dating import assume_date, dateline
from finloom.sources.text.transcript import as_call
from finloom.sources.times import date_in_path


def file_text(file: File, options: SourceOptions) -> str:
    text = file.text(options.encoding).read(LONGEST_TEXT + 1)
    if "\0" in text:
        raise InputError("it is not a text file.")
    if not text.strip():
        raise InputError("it has no text.")
    return checked_text(text)


def finish(document: Document, file: File, options: SourceOptions) -> Document:
    """Complete a file's only document: it may be a call, and it may have to be dated by its path or dateline."""
    document.id = document.id or os.path.splitext(file.name)[0]
    line = dateline(document.text)
    return assume_date(as_call(document, options.market_zone), path=date_in_path(file.trail), line=line)


def read_plain(file: File, options: SourceOptions) -> Iterator[Document]:
    yield finish(Document(file_text(file, options), file.name), file, options)
