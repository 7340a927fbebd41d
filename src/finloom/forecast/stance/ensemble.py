"""Ridge regressions on words, characters and sentence vectors, stacked with the rules' evidence."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self
from zlib import crc32

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases, State
from finloom.forecast.stance.cases import coded, wording
from finloom.forecast.stance.linear import Floats, Softmax, ridge
from finloom.forecast.stance.ngrams import Ngrams
from finloom.forecast.stance.patterns import Patterns, load_patterns
from finloom.forecast.stance.phrases import side_of, spans, tokens
from finloom.forecast.stance.rules import SIDES, evidence, side_logits
from finloom.forecast.stance.vectors import vectors

FOLDS = 5
MOST_TEXTS, MOST_CHARACTERS = 50_000, 8_000_000  # a fit takes the latest texts within both
PENALTY, STACK_PENALTY, TRUST = 1.5, 1.0, 2.0
GRAMS = {"words": Ngrams(), "pairs": Ngrams("words", 1, least=2, window=6), "characters": Ngrams("characters", 5, 2)}


def _contrasts(rows: Any, is_class: Any, used: Any) -> Any:
    """How unevenly each feature falls in and outside a class: the naive Bayes weighting of Wang and Manning (2012)."""
    present = rows.sign()
    inside, outside = (present.T @ (used & side[:, None]).astype(np.float32) + 1 for side in (is_class, ~is_class))
    scales = np.abs(np.log(inside / inside.sum(axis=0) / (outside / outside.sum(axis=0))))
    return scales / ((rows.power(2) @ scales).mean(axis=0) + 1e-9)


@dataclass
class Ensemble:
    """The stack is a logistic regression on scores that were held out, which is what calibrates it.

    It starts from the scores' sum and the rules' answer, so a handful of examples cannot turn it against them. With no
    `encoder` it does without vectors, which take most of its time.
    """

    patterns: Patterns = field(default_factory=load_patterns)
    encoder: str | None = "reader"
    device: str = "cpu"

    def fit(self, cases: Cases) -> Self:
        lengths = cases.features["text"].str.len().to_numpy().clip(MOST_CHARACTERS // MOST_TEXTS, 20_000)
        cases = cases.rows(lengths[::-1].cumsum()[::-1] <= MOST_CHARACTERS)
        self.classes, codes = coded(cases)
        texts = cases.features["text"].tolist()
        # A text and its reposts are held out together. The last fit has every text.
        fold = np.unique([crc32(wording(text).encode()) for text in texts], return_inverse=True)[1] % FOLDS
        used = (fold[:, None] != np.arange(FOLDS + 1)) | (fold == 0).all()
        self.grams = {name: replace(grams) for name, grams in GRAMS.items()}
        views = {name: grams.fit_rows(texts) for name, grams in self.grams.items()}
        if self.encoder:
            rows = vectors(texts, self.encoder, self.device)
            self.centre = rows.mean(axis=0)
            views["vectors"] = rows - self.centre
        self.weights, scores = {}, []
        for name, rows in views.items():
            held_out, weights = [], []
            for is_class in (codes == code for code in range(len(self.classes) == 2, len(self.classes))):
                scales = _contrasts(rows, is_class, used) if name in GRAMS else 1.0
                fits = ridge(rows, 2.0 * is_class - 1, used, PENALTY, scales)
                held_out.append((rows @ fits)[np.arange(len(texts)), fold])
                weights.append(fits[:, -1])
            self.weights[name] = np.column_stack(weights)
            scores.append(np.column_stack(held_out))
        stacked, offset = self._stacked(cases, scores)
        self.stack = Softmax(STACK_PENALTY).fit(stacked, codes, len(self.classes), offset)
        return self

    def _each_class(self, scores: Any) -> Any:
        """Of two classes, only the second has scores of its own."""
        return np.hstack([-scores, scores]) if len(self.classes) == 2 else scores

    def _stacked(self, cases: Cases, scores: list[Any]) -> tuple[Floats, Floats]:
        found = evidence(cases, self.patterns)
        by_side = dict(zip(SIDES, side_logits(found).T, strict=True))
        ruled = np.column_stack([by_side.get(side_of(label) or "", np.zeros(len(cases))) for label in self.classes])
        rows = np.hstack([*scores, ruled, np.sqrt(found[:, :-1]) / 2, found[:, -1:]])
        return rows, TRUST * self._each_class(np.mean(scores, axis=0)) + ruled / 2

    def predict(self, cases: Cases) -> pd.DataFrame:
        texts = cases.features["text"].tolist()
        views = {name: grams.rows(texts) for name, grams in self.grams.items()}
        if self.encoder:
            views["vectors"] = vectors(texts, self.encoder, self.device) - self.centre
        scores = [rows @ self.weights[name].astype(float) for name, rows in views.items()]
        return pd.DataFrame(self.stack.probabilities(*self._stacked(cases, scores)), columns=self.classes)

    def words(self, cases: Cases, labels: Sequence[str]) -> list[list[str]]:
        """Each case's words with the most weight for its label, as they are written."""
        weights, found = self._each_class(self.weights["words"]), []
        for text, label in zip(cases.features["text"], labels, strict=True):
            written = dict(zip(tokens(text), (text[start:end] for start, end in spans(text)), strict=True))
            written = {word: shown for word, shown in written.items() if len(word) > 1 or not word.isascii()}
            pulls = self.grams["words"].weights_of(list(written), weights[:, self.classes.index(label)])
            ranked = sorted(zip(pulls, written.values(), strict=True), reverse=True)
            found.append([word for pull, word in ranked if pull > max(0, ranked[0][0] / 3)])
        return found

    def state(self) -> State:
        state: State = {"classes": json.dumps(self.classes), "stack": self.stack.weights, "bias": self.stack.bias}
        for name, grams in self.grams.items():
            state |= {f"{name}.hashes": grams.hashes, f"{name}.rarity": grams.rarity}
        return state | self.weights | ({"centre": self.centre} if self.encoder else {})

    def restore(self, state: Any) -> None:
        self.classes, self.centre, self.stack = json.loads(state["classes"]), state.get("centre"), Softmax()
        self.stack.weights, self.stack.bias = state["stack"], state["bias"]
        self.grams = {n: replace(s).restore(state[f"{n}.hashes"], state[f"{n}.rarity"]) for n, s in GRAMS.items()}
        self.weights = {name: state[name] for name in (*GRAMS, "vectors") if name in state}
