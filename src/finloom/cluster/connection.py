"""A connection to a running Ray cluster. Finloom never starts one."""

import logging
import socket
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

from finloom.cluster.build import code_digest
from finloom.schema.errors import FinloomError, UsageError

Item = TypeVar("Item")
Answer = TypeVar("Answer")
RETRIES = 10  # of a task whose process or machine died


def _run(digest: bytes, function: Callable[[Item], Answer], item: Item) -> Answer:
    if code_digest() != digest:
        raise FinloomError(f"{socket.gethostname()} has another build of Finloom. Install the same one on every node.")
    return function(item)


class Cluster:
    """Each task takes one core."""

    def __init__(self, ray: Any) -> None:
        self._ray = ray
        self._task = ray.remote(num_cpus=1, max_retries=RETRIES)(_run)
        self.cores = max(1, int(ray.cluster_resources().get("CPU", 0)))

    def map(self, function: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        """Start on every item now, and give the answers in order. The function goes to each node only once."""
        start = partial(self._task.remote, code_digest(), self._ray.put(function))
        return map(self._wait, list(map(start, items)))

    def _wait(self, task: object) -> Any:
        errors = self._ray.exceptions
        try:
            return self._ray.get(task)
        except errors.RayError as error:
            cause = error.cause if isinstance(error, errors.RayTaskError) else error
            if isinstance(cause, FinloomError):
                raise cause from None
            raise FinloomError(f"The cluster could not finish a task: {str(cause).strip()}") from error


def _check_listening(address: str) -> None:
    """Ray itself would try for many minutes, and would take the address "local" as an order to start a cluster."""
    try:
        place = urlsplit(address if "://" in address else f"//{address}")
        host, port = place.hostname, place.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise UsageError(f"--cluster takes HOST:PORT, ray://HOST:PORT or auto, not {address!r}.")
    try:
        socket.create_connection((host, port), timeout=10).close()
    except OSError as error:
        raise FinloomError(f"No cluster answers at {address}: {error}. Start one with `ray start --head`.") from None


@contextmanager
def connect(address: str | None) -> Iterator[Cluster | None]:
    """With no address there is no cluster. A connection that the user's program has made is used, and left open."""
    if address is None:
        yield None
        return
    if address != "auto":
        _check_listening(address)
    try:
        import ray
    except ImportError:
        raise FinloomError("--cluster needs the extra `cluster`: pip install '.[cluster]' in the clone.") from None
    if is_ours := not ray.is_initialized():
        try:
            with redirect_stdout(sys.stderr):
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise FinloomError(f"The cluster at {address} cannot be joined: {error}") from None
    try:
        yield Cluster(ray)
    finally:
        if is_ours:
            ray.shutdown()
