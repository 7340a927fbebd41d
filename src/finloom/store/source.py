"""Where a view's queries run."""

from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from finloom.store.database import Database
from finloom.store.workspace import Workspace

Stamp = tuple[tuple[int, ...], ...]
SUFFIXES = (".wal", "")


class Source(Protocol):
    def lend(self, *, prepared: bool) -> AbstractContextManager[Workspace]:
        """Unless `prepared`, nothing that was worked out with the default rules of linking and dating is used."""


def stamp(database: Database) -> Stamp:
    """It changes with every write. The file is not opened, as closing it would drop this process's lock on it."""
    files = []
    for suffix in SUFFIXES:
        with suppress(FileNotFoundError):
            file = Path(f"{database.path}{suffix}").stat()
            files.append((file.st_ino, file.st_size, file.st_mtime_ns))
    return tuple(files)


class Original:
    """The store's own file. What one session learns of it serves the next, until it is written to."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._stamp: Stamp = ()
        self._filled: dict[str, bool] = {}
        self._kept: dict[Hashable, pa.Table] = {}

    @contextmanager
    def lend(self, *, prepared: bool) -> Iterator[Workspace]:
        with self._database.connect() as connection:
            if (latest := stamp(self._database)) != self._stamp:
                self._stamp, self._filled, self._kept = latest, {}, {}
            yield Workspace(connection, filled=self._filled, kept=self._kept)
