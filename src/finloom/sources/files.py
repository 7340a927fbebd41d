"""An open file, wherever it came from."""

import io
import json
import os
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

from finloom.schema.errors import InputError

LARGEST_IN_MEMORY = 2 << 30  # bytes, for what cannot be streamed
CHUNK = 1 << 20
HEAD = 1 << 16


@dataclass(slots=True)
class File:
    """An open file. `place` is for messages; `name` has no folder and no suffix of compression.

    `trail` is the path from what the user named downward, and `folder` the name of the folder that holds the file.
    `encoding` is set where it is certain, whatever the user says of their files.
    """

    place: str
    trail: str
    folder: str
    name: str
    stream: "io.BufferedReader[Any]"
    encoding: str | None = None
    suffix: str = field(init=False)

    def __post_init__(self) -> None:
        stem, _, suffix = self.name.rpartition(".")
        self.suffix = f".{suffix.lower()}" if stem else ""

    @property
    def stem(self) -> str:
        return self.name[: len(self.name) - len(self.suffix)]

    def head(self, encoding: str | None) -> str:
        """The first characters, left in the stream."""
        start = self.stream.peek(HEAD)
        return start.decode(self.encoding or encoding or json.detect_encoding(start), "replace")

    def text(self, encoding: str | None) -> IO[str]:
        """Bytes that are not text become surrogates, so that the rows holding them can be named."""
        encoding = self.encoding or encoding or json.detect_encoding(self.stream.peek(4))
        return io.TextIOWrapper(self.stream, encoding, errors="surrogateescape")

    def content(self) -> bytes:
        """The rest of the file, for what cannot be streamed."""
        content = b"".join(islice(iter(lambda: self.stream.read(CHUNK), b""), LARGEST_IN_MEMORY // CHUNK))
        if self.stream.read(1):
            raise InputError(
                f"it is over the limit of {LARGEST_IN_MEMORY >> 30} GiB for its format. Split or unpack it."
            )
        return content

    def seekable(self) -> IO[bytes]:
        return self.stream if self.stream.seekable() else io.BytesIO(self.content())


def existing(path: str | os.PathLike[str]) -> Path:
    found = Path(path).expanduser()
    if not found.exists():
        raise InputError(f"{found}: there is no such file or folder.")
    return found
