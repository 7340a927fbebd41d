"""RiskLabs and the LSTMs on ec2017-volatility, MAEC-15 and MAEC-16, with each set's own labels and split.

    python -m benchmarks.risklabs --data DIR --store FILE [--split test] [--sets ...] [--models ...] [--seeds 3]

They learn from the set's calls alone. For the test, the validation calls choose the loss weight and the epochs, and are
then learned from too. Errors are means over the seeds, and intervals come from blocks of days.
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.risk import add_tables
from benchmarks.risk_calls import labelled, mean_error
from benchmarks.risk_sets import SETS, SPLITS
from finloom.forecast.protocols import Cases
from finloom.forecast.risk.learning import Learner
from finloom.forecast.risk.lstm import AttentionLstm, Lstm
from finloom.forecast.risk.outcomes import HORIZONS, LOG_VOLS
from finloom.forecast.risk.risklabs import PARTS
from finloom.forecast.risk.risklabs.model import RiskLabs
from finloom.forecast.risk.risklabs.vectors import Vectors
from finloom.sources.options import SourceOptions
from finloom.sources.recognise import read_file
from finloom.sources.walk import Walk
from finloom.store.view import View

MODELS = {
    "no-call": partial(RiskLabs, without=PARTS),
    "text": partial(RiskLabs, without=("audio",)),
    "audio": partial(RiskLabs, without=("text", "analysis")),
    "text+audio": RiskLabs,
    "paper-no-call": partial(RiskLabs, without=PARTS),
    "paper": RiskLabs,
    "lstm": Lstm,
    "mt-lstm": AttentionLstm,
}
NEED_CALLS = ("text", "audio", "text+audio", "paper")


def maec_vectors(data: Path, view: View, names: set[str]) -> dict[str, dict]:
    archive, vectors = data.resolve() / "maec-2015-2016" / "MAEC_Dataset_2015_2016.tar.xz", Vectors(view)
    calls = [call for call in Walk([archive]).read(partial(read_file, options=SourceOptions())) if call.id in names]
    homes = {call.id: f"{archive}/MAEC_Dataset/{call.id}" for call in calls}
    sounds = vectors.sounds(homes.values())
    return {call.id: vectors.of_text(call.text, call.turns) | sounds[homes[call.id]] for call in calls}


def on_the_set(model: Learner, rows: pd.DataFrame, vectors: dict[str, dict]) -> Learner:
    """Give a model the set's transcripts, which are in no store, and its validation calls."""

    def calls(cases: Cases) -> tuple:
        names = rows["id"][cases.keys.index]
        return [vectors.get(name, {}) for name in names], np.arange(len(names)), np.zeros(len(names))

    def split(cases: Cases) -> tuple:
        validation = np.asarray(rows["split"][cases.keys.index] == "validation")
        return (~validation, validation) if validation.any() else Learner.split(model, cases)

    vars(model).update(calls=calls, split=split, taught=partial(Learner.taught, model))
    return model


def run(cases: Cases, rows: pd.DataFrame, vectors: dict[str, dict], given: argparse.Namespace) -> pd.DataFrame:
    is_whole = np.asarray(cases.target.notna().all(axis=1))
    learned = np.asarray(rows["split"].isin(SPLITS[: SPLITS.index(given.split)])) & is_whole
    tested, table, measured = np.asarray(rows["split"] == given.split), {}, {}
    for name in (name for name in given.models if vectors or name not in NEED_CALLS):
        # The paper's network has VIX as a series, and no table at all.
        seen = replace(cases, groups={"vix": []}) if name.startswith("paper") else cases
        asked, errors, chosen, started = (
            replace(seen, outcome=None, target=None).rows(tested),
            [],
            [],
            time.process_time(),
        )
        for seed in range(given.seeds):
            model = on_the_set(MODELS[name](seed=seed, tracks=False), rows, vectors).fit(seen.rows(learned))
            errors.append((cases.target[tested] - model.predict(asked)[LOG_VOLS].to_numpy()) ** 2)
            chosen.append(f"{model.chosen.weight:g}/{model.chosen.epochs}/{model.chosen.trust:.2f}")
        squares = sum(errors) / len(errors)
        measured[name] = mean_error(squares, rows["day"][tested])
        blind = measured.get("paper-no-call" if name == "paper" else "no-call") if name in NEED_CALLS else None
        gain = [(gap := blind - measured[name]).value, *gap.interval] if blind else [np.nan] * 3
        seconds = (time.process_time() - started) / given.seeds
        table[name] = [
            measured[name].value,
            *measured[name].interval,
            *squares.mean(),
            *gain,
            seconds,
            " ".join(chosen),
        ]
    columns = ["mse", "low", "high", *HORIZONS, "gain", "gain low", "gain high", "seconds", "weight/epochs/trust"]
    return pd.DataFrame.from_dict(table, "index", columns=columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--store", type=Path, required=True, help="a new file, or one that this has filled")
    parser.add_argument("--split", choices=SPLITS[1:], default="validation")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()
    store = add_tables(given.store, given.data)
    for name in given.sets:
        cases, rows = labelled(store, SETS[name](given.data))
        vectors = {} if name == "ec2017" else maec_vectors(given.data, store, set(rows["id"].dropna()))
        table = run(cases, rows, vectors, given)
        print(f"\n{name}, {given.split}\n{table.to_string(float_format='{:.4f}'.format, na_rep='')}", flush=True)


if __name__ == "__main__":
    main()
