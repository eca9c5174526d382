"""How `RobustSVC(shots="auto")` chooses N."""

import numpy as np
import pytest
from sklearn.datasets import make_classification

from shofar import FidelityKernel, NominalSVC, RobustSVC

KERNEL = FidelityKernel("angle", scale=0.6)


@pytest.mark.parametrize("classes", [2, 3])
def test_overlapping_classes_take_fewer_shots_than_the_nominal_svm(classes):
    X, y = make_classification(
        1000, 5, n_informative=4, n_redundant=0, n_classes=classes, flip_y=0.15, random_state=0
    )
    robust, nominal = (model(KERNEL).fit(X[:200], y[:200]) for model in (RobustSVC, NominalSVC))
    assert robust.prediction_cost(1).shots < nominal.prediction_cost(1).shots / 4
    assert robust.score(X[200:], y[200:]) > nominal.score(X[200:], y[200:]) - 0.02


def test_one_mislabelled_row_buys_no_shots():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 60)
    X = rng.normal(0, 0.5, (120, 5)) + y[:, None]
    mislabelled = np.r_[1, y[1:]]
    assert NominalSVC(KERNEL, C=1e4).fit(X, mislabelled).score(X, mislabelled) == 1
    clean, dirty = (RobustSVC(KERNEL, C=1e4).fit(X, labels).shots_ for labels in (y, mislabelled))
    assert dirty <= 2 * clean
