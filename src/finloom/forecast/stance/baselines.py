"""The commonest label, and logistic regression on TF-IDF."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases
from finloom.forecast.stance.cases import coded
from finloom.forecast.stance.linear import Softmax
from finloom.forecast.stance.ngrams import Ngrams


@dataclass
class Majority:
    """Each class's share of the training cases."""

    def fit(self, cases: Cases) -> Self:
        self.classes, codes = coded(cases)
        self.shares = np.bincount(codes) / len(codes)
        return self

    def predict(self, cases: Cases) -> pd.DataFrame:
        return pd.DataFrame(np.tile(self.shares, (len(cases), 1)), columns=self.classes)


@dataclass
class Tfidf:
    """Words and pairs of words, with emoji and punctuation, and classes weighted alike."""

    def fit(self, cases: Cases) -> Self:
        self.classes, codes = coded(cases)
        self.ngrams = Ngrams()
        rows = self.ngrams.fit_rows(cases.features["text"].tolist())
        self.regression = Softmax(penalty=0.5, balanced=True).fit(rows, codes, len(self.classes))
        return self

    def predict(self, cases: Cases) -> pd.DataFrame:
        rows = self.ngrams.rows(cases.features["text"].tolist())
        return pd.DataFrame(self.regression.probabilities(rows), columns=self.classes)
