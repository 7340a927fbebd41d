"""What the one process that writes can take, which limits an ingest however many machines read for it.

    python -m benchmarks.writer --data DIR --documents 1000000

Real CMIN texts are read once. They are then ingested again and again, each time with another number after them, through
a stand-in for a cluster that at once hands back those readings, pickled as Ray would. So the time is that of parsing,
looking up, unpickling and writing.
"""

import argparse
import json
import pickle
import random
import resource
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import finloom
from benchmarks.corpora import CORPORA
from finloom.ingest.ingest import ingest
from finloom.reader.reader import read_texts
from finloom.sources.options import SourceOptions
from finloom.sources.walk import Walk
from finloom.store.writer import Said

TEXTS, STEPS = 4000, 5


class AlreadyRead:
    cores = 1000

    def __init__(self, texts: list[str]) -> None:
        self._readings = dict(zip(texts, map(pickle.dumps, read_texts(texts)), strict=True))

    def map(self, _: object, tasks: list[list[str]]) -> Iterator[list[object]]:
        return ([pickle.loads(self._readings[text.rpartition(" ")[0]]) for text in task] for task in tasks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--documents", type=int, default=1_000_000)
    args = parser.parse_args()
    texts = [document.text.strip() for document in random.Random(0).sample(CORPORA["cmin"](args.data), TEXTS)]
    cluster, step = AlreadyRead(texts), args.documents // STEPS
    print(f"{sum(len(text.split()) for text in texts) / TEXTS:.0f} words a document")
    print("| Documents in the store | Facts | Documents a CPU-second | Size | Peak memory |")
    with tempfile.TemporaryDirectory() as folder:
        store, path, facts = finloom.open(Path(folder, "a.finloom")), Path(folder, "news.jsonl"), 0
        for end in range(step, args.documents + 1, step):
            with path.open("w") as file:
                for number in range(end - step, end):
                    row = {"text": f"{texts[number % TEXTS]} {number}", "published_at": "2020-01-02T12:00:00Z"}
                    print(json.dumps(row), file=file)
            started = time.process_time()
            summary = ingest(
                store.database, Walk([path]), SourceOptions(), said=Said(), workers=None, cluster=cluster, progress=None
            )
            rate, facts = step / (time.process_time() - started), facts + summary.added["facts"]
            size, peak = store.database.path.stat().st_size, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(f"| {end:,} | {facts:,} | {rate:,.0f} | {size / 1e9:.2f} GB | {peak / 1e6:.2f} GB |", flush=True)


if __name__ == "__main__":
    main()
