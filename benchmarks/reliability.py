"""Reliability and N_practical beside the paper's Monte Carlo: every entry drawn in every trial."""

import math

import numpy as np

from benchmarks.timing import Row, agreement, timed
from shofar.datasets.synthetic import make_split
from shofar.kernels.gram import fidelities
from shofar.kernels.noise import NoiseModel
from shofar.reliability.flips import flip_probability
from shofar.reliability.practical import practical_shots
from shofar.svm.program import nominal_program, robust_program
from shofar.svm.solve import solve

PEER = "NumPy binomials"
TRIALS = 200
SWEEP = 2 ** np.arange(4, 17)
# One point's probability needs far more trials than a mean over points does.
POINTS, REPEATS, FEW_AND_MANY = 30, 200, np.array([16, 256])


def draw_labels(kernel, model, shots, rng):
    """(trials, points) labels. Only support vectors are drawn, which is fair to the peer."""
    entries = kernel[:, model.support]
    estimates = rng.binomial(shots, entries, (TRIALS, *entries.shape)) / shots
    return np.sign(estimates @ model.beta[model.support] + model.intercept)


def sampled_reliability(kernel, model):
    rng, exact = np.random.default_rng(0), model.labels(kernel)
    return np.array([(draw_labels(kernel, model, n, rng) == exact).mean() for n in SWEEP])


def sampled_flips(kernel, model):
    rng, exact = np.random.default_rng(0), model.labels(kernel)
    batches = [
        [(draw_labels(kernel, model, n, rng) != exact).mean(axis=0) for n in FEW_AND_MANY]
        for _ in range(REPEATS)
    ]
    return np.mean(batches, axis=0)


def sampled_practical_shots(kernel, truth, model):
    """Doubling and then bisection to 10%, which takes far fewer draws than Algorithm 1."""
    rng = np.random.default_rng(0)

    def enough(shots):
        return (draw_labels(kernel, model, shots, rng) != truth).any(axis=1).mean() < 0.01

    high = 16
    while not enough(high):
        high *= 2
    low = high // 2
    while high > 1.1 * low:
        middle = math.ceil(math.sqrt(low * high))
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def compare(name, kernel, model):
    noise, truth = NoiseModel(), model.labels(kernel)
    name = f"{name}, {len(model.support)} support vectors"

    case = f"Reliability at {len(SWEEP)} values of N, {name}"
    seconds, flips = timed(lambda: flip_probability(kernel, model, noise, SWEEP))
    peer_seconds, sampled = timed(lambda: sampled_reliability(kernel, model))
    difference = agreement(case, np.abs(1 - flips.mean(axis=1) - sampled).max(), 0.01)
    yield Row(case, seconds, PEER, peer_seconds, difference, target=20)

    case = f"Each point's flip probability, {name}"
    seconds, flips = timed(lambda: flip_probability(kernel[:POINTS], model, noise, FEW_AND_MANY))
    peer_seconds, sampled = timed(lambda: sampled_flips(kernel[:POINTS], model))
    difference = agreement(case, np.abs(flips - sampled).max(), 0.02)
    yield Row(case, seconds, PEER, peer_seconds, difference)

    case = f"N_practical, {name}"
    seconds, shots = timed(lambda: practical_shots(kernel, truth, model, noise))
    peer_seconds, sampled = timed(lambda: sampled_practical_shots(kernel, truth, model))
    # The sampled value hangs on one or two failures in 200 trials.
    difference = agreement(case, abs(sampled / shots - 1), 0.5)
    yield Row(case, seconds, PEER, peer_seconds, difference, target=20)


def measure():
    split = make_split("circles", 0, train=100, test=300, standardise="all")
    train, test = (
        fidelities("angle", split.train_x),
        fidelities("angle", split.test_x, split.train_x),
    )
    robust = robust_program(NoiseModel(), len(train), C=1000, shots=512)
    for name, program in ("nominal SVM", nominal_program(1000)), ("program 47", robust):
        yield from compare(name, test, solve(program, train, split.train_y).model)
