"""Read again the stored texts that another version of the reader read."""

from finloom.cluster.connection import Cluster
from finloom.ingest.pool import ReaderPool
from finloom.ingest.stream import Progress
from finloom.reader.version import reader_version
from finloom.store.database import Database
from finloom.store.view import View
from finloom.store.writer import Batch, Writer

TEXTS_A_BATCH = 5000


def reread(database: Database, *, workers: int | None, cluster: Cluster | None, progress: Progress | None) -> int:
    """Each batch replaces its old readings in one transaction, so a stopped run can simply be started again."""
    settings = View(database).reader_settings()
    writer = Writer(database, reader=reader_version(settings))
    stale = writer.stale()
    with ReaderPool(settings, workers, cluster) as pool:
        for start in range(0, len(stale), TEXTS_A_BATCH):
            texts = writer.texts(stale[start : start + TEXTS_A_BATCH])
            writer.commit(Batch(readings=pool.submit(texts)()), replace_readings=True)
            if progress:
                progress((start + len(texts)) / len(stale), start + len(texts))
    return len(stale)
