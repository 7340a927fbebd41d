"""Each command's CPU time and peak memory on an invented store, and on one ten times as large.

    python -m benchmarks.growth [--copies 3] [--only PATTERN] [--folder DIR]

A store holds copies of the demo's market, each with its own names, tickers and prices. The copies barely touch, so
the network's commands read a second store, of `benchmarks.network`'s facts. Each command is a process of its own.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

FACTS_A_COPY = 10_000
ONE, OTHER = "'Company 5'", "'Company 40'"
QUESTIONS = [
    *(f"{name} {ONE} {OTHER}" for name in ("related", "paths")),
    *(f"{name} {ONE}" for name in ("associates", "neighbours", "exposure", "similar", "buyers")),
    *("makers 'Product 5'", "operators 'Place 5'", "central", "communities", "types", "changes --since 2020-01-01"),
]
TEST_FROM = {"ranking": "04-10", "revenue": "01-01", "risk": "04-01", "stance": "04-01", "links": "04-01"}
COMMANDS = [
    "ingest files --known-at 2021-01-01 --workers 1",
    "extract files/news.jsonl --format jsonl --workers 1",
    *("facts HLCY", "facts --format csv", "documents --search wafers", "info", "unmapped"),
    "sql 'SELECT relation, count(*) FROM facts GROUP BY 1'",
    *("study upgrades --neighbours sector", "consensus --since 2023-01-01", "volatility HLCY"),
    *("call HLCY", "brief HLCY"),
    *(f"evaluate {task} --test-from 2023-{day}" for task, day in TEST_FROM.items()),
    *(f"forecast {asked}" for asked in ("ranking", "revenue", "risk", "stance files/posts.jsonl", "links HLCY")),
    *(f"audit {task} --as-of 2022-10-03" for task in TEST_FROM),
    *("export graph.graphml", "export facts.parquet --facts", "forget files/posts.jsonl"),
    "ingest network.parquet --store network.finloom",
    *(f"network {question} --store network.finloom" for question in QUESTIONS),
]


def write_files(folder: Path, copies: int) -> None:
    import numpy as np
    import pandas as pd

    from benchmarks.network import invented
    from tools.simulate_sample import SAMPLE, simulate_prices

    random, companies = np.random.default_rng(0), pd.read_csv(SAMPLE / "companies.csv")
    days = pd.DatetimeIndex(pd.read_csv(SAMPLE / "prices.csv.xz")["date"].unique())
    releases = pd.read_csv(SAMPLE / "earnings.csv").query("announced_at.isna()")
    words = [*companies["ticker"], *companies["name"].str.split().str[0]]
    named = re.compile(rf"\b({'|'.join(words)})\b")

    def coined(word: str) -> str:
        if word.isupper():
            return "".join(random.choice(list("BCDFGHJKLMNPQRSTVWXZ"), 5))
        return "".join(random.choice(list("bdfgklmnprstvz")) + random.choice(list("aeiou")) for _ in range(4)).title()

    (folder / "files").mkdir(parents=True)
    texts = {path.name: path.read_text() for path in SAMPLE.iterdir() if path.suffix in (".csv", ".jsonl", ".txt")}
    for copy in range(copies):
        names = {word: coined(word) if copy else word for word in words}
        texts["prices.csv"] = simulate_prices(companies, releases, days, random).to_csv(index=False)
        for name, text in texts.items():
            text = named.sub(lambda found, names=names: names[found[0]], text).replace('"id": "', f'"id": "{copy}-')
            with (folder / "files" / name.replace(".txt", f"-{copy}.txt")).open("a") as file:
                file.write(text.partition("\n")[2] if copy and name.endswith(".csv") else text)
    # A relation outside the ontology leaves some types to be guessed.
    invented(FACTS_A_COPY * copies).replace({"relation": {"competes_with": "lends_to"}}).to_parquet(
        folder / "network.parquet"
    )


def cost(command: str, folder: Path) -> tuple[float, float]:
    """CPU-seconds, and the peak in megabytes, with no fit saved by an earlier command."""
    shutil.rmtree(folder / ".market.finloom.models", ignore_errors=True)
    arguments, one_thread = [sys.executable, "-m", "finloom", *shlex.split(command)], {"OMP_NUM_THREADS": "1"}
    with (folder / "notes.txt").open("w+") as notes:
        running = subprocess.Popen(
            arguments, cwd=folder, env=os.environ | one_thread, stdout=subprocess.DEVNULL, stderr=notes
        )
        _, running.returncode, used = os.wait4(running.pid, 0)
        if running.returncode:
            notes.seek(0)
            sys.exit(f"finloom {command} failed: {notes.read()}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=3, help="of the demo's 24 companies, in the smaller store")
    parser.add_argument("--only", default="", help="run only the commands that match this")
    parser.add_argument("--folder", type=Path, help="keep the stores here, or use those that an earlier run kept")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = {size: Path(options.folder or scratch, str(size)) for size in (options.copies, 10 * options.copies)}
        # A child's peak starts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            for size, folder in folders.items():
                if not folder.exists():
                    pool.submit(write_files, folder, size).result()
        print(f"| Command | CPU-seconds | At ten times | Ratio | Peak MB | At ten times | Ratio |\n{'|---' * 7}|")
        for command in filter(re.compile(options.only).search, COMMANDS):
            (time, peak), (longer, higher) = (cost(command, folder) for folder in folders.values())
            shown = re.sub(r" --(known-at|workers|store|test-from|as-of|since) \S+| '.*'", "", command)
            times = f"{time:.1f} | {longer:.1f} | {longer / time:.1f}"
            print(f"| `{shown}` | {times} | {peak:,.0f} | {higher:,.0f} | {higher / peak:.1f} |", flush=True)


if __name__ == "__main__":
    main()
