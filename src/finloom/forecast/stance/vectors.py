"""A vector for each text, and a model on those alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.forecast.encoders import encode_each
from finloom.forecast.protocols import Cases
from finloom.forecast.stance.cases import coded
from finloom.forecast.stance.linear import Softmax

OPENING = 1000  # characters; an encoder's cost grows with their square, and a report says where it stands early
REMEMBERED, AT_ONCE = 200_000, 5000  # texts; each fold of an evaluation asks for those of the last again
_known: dict[tuple[str, str, str], NDArray[np.float32]] = {}


def vectors(texts: Iterable[str], encoder: str = "reader", device: str = "cpu") -> NDArray[np.float32]:
    """One row a text, of unit length."""
    global _known
    known = _known = _known if len(_known) < REMEMBERED else {}
    keys = [(text[:OPENING], encoder, device) for text in texts]
    new = [key for key in dict.fromkeys(keys) if key not in known]
    for part in (new[i : i + AT_ONCE] for i in range(0, len(new), AT_ONCE)):
        found = encode_each([text for text, _, _ in part], encoder, device)
        known.update(zip(part, (vector / np.linalg.norm(vector) for vector in found), strict=True))
    return np.array([known[key] for key in keys], np.float32)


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
