"""Slow answers are worked out in the background, one at a time, and kept until the store changes."""

import logging
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from finloom.api.notes import collected

T = TypeVar("T")
PATIENCE, AWAITED = 1.0, 5.0  # seconds that a request waits for an answer, and an answer for the request to come again


class Pending(Exception):
    """The answer is being worked out. Ask again."""


@dataclass
class _Job:
    work: Callable[[], Any]
    stamp: Hashable
    outcome: Future[Any] = field(default_factory=Future)
    notes: list[str] = field(default_factory=list)
    awaited_until: float = math.inf


class Jobs:
    """Keeps the `kept` latest questions. The latest runs first, as whoever moves a date wants the last one."""

    def __init__(self, kept: int) -> None:
        self._kept, self._lock, self._is_working = kept, threading.Lock(), False
        self._jobs: OrderedDict[Hashable, _Job] = OrderedDict()

    def answer(self, question: Hashable, stamp: Hashable, work: Callable[[], T]) -> T:
        """An answer from an earlier `stamp` is given to whoever awaits it, or none would come during an ingest."""
        with self._lock:
            job = self._jobs.get(question)
            if job is None or (job.stamp != stamp and job.awaited_until < time.monotonic()):
                job = self._jobs[question] = _Job(work, stamp)
            self._jobs.move_to_end(question)
            if len(self._jobs) > self._kept:
                self._jobs.popitem(last=False)
            if not (job.outcome.done() or self._is_working):
                self._is_working = True
                threading.Thread(target=self._work, daemon=True).start()
        if not wait([job.outcome], PATIENCE).done:
            raise Pending
        job.awaited_until = -math.inf
        for note in job.notes:
            logging.getLogger("finloom").warning(note)
        answer: T = job.outcome.result()
        return answer

    def _work(self) -> None:
        while True:
            with self._lock:
                job = next((job for job in reversed(self._jobs.values()) if not job.outcome.done()), None)
                if job is None:
                    self._is_working = False
                    return
            with collected() as job.notes:
                try:
                    end = partial(job.outcome.set_result, job.work())
                except Exception as error:
                    end = partial(job.outcome.set_exception, error)
            job.awaited_until = time.monotonic() + AWAITED
            end()
