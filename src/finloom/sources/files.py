"""Walk files, folders and archives, and open each file as a stream, however it is compressed."""

import bz2
import fnmatch
import gzip
import io
import json
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from finloom.schema.errors import InputError
from finloom.schema.inputs import Problem
from finloom.sources.columns import SETTINGS

DECOMPRESS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SHORT_SUFFIXES = {".tgz": ".tar.gz", ".txz": ".tar.xz", ".tbz2": ".tar.bz2"}
COMPANION = re.compile("|".join(map(fnmatch.translate, SETTINGS["companions"])), re.IGNORECASE)
DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error, tarfile.TarError, zipfile.BadZipFile)
DEEPEST = 4  # archives inside archives
LARGEST_IN_MEMORY = 1 << 30  # bytes, for what cannot be streamed
HEAD = 1 << 16


class _Stream(io.RawIOBase):
    """Gives any readable object the interface that buffered and text readers need."""

    def __init__(self, source: IO[bytes]) -> None:
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@dataclass(frozen=True)
class File:
    """An open file. `place` is for messages; `name` has no folder and no suffix of compression.

    `trail` is the path from what the user named downward, and `folder` the name of the folder that holds the file.
    """

    place: str
    trail: str
    folder: str
    name: str
    stream: io.BufferedReader

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()

    def head(self, encoding: str | None) -> str:
        """The first characters, left in the stream."""
        start = self.stream.peek(HEAD)
        return start.decode(encoding or json.detect_encoding(start), "replace")

    def text(self, encoding: str | None) -> IO[str]:
        """Bytes that are not text become surrogates, so that the rows holding them can be named."""
        encoding = encoding or json.detect_encoding(self.stream.peek(4))
        return io.TextIOWrapper(self.stream, encoding, errors="surrogateescape")

    def seekable(self) -> IO[bytes]:
        if self.stream.seekable():
            return self.stream
        content = self.stream.read(LARGEST_IN_MEMORY + 1)
        if len(content) > LARGEST_IN_MEMORY:
            raise InputError("it is over 1 GiB when unpacked. Unpack it first.")
        return io.BytesIO(content)


def existing(path: str | os.PathLike[str]) -> Path:
    found = Path(path).expanduser()
    if not found.exists():
        raise InputError(f"{found}: there is no such file or folder.")
    return found


def _buffered(source: IO[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Stream(source), HEAD)


def _is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


def _archive_members(file: File) -> Iterator[tuple[str, IO[bytes]]]:
    if file.suffix == ".zip":
        with zipfile.ZipFile(file.seekable()) as archive:
            for entry in archive.infolist():
                if not entry.is_dir():
                    try:
                        member = archive.open(entry)
                    except RuntimeError as error:  # encrypted, or packed by a method that Python lacks
                        raise InputError(str(error)) from None
                    with member:
                        yield entry.filename, member
    else:
        with tarfile.open(fileobj=file.stream, mode="r|*") as tar:
            for info in tar:
                if info.isfile() and (content := tar.extractfile(info)):
                    yield info.name, content
        file.stream.read()  # a compressed stream is checked only at its end


class Walk:
    """The files under some paths, in a fixed order. A path that is missing is refused before any is read."""

    def __init__(self, paths: Sequence[str | os.PathLike[str]]) -> None:
        self.passed_over = 0
        self._problems: list[Problem] = []
        self._files = [found for path in paths for found in self._list(existing(path))]
        self._sizes = [os.path.getsize(path) if os.path.exists(path) else 0 for path, _ in self._files]
        self._total, self._done = sum(self._sizes), 0
        self._open: IO[bytes] | None = None

    @property
    def share_read(self) -> float:
        current = self._open.tell() if self._open and not self._open.closed and self._open.seekable() else 0
        return (self._done + current) / max(self._total, 1)

    def _wanted(self, name: str) -> bool:
        if _is_hidden(name):
            return False
        is_companion = bool(COMPANION.match(name))
        self.passed_over += is_companion
        return not is_companion

    def _list(self, path: Path) -> Iterator[tuple[str, str]]:
        if not path.is_dir():
            yield str(path), path.name
            return
        seen, count = set(), 0

        def note(error: OSError) -> None:
            self._problems.append(Problem(error.filename, None, f"{error.strerror}."))

        for folder, inner, names in os.walk(path, onerror=note, followlinks=True):
            if (real := os.path.realpath(folder)) in seen:
                inner.clear()
                continue
            seen.add(real)
            inner[:] = sorted(name for name in inner if not _is_hidden(name))
            trail = path.name + folder[len(str(path)) :]
            for name in filter(self._wanted, sorted(names)):
                count += 1
                yield os.path.join(folder, name), f"{trail}/{name}"
        if not count:
            self._problems.append(Problem(str(path), None, "the folder holds no data files."))

    def read(self, parse: Callable[[File], Iterator[Any]]) -> Iterator[Any]:
        """What `parse` makes of each file, and a `Problem` for each that is damaged."""
        yield from self._problems
        for (path, trail), size in zip(self._files, self._sizes, strict=True):
            folder, name = os.path.split(os.path.abspath(path))
            try:
                with open(path, "rb", HEAD) as self._open:
                    assert isinstance(self._open, io.BufferedReader)
                    yield from self._unpack(File(path, trail, os.path.basename(folder), name, self._open), parse, 0)
            except OSError as error:
                yield Problem(path, None, f"{error.strerror}.")
            self._done += size

    def _unpack(self, file: File, parse: Callable[[File], Iterator[Any]], depth: int) -> Iterator[Any]:
        try:
            stem = os.path.splitext(file.name)[0]
            if depth > 2 * DEEPEST:
                raise InputError(f"archives are nested more than {DEEPEST} deep. Unpack it first.")
            if file.suffix in SHORT_SUFFIXES:
                yield from self._unpack(replace(file, name=stem + SHORT_SUFFIXES[file.suffix]), parse, depth)
            elif file.suffix in DECOMPRESS:
                stream = _buffered(DECOMPRESS[file.suffix](file.stream))
                yield from self._unpack(replace(file, name=stem, stream=stream), parse, depth + 1)
            elif file.suffix in (".zip", ".tar"):
                for path, content in _archive_members(file):
                    *folders, name = path.split("/")
                    if not any(map(_is_hidden, folders)) and self._wanted(name):
                        folder = folders[-1] if folders else stem
                        member = File(f"{file.place}/{path}", f"{file.trail}/{path}", folder, name, _buffered(content))
                        yield from self._unpack(member, parse, depth + 1)
            else:
                yield from parse(file)
        except InputError as error:
            yield Problem(file.place, None, str(error))
        except UnicodeError as error:
            yield Problem(file.place, None, f"it is not text in the expected encoding ({error}). Pass --encoding.")
        except DAMAGE as error:
            yield Problem(file.place, None, f"the file is damaged or cut short ({error}).")
