"""Files as a stream of batches that have been read. While the caller takes one, the pool reads the next."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from finloom.ingest.pool import TASK, ReaderPool
from finloom.schema.inputs import Document, Problem
from finloom.schema.names import ticker_key
from finloom.schema.records import Readings
from finloom.sources.options import SourceOptions
from finloom.sources.recognise import read_file
from finloom.sources.walk import Walk
from finloom.store.writer import Batch

# Called with the share of the input that is done, and the number of documents so far.
Progress = Callable[[float, int], None]
TASKS_A_WORKER = 4
MOST_TASKS = 128  # in a batch; it bounds the memory of the process that writes
TABLE_ROWS = 250_000


def _batches(walk: Walk, options: SourceOptions, characters: int, problems: list[Problem]) -> Iterator[Batch]:
    batch, fill = Batch(), 0.0
    given = (ticker_key(options.ticker),) if options.ticker else ()
    for item in walk.read(partial(read_file, options=options)):
        if isinstance(item, Problem):
            problems.append(item)
        elif isinstance(item, Document):
            item.tickers = item.tickers or given
            batch.documents.append((walk.origin, item))
            fill += (len(item.text) + 20) / characters
        else:
            batch.tables.append((walk.origin, item))
            fill += len(item.rows) / TABLE_ROWS
        if fill >= 1:
            yield batch
            batch, fill = Batch(), 0.0
    if batch.documents or batch.tables:
        yield batch


def read_batches(
    walk: Walk,
    options: SourceOptions,
    problems: list[Problem],
    *,
    choose: Callable[[set[int], set[int]], set[int]],
    pool: ReaderPool,
    progress: Progress | None,
) -> Iterator[Batch]:
    """`choose` is given a batch's text ids and those being read for the batch before, and returns the ones to read."""
    pending: deque[tuple[Batch, dict[int, str], Callable[[], Readings], float]] = deque()
    documents = 0

    def finish() -> Iterator[Batch]:
        nonlocal documents
        batch, _, wait, share = pending.popleft()
        batch.readings = wait()
        yield batch
        documents += len(batch.documents)
        if progress:
            progress(share, documents)

    with pool:
        for batch in _batches(walk, options, TASK * min(TASKS_A_WORKER * pool.workers, MOST_TASKS), problems):
            texts = {document.text_id: document.text for _, document in batch.documents}
            chosen = choose(set(texts), set(pending[0][1] if pending else ())) if texts else set()
            texts = {text_id: text for text_id, text in texts.items() if text_id in chosen}
            pending.append((batch, texts, pool.submit(texts), walk.share_read))
            if len(pending) > 1:
                yield from finish()
        if pending:
            yield from finish()
