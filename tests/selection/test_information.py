import numpy as np
import pytest
from scipy.stats import chi2, kruskal
from sklearn.metrics import mutual_info_score

from shofar.selection.information import (
    Chance,
    joint_counts,
    mutual_information,
    pairwise_information,
    redundancy_and_synergy,
    trend_p_value,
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
    information = redundancy_and_synergy(codes, codes[0] ^ codes[1])[1]
    expected = np.log(2) * np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    np.testing.assert_allclose(information, expected, atol=1e-3)


def test_conditioning_on_noise_adds_no_bias():
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(40, 1000), dtype=np.uint8)
    redundancy, synergy = redundancy_and_synergy(codes, rng.integers(3, size=1000))
    assert np.array_equal(redundancy, pairwise_information(codes))
    added = synergy - redundancy
    # Uncorrected, two more tables would add 2 × 9 / (2 × 1000) = 0.009.
    assert abs(added.mean()) < 0.001


@pytest.mark.parametrize(
    ("levels", "shares", "samples"),
    [(100, [0.5, 0.5], 300), (5, [0.97, 0.03], 200), (3, [0.4, 0.6], 12)],
)
def test_chance_has_the_mean_of_shuffles_and_no_lighter_tail(levels, shares, samples):
    rng = np.random.default_rng(0)
    column, labels = rng.integers(levels, size=samples), rng.choice(2, samples, p=shares)
    chance = Chance.of(joint_counts(column, labels))
    shuffled = np.array([mutual_information(column, rng.permutation(labels)) for _ in range(2000)])
    assert chance.mean == pytest.approx(shuffled.mean(), abs=4 * shuffled.std() / 2000**0.5)
    assert np.mean(shuffled > chance.threshold(0.02)) < 0.03
    assert chance.p_value(chance.threshold(0.02)) == pytest.approx(0.02)


def test_the_trend_test_is_kruskal_and_wallis_s_on_equal_bins():
    rng = np.random.default_rng(0)
    column, labels = np.arange(500) % 5, rng.integers(3, size=500)
    statistic = kruskal(*(column[labels == label] for label in range(3))).statistic
    expected = chi2.sf(statistic * 500 / 499, 2)
    assert trend_p_value(joint_counts(column, labels)) == pytest.approx(expected)
