"""A trained classifier as a prediction from counts sees it."""

from dataclasses import dataclass

import numpy as np

from shofar.kernels.noise import NoiseModel
from shofar.svm.model import KernelModel

OVERLAP_QUANTILE = 0.1
_ROUND_OFF = 1e-6
# The training rows count for this many shots at most, so that a strange point soon overrules them.
_STRONGEST_PRIOR = 20.0


@dataclass(frozen=True)
class Rule:
    """g = weights·p + offset, where p holds each support vector's chance of a successful shot.

    Attributes
    ----------
    margin : γ, the least |g| of which the "margin" guarantee speaks.
    typical : the |g| to expect.
    prior_mean, prior_strength : the p to expect, and the number of shots that this is worth.

    The last three steer the bets. Wrong values cost shots, never validity.
    """

    weights: np.ndarray
    offset: float
    margin: float
    typical: float
    prior_mean: np.ndarray
    prior_strength: np.ndarray


def make_rule(
    model: KernelModel,
    kernel: np.ndarray,
    labels: np.ndarray,
    noise: NoiseModel,
    row_weights: np.ndarray | None = None,
) -> Rule:
    """The rule of `model`, with what its training matrix and labels say of points to come."""
    margins = labels * model.decision(kernel)
    chances = noise.probability(kernel[:, model.support])
    mean = np.average(chances, axis=0, weights=row_weights)
    between = np.average((chances - mean) ** 2, axis=0, weights=row_weights)
    within = np.maximum(mean * (1 - mean) - between, 0.01)
    margin = training_margin(margins, row_weights)
    return Rule(
        *noise.outcome_weights(model.beta[model.support], model.intercept),
        margin=margin,
        typical=max(margin, _quantile(np.abs(margins), 0.5, row_weights)),
        prior_mean=mean,
        # The beta distribution with the training rows' mean and variance.
        prior_strength=within / np.maximum(between, within / _STRONGEST_PRIOR),
    )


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
