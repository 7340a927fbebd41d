"""Stance on posts that their authors tagged, and with no training on TradingView ideas.

Usage: python -m benchmarks.stance --data DIR [SET]... [--validate] [--model NAME]... [--speed]

stockemotions has its standard split. stocktwits has none, so a fifth of its distinct texts, chosen by their hash, is
the test. The labels of the ideas are model-labelled.
"""

import argparse
import hashlib
import json
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import pandas as pd

from finloom.forecast.protocols import Cases
from finloom.forecast.stance import ngrams, scores, signs
from finloom.forecast.stance.answers import read_reports
from finloom.forecast.stance.cases import as_cases, wording
from finloom.forecast.stance.ensemble import Ensemble
from finloom.forecast.stance.rules import Rules
from finloom.forecast.stance.task import Stance
from finloom.schema.records import ReaderSettings
from finloom.sources.options import SourceOptions

MODELS = ["majority", "rules", "vectors", "tfidf", "ensemble"]


def cases_of(path: Path, labels: pd.Series) -> Cases:
    """As `finloom forecast stance` reads the file, so a model sees nothing of it but the texts."""
    documents, unread = read_reports([path], SourceOptions(), ReaderSettings())
    assert not unread and len(documents) == len(labels)
    return replace(as_cases(documents.assign(known_at=pd.Timestamp(0, tz="UTC"))), target=labels)


def stockemotions(data: Path, validate: bool) -> Iterator[Cases]:
    for split in "train", "val" if validate else "test":
        path = data / "stockemotions" / f"{split}_stockemo.csv.xz"
        yield cases_of(path, pd.read_csv(path)["senti_label"])


def stocktwits(data: Path, validate: bool) -> Iterator[Cases]:
    path = data / "stocktwits-bullish-bearish-2020" / "stocktwits_labelled.csv.xz"
    cases = cases_of(path, pd.read_csv(path, names=["label", "text"])["label"])
    words = cases.features["text"].map(wording)
    fifth = words.map(lambda text: crc32(text.encode()) % 10 // 2).where(~words.duplicated())
    yield cases.rows((fifth > validate).to_numpy())
    yield cases.rows((fifth == int(validate)).to_numpy())


def tradingview(data: Path) -> Cases:
    path = data / "tradingview-ideas-sample" / "ideas.jsonl.xz"
    labels = json.loads((Path(__file__).parent / "labels" / "stance-tradingview.json").read_bytes())
    ideas = pd.read_json(path, lines=True, dtype=False)
    names = ideas["symbol"] + " " + ideas["published"] + " " + ideas["title"]
    return cases_of(path, names.map(lambda name: labels[hashlib.sha256(name.encode()).hexdigest()[:16]]))


def show(name: str, test: Cases, chances: pd.DataFrame) -> None:
    outputs = scores.as_outputs(chances, test.keys.reset_index(drop=True))
    sums = scores.tallies(test.target.reset_index(drop=True), outputs)
    found = scores.metrics({column: values.to_numpy(float) for column, values in sums.items()})
    print(f"  {name:12}", *(f"{metric} {value:.3f}" for metric, value in found.items()), sep="  ", flush=True)


def speed(train: Cases, test: Cases) -> None:
    """Both learn from words and characters, calibrate on five folds, and label the test posts."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char", ngram_range=(1, 5), min_df=2, sublinear_tf=True)
    peer = make_pipeline(make_union(words, characters), CalibratedClassifierCV(LinearSVC(C=0.2), ensemble=False))
    for cached in signs.signs, ngrams._words, ngrams._characters:
        cached.cache_clear()
    start = time.process_time()
    ours = Ensemble(encoder=None).fit(train).predict(test)
    middle = time.process_time()
    theirs = peer.fit(train.features["text"], train.target).predict_proba(test.features["text"])
    end = time.process_time()
    show("no vectors", test, ours)
    show("scikit-learn", test, pd.DataFrame(theirs, columns=peer.classes_))
    print(
        f"  {middle - start:.1f} against {end - middle:.1f} CPU-seconds: {(end - middle) / (middle - start):.1f} times"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("sets", nargs="*", default=["stockemotions", "stocktwits", "tradingview"])
    parser.add_argument("--validate", action="store_true", help="score on validation data, and leave the test alone")
    parser.add_argument("--model", action="append", help=f"default: {', '.join(MODELS)}")
    parser.add_argument("--pretrained", help="the encoder that `finetuned` starts from")
    parser.add_argument("--speed", action="store_true", help="also time the ensemble beside scikit-learn")
    options = parser.parse_args()
    for name in options.sets:
        if name == "tradingview":
            if not options.validate:
                ideas = tradingview(options.data)
                print(f"{name}: {len(ideas)} ideas")
                show("rules", ideas, Rules().predict(ideas))
            continue
        train, test = {"stockemotions": stockemotions, "stocktwits": stocktwits}[name](options.data, options.validate)
        print(f"{name}: {len(train):,} to learn from, {len(test):,} to score")
        for model in options.model or MODELS:
            fitted = Stance(pretrained=options.pretrained).models[model]().fit(train)
            show(model, test, fitted.predict(replace(test, target=None)))
        if options.speed:
            speed(train, test)


if __name__ == "__main__":
    main()
