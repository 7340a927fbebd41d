"""A text file, which is one document."""

import os
from collections.abc import Iterator

from finloom.schema.errors import InputError
from finloom.schema.inputs import Document, Problem, Table
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import LONGEST_TEXT, Row
from finloom.sources.text.documents import read_documents


def read_plain(file: File, options: SourceOptions) -> Iterator[Document | Table | Problem]:
    text = file.text(options.encoding).read(LONGEST_TEXT + 1)
    if "\0" in text:
        raise InputError("it is not a text file.")
    yield from read_documents(file, [Row(None, {"id": os.path.splitext(file.name)[0], "text": text})], options)
