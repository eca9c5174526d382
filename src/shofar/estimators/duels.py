"""Several classes as one two-class problem, a duel, for each pair of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shofar.kernels.noise import NoiseModel
from shofar.svm.model import KernelModel
from shofar.svm.voting import pairs, vote


@dataclass(frozen=True)
class Duel:
    """The training `rows` of two classes. The later class has the label +1."""

    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    whole_matrix: np.ndarray

    @property
    def matrix(self) -> np.ndarray:
        if len(self.rows) == len(self.whole_matrix):
            return self.whole_matrix
        return self.whole_matrix[np.ix_(self.rows, self.rows)]


@dataclass(frozen=True)
class Training:
    """What a classifier learns from. `codes` numbers the classes from 0."""

    matrix: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    noise: NoiseModel

    @property
    def n_classes(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def duels(self) -> list[Duel]:
        duels = []
        for earlier, later in pairs(self.n_classes):
            rows = np.flatnonzero((self.codes == earlier) | (self.codes == later))
            labels = np.where(self.codes[rows] == later, 1, -1)
            duels.append(Duel(rows, labels, self.weights[rows], self.matrix))
        return duels

    def coefficients(self, models: list[KernelModel]) -> tuple[np.ndarray, np.ndarray]:
        """β of shape (duels, training rows), and the intercepts, from one model for each duel."""
        beta = np.zeros((len(models), len(self.codes)))
        for row, duel, model in zip(beta, self.duels, models, strict=True):
            row[duel.rows] = model.beta
        return beta, np.array([model.intercept for model in models])

    def accuracy(self, models: list[KernelModel]) -> float:
        """The weighted share of training rows that the models' vote gets right."""
        beta, intercepts = self.coefficients(models)
        winners = vote(self.matrix @ beta.T + intercepts, self.n_classes)
        return float(np.average(winners == self.codes, weights=self.weights))
