"""A vector for each text, and a model on those alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.forecast.encoders import encoder as load_encoder
from finloom.forecast.protocols import Cases
from finloom.forecast.stance.cases import coded
from finloom.forecast.stance.linear import Softmax

OPENING = 1000  # characters; an encoder's cost grows with their square, and a report says where it stands early


@lru_cache(maxsize=200_000)
def _vector(text: str, encoder: str, device: str) -> NDArray[np.float32]:
    vector = load_encoder(encoder, device)(text)
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


def vectors(texts: Iterable[str], encoder: str = "reader", device: str = "cpu") -> NDArray[np.float32]:
    """One row a text, of unit length."""
    return np.array([_vector(text[:OPENING], encoder, device) for text in texts])


@dataclass
class Vectors:
    """Logistic regression on sentence vectors, with classes weighted alike."""

    encoder: str = "reader"
    device: str = "cpu"

    def fit(self, cases: Cases) -> Self:
        self.classes, codes = coded(cases)
        rows = vectors(cases.features["text"], self.encoder, self.device)
        self.regression = Softmax(penalty=0.2, balanced=True).fit(rows, codes, len(self.classes))
        return self

    def predict(self, cases: Cases) -> pd.DataFrame:
        rows = vectors(cases.features["text"], self.encoder, self.device)
        return pd.DataFrame(self.regression.probabilities(rows), columns=self.classes)
