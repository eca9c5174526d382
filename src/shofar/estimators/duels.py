"""Several classes as one two-class problem, a duel, for each pair of them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from shofar.kernels.noise import NoiseModel
from shofar.svm.model import KernelModel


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


def pairs(n_classes: int) -> np.ndarray:
    """The (earlier, later) class of each duel."""
    return np.array(list(combinations(range(n_classes), 2)))


def vote(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """The class that wins the most duels, from decisions of shape (points, duels).

    A tie goes to the earlier class, so that the label rests on signs alone, which can be certified.
    """
    return _wins(decisions, n_classes).argmax(axis=1)


def class_scores(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Wins, refined by the decisions' size for ranking. The vote's winner always scores highest."""
    earlier, later = np.eye(n_classes)[pairs(n_classes).T]
    lead = decisions @ (later - earlier)
    wins = _wins(decisions, n_classes)
    return wins + lead / (4 * (1 + np.abs(lead))) + np.eye(n_classes)[wins.argmax(axis=1)] / 2


def deciding_duels(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Which duels each point's label rests on: those of a class that wins all its own, else all."""
    wins = _wins(decisions, n_classes)
    own = (pairs(n_classes) == wins.argmax(axis=1)[:, None, None]).any(axis=2)
    return own | (wins.max(axis=1, keepdims=True) < n_classes - 1)


def _wins(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    earlier, later = np.eye(n_classes)[pairs(n_classes).T]
    return (decisions > 0) @ later + (decisions <= 0) @ earlier
