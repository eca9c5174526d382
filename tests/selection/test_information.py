import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from shofar.selection.information import (
    conditional_information,
    information_above_chance,
    mutual_information,
    pairwise_information,
)


@pytest.mark.parametrize(("features", "samples"), [(7, 3), (37, 60), (6, 9000)])
def test_pairwise_information_matches_scikit_learn(features, samples):
    rng = np.random.default_rng(samples)
    levels = rng.integers(1, 9, size=(features, 1))
    codes = rng.integers(levels, size=(features, samples)).astype(np.uint8)
    # A skipped level, and counts that would overflow twelve bits.
    codes[0] = 2 * (codes[1] > 0)
    codes[2:4] = rng.random((2, samples)) < 0.99
    expected = np.zeros((features, features))
    for i, j in zip(*np.triu_indices(features, 1), strict=True):
        expected[i, j] = expected[j, i] = mutual_info_score(codes[i], codes[j])
    np.testing.assert_allclose(pairwise_information(codes), expected, atol=1e-12)
    assert mutual_information(codes[0], codes[1]) == pytest.approx(expected[0, 1], abs=1e-12)


def test_conditional_information_of_xor_is_one_bit():
    codes = np.random.default_rng(0).integers(2, size=(3, 20_000), dtype=np.uint8)
    information = conditional_information(codes, codes[0] ^ codes[1])
    expected = np.log(2) * np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    np.testing.assert_allclose(information, expected, atol=1e-3)


def test_conditioning_on_noise_adds_no_bias():
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(40, 1000), dtype=np.uint8)
    added = conditional_information(codes, rng.integers(3, size=1000)) - pairwise_information(codes)
    # Uncorrected, two more tables would add 2 × 9 / (2 × 1000) = 0.009.
    assert abs(added.mean()) < 0.001


def test_chance_is_taken_off_many_categories():
    rng = np.random.default_rng(0)
    column, noise = rng.integers(100, size=500), rng.integers(2, size=500)
    assert mutual_information(column, noise) > 0.08
    assert information_above_chance(column, noise) < 0.01
    assert information_above_chance(column, column % 2) > 0.5
