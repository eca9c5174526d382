import numpy as np
import pennylane as qml
import pytest
from kernel_devices import Hardware, Outage
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, cross_validate

from shofar import FidelityKernel, NominalSVC, RobustSVC
from shofar.estimators.base import SimulatedTrainingWarning
from shofar.estimators.saving import export, restore
from shofar.kernels.backend import Backend
from shofar.kernels.cost import BudgetError, Cost

X, y = make_blobs(40, centers=[[-1, 0], [1, 0]], cluster_std=0.6, random_state=0)


def on(device, **options):
    return FidelityKernel("angle", device=Backend(device, **options) if options else device)


def test_prediction_runs_circuits_for_the_support_vectors_alone():
    device = Hardware()
    with pytest.warns(SimulatedTrainingWarning):
        model = NominalSVC(on(device), shots=200, C=20).fit(X, y)
    assert (model.training_source_, model.training_cost_, device.jobs) == ("exact", Cost(), [])
    assert 2 < len(model.support_) < 15
    with qml.Tracker(device) as tracker:
        table = model.measure(X[:3])
    assert tracker.totals["executions"] == 3 * len(model.support_)
    assert tracker.totals["shots"] == table["shots"].sum()
    assert model.prediction_cost(3) == model.kernel_.backend.spent
    assert table.attrs["source"] == "device"
    assert "not the ideal kernel" in table.attrs["reference"]


def test_predict_measures_afresh_on_a_device():
    model = NominalSVC(on(None), shots=1000, C=1).fit(X, y)
    measured = restore(export(model), device=Hardware())
    first, second = (measured.decision_function(X[:4]) for _ in range(2))
    assert (first != second).all()
    np.testing.assert_allclose(first, model.decision_function(X[:4]), atol=0.25)
    measured.predict(X[:4])
    assert measured.kernel_.backend.spent.shots == 3 * model.prediction_cost(4).shots


def test_classes_share_the_measurement_of_a_common_support_vector():
    points, labels = make_blobs(12, centers=3, center_box=(-2, 2), random_state=1)
    device = Hardware()
    model = restore(export(RobustSVC(on(None), 1024).fit(points, labels)), device=device)
    model.predict(points[:1])
    assert device.circuits == len(model.support_) < np.count_nonzero(model.beta_)


def test_the_training_matrix_is_paid_for_once():
    device = Hardware()
    model = RobustSVC(on(device), train_shots=500).fit(X[:8], y[:8])
    np.testing.assert_allclose(model.training_matrix_, on(None)(X[:8]), atol=0.1)
    assert model.training_source_ == "device"
    assert model.training_cost_ == model.kernel_.backend.spent == Cost(18_000, 36, 1)
    assert device.circuits == 36


def test_a_failed_fit_loses_neither_counts_nor_the_earlier_model():
    device = Hardware(outage=2)
    model = NominalSVC(on(device, batch=10), 10, train_shots=100).fit(X[:4], y[:4])
    earlier = model.beta_
    with pytest.raises(Outage):
        model.fit(X[4:10], y[4:10])
    with pytest.raises(ValueError, match="solver"):
        model.set_params(solver="misspelt").fit(X[4:10], y[4:10])
    assert model.beta_ is earlier
    model.set_params(solver="auto").fit(X[4:10], y[4:10])
    assert device.circuits == 10 + 21


def test_a_fit_over_budget_is_refused_before_its_first_job():
    device = Hardware()
    with pytest.raises(BudgetError, match="82,000 shots"):
        NominalSVC(on(device, budget=80_000), train_shots=100).fit(X, y)
    assert not device.jobs


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_clones_share_the_device_and_its_training_counts(n_jobs):
    device = qml.device("default.qubit", seed=0)
    model = NominalSVC(on(device), 50, train_shots=1000, random_state=0)
    same_fold = [(np.arange(6), np.arange(6, 8))] * 4
    with qml.Tracker(device) as tracker:
        folds = cross_validate(model, X, y, cv=same_fold, n_jobs=n_jobs, return_estimator=True)
    fits = folds["estimator"]
    assert len({fit.training_matrix_.tobytes() for fit in fits}) == 1
    assert sum(fit.training_cost_.shots for fit in fits) == 21_000
    reported = sum((fit.training_cost_ + fit.prediction_cost(2) for fit in fits), Cost())
    assert model.kernel.backend.spent == reported
    assert tracker.totals["shots"] == reported.shots


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
def test_workers_share_one_budget_and_their_kept_counts():
    kernel = on(qml.device("lightning.qubit"), budget=2500)
    with pytest.raises(Outage), kernel.transaction():
        kernel(np.unique(X[:4], axis=0), shots=100)
        raise Outage
    folds = cross_validate(
        NominalSVC(kernel, train_shots=100),
        X,
        y,
        cv=[
            (rows, rows) for rows in (np.arange(4), np.arange(4), np.arange(4, 8), np.arange(8, 20))
        ],
        scoring=lambda *_: 1,
        n_jobs=2,
    )
    assert np.isfinite(folds["test_score"]).sum() == 3
    assert kernel.backend.spent.shots == 2000


def test_grid_search_over_the_scale_in_two_processes():
    grid = {"kernel__scale": [50.0, 0.5]}
    search = GridSearchCV(RobustSVC(FidelityKernel(), 1024), grid, cv=2, n_jobs=2).fit(X, y)
    wild, tame = search.cv_results_["mean_test_score"]
    assert tame > wild + 0.1
    assert search.best_estimator_.kernel_.scale == 0.5
