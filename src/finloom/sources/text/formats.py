"""Choose the reader of a text format from a file's name and first bytes."""

from collections.abc import Callable, Iterator

from finloom.schema.inputs import Document, Problem, Table
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.text.plain import read_plain
from finloom.sources.text.reuters import read_reuters

TextReader = Callable[[File, SourceOptions], Iterator[Document | Table | Problem]]
READERS: dict[str, TextReader] = {
    **dict.fromkeys([".sgm", ".sgml"], read_reuters),
    **dict.fromkeys([".text", ".md"], read_plain),
}
TEXT_SUFFIXES = (".txt", *READERS)


def text_reader(file: File, options: SourceOptions) -> TextReader | None:
    """None for a table, and for a `.txt` that may be one: if it is not, `read_plain` reads it."""
    return READERS.get(file.suffix)
