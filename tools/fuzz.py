"""Damage sample files at random, ingest and query them, and keep those that end in anything but a clear error.

pytest tests/sources --basetemp samples        # leaves a small file of every format
python tools/fuzz.py samples failures --seconds 300
"""

import argparse
import logging
import random
import re
import shutil
import tempfile
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import finloom

LARGEST, FILES_A_ROUND = 20_000, 150
TOKEN = re.compile(rb"\"[^\"\n]{0,40}\"|[\w.:+-]+|\[[^\[\]]{0,60}\]|\{[^{}]{0,200}\}")
AWKWARD = [
    *(
        "",
        '""',
        '"',
        "null",
        "true",
        "[]",
        "{}",
        "[[1]]",
        '{"a":1}',
        "-1",
        "0",
        "1e999",
        "NaN",
        "inf",
        "9" * 25,
        "1e308",
    ),
    *("0001-01-01", "9999-12-31", '"9999-12-31T23:59:59-12:00"', '"0001-01-01"', "2021-02-30", "25:61", "20211301"),
    *('"\\ud800"', "&#xD800;", "\0", "\r", "\n", ",", "²", "٣", "İ", "<", "&", "(", "%", "1:0", "Q5 2020", "x" * 300),
]


def damaged(content: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.choice([1, 1, 2, 4])):
        tokens = list(TOKEN.finditer(content))
        if tokens and chance.random() < 0.85:
            start, end = chance.choice(tokens).span()
            new = chance.choice(AWKWARD).encode() if chance.random() < 0.8 else chance.choice(tokens)[0]
        else:
            start = chance.randrange(len(content) + 1)
            end, new = start + chance.choice([0, 1, 8, LARGEST]), chance.randbytes(chance.randrange(2))
        content = content[:start] + new + content[end:]
    return content


def failures(files: list[Path]) -> Iterator[tuple[list[Path], str]]:
    """Each fault with the files that cause it, found by halving."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            store = finloom.open(Path(folder, "fuzz.finloom"))
            store.ingest(*files, workers=1)
            for query in ("facts", "documents", "prices", "fundamentals", "earnings", "series", "companies", "info"):
                getattr(store, query)()
    except Exception:
        trace, middle = traceback.format_exc(), len(files) // 2
        halves = (found for half in (files[:middle], files[middle:]) if middle for found in failures(half))
        yield next(halves, (files, trace))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("failures", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    logging.disable()
    samples = defaultdict(list)
    for path in sorted(args.samples.rglob("*.*")):
        if path.is_file() and path.stat().st_size < LARGEST and ".finloom" not in path.name:
            samples[path.relative_to(args.samples).parts[0][:20]].append(path)  # a test's cases count as one
    chance, count = random.Random(args.seed), 0
    while time.process_time() < args.seconds:
        with tempfile.TemporaryDirectory() as folder:
            files = []
            for count in range(count + 1, count + 1 + FILES_A_ROUND):  # noqa: B020
                sample = chance.choice(chance.choice(list(samples.values())))
                files.append(Path(folder, str(count), sample.parent.name, sample.name))
                files[-1].parent.mkdir(parents=True)
                files[-1].write_bytes(damaged(sample.read_bytes(), chance))
            for culprits, trace in failures(files):
                for file in culprits:
                    kept = args.failures / file.relative_to(folder)
                    kept.parent.mkdir(parents=True, exist_ok=True)
                    print(shutil.copy(file, kept))
                print(trace, flush=True)
    print(f"{count:,} damaged files tried")


if __name__ == "__main__":
    main()
