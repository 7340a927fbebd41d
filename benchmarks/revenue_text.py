"""What CMIN-US's news adds to a forecast of revenue, on the companies that it was collected for.

    python -m benchmarks.revenue_text --data DIR --store FILE

The store must hold all of CMIN-US. The statements and earnings dates are added to it.
"""

import argparse
from pathlib import Path

import finloom
from benchmarks.revenue import add_tables
from finloom.forecast.revenue.scores import gain_on


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--store", type=Path, required=True)
    given = parser.parse_args()
    store = add_tables(given.store, given.data, "dates")
    period = {"test_from": "2019-01-01", "test_to": "2021-06-30"}  # the news of 2018 is only learned from
    result = finloom.evaluate(store, "revenue", model="ensemble", without="sector", **period)
    print(result.summary())
    run, companies = result.run, result.run.dataset.cases.keys["company"]
    rows = run.rows & run.dataset.known & companies.isin(store.prices()["company"]).to_numpy()
    covered = ", ".join(f"{name} {cases[rows].mean():.0%}" for name, cases in run.dataset.covered.items())
    print(f"\nCMIN's {companies[rows].nunique()} companies with statements ({covered}):")
    print(*gain_on(result.plan.task, run, rows))


if __name__ == "__main__":
    main()
