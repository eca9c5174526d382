"""Classifiers that spend the same number of shots on every support vector."""

from __future__ import annotations

from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from shofar.checks import check_count
from shofar.estimators.kernel import KernelClassifier
from shofar.kernels.cost import Cost, matrix_cost
from shofar.kernels.noise import NoiseModel
from shofar.reliability.flips import flip_probability
from shofar.svm.model import KernelModel
from shofar.svm.voting import class_count, deciding_pairs


class UniformShotClassifier(KernelClassifier):
    """Each support vector is measured once, with `shots_` shots, for all the pairs that use it."""

    shots_: int

    def prediction_cost(self, n_points: int) -> Cost:
        """What measuring that many points takes."""
        check_is_fitted(self)
        cost = matrix_cost if self._precomputed else self.kernel_.cost
        return cost(n_points, len(self.support_), shots=self.shots_)

    def flip_probability(self, X: ArrayLike, shots: int | None = None) -> np.ndarray:
        """Each point's chance that a measured label differs from the exact one, without sampling.

        It takes `shots` for each entry, by default `shots_`, and uses the simulator even if there
        is a device. With more than two classes it is a union bound over the pairs.
        """
        points = self._check_points(X)
        shots = self.shots_ if shots is None else check_count("shots", shots)
        intercepts = np.atleast_1d(self.intercept_)
        chances = [
            label_flips(self._overlaps(part), self.support_beta_, intercepts, self.noise_, shots)
            for part in self._blocks(points)
        ]
        return np.concatenate(chances)

    def with_shots(self, shots: int) -> Self:
        """A copy with the same coefficients, which measures `shots` for each support vector."""
        check_is_fitted(self)
        twin = copy(self)
        twin.shots_ = check_count("shots", shots)
        return twin

    def _measure(self, X: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, dict]:
        if self._on_device and self.support_.size:
            decisions = self._decide(self.kernel_(X, self.support_vectors_, shots=self.shots_))
        else:
            parts = (self._overlaps(part) for part in self._blocks(X))
            estimates = (self.noise_.sample(part, self.shots_, rng) for part in parts)
            decisions = np.concatenate([self._decide(part) for part in estimates])
        return decisions, {"shots": np.full(len(X), self.shots_ * len(self.support_))}


def label_flips(
    overlaps: np.ndarray,
    beta: np.ndarray,
    intercepts: np.ndarray,
    noise: NoiseModel,
    shots: ArrayLike,
) -> np.ndarray:
    """The chance that any pair on which a point's label rests is flipped."""
    n_classes = class_count(len(beta))
    deciding = deciding_pairs(overlaps @ beta.T + intercepts, n_classes)
    chances = np.zeros((*np.shape(shots), len(overlaps)))
    for row, intercept, points in zip(beta, intercepts, deciding.T, strict=True):
        model = KernelModel(row, intercept)
        chances[..., points] += flip_probability(overlaps[points], model, noise, shots)
    return np.minimum(chances, 1)
