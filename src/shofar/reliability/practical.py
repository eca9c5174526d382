"""N_practical (Definition 9): the shots at which errors rarely exceed a given number."""

import math
from collections.abc import Sequence

import numpy as np

from shofar.kernels.noise import NoiseModel
from shofar.reliability.flips import flip_tails
from shofar.reliability.simulation import batch_sizes, simulate
from shofar.svm.model import KernelModel

MOST_SHOTS = 2**40
GROWTH = 1.1
_STEPS = sorted({round(GROWTH**power) for power in range(math.ceil(math.log(MOST_SHOTS, GROWTH)))})


def practical_shots(
    kernel: np.ndarray,
    truth: np.ndarray,
    model: KernelModel,
    noise: NoiseModel,
    allowed_errors: int = 0,
    delta: float = 0.01,
) -> float:
    """The N at which more than `allowed_errors` errors have chance δ, without sampling.

    `kernel` has shape (points, training rows), and `truth` holds each point's ±1 label.
    The result is infinite if the exact classifier already makes too many errors.

    >>> model = KernelModel(np.ones(1), -0.5)
    >>> practical_shots(np.array([[0.6]]), np.array([1]), model, NoiseModel())
    133
    """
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
    """Algorithm 1 for each of `allowed_errors`: raise N until Eq. 39's share of failures is < δ.

    N rises by a tenth at each step. The result has an entry for each of `allowed_errors`, which is
    infinite if no N was enough. The arrays are as for `practical_shots`.

    >>> model, rng = KernelModel(np.ones(1), -0.5), np.random.default_rng(0)
    >>> problem = np.array([[0.6]]), np.array([1]), model, NoiseModel()
    >>> none, one = simulated_practical_shots(*problem, [0, 1], 0.01, 200, rng)
    >>> bool(70 < none < 250), float(one)
    (True, 1.0)
    """
    allowed = np.asarray(allowed_errors)
    found = np.full(len(allowed), np.inf)
    tails = [flip_tails(kernel, model, noise)]
    # Start far enough below the answer that the skipped steps would all have failed.
    start = practical_shots(kernel, truth, model, noise, allowed.max(), delta) / 4
    # The steps are fixed, each with its own stream, so that no draw depends on where they start.
    for shots, draws in zip(_STEPS, rng.spawn(len(_STEPS)), strict=True):
        if shots < start:
            continue
        failures = np.zeros(len(allowed))
        for size in batch_sizes(trials):
            if np.any(np.isinf(found) & (failures / trials < delta)):
                (outcome,) = simulate(kernel, [model], noise, shots, size, draws, tails)
                failures += (outcome.errors(truth)[:, None] > allowed).sum(axis=0)
        found[np.isinf(found) & (failures / trials < delta)] = shots
        if np.isfinite(found).all():
            break
    return found


def _chance_above(chances: np.ndarray, count: int) -> float:
    """The chance that more than `count` of some independent events happen."""
    if count == 0:
        return float(1 - np.prod(1 - chances))
    distribution = np.ones(1)
    for chance in chances[chances > 0]:
        distribution = np.convolve(distribution, (1 - chance, chance))[: count + 1]
    return float(1 - distribution.sum())
