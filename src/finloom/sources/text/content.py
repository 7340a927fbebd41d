"""A whole file's content, within a limit, for the formats that cannot be streamed."""

from collections.abc import Iterator
from typing import IO, AnyStr

from finloom.schema.errors import InputError
from finloom.sources.files import File
from finloom.sources.options import SourceOptions

MEGABYTE = 1 << 20


def check_size(size: int, megabytes: int, what: str) -> None:
    if size > megabytes * MEGABYTE:
        raise InputError(f"it is over the limit of {megabytes:,} MB for {what}.")


def _chunks(stream: IO[AnyStr], megabytes: int, what: str) -> Iterator[AnyStr]:
    size = 0
    while chunk := stream.read(MEGABYTE):
        check_size(size := size + len(chunk), megabytes, what)
        yield chunk


def whole_bytes(file: File, megabytes: int, what: str) -> bytes:
    return b"".join(_chunks(file.stream, megabytes, what))


def whole_text(file: File, options: SourceOptions, megabytes: int, what: str) -> str:
    return "".join(_chunks(file.text(options.encoding), megabytes, what))


def has_own_encoding(file: File, options: SourceOptions) -> bool:
    """Whether markup's declaration of its encoding holds: not if the user names one, or it was saved as UTF-16."""
    return not options.encoding and not file.stream.peek(2).startswith((b"\xff\xfe", b"\xfe\xff"))
