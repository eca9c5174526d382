"""N_practical (Definition 9): the shots at which errors rarely exceed a given number."""

import math
from collections.abc import Sequence

import numpy as np

from shofar.kernels.noise import NoiseModel
from shofar.reliability.flips import flip_tails
from shofar.reliability.simulation import simulate
from shofar.svm.model import KernelModel

MOST_SHOTS = 2**40
GROWTH = 1.1


def practical_shots(
    kernel: np.ndarray,
    truth: np.ndarray,
    model: KernelModel,
    noise: NoiseModel,
    allowed_errors: int = 0,
    delta: float = 0.01,
) -> float:
    """The N at which more than `allowed_errors` errors have chance δ, without sampling."""
    tails = flip_tails(kernel, model, noise)
    correct = model.labels(kernel) == truth

    def enough(shots: int) -> bool:
        flips = tails.probability(shots)
        return _chance_above(np.where(correct, flips, 1 - flips), allowed_errors) <= delta

    if not enough(MOST_SHOTS):
        return math.inf
    too_few, plenty = 0, 1
    while not enough(plenty):
        too_few, plenty = plenty, 2 * plenty
    while plenty - too_few > 1:
        middle = (too_few + plenty) // 2
        too_few, plenty = (too_few, middle) if enough(middle) else (middle, plenty)
    return plenty


def simulated_practical_shots(
    kernel: np.ndarray,
    truth: np.ndarray,
    model: KernelModel,
    noise: NoiseModel,
    allowed_errors: Sequence[int],
    delta: float,
    trials: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Algorithm 1 for each of `allowed_errors`: raise N until Eq. 39's share of failures is < δ."""
    allowed = np.asarray(allowed_errors)
    found = np.full(len(allowed), np.inf)
    tails = [flip_tails(kernel, model, noise)]
    # Start far enough below the answer that the skipped steps would all have failed.
    shots = max(1.0, practical_shots(kernel, truth, model, noise, allowed.max(), delta) // 4)
    while shots <= MOST_SHOTS and np.isinf(found).any():
        (outcome,) = simulate(kernel, [model], noise, int(shots), trials, rng, tails)
        failures = (outcome.errors(truth)[:, None] > allowed).mean(axis=0)
        found[np.isinf(found) & (failures < delta)] = shots
        shots = math.ceil(shots * GROWTH)
    return found


def _chance_above(chances: np.ndarray, count: int) -> float:
    """The chance that more than `count` of some independent events happen."""
    if count == 0:
        return float(1 - np.prod(1 - chances))
    distribution = np.ones(1)
    for chance in chances[chances > 0]:
        distribution = np.convolve(distribution, (1 - chance, chance))[: count + 1]
    return float(1 - distribution.sum())
