import numpy as np
import pytest
from sklearn.svm import SVC

from shofar.datasets.real import load_real
from shofar.datasets.split import split_points
from shofar.datasets.synthetic import GENERATORS, checkerboard, havlicek, make_split, tiles
from shofar.kernels.gram import fidelities


@pytest.mark.parametrize("generator", GENERATORS)
def test_splits_are_seeded_balanced_and_disjoint(generator):
    first, again, other = (make_split(generator, seed, train=16, test=48) for seed in (1, 1, 2))
    assert np.array_equal(first.train_x, again.train_x)
    assert not np.array_equal(first.train_x, other.train_x)
    assert (first.train_x.shape, first.test_x.shape) == ((16, 2), (48, 2))
    assert first.train_y.sum() == first.test_y.sum() == 0
    assert len(np.unique(np.vstack([first.train_x, first.test_x]), axis=0)) == 64


def test_checkerboard_points_cluster_on_all_16_centres_and_neighbours_differ():
    points, labels = checkerboard(2000, seed=0)
    centres = np.round(points / (0.4 / 3))
    assert np.array_equal(np.unique(centres, axis=0), np.argwhere(np.ones((4, 4))))
    assert np.std(points - centres * 0.4 / 3) == pytest.approx(0.01, rel=0.05)
    assert np.array_equal(labels, -((-1) ** centres.sum(axis=1)))


def test_tile_points_lie_mid_tile_and_neighbours_differ():
    points, labels = tiles(400, seed=0)
    corners = np.floor(4 * points)
    assert np.abs(points - (2 * corners + 1) / 8).max() <= 1 / 16
    assert np.array_equal(labels, -((-1) ** corners.sum(axis=1)))


@pytest.mark.parametrize("seed", range(3))
def test_havlicek_is_separable_with_its_gap_in_the_iqp_kernel(seed):
    points, labels = havlicek(80, seed)
    kernel = fidelities("iqp", points)
    svm = SVC(C=1e6, kernel="precomputed").fit(kernel, labels)
    beta, support = svm.dual_coef_[0], svm.support_
    assert svm.score(kernel, labels) == 1
    # The observable has Frobenius norm 2, so dividing it by the gap gives a feasible solution.
    assert beta @ kernel[np.ix_(support, support)] @ beta <= (2 / 0.3) ** 2


def test_test_rows_do_not_shape_the_training_rows():
    points, labels = load_real("wine")
    options = {"train": 100, "test": 78, "standardise": "train", "components": 3}
    rows = split_points(np.arange(178)[:, None], labels, 0, train=100, test=78).test_x.ravel()
    altered = points.copy()
    altered[rows.astype(int)] *= 10
    clean, changed = (split_points(x, labels, 0, **options) for x in (points, altered))
    assert np.array_equal(clean.train_x, changed.train_x)
    assert not np.allclose(clean.test_x, changed.test_x)


def test_columns_are_scaled_then_repeated():
    split = make_split("circles", 0, train=20, test=20, standardise="all", scale=3, repeat=2)
    points = np.vstack([split.train_x, split.test_x])
    assert points.std(axis=0) == pytest.approx([3] * 4)
    assert np.array_equal(points[:, :2], points[:, 2:])


def test_too_many_rows_are_refused():
    with pytest.raises(ValueError, match=r"400.*178 rows"):
        split_points(*load_real("wine"), 0, train=200, test=200)
