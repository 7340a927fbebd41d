"""Slow answers are worked out in the background, one at a time, and kept until the store changes."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

from finloom.web.notes import collected

T = TypeVar("T")
PATIENCE = 1.5  # seconds that a request waits


class Pending(Exception):
    """The answer is being worked out. Ask again."""


@dataclass
class _Job:
    work: Callable[[], Any]
    stamp: Hashable
    outcome: Future[Any] = field(default_factory=Future)
    notes: list[str] = field(default_factory=list)
    is_collected: bool = False


class Jobs:
    """Keeps the `kept` latest questions. The latest runs first, as whoever moves a date wants the last one."""

    def __init__(self, kept: int) -> None:
        self._kept, self._lock, self._is_working = kept, threading.Lock(), False
        self._jobs: OrderedDict[Hashable, _Job] = OrderedDict()

    def answer(self, question: Hashable, stamp: Hashable, work: Callable[[], T]) -> T:
        """An answer from an earlier `stamp` is given once, or none would ever come during a long ingest."""
        with self._lock:
            job = self._jobs.get(question)
            if job is None or (job.is_collected and job.stamp != stamp):
                job = self._jobs[question] = _Job(work, stamp)
            self._jobs.move_to_end(question)
            if len(self._jobs) > self._kept:
                self._jobs.popitem(last=False)
            if not (job.outcome.done() or self._is_working):
                self._is_working = True
                threading.Thread(target=self._work, daemon=True).start()
        if not wait([job.outcome], PATIENCE).done:
            raise Pending
        job.is_collected = True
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
                    job.outcome.set_result(job.work())
                except Exception as error:
                    job.outcome.set_exception(error)
