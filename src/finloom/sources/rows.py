"""A row as a format reads it, before its columns have a meaning."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from finloom.schema.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

LONGEST_TEXT = 10_000_000  # characters
SURROGATE = re.compile("[\ud800-\udfff]")
UNDECODED = re.compile("[\udc80-\udcff]")


class Row(NamedTuple):
    number: int | None
    cells: dict[str, Any]


class Block(NamedTuple):
    """Many rows as columns, which is far quicker where a format can give them so."""

    numbers: Sequence[int | None]
    cells: dict[str, "pa.ChunkedArray"]


def checked(words: str) -> str:
    """Refuse bytes that did not decode, and replace the half of an emoji that a cut-off post can end in."""
    if words.isascii() or not SURROGATE.search(words):
        return words
    if UNDECODED.search(words):
        raise InputError("it is not UTF-8 text. Pass --encoding, such as cp1252 for a file saved by Excel.")
    return SURROGATE.sub("\ufffd", words)


def checked_text(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise InputError(f"its text is over the limit of {LONGEST_TEXT:,} characters. Split it.")
    return checked(text)


def as_words(value: Any) -> str | None:
    """A cell as text without its padding, or None if it is empty."""
    if value is None or value != value:
        return None
    return checked(str(value)).strip() or None
