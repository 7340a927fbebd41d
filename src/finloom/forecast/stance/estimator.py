"""A scikit-learn classifier as a model of stance."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from finloom.forecast.models import Estimator
from finloom.forecast.protocols import Cases
from finloom.forecast.stance.ngrams import Ngrams


@dataclass
class TextEstimator(Estimator):
    """A pipeline that starts with a vectorizer gets the texts. Any other gets the TF-IDF of their words."""

    def _rows(self, cases: Cases, fitting: bool = False) -> Any:
        first, texts = self.estimator, cases.features["text"].tolist()
        while hasattr(first, "steps") or hasattr(first, "transformer_list"):
            first = (getattr(first, "steps", None) or first.transformer_list)[0][1]
        if hasattr(first, "build_analyzer"):
            return texts
        if fitting:
            self.ngrams = Ngrams()
        return self.ngrams.fit_rows(texts) if fitting else self.ngrams.rows(texts)

    def fit(self, cases: Cases) -> Self:
        self.reseed()
        self.estimator.fit(self._rows(cases, fitting=True), cases.target)
        return self

    def predict(self, cases: Cases) -> Any:
        if hasattr(self.estimator, "predict_proba"):
            return pd.DataFrame(self.estimator.predict_proba(self._rows(cases)), columns=self.estimator.classes_)
        return self.estimator.predict(self._rows(cases))
