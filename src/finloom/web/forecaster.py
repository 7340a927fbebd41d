"""Work on a copy of the store in another process, since a model would hold the interpreter for seconds."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor

import finloom
from finloom.api.store import Store
from finloom.schema.errors import StoreError
from finloom.store.mirror import copy_if_small, pinned
from finloom.web.jobs import Jobs

T = TypeVar("T")


def _with_a_copy(path: Path, work: Callable[[Store], T]) -> T:
    store = finloom.open(path, create=False)
    return work(pinned(store, copy_if_small(store.database)))


def _start(folder: str) -> None:
    tempfile.tempdir = folder  # it ends by being killed, so its files must be where the server will remove them
    if hasattr(os, "nice"):
        os.nice(10)


class Forecaster:
    """The process starts when it is first needed. `jobs` is its queue."""

    def __init__(self, path: Path) -> None:
        self._path, self.jobs = path, Jobs(kept=64)
        self._process: ProcessPoolExecutor | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="finloom-", ignore_cleanup_errors=True)

    def run(self, work: Callable[[Store], T]) -> T:
        self._process = self._process or ProcessPoolExecutor(
            1, timeout=600, initializer=_start, initargs=(self._folder.name,)
        )
        try:
            answer: T = self._process.submit(_with_a_copy, self._path, work).result()
        except BrokenProcessPool:
            self._process = None
            raise StoreError("The process that forecasts was killed, perhaps for lack of memory.") from None
        return answer

    def close(self) -> None:
        if self._process:
            self._process.shutdown(kill_workers=True)
        self._folder.cleanup()
