"""The research sets of calls: their labels, the prices that come with them, and what was said and heard in MAEC's."""

import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from finloom.forecast.risk.call_numbers import call_numbers
from finloom.forecast.risk.outcomes import HORIZONS, LOG_VOLS
from finloom.sources import sound
from finloom.sources.options import SourceOptions
from finloom.sources.recognise import read_file
from finloom.sources.walk import Walk
from finloom.store.view import View

LABELS = {f"future_{horizon}": name for horizon, name in zip(HORIZONS, LOG_VOLS, strict=True)}
SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class CallSet:
    """`calls` has `id`, `ticker`, `date`, `split` and the labels. `closes` has a column for each day from the call's.

    `history` has only the dates of the augmented history. `formula` makes the set's labels from 31 days of returns,
    and `skipped` is how many of those it passes over.
    """

    calls: pd.DataFrame
    closes: pd.DataFrame
    history: pd.DataFrame
    formula: Callable[[np.ndarray], np.ndarray]
    skipped: int


def _set(read: Callable[[str], tuple[pd.DataFrame, pd.DataFrame]], days: dict[str, int], history: Path) -> tuple:
    parts = []
    for split in SPLITS:
        labels, prices = read(split)
        prices = prices.drop_duplicates("text_file_name")[["text_file_name", "ticker", "time", *days]]
        parts.append(labels[["text_file_name", *LABELS]].merge(prices, how="left").assign(split=split))
    rows = pd.concat(parts, ignore_index=True).rename(columns=LABELS | {"text_file_name": "id"})
    rows = rows.assign(ticker=rows["ticker"].str.upper().replace("RHI.F", "RHT"), date=pd.to_datetime(rows["time"]))
    earlier = pd.read_csv(history, usecols=[0, 1], parse_dates=["day_earnings"]).set_axis(["ticker", "date"], axis=1)
    return rows[["id", "ticker", "date", "split", *LOG_VOLS]], rows[list(days)].rename(columns=days), earlier


def ec2017(data: Path) -> CallSet:
    folder = data / "ec2017-volatility"

    def read(split: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        first, second = {"validation": ("val", "dev")}.get(split, (split, split))
        names = f"{first}_split_Avg_Series_WITH_LOG", f"{second}_price_label"
        return tuple(pd.read_csv(folder / f"{name}.csv.xz") for name in names)

    def formula(returns: np.ndarray) -> np.ndarray:
        return np.column_stack([returns[:, :horizon].std(axis=1) for horizon in HORIZONS])

    days = {f"past_{k}": 1 - k for k in range(1, 31)} | {f"future_{k}": k for k in range(1, 31)}
    days = {name: day for name, day in days.items() if name not in LABELS}  # the labels have the same names
    return CallSet(*_set(read, days, folder / "augmented_EC_earnings_history.csv.xz"), formula, 0)


def maec(data: Path, year: int) -> CallSet:
    folder = data / "maec-2015-2016"

    def read(split: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        stem = f"maec/{year}/maec{year}_{'dev' if split == 'validation' else split}"
        with tarfile.open(folder / "kefvp_labels.tar.xz") as files:
            return tuple(pd.read_csv(files.extractfile(f"{stem}_{kind}.csv")) for kind in ("avg_val", "price_label"))

    def formula(returns: np.ndarray) -> np.ndarray:
        squares = (returns[:, 1:] - returns[:, 1:].mean(axis=1, keepdims=True)) ** 2
        return np.sqrt(np.column_stack([squares[:, :horizon].mean(axis=1) for horizon in HORIZONS]))

    days = {f"past_label_{k}": -k for k in range(30)}
    days |= {f"future_label_{k}": k + 1 for k in range(1, 31) if k not in HORIZONS}  # those four are flags
    return CallSet(*_set(read, days, folder / f"augmented_MAEC{year}_earnings_history.csv.xz"), formula, 1)


SETS = {"ec2017": ec2017, "maec15": partial(maec, year=15), "maec16": partial(maec, year=16)}


def said_and_heard(data: Path, view: View) -> dict[str, pd.DataFrame]:
    """By MAEC's id: the analyser's numbers, and the mean and spread of each acoustic feature over the sentences."""
    archive = data / "maec-2015-2016" / "MAEC_Dataset_2015_2016.tar.xz"
    documents = Walk([archive]).read(partial(read_file, options=SourceOptions()))
    text = call_numbers(view, {document.id: (document.text, document.turns) for document in documents})
    homes = {f"{archive}/MAEC_Dataset/{name}": name for name in text.index}
    tables = {
        homes[home]: pd.DataFrame(rows)
        for home, _, rows in sound.read_sound([str(archive)], homes, sound.acoustic_features)
    }
    audio = pd.DataFrame({name: np.r_[rows.mean(), rows.std()] for name, rows in tables.items()}).T
    return {"text": text.add_prefix("call_"), "audio": audio.add_prefix("audio_")}
