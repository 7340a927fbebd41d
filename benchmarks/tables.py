"""The cost of ingesting prices beside DuckDB's own read_csv, and of a folder of small files beside one file.

python -m benchmarks.tables
"""

import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import finloom

STOCKS = DAYS = 1000
FILES, ROUNDS = 90_000, 3


def least(job: Callable[[], object]) -> tuple[float, float]:
    """The least wall and processor seconds of a few runs."""
    times = []
    for _ in range(ROUNDS):
        wall, processor = time.perf_counter(), time.process_time()
        job()
        times.append((time.perf_counter() - wall, time.process_time() - processor))
    return min(wall for wall, _ in times), min(processor for _, processor in times)


def write_prices(path: Path, days: int) -> Path:
    random = np.random.default_rng(0)
    close = (50 * np.exp(random.normal(0, 0.02, (days, STOCKS)).cumsum(axis=0))).round(2).ravel()
    keys = [pd.bdate_range("2016-01-04", periods=days), [f"T{number}" for number in range(STOCKS)]]
    columns = {"open": close, "high": close + 1, "low": close / 2, "close": close, "adj_close": close}
    columns["volume"] = random.integers(1, 10**7, len(close))
    pd.DataFrame(columns, pd.MultiIndex.from_product(keys, names=["date", "ticker"])).round(2).to_csv(path)
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, numbers = Path(name), count()

        def ingest(path: Path) -> None:
            assert not finloom.open(folder / f"{next(numbers)}.finloom").ingest(path, workers=1).problems

        prices = write_prices(folder / "prices.csv", DAYS)
        start_up = least(partial(ingest, write_prices(folder / "day.csv", 1)))
        whole = least(partial(ingest, prices))
        peer = least(lambda: duckdb.connect().execute("CREATE TABLE bars AS FROM read_csv(?)", [str(prices)]))
        for clock, ours, fixed, theirs in zip(("wall", "processor"), whole, start_up, peer, strict=True):
            print(
                f"A million bars, {clock} time: {ours:.2f} s, of which {fixed:.2f} s is start-up; "
                f"read_csv {theirs:.2f} s; ratio {(ours - fixed) / theirs:.1f}"
            )

        # One text, so that the reader's time does not hide the files'.
        times = pd.date_range("2018-01-01", periods=FILES, freq="10min")
        lines = [json.dumps({"text": "Shares rose.", "created_at": str(at), "source": "wire"}) + "\n" for at in times]
        (folder / "one.jsonl").write_text("".join(lines))
        for number, line in enumerate(lines):
            path = folder / "many" / str(number // 1000) / f"{number}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(line)
        many, one = (least(partial(ingest, folder / part)) for part in ("many", "one.jsonl"))
        for clock, apart, together in zip(("wall", "processor"), many, one, strict=True):
            print(f"{FILES:,} files, {clock} time: {(apart - together) / FILES * 1e6:.0f} microseconds a file more")


if __name__ == "__main__":
    main()
