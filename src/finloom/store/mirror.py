"""Keep a prepared replica of a store that others may be writing to. Whenever it is behind, the store itself is read."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from finloom.schema.errors import StoreError
from finloom.store.database import Database
from finloom.store.replica import Replica
from finloom.store.source import Original, Source, stamp
from finloom.store.view import View

V = TypeVar("V", bound=View)
log = logging.getLogger("finloom")

LARGEST = 4 * 2**30  # bytes; copying more would hold up a writer for too long
QUIET, LOOK = 1.0, 0.2  # seconds without a write before preparing, and between looks


def copy_if_small(database: Database) -> Replica | None:
    return Replica(database) if sum(size for _, size, _ in stamp(database)) <= LARGEST else None


def pinned(view: V, replica: Replica | None) -> V:
    return replace(view, source=lambda: replica) if replica else view


class Mirror:
    """`on_prepared` is given each replica that becomes prepared, in the background."""

    def __init__(self, database: Database, on_prepared: Callable[[Replica], None] = lambda replica: None) -> None:
        self._database, self._original, self._copying = database, Original(database), threading.Lock()
        self._on_prepared = on_prepared
        self._replica: Replica | None = None
        self._closed = threading.Event()
        self.settled = threading.Event()  # set when the first preparation has ended, well or not
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def current(self) -> Replica | None:
        replica = self._replica
        return replica if replica and replica.catch_up() else None

    def source(self) -> Source:
        return self.current() or self._original

    def copied(self) -> Replica | None:
        """A current replica, made now if need be, for work that would hold the store for long."""
        with self._copying:
            if not self.current():
                self._replica = None  # so that its disk is free before the next is made
                self._replica = copy_if_small(self._database)
            return self._replica

    def _prepare(self) -> bool:
        replica = self.copied()
        if replica and not replica.is_prepared:
            replica.prepare(lambda: not self._closed.is_set() and replica.catch_up())
            if replica.is_prepared:
                self._on_prepared(replica)
        return replica is None or replica.is_prepared

    def _watch(self) -> None:
        """An attempt that a write spoils makes the next wait longer, so that an ingest keeps the processor."""
        seen, due, quiet = stamp(self._database), 0.0, QUIET
        while not self._closed.is_set():
            if (latest := stamp(self._database)) != seen:
                seen, due = latest, time.monotonic() + quiet
            if (started := time.monotonic()) >= due:
                try:
                    quiet = QUIET if self._prepare() else min(2 * (quiet + time.monotonic() - started), 60)
                except StoreError as error:
                    log.warning(f"{error} Answers will be slower.")
                finally:
                    self.settled.set()
                due = float("inf")
            self._closed.wait(LOOK)

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()
        if self._replica:
            self._replica.remove_files()
        self._replica = None
