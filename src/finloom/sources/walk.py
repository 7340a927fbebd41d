"""Walk files, folders, archives and DataFrames, and open each file as a stream."""

import fnmatch
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any, NamedTuple, Union

from finloom.schema.errors import InputError
from finloom.schema.inputs import Problem
from finloom.sources.archives import CONTAINERS, TooLarge, Unpacker
from finloom.sources.columns import SETTINGS
from finloom.sources.files import HEAD, File, existing
from finloom.sources.frames import frame_as_file

if TYPE_CHECKING:
    from pandas import DataFrame

Input = Union[str, os.PathLike[str], "DataFrame"]
Parse = Callable[[File], Iterator[Any]]

COMPANION = re.compile("|".join(map(fnmatch.translate, SETTINGS["companions"])), re.IGNORECASE)
HIDDEN = re.compile(r"(^|/)(__MACOSX(/|$)|\.(?!\.?(/|$)))")
DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error, tarfile.TarError, zipfile.BadZipFile)
DEEPEST = 4  # archives inside archives
MANY = 1000  # files


class _Found(NamedTuple):
    path: str
    trail: str
    folder: str
    name: str
    origin: str


class Walk:
    """The files under some paths, in a fixed order. A path that is missing is refused before any is read.

    `origin` names the file being read whatever the working folder, for `finloom forget`.
    """

    def __init__(self, inputs: Sequence[Input]) -> None:
        self.passed_over, self.origin = 0, ""
        self._problems: list[Problem] = []
        paths = [existing(path) for path in inputs if isinstance(path, str | os.PathLike)]
        self._frames = [frame_as_file(frame) for frame in inputs if not isinstance(frame, str | os.PathLike)]
        self._files = [found for path in paths for found in self._list(str(path))]
        # Among very many files, each counts the same, which saves asking for its size.
        self._by_size = len(self._files) < MANY
        self._sizes = [os.path.getsize(f.path) if self._by_size and os.path.exists(f.path) else 1 for f in self._files]
        self._total, self._done = sum(self._sizes), 0
        self._open: IO[bytes] | None = None

    @property
    def share_read(self) -> float:
        is_open = self._by_size and self._open and not self._open.closed and self._open.seekable()
        return (self._done + (self._open.tell() if self._open and is_open else 0)) / max(self._total, 1)

    def _wanted(self, path: str) -> bool:
        if HIDDEN.search(path):
            return False
        is_companion = bool(COMPANION.match(path.rpartition("/")[2]))
        self.passed_over += is_companion
        return not is_companion

    def _list(self, path: str) -> Iterator[_Found]:
        origin = os.path.abspath(path)
        if not os.path.isdir(path):
            parent, name = os.path.split(origin)
            yield _Found(path, name, os.path.basename(parent), name, origin)
            return
        seen, count = set(), 0

        def note(error: OSError) -> None:
            self._problems.append(Problem(error.filename, None, f"{error.strerror}."))

        for folder, inner, names in os.walk(path, onerror=note, followlinks=True):
            if (real := os.path.realpath(folder)) in seen:
                inner.clear()
                continue
            seen.add(real)
            inner[:] = sorted(name for name in inner if not HIDDEN.match(name))
            trail, whole = os.path.basename(path) + folder[len(path) :], os.path.abspath(folder)
            own, prefix = os.path.basename(whole), os.path.join(folder, "")
            for name in filter(self._wanted, sorted(names)):
                count += 1
                yield _Found(prefix + name, f"{trail}/{name}", own, name, f"{whole}{os.sep}{name}")
        if not count:
            self._problems.append(Problem(path, None, "the folder holds no data files."))

    def read(self, parse: Parse) -> Iterator[Any]:
        """What `parse` makes of each file, and a `Problem` for each that is damaged."""
        yield from self._problems
        for file in self._frames:
            self.origin = file.place
            yield from self._unpack(file, parse, Unpacker(0), 0)
        for found, size in zip(self._files, self._sizes, strict=True):
            try:
                with io.BufferedReader(io.FileIO(found.path), HEAD) as self._open:
                    file, self.origin = File(*found[:4], self._open), found.origin
                    packed = os.fstat(self._open.fileno()).st_size if file.suffix in CONTAINERS else 0
                    yield from self._unpack(file, parse, Unpacker(packed), 0)
            except (OSError, TooLarge) as error:
                yield Problem(found.path, None, f"{error.strerror}." if isinstance(error, OSError) else str(error))
            self._done += size

    def _unpack(self, file: File, parse: Parse, unpacker: Unpacker, depth: int) -> Iterator[Any]:
        try:
            if depth > 2 * DEEPEST:
                raise InputError(f"archives are nested more than {DEEPEST} deep. Unpack it first.")
            if file.suffix not in CONTAINERS:
                items = parse(file)
                if (first := next(items, None)) is None:
                    self.passed_over += 1
                else:
                    yield first
                    yield from items
                return
            origin = self.origin
            for inner in unpacker.inside(file):
                below = inner.place[len(file.place) :]
                if not below or self._wanted(below):
                    self.origin = origin + below
                    yield from self._unpack(inner, parse, unpacker, depth + 1)
        except InputError as error:
            yield Problem(file.place, None, str(error))
        except UnicodeError as error:
            yield Problem(file.place, None, f"it is not text in the expected encoding ({error}). Pass --encoding.")
        except DAMAGE as error:
            yield Problem(file.place, None, f"the file is damaged or cut short ({error}).")
