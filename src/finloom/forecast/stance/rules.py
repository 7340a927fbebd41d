"""A stance with no training, from patterns, cues, levels and the reader's tone."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases
from finloom.forecast.stance.cases import coded
from finloom.forecast.stance.linear import Floats, softmax
from finloom.forecast.stance.patterns import Patterns, load_patterns
from finloom.forecast.stance.phrases import side_of
from finloom.forecast.stance.signs import signs
from finloom.schema.errors import UsageError

SIDES = ("long", "short", "education")
COLUMNS = {pair: place for place, pair in enumerate((k, s) for k in ("cue", "pattern", "levels") for s in SIDES)}
TONE = 1.0  # a wholly positive tone, on the scale of the cues' strengths
LESSON = 6.0  # this much teaching halves the lean, as the patterns in a lesson are only examples
SHARPNESS, UNDECIDED, TEACHING = 0.45, 0.3, 0.8


def evidence(cases: Cases, patterns: Patterns) -> Floats:
    """For each case, the weight of its cues, patterns and levels for each side, and last its tone."""
    found = np.zeros((len(cases), len(COLUMNS) + 1))
    if "patterns" in cases.groups:
        for row, text in enumerate(cases.features["text"]):
            for sign in signs(text, patterns):
                found[row, COLUMNS[sign.kind, sign.side]] += sign.weight
    if "tone" in cases.groups:
        found[:, -1] = cases.features["tone"].fillna(0)
    return found


def side_logits(found: Floats) -> Floats:
    """Long, short and education. The root keeps a long report from being surer than its share of evidence allows."""
    long, short, teaching = found[:, :-1].reshape(len(found), -1, len(SIDES)).sum(axis=1).T
    lean = 2 * SHARPNESS * (long - short + TONE * found[:, -1]) / np.sqrt(2 + long + short)
    lean /= 1 + (teaching / LESSON) ** 2
    return np.column_stack([lean / 2, -lean / 2, UNDECIDED + TEACHING * teaching / np.sqrt(2 + teaching) - abs(lean)])


@dataclass
class Rules:
    """It learns only the names of the classes. Unfitted, it answers long, short or education."""

    patterns: Patterns = field(default_factory=load_patterns)

    def __post_init__(self) -> None:
        self.classes = list(SIDES)

    def fit(self, cases: Cases) -> Self:
        labels, _ = coded(cases)
        named = {side_of(label): label for label in labels}
        if not {"long", "short"} <= set(named):
            raise UsageError(
                f"The model rules needs labels such as long and short, or bullish and bearish, not {', '.join(labels)}."
            )
        self.classes = [named[side] for side in SIDES if side in named]
        return self

    def predict(self, cases: Cases) -> pd.DataFrame:
        logits = side_logits(evidence(cases, self.patterns))
        return pd.DataFrame(softmax(logits[:, : len(self.classes)]), columns=self.classes)
