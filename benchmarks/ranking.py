"""The ranking's speed, and what the graph and the text add to prices.

    python -m benchmarks.ranking speed
    python -m benchmarks.ranking text STORE --test-from D [--test-to D]

`speed` times the whole `finloom evaluate ranking --model lightgbm`, start-up and baselines included, against the CPU
time spent inside LightGBM in that same process, on 1,000 simulated stocks over five years.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import finloom
from finloom.forecast.intervals import estimates

TIMED = """
import atexit, json, resource, sys, time
import lightgbm

inside = 0.0

def timed(function):
    def run(*arguments, **settings):
        global inside
        started = time.process_time()
        result = function(*arguments, **settings)
        inside += time.process_time() - started
        return result
    return run

lightgbm.train, lightgbm.Booster.predict = timed(lightgbm.train), timed(lightgbm.Booster.predict)
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
atexit.register(lambda: print(json.dumps({"whole": time.process_time(), "lightgbm": inside, "gb": peak()})))
from finloom.cli.main import main
main()
"""
GRAPH = ["suppliers", "customers", "competitors", "partners", "sector"]
STEPS = {"prices": ["prices"], "plus graph": ["prices", *GRAPH], "plus text": ["prices", *GRAPH, "events", "tone"]}


class Remembering(finloom.View):
    """Reads each table once for all the evaluations."""

    prices, edges, tone = (cache(read) for read in (finloom.View.prices, finloom.View.edges, finloom.View.tone))


def simulated_bars(stocks: int, days: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    returns = random.normal(0, 0.004, (days, 8)) @ random.normal(0.3, 1, (8, stocks))
    close = 50 * np.exp((returns + random.normal(0, 0.015, returns.shape)).cumsum(0)).ravel()
    opening, up, down = np.exp(random.normal(0, 0.007, (3, len(close))))
    index = pd.MultiIndex.from_product(
        [pd.bdate_range("2015-01-01", periods=days), [f"S{n:04}" for n in range(stocks)]], names=["date", "ticker"]
    )
    high, low = np.maximum(opening, 1) * np.maximum(up, 1), np.minimum(opening, 1) * np.minimum(down, 1)
    columns = {"open": close * opening, "high": close * high, "low": close * low, "close": close}
    return pd.DataFrame(columns | {"volume": random.lognormal(12, 1, len(close)).round()}, index).reset_index()


def speed(test_from: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        prices, store = Path(folder, "prices.parquet"), Path(folder, "market.finloom")
        simulated_bars(1000, 5 * 261).to_parquet(prices)
        finloom.open(store).ingest(prices)
        options = [
            "--model",
            "lightgbm",
            "--test-from",
            test_from,
            "--store",
            store,
            "--predictions",
            f"{folder}/p.csv",
        ]
        printed = subprocess.check_output([sys.executable, "-c", TIMED, "evaluate", "ranking", *options], text=True)
    found = json.loads(printed.splitlines()[-1])
    print(
        f"whole {found['whole']:.0f} CPU-seconds, LightGBM {found['lightgbm']:.0f}, "
        f"ratio {found['whole'] / found['lightgbm']:.2f}, peak {found['gb']:.1f} GB"
    )


def text(store: Path, test_from: str, test_to: str | None) -> None:
    """Rank IC at each step and its gain over prices, each with its 95% interval."""
    view = Remembering(finloom.open(store, create=False).database)
    for horizon in (1, 5, 20):
        found = {}
        for step, groups in reversed(STEPS.items()):
            if step not in found:
                options = {"model": "ensemble", "horizon": horizon, "features": groups}
                result = finloom.evaluate(view, "ranking", test_from=test_from, test_to=test_to, **options)
                task = result.plan.task
                for name, row in {step: "ensemble", "prices": "ensemble on prices"}.items():
                    found[name] = estimates(result.run.tallies[row], task.metrics, task.block)["rank_ic"]
        cells = [found["prices"], *(found[step] - found["prices"] for step in list(STEPS)[1:])]
        print(
            horizon,
            *("{:+.3f} ({:+.3f} to {:+.3f})".format(c.value, *c.interval) for c in cells),
            sep=" | ",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "text"])
    parser.add_argument("store", type=Path, nargs="?")
    parser.add_argument("--test-from", default="2019-07-01")
    parser.add_argument("--test-to")
    given = parser.parse_args()
    if given.what == "speed":
        speed(given.test_from)
    else:
        text(given.store, given.test_from, given.test_to)


if __name__ == "__main__":
    main()
