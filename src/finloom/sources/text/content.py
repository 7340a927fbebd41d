"""A whole file's content, within a limit, for the formats that cannot be streamed."""

from finloom.schema.errors import InputError
from finloom.sources.files import File
from finloom.sources.options import SourceOptions

MEGABYTE = 1 << 20


def check_size(size: int, megabytes: int, what: str) -> None:
    if size > megabytes * MEGABYTE:
        raise InputError(f"it is over the limit of {megabytes:,} MB for {what}.")


def whole_bytes(file: File, megabytes: int, what: str) -> bytes:
    content = file.stream.read(megabytes * MEGABYTE + 1)
    check_size(len(content), megabytes, what)
    return content


def whole_text(file: File, options: SourceOptions, megabytes: int, what: str) -> str:
    content = file.text(options.encoding).read(megabytes * MEGABYTE + 1)
    check_size(len(content), megabytes, what)
    return content
