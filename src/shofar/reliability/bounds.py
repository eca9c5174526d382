"""The paper's sufficient shot counts, N for each kernel entry.

`margins` are y·g(x) of the exact classifier, with shape (points,), and `beta` has shape
(training rows,). A bound is infinite if no N is enough.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from shofar.checks import check_chance
from shofar.kernels.noise import NoiseModel

# Support vectors sit at margin 1 only up to the solver's accuracy.
MARGIN_TOLERANCE = 1e-6


def margin_error(margins: np.ndarray, margin: float, tolerance: float = MARGIN_TOLERANCE) -> float:
    """ε_γ, the share of points whose margin is below γ (Eq. 30).

    >>> margin_error(np.array([-0.2, 0.5, 1.0, 2.0]), 1)
    0.5
    """
    return float(np.mean(margins < margin * (1 - tolerance)))


def best_margin(margins: np.ndarray) -> float:
    """γ*, the largest γ whose margin error is no more than the plain error (Eq. 34).

    >>> best_margin(np.array([-0.2, 0.5, 1.0]))
    0.5
    """
    return float(margins[margins >= 0].min(initial=np.inf))


def bernoulli_proxy(chance: ArrayLike) -> np.ndarray:
    """The optimal sub-Gaussian variance proxy of one shot (Eq. 79). The variance is not one.

    >>> bernoulli_proxy([0.1, 0.5]).round(3)
    array([0.182, 0.25 ])
    """
    bias = np.abs(2 * np.asarray(chance, dtype=float) - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bias == 0, 0.25, bias / (4 * np.arctanh(bias)))


def shots_for_deviation(noise: NoiseModel, deviation: float, delta: float) -> float:
    """The least N at which Δ(δ, N) ≤ `deviation`: Remark 3, with Eq. 73's extra noise.

    >>> shots_for_deviation(NoiseModel(), 0.1, delta=0.01 / 40)
    415
    """
    check_chance("delta", delta)
    room = deviation**2 / (2 * math.log(1 / delta)) - noise.extra_sigma**2
    return max(1, math.ceil(noise.factor**2 / (4 * room))) if room > 0 else math.inf


def shots_for_point(noise: NoiseModel, beta: np.ndarray, margin: float, delta: float) -> float:
    """Theorem 1: a point with |g| ≥ `margin` keeps its label with probability 1 − δ.

    At γ* this is Corollary 2.1, which holds only if no misclassified point has |g| < γ*.
    At the smallest |g| it covers every point.

    >>> shots_for_point(NoiseModel(), np.array([3.0, -4.0]), margin=1, delta=0.01)
    58
    """
    length = float(np.linalg.norm(beta))
    return shots_for_deviation(noise, margin / length, delta) if length else 1


def shots_for_dataset(
    noise: NoiseModel, beta: np.ndarray, margin: float, points: int, delta: float
) -> float:
    """N_sg of Theorem 2: with probability 1 − δ, the error over `points` is at most ε_γ.

    Corollary 2.2 takes γ*, and Corollary 2.3 takes γ = 1 on the training set.

    >>> shots_for_dataset(NoiseModel("swap"), np.array([3.0, -4.0]), 1, points=100, delta=0.01)
    461
    """
    return shots_for_point(noise, beta, margin, delta / points)


def shots_before_training(
    noise: NoiseModel, support_vectors: int, C: float, margin: float, points: int, delta: float
) -> float:
    """Remark 2: Theorem 2 with every support vector's weight at its limit C.

    >>> shots_before_training(NoiseModel(), 8, C=10, margin=1, points=100, delta=0.01)
    3685
    """
    return shots_for_dataset(noise, np.full(support_vectors, C), margin, points, delta)


def shots_for_precision(noise: NoiseModel, entries: int, precision: float, delta: float) -> float:
    """Theorem 5: with probability 1 − δ, `entries` estimates err by at most ε in Frobenius norm.

    An entry can err in two directions, so δ is halved; the paper's Eq. 108 leaves that out.

    >>> shots_for_precision(NoiseModel(), entries=100, precision=0.1, delta=0.01)
    49518
    """
    return shots_for_deviation(noise, precision / math.sqrt(entries), delta / (2 * entries))
