"""A trained two-class kernel classifier."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class KernelModel:
    """g(x) = Σⱼ βⱼ K(x, xⱼ) + b (Eq. 7), with one βⱼ for each training row."""

    beta: np.ndarray
    intercept: float

    @property
    def support(self) -> np.ndarray:
        """Indices of the training rows that a prediction has to measure."""
        return np.flatnonzero(self.beta)

    def decision(self, kernel: np.ndarray) -> np.ndarray:
        """g for each row of a (points, training rows) kernel matrix."""
        return kernel @ self.beta + self.intercept

    def labels(self, kernel: np.ndarray) -> np.ndarray:
        return signs(self.decision(kernel))


def signs(decision: np.ndarray) -> np.ndarray:
    """Labels of ±1. A tie is negative, as in scikit-learn."""
    return np.where(decision > 0, 1, -1)
