"""FintechKG's table on StockNet, both ways: tweets split at random, and company-quarters walking forward.

    python -m benchmarks.fintechkg --data DIR --store FILE [--encoder NAME] [--seeds 3]

The store must hold StockNet's tweets. The statements are added to it.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.revenue import add_tables
from finloom.forecast.neural.runtime import seeded
from finloom.forecast.protocols import Dataset
from finloom.forecast.revenue import scores
from finloom.forecast.revenue.fintechkg import PROJECTIONS, VARIANTS
from finloom.forecast.revenue.fintechkg.learner import Learner, Sample
from finloom.forecast.revenue.fintechkg.model import HELD, FintechKg
from finloom.forecast.revenue.task import Revenue

FIRST, TESTED, LAST = (pd.Timestamp(day, tz="UTC") for day in ("2014-03-01", "2015-03-01", "2016-04-01"))
ROWS = {name: Learner(**parts) for name, parts in VARIANTS.items()} | {
    f"fintechkg-graph3, {projection}": Learner(3, 0, projection) for projection in PROJECTIONS[1:]
}
Answers = Iterator[tuple[str, np.ndarray, np.ndarray]]  # a row of the table, what happened, and its probabilities


@dataclass
class EachTweetOnce(FintechKg):
    def _told(self, context, keys):
        """A snapshot is longer than a quarter, which would give some tweets two labels."""
        told = super()._told(context, keys).items()
        recent = {origin: rows[rows["known_at"] > origin - pd.Timedelta(days=89)] for origin, rows in told}
        return {origin: rows.drop_duplicates(["unit", "evidence"]) for origin, rows in recent.items() if len(rows)}


def _each_row(seed: int, train: Sample, up: np.ndarray, held: np.ndarray, test: Sample) -> Iterator[tuple]:
    for name, learner in ROWS.items():
        with seeded(seed):
            yield name, replace(learner).fit(train, up, held).predict(test)


def _facts(sample: Sample, rows: np.ndarray) -> Sample:
    """These facts, each as a unit of its own."""
    parts = (sample.text, sample.source, sample.relation, sample.target)
    return Sample(torch.arange(len(rows)), *(part[rows] for part in parts), sample.sequences)


def at_random(dataset: Dataset, rows: np.ndarray, model: FintechKg) -> Answers:
    """As in the paper, every tweet with a fact counts: three fifths train, a fifth validates and a fifth tests."""
    cases, model = dataset.cases.rows(rows), EachTweetOnce(**vars(model) | {"sentences": 10**9})
    sample = model.sample(cases, model.trained_graph(cases.context))
    case = sample.unit.numpy()
    up = dataset.outcome["up"][rows].to_numpy()[case]
    train, test = np.split(np.random.default_rng(model.seed).permutation(len(up)), [len(up) * 4 // 5])
    held = np.arange(len(train)) >= len(train) * 3 // 4
    for name, p_up in _each_row(model.seed, _facts(sample, train), up[train], held, _facts(sample, test)):
        yield name, up[test], p_up
    yield "always up", up[test], np.ones(len(test))
    yield "repeat the last direction", up[test], 1.0 - (cases.features["growth_1"] <= 0).to_numpy()[case[test]]
    for name, by in (("company", cases.keys["company"].to_numpy()[case]), ("company and quarter", case)):
        usual = pd.Series(up[train]).groupby(by[train]).mean()
        yield f"no text, only its {name}", up[test], usual.reindex(by[test]).fillna(1).to_numpy()


def walking_forward(dataset: Dataset, rows: np.ndarray, model: FintechKg) -> Answers:
    """The product's folds and fits, with one sample a fold for all rows. Only cases that have tweets are scored."""
    origins, outcome = dataset.cases.keys["origin"], dataset.outcome["up"].to_numpy()
    for fold in np.unique(dataset.fold[rows & (origins >= TESTED)]):
        now = rows & (dataset.fold == fold)
        past = rows & (dataset.settled_at <= origins[dataset.fold == fold].min()).to_numpy()
        graph = model.trained_graph(dataset.cases.rows(past).context)
        train, test = (model.sample(dataset.cases.rows(part), graph) for part in (past, now))
        learned, tested = (np.flatnonzero(part)[np.unique(s.unit)] for part, s in ((past, train), (now, test)))
        held = np.arange(len(learned)) >= int(len(learned) * (1 - HELD))
        for name, p_up in _each_row(model.seed, train, outcome[learned], held, test):
            yield name, outcome[tested], p_up
        yield "always up", outcome[tested], np.ones(len(tested))
        fell = (dataset.cases.features["growth_1"] <= 0).to_numpy()
        yield "repeat the last direction", outcome[tested], 1.0 - fell[tested]
        companies = dataset.cases.keys["company"].to_numpy()
        usual = pd.Series(outcome[learned]).groupby(companies[learned]).mean()
        yield "no text, only its company", outcome[tested], usual.reindex(companies[tested]).fillna(1).to_numpy()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--encoder", default="reader")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    dataset = Revenue().dataset(
        add_tables(given.store, given.data, "dates").as_of("2016-12-31"), ["statements", "events"]
    )
    rows = dataset.known & dataset.cases.keys["origin"].between(FIRST, LAST).to_numpy()
    for protocol in (at_random, walking_forward):
        found = []
        for seed in range(given.seeds):
            model = FintechKg(encoder=given.encoder, seed=seed)
            for name, up, p_up in protocol(dataset, rows, model):
                found.append(scores.tallies(pd.Series(up), pd.Series(p_up)).sum().rename((name, seed)))
        sums = pd.DataFrame(found).groupby(level=[0, 1], sort=False).sum()
        table = pd.DataFrame(scores.metrics({str(n): c.to_numpy(float)[:, None] for n, c in sums.items()}), sums.index)
        by_row = table[["accuracy", "mcc", "f1_up", "f1_down", "precision", "recall"]].groupby(level=0, sort=False)
        print(f"\n{protocol.__name__}: {sums['cases'].iloc[0]:,.0f} tested; means over {given.seeds} seeds")
        print(by_row.mean().join(by_row.std()[["accuracy", "mcc"]].add_suffix(" sd")).round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
