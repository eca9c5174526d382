"""A trained model as a prediction from counts sees it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shofar.devices.circuits import all_zeros
from shofar.kernels.noise import NoiseModel
from shofar.svm.model import KernelModel

OVERLAP_QUANTILE = 0.1
_ROUND_OFF = 1e-6
# The training rows count for this many shots at most, so that a strange point soon overrules them.
_STRONGEST_PRIOR = 20.0

# Takes each outcome's place among the rule's probes, and its bits.
ShotValue = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Rule:
    """g = weights·E[X] + offset, where Xⱼ in [0, 1] is the value of a shot of the j-th probe.

    Attributes
    ----------
    margin : γ, the least |g| of which the "margin" guarantee speaks.
    typical : the |g| to expect.
    prior_mean, prior_strength : the E[X] to expect, and the number of shots that this is worth.
    prior_variance : X's variance at one point, or None if X is 0 or 1.
    value : gives X, and must stay in [0, 1]. By default X is 1 for all zeros, and otherwise 0.

    `typical` and the priors steer the bets. Wrong values cost shots, never validity.
    """

    weights: np.ndarray
    offset: float
    margin: float
    typical: float
    prior_mean: np.ndarray
    prior_strength: np.ndarray
    prior_variance: np.ndarray | None = None
    value: ShotValue | None = None

    def values(self, probes: np.ndarray, bits: np.ndarray) -> np.ndarray:
        if self.value is None:
            return all_zeros(bits).astype(float)
        values = self.value(probes, bits)
        if not -1e-9 <= values.min(initial=0) <= values.max(initial=0) <= 1 + 1e-9:
            raise ValueError("a shot's value lies outside the range that the certificate rests on")
        return values.clip(0, 1)


def fit_rule(
    weights: np.ndarray,
    offset: float,
    means: np.ndarray,
    margins: np.ndarray,
    row_weights: np.ndarray | None = None,
    variance: np.ndarray | None = None,
    value: ShotValue | None = None,
) -> Rule:
    """The rule, with what the training rows' E[X] and y·g say of points to come."""
    mean = np.average(means, axis=0, weights=row_weights)
    between = np.average((means - mean) ** 2, axis=0, weights=row_weights)
    within = np.maximum(mean * (1 - mean) - between, 0.01) if variance is None else variance + 1e-12
    margin = training_margin(margins, row_weights)
    typical = max(margin, _quantile(np.abs(margins), 0.5, row_weights))
    # A conjugate prior with the training rows' mean and variance.
    strength = within / np.maximum(between, within / _STRONGEST_PRIOR)
    return Rule(weights, offset, margin, typical, mean, strength, variance, value)


def make_rule(
    model: KernelModel,
    kernel: np.ndarray,
    labels: np.ndarray,
    noise: NoiseModel,
    row_weights: np.ndarray | None = None,
) -> Rule:
    """The rule of a kernel `model`, whose probes are the overlaps with its support vectors."""
    weights, offset = noise.outcome_weights(model.beta[model.support], model.intercept)
    chances = noise.probability(kernel[:, model.support])
    return fit_rule(weights, offset, chances, labels * model.decision(kernel), row_weights)


def training_margin(margins: np.ndarray, row_weights: np.ndarray | None = None) -> float:
    """γ: the least of the training rows' y·g, or the 10% quantile of |g| if classes overlap."""
    if margins.min() > _ROUND_OFF:
        return float(margins.min())
    sizes = np.abs(margins)
    # Rows on the boundary have no margin to offer, however many they are.
    least = sizes[sizes > _ROUND_OFF].min(initial=1.0)
    return max(_quantile(sizes, OVERLAP_QUANTILE, row_weights), float(least))


def _quantile(values: np.ndarray, level: float, weights: np.ndarray | None) -> float:
    return float(np.quantile(values, level, weights=weights, method="inverted_cdf"))
