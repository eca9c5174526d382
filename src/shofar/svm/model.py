"""A trained two-class kernel classifier."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class KernelModel:
    """g(x) = Σⱼ βⱼ K(x, xⱼ) + b (Eq. 7), with `beta` of shape (training rows,).

    >>> model = KernelModel(np.array([2.0, 0.0, -1.0]), -0.5)
    >>> model.support, model.labels(np.eye(3))
    (array([0, 2]), array([ 1, -1, -1]))
    """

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
    """Labels of ±1, in the shape of `decision`. A tie is negative, as in scikit-learn.

    >>> signs(np.array([0.3, 0.0]))
    array([ 1, -1])
    """
    return np.where(decision > 0, 1, -1)
