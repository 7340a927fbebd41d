"""HinSAGE on R8, MR or StockEmotions, beside the same vectors with no graph.

    python -m benchmarks.hinsage SET --data DIR --cache DIR [--encoder NAME] [--models NAME...] [--members N] [--test]

Without `--test` it scores validation data: StockEmotions' own, or a fifth of the training split. No scored text is in
the graph. Vectors are kept in the cache, and a Hugging Face encoder runs in batches and in bfloat16 to save time.
"""

import argparse
import hashlib
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import f1_score

from benchmarks.text_graph import lines
from finloom.forecast.encoders import encode_together
from finloom.forecast.stance.cases import of_texts
from finloom.forecast.stance.graph import VARIANTS
from finloom.forecast.stance.graph.model import HinSage
from finloom.forecast.stance.vectors import OPENING

MODELS = VARIANTS | {
    "no-graph": {"link": False, "nodes": ()},
    "hinsage-words-only": {"nodes": ("word",)},
    "hinsage-node-words-only": {"link": False, "nodes": ("word",)},
}


def splits(data: Path, name: str, test: bool) -> list[pd.DataFrame]:
    """The texts to train on and those to score."""
    if name == "stockemotions":
        files = [data / name / f"{part}_stockemo.csv.xz" for part in ("train", "test" if test else "val")]
        return [pd.read_csv(file).rename(columns={"original": "text", "senti_label": "label"}) for file in files]
    if name == "r8":
        rows = [(part, *line.split("\t")) for part in ("train", "test") for line in lines(data, f"R8/{part}.txt")]
    else:
        listed = zip(lines(data, "mr.txt"), lines(data, "corpus/mr.txt"), strict=True)
        rows = [(*line.split("\t")[1:], text) for line, text in listed]
    table = pd.DataFrame(rows, columns=["part", "label", "text"])
    train = table[table["part"] == "train"]
    held = np.random.default_rng(1).permutation(len(train)) % 5 == 0
    return [train, table[table["part"] == "test"]] if test else [train[~held], train[held]]


@dataclass
class Cached(HinSage):
    folder: Path = Path()

    def word_vectors(self, words):
        path, keys = self.folder / f"{self.encoder.replace('/', '--')}.npz", [*map(digest, words)]
        known = dict(zip(*np.load(path).values(), strict=True)) if path.exists() else {}
        if new := {key: word for key, word in zip(keys, words, strict=True) if key not in known}:
            with torch.autocast("cpu", torch.bfloat16):
                known.update(zip(new, encode_together(list(new.values()), self.encoder), strict=True))
            self.folder.mkdir(exist_ok=True)
            np.savez(path, keys=list(known), vectors=list(known.values()))
        return np.stack([known[key] for key in keys])

    def text_vectors(self, texts):
        rows = self.word_vectors([text[:OPENING] for text in texts])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def digest(text: str) -> str:
    return hashlib.md5(text.encode()).hexdigest()


def regression(model: Cached, train: pd.DataFrame, scored: pd.DataFrame) -> pd.DataFrame:
    past, rows = (model.text_vectors(part["text"]) for part in (train, scored))
    past, rows = ((each - past.mean(0)) / past.std(0) for each in (past, rows))
    settings = {"l1_ratios": [0], "scoring": "neg_log_loss", "use_legacy_attributes": False, "max_iter": 300}
    fitted = LogisticRegressionCV(Cs=[0.001, 0.003, 0.01, 0.03, 0.1], cv=3, **settings).fit(past, train["label"])
    return pd.DataFrame(fitted.predict_proba(rows), columns=fitted.classes_)


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equal size."""
    return np.mean([abs((confidence - right)[rows].mean()) for rows in np.array_split(confidence.argsort(), 10)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=["r8", "mr", "stockemotions"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--encoder", default="reader")
    parser.add_argument("--models", nargs="*", choices=MODELS, default=["hinsage", "hinsage-node"])
    parser.add_argument("--members", type=int, default=HinSage.members)
    parser.add_argument("--test", action="store_true")
    args = parser.parse_args()
    torch.set_num_threads(1)
    train, scored = splits(args.data, args.set, args.test)
    truth, shared = scored["label"].to_numpy(), {"encoder": args.encoder, "folder": args.cache}
    print("| Model | Accuracy | Gain on the vectors alone, 95% | Macro-F1 | Calibration error | CPU-s |")
    for name in ["vectors", *args.models]:
        started = time.process_time()
        if name == "vectors":
            said = regression(Cached(**shared), train, scored)
            plain = said.idxmax(axis=1).to_numpy() == truth
        else:
            model = Cached(**shared, **MODELS[name], members=args.members)
            said = model.fit(of_texts(train["text"], train["label"])).predict(of_texts(scored["text"]))
        right = said.idxmax(axis=1).to_numpy() == truth
        gain = right.astype(float) - plain
        scores = (
            f"{right.mean():.4f} | {gain.mean():+.3f} ± {1.96 * gain.std() / len(gain) ** 0.5:.3f} | "
            f"{f1_score(truth, said.idxmax(axis=1), average='macro'):.3f} | "
            f"{calibration_error(said.max(axis=1).to_numpy(), right):.3f}"
        )
        print(f"| {name} | {scores} | {time.process_time() - started:.0f} |", flush=True)


if __name__ == "__main__":
    main()
