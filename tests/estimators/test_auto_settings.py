"""How `NominalSVC` and `RobustSVC` choose C and N."""

import numpy as np
import pytest
from sklearn.datasets import make_circles, make_classification
from sklearn.svm import SVC

from shofar import FidelityKernel, NominalSVC, RobustSVC

KERNEL = FidelityKernel("angle", scale=0.6)


@pytest.mark.parametrize("classes", [2, 3])
def test_overlapping_classes_take_fewer_shots_than_the_nominal_svm(classes):
    X, y = make_classification(
        1000, 5, n_informative=4, n_redundant=0, n_classes=classes, flip_y=0.15, random_state=0
    )
    robust, nominal = (model(KERNEL).fit(X[:200], y[:200]) for model in (RobustSVC, NominalSVC))
    assert robust.prediction_cost(1).shots < nominal.prediction_cost(1).shots / 4
    assert robust.score(X[200:], y[200:]) > nominal.score(X[200:], y[200:]) - 0.03


def test_one_mislabelled_row_buys_no_shots():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 60)
    X = rng.normal(0, 0.5, (120, 5)) + y[:, None]
    mislabelled = np.r_[1, y[1:]]
    assert NominalSVC(KERNEL, C=1e4).fit(X, mislabelled).score(X, mislabelled) == 1
    clean, dirty = (RobustSVC(KERNEL, C=1e4).fit(X, labels).shots_ for labels in (y, mislabelled))
    assert dirty <= 2 * clean


def test_the_defaults_suit_overlapping_classes_and_separate_ones():
    X, y = make_classification(1300, 8, n_redundant=0, flip_y=0.3, random_state=0)
    models = [model().fit(X[:300], y[:300]) for model in (SVC, NominalSVC, RobustSVC)]
    peer, nominal, robust = (model.score(X[300:], y[300:]) for model in models)
    assert min(nominal, robust) > peer - 0.02
    assert models[1].C_ == 1
    assert NominalSVC().fit(*make_circles(60, factor=0.5, random_state=0)).C_ == 100
