"""Monte Carlo labels of stochastic classifiers, and the paper's measures of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from shofar.kernels.noise import NoiseModel
from shofar.reliability.flips import Tails, flip_tails
from shofar.svm.model import KernelModel, signs

# A point whose Chernoff bound on a flip is below this keeps its label without being sampled.
NEGLIGIBLE = 1e-7
_DRAWS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Trials:
    """A stochastic classifier's ±1 labels, with shape (trials, points).

    `truth` and `ideal` are ±1 labels with shape (points,).

    >>> trials = Trials(np.array([[1, 1], [1, -1]]))
    >>> trials.accuracy(np.array([1, 1])), trials.reliability(np.array([1, 1]))
    (array([1. , 0.5]), 0.5)
    """

    labels: np.ndarray

    def accuracy(self, truth: np.ndarray) -> np.ndarray:
        """Eq. 14, for each trial."""
        return (self.labels == truth).mean(axis=1)

    def errors(self, truth: np.ndarray) -> np.ndarray:
        """The number of misclassified points in each trial."""
        return (self.labels != truth).sum(axis=1)

    def point_reliability(self, ideal: np.ndarray) -> np.ndarray:
        """Eq. 17: the share of trials in which each point gets its ideal label."""
        return (self.labels == ideal).mean(axis=0)

    def reliability(self, ideal: np.ndarray, delta: float = 0.0) -> float:
        """Eq. 18: the share of points that get their ideal label in 1 − δ of the trials."""
        return float(np.mean(self.point_reliability(ideal) >= 1 - delta))


def relative_accuracy(labels: np.ndarray, reference: np.ndarray, truth: np.ndarray) -> float:
    """Eq. 53: the accuracy of `labels` over that of `reference`. All have shape (points,).

    >>> relative_accuracy(np.array([1, -1]), np.array([1, 1]), truth=np.array([1, 1]))
    0.5
    """
    return float(np.mean(labels == truth) / np.mean(reference == truth))


def batch_sizes(trials: int) -> list[int]:
    """Growing batches of `trials`, for a search that a few early failures can cut short.

    >>> batch_sizes(200), batch_sizes(10)
    ([4, 20, 56, 120], [4, 6])
    """
    return [int(size) for size in np.diff(np.minimum([0, 4, 24, 80, trials], trials)) if size]


def simulate(
    kernel: np.ndarray,
    models: Sequence[KernelModel],
    noise: NoiseModel,
    shots: int,
    trials: int,
    rng: np.random.Generator,
    tails: Sequence[Tails] | None = None,
) -> list[Trials]:
    """Classify the rows of `kernel` `trials` times. All models see the same draws.

    Only the entries that could change some model's label are drawn. Pass the models' `tails`
    to share them over a sweep of `shots`. `kernel` has shape (points, training rows).

    >>> model, rng = KernelModel(np.ones(1), -0.5), np.random.default_rng(0)
    >>> (trials,) = simulate(np.array([[0.55], [0.95]]), [model], NoiseModel(), 101, 200, rng)
    >>> trials.labels.shape, trials.reliability(np.array([1, 1]))
    ((200, 2), 0.5)
    """
    tails = tails or [flip_tails(kernel, model, noise) for model in models]
    uncertain = np.array([tail.bound(shots) > NEGLIGIBLE for tail in tails])
    betas = np.array([model.beta for model in models])
    labels = [np.tile(model.labels(kernel).astype(np.int8), (trials, 1)) for model in models]

    sampled = np.flatnonzero(uncertain.any(axis=0))
    rows_at_once = max(1, _DRAWS_AT_ONCE // (trials * kernel.shape[1]))
    for start in range(0, len(sampled), rows_at_once):
        points = sampled[start : start + rows_at_once]
        rows, columns = np.nonzero(uncertain[:, points].T @ (betas != 0))
        entries = kernel[points[rows], columns]
        # Trials vary fastest, so that NumPy sets up each binomial once.
        draws = noise.sample(np.broadcast_to(entries[:, None], (len(rows), trials)), shots, rng)
        for model, is_uncertain, drawn in zip(models, uncertain[:, points], labels, strict=True):
            sums = csr_array(
                (model.beta[columns], (rows, np.arange(len(rows)))), (len(points), len(rows))
            )
            decision = sums[is_uncertain] @ draws + model.intercept
            drawn[:, points[is_uncertain]] = signs(decision).T
    return [Trials(drawn) for drawn in labels]
