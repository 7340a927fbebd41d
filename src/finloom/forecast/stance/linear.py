"""Logistic and ridge regression, on dense or sparse rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]

TOLERANCE, MOST_PASSES = 0.02, 40


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@dataclass
class Softmax:
    """`penalty` is on half the squared weights, against the summed loss. `balanced` weighs all classes alike."""

    penalty: float = 1.0
    balanced: bool = False

    def fit(self, rows: Any, codes: Codes, classes: int, offset: Floats | float = 0.0) -> Self:
        """`offset` is added to the logits: the penalty pulls the answers toward it."""
        from scipy.optimize import minimize

        truth = np.eye(classes)[codes]
        shares = (len(codes) / classes / truth.sum(axis=0)[codes] if self.balanced else np.ones(len(codes)))[:, None]
        rows = rows.astype(float)

        def loss(flat: Floats) -> tuple[float, Floats]:
            weights, bias = flat[classes:].reshape(-1, classes), flat[:classes]
            said = softmax(rows @ weights + bias + offset)
            errors = shares * (said - truth)
            value = self.penalty * (weights**2).sum() / 2 - (shares * truth * np.log(said + 1e-300)).sum()
            return value, np.concatenate([errors.sum(axis=0), (rows.T @ errors + self.penalty * weights).ravel()])

        start = np.zeros((rows.shape[1] + 1) * classes)
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200, "ftol": 1e-6, "maxcor": 6})
        self.weights, self.bias = found.x[classes:].reshape(-1, classes), found.x[:classes]
        return self

    def probabilities(self, rows: Any, offset: Floats | float = 0.0) -> Floats:
        return softmax(rows @ self.weights + self.bias + offset)


def ridge(rows: Any, target: Floats, used: NDArray[np.bool_], penalty: float, scales: Any = 1.0) -> Any:
    """Weights for each column of `used`, which marks the rows of one fit. `scales` multiply squared features.

    Conjugate gradients on the dual problems, all at once: the folds of a cross-validation share each pass.
    """
    mask = used.astype(np.float32)
    left = ((target[:, None] - target @ mask / mask.sum(axis=0)) * mask).astype(np.float32)
    duals, direction, size = np.zeros_like(left), left.copy(), (left**2).sum(axis=0)
    enough = TOLERANCE**2 * size
    for _ in range(MOST_PASSES):
        if (size <= enough).all():
            break
        moved = (rows @ (scales * (rows.T @ direction))) * mask + penalty * direction
        step = size / ((direction * moved).sum(axis=0) + 1e-30)
        duals, left = duals + step * direction, left - step * moved
        size, last = (left**2).sum(axis=0), size
        direction = left + size / (last + 1e-30) * direction
    return scales * (rows.T @ duals)
