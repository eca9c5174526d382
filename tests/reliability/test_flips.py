from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from shofar.kernels.noise import NoiseModel
from shofar.reliability.flips import flip_probability, flip_tails
from shofar.reliability.practical import practical_shots, simulated_practical_shots
from shofar.reliability.simulation import Trials, relative_accuracy, simulate
from shofar.svm.model import KernelModel, signs

NOISES = [NoiseModel("gates"), NoiseModel("swap"), NoiseModel(slope=0.6, offset=0.05)]


def random_case(seed, points, support):
    rng = np.random.default_rng(seed)
    kernel, beta = rng.uniform(size=(points, support)), rng.normal(size=support)
    return kernel, KernelModel(beta, -beta.sum() / 2)


def enumerated_flips(kernel, model, noise, shots):
    counts = np.array(list(product(range(shots + 1), repeat=kernel.shape[1])))
    labels = model.labels(noise.estimate(counts / shots))
    return np.array(
        [
            binom.pmf(counts, shots, noise.probability(row)).prod(axis=1)[labels != label].sum()
            for row, label in zip(kernel, model.labels(kernel), strict=True)
        ]
    )


def dense_labels(kernel, model, noise, shots, trials):
    entries = np.broadcast_to(kernel, (trials, *kernel.shape))
    return signs(model.decision(noise.sample(entries, shots, np.random.default_rng(0))))


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("seed", range(3))
def test_the_saddlepoint_is_close_to_enumeration_and_the_bound_above_it(noise, seed):
    kernel, model = random_case(seed, 15, 3)
    exact, tails = enumerated_flips(kernel, model, noise, 24), flip_tails(kernel, model, noise)
    assert np.all(exact <= tails.bound(24) * (1 + 1e-9))
    assert tails.probability(24) == pytest.approx(exact, rel=0.1, abs=0.01)


@pytest.mark.parametrize("shots", [16, 256])
def test_the_saddlepoint_agrees_with_monte_carlo(shots):
    kernel, model = random_case(0, 20, 10)
    flipped = dense_labels(kernel, model, NOISES[0], shots, 20_000) != model.labels(kernel)
    estimate = flip_probability(kernel, model, NOISES[0], shots)
    assert estimate == pytest.approx(flipped.mean(axis=0), abs=0.012)


def test_points_that_cannot_flip_and_points_on_the_boundary():
    kernel = np.array([[1.0, 0.0], [0.5, 0.5], [0.3, 0.9]])
    difference = KernelModel(np.array([1.0, -1.0]), 0.0)
    assert flip_probability(kernel, difference, NOISES[0], 100)[:2].tolist() == [0, 0.5]
    for model in (KernelModel(np.zeros(2), 1.0), KernelModel(np.array([1.0, -1.0]), 1.5)):
        assert not flip_probability(kernel, model, NOISES[0], [1, 100]).any()


@pytest.mark.parametrize("noise", NOISES)
def test_simulation_matches_enumeration(noise):
    kernel, model = random_case(1, 30, 3)
    (trials,) = simulate(kernel, [model], noise, 20, 20_000, np.random.default_rng(0))
    flips = 1 - trials.point_reliability(model.labels(kernel))
    assert flips == pytest.approx(enumerated_flips(kernel, model, noise, 20), abs=0.015)


def test_models_see_the_same_draws():
    kernel, model = random_case(2, 30, 5)
    scaled = KernelModel(3 * model.beta, 3 * model.intercept)
    first, second = simulate(kernel, [model, scaled], NOISES[0], 7, 50, np.random.default_rng(0))
    assert np.array_equal(first.labels, second.labels)
    assert first.reliability(model.labels(kernel)) < 1


def test_measures_of_known_labels():
    trials, truth = Trials(np.array([[1, 1, -1, 1], [1, -1, -1, 1]])), np.array([1, 1, 1, 1])
    assert trials.accuracy(truth).tolist() == [0.75, 0.5]
    assert trials.point_reliability(truth).tolist() == [1, 0.5, 0, 1]
    assert (trials.reliability(truth), trials.reliability(truth, delta=0.5)) == (0.5, 0.75)
    assert relative_accuracy(trials.labels[1], trials.labels[0], truth) == pytest.approx(2 / 3)


@pytest.mark.parametrize("allowed", [0, 2])
def test_practical_shots_fail_as_often_as_asked(allowed):
    kernel, model = random_case(3, 30, 6)
    kernel = kernel[np.abs(model.decision(kernel)) > 0.2]
    truth, noise = model.labels(kernel), NOISES[0]
    shots = practical_shots(kernel, truth, model, noise, allowed, delta=0.05)
    errors = (dense_labels(kernel, model, noise, shots, 5_000) != truth).sum(axis=1)
    assert np.mean(errors > allowed) == pytest.approx(0.05, abs=0.02)
    rng = np.random.default_rng(0)
    (found,) = simulated_practical_shots(kernel, truth, model, noise, [allowed], 0.05, 2_000, rng)
    assert found == pytest.approx(shots, rel=0.25)


def test_no_count_mends_a_misclassified_point():
    kernel, model = random_case(3, 5, 3)
    assert practical_shots(kernel, -model.labels(kernel), model, NOISES[0]) == np.inf
