import json

import numpy as np
import pennylane as qml
import pytest
from kernel_devices import Hardware, Outage
from sklearn.datasets import load_iris, make_circles
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from shofar import FidelityKernel, FrugalSVC
from shofar.estimators.saving import export, restore
from shofar.kernels.backend import Backend
from shofar.kernels.cost import BudgetError

POINTS, CLASSES = make_circles(340, factor=0.3, random_state=0)
X, Y, NEW = 1.5 * POINTS[:40], CLASSES[:40], 1.5 * POINTS[40:]


def fitted(device=None, **settings):
    model = FrugalSVC(FidelityKernel("angle"), random_state=0, **settings).fit(X, Y)
    return restore(json.loads(json.dumps(export(model))), device=device)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass():
    check_estimator(FrugalSVC())


@pytest.mark.parametrize("circuit", ["gates", "swap"])
def test_measured_labels_are_the_exact_ones_and_margin_is_cheaper(circuit):
    model = fitted(circuit=circuit, delta=1e-4)
    default, margin = model.measure(NEW), model.set_params(guarantee="margin").measure(NEW)
    for table in (default, margin):
        np.testing.assert_array_equal(table["label"], model.predict(NEW))
    assert list(default) == ["label", "shots", "certified"]
    assert default["certified"].all()
    assert margin["settled"].all()
    assert margin["shots"].mean() < default["shots"].mean() / 2


@pytest.mark.parametrize("circuit", ["gates", "swap"])
def test_reported_shots_are_those_that_the_devices_tracker_counts(circuit):
    device = qml.device("default.qubit", seed=0)
    model = fitted(device, circuit=circuit)
    with qml.Tracker(device) as tracker:
        table = model.measure(NEW[:8])
    worst = model.prediction_cost(8)
    assert table["shots"].sum() == tracker.totals["shots"] <= worst.shots
    assert tracker.totals["executions"] <= worst.circuits
    assert tracker.totals["batches"] <= min(30, worst.submissions)
    np.testing.assert_array_equal(table["label"], CLASSES[40:48])
    assert "not the ideal kernel" in table.attrs["reference"]


def test_a_worst_case_over_budget_is_refused_before_any_job():
    backend = Backend("default.qubit", budget=1000)
    model = fitted(backend)
    with pytest.raises(BudgetError):
        model.measure(NEW[:5])
    assert backend.spent.shots == 0
    assert model.set_params(max_shots=200).measure(NEW[:5])["shots"].sum() == backend.spent.shots


def test_a_prediction_that_fails_midway_resumes_in_a_new_model_and_wastes_no_shot(tmp_path):
    device = Hardware(outage=1)
    with pytest.raises(Outage):
        fitted(Backend(device, folder=tmp_path)).measure(NEW[:6])
    resumed = fitted(Backend(device, folder=tmp_path)).measure(NEW[:6], random_state=5)
    assert resumed["shots"].sum() == device.billed


def test_a_point_at_the_cap_gets_a_guess_that_is_not_certified():
    model = fitted(max_shots=20, delta=1e-9)
    table = model.measure(NEW)
    assert (table["shots"] == 20).all()
    assert not table["certified"].any()
    assert np.mean(table["label"] == model.predict(NEW)) > 0.8


def test_the_same_seed_gives_the_same_shots_and_a_second_call_fresh_ones():
    model = fitted()
    first = model.measure(NEW)
    assert first.equals(fitted().measure(NEW))
    assert not first.equals(model.measure(NEW))


def test_several_classes():
    points, classes = load_iris(return_X_y=True)
    points, names = scale(points), np.array(["setosa", "versicolor", "virginica"])[classes]
    model = FrugalSVC(FidelityKernel("angle", scale=0.6), delta=1e-4, random_state=0)
    table = model.fit(points[::2], names[::2]).measure(points[1::2])
    assert model.margin_.shape == (3,)
    np.testing.assert_allclose(model.allocation_.sum(axis=1), 1)
    assert table["certified"].mean() > 0.9
    assert (table["label"] == model.predict(points[1::2]))[table["certified"]].all()


def test_class_weights_move_the_boundary():
    points = np.random.default_rng(0).normal(size=(200, 1)) * 0.5 + np.repeat([[0], [0.5]], 100, 0)
    classes = np.repeat([0, 1], 100)
    shares = [
        FrugalSVC(class_weight={1: weight}).fit(points, classes).predict(points).mean()
        for weight in (0.3, 3)
    ]
    assert shares[0] < 0.3 < 0.7 < shares[1]


def test_a_constant_model_spends_nothing():
    model = FrugalSVC(C=1e-6).fit(X, Y)
    table = model.measure(NEW)
    assert not table["shots"].any()
    assert table["certified"].all()
    np.testing.assert_array_equal(table["label"], model.predict(NEW))
    assert model.prediction_cost(10).shots == 0


def test_an_estimated_matrix_and_depolarizing_noise():
    kernel = FidelityKernel("angle", depolarizing=0.1)
    model = FrugalSVC(kernel, train_shots=100, random_state=0).fit(X, Y)
    np.testing.assert_array_equal(model.measure(NEW)["label"], CLASSES[40:])


def test_a_precomputed_matrix_gives_an_allocation_and_simulated_shots():
    kernel = FidelityKernel("angle")
    with pytest.raises(ValueError, match="circuit"):
        FrugalSVC("precomputed").fit(kernel(X), Y)
    model = FrugalSVC("precomputed", circuit="swap").fit(kernel(X), Y)
    np.testing.assert_allclose(model.allocation_, abs(model.beta_) / abs(model.beta_).sum())
    assert model.score(kernel(NEW, X), CLASSES[40:]) == 1
    assert (model.measure(kernel(NEW, X), 0)["label"] == CLASSES[40:]).mean() > 0.99


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("delta", 0),
        ("delta", "small"),
        ("guarantee", "all"),
        ("max_shots", 0),
        ("max_shots", np.inf),
        ("max_shots", 10**13),
        ("rounds", 0),
        ("C", -1),
    ],
)
def test_bad_settings_are_named_before_and_after_fitting(name, value):
    with pytest.raises(ValueError, match=name):
        FrugalSVC(**{name: value}).fit(X, Y)
    with pytest.raises(ValueError, match=name):
        fitted().set_params(**{name: value}).measure(NEW)
