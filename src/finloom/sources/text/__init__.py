"""Texts, one file a format. `text_reader` knows the formats; `read_documents` reads the rows of any table."""

from finloom.sources.text.documents import read_documents
from finloom.sources.text.formats import TEXT_SUFFIXES, TextReader, text_reader
from finloom.sources.text.plain import read_plain

__all__ = ["TEXT_SUFFIXES", "TextReader", "read_documents", "read_plain", "text_reader"]
