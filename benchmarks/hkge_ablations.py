"""TA-HKGE beside its ablations and LightGBM, each fitted once on all that was settled before the test period.

    python -m benchmarks.hkge_ablations STORE --test-from 2021-01-01 [--horizon 5] [--models hkge@prices ridge ...]

`NAME@prices` is a model on prices alone, and `NAME#1` is its second seed.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

import finloom
from finloom.forecast.fits import Fits
from finloom.forecast.intervals import Estimate
from finloom.forecast.plan import Plan
from finloom.forecast.ranking.hkge import VARIANTS
from finloom.forecast.ranking.task import Ranking
from finloom.forecast.walkforward import WalkForward


def shown(estimate: Estimate) -> str:
    return "{:.3f} ({:.3f} to {:.3f})".format(estimate.value, *estimate.interval)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--test-from", required=True)
    parser.add_argument("--test-to")
    parser.add_argument("--horizon", type=int, default=5)
    parser.add_argument("--models", nargs="*", default=["hkge#1", "hkge@prices", "lightgbm", *list(VARIANTS)[1:]])
    args = parser.parse_args()
    view, task = finloom.open(args.store), Ranking(horizon=args.horizon)
    view = view.as_of(args.test_to) if args.test_to else view
    dataset = task.dataset(view, list(task.inputs))
    rows = np.asarray(dataset.cases.keys["origin"] >= view.market.instant(args.test_from, start_of_day=True))
    walk = WalkForward(view, Plan.of(task), replace(dataset, fold=rows.astype(np.int64)), Fits())
    print("| Model | Rank IC | IC | The lead of `hkge` in rank IC | CPU-seconds |")
    whole = None
    for label in ["hkge", *args.models]:
        model, _, seed = label.partition("#")
        name, _, inputs = model.partition("@")
        started = time.process_time()
        outputs, _ = walk.outputs({name: task.models[name]}, [inputs] if inputs else task.inputs, rows, int(seed or 0))
        found = walk.measure(walk.tally(outputs))
        lead = shown(whole - found["rank_ic"]) if whole else ""
        whole = whole or found["rank_ic"]
        cells = label, shown(found["rank_ic"]), shown(found["ic"]), lead, f"{time.process_time() - started:.0f}"
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
