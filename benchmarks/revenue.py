"""Evaluate `revenue` on the Macrotrends statements, through the command.

python -m benchmarks.revenue --data DIR --store FILE [--inputs all] [--split test]
"""

import argparse
import subprocess
import sys
from pathlib import Path

import finloom

RENAMES = Path(__file__).parent / "tables" / "renames.csv"
SPLITS = {
    "validation": ("2014-01-01", "2016-12-31"),
    "test": ("2017-01-01", "2021-06-30"),
}
# Each table, with the day whose tickers it uses.
STATEMENTS = {"macrotrends-fundamentals": "2023-03-26"}
DATES = {"earnings-dates/earnings_latest.csv.xz": "2019-08-15", "earnings-dates/merged_earnings.csv.xz": "2025-06-30"}
OTHERS = {
    "fred-macro": None,
    "vix-daily": None,
    "sp500-constituents/history": None,
    "sp500-prices-2013-2018": "2018-02-07",
}
INPUTS = {"statements": STATEMENTS, "dates": STATEMENTS | DATES, "all": STATEMENTS | DATES | OTHERS}


def add_tables(path: Path, data: Path, inputs: str) -> finloom.Store:
    store = finloom.open(path)
    if store.fundamentals(concepts="revenue").empty:
        store.ingest(RENAMES)
        for name, day in INPUTS[inputs].items():
            store.ingest(data / name, tickers_as_of=day)
    return store


def main() -> None:
    parser = argparse.ArgumentParser(description="Further options go to `finloom evaluate revenue`.")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--store", type=Path, required=True, help="the tables are added, unless it holds statements")
    parser.add_argument("--inputs", choices=INPUTS, default="all")
    parser.add_argument("--split", choices=SPLITS, default="validation")
    given, others = parser.parse_known_args()
    add_tables(given.store, given.data, given.inputs)
    first, last = SPLITS[given.split]
    options = ["--store", str(given.store), "--test-from", first, "--test-to", last, *others]
    subprocess.run([sys.executable, "-m", "finloom", "evaluate", "revenue", *options], check=True)


if __name__ == "__main__":
    main()
