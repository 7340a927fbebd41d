"""Link prediction on a public temporal graph, through `finloom ingest` and `finloom evaluate links`.

    python -m benchmarks.links findkg|icews14 --data DIR [--tune] [--keep FOLDER] [OPTIONS OF EVALUATE]

The graph becomes a CSV of names and dates. The test is its validation split or, with --tune, as many of the last
training steps, and then the validation split is not read. The figures are worked out from the predictions file.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

# The first day, the days in a unit of the time column, the step, and the days to test.
GRAPHS = {"findkg": ("2018-01-07", 7, "week", 91), "icews14": ("2014-01-01", 1 / 24, "day", 30)}


def read(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(next(folder.glob(f"{name}.txt*")), sep="\t", header=None, quoting=3, keep_default_na=False)


def facts_of(folder: Path, splits: list[str]) -> pd.DataFrame:
    first_day, unit, *_ = GRAPHS[folder.name]
    entities, relations = (read(folder, name).set_index(1)[0] for name in ("entity2id", "relation2id"))
    rows = pd.concat([read(folder, split) for split in splits], ignore_index=True)
    return pd.DataFrame(
        {
            "subject": rows[0].map(entities),
            "relation": rows[1].map(relations),
            "object": rows[2].map(entities),
            "published_at": pd.Timestamp(first_day) + pd.to_timedelta((rows[3] * unit).round(), unit="D"),
        }
    )


def finloom(folder: Path, *arguments: str) -> None:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "finloom", *arguments], cwd=folder, check=True)
    print(
        f"{arguments[0]}: {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before:.0f} CPU-seconds", flush=True
    )


def run(graph: Path, more: list[str], tune: bool, folder: Path) -> None:
    *_, step, days = GRAPHS[graph.name]
    facts = facts_of(graph, ["train"] if tune else ["train", "valid"])
    facts.to_csv(folder / "facts.csv", index=False)
    start = facts["published_at"].max() - pd.Timedelta(days=days - 1)
    tested = facts[facts["published_at"] >= start]
    for name, rows in (("In all", facts), ("In the test", tested)):
        print(f"{name}, {rows.duplicated().sum():,} of {len(rows):,} rows repeat another.", flush=True)
    finloom(folder, "ingest", "facts.csv")
    options = ["--test-from", f"{start:%Y-%m-%d}", "--step", step, "--predictions", "ranks.csv", *more]
    finloom(folder, "evaluate", "links", *options)
    ranks = pd.read_csv(folder / "ranks.csv", keep_default_na=False)
    days_known = pd.to_datetime(ranks["known_at"]).dt.tz_convert("America/New_York").dt.tz_localize(None).dt.normalize()
    every_row = tested.merge(ranks.assign(published_at=days_known))
    for name, rank in (("distinct facts", ranks["rank"]), ("rows, repeats included", every_row["rank"])):
        hits = ", ".join(f"Hits@{top} {(rank <= top).mean():.4f}" for top in (1, 3, 10))
        print(f"{len(rank):,} {name}: MRR {(1 / rank).mean():.4f}, {hits}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", choices=GRAPHS)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--keep", type=Path, help="an empty folder in which to leave the store and the predictions")
    given, more = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        run(given.data / given.graph, more, given.tune, given.keep or Path(folder))


if __name__ == "__main__":
    main()
