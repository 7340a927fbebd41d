"""Read files into a store, a batch at a time, and say what happened."""

import logging
from dataclasses import dataclass

from finloom.cluster.connection import Cluster
from finloom.ingest.pool import ReaderPool
from finloom.ingest.stream import Progress, read_batches
from finloom.reader.version import reader_version
from finloom.schema.inputs import Problem, describe_counts, describe_problems
from finloom.sources.options import SourceOptions
from finloom.sources.walk import Walk
from finloom.store.database import Database
from finloom.store.view import View
from finloom.store.writer import SOURCE_TABLES, Said, Writer

log = logging.getLogger("finloom")

ADDED = ("texts", "sightings", "facts", *(table for table in SOURCE_TABLES if table not in ("sightings", "turns")))


@dataclass(frozen=True, repr=False)
class IngestSummary:
    """`added` counts new rows only.

    `linked_share` is the whole store's, and so are `assumptions` and `findings`, for the kinds of row that were read.
    """

    documents_seen: int
    added: dict[str, int]
    not_english: int
    passed_over: int
    stale_texts: int
    linked_share: float | None
    assumptions: list[str]
    findings: list[str]
    problems: list[Problem]

    def __repr__(self) -> str:
        lines = [f"Added {describe_counts(self.added) or 'nothing new'}."]
        if self.linked_share is not None:
            lines.append(f"{self.linked_share:.0%} of the store's mentions of organizations are linked to a ticker.")
        if self.not_english:
            lines.append(f"{self.not_english:,} texts are not English; they are stored but not read.")
        if self.passed_over:
            lines.append(f"Passed over {self.passed_over:,} files that are not data, such as READMEs and licences.")
        if self.stale_texts:
            lines.append(f"{self.stale_texts:,} texts were read by another reader or ontology; run `finloom reread`.")
        lines += [*self.assumptions, *self.findings]
        if self.problems:
            lines.append(f"Could not read: {len(self.problems):,}.")
        return "\n".join(lines)


def ingest(
    database: Database,
    walk: Walk,
    options: SourceOptions,
    *,
    said: Said,
    workers: int | None,
    cluster: Cluster | None,
    progress: Progress | None,
) -> IngestSummary:
    view = View(database)
    settings = view.reader_settings()
    writer = Writer(database, reader=reader_version(settings), said=said)
    problems: list[Problem] = []
    documents = not_english = 0

    def choose(text_ids: set[int], being_read: set[int]) -> set[int]:
        return writer.unread(text_ids - being_read)

    pool = ReaderPool(settings, workers, cluster)
    for batch in read_batches(walk, options, problems, choose=choose, pool=pool, progress=progress):
        writer.commit(batch)
        documents += len(batch.documents)
        not_english += sum(not reading.is_english for _, reading in batch.readings.values())
    if problems:
        log.warning(describe_problems(problems))
    added = {kind: writer.added[kind] for kind in ADDED}
    return IngestSummary(
        documents,
        added,
        not_english,
        walk.passed_over,
        len(writer.stale()),
        problems=problems,
        **view.health(writer.added),
    )
