"""Splits, preprocessing and tuning, without the workflow."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from shofar.app.analysis.encoding import Category, Number
from shofar.app.analysis.evaluation import calibrate, evaluate
from shofar.app.analysis.problem import Problem
from shofar.app.analysis.rows import classified_rows, features_and_labels
from shofar.app.analysis.settings import Settings
from shofar.app.analysis.tuning import best_value, make_folds, tune
from shofar.app.commands.staging import split
from shofar.kernels.bias import check_bias
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.noise import NoiseModel

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def quiet(*progress):
    pass


def rows_of(features, labels):
    table = pd.DataFrame(features).rename(columns=str)
    return classified_rows(table, pd.Series(labels, name="y").astype(str))


def test_unscaled_features_on_twelve_qubits_get_a_scale_that_works():
    X, y = load_wine(return_X_y=True)
    assert np.median(FidelityKernel("angle")(X[:, 1:])) < 0.01
    settings = Settings(qubits=12, max_rows=60)
    train, test = split(rows_of(X[:, 1:], y), settings)
    tuning = tune(train, len(test), settings, None, quiet)
    _, results = evaluate(Problem(train, test, settings, False), tuning, None, quiet)
    assert len(results["features"]) == 12
    assert results["scores"][tuning["recommended"]]["accuracy"] > 0.85


def test_cross_validation_finds_nothing_in_noise():
    # Selecting 4 of these 1,000 columns before the folds would score far above chance.
    rng = np.random.default_rng(0)
    rows = rows_of(rng.normal(size=(60, 1000)), np.arange(60) % 2)
    right = []
    for fold in make_folds(rows, Settings(qubits=4)):
        nearest = fold.kernel(0.5)(fold.held_points, fold.train_points).argmax(axis=1)
        right += list(fold.train.labels[nearest] == fold.held.labels)
        assert fold.train.features.index.intersection(fold.held.features.index).empty
    assert len(right) == 60
    assert np.mean(right) < 0.65


def test_held_out_rows_do_not_shape_the_preprocessing():
    rng = np.random.default_rng(0)
    fold = make_folds(rows_of(rng.normal(size=(40, 6)), np.arange(40) % 2), Settings(qubits=2))[0]
    shifted = replace(fold, held=replace(fold.held, features=fold.held.features + 100))
    assert shifted.features == fold.features


def test_copies_stay_on_one_side_even_with_their_own_ids():
    points = np.tile(np.random.default_rng(0).normal(size=(40, 2)), (3, 1))
    rows = rows_of(np.column_stack([points, np.arange(120)]), np.arange(120) % 2)
    train, test = split(rows, Settings())
    assert len(test) == 30
    assert set(train.features["0"]).isdisjoint(test.features["0"])


def test_a_sample_keeps_rare_classes():
    rng = np.random.default_rng(0)
    rows = rows_of(rng.normal(size=(1000, 1)), np.arange(1000) < 8)
    assert rows.imbalanced
    assert rows.sample(40, rng, level=True).counts.tolist() == [32, 8]
    assert rows.sample(40, rng).counts.tolist() == [39, 1]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.linspace(0, 1, 30), "looks continuous"),
        (["a"] * 30, "needs 2 to 20 classes, and has 1"),
        (["a"] * 28 + ["b"] * 2, "'b' .* too few rows"),
    ],
)
def test_labels_that_cannot_be_learnt(labels, message):
    with pytest.raises(ValueError, match=message):
        rows_of(np.linspace(0, 1, 30), labels)


def test_dates_and_unlabelled_rows_are_left_out_with_a_note():
    table = pd.DataFrame({"seen": ["31/01/2024"] * 3, "y": ["a", None, "b"]}, dtype=object)
    with pytest.warns(UserWarning, match="no label: 1|dates") as notes:
        features, labels = features_and_labels(table.assign(x=1.0), "y")
    assert (len(notes), list(features), list(labels)) == (2, ["x"], ["a", "b"])


def test_a_wild_value_does_not_flatten_a_column():
    column = pd.Series([*np.linspace(-1, 1, 200), 1e9, np.nan])
    encoded = Number.fit(column).encode(column)
    assert encoded[[0, 199, 200, 201]] == pytest.approx([-1.7, 1.7, 1.7, 0], abs=0.05)


def test_levels_are_ordered_by_their_classes_and_unseen_ones_are_average():
    column = pd.Series(["high"] * 4 + ["low"] * 4 + ["mid"] * 4, dtype=object)
    category = Category.fit(column, np.array(list("bbbbaaaaabab")))
    low, mid, high, unseen = category.encode(pd.Series(["low", "mid", "HIGH", "new"]))
    assert (low + high, mid, unseen, abs(low)) == pytest.approx((0, 0, 0, 1.5**0.5))


@pytest.mark.parametrize(
    ("accuracy", "shots", "winner"),
    [([0.96, 0.95], [1e5, 1e3], 1), ([0.96, 0.93], [1e5, 1e3], 0), ([0.96, 0.95], [1e5, 0], 0)],
)
def test_the_recommendation_weighs_accuracy_and_shots(accuracy, shots, winner):
    assert best_value(pd.DataFrame({"accuracy": accuracy, "shots": shots}), "accuracy") == winner


def test_a_biased_training_matrix_is_calibrated():
    rng = np.random.default_rng(0)
    exact = FidelityKernel("angle")(rng.normal(size=(30, 2)))
    mean = np.where(np.eye(30), 0.997, 0.555 * exact + 0.051)
    measured = NoiseModel().sample_symmetric(mean, 10_000, rng)
    corrected, line = calibrate(measured, check_bias(measured, exact, 10_000, "gates"))
    assert line == pytest.approx((0.555, 0.051), abs=0.005)
    assert np.abs(corrected - exact).max() < 0.04
