"""Run folds on a cluster, whose nodes are sent the cases but not the store."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from finloom.cluster.connection import Answer, Cluster, Item
from finloom.schema.errors import FinloomError, StoreError
from finloom.store.database import STAND_IN, Database


def _edition(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None


def spread(
    cluster: Cluster, database: Database, function: Callable[[Item], Answer], items: Iterable[Item]
) -> Iterator[Answer]:
    """Some models read the store as they fit. Another file that a node has at its path must not pass for it."""
    path, edition = database.path, _edition(database.path)

    def run(item: Item) -> Answer:
        return _beside_store(path, edition, function, item)

    return cluster.map(run, items)


def _beside_store(
    path: Path, edition: tuple[int, int] | None, function: Callable[[Item], Answer], item: Item
) -> Answer:
    if _edition(path) == edition:
        return function(item)
    hidden = STAND_IN.set((path, Path(os.devnull, "none")))
    try:
        return function(item)
    except StoreError:
        raise FinloomError(
            f"This model reads the store as it fits, and a node does not see {path} as it was when the folds began. "
            "Keep it on a shared disk and do not write to it meanwhile, or leave out --cluster."
        ) from None
    finally:
        STAND_IN.reset(hidden)
