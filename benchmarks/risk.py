"""Evaluate `risk` on the S&P 500's earnings releases, through the command.

python -m benchmarks.risk --data DIR --store FILE [--split test] [--origin before]
"""

import argparse
import subprocess
import sys
from pathlib import Path

import finloom

SPLITS = {"validation": ("2014-01-01", "2015-09-30"), "test": ("2016-01-01", "2016-12-31")}
TABLES = ("sp500-prices-2013-2018", "earnings-dates/earnings_latest.csv.xz", "vix-daily", "sp500-constituents/history")


def add_tables(path: Path, data: Path, *more: str) -> finloom.Store:
    store = finloom.open(path)
    if store.earnings().empty:
        store.ingest(*(data / name for name in (*TABLES, *more)))
    return store


def main() -> None:
    parser = argparse.ArgumentParser(description="Further options go to `finloom evaluate risk`.")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--store", type=Path, required=True, help="the tables are added, unless it has earnings dates")
    parser.add_argument("--split", choices=SPLITS, default="validation")
    given, others = parser.parse_known_args()
    add_tables(given.store, given.data)
    first, last = SPLITS[given.split]
    options = ["--store", str(given.store), "--test-from", first, "--test-to", last, *others]
    subprocess.run([sys.executable, "-m", "finloom", "evaluate", "risk", *options], check=True)


if __name__ == "__main__":
    main()
