"""Evaluate `risk` on US earnings releases, through the command, or time a forecast beside `arch`.

python -m benchmarks.risk --data DIR --store FILE [--stocks nasdaq] [--split test] [--origin before] [--speed]
"""

import argparse
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import finloom
from finloom.forecast.fits import saved_folder

SPLITS = {"validation": ("2014-01-01", "2015-09-30"), "test": ("2016-01-01", "2016-12-31")}
SP500, NASDAQ = "sp500-prices-2013-2018/SandP_5yr.tar.xz", "rsr-nasdaq/prices-ohlcv.tar.xz"
TABLES = ("earnings-dates/earnings_latest.csv.xz", "vix-daily", "sp500-constituents/history")
TIMED_ON = "2015-09-30"


def add_tables(path: Path, data: Path, *more: str, prices: str | Path = SP500) -> finloom.Store:
    store = finloom.open(path)
    if store.earnings().empty:
        store.ingest(*(data / name for name in (prices, *TABLES, *more)))
    return store


def unpack_nasdaq(data: Path, folder: str) -> Path:
    """RSR's stocks that are not in the S&P 500, so that the two sets share no case."""
    with tarfile.open(data / SP500) as large, tarfile.open(data / NASDAQ) as files:
        taken = {f"NASDAQ_{Path(name).name.removesuffix('_data.csv')}_30Y.csv" for name in large.getnames()}
        files.extractall(folder, (file for file in files if Path(file.name).name not in taken), filter="data")
    return Path(folder)


def speed(store: finloom.Store) -> None:
    """Every stock's forecast from nothing, reading the store included, in CPU time."""
    from arch import arch_model

    def with_arch() -> None:
        for _, returns in store.as_of(TIMED_ON).prices().groupby("ticker")["return"]:
            if returns.count() >= 20:
                fit = arch_model(100 * returns.dropna().to_numpy(), mean="zero").fit(disp="off", show_warning=False)
                fit.forecast(horizon=30)

    def with_finloom() -> None:
        shutil.rmtree(saved_folder(store), ignore_errors=True)
        store.forecast("risk", as_of=TIMED_ON)

    seconds = {}
    for run in (with_finloom, with_arch) * 2:  # the first round pays for the imports
        start = time.process_time()
        run()
        seconds[run] = time.process_time() - start
    ours, theirs = seconds.values()
    print(f"finloom {ours:.1f} s, arch {theirs:.1f} s: {theirs / ours:.1f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description="Further options go to `finloom evaluate risk`.")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--store", type=Path, required=True, help="the tables are added, unless it has earnings dates")
    parser.add_argument("--stocks", choices=["sp500", "nasdaq"], default="sp500")
    parser.add_argument("--split", choices=SPLITS, default="validation")
    parser.add_argument("--speed", action="store_true")
    given, others = parser.parse_known_args()
    with TemporaryDirectory() as folder:
        prices = SP500 if given.stocks == "sp500" else unpack_nasdaq(given.data, folder)
        store = add_tables(given.store, given.data, prices=prices)
    if given.speed:
        speed(store)
        return
    first, last = SPLITS[given.split]
    options = ["--store", str(given.store), "--test-from", first, "--test-to", last, *others]
    subprocess.run([sys.executable, "-m", "finloom", "evaluate", "risk", *options], check=True)


if __name__ == "__main__":
    main()
