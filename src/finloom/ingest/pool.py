"""Spread reading over processes, of this machine or of a cluster."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import chain
from types import TracebackType
from typing import Self

import loky

from finloom.cluster.connection import Cluster
from finloom.reader.reader import read_texts
from finloom.schema.errors import FinloomError, UsageError
from finloom.schema.records import ReaderSettings, Readings

TASK = 125_000  # characters; a second or two of work, against half a second to start a process
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


def _start_reader(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does: one that is killed cannot stop its readers."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(100_000)  # readings are many small objects with no cycles
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class ReaderPool:
    """Starts its processes only when given enough text to pay for them.

    loky's are used because, unlike the standard library's, they do not run the user's script again.
    """

    def __init__(self, settings: ReaderSettings, workers: int | None, cluster: Cluster | None = None) -> None:
        if workers is not None and workers < 1:
            raise UsageError(f"workers must be 1 or more, not {workers}.")
        self._read = partial(read_texts, settings=settings)
        self.workers: int = workers or (cluster.cores if cluster else loky.cpu_count())
        self._cluster = cluster
        self._executor: loky.ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=kind is not None)
        if isinstance(error, loky.BrokenProcessPool):
            raise FinloomError(
                "A reading process was killed, perhaps for memory. Run again with fewer --workers."
            ) from None

    def submit(self, texts: dict[int, str]) -> Callable[[], Readings]:
        """Start on the texts, given by id, and return a function that waits for their readings."""
        tasks: list[list[str]] = []
        size = TASK
        for text in texts.values():
            if size >= TASK:
                tasks.append([])
                size = 0
            tasks[-1].append(text)
            size += len(text)
        if self._cluster:
            results = self._cluster.map(self._read, tasks)
        elif self.workers == 1 or (len(tasks) < 2 and not self._executor):
            results = map(self._read, tasks)
        else:
            self._executor = self._executor or loky.ProcessPoolExecutor(
                self.workers, env=ONE_THREAD, initializer=_start_reader, initargs=[os.getpid()]
            )
            results = self._executor.map(self._read, tasks)
        return lambda: dict(zip(texts, zip(texts.values(), chain.from_iterable(results), strict=True), strict=True))
