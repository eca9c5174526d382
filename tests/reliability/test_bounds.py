import math

import numpy as np
import pytest
from scipy.stats import binom

from shofar.kernels.noise import NoiseModel
from shofar.reliability import bounds

GATES, SWAP = NoiseModel("gates"), NoiseModel("swap")
BETA = np.array([3.0, -4.0])


@pytest.mark.parametrize(("noise", "c"), [(GATES, 1), (SWAP, 2), (NoiseModel(slope=0.8), 1.25)])
def test_bounds_equal_the_papers_formulas(noise, c):
    assert bounds.shots_for_point(noise, BETA, 0.7, 0.01) == math.ceil(
        (c * 5 / 0.7) ** 2 * math.log(100) / 2
    )
    assert bounds.shots_for_dataset(noise, BETA, 0.7, 40, 0.01) == math.ceil(
        c**2 / (2 * 0.7**2) * 25 * math.log(40 / 0.01)
    )
    assert bounds.shots_before_training(noise, 8, 10, 0.7, 40, 0.01) == math.ceil(
        c**2 / (2 * 0.7**2) * 8 * 10**2 * math.log(40 / 0.01)
    )
    assert bounds.shots_for_precision(noise, 320, 0.1, 0.01) == math.ceil(
        c**2 / (2 * 0.1**2) * 320 * math.log(2 * 320 / 0.01)
    )


def test_extra_noise_raises_the_bound_until_no_count_is_enough():
    noisy = NoiseModel(extra_sigma=0.02)
    shots = bounds.shots_for_deviation(noisy, 0.1, 0.01)
    assert noisy.deviation(shots, 0.01) <= 0.1 < noisy.deviation(shots - 1, 0.01)
    assert shots > bounds.shots_for_deviation(GATES, 0.1, 0.01)
    assert bounds.shots_for_deviation(noisy, 0.05, 0.01) == math.inf


def test_the_precision_bound_holds_where_the_one_sided_one_fails():
    shots = bounds.shots_for_precision(GATES, 1, 0.49, 0.24)
    far = np.abs(np.arange(shots + 1) / shots - 0.5) > 0.49
    assert binom.pmf(np.flatnonzero(far), shots, 0.5).sum() <= 0.24


@pytest.mark.parametrize("chance", [0.001, 0.1, 0.5, 0.8])
def test_the_proxy_is_the_least_that_bounds_the_moment_generating_function(chance):
    tilt = np.linspace(-30, 30, 60_000)
    cumulant = np.log(1 - chance + chance * np.exp(tilt)) - chance * tilt
    assert bounds.bernoulli_proxy(chance) == pytest.approx((2 * cumulant / tilt**2).max(), 1e-4)


def test_a_certain_outcome_has_no_noise():
    assert bounds.bernoulli_proxy([0, 1]).tolist() == [0, 0]


def test_margin_errors_ignore_round_off_at_the_margin():
    margins = np.array([-0.5, 0.3, 1 - 1e-9, 2])
    assert bounds.margin_error(margins, 0) == 0.25
    assert bounds.margin_error(margins, 1) == 0.5
    assert bounds.margin_error(margins, 1, tolerance=0) == 0.75
    assert bounds.best_margin(margins) == 0.3
