"""The chance that shot noise flips a label, without sampling.

With N shots an entry, the estimate of g is the mean of N independent copies of Σⱼ wⱼBⱼ + b₀,
where Bⱼ is one shot's outcome. The saddlepoint of that sum does not depend on N, so one root
for each point gives its Chernoff bound and its flip probability at every N.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr

from shofar.kernels.noise import NoiseModel
from shofar.svm.model import KernelModel

_NEWTON_STEPS = 100
_TOLERANCE = 1e-9
# Below this rate a point is on the boundary, and the correction would be round-off.
_BOUNDARY_RATE = 1e-12


@dataclass(frozen=True)
class Tails:
    """Each point's large-deviation `rate` for a flip, and the saddlepoint's `correction`.

    Methods take one shot count, giving shape (points,), or several, giving (counts, points).

    >>> Tails(rate=np.array([0.01]), correction=np.zeros(1)).bound([100, 200]).round(3)
    array([[0.368],
           [0.135]])
    """

    rate: np.ndarray
    correction: np.ndarray

    def bound(self, shots: ArrayLike) -> np.ndarray:
        """Chernoff's upper bound on the flip probability."""
        return np.exp(-np.multiply.outer(shots, self.rate))

    def probability(self, shots: ArrayLike) -> np.ndarray:
        """Barndorff-Nielsen's saddlepoint approximation, never above the bound."""
        root = np.sqrt(2 * np.multiply.outer(shots, self.rate))
        shift = np.divide(self.correction, root, out=np.zeros_like(root), where=root > 0)
        return np.minimum(ndtr(-root - shift), self.bound(shots))


def flip_tails(kernel: np.ndarray, model: KernelModel, noise: NoiseModel) -> Tails:
    """Tails for the rows of `kernel`, which holds the means of the estimates.

    `kernel` has shape (points, training rows).

    >>> tails = flip_tails(np.array([[0.6]]), KernelModel(np.ones(1), -0.5), NoiseModel())
    >>> tails.probability(100).round(3), tails.bound(100).round(3)
    (array([0.022]), array([0.13]))
    """
    weights, offset = noise.outcome_weights(model.beta[model.support], model.intercept)
    chances = noise.probability(kernel[:, model.support])
    # Orient each point so that a flip is Σ steps·B ≥ threshold.
    side = np.where(chances @ weights + offset > 0, 1.0, -1.0)
    steps, threshold = -np.outer(side, weights), side * offset
    largest = np.where(steps > 0, steps * (chances > 0), steps * (chances == 1)).sum(axis=1)
    random = ((chances > 0) & (chances < 1)).any(axis=1)
    can_flip = random & (largest >= threshold)

    rate, correction = np.full(len(kernel), np.inf), np.zeros(len(kernel))
    rate[can_flip], correction[can_flip] = _saddlepoint(
        steps[can_flip], chances[can_flip], threshold[can_flip]
    )
    return Tails(rate, correction)


def flip_probability(
    kernel: np.ndarray, model: KernelModel, noise: NoiseModel, shots: ArrayLike
) -> np.ndarray:
    """Each point's chance of a label other than its infinite-shot one: 1 − Eq. 15.

    `kernel` has shape (points, training rows). The result has shape (points,) for one count of
    `shots`, and (counts, points) for several.

    >>> model = KernelModel(np.ones(1), -0.5)
    >>> flip_probability(np.array([[0.6], [0.9]]), model, NoiseModel(), 100).round(3)
    array([0.022, 0.   ])
    """
    return flip_tails(kernel, model, noise).probability(shots)


def _saddlepoint(
    steps: np.ndarray, chances: np.ndarray, threshold: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    log_odds = logit(chances)
    tilt, variance = _find_tilt(steps, log_odds, threshold)
    with np.errstate(divide="ignore", invalid="ignore"):
        cumulant = np.logaddexp(np.log1p(-chances), np.log(chances) + tilt[:, None] * steps)
        rate = np.maximum(tilt * threshold - cumulant.sum(axis=1), 0)
        correction = np.log(tilt * np.sqrt(variance / (2 * rate)))
    on_boundary = rate < _BOUNDARY_RATE
    return rate, np.where(on_boundary, 0, correction)


def _find_tilt(
    steps: np.ndarray, log_odds: np.ndarray, threshold: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The exponential tilt that moves each row's mean to its threshold, and the variance there."""
    tilt, variance, low = (np.zeros(len(steps)) for _ in range(3))
    high = np.full(len(steps), np.inf)
    unit = 1 / np.abs(steps).max(axis=1, initial=0)
    rows = np.arange(len(steps))
    for _ in range(_NEWTON_STEPS):
        step, now = steps[rows], tilt[rows]
        tilted = expit(log_odds[rows] + now[:, None] * step)
        excess = (step * tilted).sum(axis=1) - threshold[rows]
        variance[rows] = (step**2 * tilted * (1 - tilted)).sum(axis=1)
        still_open = np.abs(excess) * unit[rows] > _TOLERANCE
        rows, now, excess = rows[still_open], now[still_open], excess[still_open]
        if not rows.size:
            break
        low[rows] = np.where(excess < 0, now, low[rows])
        high[rows] = np.where(excess > 0, now, high[rows])
        with np.errstate(divide="ignore", over="ignore"):
            newton = np.minimum(now - excess / variance[rows], 2 * now + 4 * unit[rows])
        bracketed = (low[rows] < newton) & (newton < high[rows])
        tilt[rows] = np.where(bracketed, newton, (low[rows] + high[rows]) / 2)
    return tilt, variance
